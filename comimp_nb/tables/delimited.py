"""Delimited text. The first rows settle the layout; Arrow then splits the rest."""

import csv
import io
import mmap
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from comimp_nb.errors import counted
from comimp_nb.recipe.reading import WHITESPACE
from comimp_nb.tables import grid, words
from comimp_nb.tables.cells import has_values, is_value
from comimp_nb.tables.footer import TAIL_ROWS
from comimp_nb.tables.header import HEAD_ROWS, Header, find_header
from comimp_nb.tables.separator import find_separator, split, tabbed
from comimp_nb.tables.style import Style
from comimp_nb.tables.table import Reading

Content = bytes | mmap.mmap

_HEAD_BYTES = 2**20
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def read_delimited(data: bytes, ending: str, reading: Reading) -> pd.DataFrame:
    """Read UTF-8 text whose cells are separated by a character or by white space."""
    if b"\0" in data:
        raise reading.error("the file holds null bytes, so it is damaged or is not a text table.")
    head = data[:_HEAD_BYTES]
    if b"\r\r\n" in head or (b"\r" in head and b"\n" not in head):
        data = re.sub(b"\r+\n|\r", b"\n", data)
    separator = reading.options.separator
    if declared := re.match(rb'(?i)"?sep=([\t -~])"?[,;\t]*\r?\n', data):  # Excel's hint
        data, separator = data[declared.end() :], separator or declared[1].decode()
    data = data.removesuffix(b"\x1a")
    if separator is None:
        separator = find_separator(first_lines(data, reading)[0])
        report_separator(separator, ending, reading)
    if separator == WHITESPACE:
        data = tabbed(data)
    return _read(data, separator, reading)


def _read(data: bytes, separator: str, reading: Reading) -> pd.DataFrame:
    """Arrow splits a regular body and the csv module its last rows, or else all of them."""
    delimiter = "\t" if separator == WHITESPACE else separator
    text, whole = first_lines(data, reading)
    lines = split(text, delimiter)
    head, line_ends = [], [0]
    for row in lines:
        head.append(row)
        line_ends.append(lines.line_num)  # type: ignore[attr-defined]
    reading.check_width(max(map(len, head), default=0))
    style = style_of(data, text, head, delimiter)
    header = find_header(_with_row_names(head), reading, style.exact)

    start = len("".join(islice(io.StringIO(text, newline=""), line_ends[header.start])).encode())
    widths = Counter(len(row) for row in head[header.start :] if row)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    regular = None if whole else _split_body(data, start, width, delimiter)
    above = line_ends[header.start]
    rows = regular[1] if regular else _split_any(data[start:], delimiter, above, style, reading)
    while rows and not rows[-1] and width > 1:  # blank lines at the end were never rows
        rows.pop()
    lengths = np.array([len(row) for row in rows], int)
    columns = grid.to_columns(
        rows, max(lengths.max(initial=width), len(header.names or ())), reading
    )
    if regular is not None:
        columns, lengths = _prepend(regular[0], columns, lengths)
    width = len(header.names) if header.names is not None else width
    style = replace(style, ragged=bool(np.ptp(lengths)) if len(lengths) else False)
    end = grid.table_end(columns, style, reading)
    _check_ragged(columns, lengths[:end], width, header, data, separator, reading)
    return grid.to_frame(columns, end, header, style, reading)


def first_lines(data: Content, reading: Reading) -> tuple[str, bool]:
    """The first lines, fewer of them in a very wide file, and whether they are the whole file."""
    end = 0
    for line in range(HEAD_ROWS + (reading.options.skip_rows or 0)):
        end = data.find(b"\n", end) + 1
        if end in (0, len(data)):
            return data[:].decode(), True
        if end > _HEAD_BYTES and line > 10 + (reading.options.skip_rows or 0):
            break
    return data[:end].decode(), False


def style_of(data: Content, text: str, head: list[list[str]], separator: str) -> Style:
    """Programs such as R and this one quote names and text, but neither numbers nor gaps."""
    rows = [row for row in head if row]
    names = ['"{}"'.format(name.replace('"', '""')) for name in rows[0]] if rows else []
    if not text.startswith(separator.join(names)) or len(names) < max(map(len, rows), default=1):
        return Style(separator)
    bare = _QUOTED.sub("", text).replace(separator, "").strip()
    numbers = [
        cell for row in rows[1:3] for cell in row if is_value(cell) and not cell.startswith("0")
    ]
    # Where numbers or gaps are quoted too, quotes say nothing.
    if not bare and (numbers or '""' in _QUOTED.findall(text) or any(map(is_value, rows[0]))):
        return Style(separator)
    return Style(
        separator, exact=True, meant=cache(lambda word: data.find(f'"{word}"'.encode(), 0) >= 0)
    )


def _with_row_names(head: list[list[str]]) -> list[list[str]]:
    """R's write.table gives the column of row names no cell in the header."""
    rows = [row for row in head[1:] if row]
    if not rows or not head[0] or any(len(row) != len(head[0]) + 1 for row in rows):
        return head
    distinct = len({row[0] for row in rows}) == len(rows)
    counting = [row[0] for row in rows[:3]] == ["1", "2", "3"]
    title = len(head[0]) == 1 and not (counting and is_value(rows[0][1]))
    unlike = has_values(rows[1:2]) and not has_values(rows[:1])
    if title or unlike or not distinct or not any(row[-1] for row in rows):
        return head
    return [["", *head[0]], *head[1:]] if counting or not is_value(rows[0][0]) else head


def _split_body(
    data: bytes, start: int, width: int, separator: str
) -> tuple[grid.Columns, list[list[str]]] | None:
    """Arrow's columns and the last rows, where notes may be; None if the rest is irregular."""
    stop = len(data)
    for _ in range(TAIL_ROWS):
        previous = data.rfind(b"\n", start, stop - 1) + 1
        if not previous or len(data) - previous > _HEAD_BYTES // 8:
            break
        stop = previous
    try:
        tail = list(split(data[stop:].decode(), separator, strict=True))
    except csv.Error:
        return None
    body = split_regular(data, start, stop, separator, [pa.string()] * width)
    return None if body is None else (body, tail)


def split_regular(
    data: Content,
    start: int,
    stop: int,
    separator: str,
    types: list[pa.DataType],
    gaps: list[str] | None = None,
    threads: bool = True,
) -> grid.Columns | None:
    """Lines that all fit the types, as columns, or else None. `gaps` are null among numbers."""
    names = [str(number) for number in range(len(types))]
    body = pa.py_buffer(data).slice(start, stop - start)
    quoted = data.find(b'"', start, stop) >= 0
    # Arrow keeps a quote that follows a space.
    if not names or (quoted and data.find(f'{separator} "'.encode(), start, stop) >= 0):
        return None
    block = max(2**21, 2000 * len(names)) if threads else len(body) + 1
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=threads)
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=len(names) > 1)
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict(zip(names, types, strict=True)),
        null_values=["", *(gaps or ())],
        strings_can_be_null=gaps is None,
        check_utf8=False,
    )
    try:
        columns = pyarrow.csv.read_csv(body, reading, parsing, converting).columns
    except pa.ArrowInvalid:
        return None
    # Arrow lets a stray quote swallow the lines after it, so line breaks in cells need care.
    text = (column for column, kind in zip(columns, types, strict=True) if kind == pa.string())
    if quoted:
        unclosed = data[max(data.rfind(b"\n", start, stop - 1) + 1, start) : stop].count(b'"') % 2
        if unclosed or any(words.holds(column, "\n") for column in text):
            return None
    return columns


def _prepend(
    body: grid.Columns, tail: grid.Columns, lengths: np.ndarray
) -> tuple[grid.Columns, np.ndarray]:
    rows = len(body[0])
    chunks = [column.chunks for column in body]
    chunks += [[pa.nulls(rows, pa.string())]] * (len(tail) - len(body))
    joined = [pa.chunked_array(top + end.chunks) for top, end in zip(chunks, tail, strict=True)]
    return joined, np.concatenate([np.full(rows, len(body)), lengths])


def _split_any(
    data: bytes, separator: str, lines_above: int, style: Style, reading: Reading
) -> list[list[str]]:
    reading.check_memory(25 * len(data))
    lines, rows, line = split(data.decode(), separator, strict=True), [], 0
    try:
        for row in lines:
            rows.append(row)
            line = lines.line_num  # type: ignore[attr-defined]
    except csv.Error as error:
        raise reading.error(
            f"a quotation mark in line {lines_above + line + 1} is not closed properly ({error}). "
            "Mend it, or if the file was cut short, export it again."
        ) from error
    if style.exact and any(len(row) > 1 for row in rows):
        return [row for row in rows if row]
    return rows


def _check_ragged(
    columns: grid.Columns,
    lengths: np.ndarray,
    width: int,
    header: Header,
    data: bytes,
    separator: str,
    reading: Reading,
) -> None:
    """Refuse rows whose cells cannot be placed, and report the short ones that can."""

    def filled(column: int, rows: np.ndarray) -> np.ndarray:
        return rows[columns[column].take(rows).is_valid().to_numpy()]

    other = WHITESPACE if separator == "\t" else ";"
    long = np.flatnonzero(lengths > width)
    for column in range(width, len(columns)):
        if len(extra := filled(column, long)):
            raise reading.error(
                f"data row {extra[0] + 1} has {lengths[extra[0]]} cells, but the table has "
                f"{counted(width, 'column')}. Put quotes round cells that hold the separator, or "
                f"say what it is and where the table starts: {reading.line('separator', other)}, "
                f"{reading.line('skip_rows', 0)}"
            )
    named = len(np.trim_zeros(np.array([bool(name) for name in header.names or ()]), "b")) or width
    short = np.flatnonzero((lengths > 0) & (lengths < named))
    used = [filled(column, short) for column in range(lengths[short].max(initial=0))]
    short = np.unique(np.concatenate([short[:0], *used]))
    if not len(short):
        return
    said = f"data row {short[0] + 1} has {counted(lengths[short[0]], 'cell')} for {width} columns"
    if separator == WHITESPACE:
        raise reading.error(f"{said}, and white space cannot show which is empty. Write NA there.")
    if short[0] == len(columns[0]) - 1 > 0 and not data.endswith(b"\n"):
        raise reading.error(
            f"the last row is incomplete ({said}), so the file seems cut short. Export it again, "
            f"or leave that row out: {reading.line('skip_footer', 1)}"
        )
    reading.report(
        "short rows",
        f"{counted(len(short), 'row')} ended early ({said}); the last cells were taken for gaps. "
        "Check that no cell is missing from the middle.",
        "warning",
    )


def report_separator(separator: str, ending: str, reading: Reading) -> None:
    """Say so if the separator is not the one that the file's name suggests."""
    expected = "\t" if ending in (".tsv", ".tab", ".txt") else ","
    if separator not in (expected, ",", "\x1f"):
        shown = "white space" if separator == WHITESPACE else repr(separator)
        reading.report(
            "separator",
            f"the cells are separated by {shown}. If not: {reading.line('separator', ',')}",
        )
