"""Public data that may not be bundled: found in a folder, or downloaded when the user asks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pooch

from comimp_nb.errors import ComImpError, listed

Folder = str | Path | None


@dataclass(frozen=True)
class Remote:
    """The files of one data set."""

    title: str
    #: Each file's name and checksum.
    files: Mapping[str, str]
    #: The address to which a file's name is added; empty if the data cannot be downloaded.
    url: str = ""
    advice: str = ""


REMOTES = {
    "eeg": Remote(
        "Bonn EEG recordings",
        {
            "Z.zip": "584c7d81a783ef337619574da29fd13f1eecf4ccfdbf18899c8fcde58cd7a0b2",
            "O.zip": "ac9b3ea66b0d1343c28c6979aed23c17e42e52eb55a967d93b6208a43cfb4428",
            "N.zip": "46ed8a2ccb089f5c6a58d2fa8976b3407c877bc95241f4a4909067e50d91b08b",
            "F.zip": "081b499ffeeefc660443a4615572543f635f7f8e96a6a754e31cc448f3a3a8ed",
            "S.zip": "6d3880381b687529e2c0651e07368bb32fc1efc84cf69f52c0d6ffd85f86f92b",
        },
        "https://github.com/cesium-ml/cesium-data/raw/master/andrzejak/",
    ),
    "gene": Remote(
        "TCGA gene expression data",
        {
            "TCGA-PANCAN-HiSeq-801x20531.tar.gz": (
                "e6ea3628f9656efa2d7cf382bf5a403e2cc214df3d90312b1928f5650b43a559"
            )
        },
        "https://archive.ics.uci.edu/ml/machine-learning-databases/00401/",
        "To use the sarcoma table as a stand-in, set dataset to sarcoma.",
    ),
    "fashion-mnist": Remote(
        "Fashion-MNIST images",
        {
            "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
            "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
            "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
        },
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        "Debian's dataset-fashion-mnist package has them too, for the folder /usr/share/datasets.",
    ),
    "heart": Remote(
        "heart disease data",
        {
            "processed.cleveland.data": (
                "a74b7efa387bc9d108d7d0115d831fe9b414b29ae7124f331b622b4efa0427c8"
            ),
            "processed.hungarian.data": (
                "d1ad108f785768cd3d7e82dc522e6f5a61eea93cccfb3a46ee8076f73fc3d796"
            ),
            "processed.switzerland.data": (
                "834a405ccf5b66ab4056bb77794adc8df0b7125186454c0a1d002d33c6c3b314"
            ),
            "processed.va.data": "e7c93d8d0d2acdadfa4c5e8de768e2191e7f618b952e29623f1f0d5949ff6b8f",
        },
        "https://archive.ics.uci.edu/ml/machine-learning-databases/heart-disease/",
    ),
    "sarcoma": Remote(
        "sarcoma microarrays",
        {"nakayama.csv.gz": ""},
        advice="They are `nakayama` in the R package ramhiser/datamicroarray. Save them as CSV, "
        "with a column per gene and then Class.",
    ),
    "parkinson": Remote(
        "Parkinson speech features",
        {"pd_speech_subject_means.csv.gz": ""},
        advice="They are `pd_speech` in the R package modeldata; save them as CSV without row "
        "names. Or set dataset to fashion or gene, which can be downloaded.",
    ),
}


def locate(name: str, folder: Folder, download: bool, subfolder: str = "") -> list[Path]:
    """The paths of a data set's files: in `folder` or its subfolder, or else in the user's cache.

    A file that is there is used as it is. One that is not is downloaded and checked against its
    checksum, but only with `download`.
    """
    remote = REMOTES[name]
    root = Path(folder or pooch.os_cache("comimp-nb")).expanduser()
    home = root / (subfolder or name)
    if all((root / file).is_file() for file in remote.files):
        home = root
    lacking = [file for file in remote.files if not (home / file).is_file()]
    if lacking and not (download and remote.url):
        fetch = f", or set download to true to fetch them from {remote.url}" if remote.url else ""
        raise ComImpError(
            f"The {remote.title} are not in {home}: it lacks {listed(lacking)}. Put them there or "
            f"name another data folder{fetch}. {remote.advice}".strip()
        )
    for file in lacking:
        _download(remote, file, home)
    return [home / file for file in remote.files]


def _download(remote: Remote, file: str, home: Path) -> None:
    try:
        pooch.retrieve(remote.url + file, remote.files[file], file, home, progressbar=True)
    except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
        raise ComImpError(
            f"Could not download {remote.url}{file}: {error} "
            f"Try again, or get the file another way and put it in {home}."
        ) from error
