"""The one type that a combined column takes, given what each source holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb import limits
from comimp_nb.align.column import Column
from comimp_nb.align.levels import meanings, union
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import number, token
from comimp_nb.errors import ComImpError, listed, unknown
from comimp_nb.recipe import ColumnRule, line
from comimp_nb.tables import parse_dates

_FLOAT, _SINGLE, _INTEGER = np.dtype("float64"), np.dtype("float32"), np.dtype("int64")
_COMPUTED = ("feature", "target", "weight")
_TEXT = pd.api.types.pandas_dtype("str")


def describe(
    name: str, profiles: Sequence[Profile], rule: ColumnRule, role: str, unit: str | None
) -> Column:
    """The combined column. Where the recipe states a kind, the values must fit it."""
    kind = rule.kind or ("category" if rule.levels or rule.ordered else _kind(profiles, role))
    if kind in ("float", "integer"):
        if rule.kind:
            _check_numbers(name, profiles, kind)
        if kind == "integer" and role == "feature" and any(p.oversized for p in profiles):
            raise ComImpError(
                f"{name!r} holds whole numbers too long to compute with exactly, so it cannot be "
                f"a feature. To accept rounding, use {line(('column', name, 'kind'), 'float')}"
            )
        single = bool(profiles) and all(profile.dtype == _SINGLE for profile in profiles)
        dtype = _INTEGER if kind == "integer" else _SINGLE if single else _FLOAT
        return Column(role, kind, dtype, unit=unit)
    if kind == "boolean":
        for profile in profiles:
            if not profile.counts or not {*meanings([*profile.counts]).values()} <= {"yes", "no"}:
                raise _misfit(name, profile, kind)
        return Column(role, kind, np.dtype(bool), (False, True))
    if kind == "category":
        return _category(name, profiles, rule, role)
    if role in _COMPUTED:
        raise ComImpError(
            f"{name!r} holds {'dates' if kind == 'date' else kind}, so it cannot be a {role}. "
            "Turn it into numbers or a few classes first."
        )
    return Column(role, kind, _date_type(name, profiles) if kind == "date" else _TEXT)


def _kind(profiles: Sequence[Profile], role: str) -> str:
    forms = {profile.form for profile in profiles}
    if forms <= {"float"}:
        return "float"
    if forms <= {"float", "integer"}:
        if any(profile.high >= 2**63 for profile in profiles):
            return "float" if role in _COMPUTED else "text"
        if all(map(_all_whole, profiles)):
            return "integer"
        rounded = role not in _COMPUTED and any(profile.oversized for profile in profiles)
        return "text" if rounded else "float"
    if forms == {"boolean"}:
        return "boolean"
    if "date" in forms:
        return "date" if _common_date_type(profiles) else "text"
    chosen = all(profile.categorical and profile.counts for profile in profiles)
    return "category" if role in ("feature", "target") or chosen else "text"


def _all_whole(profile: Profile) -> bool:
    if profile.form == "integer" or not profile.whole:
        return profile.whole
    values = profile.series.to_numpy("float64", na_value=0.0)
    return bool((values == np.trunc(values)).all())


def _check_numbers(name: str, profiles: Sequence[Profile], kind: str) -> None:
    for profile in profiles:
        coded = profile.textual and all(number(level) is not None for level in profile.counts)
        if profile.form == "boolean" or (coded and profile.counts) or profile.parsed:
            continue
        if not profile.numeric or (kind == "integer" and not _all_whole(profile)):
            raise _misfit(name, profile, kind)


def _misfit(name: str, profile: Profile, kind: str) -> ComImpError:
    values = profile.sample
    if kind == "integer" and profile.numeric and not profile.whole:
        values = values[values % 1 != 0]
    shown = dict.fromkeys(values.tolist())
    return ComImpError(
        f"The recipe says that {name!r} is {kind}, but in {profile.source!r} it holds "
        f"{listed(list(shown)[:4])}. Change `kind`, or turn these values into such with `recode`."
    )


def _common_date_type(profiles: Sequence[Profile]) -> Any:
    """The dtype that holds every source's dates unchanged, if there is one."""
    dtypes = []
    for profile in profiles:
        dates = parse_dates(profile.series).values if profile.textual else profile.series
        if dates is None or dates.dtype.kind not in "Mm":
            return None
        dtypes.append(dates.dtype)
    if all(dtype == dtypes[0] for dtype in dtypes):
        return dtypes[0] if dtypes else np.dtype("datetime64[us]")
    zoned = {getattr(dtype, "tz", None) is not None for dtype in dtypes}
    if len(zoned) > 1 or len({dtype.kind for dtype in dtypes}) > 1:
        return None
    unit = "ns" if any("ns" in str(dtype) for dtype in dtypes) else "us"
    return pd.DatetimeTZDtype(unit, "UTC") if any(zoned) else np.dtype(f"{dtypes[0].kind}8[{unit}]")


def _date_type(name: str, profiles: Sequence[Profile]) -> Any:
    if (dtype := _common_date_type(profiles)) is None:
        raise ComImpError(
            f"The recipe says that {name!r} is a date, but its values are not all dates that can "
            "be read in only one way. Remove `kind`, or say how they are written:\n"
            f"  {line(('source', profiles[-1].source, profiles[-1].name, 'dates'), 'dmy')}"
        )
    return dtype


def _category(name: str, profiles: Sequence[Profile], rule: ColumnRule, role: str) -> Column:
    found, ordered = union(profiles)
    size = max(len(found), *(p.distinct if p.counts else p.series.nunique() for p in profiles), 0)
    carry = line(("column", name, "role"), "carried")
    limits.check(f"The levels of {name!r}", size, limits.LEVELS, f"Group them, or use {carry}")
    levels: list[Any] = found
    if rule.levels:
        _check_levels(name, profiles, [token(level) for level in rule.levels])
        one_type = len({isinstance(level, str) for level in rule.levels}) == 1
        levels = list(rule.levels if one_type else map(token, rule.levels))
    elif profiles and all(map(_holds_numbers, profiles)):
        levels = [number(level) for level in found]
        levels = levels if ordered else sorted(levels)
    elif profiles and all(_values_dtype(profile).kind == "b" for profile in profiles):
        levels = [level == "true" for level in found]
    ordered = ordered if rule.ordered is None else rule.ordered
    plain = not (ordered or rule.levels or any(p.categorical or not p.textual for p in profiles))
    dtype = _TEXT if plain else pd.CategoricalDtype(levels, ordered)
    return Column(role, "category", dtype, tuple(levels), ordered)


def _values_dtype(profile: Profile) -> Any:
    return profile.series.cat.categories.dtype if profile.categorical else profile.dtype


def _holds_numbers(profile: Profile) -> bool:
    return _values_dtype(profile).kind in "iuf" and None not in map(number, profile.counts)


def _check_levels(name: str, profiles: Sequence[Profile], stated: list[str]) -> None:
    for profile in profiles:
        for level, count in profile.counts.items():
            if count and level not in stated:
                raise ComImpError(
                    f"{unknown(f'level of {name!r} in {profile.source!r}:', level, stated)} "
                    "Add it to `levels`, or list it under `recode` or `missing`."
                )
