"""The wizard's dealings with the kernel's disk: browsing, and keeping uploads."""

import os
from itertools import count
from pathlib import Path

from comimp_nb.atomic import atomic_path
from comimp_nb.errors import ComImpError

UPLOADS = Path("comimp-uploads")
_NOT_TABLES = (".ipynb", ".py", ".pyc", ".md", ".html", ".pdf", ".png", ".jpg", ".svg", ".names")


def shortest(path: Path) -> str:
    """A path as it should be shown or written in a cell: from here, if it is near."""
    absolute = Path(os.path.normpath(path.expanduser().absolute()))
    if absolute.is_relative_to(Path.cwd().parent) and Path.cwd().parent.parent != Path.cwd().parent:
        return Path(os.path.relpath(absolute)).as_posix()
    return absolute.as_posix()


def entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folders in a folder, and the files that could be tables or recipes."""
    try:
        with os.scandir(folder) as found:
            visible = [(e.is_dir(), Path(e.path)) for e in found if not e.name.startswith(".")]
    except OSError as error:
        raise ComImpError(f"Cannot open {shortest(folder)}: {error.strerror}.") from None
    visible.sort(key=lambda entry: entry[1].name.casefold())
    return (
        [path for is_folder, path in visible if is_folder and path.name != "__pycache__"],
        [path for is_folder, path in visible if not is_folder and path.suffix not in _NOT_TABLES],
    )


def keep_upload(name: str, content: bytes) -> Path:
    """Write an upload beside the notebook, so that a cell can read it again. Replace nothing."""
    name = Path(name).name
    paths = (UPLOADS / name if n == 1 else UPLOADS / str(n) / name for n in count(1))
    path = next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content))
    if not path.exists():
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
    return path.absolute()
