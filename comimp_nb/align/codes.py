"""Numbers such as 999 or -9 that stand for a missing value."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from comimp_nb.align.draft import Draft, Path, answer
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import level_key, number, token, word_set
from comimp_nb.align.units import quantity
from comimp_nb.errors import counted, listed
from comimp_nb.findings import Conflict

_WIDE = 300
_SMALL = (7, 8, 9)
_LARGE = [
    int(code)
    for width in range(2, 10)
    for code in ("7" * width, "8" * width, *("9" * (width - 1) + last for last in "6789"))
] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_LARGE += [2**15 - 1, 2**16 - 1, 2**31 - 1]  # programs write the ends of their integers' range
_HIGH = frozenset([*_SMALL, *_LARGE])
_LOW = frozenset(-code for code in [1, 2, 3, *_SMALL, *_LARGE, 2**15, 2**31])
_NO_ANSWERS = word_set("""
    unknown unk nk missing na nd refused dontknow notknown notrecorded notavailable notstated
    notreported noanswer nodata pending - -- ?""")


def missing_codes(draft: Draft, columns: Mapping[str, Sequence[Profile]]) -> list[Conflict]:
    """A conflict for each numeric column that seems to hold a missing code in some source."""
    found = {name: _suspects(draft, name, profiles) for name, profiles in columns.items()}
    found = {name: codes for name, codes in found.items() if codes}
    # Among thousands of columns, a few long tails end on 99 by chance. Real codes are a habit.
    if len(columns) > _WIDE and len(found) < 0.01 * len(columns):
        found = {name: codes for name, codes in found.items() if any(map(_glaring, codes.values()))}
    return [_conflict(draft, name, codes) for name, codes in found.items()]


def no_answers(draft: Draft, name: str, profiles: Sequence[Profile]) -> list[Conflict]:
    """The conflict over a word such as "unknown" in the target, where it would be a class."""
    found = {}
    for profile in (profile for profile in profiles if profile.textual):
        words = {w: n for w, n in profile.counts.items() if n and level_key(w) in _NO_ANSWERS}
        if words := {word: n for word, n in words.items() if word not in draft.real(profile)}:
            found[profile] = words
    return [_conflict(draft, name, found)] if found and not draft.column(name).levels else []


def _glaring(codes: Mapping[float, int]) -> bool:
    often = (hits >= (3 if code >= 999 else 8) for code, hits in codes.items())
    return any(often) or min(codes) <= -99 or max(codes) >= 9999 or 0 in codes


def _suspects(
    draft: Draft, name: str, profiles: Sequence[Profile]
) -> dict[Profile, dict[float, int]]:
    """Each source's probable codes in one column, with their counts."""
    suspects = [p for p in profiles if p.high in _HIGH or p.low in _LOW or p.low == 0]
    if not suspects:
        return {}
    never_zero = any(p.low == 0 for p in suspects) and _never_zero(name, profiles)
    found = {}
    for profile in suspects:
        codes = _counted(profile, {0}) if never_zero and profile.low == 0 else {}
        if profile.high in _HIGH or profile.low in _LOW:
            codes |= _codes(profile, [other for other in profiles if other is not profile])
        if profile.low in _LOW and _never_negative(name, profiles):
            codes |= _counted(profile, _LOW)
        real = draft.real(profile)
        if codes := {code: count for code, count in codes.items() if token(code) not in real}:
            found[profile] = codes
    return found


def _conflict(draft: Draft, name: str, found: dict[Profile, dict[Any, int]]) -> Conflict:
    gaps: dict[Path, Any] = {}
    real: dict[Path, Any] = {}
    places = []
    for profile, codes in found.items():
        values = [code if profile.textual else number(token(code)) for code in sorted(codes)]
        gaps |= draft.adding(profile, "missing", values)
        real |= draft.adding(profile, "real", values)
        rows = counted(sum(codes.values()), "row")
        places.append(f"{listed(values)} in {profile.source!r} ({rows})")
    return Conflict(
        "missing_code",
        f"{name!r} seems to hold a code for a missing value, apart from its other values: "
        f"{'; '.join(places)}.",
        name,
        tuple(profile.source for profile in found),
        (answer("These mean missing", gaps), answer("These are real values", real)),
    )


def _never_zero(name: str, profiles: Sequence[Profile]) -> bool:
    known = quantity(name)
    if known is None or not known.never_zero:
        return False
    living = np.concatenate([profile.sample[profile.sample != 0] for profile in profiles])
    if len(living) < 3 or (len(np.unique(living)) < 8 and living.max() < 20):
        return False
    # Zero must stand well apart, or this is an amount that merely shares the name.
    return bool(np.quantile(living, 0.02) > 0.3 * np.median(living) > 0)


def _never_negative(name: str, profiles: Sequence[Profile]) -> bool:
    """Whether this is a quantity such as an age, and has not been centred or logged."""
    known = quantity(name)
    if known is None or known.vague or "°c" in known.units:
        return False
    values = np.concatenate([profile.sample for profile in profiles])
    values = values[~np.isin(values, list(_LOW))]
    return len(values) > 1 and values.min() >= 0 and np.median(values) > 3


def _counted(profile: Profile, codes: Collection[float]) -> dict[float, int]:
    return profile.series[profile.series.isin(codes)].value_counts().to_dict()


def _codes(profile: Profile, others: Sequence[Profile]) -> dict[float, int]:
    """The code-like values at either end that the rest of the column cannot explain."""
    cells = profile.series.to_numpy("float64", na_value=np.nan)
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    top = _run(values[::-1], _HIGH)
    bottom = _run(values, _LOW)
    elsewhere = np.concatenate([profile.sample[:0], *(other.sample for other in others)])
    found = {}
    # A real 7 or 97 may lie just below the codes, so try the longest run first.
    for size in range(top, 0, -1):
        rest = slice(bottom if bottom + size < len(values) else 0, len(values) - size)
        if _above(values[rest], counts[rest], values[-size:], counts[-size:].sum(), elsewhere):
            found = dict(zip(values[-size:].tolist(), counts[-size:].tolist(), strict=True))
            break
    rest = slice(bottom, len(values) - len(found))
    if bottom and _below(values[rest], counts[rest], values[:bottom], counts[:bottom], elsewhere):
        found |= dict(zip(values[:bottom].tolist(), counts[:bottom].tolist(), strict=True))
    return found


def _run(values: np.ndarray, codes: frozenset[float]) -> int:
    """How many values at the start are code-like. Nobody mixes -1 with -99 to mean the same."""
    size = next((place for place, value in enumerate(values) if value not in codes), len(values))
    far = int((values[:size] <= -77).sum())
    return far if far and size < len(values) and values[size] < 0 else size


def _above(
    rest: np.ndarray, counts: np.ndarray, codes: np.ndarray, hits: int, elsewhere: np.ndarray
) -> bool:
    """Whether `codes`, met `hits` times, stand apart above the `rest` and the other sources."""
    if not len(rest):
        usual = elsewhere[elsewhere != codes[0]]
        return bool(codes[0] >= 99 and len(usual) > 2 and codes[0] > 2 * usual.max())
    code, top, span = codes[0], rest[-1], rest[-1] - rest[0]
    between = elsewhere[(elsewhere > top + (code - top) / 2) & ~np.isin(elsewhere, _LARGE)]
    if code in _SMALL:
        return not (~np.isin(between, _SMALL)).any() and _ends_a_scale(rest, counts, codes, hits)
    # In another source the values may run on to the code, or be in another unit altogether.
    if (between < 2 * code).sum() > (hits > 2) and hits < 5:
        return False
    gap, nines = code - top, any(set(token(value)) <= set("9.") for value in codes)
    if len(rest) == 1:
        return bool(nines and code >= 999 and top != 0)
    # How far the top of a long tail lies from its neighbours says how far the next may lie.
    stride = top - rest[-min(len(rest), 4)]
    if hits >= 3:
        return bool(gap > max(2 * stride, 0.1 * span) or (code > 1.5 * top and gap > stride))
    if not nines:
        return bool(code > 3 * top and gap > 10 * stride and counts.sum() >= 30)
    top = elsewhere[(elsewhere < code) & ~np.isin(elsewhere, _LARGE)].max(initial=top)
    return bool(code > 2 * top and gap > span and gap > (1.5 if code >= 999 else 3) * stride)


def _ends_a_scale(rest: np.ndarray, counts: np.ndarray, codes: np.ndarray, hits: int) -> bool:
    """Whether answers 1, 2, ... stop short of 7, 8 or 9. A count thins out instead."""
    scale = len(rest) >= 2 and rest[0] in (0, 1) and (np.diff(rest) == 1).all()
    if not scale or codes[0] - rest[-1] < (2 if 9 in codes else 4) or set(codes) == {8}:
        return False
    abrupt = counts[-1] >= max(8, 0.05 * counts.sum()) and (rest[0] == 1 or counts[-1] >= 15)
    return bool(
        (abrupt or (9 in codes and rest[-1] <= 2 and hits > 1)) and 4 * hits <= counts.sum()
    )


def _below(
    rest: np.ndarray, counts: np.ndarray, codes: np.ndarray, hits: np.ndarray, elsewhere: np.ndarray
) -> bool:
    """Whether negative `codes` stand apart below the `rest` and the other sources."""
    code = codes[-1]
    usual = elsewhere[~np.isin(elsewhere, [*_LOW, *_LARGE])]
    if not len(rest):
        return bool(len(usual) > 2 and usual.min() >= 0 and codes[0] <= -9)
    least = min(rest[0], usual.min(initial=np.inf))
    span = max(rest[-1], usual.max(initial=-np.inf)) - least
    if least < 0:
        return bool(code <= -77 and least - code > (span if hits.sum() < 3 else span / 2))
    if code <= -77:
        return True
    if len(rest) < 2:
        return False
    stride = rest[min(len(rest) - 1, 3)] - rest[0]
    gap = least - code
    if code <= -7:
        if hits.sum() >= 3 or span > 200 or (gap > 6 * stride and counts.sum() >= 20):
            return True
        if gap > span and len(rest) + len(usual) >= 4:
            return True
        # Once or twice, it may just be the low end of a variable that can be negative.
        known = np.concatenate([np.repeat(rest, np.minimum(counts, 100)), usual])
        return bool(known.mean() - code > (4 + 4 / np.sqrt(len(known))) * known.std())
    # -1 follows 0 on a scale or in a difference; as a code it stands apart or piles up.
    apart = gap > (2 if hits.sum() >= 3 else 10) * stride and counts.sum() >= 10
    piled = len(rest) > 10 and hits[-1] >= 10 and hits[-1] > 4 * counts[:3].max()
    return bool(apart or piled)
