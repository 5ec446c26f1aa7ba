"""Any source in, one Table out. A file's format is told by its content."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from comimp_nb.atomic import PathLike
from comimp_nb.errors import ComImpError, ComImpWarning, unknown
from comimp_nb.recipe import ReadOptions
from comimp_nb.tables import content, frames, records
from comimp_nb.tables.clean import read_clean
from comimp_nb.tables.delimited import read_delimited
from comimp_nb.tables.table import Reading, Table
from comimp_nb.tables.workbook import read_workbook

# Each binary format's first bytes, and the endings that promise it.
_FORMATS = {
    "parquet": (rb"PAR1[\x00-\x1f]", (".parquet", ".pq")),
    "feather": (rb"ARROW1\0", (".feather", ".arrow")),
    "workbook": (rb"PK\x03\x04|\xd0\xcf\x11\xe0", (".xlsx", ".xlsm", ".xlsb", ".ods")),
    "sav": (rb"\$FL[23]@", (".sav", ".zsav")),
    "dta": (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", (".dta",)),
    "sas7bdat": (rb"\0{12}\xc2\xea\x81\x60", (".sas7bdat",)),
    "xport": (rb"HEADER RECORD\*{7}LIB", (".xpt",)),
    "por": (rb"(?s).{0,500}SPSSPORT", (".por",)),
}
_NOT_TABLES = {
    rb"%PDF-": "a PDF document",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, which stands in for the real file",
}


def load(source: Any, name: str, options: ReadOptions | None = None) -> Table:
    """Load a path, a pandas, Polars or Arrow table, or a NumPy array with names.

    `name` is the source's name in messages and in the recipe lines that they offer.
    """
    return _load(source, Reading(name, options or ReadOptions()))


def read(path: PathLike, **options: Any) -> pd.DataFrame:
    """Read one file into a DataFrame, as `combine` would.

    `options` override the reader's guesses: sheet, encoding, separator, decimal, date_order,
    skip_rows, skip_footer, header, names, units_row, row_numbers, gaps, keep_na, text and
    value_labels.

    The frame's `attrs` hold any "labels", "units" and "notes" on what was guessed. A guess that
    could be wrong is also issued as a warning.
    """
    valid = [field.name for field in fields(ReadOptions)]
    for option in options.keys() - valid:
        raise unknown("reading option", option, valid)
    if not isinstance(path, str | os.PathLike):
        raise ComImpError(f"read takes a file's path, not a {type(path).__name__}.")
    table = _load(path, Reading(None, ReadOptions(**options)))
    for finding in table.findings:
        if finding.severity != "note":
            warnings.warn(finding.message, ComImpWarning, stacklevel=2)
    notes = [finding.message for finding in table.findings]
    known = {"labels": table.labels, "units": table.units, "notes": notes}
    table.frame.attrs = {key: value for key, value in known.items() if value}
    return table.frame


def _load(source: Any, reading: Reading) -> Table:
    if not isinstance(source, str | os.PathLike):
        return reading.table(frames.from_memory(source, reading))
    with _refusing_damage(reading):
        reading.path = _existing(os.fspath(source))
        return reading.table(_read_file(reading.path, reading))


def _existing(name: str) -> Path:
    if re.match(r"[A-Za-z][\w+.-]+:/", name) and not Path(name).exists():
        raise ComImpError(f"{name} is a web address. Download the file, and give its path.")
    path = Path(name).expanduser().absolute()
    if not name or not os.path.exists(path):  # noqa: PTH110 (this one allows any text)
        beside = [each.name for each in path.parent.iterdir()] if os.path.isdir(path.parent) else []  # noqa: PTH112
        hint = "".join(
            f" Did you mean {near!r}?" for near in get_close_matches(path.name, beside, 1)
        )
        raise ComImpError(f"There is no file {name!r} (looked in {path.parent}).{hint}")
    return path


def _read_file(path: Path, reading: Reading) -> pd.DataFrame:
    if path.is_dir() and any(path.rglob("*.parquet")):
        return records.read_parquet_folder(path, reading)
    if not path.is_file():
        raise reading.error(
            "this is not a file. Give a table's path, or a folder of Parquet parts."
        )
    if (frame := read_clean(path, reading)) is not None:
        return frame
    data, ending = content.unpacked(path, reading)
    if not data:
        raise reading.error("the file is empty. Export it again, or leave this source out.")
    kind = next((kind for kind, (start, _) in _FORMATS.items() if re.match(start, data)), None)
    if kind is None:
        if any(ending in endings for _, endings in _FORMATS.values()):
            raise reading.error(
                f"this is not a {ending} file, or it is damaged. Export it again, or mend its name."
            )
        return _read_text(content.as_utf8(data, reading), ending, reading)
    if kind == "parquet":
        return records.read_parquet(data, reading)
    if kind == "feather":
        return records.read_feather(data, reading)
    if kind == "workbook":
        return read_workbook(data, reading)
    from comimp_nb.tables.statistical import read_statistical  # slow to import

    return read_statistical(data, kind, reading)


def _read_text(data: bytes, ending: str, reading: Reading) -> pd.DataFrame:
    for start, what in _NOT_TABLES.items():
        if re.match(start, data):
            raise reading.error(f"this is {what}. Export the table as CSV or xlsx.")
    if ending in (".jsonl", ".ndjson", ".json") or re.match(rb'\s*(\[\s*)?\{\s*"', data):
        return records.read_json(data, reading)
    return read_delimited(data, ending, reading)


@contextmanager
def _refusing_damage(reading: Reading) -> Iterator[None]:
    """Each format's library has its own errors for a damaged file, down to a panic in Rust."""
    try:
        yield
    except (ComImpError, KeyboardInterrupt, SystemExit, Warning):
        raise
    except MemoryError as error:
        raise reading.error("there is not enough memory to read it, or it is damaged.") from error
    except PermissionError as error:
        raise reading.error("permission to read it was denied. Is it open elsewhere?") from error
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise reading.error(
            f"the file could not be read ({type(error).__name__}: {error}). It may be damaged, cut "
            "short or locked with a password: copy or export it again."
        ) from error
