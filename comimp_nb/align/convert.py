"""One column's way from a source into the combined table. Planning and `conform` share it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb.align.column import Column
from comimp_nb.align.spelling import level_key, number, token
from comimp_nb.recipe.rules import DAY_ZERO, Value
from comimp_nb.tables.dates import parse_dates
from comimp_nb.tables.numbers import Numbers, parse_numbers

_FIRST_NUMBER = r"((?:(?<!\w)[-−]?[.,]?)?\d(?:[\d.,]*\d)?(?:[eE][-+]?\d+)?)"
_OBJECT_TYPES = {
    "boolean": "boolean",
    "integer": "Int64",
    "floating": "float64",
    "mixed-integer-float": "float64",
    "decimal": "float64",
    "empty": "float64",
}


@dataclass(frozen=True)
class Step:
    """What is done to one source's column. `changes` maps tokens to values, or to None for gaps."""

    changes: Mapping[str, Value | None] = field(default_factory=dict)
    factor: float = 1.0
    offset: float = 0.0
    bins: Mapping[str, float] | None = None
    closed: str = "right"
    unit: str | None = None
    decimal: str | None = None
    first_number: bool = False
    dates: str | None = None
    digits: int | None = None
    #: Whether the source wrote this column's numbers as text.
    parses: bool = False

    @property
    def computes(self) -> bool:
        return self.factor != 1 or self.offset != 0 or self.bins is not None or self.first_number

    @property
    def alters(self) -> bool:
        return self.computes or bool(self.changes or self.dates or self.digits)


def is_number(dtype: Any) -> bool:
    return dtype.kind in "iuf"


def is_text(dtype: Any) -> bool:
    if isinstance(dtype, pd.CategoricalDtype):
        return not is_number(dtype.categories.dtype)
    return dtype.kind in "OU"


def typed(series: pd.Series) -> pd.Series:
    """Give a column of Python objects the dtype that its values have."""
    if series.dtype != object:
        return series
    if pd.api.types.infer_dtype(series) == "string":
        return series.astype("str")
    series = series.where(series.notna(), None)
    found = pd.api.types.infer_dtype(series)
    try:
        if found in _OBJECT_TYPES:
            return series.astype(_OBJECT_TYPES[found])
        if found in ("date", "datetime"):
            return pd.to_datetime(series)
    except (OverflowError, TypeError, ValueError):
        pass  # integers past 64 bits and mixed time zones stay exact as text
    return series.map(token, na_action="ignore").astype("str")


def distinct(series: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the column's values (-1 for a gap), and those values."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.cat.codes.to_numpy(), series.cat.categories.tolist()
    places, values = pd.factorize(series.array)
    return places, values.tolist()


def recoded(series: pd.Series, changes: Mapping[str, Value | None]) -> pd.Series:
    """Replace values, all at once, so that 1 and 2 can swap."""
    if not changes:
        return series
    if is_number(series.dtype) and not any(isinstance(new, str | bool) for new in changes.values()):
        return _recoded_numbers(series, changes)
    places, old = distinct(series)
    new = [changes.get(token(value), changes.get(token(value).strip(), value)) for value in old]
    values = typed(pd.Series(new, dtype=object))
    if isinstance(series.dtype, pd.CategoricalDtype):
        values = values.astype(pd.CategoricalDtype(values.dropna().unique(), series.cat.ordered))
    return pd.Series(values.array.take(places, allow_fill=True), index=series.index)


def _recoded_numbers(series: pd.Series, changes: Mapping[str, Any]) -> pd.Series:
    whole = series.dtype.kind != "f" and all(not isinstance(v, float) for v in changes.values())
    result = series.astype("Int64" if whole else "float64")
    for old, new in changes.items():
        if (value := number(old)) is not None:
            result = result.mask((series == value).fillna(False), new)
    return result


def parsed(series: pd.Series, step: Step) -> Numbers:
    """Read text as numbers. A change applies to the cell as written, or else to its number."""
    text = series.astype("str")
    hit = text.str.strip().isin(list(step.changes)) | text.isin(list(step.changes))
    cells = text.str.extract(_FIRST_NUMBER)[0].fillna(text) if step.first_number else text
    read = parse_numbers(cells.mask(hit), step.decimal)
    numeric = {old: new for old, new in step.changes.items() if not isinstance(new, str | bool)}
    values, odd = recoded(read.values, numeric), dict(read.odd)
    if hit.any():
        replaced = recoded(text[hit], step.changes)
        numbers = as_text(replaced).map(number, na_action="ignore").astype("float64")
        odd |= replaced[numbers.isna()].value_counts().to_dict()
        whole = values.dtype.kind != "f" and (numbers.dropna() % 1 == 0).all()
        values = values.astype("Int64" if whole else "float64").mask(hit, numbers)
    return replace(read, values=values, odd=odd)


def computed(numbers: pd.Series, step: Step) -> pd.Series:
    """Apply a factor, an offset and bins. A number past the last bin is named, not lost."""
    if not step.computes:
        return numbers
    values = numbers.to_numpy("float64", na_value=np.nan)
    if step.factor != 1 or step.offset != 0:
        values = values * step.factor + step.offset
    if step.bins is None:
        return pd.Series(values, index=numbers.index)
    side = "left" if step.closed == "right" else "right"
    places = np.searchsorted(list(step.bins.values()), values, side)  # type: ignore[call-overload]
    places[np.isnan(values)] = -1
    beyond = [f"above {max(step.bins.values()):g}"] if (places == len(step.bins)).any() else []
    classes = pd.Categorical.from_codes(places, [*step.bins, *beyond], ordered=True)
    return pd.Series(classes, index=numbers.index)


def as_number(series: pd.Series, column: Column) -> pd.Series:
    """Numbers in the column's dtype, or in a wider one if that would cut a value short."""
    if column.kind == "float":
        exact = column.dtype == np.float64 or series.dtype == np.float32 or series.isna().all()
        return series.astype(column.dtype if exact else "float64")
    if series.dtype.kind == "f":
        values = series.to_numpy("float64", na_value=np.nan)
        known = values[~np.isnan(values)]
        if not ((known == np.trunc(known)) & (np.abs(known) < 2**63)).all():
            return series.astype("float64")
    elif series.dtype.kind == "u" and (series >= 2**63).any():
        return series
    return series.astype("Int64" if series.hasnans else "int64")


def as_text(series: pd.Series) -> pd.Series:
    if series.dtype == "str":
        return series
    places, values = distinct(series)
    text = pd.array([token(value) for value in values], dtype="str")
    return pd.Series(text.take(places, allow_fill=True), index=series.index)


def as_dates(series: pd.Series, how: str | None) -> pd.Series | None:
    """A column as dates, if every cell is one. `how` is an order, or a program's day numbers."""
    if series.dtype.kind in "Mm":
        return series
    text = as_text(series)
    if how not in DAY_ZERO:
        compact = text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
        return parse_dates(compact if how == "ymd" else text, how).values
    days = pd.to_numeric(text, errors="coerce").where(lambda days: days.abs() < 10**5)
    counted = pd.Timestamp(DAY_ZERO[how]) + pd.to_timedelta((days * 86_400).round(), "s")
    return parse_dates(text.mask(days.notna(), counted.astype("str"))).values


def padded(series: pd.Series, digits: int) -> pd.Series:
    """Codes as text, with the leading zeros that they had."""
    text = as_text(series)
    return text.mask(text.str.isdecimal(), text.str.zfill(digits))


def as_levels(
    series: pd.Series, column: Column, spellings: Mapping[str, int]
) -> tuple[pd.Series, list[Any]]:
    """Values as the column's levels, and those that are none of them and so became gaps."""
    places, values = distinct(series)
    found = [spellings.get(token(v), spellings.get(level_key(token(v)), -1)) for v in values]
    codes = np.array([*found, -1])[places]
    strangers = [values[place] for place in np.unique(places[(codes < 0) & (places >= 0)])]
    if isinstance(column.dtype, pd.CategoricalDtype):
        result = pd.Categorical.from_codes(codes, dtype=column.dtype, validate=False)
    elif column.kind == "boolean":
        result = pd.arrays.BooleanArray(codes == 1, codes < 0) if (codes < 0).any() else codes == 1
    else:
        result = pd.array(column.levels, dtype="str").take(codes, allow_fill=True)
    return pd.Series(result, index=series.index), strangers
