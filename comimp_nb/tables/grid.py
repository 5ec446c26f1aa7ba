"""From a grid of text cells, whether of a text file or a workbook, to a typed table."""

from collections.abc import Sequence
from itertools import chain
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb.errors import counted, listed
from comimp_nb.tables import formulas, frames, words
from comimp_nb.tables.cells import Row
from comimp_nb.tables.columns import typed
from comimp_nb.tables.footer import find_end
from comimp_nb.tables.header import Header
from comimp_nb.tables.style import Style
from comimp_nb.tables.subtotals import without_subtotals
from comimp_nb.tables.table import Reading

Columns = list[pa.ChunkedArray]

_NO_NAME = ("", "Unnamed: 0")


def to_columns(rows: Sequence[Row], width: int, reading: Reading) -> Columns:
    """Turn rows into columns, padding the short ones. An empty cell becomes null."""
    reading.check_width(width)
    reading.check_memory(40 * width * len(rows))
    padded = (row if len(row) == width else [*row, *[""] * (width - len(row))] for row in rows)
    flat = pa.array(list(chain.from_iterable(padded)), pa.string())
    flat = flat.take(np.arange(len(flat)).reshape(len(rows), width).T.ravel())
    flat = pa.chunked_array([pc.if_else(pc.equal(flat, ""), None, flat)])
    return [flat.slice(column * len(rows), len(rows)) for column in range(width)]


def table_end(columns: Columns, style: Style, reading: Reading) -> int:
    """How many rows are left once notes and totals are cut off."""
    if not columns:
        return 0
    if style.exact and reading.options.skip_footer is None and not style.ragged:
        return len(columns[0])
    return find_end(columns, reading)


def to_frame(
    columns: Columns,
    end: int,
    header: Header,
    style: Style,
    reading: Reading,
    gaps: dict[str, list[str]] | None = None,
) -> pd.DataFrame:
    """Name and type the first `end` rows of the columns under a header."""
    if end and end < len(columns[0]):
        columns = [column[:end] for column in columns]
    if end and not style.exact:
        columns = _data_rows(columns, header, reading)
    if not end or not len(columns[0]):
        raise reading.error(
            "the table is empty: it has no rows under its header. Leave this source out, or if "
            f"that one row is data: {reading.line('header', False)}"
        )
    named = _named(columns, header, style, reading)
    frame = frames.tidy(typed(named, style, reading, gaps), reading)
    return frame if style.exact else without_subtotals(frame, reading)


def _data_rows(columns: Columns, header: Header, reading: Reading) -> Columns:
    """Leave out empty rows, and the header where pages or joined files repeat it."""
    empty = _rows_like(columns, [""] * len(columns))
    repeats = _rows_like(columns, header.names) if len(header.names or ()) > 1 else empty[:0]
    if len(repeats):
        reading.report("header", f"left out {counted(len(repeats), 'repeat')} of the header row.")
    keep = np.ones(len(columns[0]), bool)
    keep[empty] = keep[repeats] = False
    if len(empty):
        reading.report("empty rows", f"left out {counted(len(empty), 'empty row')}.")
    if keep.all():
        return columns
    return pa.table(columns, names=[""] * len(columns)).filter(keep).columns


def _rows_like(columns: Columns, row: Row | None) -> np.ndarray:
    """The positions of the rows that hold just these cells."""
    found = None
    for column, cell in zip(columns, row or (), strict=False):
        part = column if found is None else column.take(found)
        places = _cells_like(part, cell.strip())
        found = places if found is None else found[places]
        if not len(found):
            break
    return np.arange(0) if found is None else found


def _cells_like(column: pa.ChunkedArray, cell: str) -> np.ndarray:
    if pa.types.is_string(column.type):
        column = words.trimmed(column)
        same = pc.fill_null(pc.equal(column, cell), False) if cell else column.is_null()
        return np.flatnonzero(same.to_numpy())
    return np.arange(0) if cell else np.flatnonzero(pd.isna(column.to_numpy()))


def _named(
    columns: Columns, header: Header, style: Style, reading: Reading
) -> dict[str, pa.ChunkedArray]:
    written = [*(header.names or ()), *[""] * len(columns)][: len(columns)]
    if style.separator is not None:
        written = formulas.unescape(pa.array(written, pa.string())).to_pylist()
    if not style.exact:
        written = [" ".join(normalize("NFC", name).split()) for name in written]
        written[0] = written[0].removeprefix("# ")  # as numpy.savetxt marks a header
    places = _used_columns(columns, written, header, reading)
    names = [written[place] for place in places]
    if reading.options.names is not None:
        names = list(reading.options.names)
        if len(names) != len(places):
            raise reading.error(
                f"the option names lists {counted(len(names), 'name')}, but the table has "
                f"{counted(len(places), 'column')}. Give one name for each."
            )
    elif header.names is None:
        names = [f"column_{number}" for number in range(1, len(places) + 1)]
    else:
        names = _fill_blanks(names, reading)
    frames.check_names(names, reading, by_option=True)
    for name, place in zip(names, places, strict=True):
        for row, known in ((header.units, reading.units), (header.labels, reading.labels)):
            if place < len(row) and row[place]:
                known[name] = row[place]
    return {name: columns[place] for name, place in zip(names, places, strict=True)}


def _used_columns(
    columns: Columns, names: list[str], header: Header, reading: Reading
) -> list[int]:
    """All but the margins, which have no name and no cells, and a column of row numbers."""
    places = [
        place
        for place, name in enumerate(names)
        if name or len(_cells_like(columns[place], "")) < len(columns[place])
    ]
    if not places:
        raise reading.empty("columns")
    if header.names is None:  # here a column is known by its position, so inner ones stay
        places = list(range(places[0], places[-1] + 1))
    numbered = reading.options.row_numbers
    if numbered is None and header.names and names[places[0]] in _NO_NAME and len(places) > 1:
        numbered = _counts_rows(columns[places[0]])
        if numbered:
            reading.report(
                "row numbers",
                "left out the first column, which has no name and only numbers the rows. To keep "
                f"it: {reading.line('row_numbers', False)}",
            )
    return places[1:] if numbered else places


def _counts_rows(column: pa.ChunkedArray) -> bool:
    column = column.cast(pa.string())
    first = column[0].as_py()
    if first not in ("0", "1") or column.null_count:
        return False
    expected = pa.array(np.arange(len(column)) + int(first)).cast(pa.string())
    return pc.all(pc.equal(column, expected)).as_py()


def _fill_blanks(names: list[str], reading: Reading) -> list[str]:
    taken, given = set(names), {}
    for place, name in enumerate(names):
        if name in _NO_NAME:
            given[place] = f"column_{place + 1}" if place else "row_id"
            while given[place] in taken:
                given[place] += "_"
    if given:
        reading.report(
            "unnamed",
            f"called {counted(len(given), 'column')} with no name {listed(given.values())}. To "
            f"name all the columns: {reading.line('names', ['id', 'age'])}",
            columns=given.values(),
        )
    return [given.get(place, name) for place, name in enumerate(names)]
