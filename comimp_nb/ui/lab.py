"""`comimp lab`: the tutorials, in a folder of the user's, in JupyterLab."""

import shutil
from pathlib import Path

from comimp_nb.atomic import atomic_path
from comimp_nb.datasets import notebooks
from comimp_nb.errors import ComImpError


def copy_notebooks(origin: Path, folder: Path) -> list[Path]:
    """Copy the notebooks that `folder` lacks, and return where they all are, in order."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ComImpError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    tutorials = sorted(origin.glob("*.ipynb"))
    for tutorial in tutorials:
        if not (folder / tutorial.name).exists():
            with atomic_path(folder / tutorial.name) as temporary:
                shutil.copyfile(tutorial, temporary)
    return [folder / tutorial.name for tutorial in tutorials]


def serve(folder: Path, browser: bool, port: int | None, as_root: bool) -> None:
    """Run JupyterLab on the tutorials until it is stopped. Jupyter's own token applies."""
    from jupyterlab.labapp import LabApp

    folder = folder.resolve()
    tutorials = copy_notebooks(notebooks.folder() / "tutorials", folder)
    arguments = [*map(str, tutorials[:1]), f"--ServerApp.root_dir={folder}"]
    if not browser:
        arguments.append("--no-browser")
    if port is not None:
        arguments.append(f"--port={port}")
    if as_root:
        arguments.append("--allow-root")
    LabApp.launch_instance(arguments)
