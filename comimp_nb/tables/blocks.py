"""Regular rows, parsed in blocks on several cores.

Each block's numbers go straight to their place in the finished columns, so that the table is in
memory once, and the parser works again and again in the same few megabytes.
"""

import mmap
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate

import numpy as np
import pyarrow as pa

from comimp_nb.tables import delimited, grid, words

Span = tuple[int, int]

_BLOCK_BYTES = 2**22
_BLOCK_BYTES_PER_COLUMN = 1_300
# Small enough for several passes over it to stay in the processor's cache.
_SCAN_BYTES = 2**18
_MOST_THREADS = 8


class IrregularError(Exception):
    """The rows are not all one line each, of one width, with the types that were promised."""


def read_blocks(
    data: mmap.mmap, start: int, separator: str, types: list[pa.DataType], gaps: list[str]
) -> grid.Columns:
    """The lines from `start` on as columns. A gap is NaN among floats, and elsewhere null."""
    spans = _spans(data, start, max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(types)))
    whole = pa.int64() in types
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        surveys = list(pool.map(lambda span: _survey(data, span, separator, whole), spans))
        if any(padded for _, padded in surveys):
            types = [pa.string() if kind == pa.int64() else kind for kind in types]
        firsts = [0, *accumulate(lines for lines, _ in surveys)]
        columns = [_Text() if kind == pa.string() else _Numbers(kind, firsts[-1]) for kind in types]

        def parse(block: int) -> None:
            parts = delimited.split_regular(data, *spans[block], separator, types, gaps, False)
            if parts is None or len(parts[0]) != firsts[block + 1] - firsts[block]:
                raise IrregularError
            for column, part in zip(columns, parts, strict=True):
                column.put(firsts[block], part)

        list(pool.map(parse, range(len(spans))))
    return [column.finished() for column in columns]


def _spans(data: mmap.mmap, start: int, size: int) -> list[Span]:
    """Where each block starts and stops. None ends in a line break."""
    end, spans = len(data), []
    while data[end - 1] in b"\r\n":
        end -= 1
    while start < end:
        stop = data.find(b"\n", start + size, end)
        spans.append((start, end if stop < 0 else stop))
        start = spans[-1][1] + 1
    return spans


def _survey(data: mmap.mmap, span: Span, separator: str, whole: bool) -> tuple[int, bool]:
    """A block's lines, and if there are `whole` numbers, whether a cell may be padded."""
    content = np.frombuffer(data, np.uint8)
    start, stop = span
    lines, padded = 1, False
    for place in range(start, stop, _SCAN_BYTES):
        end = min(place + _SCAN_BYTES, stop)
        lines += int(np.count_nonzero(content[place:end] == ord("\n")))
        padded = padded or (whole and _has_padded_integer(content[place - 1 : end + 1], separator))
    return lines, padded


def _has_padded_integer(piece: np.ndarray, separator: str) -> bool:
    """Whether a cell starts like 007 or 0x1F, which Arrow would take for an integer."""
    opens = piece[:-2] <= ord(",")  # also a new line, a tab, a space and a quote
    if separator > ",":
        opens |= piece[:-2] == ord(separator)
    opens &= piece[1:-1] == ord("0")
    opens &= piece[2:] >= ord("0")
    return bool(opens.any() and (piece[2:][opens] != ord(separator)).any())


class _Numbers:
    """A column of floats or integers that is filled block by block, in any order."""

    def __init__(self, kind: pa.DataType, rows: int) -> None:
        self.kind = kind
        self.values = np.empty(rows, np.float64 if kind == pa.float64() else np.int64)
        self.gaps: list[np.ndarray] = []

    def put(self, first: int, part: pa.ChunkedArray) -> None:
        for chunk in part.chunks:
            valid, content = chunk.buffers()
            rows = len(chunk)
            self.values[first : first + rows] = np.frombuffer(content, self.values.dtype, rows)
            if chunk.null_count:
                bits = np.unpackbits(~np.frombuffer(valid, np.uint8), count=rows, bitorder="little")
                gaps = first + np.flatnonzero(bits.view(bool))
                if self.kind == pa.float64():
                    self.values[gaps] = np.nan
                else:
                    self.gaps.append(gaps)
            first += rows

    def finished(self) -> pa.ChunkedArray:
        mask = None
        if self.gaps:
            mask = np.zeros(len(self.values), bool)
            mask[np.concatenate(self.gaps)] = True
        return pa.chunked_array([pa.array(self.values, self.kind, mask=mask)])


class _Text:
    """A column of text that is filled block by block, in any order."""

    def __init__(self) -> None:
        self.parts: dict[int, pa.ChunkedArray] = {}

    def put(self, first: int, part: pa.ChunkedArray) -> None:
        if words.holds(part, "\0"):
            raise IrregularError
        if not words.is_ascii(part):
            part.validate(full=True)
        self.parts[first] = words.empty_as_null(part)

    def finished(self) -> pa.ChunkedArray:
        return pa.chunked_array([c for _, part in sorted(self.parts.items()) for c in part.chunks])
