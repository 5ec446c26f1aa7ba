"""The loaders, and their downloads from a server that these tests start."""

import os
import shutil
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pooch
import pytest

import comimp_nb as ci
from comimp_nb.datasets import papers
from comimp_nb.datasets.downloads import REMOTES


@pytest.fixture
def requests(data_folder, monkeypatch):
    """Point every download at a local server of the generated files; yield what it is asked."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            asked.append(self.path)

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=data_folder))
    Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, remote in REMOTES.items():
        if remote.url:
            files = {file: pooch.file_hash(data_folder / name / file) for file in remote.files}
            url = f"http://127.0.0.1:{server.server_port}/{name}/"
            monkeypatch.setitem(REMOTES, name, replace(remote, url=url, files=files))
    yield asked
    server.shutdown()
    server.server_close()


def test_the_bundled_tables():
    assert papers.seeds().X.shape == (210, 7)
    assert np.bincount(papers.seeds().y).tolist() == [0, 70, 70, 70]
    assert papers.wine().X.shape == (178, 13)


@pytest.mark.parametrize(
    ("load", "shape"),
    [(papers.eeg, (180, 178)), (papers.gene, (60, 40)), (papers.fashion, (16, 784))],
)
def test_data_are_downloaded_once(requests, tmp_path, load, shape):
    data = load(tmp_path, download=True)
    assert (data.X.shape, len(data.y)) == (shape, shape[0])
    assert requests
    requests.clear()
    assert load(tmp_path, download=True).X.shape == shape
    assert not requests


def test_the_hospitals_have_gaps_for_their_missing_codes(requests, tmp_path):
    hospitals = papers.heart(tmp_path, download=True)
    assert list(hospitals) == ["cleveland", "hungarian", "switzerland", "va"]
    assert "chol" not in hospitals["switzerland"]
    assert hospitals["va"]["disease"].mean() == 0.8


def test_nothing_is_downloaded_unasked(requests, tmp_path):
    with pytest.raises(ci.ComImpError, match="set download to true"):
        papers.eeg(tmp_path)
    with pytest.raises(ci.ComImpError, match="modeldata"):
        papers.parkinson(tmp_path, download=True)
    assert not requests


@pytest.mark.parametrize("file", ["Z.zip", "absent.zip"])
def test_a_failed_download_leaves_nothing(requests, tmp_path, monkeypatch, file):
    monkeypatch.setitem(REMOTES, "eeg", replace(REMOTES["eeg"], files={file: "0" * 64}))
    with pytest.raises(ci.ComImpError, match="Could not download"):
        papers.eeg(tmp_path, download=True)
    assert not list((tmp_path / "eeg").iterdir())


def test_eeg_rows_know_their_recording(data_folder):
    _, y, recording = papers.eeg(data_folder / "eeg")
    assert np.bincount(recording).tolist() == [3] * 60
    assert y.tolist() == [0] * 144 + [1] * 36


def test_the_stand_in_keeps_five_classes_and_never_stands_in_unasked(data_folder, tmp_path):
    shutil.copy(data_folder / "gene" / "nakayama.csv.gz", tmp_path)
    assert set(papers.sarcoma(tmp_path).y) == set("ABCDE")
    with pytest.raises(ci.ComImpError, match="stand-in"):
        papers.gene(tmp_path)


@pytest.mark.parametrize("name", ["eeg", "gene", "parkinson", "fashion"])
def test_a_truncated_file_is_named(data_folder, tmp_path, name):
    copy = shutil.copytree(data_folder, tmp_path / "data")
    for file in copy.glob("*/*"):
        file.write_bytes(file.read_bytes()[:150])
    with pytest.raises(ci.ComImpError, match="damaged"):
        getattr(papers, name)(copy)


@pytest.mark.skipif("COMIMP_DATA" not in os.environ, reason="needs the data folder")
def test_the_real_files():
    folder = os.environ["COMIMP_DATA"]
    eeg = papers.eeg(folder)
    assert (eeg.X.shape, eeg.y.mean()) == ((11_500, 178), 0.2)
    assert papers.parkinson(folder).X.shape == (252, 751)
    assert len(ci.combine(papers.heart(folder), target="disease").data) == 920
