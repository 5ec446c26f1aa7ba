"""Columns that stay text, and which of their words stand for a gap."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb.tables.numbers import SPREADSHEET_ERRORS

# Far fewer than among numbers: "None", "-", "missing" and "Na" can all be answers.
_GAPS = ("NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "null", "\\N", "?", ".")
_GAP_SET = pa.array([*_GAPS, *SPREADSHEET_ERRORS])
_REGIONS = {"EMEA", "APAC", "LATAM"}


def gap_words(cells: pa.ChunkedArray, meant: Callable[[str], bool]) -> tuple[list[str], bool]:
    """The words in a column that are gaps, and whether NA is a level that looks like one.

    `meant` says whether the file itself marks a word as text.
    """
    if not holds(cells, "Nn?.#"):
        return [], False
    suspect = pc.is_in(cells, _GAP_SET)
    if not pc.any(suspect).as_py():
        return [], False
    words = [word for word in pc.unique(cells.filter(suspect)).to_pylist() if not meant(word)]
    if "NA" in words and _are_codes(pc.unique(cells.filter(pc.invert(suspect))).drop_null()):
        return [word for word in words if word != "NA"], True
    return words, False


def _are_codes(levels: pa.Array) -> bool:
    """Whether NA would be at home among these: Namibia beside DE and FR, or North America."""
    others = set(levels[:500].to_pylist()) - {""}
    if not "".join(others).strip("ACGT"):  # genotypes
        return False
    pairs = {level for level in others if re.fullmatch("[A-Z]{2}", level)} - {"NO", "OK"}
    return 2 * len(pairs) > len(others) or not _REGIONS.isdisjoint(others)


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without padding, and with one spelling for accents and spaces that look the same."""
    if not is_ascii(column):
        column = pc.replace_substring(pc.utf8_normalize(column, "NFC"), "\u00a0", " ")
    elif not any(piece.min() <= ord(" ") for piece in _bytes(column)):
        return column
    return empty_as_null(pc.utf8_trim_whitespace(column))


def empty_as_null(column: pa.ChunkedArray) -> pa.ChunkedArray:
    lengths = pc.binary_length(column)
    return (
        pc.if_else(pc.equal(lengths, 0), None, column) if pc.min(lengths).as_py() == 0 else column
    )


def is_ascii(column: pa.ChunkedArray) -> bool:
    return all(piece.max() < 128 for piece in _bytes(column))


def holds(column: pa.ChunkedArray, characters: str) -> bool:
    """Whether any cell holds one of some ASCII characters."""
    codes = characters.encode()
    return any(code in content for content in map(bytes, _bytes(column)) for code in codes)


def _bytes(column: pa.ChunkedArray) -> Iterator[np.ndarray]:
    """A column's text run together, which is far quicker to search than cell by cell."""
    for chunk in column.chunks:
        _, offsets, content = chunk.buffers()
        if len(chunk):
            edges = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
            if edges[-1] > edges[0]:
                yield np.frombuffer(content, np.uint8, edges[-1] - edges[0], edges[0])
