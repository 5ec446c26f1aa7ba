"""What a recipe can say about a column, and the check of each value. None means "not said"."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from comimp_nb import limits
from comimp_nb.errors import ComImpError, unknown

Value = str | int | float | bool
#: A test of a key's value, and what the key takes, in words.
Check = tuple[Callable[[Any], bool], str]

ROLES = ("feature", "target", "id", "group", "weight", "carried")
KINDS = ("float", "integer", "boolean", "category", "text", "date")
DATE_ORDERS = ("dmy", "mdy", "ymd")
#: The date from which each program counts its day numbers.
DAY_ZERO = {
    "excel": "1899-12-30",
    "sas": "1960-01-01",
    "r": "1970-01-01",
    "excel1904": "1904-01-01",
}


@dataclass(frozen=True)
class SourceRule:
    """What happens to one source's column on its way into the combined table, in this order."""

    drop: bool | None = None
    name: str | None = None
    missing: tuple[Value, ...] | None = None
    real: tuple[Value, ...] | None = None
    recode: Mapping[str, Value] | None = None
    dates: str | None = None
    digits: int | None = None
    first_number: bool | None = None
    unit: str | None = None
    factor: float | None = None
    offset: float | None = None
    bins: Mapping[str, float] | None = None
    closed: str | None = None
    fill: Value | None = None
    keep_gaps: bool | None = None


@dataclass(frozen=True)
class ColumnRule:
    """What a combined column is, and what holds for it in every source."""

    drop: bool | None = None
    role: str | None = None
    scope: str | None = None
    kind: str | None = None
    levels: tuple[Value, ...] | None = None
    ordered: bool | None = None
    unit: str | None = None
    missing: tuple[Value, ...] | None = None
    fill: Value | None = None
    keep_gaps: bool | None = None


def stated(rule: Any) -> dict[str, Any]:
    """The keys that a rule sets."""
    return {key: value for key, value in vars(rule).items() if value is not None}


def checked(key: str, value: object, where: str, checks: Mapping[str, Check] | None = None) -> Any:
    """The value of a key in its frozen form, or an error that says what the key takes."""
    if key in _CHOICES:
        if value not in _CHOICES[key]:
            raise ComImpError(f"{where}: {unknown(key, value, _CHOICES[key])}")
        return value
    valid, wanted = (checks or _CHECKS)[key]
    if not valid(value):
        raise ComImpError(f"{where} must be {wanted}, not {str(value)[:80]!r}.")
    if isinstance(value, list | tuple):
        if key == "levels":
            limits.check(where, len(value), limits.LEVELS, "Group the rare levels with `recode`.")
        return tuple(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def _is_number(value: Any) -> bool:
    real = isinstance(value, Real) and not isinstance(value, bool)
    return real and abs(value) < 1e308


def _is_value(value: object) -> bool:
    return isinstance(value, str | bool) or _is_number(value)


def _is_values(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_value, value))


def is_count(value: Any) -> bool:
    return _is_number(value) and isinstance(value, Integral) and int(value) >= 0


def _is_bins(value: Any) -> bool:
    if not isinstance(value, Mapping) or not value:
        return False
    edges = list(value.values())
    numeric = all(_is_number(edge) or edge == math.inf for edge in edges)
    return numeric and all(low < high for low, high in pairwise(edges))


_CHOICES = {
    "role": ROLES,
    "kind": KINDS,
    "scope": ("source", "global"),
    "closed": ("right", "left"),
    "reduce_method": ("pca", "select"),
    "dates": (*DATE_ORDERS, *DAY_ZERO),
    "decimal": (".", ","),
    "date_order": DATE_ORDERS,
}
FLAG: Check = (lambda v: isinstance(v, bool), "true or false")
TEXTS: Check = (lambda v: _is_values(v) and all(isinstance(x, str) for x in v), "a list of texts")
_NAME: Check = (lambda v: isinstance(v, str) and v != "", "a name in quotes")
_CHECKS: dict[str, Check] = {
    **dict.fromkeys(("target", "imputer", "name"), _NAME),
    **dict.fromkeys(("disjoint", "drop", "first_number", "ordered", "keep_gaps"), FLAG),
    "unit": (lambda v: isinstance(v, str), 'a unit in quotes, such as "kg"'),
    "seed": (lambda v: is_count(v) and v < 2**32, "a whole number from 0 to 4294967295"),
    "digits": (lambda v: is_count(v) and 0 < v <= 30, "a number of digits, such as 5"),
    "reduce": (
        lambda v: v >= 1 if is_count(v) else _is_number(v) and 0 < v <= 1,
        "a share of the variance, such as 0.95, or a count of components",
    ),
    "missing": (_is_values, 'a list of values, such as [999, "refused"]'),
    "real": (_is_values, "a list of values, such as [99]"),
    "levels": (
        lambda v: _is_values(v) and 0 < len(v) == len(set(v)),
        'a list of different values, such as ["low", "high"]',
    ),
    "recode": (
        lambda v: isinstance(v, Mapping) and all(map(_is_value, v.values())),
        'old = new pairs, such as { F = "female", "1.5" = 2 }',
    ),
    "bins": (_is_bins, "classes with rising upper limits, such as { small = 20, large = inf }"),
    "factor": (lambda v: _is_number(v) and v != 0, "a number other than 0"),
    "offset": (_is_number, "a number"),
    "fill": (_is_value, "one number, text, true or false"),
    "found": TEXTS,
}
