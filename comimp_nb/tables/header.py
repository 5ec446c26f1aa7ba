"""Where the table starts: titles above it, its header or the lack of one, and a row of units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from comimp_nb.errors import counted
from comimp_nb.tables import cells
from comimp_nb.tables.cells import Row, filled, is_gap, is_unit, is_value, is_word
from comimp_nb.tables.table import Reading

HEAD_ROWS = 60

_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Header:
    """The names (None without a header row), the first row of data, and what lies between."""

    names: list[str] | None
    start: int
    units: Row = ()
    labels: Row = ()


def find_header(head: Sequence[Row], reading: Reading, quoted: bool) -> Header:
    """Judge a file's first rows. `quoted` says that the first row is quoted and numbers are not."""
    options = reading.options
    skipped = options.skip_rows or 0
    width = max(map(len, head), default=0)
    rows = [cells.judged(row, width) for row in head[skipped:]]
    places = [place for place, row in enumerate(rows) if any(row)]
    if not places:
        raise reading.empty()
    lower = places[min(len(places) // 3 + 1, len(places) - 1) :]
    numeric = cells.value_columns([rows[place] for place in lower])

    top = places[0]
    if options.skip_rows is None and not (quoted and all(rows[top]) and filled(rows[top]) == width):
        top = _first_row(rows, places, numeric)
        _report_titles(rows[:top], reading)
    below = [rows[place] for place in places if place > top]
    has_header = options.header
    if has_header is None:
        has_header = quoted or _is_header(rows[top], below, numeric, options.names)
        if not quoted:
            _report_guess(has_header, rows[top], reading)
    if not has_header:
        return Header(None, skipped + top)

    names = list(head[skipped + top])
    if top and filled(rows[top - 1]) > 1 and not all(rows[top]):
        # A name in a cell that is merged down over two header rows sits in the upper one.
        above = head[skipped + top - 1]
        names[: len(above)] = [name or upper for name, upper in zip(names, above, strict=False)]
    kind = _second_row(below[0], numeric, reading) if below else None
    if kind is None:
        return Header(names, skipped + top + 1)
    place = skipped + places[places.index(top) + 1]
    if kind == "labels":
        return Header(names, place + 1, labels=[cell.strip() for cell in head[place]])
    return Header(names, place + 1, units=[_unit(cell) for cell in head[place]])


def _first_row(rows: list[list[str]], places: list[int], numeric: list[int]) -> int:
    """The header, or the first row of data if there is none."""
    usual = sorted(filled(rows[place]) for place in places)[len(places) * 3 // 4]
    if not numeric:
        wide = (place for place in places if 2 * filled(rows[place]) > usual)
        return next(wide, places[0])
    best = None
    for place in places:
        row = rows[place]
        if _is_data(row, numeric, usual) and not _ends_in_a_break(rows, place, numeric):
            if best is not None and _names_values(rows[best], numeric):
                return best
            return _without_names(rows, [above for above in places if above <= place], numeric)
        if best is None or _outranks(rows, place, best, numeric, usual):
            best = place
    return places[0] if best is None else best


def _without_names(rows: list[list[str]], places: list[int], numeric: list[int]) -> int:
    """With no header above the first numbers, skip only the rows that are plainly titles."""
    for place in places[:-1]:
        row = rows[place]
        titled = filled(row) == 1 and (" " in row[0] or 0 in numeric or not any(rows[place + 1]))
        if not (titled or row[0].startswith("#")) or is_gap(row[0]):
            return place
    return places[-1]


def _is_data(row: Row, numeric: list[int], usual: int) -> bool:
    values = sum(is_value(row[column]) for column in numeric)
    words = sum(is_word(row[column]) for column in numeric)
    return values > words and 2 * filled(row) > usual and not row[0].startswith("# ")


def _ends_in_a_break(rows: list[list[str]], place: int, numeric: list[int]) -> bool:
    """Whether a row such as 'Exported, 2024-01-31' is in a preamble that a real header follows."""
    for later in range(place + 1, min(place + 12, len(rows) - 1)):
        if filled(rows[later - 1]) > 2:
            return False
        fuller = filled(rows[later]) > 2 or not any(rows[later - 1])
        if fuller and all(is_word(rows[later][column]) for column in numeric):
            return is_word(rows[place][0]) and any(map(is_value, rows[later + 1]))
    return False


def _outranks(rows: list[list[str]], place: int, best: int, numeric: list[int], usual: int) -> bool:
    """Whether a later row is likelier to be the header, and not units or data."""
    row, rival = rows[place], rows[best]
    # Under a lone title, names such as "years" or "w" are the header and not its units.
    headed = _names_values(rival, numeric) and filled(rival) >= min(filled(row), 2)
    if not _names_values(row, numeric) or (headed and _units(row, numeric)):
        return False
    apart = rival[0].startswith("#") or rival[0].endswith(":") or not any(rows[place - 1])
    named, rivalled = (sum(map(is_word, each)) for each in (row, rival))
    if named > rivalled:
        return not (_names_values(rival, numeric) and all(rival[1:]) and not rival[0])
    return named >= min(rivalled, usual) and apart and all(is_word(row[c]) for c in numeric)


def _names_values(row: Row, numeric: list[int]) -> bool:
    """Whether a row has words where the rows below have values."""
    words = sum(is_word(row[column]) for column in numeric)
    return words > 0 and 2 * words >= sum(not is_gap(row[column]) for column in numeric)


def _is_header(
    row: Row, below: list[list[str]], numeric: list[int], names: tuple[str, ...] | None
) -> bool:
    if _names_values(row, numeric) or not below:
        return any(map(is_word, row))
    if names is not None:
        return list(row) == list(names[: len(row)])
    recurring = [any(other[column] == cell for other in below) for column, cell in enumerate(row)]
    words = [column for column, cell in enumerate(row) if is_word(cell)]
    if not any(is_value(row[column]) for column in numeric):
        all_recur = len(words) > 1 and all(recurring[column] for column in words)
        # Only a column of row numbers goes without a name.
        return not all_recur and (not numeric or (numeric == [0] and not row[0]))
    if any(recurring[column] for column in words):
        return False
    return any(column in numeric for column in words) or _is_axis(row, below, numeric)


def _is_axis(row: Row, below: list[list[str]], numeric: list[int]) -> bool:
    """Whether numbers are names: years, dates, or equal steps such as 0, 1, 2 or wavelengths."""

    def years(row: Row) -> bool:
        return any(_YEAR.search(row[column]) for column in numeric)

    def steps(row: Row) -> set[float]:
        try:
            numbers = [float(row[column]) for column in numeric if row[column]]
        except ValueError:
            return set()
        return {round(after - before, 6) for before, after in pairwise(numbers)}

    named = [row[column] for column in numeric if row[column]]
    if len(set(named)) < len(named):
        return False
    if all(_YEAR.search(name) for name in named) and 2 * sum(map(years, below)) < len(below):
        return len(named) > 1 or len(row) > len(numeric)
    start = ["0", "1"] if len(named) == filled(row) else ["1", "2", "3"]
    counting = named[: len(start)] == start
    even = len(steps(row)) == 1 and (len(named) > 3 or counting)
    return even and len(below) > 1 and all(steps(other) != steps(row) for other in below[:2])


def _second_row(row: Row, numeric: list[int], reading: Reading) -> str | None:
    """Whether the row under the header holds "units", or "labels" as a survey's export does."""
    stated = reading.options.units_row
    # No row of data has a different phrase in every column that otherwise holds numbers.
    phrases = len(numeric) > 2 and all(map(is_word, row)) and len(set(row)) == len(row)
    kind = "units" if _units(row, numeric) else "labels" if phrases else None
    if stated is not None:
        return (kind or "units") if stated else None
    if kind:
        reading.report(
            "units row",
            f"the row under the header ({cells.excerpt(row)}) was read as {kind}. If it is data: "
            f"{reading.line('units_row', False)}",
        )
    return kind


def _units(row: Row, numeric: list[int]) -> bool:
    if len(row) > 1 and "-" in "".join(row) and not "".join(row).strip("-"):
        return True  # a rule under the header, or a dash for each column that has no unit
    written = [row[column] for column in numeric if not is_gap(row[column])]
    known = sum(map(is_unit, written))
    if all(len(cell) == 1 for cell in written) and sum(map(is_word, row)) > sum(map(is_unit, row)):
        return False  # a letter such as m beside a name is an answer
    return known > 0 and 2 * known >= len(written) and not any(map(is_value, written))


def _unit(cell: str) -> str:
    unit = cell.strip()
    if unit[:1] + unit[-1:] in ("()", "[]"):
        unit = unit[1:-1].strip()
    return unit if unit.strip("-") and not is_gap(unit) else ""


def _report_titles(rows: list[list[str]], reading: Reading) -> None:
    if titles := [row for row in rows if any(row)]:
        reading.report(
            "title",
            f"skipped {counted(len(titles), 'row')} above the table, from "
            f"{cells.excerpt(titles[0])}. To say how many, counting empty ones: "
            f"{reading.line('skip_rows', len(rows))}",
        )


def _report_guess(has_header: bool, row: Row, reading: Reading) -> None:
    if not has_header and reading.options.names is None:
        reading.report(
            "no header",
            "the first row looks like data, so the columns are called column_1, column_2 and so "
            f"on. Name them with {reading.line('names', ['age', 'sex'])}, or if that row is the "
            f"header: {reading.line('header', True)}",
            "caution",
        )
    elif has_header and 2 * sum(map(is_value, row)) >= filled(row):
        reading.report(
            "header",
            "the first row holds numbers, but was taken for the header. If it is data: "
            f"{reading.line('header', False)}",
            "caution",
        )
