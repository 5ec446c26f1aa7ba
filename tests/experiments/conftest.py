"""Small generated tables in the real files' layouts."""

import gzip
import struct
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

GENE = "TCGA-PANCAN-HiSeq-801x20531"


def classes(rng, rows, columns, names):
    label = np.arange(rows) % len(names)
    X = rng.normal(size=(len(names), columns))[label] + rng.normal(size=(rows, columns))
    return pd.DataFrame(X).add_prefix("gene_"), np.array(names)[label]


def write_eeg(folder, rng):
    for name in "ZONFS":
        with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
            for number in range(1, 13):
                samples = rng.normal(0, 300 if name == "S" else 40, 3 * 178 + 3).astype(int)
                member = f"{name}{number:03}.{'TXT' if name == 'N' else 'txt'}"
                archive.writestr(member, "".join(f"{sample}\r\n" for sample in samples))


def write_gene(folder, rng):
    X, y = classes(rng, 60, 40, ["BRCA", "KIRC"])
    X.index = [f"sample_{row}" for row in X.index]
    with tarfile.open(folder / f"{GENE}.tar.gz", "w:gz") as archive:
        for name, table in {"data": X, "labels": X[[]].assign(Class=y)}.items():
            table.to_csv(folder / "part.csv")
            archive.add(folder / "part.csv", f"{GENE}/{name}.csv")
    X, y = classes(rng, 65, 40, list("ABCDEF"))
    X.assign(Class=y).to_csv(folder / "nakayama.csv.gz", index=False)


def write_parkinson(folder, rng):
    X, y = classes(rng, 60, 40, ["PD", "control"])
    X.assign(**{"class": y}).to_csv(folder / "pd_speech_subject_means.csv.gz", index=False)


def write_fashion(folder, rng):
    for part, count in {"train": 12, "t10k": 4}.items():
        images = struct.pack(">4I", 2051, count, 28, 28) + rng.bytes(count * 784)
        labels = struct.pack(">2I", 2049, count) + bytes(row % 10 for row in range(count))
        (folder / f"{part}-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
        (folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(labels))


def write_heart(folder, rng):
    for hospital in ("cleveland", "hungarian", "switzerland", "va"):
        chol = 0 if hospital == "switzerland" else 230
        rows = [f"{50 + n},1,4,130,{chol},0,1,150,0,1.5,?,{n % 2},3,{n % 5}\n" for n in range(10)]
        (folder / f"processed.{hospital}.data").write_text("".join(rows))


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    writers = {
        "eeg": write_eeg,
        "gene": write_gene,
        "parkinson": write_parkinson,
        "fashion-mnist": write_fashion,
        "heart": write_heart,
    }
    for name, write in writers.items():
        (root / name).mkdir()
        write(root / name, rng)
    return root
