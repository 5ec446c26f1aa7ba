"""Run the experiment notebooks through papermill, in this Python environment."""

import ast
import os
import secrets
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from comimp_nb.atomic import atomic_path
from comimp_nb.datasets import notebooks
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.impute import make_imputer

NAMES = (*(f"table{number}" for number in range(2, 9)), "theorem1", "pcai", "pic")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def reproduce(
    names: Sequence[str] = (),
    parameters: Mapping[str, Any] | None = None,
    output: str | Path = "results",
    full: bool = False,
) -> list[Path]:
    """Run the named notebooks, or all, and return the executed notebooks and CSV files written.

    A parameter goes to each notebook that has it; one that none has is refused. `full` takes the
    paper's repeat counts. If a notebook cannot run, the others still do, and the error comes last.
    """
    for name in names:
        if name not in NAMES:
            raise unknown("experiment", name, NAMES)
    paths = [notebooks.folder() / "experiments" / f"{n}.ipynb" for n in names or NAMES]
    settings = _settings(paths, parameters or {}, full)
    written, failures = [], []
    for path, chosen in settings.items():
        try:
            written += _run(path, chosen, Path(output).expanduser())
        except ComImpError as error:
            failures.append(f"{path.stem}: {error}")
    if failures:
        failures.append("To set a notebook's parameter, add -p NAME VALUE, as in -p repeats 10.")
        if written:
            done = ", ".join(path.stem for path in written[::2])
            failures.append(f"The others ran ({done}); their results are in {output}.")
        raise ComImpError("\n".join(failures))
    return written


def _settings(
    paths: Sequence[Path], given: Mapping[str, Any], full: bool
) -> dict[Path, dict[str, Any]]:
    """Each notebook's parameters, checked before any runs: papermill itself would only warn."""
    if "output_folder" in given:
        raise ComImpError("Name the output folder with -o, not as a parameter.")
    settings = {}
    known: dict[str, Any] = {}
    for path in paths:
        notebook = nbformat.read(path, as_version=4)
        defaults = _defaults(notebook)
        known |= defaults
        chosen = {key: _typed(key, given[key], defaults[key]) for key in given if key in defaults}
        settings[path] = (dict(notebook.metadata.comimp.full) if full else {}) | chosen
    for key in given:
        if key not in known:
            raise unknown("parameter", key, known)
    if any(chosen.get("repeats", 1) < 1 for chosen in settings.values()):
        raise ComImpError("The parameter repeats must be at least 1.")
    for name in str(given.get("imputer", "")).replace(",", " ").split():
        make_imputer(name)
    return settings


def _defaults(notebook: nbformat.NotebookNode) -> dict[str, Any]:
    cell = next(cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    return {
        ast.unparse(line.targets[0]): ast.literal_eval(line.value)
        for line in ast.parse(cell.source).body
        if isinstance(line, ast.Assign)
    }


def _typed(key: str, value: Any, default: Any) -> Any:
    """A value as typed on the command line, in the type of the parameter's default."""
    text = str(value)
    try:
        if isinstance(default, bool):
            return _TRUTHS[text.lower()]
        # A whole number stays whole: reduce=10 is a count, and reduce=0.95 a share.
        return int(text) if isinstance(default, float) and text.isdigit() else type(default)(text)
    except (KeyError, ValueError):
        raise ComImpError(
            f"The parameter {key} takes a value such as {default!r}, not {text!r}."
        ) from None


def _run(notebook: Path, parameters: dict[str, Any], output: Path) -> list[Path]:
    executed, table = output / notebook.name, output / f"{notebook.stem}.csv"
    with atomic_path(executed, protected=[notebook]) as temporary:
        try:
            papermill.execute_notebook(
                notebook,
                temporary,
                parameters | {"output_folder": str(output)},
                kernel_name="python3",
                kernel_manager_class=_OwnKernel,
                extra_arguments=["--log-level=CRITICAL"],  # it logs its own shutdown as an error
                progress_bar={"desc": notebook.stem} if sys.stderr.isatty() else False,
            )
        except papermill.PapermillExecutionError as error:
            cause = "" if error.ename == "ComImpError" else f"{error.ename}: "
            raise ComImpError(f"{cause}{error.evalue}") from error
        except DeadKernelError as error:
            raise ComImpError("Its kernel died, perhaps out of memory; try fewer jobs.") from error
    return [executed, table]


class _OwnKernel(AsyncKernelManager):
    """Starts this very Python, whatever kernel the user has installed as "python3"."""

    def __init__(self, **options: Any) -> None:
        if os.name == "posix":  # a socket file, so that no network port is opened
            stem = Path(tempfile.gettempdir(), f"comimp-{secrets.token_hex(6)}")
            options |= {"transport": "ipc", "ip": str(stem)}
        super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
