"""Text to dates. The order of day and month is proven by the cells or stated, never guessed."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb.tables.numbers import NUMBER_GAPS, distinct_cells, matches, plain_cells

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?:{MONTHS})[a-z]{{0,6}}\.?"
_TIME = r"(?:[ T:,]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?) ?(z|utc|[-+]\d\d(?::?\d\d)?)?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
# Each shape, with the orders that its three fields can be in.
_SHAPES = {
    r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?": ("ymd",),
    r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})": ("dmy", "mdy"),
    rf"{_DAY}[-/. ]*({_MONTH})[-/, ]*(\d{{4}})": ("dby",),
    rf"({_MONTH})[-/ ]{_DAY}[-/, ]+(\d{{4}})": ("bdy",),
    r"(\d\d?)[-/](\d\d?)[-/](\d\d)": ("dmy", "mdy", "ymd"),
    r"(\d\d)\.(\d\d)\.(\d\d)": ("dmy", "ymd"),
    rf"{_DAY}[-/ ]?({_MONTH})[-/ ]?(\d\d)": ("dby",),
}
_ISO = next(iter(_SHAPES))
_SHORT_YEARS = list(_SHAPES)[-3:]
_GAPS = pa.array([*NUMBER_GAPS, "nat", "0000-00-00", "0000-00-00 00:00:00"])
DATE = re.compile(f"(?i)^{_WEEKDAY}(?:{'|'.join(_SHAPES)}){_TIME}$")


@dataclass(frozen=True, eq=False)
class Dates:
    """A text column read as dates.

    `values` is None unless every cell is a date or a gap. `ambiguous` says that the cells look
    like dates, but leave the order or the century open. `order` is "dmy" or "mdy" where the
    cells prove one of the two. Times with an offset are converted to UTC.
    """

    values: pd.Series | None = None
    order: str | None = None
    ambiguous: bool = False


def parse_dates(text: pd.Series, order: str | None = None) -> Dates:
    """Read text as dates. `order` ("dmy", "mdy" or "ymd") settles cells such as 03/04/2021.

    Two-digit years are read only when an order is stated: 69 to 99 as 19xx, the rest as 20xx.
    """
    position, distinct = distinct_cells(text)
    cells = plain_cells(pc.utf8_trim_whitespace(distinct))
    shaped = _by_shape(pc.if_else(pc.is_in(pc.utf8_lower(cells), _GAPS), None, cells))
    days, proven = {}, None
    for shape, part in shaped.items():
        readings = _readings(part, shape)
        if not readings:
            return Dates()
        if (len(readings) > 1 and order not in readings) or (shape in _SHORT_YEARS and not order):
            return Dates(ambiguous=True)
        chosen = order if order in readings else next(iter(readings))
        if len(readings) == 1 < len(_SHAPES[shape]):
            if proven not in (None, chosen):
                return Dates()
            proven = chosen
        days[shape] = readings[chosen]
    if len({part.dtype for part in days.values()}) != 1 or _half_converted(days):
        return Dates()
    values = reduce(pd.Series.fillna, days.values()).array.take(position, allow_fill=True)
    return Dates(pd.Series(values, index=text.index, name=text.name), proven)


def _by_shape(cells: pa.Array) -> dict[str, pa.Array]:
    """The column once for each shape in it, without the other cells. Empty unless all have one."""
    shaped = {}
    for shape in _SHAPES:
        if cells.null_count == len(cells) or not DATE.match(cells.drop_null()[0].as_py()):
            break
        if (fits := matches(cells, _pattern(shape))).any():
            shaped[shape], cells = pc.if_else(fits, cells, None), pc.if_else(fits, None, cells)
    return shaped if cells.null_count == len(cells) else {}


def _pattern(shape: str) -> str:
    return f"(?i)^{_WEEKDAY}{shape}{_TIME}$"


def _half_converted(days: dict[str, pd.Series]) -> bool:
    """Whether a spreadsheet has swapped day and month where it could, and left the rest as text."""
    typed = [part for shape, part in days.items() if len(_SHAPES[shape]) > 1]
    if not typed or _ISO not in days:
        return False
    return days[_ISO].dt.day.max() <= 12 < min(part.dt.day.min() for part in typed)


def _readings(cells: pa.Array, shape: str) -> dict[str, pd.Series]:
    """The column under each order that makes every cell a real date."""
    if shape == _ISO:
        with suppress(pa.ArrowInvalid):  # the quick way, for strict ISO 8601
            return {"ymd": pc.cast(cells, pa.timestamp("us")).to_pandas()}
    fields = cells.to_pandas().str.extract(_pattern(shape))
    time = _time_of_day(fields[3], fields[4])
    readings = {}
    for order in _SHAPES[shape]:
        year = "%y" if shape in _SHORT_YEARS else "%Y"
        layout = "-".join(year if part == "y" else f"%{part}" for part in order)
        parts = [fields[i].str[:3] if part == "b" else fields[i] for i, part in enumerate(order)]
        days = pd.to_datetime(parts[0].str.cat(parts[1:], sep="-"), format=layout, errors="coerce")
        dates = days.dt.as_unit("us") + time
        if dates.isna().sum() == cells.null_count:
            readings[order] = dates.dt.tz_localize("UTC") if fields[4].notna().any() else dates
    return readings


def _time_of_day(clock: pd.Series, zone: pd.Series) -> pd.Series:
    """The time since midnight, less any offset from UTC."""
    position, distinct = pd.factorize("2000-01-01 " + clock.fillna("0:00") + " " + zone.fillna(""))
    moments = pd.to_datetime(distinct.str.upper(), format="mixed", utc=True, errors="coerce")
    return pd.Series((moments - pd.Timestamp("2000-01-01", tz="UTC")).take(position))
