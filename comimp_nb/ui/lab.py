"""`comimp lab`: the tutorials, in a folder of the user's, in JupyterLab."""

import shutil
from pathlib import Path

from comimp_nb.atomic import atomic_path
from comimp_nb.datasets import notebooks


def copy_tutorials(folder: Path) -> Path:
    """Copy the tutorials that `folder` lacks, and return the first."""
    tutorials = sorted((notebooks.folder() / "tutorials").glob("*.ipynb"))
    for tutorial in tutorials:
        if not (folder / tutorial.name).exists():
            with atomic_path(folder / tutorial.name) as temporary:
                shutil.copyfile(tutorial, temporary)
    return folder / tutorials[0].name


def serve(notebook: Path, browser: bool, port: int | None) -> None:
    """Run JupyterLab until it is stopped. Jupyter's own settings, and so its token, apply."""
    from jupyterlab.labapp import LabApp

    notebook = notebook.resolve()
    arguments = [str(notebook), f"--ServerApp.root_dir={notebook.parent}"]
    if not browser:
        arguments.append("--no-browser")
    if port is not None:
        arguments.append(f"--port={port}")
    LabApp.launch_instance(arguments)
