"""Where the table ends: the notes and totals under it. A row that could be data always stays."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from comimp_nb.errors import counted
from comimp_nb.tables import cells
from comimp_nb.tables.cells import Row, filled, is_gap, is_value, is_word
from comimp_nb.tables.numbers import parse_numbers
from comimp_nb.tables.table import Reading

TAIL_ROWS = 40

_NOTE = re.compile(
    r"(?i)[*†‡©`]|#(\s|$)|\(?\d+ (rows?|records?)\b|n ?= ?\d|(end of|page \d|copyright)\b"
    r"|(data )?(sources?|notes?|footnotes?|legend|abbreviations?|key|nb) ?[:.]"
    r"|(generated|exported|created|printed|downloaded|extracted|prepared|(last )?updated)\b"
)
_STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    r"(grand |overall )?totals?|sum|summe|gesamt|insgesamt|totaal|totale|totalt|all": np.sum,
    r"mean|average|avg|mittelwert|moyenne|media|overall": np.mean,
    r"median": np.median,
    r"sd|std|st\.? ?dev|standard deviation": lambda values: np.std(values, ddof=1),
    r"min|minimum": np.min,
    r"max|maximum": np.max,
    r"n|count": len,
}
_SUMMARY = re.compile(rf"(?i)({'|'.join(_STATISTICS)})\.?( ?[:(].*)?")
_TOTAL = re.compile(r"(?i)(grand |sub-?)?totals?\b")


def find_end(columns: list[pa.ChunkedArray], reading: Reading) -> int:
    """How many of the rows belong to the table."""
    count = len(columns[0])
    stated = reading.options.skip_footer
    if stated == 0 or (stated is None and count and _is_plain_data(_rows(columns, count - 1)[0])):
        return count
    first = max(count - TAIL_ROWS - (stated or 0), 0)
    rows = _rows(columns, first)
    places = [place for place, row in enumerate(rows) if any(row)]
    if stated:
        return first + places[-stated] if stated <= len(places) else 0
    if len(columns) == 1 or len(places) < 2:
        return count

    numeric = cells.value_columns([rows[place] for place in places[: len(places) * 2 // 3 + 1]])
    end = _before_notes(rows, places, numeric)
    end = _before_summaries(columns, first, rows[:end], numeric)
    if dropped := [row for row in rows[end:] if any(row)]:
        reading.report(
            "footer",
            f"left out {counted(len(dropped), 'row')} of notes or totals under the table, from "
            f"{cells.excerpt([cell for cell in dropped[0] if is_word(cell)])}. To keep them, or "
            f"to say how many: {reading.line('skip_footer', 0)}",
            "caution",
        )
        return first + end
    return count


def _rows(columns: list[pa.ChunkedArray], first: int) -> list[list[str]]:
    tails = [column.slice(first).to_pylist() for column in columns[: cells.JUDGED_COLUMNS]]
    rows = zip(*tails, strict=True)
    return [["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in rows]


def _is_plain_data(row: Row) -> bool:
    label = _label(row)
    full = bool(row[0]) and 2 * filled(row) > len(row) and any(map(is_value, row))
    return full and not (_SUMMARY.fullmatch(label) or _NOTE.match(label))


def _before_notes(rows: list[list[str]], places: list[int], numeric: list[int]) -> int:
    """Among the last rows that hold no measurements, the first that is plainly a note."""
    block: list[int] = []
    for place in reversed(places[1:]):
        row = rows[place]
        measured = any(is_value(row[column]) for column in numeric)
        if (measured or 2 * filled(row) > len(row)) and not _is_marked(rows, place):
            break
        block.insert(0, place)
    if not block:
        return len(rows)
    data = [rows[place] for place in places if place < block[0]]
    # Text scattered where a table would have its first column filled, or would have numbers.
    keyed = all(row[0] for row in data)
    scattered = [place for place in block if keyed and not rows[place][0]]
    if len(scattered) > 1 and any(is_word(rows[p][c]) for p in scattered for c in numeric):
        return block[0]
    sparse = any(filled(row) <= 1 for row in data)
    for place in block:
        row = rows[place]
        text = " ".join(row).strip()
        wordy = " " in text or text.isalpha()  # and not a code such as 12b
        misplaced = 0 in numeric and is_word(row[0]) and filled(row) == 1 and wordy
        apart = not any(rows[place - 1]) and " " in text and not sparse
        longer = len(text.split()) > 3 + max(len(other[0].split()) for other in data)
        if misplaced or apart or _is_marked(rows, place) or (longer and filled(row) == 1 and keyed):
            return place
    return len(rows)


def _is_marked(rows: list[list[str]], place: int) -> bool:
    """Whether a row starts as notes do, and the rows of the table do not."""
    row = rows[place]
    start = next(cell for cell in row if cell)
    if not _NOTE.match(start) or any(_NOTE.match(cell) for cell in rows[0]):
        return False
    values = sum(map(is_value, row))
    return filled(row) == 1 or (filled(row) < len(row) and not values) or ":" in start


def _before_summaries(
    columns: list[pa.ChunkedArray], first: int, rows: list[list[str]], numeric: list[int]
) -> int:
    """The first of the last rows that summarise the others, as their own numbers must prove."""
    places = [place for place, row in enumerate(rows) if any(row)]
    block: list[int] = []
    for place in reversed(places[1:]):
        if not _SUMMARY.fullmatch(_label(rows[place])):
            break
        block.insert(0, place)
    if not block and len(places) > 3 and _could_be_bare_total(rows[places[-1]], rows[0], numeric):
        block = places[-1:]
    for place in block[-8:]:
        row, label = rows[place], _label(rows[place])
        # A word among the ids, or with no numbers beside it, cannot be a row of data.
        misplaced = row[0] == label and 0 in numeric and _SUMMARY.fullmatch(label)
        lone = filled(row) == 1 and _TOTAL.match(label)
        if misplaced or lone or _adds_up(columns, first + place, row, numeric):
            return place
    return len(rows)


def _label(row: Row) -> str:
    return next((cell for cell in row if is_word(cell)), "")


def _could_be_bare_total(row: Row, usual: Row, numeric: list[int]) -> bool:
    measured = sum(is_value(row[column]) for column in numeric)
    return not row[0] and bool(usual[0]) and not _label(row) and measured > 1


def _adds_up(columns: list[pa.ChunkedArray], place: int, row: Row, numeric: list[int]) -> bool:
    """Whether a row's numbers are the statistic that it names of those above."""
    label = _label(row) or "total"
    statistic = next(f for name, f in _STATISTICS.items() if re.match(rf"(?i)({name})\b", label))
    agreed = []
    for column in [column for column in numeric if not is_gap(row[column])][:6]:
        parsed = parse_numbers(columns[column][: place + 1].to_pandas(), ".")
        values = parsed.values.to_numpy(float, na_value=np.nan)
        above = values[:-1][np.isfinite(values[:-1])]
        if len(above) > 1 and np.isfinite(values[-1]) and values[-1] != 0:
            decimals = len(re.sub(r"^.*[.,](\d*).*$|^.*$", r"\1", row[column], count=1))
            rounding = 0.51 * 10.0**-decimals + 1e-3 * abs(values[-1])
            agreed.append(abs(statistic(above) - values[-1]) <= rounding)
    if _TOTAL.match(label):  # some of its cells may be means
        return sum(agreed) >= max(1, len(agreed) / 2)
    # Max can be a person and ALL a leukaemia, so these need more proof.
    return all(agreed) and len(agreed) >= (1 if statistic is np.sum or len(label) > 3 else 2)
