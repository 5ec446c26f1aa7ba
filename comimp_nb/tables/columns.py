"""Columns of text cells become numbers, booleans, dates or text, judged on the whole file."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb.errors import listed, unknown
from comimp_nb.recipe import line
from comimp_nb.tables import formulas, words
from comimp_nb.tables.cells import is_gap
from comimp_nb.tables.dates import DATE, parse_dates
from comimp_nb.tables.marks import Marks
from comimp_nb.tables.numbers import CURRENCY, parse_numbers, to_array
from comimp_nb.tables.plain import Sample, Values, plain_numbers
from comimp_nb.tables.style import Style
from comimp_nb.tables.table import Reading

Named = dict[str, pa.ChunkedArray]

_TEXT = pd.StringDtype("pyarrow", np.nan)
_NUMBER_LIKE = rf"^\(?[-+−–]?({CURRENCY})? ?-?[.,]?\d[^:]{{0,40}}$|(?i)^([-+]?inf.*|none)$"
_NAMES_A_DATE = re.compile(r"(?i)(^|[^a-z])(date|dob)|date$")
_SPREADSHEET_DAYS = 5_000, 60_000


def typed(
    columns: Named, style: Style, reading: Reading, gaps: dict[str, list[str]] | None = None
) -> pd.DataFrame:
    """Give each column the type that all its cells agree on. One odd cell leaves it as text.

    Columns that are numbers already stay so; `gaps` lists, by word, those that had words for a gap.
    """
    for name in reading.options.text or ():
        if name not in columns:
            raise reading.error(f"the option text: {unknown('column', name, columns)}")
    if (stated := reading.options.gaps) is not None:
        columns = {name: _without(column, stated) for name, column in columns.items()}
    typer = _Typer(columns, style, reading)
    typer.gaps.update(gaps or {})
    if typer.columns:
        typer.plain_numbers()
    if len(typer.done) < len(columns):
        typer.other_numbers()
        typer.dates()
        typer.booleans_and_text()
    typer.report_gaps()
    typer.report_day_numbers()
    return _frame({name: typer.done[name] for name in columns})


def _frame(columns: dict[str, Values]) -> pd.DataFrame:
    """A wide table's numbers go in one block for each type, which pandas handles far faster."""
    if len(columns) < 90:
        return pd.DataFrame(columns, copy=False)
    alike: defaultdict[np.dtype, dict[str, np.ndarray]] = defaultdict(dict)
    others: dict[str, Values] = {}
    for name, values in columns.items():
        (alike[values.dtype] if isinstance(values, np.ndarray) else others)[name] = values
    blocks = [
        pd.DataFrame(np.array(list(group.values())).T, columns=list(group), copy=False)
        for group in alike.values()
    ]
    return pd.concat([*blocks, pd.DataFrame(others)], axis="columns")[list(columns)]


def _numbers(column: pa.ChunkedArray) -> Values:
    """A column that was parsed as numbers. Its memory is the reader's own, so is not copied."""
    if column.null_count or column.num_chunks > 1:
        return to_array(column)
    kind = np.float64 if pa.types.is_floating(column.type) else np.int64
    chunk = column.chunk(0)
    return np.frombuffer(chunk.buffers()[1], kind, len(chunk), 8 * chunk.offset)


def _without(column: pa.ChunkedArray, gaps: Collection[str]) -> pa.ChunkedArray:
    gap = pc.is_in(pc.utf8_trim_whitespace(column), pa.array(["", *gaps]))
    return pc.if_else(gap, None, column)


def _series(column: pa.ChunkedArray) -> pd.Series:
    return pd.Series(_TEXT.__from_arrow__(column), copy=False)


class _Typer:
    """Settles the columns from the cheapest kind to the dearest, sharing what each proves."""

    def __init__(self, columns: Named, style: Style, reading: Reading) -> None:
        self.style, self.reading = style, reading
        self.marks = Marks(style, reading)
        self.gaps: defaultdict[str, list[str]] = defaultdict(list)
        self.with_level_na: list[str] = []
        self.columns = {n: cells for n, cells in columns.items() if pa.types.is_string(cells.type)}
        self.done = {n: _numbers(cells) for n, cells in columns.items() if n not in self.columns}
        self.marks.users["."] += [n for n, values in self.done.items() if values.dtype.kind == "f"]
        self.names = np.array(list(self.columns), object)
        self.sample = Sample.of(list(self.columns.values()))

    def _open(self, chosen: np.ndarray) -> list[str]:
        """The chosen columns that have no type yet, and may have one."""
        text = {*(self.reading.options.text or ()), *(self.reading.options.keep_na or ())}
        return [name for name in self.names[chosen] if name not in self.done and name not in text]

    def _settle(self, name: str, values: Values, gaps: Collection[str] = ()) -> None:
        self.done[name] = values
        for word in gaps:
            self.gaps[word].append(name)

    def plain_numbers(self) -> None:
        mark, plain, pointed, proof = self.marks.plain_columns(self.sample)
        names = self._open(plain)
        floats, proofs = set(self.names[pointed]), set(self.names[proof])
        columns = [self.columns[name] for name in names]
        converted = plain_numbers(columns, np.array([name in floats for name in names]), mark)
        for name, (values, gaps) in zip(names, converted, strict=True):
            if values is not None and not (gaps and self._are_answers(gaps, values)):
                self._settle(name, values, gaps)
                if name in proofs:
                    self.marks.users[mark].append(name)
        # The rest of the work looks only at the columns that are left.
        self.names = np.array([name for name in self.columns if name not in self.done], object)
        self.sample = Sample.of([self.columns[name] for name in self.names])

    def _are_answers(self, gaps: set[str], values: Values) -> bool:
        """Whether the usual words for a gap are not gaps here."""
        stated = self.reading.options.gaps is not None
        return stated or (pd.isna(values).all() and all(map(self.style.meant, gaps)))

    def other_numbers(self) -> None:
        options, sample = self.reading.options, self.sample
        likely = sample.every(rf"{_NUMBER_LIKE}|^\D{{1,5}}$") & sample.some(_NUMBER_LIKE)
        names = self._open((likely | sample.every("^$")) & ~sample.some(DATE.pattern))
        text = {name: _series(self.columns[name]) for name in names}
        parsed = {name: parse_numbers(text[name], options.decimal, options.gaps) for name in names}
        for name, numbers in parsed.items():
            if numbers.decimal and numbers.clean:
                self.marks.users[numbers.decimal].append(name)
        units: defaultdict[str, list[str]] = defaultdict(list)
        for name, numbers in parsed.items():
            if numbers.ambiguous and not numbers.codes:
                numbers = self.marks.resolve(name, text[name], numbers)
            if numbers.clean:
                self._settle(name, numbers.values.array, numbers.gaps)
            if numbers.clean and numbers.unit:
                self.reading.units[name] = numbers.unit
                units[numbers.unit].append(name)
        self.marks.report()
        for unit, names in units.items():
            self.reading.report(
                "unit in cells",
                f"read {listed(names, 3)} as numbers in {unit!r}. To keep a column as written: "
                f"{self.reading.line('text', names[:1])}",
                columns=names,
            )

    def dates(self) -> None:
        reading, stated = self.reading, self.reading.options.date_order
        names = self._open(self.sample.every(f"{DATE.pattern}|^nat$"))
        text = {name: _series(self.columns[name]) for name in names}
        parsed = {name: parse_dates(text[name], stated) for name in names}
        orders = {dates.order for dates in parsed.values()} - {None}
        order = orders.pop() if len(orders) == 1 and stated is None else None
        unproven: defaultdict[str, list[str]] = defaultdict(list)
        for name, dates in parsed.items():
            if dates.ambiguous and order and text[name].str.contains(r"\d{4}").any():
                dates = parse_dates(text[name], order)
                unproven[f"read as {order}, like the file's other dates"].append(name)
            elif dates.ambiguous:
                unproven["kept as text"].append(name)
            if dates.values is not None:
                self._settle(name, dates.values.array)
        for done, names in unproven.items():
            reading.report(
                "date order",
                f"the dates in {listed(names, 3)} could be read in several ways, and were {done}. "
                f"State the order with {reading.line('date_order', 'dmy')} or "
                f"{reading.line('date_order', 'mdy')}",
                columns=names,
            )
        # Stated on a later run, the order would also read the columns that were kept as text now.
        if order and "kept as text" not in unproven:
            reading.remember(date_order=order)

    def booleans_and_text(self) -> None:
        truths = set(self._open(self.sample.every("(?i)^(true|false)$")))
        for name in self.names:
            if name in self.done:
                continue
            column = self.columns[name] if self.style.exact else words.trimmed(self.columns[name])
            if not (name in truths and self._booleans(name, column)):
                self._text(name, column)

    def _booleans(self, name: str, column: pa.ChunkedArray) -> bool:
        found = set(pc.unique(column).drop_null().to_pylist())
        gaps = {word for word in found if word.lower() not in ("true", "false")}
        stated = self.reading.options.gaps is not None
        if gaps == found or any(stated or not is_gap(word) for word in gaps):
            return False
        self._settle(name, to_array(pc.equal(pc.ascii_lower(_without(column, gaps)), "true")), gaps)
        return True

    def _text(self, name: str, column: pa.ChunkedArray) -> None:
        gaps: list[str] = []
        if self.reading.options.gaps is None:
            gaps, is_level = words.gap_words(column, self.style.meant)
            if name in (self.reading.options.keep_na or ()):
                gaps = [word for word in gaps if word != "NA"]
            elif is_level:
                self.with_level_na.append(name)
        if gaps:
            column = pc.if_else(pc.is_in(column, pa.array(gaps)), None, column)
        if self.style.separator is not None and words.holds(column, "'"):
            column = formulas.unescape(column)
        self._settle(name, _TEXT.__from_arrow__(column), gaps)

    def report_gaps(self) -> None:
        """Among numbers NA is no guess, so a file that has nothing else gives no finding."""
        if self.with_level_na:
            kept = (*(self.reading.options.keep_na or ()), *self.with_level_na)
            self.reading.remember(keep_na=kept)
            self.reading.report(
                "gap words",
                f"kept 'NA' in {listed(self.with_level_na, 3)} as a level, since the other levels "
                f"are codes like it. If it is a gap: {self.reading.line('gaps', ['NA'])}",
                "caution",
                self.with_level_na,
            )
        guessed = {
            word: names
            for word, names in sorted(self.gaps.items())
            if word.lower() not in ("na", "nan") or any(self.done[n].dtype == _TEXT for n in names)
        }
        if guessed and self.reading.options.gaps is None:
            names = list(dict.fromkeys(name for found in guessed.values() for name in found))
            self.reading.report(
                "gap words",
                f"read {listed(guessed)} as a gap in {listed(names, 3)}. To list the words for a "
                f"gap yourself: {self.reading.line('gaps', sorted(self.gaps))}",
                columns=names,
            )

    def report_day_numbers(self) -> None:
        for name in filter(_NAMES_A_DATE.search, self.done):
            days = pd.Series(self.done[name]).dropna()
            if days.dtype.kind in "if" and len(days) and days.between(*_SPREADSHEET_DAYS).all():
                where = "source", self.reading.name or "SOURCE", name, "dates"
                self.reading.report(
                    "day numbers",
                    f"{name!r} seems to hold dates as day numbers. They stay numbers unless a "
                    f'recipe says whose they are: {line(where, "excel")}, or "sas"',
                    "caution",
                    [name],
                )
