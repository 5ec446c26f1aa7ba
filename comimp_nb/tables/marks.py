"""Point or comma: which is the decimal mark, as the file's own columns prove it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from comimp_nb.errors import listed
from comimp_nb.tables.numbers import Numbers, distinct_cells, parse_numbers
from comimp_nb.tables.plain import Sample
from comimp_nb.tables.style import Style
from comimp_nb.tables.table import Reading

_NAMES = {".": "point", ",": "comma"}
_EITHER = r"^[-+]?[1-9]\d{0,2}([.,]\d{3})?$"


class Marks:
    """Gathers the evidence, and settles or refuses the columns that have none of their own."""

    def __init__(self, style: Style, reading: Reading) -> None:
        self.style, self.reading = style, reading
        self.users: dict[str, list[str]] = {mark: [] for mark in _NAMES}
        # Columns without evidence, by the mark that they hold and the one taken as decimal.
        self.guesses: dict[tuple[str, str], list[str]] = {}

    def plain_columns(self, sample: Sample) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
        """The usual mark; and the columns that are plain numbers with it, show it and prove it."""
        either = sample.every(_EITHER) & sample.some("[.,]")
        plain = {mark: sample.plain(mark) for mark in _NAMES}
        pointed = {mark: plain[mark] & sample.some(f"[{mark}]") for mark in _NAMES}
        proven = [mark for mark in _NAMES if (pointed[mark] & ~either).any() or self.users[mark]]
        stated = self.reading.options.decimal
        mark = stated or ("," if proven == [","] else ".")
        if stated is None and not self.style.points and proven != [mark] and either.any():
            doubtful = _grouped(sample) | (self.style.separator != ",") | bool(proven)
            plain[mark] &= ~(either & doubtful)
        return mark, plain[mark], pointed[mark], pointed[mark] & ~either

    def resolve(self, name: str, text: pd.Series, numbers: Numbers) -> Numbers:
        """Read cells such as 1,234 by the mark that other columns prove, or else ask."""
        reading = self.reading
        written = "," if any("," in cell for cell in numbers.ambiguous) else "."
        readings = {mark: parse_numbers(text, mark, reading.options.gaps) for mark in _NAMES}
        if not all(either.clean for either in readings.values()):
            return replace(numbers, count=0)
        if self.style.points and written == "." and not numbers.decimal:
            return numbers
        proven = [mark for mark in _NAMES if self.users[mark]]
        usual = written == "." and self.style.separator != ";"
        if not proven and usual and not _grouped(Sample.of_cells(distinct_cells(text)[1], 1))[0]:
            proven = ["."]
        if len(proven) != 1 or numbers.decimal:
            raise reading.error(
                f"in the column {name!r}, {listed(numbers.ambiguous, 3)} could hold a decimal mark "
                "or a thousands mark. Say which mark is the decimal one: "
                f"{reading.line('decimal', '.')} or {reading.line('decimal', ',')}"
            )
        mark = proven[0]
        if mark != written or not self.users[mark]:
            self.guesses.setdefault((written, mark), []).append(name)
        return readings[mark]

    def report(self) -> None:
        reading = self.reading
        for (written, mark), names in self.guesses.items():
            reading.report(
                "decimal mark",
                f"read the {_NAMES[written]}s in {listed(names, 3)} as "
                f"{'decimal' if mark == written else 'thousands'} marks. If that is wrong: "
                f"{reading.line('decimal', ',' if mark == '.' else '.')}",
                "note" if self.users[mark] else "caution",
                names,
            )
        names = self.users[","]
        if not names or reading.options.decimal is not None:
            return
        reading.report(
            "decimal mark",
            f"read the commas in {listed(names, 3)} as decimal marks. If a column holds lists or "
            f"codes: {reading.line('text', names[:1])}",
            "caution" if self.users["."] else "note",
            names,
        )
        if not self.users["."]:
            reading.remember(decimal=",")


def _grouped(sample: Sample) -> np.ndarray:
    """1.200 beside 567 is how thousands are written, and not how decimals are."""
    return sample.some(r"\.\d\d0$") & sample.some(r"^-?\d+$")
