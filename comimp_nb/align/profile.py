"""What a column holds. Numbers are sampled, many columns at a time; extremes and levels are not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from comimp_nb import limits
from comimp_nb.align import convert
from comimp_nb.align.convert import Step
from comimp_nb.align.spelling import token
from comimp_nb.errors import ComImpError
from comimp_nb.tables.dates import DATE
from comimp_nb.tables.numbers import CURRENCY, Numbers, plain_text

# More values than this are a measurement and not codes.
CODES = 12

_SAMPLE_ROWS = 2_000
_SAMPLE_CELLS = 2**21
_CHUNK_CELLS = 2**20
_NUMBER_LIKE = re.compile(rf"\s*(?:[-+( ]|{CURRENCY})*[.,]?\d")
_NOTHING = np.empty(0)


@dataclass(eq=False)
class Profile:
    """One source's column, after the recipe's changes to it."""

    source: str
    name: str
    #: float, integer, boolean, text, date or empty
    form: str
    holder: pd.DataFrame | pd.Series = field(repr=False)
    dtype: object = None
    #: How many values were looked at, and how many of those differ.
    count: int = 0
    distinct: int = 0
    low: float = np.nan
    high: float = np.nan
    whole: bool = False
    #: The median and the spread of log |x|, over the `sized` values that are not zero.
    size: float = np.nan
    spread: float = np.nan
    sized: int = 0
    sample: np.ndarray = field(default_factory=lambda: _NOTHING, repr=False)
    #: How the text read as numbers, if much of it did, and the profile of those numbers.
    parsed: Numbers | None = None
    numbers: "Profile | None" = None
    #: How many levels that no row of a sample holds were put after the rows.
    unused: int = 0
    #: Whether it holds dates, or mostly text that looks like them.
    dated: bool = False
    #: The mean number of words in a text value.
    words: float = 0.0

    @property
    def numeric(self) -> bool:
        return self.form in ("float", "integer")

    @property
    def oversized(self) -> bool:
        """Whether it has whole numbers that a float cannot hold exactly."""
        return self.form == "integer" and (self.high >= 2**53 or self.low <= -(2**53))

    @property
    def measured(self) -> bool:
        """Whether the numbers are plainly amounts: neither a few codes nor ids."""
        return self.numeric and (not self.whole or CODES < self.distinct < 0.8 * self.count)

    @property
    def zero_one(self) -> bool:
        return (self.low, self.high, self.distinct) == (0, 1, 2)

    @property
    def textual(self) -> bool:
        return self.form == "text"

    @property
    def odd(self) -> dict[str, int]:
        """The cells that are not numbers, in text that mostly is."""
        return self.parsed.odd if self.parsed else {}

    @property
    def categorical(self) -> bool:
        return isinstance(self.dtype, pd.CategoricalDtype)

    @property
    def ordered(self) -> bool:
        return bool(getattr(self.dtype, "ordered", False))

    @property
    def rows(self) -> int:
        """The source's rows. `series` may go on with levels that no row of a sample holds."""
        return len(self.holder) - self.unused

    @property
    def series(self) -> pd.Series:
        """All the rows."""
        return self.holder if isinstance(self.holder, pd.Series) else self.holder[self.name]

    @cached_property
    def counts(self) -> dict[str, int]:
        """Every level's token and its count in all the rows. Empty past the limit on levels."""
        if self.distinct > limits.LEVELS or self.form in ("empty", "date"):
            return {}
        places, values = convert.distinct(self.series)
        if len(values) > limits.LEVELS:
            return {}
        counts = np.bincount(places + np.intp(1), minlength=len(values) + 1)[1:].tolist()
        pairs = list(zip(values, counts, strict=True))
        return {token(value): n for value, n in (sorted(pairs) if self.numeric else pairs)}


def sample_rows(rows: int, columns: int = 1, most: int = _SAMPLE_ROWS) -> np.ndarray | slice:
    """The same random rows every time: at most `most`, and fewer of a wide table."""
    size = min(most, max(100, _SAMPLE_CELLS // max(columns, 1)))
    if rows <= size:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def floats(frame: pd.DataFrame, rows: np.ndarray | slice, places: Sequence[int]) -> np.ndarray:
    """Some rows of some numeric columns, with NaN for gaps. It may be a view."""
    if not isinstance(rows, slice) or rows != slice(None):
        frame = frame.iloc[rows]
    if len(places) < frame.shape[1]:
        frame = frame.take(places, axis=1)
    return frame.to_numpy(np.float64)


def profile_numbers(source: str, frame: pd.DataFrame) -> dict[str, Profile]:
    """Profile all the numeric columns of a source together."""
    dtypes, names = frame.dtypes.tolist(), frame.columns.tolist()
    places = [place for place, dtype in enumerate(dtypes) if convert.is_number(dtype)]
    if not places or frame.empty:
        return {}
    rows = sample_rows(len(frame), len(places))
    sample = floats(frame, rows, places)
    extremes = None if isinstance(rows, slice) else _extremes(frame, places)
    profiles = {}
    for place, facts in zip(places, _facts(sample, extremes), strict=True):
        name, dtype = names[place], dtypes[place]
        if extremes is not None and facts[0] < 50:
            # So few values tell little, and the rows outside the sample may hold more.
            profiles[name] = _of_numbers(source, name, frame[name])
        else:
            profiles[name] = Profile(source, name, _form(dtype, facts[0]), frame, dtype, *facts)
    return profiles


def _form(dtype: np.dtype, count: int) -> str:
    return "empty" if not count else "float" if dtype.kind == "f" else "integer"


def _extremes(frame: pd.DataFrame, places: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The true least and greatest values, because a missing code may be rare."""
    if len(frame) > 50_000 and frame.iloc[:, places[0]].to_numpy().flags.forc:
        # Columns that lie one after another in memory are quickest scanned whole, without a copy.
        columns = (frame.iloc[:, place].to_numpy(np.float64, na_value=np.nan) for place in places)
        low, high = np.array([(np.fmin.reduce(v), np.fmax.reduce(v)) for v in columns]).T
        return low, high
    low, high = np.full((2, len(places)), np.nan)
    size = max(_CHUNK_CELLS // len(places), 1_000)
    for start in range(0, len(frame), size):
        chunk = floats(frame, slice(start, start + size), places)
        low = np.fmin(low, np.fmin.reduce(chunk, axis=0))
        high = np.fmax(high, np.fmax.reduce(chunk, axis=0))
    return low, high


def _facts(sample: np.ndarray, extremes: tuple[np.ndarray, np.ndarray] | None) -> Iterator[tuple]:
    """For each column, the fields of a `Profile` from `count` to `sample`."""
    values = np.array(sample.T, order="C")
    values[np.isinf(values)] = np.nan
    values.sort(axis=1)
    seen = ~np.isnan(values)
    count = seen.sum(axis=1)
    distinct = (values[:, 1:] > values[:, :-1]).sum(axis=1) + (count > 0)
    whole = (values == np.trunc(values)).sum(axis=1) == count
    each = np.arange(len(values))
    low, high = extremes or (values[:, 0], values[each, count - 1])

    sizes = np.abs(values)
    sizes[sizes == 0] = np.nan
    sizes.sort(axis=1)
    sized = count - (values == 0).sum(axis=1)
    at = np.round(np.outer([0.1, 0.5, 0.9], np.maximum(sized - 1, 0))).astype(int)
    small, middle, large = np.log(sizes[each, at])
    spread = (large - small) / 2.56  # the s.d., were the logs normal

    facts = [fact.tolist() for fact in (count, distinct, low, high, whole, middle, spread, sized)]
    return zip(*facts, (row[:n] for row, n in zip(values, facts[0], strict=True)), strict=True)


def _of_numbers(source: str, name: str, series: pd.Series) -> Profile:
    values = series.to_numpy("float64", na_value=np.nan)
    values = values[~np.isnan(values), None]
    if not len(values):
        return Profile(source, name, "empty", series, series.dtype)
    extremes = values.min(axis=0), values.max(axis=0)
    facts = next(_facts(values[sample_rows(len(values))], extremes))
    return Profile(source, name, _form(series.dtype, facts[0]), series, series.dtype, *facts)


def profile_column(source: str, name: str, series: pd.Series, step: Step, parse: str) -> Profile:
    """Profile one column after its `step`. `parse` says when text is tried as numbers."""
    raw = convert.typed(series)
    series = convert.recoded(raw, step.changes)
    if step.digits:
        return _of_any(source, name, convert.padded(series, step.digits))
    if step.dates and series.notna().any():
        if (dates := convert.as_dates(series, step.dates)) is None:
            raise ComImpError(
                f"In {source!r}, not every cell of {name!r} is a date under dates = "
                f'"{step.dates}". List the others under `missing`, or change `dates`.'
            )
        return _of_any(source, name, dates)
    if convert.is_number(series.dtype) or (step.computes and not convert.is_text(series.dtype)):
        return _of_any(source, name, convert.computed(series, step))
    profile = _of_any(source, name, series)
    if not profile.textual or not convert.is_text(raw.dtype):
        return profile
    if step.computes or (parse != "never" and _looks_numeric(profile)):
        if profile.categorical:
            # The Dask path lists levels that its sample of rows does not hold.
            unused = raw.cat.categories.difference(raw.dropna().unique()).to_series()
            raw = pd.concat([raw.astype("str"), unused.astype("str")], ignore_index=True)
        read = convert.parsed(raw, step)
        numbers = _of_any(source, name, convert.computed(read.values, step))
        numbers.unused = len(raw) - len(series)
        if read.codes and not (step.computes or parse == "always"):
            return profile
        profile = numbers if not read.odd else profile
        profile.parsed, profile.numbers = read, numbers
    return profile


def _of_any(source: str, name: str, series: pd.Series) -> Profile:
    dtype = series.dtype
    if convert.is_number(dtype):
        return _of_numbers(source, name, series)
    form = {"b": "boolean", "M": "date", "m": "date"}.get(dtype.kind, "text")
    profile = Profile(source, name, form, series, dtype)
    rows = sample_rows(len(series))
    places, values = convert.distinct(series if isinstance(rows, slice) else series.iloc[rows])
    profile.count, profile.distinct = int((places >= 0).sum()), len(values)
    if not isinstance(rows, slice) and len(values) <= limits.LEVELS:
        places, values = convert.distinct(series)
        profile.count, profile.distinct = int((places >= 0).sum()), len(values)
    if not values:
        profile.form = "empty"
    shown = [token(value) for value in values[:: len(values) // 50 + 1]]
    profile.sample = np.array(shown, dtype=object)
    if profile.textual:
        dates = sum(bool(DATE.match(plain_text(text).strip())) for text in shown)
        profile.dated = 2 * dates > len(shown)
        profile.words = sum(len(text.split()) for text in shown) / len(shown)
    profile.dated |= form == "date"
    return profile


def _looks_numeric(profile: Profile) -> bool:
    shown = profile.sample.tolist()
    if profile.dated or profile.ordered:
        return False
    if profile.categorical and profile.distinct <= CODES and all(map(str.isdecimal, shown)):
        return False  # somebody chose to make these codes categories
    return 2 * sum(bool(_NUMBER_LIKE.match(plain_text(text))) for text in shown) >= len(shown)
