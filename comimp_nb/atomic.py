"""Outputs appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from comimp_nb.errors import ComImpError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike, protected: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, then move that to `path` in one step.

    The yielded path does not exist yet and has the same name as `path`. If the work fails, an
    earlier output stays as it was. `protected` lists the inputs, which are never replaced.
    """
    try:
        target = check_output(path, protected)
        target.parent.mkdir(parents=True, exist_ok=True)
        # A hidden neighbour: on the same file system, and missed by patterns such as *.csv.
        with TemporaryDirectory(prefix=".comimp-", suffix=".tmp", dir=target.parent) as workshop:
            temporary = Path(workshop, Path(path).name)
            yield temporary
            _publish(temporary, target)
    except OSError as error:
        raise ComImpError(
            f"Could not write {os.fspath(path)}: {error.strerror or error}. Nothing was changed. "
            "Check that the folder can be written to and that the disk has room."
        ) from error


def check_output(path: PathLike, protected: Iterable[PathLike] = ()) -> Path:
    """Refuse a path that must not be written, and return the real one. Call it before long work."""
    name = os.fspath(path)
    if "://" in name:
        raise ComImpError(f"{name} is a web address. Write to a local path.")
    target = _real(path)
    for source in map(_real, protected):
        same = target.exists() and source.exists() and target.samefile(source)
        if same or source.is_relative_to(target) or target.is_relative_to(source):
            raise ComImpError(
                f"Writing {name} would overwrite or change the input {source}. Choose another path."
            )
    if target.exists() and not (target.is_file() or target.is_dir()):
        raise ComImpError(f"{name} is not an ordinary file. Choose another path.")
    if target.exists() and not os.access(target, os.W_OK):
        raise ComImpError(f"{name} is read-only. Choose another path.")
    return target


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


def _publish(temporary: Path, target: Path) -> None:
    for file in [temporary, *temporary.rglob("*")]:
        if file.is_file():
            with file.open("rb+") as written:
                os.fsync(written.fileno())
    if target.exists():
        if target.is_dir() != temporary.is_dir():
            kind = "folder" if target.is_dir() else "file"
            raise ComImpError(f"{target} already exists as a {kind}. Choose another path.")
        shutil.copymode(target, temporary)
    if target.is_dir():
        _replace_folder(temporary, target)
    else:
        temporary.replace(target)


def _replace_folder(temporary: Path, target: Path) -> None:
    """Swap in a new folder, unless that would delete files that are not an earlier output."""
    kinds = {_kind(file) for file in temporary.rglob("*")}
    if others := [file for file in target.rglob("*") if _kind(file) not in kinds]:
        raise ComImpError(
            f"The folder {target} holds other files, such as {others[0].name}, which would be "
            "lost. Choose a new or empty folder."
        )
    # A folder cannot be renamed over another, so the old one steps aside first.
    earlier = target.with_name(f"{target.name}.earlier-{secrets.token_hex(3)}")
    try:
        target.rename(earlier)
        temporary.rename(target)
    finally:
        if not target.exists():
            earlier.rename(target)
        shutil.rmtree(earlier, ignore_errors=True)


def _kind(file: Path) -> str:
    """A name without its digits, so that part-0 and part-17 are alike."""
    return "".join(character for character in file.name if not character.isdigit())
