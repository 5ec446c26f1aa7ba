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

from comimp_nb import limits
from comimp_nb.errors import ComImpError
from comimp_nb.recipe.reading import WHITESPACE
from comimp_nb.tables import delimited, grid, words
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
_SCAN_BYTES = 2**18


def read_clean(path: Path, reading: Reading) -> pd.DataFrame | None:
    """The table, or None if the file is not large, or is not a header over regular UTF-8 rows."""
    size, ending = path.stat().st_size, path.suffix.lower()
    if (
        size < _SMALLEST
        or ending not in _ENDINGS
        or reading.options.stated().keys() - {"date_order"}
    ):
        return None
    limits.check_memory(f"Reading {reading.title}", size * _MEMORY_PER_BYTE)
    trial = replace(reading, findings=[], units={})
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        frame = _read(data, ending, trial)
    except (OSError, UnicodeError, csv.Error, pa.ArrowInvalid, ComImpError):
        return None
    if frame is not None:
        reading.options, reading.units, reading.findings = (
            trial.options,
            trial.units,
            trial.findings,
        )
    return frame


def _read(data: mmap.mmap, ending: str, reading: Reading) -> pd.DataFrame | None:
    text, whole = delimited.first_lines(data, reading)
    text = text.removeprefix("\ufeff")
    if whole or text.lstrip()[:1] in "{[<" or data.find(b"\0") >= 0:
        return None
    separator = find_separator(text)
    head = list(split(text, separator)) if separator != WHITESPACE else []
    if not head or len({len(row) for row in head}) > 1 or len(head) != text.count("\n"):
        return None
    delimited.report_separator(separator, ending, reading)
    style = delimited.style_of(data, text, head, separator)
    header = find_header(head, reading, style.exact)
    if header.start != 1 or header.names is None or len(head[0]) == 1:
        return None

    start = data.find(b"\n") + 1
    rows = head[1 : SAMPLE_ROWS + 1]
    types = _types(rows, style, reading)
    if pa.int64() in types and _has_padded_integer(data, start, separator):
        types = [pa.string() if kind == pa.int64() else kind for kind in types]
    gaps = _gap_words(rows, types, header.names)
    columns = delimited.split_regular(data, start, len(data), separator, types, ["NA", *gaps])
    if columns is None:
        return None
    for place, column in enumerate(columns):
        if types[place] == pa.string():
            columns[place] = words.empty_as_null(column)
            if not words.is_ascii(column):
                column.validate(full=True)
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


def _has_padded_integer(data: mmap.mmap, start: int, separator: str) -> bool:
    """Whether a cell anywhere starts like 007 or 0x1F, which Arrow would take for an integer."""
    content = np.frombuffer(data, np.uint8)
    for place in range(start - 1, len(content) - 2, _SCAN_BYTES):
        piece = content[place : place + _SCAN_BYTES + 2]
        opens = piece[:-2] <= ord(",")  # also a new line, a tab, a space and a quote
        if separator > ",":
            opens |= piece[:-2] == ord(separator)
        opens &= piece[1:-1] == ord("0")
        opens &= piece[2:] >= ord("0")
        if opens.any() and (piece[2:][opens] != ord(separator)).any():
            return True
    return False
