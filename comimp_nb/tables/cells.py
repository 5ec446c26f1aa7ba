"""What a single cell looks like: the evidence for where a table starts and ends."""

import re
from collections.abc import Sequence
from itertools import filterfalse, islice

from comimp_nb.tables.dates import DATE
from comimp_nb.tables.numbers import JOINED_UNITS, NUMBER_GAPS, plain_text

Row = Sequence[str]

# The layout of a very wide table shows as well in its first columns.
JUDGED_COLUMNS = 200

_JUDGED_CELLS = 7
_GAPS = frozenset(NUMBER_GAPS)
_NUMBER = re.compile(
    r"(?i)[<>≤≥~(]?=? ?[-+−]?[$€£¥₹]? ?-?(?:\d[\d.,'’\s]*|[.,]\d+)(?:e[-+]?\d+)?"
    rf"(?:\s?(?:{JOINED_UNITS}|[$€£¥₹]))?\)?|[-+]?inf|true|false"
)
_UNIT = re.compile(
    rf"(?i)[(\[].{{0,20}}[)\]]|{JOINED_UNITS}|[$€£¥₹msltjwvkcfnhdy]|usd|eur|gbp"
    r"|deg ?[cf]?|[mµu]?mol"
    r"|(year|month|week|day|hour|minute|second|point|unit|count|degree|gram|met(er|re))s?|percent"
    r"|score|inch(es)?|in|[ck]?m\^?[23²³]|[\w^*µ%. ]{0,9}(/[\w^µ. ]{1,7}){1,2}|[a-z]{2,4}/?-1"
)


def is_gap(cell: str) -> bool:
    return cell.lower() in _GAPS


def is_value(cell: str) -> bool:
    """Whether a stripped cell is a number, a date or a truth value, as a name seldom is."""
    if cell.replace(".", "", 1).lstrip("-").isdecimal():  # the usual case, without a pattern
        return True
    cell = plain_text(cell)
    return len(cell) < 50 and bool(_NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


def has_values(rows: Sequence[Row]) -> bool:
    return any(is_value(cell.strip()) for row in rows for cell in row[:JUDGED_COLUMNS])


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_value(cell)


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell)) and not is_gap(cell) and not is_value(cell)


def judged(row: Row, width: int) -> list[str]:
    """A row's first cells, stripped, and padded to the table's width."""
    width = min(width, JUDGED_COLUMNS)
    return [cell.strip() for cell in row[:width]] + [""] * (width - len(row))


def filled(row: Row) -> int:
    return sum(map(bool, row))


def value_columns(rows: Sequence[Row]) -> list[int]:
    """The columns in which values outnumber words."""
    columns = []
    for position, column in enumerate(zip(*rows, strict=True)):
        votes = list(map(is_value, islice(filterfalse(is_gap, column), _JUDGED_CELLS)))
        if 2 * sum(votes) > len(votes):
            columns.append(position)
    return columns


def excerpt(row: Row) -> str:
    """The start of a row that is not data, for a message."""
    text = " ".join(cell.strip() for cell in row[:JUDGED_COLUMNS] if cell.strip())
    return repr(text if len(text) <= 40 else f"{text[:40]}…")
