"""The quick way for columns of plain numbers: many at a time, with no pattern matched per cell."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb.tables.numbers import NUMBER_GAPS, matches, plain_cells

SAMPLE_ROWS = 30

# "None" is left to parse_numbers, which asks whether it could be an answer.
_GAPS = pa.array([word for word in NUMBER_GAPS if word != "none"])
_NUMBER = r"^[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"
_POWERS = 10.0 ** np.arange(1, 16)
_GROUP_CELLS = 250_000

Values: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray


@dataclass(frozen=True)
class Sample:
    """The first rows of every column, trimmed, one column after another."""

    cells: pa.Array
    columns: int

    @classmethod
    def of(cls, columns: Sequence[pa.ChunkedArray]) -> "Sample":
        heads = _joined([column.slice(0, SAMPLE_ROWS) for column in columns])
        return cls.of_cells(heads.combine_chunks(), len(columns))

    @classmethod
    def of_cells(cls, cells: pa.Array, columns: int) -> "Sample":
        cells = plain_cells(pc.utf8_trim_whitespace(cells))
        return cls(pc.if_else(_is_gap(cells), None, cells), columns)

    def some(self, pattern: str) -> np.ndarray:
        """For each column, whether a cell matches."""
        return np.any(self._by_column(matches(self.cells, pattern)), axis=1)

    def every(self, pattern: str) -> np.ndarray:
        """For each column, whether all cells but the gaps match."""
        gaps = self.cells.is_null().to_numpy(zero_copy_only=False)
        return np.all(self._by_column(matches(self.cells, pattern) | gaps), axis=1)

    def _by_column(self, found: np.ndarray) -> np.ndarray:
        return found.reshape(self.columns, len(found) // max(self.columns, 1))

    def plain(self, mark: str) -> np.ndarray:
        return self.every(_NUMBER.replace(r"\.", f"[{mark}]"))


def plain_numbers(
    columns: Sequence[pa.ChunkedArray], pointed: np.ndarray, mark: str
) -> Iterator[tuple[Values | None, set[str]]]:
    """For each column its numbers, or None if it needs a closer look, and its words for a gap.

    `pointed` tells the columns already known to have a decimal mark, which stay floats.
    """
    size = max(_GROUP_CELLS // len(columns[0]), 1) if columns else 1

    def convert(start: int) -> list[tuple[Values | None, set[str]]]:
        return _group(columns[start : start + size], pointed[start : start + size], mark)

    starts = range(0, len(columns), size)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for group in (pool.map if len(starts) > 1 else map)(convert, starts):
            yield from group


def _group(
    columns: Sequence[pa.ChunkedArray], pointed: np.ndarray, mark: str
) -> list[tuple[Values | None, set[str]]]:
    shape = len(columns), len(columns[0])
    cells = _joined(columns)
    if len(columns) > 1:
        cells = pa.chunked_array([cells.combine_chunks()])
    numbers, cells, words, odd = _floats(cells, mark)
    values = numbers.to_numpy().reshape(shape)
    odd = odd.reshape(shape).any(axis=1) | np.isinf(values).any(axis=1)
    whole = np.zeros(len(columns), bool)
    if not pointed.all():
        whole, doubtful = _whole(values, pc.binary_length(cells).to_numpy().reshape(shape))
        odd |= doubtful & ~pointed
    converted: list[tuple[Values | None, set[str]]] = []
    for place, row in enumerate(values):
        found = set()
        if words is not None:
            found = set(pc.unique(words.slice(place * shape[1], shape[1])).to_pylist()) - {None, ""}
        integer = whole[place] and not pointed[place]
        converted.append((None if odd[place] else _integers(row) if integer else row, found))
    return converted


def _floats(
    cells: pa.ChunkedArray, mark: str
) -> tuple[pa.ChunkedArray, pa.ChunkedArray, pa.ChunkedArray | None, np.ndarray]:
    """The numbers, the cells that they came from, the words for a gap, and what fits neither."""
    odd = np.zeros(len(cells), bool)
    # A cast that fails is slow, so the first cells try it first.
    if mark == "." and _cast(cells[:200]) and (numbers := _cast(cells)):
        return numbers, cells, None, odd
    cells = pc.ascii_trim_whitespace(cells)
    gap = _is_gap(cells)
    words = pc.if_else(gap, cells, None) if pc.any(gap).as_py() else None
    cells = pc.if_else(gap, None, cells)
    if mark == ",":
        odd = pc.fill_null(pc.match_substring(cells, "."), False).to_numpy()
        cells = pc.replace_substring(cells, ",", ".")
    if not (numbers := _cast(cells)):
        fits = matches(cells, _NUMBER)
        odd = odd | (~fits & cells.is_valid().to_numpy())
        numbers = pc.if_else(fits, cells, None).cast(pa.float64())
    return numbers, cells, words, odd


def _cast(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _whole(values: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of bare integers, and those of whole numbers written otherwise: 007, 120.0."""
    gaps = np.isnan(values)
    size = np.abs(values)
    whole = ((values == np.rint(values)) | gaps).all(axis=1) & ~gaps.all(axis=1)
    digits = 1 + np.signbit(values).view(np.int8)
    for power in _POWERS[np.fmax.reduce(size, axis=None) >= _POWERS]:
        digits += size >= power
    bare = (((digits == lengths) & (size < _POWERS[-1])) | gaps).all(axis=1)
    return whole & bare, whole & ~bare


def _integers(values: np.ndarray) -> Values:
    gaps = np.isnan(values)
    if not gaps.any():
        return values.astype(np.int64)
    return pd.arrays.IntegerArray(np.where(gaps, 0, values).astype(np.int64), gaps)


def _is_gap(cells: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(cells), _GAPS)


def _joined(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
