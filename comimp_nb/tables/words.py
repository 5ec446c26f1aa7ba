"""Columns that stay text, and which of their words stand for a gap."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

# Far fewer than among numbers: "None", "-", "missing" and "Na" can all be answers.
_GAPS = ("NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "null", "#N/A", "\\N", "?", ".")
_GAP_SET = pa.array(_GAPS)
_REGIONS = {"EMEA", "APAC", "LATAM"}


def gap_words(cells: pa.ChunkedArray, meant: Callable[[str], bool]) -> tuple[list[str], list[str]]:
    """The words in a column that are gaps, and those that only look so.

    `meant` says whether the file itself marks a word as text.
    """
    suspect = pc.is_in(cells, _GAP_SET)
    if not pc.any(suspect).as_py():
        return [], []
    words = [word for word in pc.unique(cells.filter(suspect)).to_pylist() if not meant(word)]
    if "NA" in words and _are_codes(pc.unique(cells.filter(pc.invert(suspect))).drop_null()):
        return [word for word in words if word != "NA"], ["NA"]
    return words, []


def _are_codes(levels: pa.Array) -> bool:
    """Whether NA would be at home among these: Namibia beside DE and FR, or North America."""
    others = set(levels[:500].to_pylist()) - {""}
    pairs = {level for level in others if re.fullmatch("[A-Z]{2}", level)} - {"NO", "OK"}
    return 2 * len(pairs) > len(others) or not _REGIONS.isdisjoint(others)
