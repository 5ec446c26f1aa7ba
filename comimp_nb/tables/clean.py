"""The quick way through a large, clean CSV file: Arrow reads the numbers straight from the disk.

Whatever turns out not to be clean is left to the careful way, which gives the same result.
"""

import csv
import mmap
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from comimp_nb.errors import ComImpError
from comimp_nb.recipe.reading import WHITESPACE
from comimp_nb.recipe.rules import stated
from comimp_nb.tables import delimited, grid
from comimp_nb.tables.blocks import IrregularError, read_blocks
from comimp_nb.tables.cells import is_gap
from comimp_nb.tables.header import find_header
from comimp_nb.tables.marks import Marks
from comimp_nb.tables.plain import SAMPLE_ROWS, Sample
from comimp_nb.tables.separator import find_separator, split
from comimp_nb.tables.style import Style
from comimp_nb.tables.table import Reading

_ENDINGS = (".csv", ".tsv", ".txt")
_SMALLEST = 100_000
_MEMORY_PER_BYTE = 3


def read_clean(path: Path, reading: Reading) -> pd.DataFrame | None:
    """The table, or None if the file is not large, or is not a header over regular UTF-8 rows."""
    size, ending = path.stat().st_size, path.suffix.lower()
    if (
        size < _SMALLEST
        or ending not in _ENDINGS
        or stated(reading.options).keys() - {"date_order"}
    ):
        return None
    reading.check_memory(size * _MEMORY_PER_BYTE)
    trial = replace(reading, findings=[], units={})
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        frame = _read(data, ending, trial)
    except (OSError, UnicodeError, csv.Error, pa.ArrowInvalid, IrregularError, ComImpError):
        return None
    if frame is not None:
        reading.options, reading.units = trial.options, trial.units
        reading.findings = trial.findings
    return frame


def _read(data: mmap.mmap, ending: str, reading: Reading) -> pd.DataFrame | None:
    text, whole = delimited.first_lines(data, reading)
    text = text.removeprefix("\ufeff")
    if whole or text.lstrip()[:1] in "{[<" or "\0" in text:
        return None
    separator = find_separator(text)
    head = list(split(text, separator)) if separator != WHITESPACE else []
    if not head or len({len(row) for row in head}) > 1 or len(head) != text.count("\n"):
        return None
    reading.check_width(len(head[0]))
    delimited.report_separator(separator, ending, reading)
    style = delimited.style_of(data, text, head, separator)
    header = find_header(head, reading, style.exact)
    if header.start != 1 or header.names is None or len(head[0]) == 1:
        return None

    start = data.find(b"\n") + 1
    rows = head[1 : SAMPLE_ROWS + 1]
    types = _types(rows, style, reading)
    gaps = _gap_words(rows, types, header.names)
    columns = read_blocks(data, start, separator, types, ["NA", *gaps])
    end = grid.table_end(columns, style, reading)
    if end < len(columns[0]):  # a totals row had a say in the types
        return None
    return grid.to_frame(columns, end, header, style, reading, gaps)


def _types(rows: list[list[str]], style: Style, reading: Reading) -> list[pa.DataType]:
    """The number types that the first rows promise. Any other column is read as text."""
    flat = pa.array([cell for column in zip(*rows, strict=True) for cell in column])
    sample = Sample.of_cells(flat, len(rows[0]))
    mark, plain, pointed, _ = Marks(style, reading).plain_columns(sample)
    whole = plain & sample.every(r"^-?\d+$") & sample.some(r"\d")
    floats = plain & pointed & (mark == ".")
    return np.select([floats, whole], [pa.float64(), pa.int64()], pa.string()).tolist()


def _gap_words(
    rows: list[list[str]], types: list[pa.DataType], names: list[str]
) -> dict[str, list[str]]:
    """The words for a gap among the first numbers, each with the columns in which it was seen."""
    found: dict[str, list[str]] = {}
    others = {cell for row in rows for cell in row if cell and not cell[-1].isdigit()}
    for word in sorted(filter(is_gap, others)):
        places = {place for row in rows for place, cell in enumerate(row) if cell == word}
        if numeric := [names[p].strip() for p in sorted(places) if types[p] != pa.string()]:
            found[word] = numeric
    return found
