"""Which character separates a text file's cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from comimp_nb.recipe.reading import WHITESPACE
from comimp_nb.tables.cells import has_values, is_value
from comimp_nb.tables.header import HEAD_ROWS

# In order of preference: commas also turn up inside numbers and text.
_SEPARATORS = ("\t", ";", "|", ",")
_CELL = re.compile(rb'"(?:[^"]|"")*"|\S+')


def split(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    """The rows of a text. Spaces before an opening quote are padding."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def tabbed(data: bytes) -> bytes:
    """Text that is laid out with runs of white space, with one tab between cells."""
    cells = _CELL.findall if b'"' in data else bytes.split
    return b"".join(b"\t".join(cells(line)) + b"\n" for line in data.splitlines())


def find_separator(head: str) -> str:
    """The separator that gives the most rows one width. A lone column gets one that it lacks."""
    rows = {separator: _rows(head, separator) for separator in _SEPARATORS if separator in head}
    shares = {separator: _agreement(found) for separator, found in rows.items()}
    best = max(shares, key=lambda separator: shares[separator], default=",")
    # Decimal commas can look regular, but no other separator turns up in most rows by chance.
    best = next((s for s in shares if s != "," and shares[s] > 0.8 * shares[best]), best)
    share = shares.get(best, 0)
    if best == "," and share and _is_one_column(rows[best], head):
        share = 0
    if share > 0.5 and _is_headed_table(rows[best]):
        return best
    if share < 1 and (best == "\t" or share < 0.5 or not has_values(rows[best])):
        spaced = _rows(tabbed(head.encode()).decode(), "\t")
        if _agreement(spaced) > max(share, 0.5) and _is_spaced_table(spaced):
            return WHITESPACE
    if share > 0.25 or (share and len(rows[best][0]) > 1):
        return best
    return next(unused for unused in ",\t\x1f" if unused not in head or unused == "\x1f")


def _rows(head: str, separator: str) -> list[list[str]]:
    return list(islice(filter(None, split(head, separator)), HEAD_ROWS))


def _agreement(rows: list[list[str]]) -> float:
    """The share of rows that have the commonest width above one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if widths else 0


def _is_headed_table(rows: list[list[str]]) -> bool:
    """Whether names stand over values, all of one width, whatever titles and notes lie around."""
    split_rows = [row for row in rows if len(row) > 1]
    regular = len({len(row) for row in split_rows}) == 1
    return regular and not has_values(split_rows[:1]) and has_values(split_rows[1:])


def _is_one_column(rows: list[list[str]], head: str) -> bool:
    """Whether the commas are inside cells, as in 3,9 or 'Smith, Ann' under a single name."""
    if len(rows[0]) > 1 or max(map(len, rows)) > 2:
        return False
    first = next(row for row in rows if len(row) == 2)
    return is_value(first[1]) or (not has_values(rows) and f"{first[0]}, " in head)


def _is_spaced_table(rows: list[list[str]]) -> bool:
    """Whether spaces separate cells, and not the words of one: 'Ann Lee', '70 kg', '1 234'."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    body = [row for row in rows[1:] if len(row) == width]
    if not has_values(body):
        return False
    if width > 3:
        return True
    if all(is_value(" ".join(row)) for row in body) and not any(map(is_value, rows[0])):
        return len(rows[0]) == width and all(is_value(row[-1]) for row in body)
    return width > 1 and len(rows[0]) >= width - (width > 2)
