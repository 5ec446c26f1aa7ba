"""Outputs are whole or absent, whatever happens to the process."""

import signal
import subprocess
import sys

import pytest

import comimp_nb as ci
from comimp_nb.atomic import atomic_path

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")

HALF_WRITTEN = """
import sys, time
from comimp_nb.atomic import atomic_path
with atomic_path(sys.argv[1]) as temporary:
    temporary.write_text("half")
    print("writing", flush=True)
    time.sleep(60)
"""
DISK_FULL = """
import resource, sys
import numpy as np, pandas as pd
from comimp_nb import ComImpError
from comimp_nb.tables import write
frame = pd.DataFrame(np.random.default_rng(0).random((3000, 5)))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for path in sys.argv[1:]:
    try:
        write(frame, path)
    except ComImpError as error:
        print(error)
"""


def save(path, text="new", protected=()):
    with atomic_path(path, protected) as temporary:
        temporary.write_text(text)


def save_parts(path, count):
    with atomic_path(path) as temporary:
        temporary.mkdir()
        for number in range(count):
            (temporary / f"part-{number}.parquet").write_text("new")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_write_leaves_the_earlier_output(name, tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    # A test run in the background inherits an ignored SIGINT.
    script = f"import signal; signal.signal(2, signal.default_int_handler){HALF_WRITTEN}"
    command = [sys.executable, "-c", script, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"writing\n"
        process.send_signal(getattr(signal, name))
        process.communicate()
    assert path.read_text() == "earlier"
    others = [each.name for each in tmp_path.iterdir() if each != path]
    assert all(other.startswith(".") for other in others)
    assert name == "SIGKILL" or not others


@posix
def test_a_full_disk_leaves_the_earlier_output(tmp_path):
    paths = [tmp_path / f"out.{end}" for end in ("csv", "csv.gz", "parquet", "feather", "xlsx")]
    for path in paths:
        path.write_text("earlier")
    run = subprocess.run([sys.executable, "-c", DISK_FULL, *paths], capture_output=True, text=True)
    assert run.stdout.count("Could not write") == len(paths), run.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * len(paths)


@posix
def test_an_input_is_never_replaced_under_any_name(tmp_path):
    source = tmp_path / "data" / "in.csv"
    save(source, "input")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "linked").symlink_to(source.parent)
    for name in (
        "data/in.csv",
        "soft.csv",
        "hard.csv",
        "linked/in.csv",
        "x/../data/in.csv",
        "data",
    ):
        with pytest.raises(ci.ComImpError, match="input"):
            save(tmp_path / name, protected=[source])
    with pytest.raises(ci.ComImpError, match="input"):
        save(source.parent / "part.parquet", protected=[source.parent])
    assert source.read_text() == "input"


@posix
def test_permissions_are_those_of_an_ordinary_write(tmp_path):
    (tmp_path / "plain").write_text("")
    save(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "new").chmod(0o600)
    save(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o600


def test_a_folder_replaces_an_earlier_output_but_no_other_files(tmp_path):
    save_parts(tmp_path / "out", 3)
    save_parts(tmp_path / "out", 1)
    assert [each.name for each in tmp_path.rglob("*")] == ["out", "part-0.parquet"]
    (tmp_path / "out" / "thesis.txt").write_text("mine")
    with pytest.raises(ci.ComImpError, match=r"thesis\.txt"):
        save_parts(tmp_path / "out", 1)
    with pytest.raises(ci.ComImpError, match="exists as a folder"):
        save(tmp_path / "out")
    assert (tmp_path / "out" / "thesis.txt").read_text() == "mine"
