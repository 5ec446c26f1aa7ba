"""The check of a command's or the wizard's output files."""

import os
from collections.abc import Iterable
from pathlib import Path

from comimp_nb.atomic import check_output
from comimp_nb.errors import ComImpError
from comimp_nb.tables import check_format


def check_outputs(
    inputs: Iterable[Path],
    table: Path | None = None,
    report: Path | None = None,
    recipe: Path | None = None,
) -> None:
    """Refuse, before any long work, what could not or must not be written."""
    inputs = tuple(inputs)
    for path in filter(None, (table, report, recipe)):
        real = check_output(path, inputs)
        if real.is_dir():
            raise ComImpError(f"{path} is a folder. Name a file in it.")
        folder = next(parent for parent in real.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise ComImpError(f"Cannot write {path}: {folder} is not a folder you can write to.")
    if table is not None:
        check_format(table)
    for file, what, suffix in ((report, "report", ".html"), (recipe, "recipe", ".toml")):
        if file is not None and file.suffix.lower() != suffix:
            raise ComImpError(f"The {what} is a {suffix} file. Try {file.with_suffix(suffix)}.")
