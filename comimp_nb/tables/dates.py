"""Text to dates. The order of day and month is proven by the cells or stated, never guessed."""

import re
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from comimp_nb.tables.numbers import NUMBER_GAPS, distinct_cells, matches

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_TIME = r"(?:[ T:,]+(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?) ?(z|utc|[-+]\d\d(?::?\d\d)?)?)?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
# Each shape, with the orders that its three fields can be in.
_SHAPES = {
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)": ("ymd",),
    r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})": ("dmy", "mdy"),
    rf"{_DAY}[-/. ]*({_MONTH})[-/, ]*(\d{{4}})": ("dby",),
    rf"({_MONTH})[-/ ]{_DAY}[-/, ]+(\d{{4}})": ("bdy",),
    r"(\d\d?)[-/](\d\d?)[-/](\d\d)": ("dmy", "mdy", "ymd"),
    rf"{_DAY}[-/ ]?({_MONTH})[-/ ]?(\d\d)": ("dby",),
}
_SHORT_YEARS = list(_SHAPES)[-2:]
DATE = re.compile(f"(?i)^(?:{'|'.join(_SHAPES)}){_TIME}$")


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
    cells = pc.utf8_trim_whitespace(distinct)
    gap = pc.is_in(pc.utf8_lower(cells), pa.array([*NUMBER_GAPS, "nat"]))
    cells = pc.if_else(gap, None, cells)
    present = cells.drop_null()
    shape = next((shape for shape in _SHAPES if _all_match(present, shape)), None)
    if shape is None:
        return Dates()
    readings = _readings(cells, shape)
    if not readings:
        return Dates()
    open_order = len(readings) > 1 and order not in readings
    if open_order or (shape in _SHORT_YEARS and order is None):
        return Dates(ambiguous=True)
    chosen = order if order in readings else next(iter(readings))
    values = readings[chosen].array.take(position, allow_fill=True)
    proven = chosen if len(readings) == 1 and len(_SHAPES[shape]) > 1 else None
    return Dates(pd.Series(values, index=text.index, name=text.name), proven)


def _all_match(cells: pa.Array, shape: str) -> bool:
    pattern = f"(?i)^{shape}{_TIME}$"
    return any(matches(cells[:1], pattern)) and bool(matches(cells, pattern).all())


def _readings(cells: pa.Array, shape: str) -> dict[str, pd.Series]:
    """The column under each order that makes every cell a real date."""
    if _SHAPES[shape] == ("ymd",):
        with suppress(pa.ArrowInvalid):  # the quick way, for strict ISO 8601
            return {"ymd": pc.cast(cells, pa.timestamp("us")).to_pandas()}
    fields = cells.to_pandas().str.extract(f"(?i)^{shape}{_TIME}$")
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
