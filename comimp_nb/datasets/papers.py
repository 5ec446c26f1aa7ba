"""The data of the papers' experiments, and the four heart hospitals.

Seeds and Wine work offline. The other loaders take a data `folder` (by default the user's cache),
and go to the network only with `download=True`.
"""

import gzip
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine

from comimp_nb.datasets.downloads import Folder, locate
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.impute.base import Array

EEG_CHUNK = 178
HEART_COLUMNS = (
    *("age", "sex", "cp", "trestbps", "chol", "fbs", "restecg"),
    *("thalach", "exang", "oldpeak", "slope", "ca", "thal", "disease"),
)


class Data(NamedTuple):
    """Complete rows and their labels. Rows with the same `groups` value must not be split."""

    X: Array
    y: Array
    groups: Array | None = None


def seeds() -> Data:
    """210 wheat kernels of three varieties, by 7 measurements."""
    table = np.loadtxt(Path(__file__).parent / "data" / "seeds" / "seeds_dataset.txt")
    return Data(table[:, :-1], table[:, -1].astype(int))


def wine() -> Data:
    """178 wines of three cultivars, by 13 measurements."""
    return Data(*load_wine(return_X_y=True))


def eeg(folder: Folder = None, download: bool = False) -> Data:
    """The Bonn recordings, cut into 11,500 one-second rows. `y` is 1 during a seizure."""
    chunks, labels = [], []
    for path in locate("eeg", folder, download):
        with _reading(path), zipfile.ZipFile(path) as archive:
            for member in sorted(n for n in archive.namelist() if n.lower().endswith(".txt")):
                signal = np.array(archive.read(member).split(), dtype=float)
                chunks.append(signal[: len(signal) - len(signal) % EEG_CHUNK])
                labels.append(int(path.stem == "S"))
    recording = np.repeat(np.arange(len(chunks)), [len(c) // EEG_CHUNK for c in chunks])
    X = np.concatenate(chunks).reshape(-1, EEG_CHUNK)
    return Data(X, np.array(labels)[recording], recording)


def gene(folder: Folder = None, download: bool = False) -> Data:
    """The ComImp paper's gene table: 801 tumours of five types, by 20,531 genes."""
    (path,) = locate("gene", folder, download)
    with _reading(path), tarfile.open(path) as archive:
        genes, labels = (
            pd.read_csv(archive.extractfile(f"TCGA-PANCAN-HiSeq-801x20531/{name}"), index_col=0)
            for name in ("data.csv", "labels.csv")
        )
        return Data(genes.to_numpy(float), labels.loc[genes.index, "Class"].to_numpy(str))


def sarcoma(folder: Folder = None, download: bool = False) -> Data:
    """A stand-in for `gene`: the 86 sarcomas of the five commonest types, by 22,283 probes."""
    X, y, _ = _labelled(locate("sarcoma", folder, download, subfolder="gene")[0], "Class")
    kept = np.isin(y, pd.Series(y).value_counts().index[:5])
    return Data(X[kept], y[kept])


def parkinson(folder: Folder = None, download: bool = False) -> Data:
    """252 people with and without Parkinson's disease, by 751 features of their speech."""
    return _labelled(locate("parkinson", folder, download)[0], "class")


def fashion(folder: Folder = None, download: bool = False) -> Data:
    """Fashion-MNIST: 70,000 images of ten kinds of clothing, by 784 pixels from 0 to 1."""
    parts = []
    for path in locate("fashion-mnist", folder, download):
        with _reading(path):
            header = 16 if "images" in path.name else 8
            parts.append(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header))
    return Data(np.concatenate(parts[::2]).reshape(-1, 784) / 255, np.concatenate(parts[1::2]))


def heart(folder: Folder = None, download: bool = False) -> dict[str, pd.DataFrame]:
    """Four hospitals' heart patients, ready for `combine` with the target "disease"."""
    hospitals = {}
    for path in locate("heart", folder, download):
        with _reading(path):
            table = pd.read_csv(path, names=HEART_COLUMNS, na_values="?", dtype=float)
        unmeasured = dict.fromkeys(["chol", "trestbps"], 0)  # written as 0
        table = table.replace(unmeasured, np.nan).assign(disease=table["disease"] > 0)
        hospitals[path.name.split(".")[1]] = table.dropna(axis=1, how="all")
    return hospitals


WIDE: dict[str, Callable[[Folder, bool], Data]] = {
    loader.__name__: loader for loader in (parkinson, gene, sarcoma, fashion)
}


def wide(name: str, folder: Folder = None, download: bool = False) -> Data:
    """One of the wide tables by name: "parkinson", "gene", "sarcoma" or "fashion"."""
    if name not in WIDE:
        raise unknown("data set", name, WIDE)
    return WIDE[name](folder, download)


def _labelled(path: Path, label: str) -> Data:
    with _reading(path):
        table = pd.read_csv(path)
        return Data(table.drop(columns=label).to_numpy(float), table[label].to_numpy(str))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError)
    try:
        yield
    except (OSError, ValueError, KeyError, *damage) as error:
        raise ComImpError(
            f"{path} is damaged or is not the expected file ({error}). Delete it and get it again."
        ) from error
