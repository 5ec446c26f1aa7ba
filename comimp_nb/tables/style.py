"""How a file writes its cells."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    """`separator` is None where the format is not delimited text.

    An `exact` file was written by a program that marks text as text, so it has no stray spaces,
    empty rows or totals, unless it is `ragged`. `meant` says whether the file marks a word such
    as NA as text. With `points`, the format itself makes a point the decimal mark.
    """

    separator: str | None = None
    exact: bool = False
    ragged: bool = False
    points: bool = False
    meant: Callable[[str], bool] = lambda word: False
