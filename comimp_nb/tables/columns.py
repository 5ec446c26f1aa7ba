"""Columns of text cells become numbers, booleans, dates or text, judged on the whole file."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb import progress
from comimp_nb.errors import listed, unknown
from comimp_nb.tables import formulas
from comimp_nb.tables.dates import DATE, parse_dates
from comimp_nb.tables.numbers import NUMBER_GAPS, Numbers, parse_numbers, to_array
from comimp_nb.tables.plain import Sample, Values, plain_numbers
from comimp_nb.tables.table import Reading
from comimp_nb.tables.words import gap_words

Named = dict[str, pa.ChunkedArray]

_TEXT = pd.StringDtype("pyarrow", np.nan)
_NUMBER_LIKE = (
    r"(?i)^(\(?[-+−–]?(\p{Sc}|[a-z]{2,3}[.$]?)? ?-?[.,]?\d.{0,40}|[-+]?inf.*|none|\S{1,4})$"
)
_EITHER = r"^[-+]?[1-9]\d{0,2}([.,]\d{3})?$"
_MARKS = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Style:
    """How a file writes its cells.

    `separator` is None for a workbook. An `exact` file, written by a program that marks text as
    text, has no stray spaces, empty rows or totals, unless it is `ragged`. `meant` says whether
    the file marks a word such as NA as text.
    """

    separator: str | None = None
    exact: bool = False
    ragged: bool = False
    meant: Callable[[str], bool] = lambda word: False


def typed(columns: Named, style: Style, reading: Reading) -> pd.DataFrame:
    """Give each column the type that all its cells agree on. One odd cell leaves it as text."""
    for name in reading.options.text or ():
        if name not in columns:
            raise reading.error(f"the option text: {unknown('column', name, columns)}")
    if (stated := reading.options.gaps) is not None:
        columns = {name: _without(column, stated) for name, column in columns.items()}
    typer = _Typer(columns, style, reading)
    typer.plain_numbers()
    typer.other_numbers()
    typer.dates()
    typer.booleans_and_text()
    typer.report_gaps()
    # Copying gathers a wide table into a few blocks, which pandas handles far faster.
    return pd.DataFrame({name: typer.done[name] for name in columns}, copy=len(columns) > 90)


def _without(column: pa.ChunkedArray, words: tuple[str, ...] | list[str]) -> pa.ChunkedArray:
    gap = pc.is_in(pc.utf8_trim_whitespace(column), pa.array(["", *words]))
    return pc.if_else(gap, None, column)


def _series(column: pa.ChunkedArray) -> pd.Series:
    return pd.Series(_TEXT.__from_arrow__(column), copy=False)


class _Typer:
    """Settles the columns from the cheapest kind to the dearest, sharing what each proves."""

    def __init__(self, columns: Named, style: Style, reading: Reading) -> None:
        self.columns, self.style, self.reading = columns, style, reading
        self.names = np.array(list(columns), object)
        self.sample = Sample.of(list(columns.values()))
        self.done: dict[str, Values] = {}
        self.gaps: defaultdict[str, list[str]] = defaultdict(list)
        # The decimal marks that the file proves, each with the columns that use it.
        self.marks: defaultdict[str, list[str]] = defaultdict(list)

    def open(self, chosen: np.ndarray) -> list[str]:
        """The chosen columns that have no type yet, and may have one."""
        text = self.reading.options.text or ()
        return [name for name in self.names[chosen] if name not in self.done and name not in text]

    def plain_numbers(self) -> None:
        sample = self.sample
        either = sample.every(_EITHER) & sample.some("[.,]")
        plain = {mark: sample.plain(mark) for mark in _MARKS}
        pointed = {mark: plain[mark] & sample.some(f"[{mark}]") for mark in _MARKS}
        proven = [mark for mark in _MARKS if (pointed[mark] & ~either).any()]
        stated = self.reading.options.decimal
        mark = stated or ("," if proven == [","] else ".")
        if stated is None and self.style.separator is not None and proven != [mark]:
            # 1.200 beside 567 is how thousands are written, and not how decimals are.
            grouped = sample.some(r"\.\d\d0$") & sample.some(r"^-?\d+$")
            doubtful = grouped | (self.style.separator != ",") | bool(proven)
            plain[mark] &= ~(either & doubtful)
        names = self.open(plain[mark])
        floats = dict(zip(self.names, pointed[mark], strict=True))
        proofs = dict(zip(self.names, pointed[mark] & ~either, strict=True))
        columns = [self.columns[name] for name in names]
        converted = plain_numbers(columns, np.array([floats[name] for name in names]), mark)
        for name, (values, words) in zip(names, converted, strict=True):
            if values is not None and not (words and self.reading.options.gaps is not None):
                self._settle(name, values, words)
                if proofs[name]:
                    self.marks[mark].append(name)

    def other_numbers(self) -> None:
        options = self.reading.options
        likely = self.sample.every(_NUMBER_LIKE) & ~self.sample.every(r"^\D+$")
        likely |= self.sample.every(r"(?i)^(none|[-+]?inf.*)$")
        parsed = {
            name: parse_numbers(_series(self.columns[name]), options.decimal, options.gaps)
            for name in progress.steps(self.open(likely & ~self._date_like()), "Reading numbers")
        }
        for name, numbers in parsed.items():
            if numbers.decimal and (numbers.clean or numbers.ambiguous):
                self.marks[numbers.decimal].append(name)
        for name, numbers in parsed.items():
            if numbers.ambiguous and not numbers.codes:
                numbers = self._resolve(name, numbers)
            if numbers.clean:
                self._settle(name, numbers.values.array, numbers.gaps)
                self._note_unit(name, numbers.unit)
        self._report_commas()

    def _resolve(self, name: str, numbers: Numbers) -> Numbers:
        """Read cells such as 1,234 by the mark that other columns prove, or else ask."""
        reading, cell = self.reading, numbers.ambiguous[0]
        text = _series(self.columns[name])
        readings = {mark: parse_numbers(text, mark, reading.options.gaps) for mark in _MARKS}
        if not all(either.clean for either in readings.values()):
            return replace(numbers, count=0)
        proven = [mark for mark in _MARKS if self.marks[mark]]
        if self.style.separator is None and "," not in cell:
            return numbers  # a workbook's own number
        bare = text.str.fullmatch(r"\s*-?\d+\s*").any() and text.str.endswith("0").any()
        if not proven and "," not in cell and self.style.separator != ";" and not bare:
            proven = ["."]
        if len(proven) != 1 or numbers.decimal:
            raise reading.error(
                f"in the column {name!r}, {listed(numbers.ambiguous, 3)} could hold a decimal mark "
                f"or a thousands mark. Say which mark is the decimal one: "
                f"{reading.line('decimal', '.')} or {reading.line('decimal', ',')}"
            )
        mark, other = proven[0], "," if proven[0] == "." else "."
        if mark not in cell or not self.marks[mark]:
            reading.report(
                "decimal mark",
                f"in the column {name!r}, the {_MARKS['.' if '.' in cell else ',']} was read as a "
                f"{'decimal' if mark in cell else 'thousands'} mark. If that is wrong: "
                f"{reading.line('decimal', other)}",
                "note" if self.marks[mark] else "caution",
                [name],
            )
        return readings[mark]

    def _report_commas(self) -> None:
        reading, names = self.reading, [name for name in self.marks[","] if name in self.done]
        if names and reading.options.decimal is None:
            reading.report(
                "decimal mark",
                f"read the commas in {listed(names, 3)} as decimal marks. If a column holds lists "
                f"or codes: {reading.line('text', names[:1])}",
                "caution" if self.marks["."] else "note",
                names,
            )
            if not self.marks["."]:
                reading.options = replace(reading.options, decimal=",")

    def _note_unit(self, name: str, unit: str | None) -> None:
        if unit:
            self.reading.units[name] = unit
            self.reading.report(
                "unit in cells",
                f"read {name!r} as numbers in {unit!r}. To keep it as written: "
                f"{self.reading.line('text', [name])}",
                columns=[name],
            )

    def _date_like(self) -> np.ndarray:
        return self.sample.every(f"{DATE.pattern}|^nat$")

    def dates(self) -> None:
        reading, stated = self.reading, self.reading.options.date_order
        names = self.open(self._date_like())
        parsed = {name: parse_dates(_series(self.columns[name]), stated) for name in names}
        orders = {dates.order for dates in parsed.values()} - {None}
        order = orders.pop() if len(orders) == 1 and stated is None else None
        for name, dates in parsed.items():
            borrowed = dates.ambiguous and order is not None
            if borrowed and self.columns[name].to_pandas().str.contains(r"\d{4}").any():
                dates = parse_dates(_series(self.columns[name]), order)
            if dates.values is not None:
                self._settle(name, dates.values.array, ())
            if dates.ambiguous or (borrowed and dates.values is not None):
                done = "kept as text" if dates.ambiguous else f"read as {order}, like the others"
                reading.report(
                    "date order",
                    f"the dates in {name!r} could be read in several ways, and were {done}. State "
                    f"the order with {reading.line('date_order', 'dmy')} or "
                    f"{reading.line('date_order', 'mdy')}",
                    columns=[name],
                )
        if order:
            reading.options = replace(reading.options, date_order=order)

    def booleans_and_text(self) -> None:
        truths = set(self.open(self.sample.every("(?i)^(true|false)$")))
        for name, column in self.columns.items():
            if name in self.done:
                continue
            if not self.style.exact:
                column = _without(pc.utf8_trim_whitespace(column), ())
            if not (name in truths and self._booleans(name, column)):
                self._text(name, column)

    def _booleans(self, name: str, column: pa.ChunkedArray) -> bool:
        words = {word for word in pc.unique(column).to_pylist() if word is not None}
        gaps = {word for word in words if word.lower() not in ("true", "false")}
        allowed = NUMBER_GAPS if self.reading.options.gaps is None else ()
        if gaps == words or any(word.lower() not in allowed for word in gaps):
            return False
        truth = pc.equal(pc.ascii_lower(_without(column, list(gaps))), "true")
        self._settle(name, to_array(truth), gaps)
        return True

    def _text(self, name: str, column: pa.ChunkedArray) -> None:
        reading = self.reading
        gaps, kept = (
            gap_words(column, self.style.meant) if reading.options.gaps is None else ([], [])
        )
        if gaps:
            column = pc.if_else(pc.is_in(column, pa.array(gaps)), None, column)
        if kept:
            reading.report(
                "gap words",
                f"kept {listed(kept)} in {name!r} as a level, since the other levels are codes like "
                f"it. If it is a gap: {reading.line('gaps', kept)}",
                "caution",
                [name],
            )
        if self.style.separator is not None:
            column = formulas.unescape(column)
        self._settle(name, _TEXT.__from_arrow__(column), gaps)

    def _settle(
        self, name: str, values: Values, gaps: set[str] | list[str] | tuple[str, ...]
    ) -> None:
        self.done[name] = values
        for word in gaps:
            self.gaps[word].append(name)

    def report_gaps(self) -> None:
        """Among numbers NA is no guess, so a file that has nothing else gives no finding."""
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
