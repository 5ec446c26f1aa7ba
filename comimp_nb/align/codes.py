"""Cells that are not measurements: codes such as 999 for "missing", and text such as <0.5."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from comimp_nb.align.draft import Draft, Path, answer
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import number, token
from comimp_nb.align.units import conversion, quantity
from comimp_nb.errors import counted, listed
from comimp_nb.findings import Conflict

_SMALL = (7, 8, 9)
_LARGE = [
    int(code)
    for width in range(2, 10)
    for code in ("7" * width, "8" * width, *("9" * (width - 1) + last for last in "6789"))
] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_HIGH = frozenset([*_SMALL, *_LARGE])
_LOW = frozenset(-code for code in [1, 2, 3, *_SMALL, *_LARGE])
# One number, with a word or a mark that qualifies it: <0.5, about 12, 10 or more, 7*, 5 lb.
_QUALIFIED = re.compile(
    r"(?i)\s*(?P<before>[<>≤≥~≈]=?|about|approx\.?|ca\.?|under|over)?\s*"
    r"(?P<digits>-?\d*[.,]?\d+)\s*(?:(?P<after>\+|or more|or less)|[*?!]+|(?P<unit>[^\d\s]\S*))?\s*"
)


def missing_codes(draft: Draft, name: str, profiles: Sequence[Profile]) -> Conflict | None:
    """One conflict for all the sources in which this column seems to hold a missing code."""
    suspects = [p for p in profiles if p.high in _HIGH or p.low in _LOW or p.low == 0]
    if not suspects:
        return None
    never_zero = any(p.low == 0 for p in suspects) and _never_zero(name, profiles)
    found = {}
    for profile in suspects:
        codes = _zero(profile) if never_zero and profile.low == 0 else {}
        if profile.high in _HIGH or profile.low in _LOW:
            codes |= _codes(profile, [other for other in profiles if other is not profile])
        real = draft.rule(profile.source, profile.name).real or ()
        if codes := {code: count for code, count in codes.items() if code not in real}:
            found[profile] = codes
    return _conflict(draft, name, found) if found else None


def _conflict(draft: Draft, name: str, found: dict[Profile, dict[float, int]]) -> Conflict:
    gaps: dict[Path, Any] = {}
    real: dict[Path, Any] = {}
    places = []
    for profile, codes in found.items():
        values = [number(token(code)) for code in sorted(codes)]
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


def _zero(profile: Profile) -> dict[float, int]:
    return {0: int((profile.series == 0).sum())}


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
        return bool(gap > 2 * stride and gap > 0.1 * span) or bool(
            code > 1.5 * top and gap > stride
        )
    if not nines:
        return bool(code > 3 * top and gap > 10 * stride and counts.sum() >= 30)
    top = elsewhere[(elsewhere < code) & ~np.isin(elsewhere, _LARGE)].max(initial=top)
    return bool(code > 2 * top and gap > span and gap > (1.5 if code >= 999 else 3) * stride)


def _ends_a_scale(rest: np.ndarray, counts: np.ndarray, codes: np.ndarray, hits: int) -> bool:
    """Whether answers 1, 2, ... stop short of 7, 8 or 9. A count thins out instead."""
    scale = len(rest) >= 2 and rest[0] in (0, 1) and (np.diff(rest) == 1).all()
    if not scale or codes[0] - rest[-1] < (2 if 9 in codes else 4) or set(codes) == {8}:
        return False
    abrupt = counts[-1] >= 8 and counts[-1] >= 0.05 * counts.sum()
    return bool(
        (abrupt or (9 in codes and rest[-1] <= 2 and hits > 1)) and 4 * hits <= counts.sum()
    )


def _below(
    rest: np.ndarray, counts: np.ndarray, codes: np.ndarray, hits: np.ndarray, elsewhere: np.ndarray
) -> bool:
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
        return bool(gap > stride and (hits.sum() >= 3 or gap > span / 3 or gap > 3 * stride))
    # -1 follows 0 on a scale or in a difference; as a code it stands apart or piles up.
    apart = gap > 2 * stride and counts.sum() >= 10
    piled = len(rest) > 10 and hits[-1] >= 10 and hits[-1] > 4 * counts[:3].max()
    return bool(apart or piled)


def odd_cells(draft: Draft, name: str, profiles: Sequence[Profile]) -> Conflict | None:
    """The conflict over text in a column that is otherwise measurements."""
    mixed = [profile for profile in profiles if profile.parsed and profile.parsed.odd]
    if not mixed or not _measured(draft, name, mixed, profiles):
        return None
    cells = {profile: profile.parsed.odd for profile in mixed if profile.parsed}
    every = list(dict.fromkeys(cell for odd in cells.values() for cell in odd))
    units = {cell: draft.unit(profile) for profile, odd in cells.items() for cell in odd}
    inside = {cell: _number_inside(cell, units[cell], name) for cell in every}
    listed_gaps = draft.column(name).missing or ()

    def gaps(cells: list[str]) -> dict[Path, Any]:
        return {("column", name, "missing"): [*listed_gaps, *cells]} if cells else {}

    answers = [
        answer("These mean missing", gaps(every)),
        answer("The column is text: keep it as written", {("column", name, "kind"): "text"}),
    ]
    if any(value is not None for value in inside.values()):
        keys = gaps([cell for cell in every if inside[cell] is None])
        for profile, odd in cells.items():
            if numbers := {cell: inside[cell] for cell in odd if inside[cell] is not None}:
                keys |= draft.recoding(profile, numbers)
        answers.insert(0, answer("Use the number in each cell (or write your own)", keys))
    elif sum(map(_has_digit, every)) > 5:
        answers.reverse()  # so many values are not to be thrown away unasked
    places = "; ".join(f"{listed(odd)} in {profile.source!r}" for profile, odd in cells.items())
    message = f"{name!r} holds numbers, but these cells are not numbers: {places}."
    return Conflict("odd_cells", message, name, tuple(p.source for p in mixed), tuple(answers))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _measured(draft: Draft, name: str, mixed: list[Profile], profiles: Sequence[Profile]) -> bool:
    """Tell measurements with stray text from levels such as 1, 2, 2b, and from ticket numbers."""
    stated = draft.column(name).kind in ("float", "integer")
    if stated or any(draft.step(p.source, p.name).computes for p in mixed):
        return True
    numbers = [p.numbers or p for p in profiles]
    numbers = [p for p in numbers if p.numeric]
    odd = {cell: n for p in mixed if p.parsed for cell, n in p.parsed.odd.items()}
    if not numbers:
        return any(_is_ambiguous(cell) for cell in odd)
    if _graded(numbers, odd):
        return False
    # Where all of one source's cells are ranges, it is a number against classes.
    if any(p.numbers and not p.numbers.numeric and p.distinct > 1 for p in mixed):
        return all(map(_is_ambiguous, odd))
    unit = draft.unit(mixed[0])
    stray = [cell for cell in odd if _number_inside(cell, unit, name) is None]
    rows = sum(len(p.series) for p in numbers)
    few = len(stray) <= 3 and len(stray) <= max(p.distinct for p in numbers)
    return few or (sum(odd[cell] for cell in stray) <= 0.05 * rows and len(stray) <= 50)


def _graded(numbers: Sequence[Profile], odd: Iterable[str]) -> bool:
    """Whether a few numbers are the steps of a scale, of which the odd cells are further steps."""
    if any(re.search(r"(?i)\d[.,]\d|about|approx|[~≈]", cell) for cell in odd):
        return False
    values = np.unique(np.concatenate([profile.sample for profile in numbers]))
    if len(values) > 12:
        return False
    if values[0] <= 3 and values[-1] <= 12 and (values % 1 == 0).all():
        return True
    repeated = sum(profile.count for profile in numbers) >= 5 * len(values)
    marks = [found for cell in odd if (found := _QUALIFIED.fullmatch(cell))]
    if (np.diff(values) == 1).all() and (repeated or any(found["after"] for found in marks)):
        return True
    return repeated and not any(found["before"] for found in marks)


def _is_ambiguous(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*-?\d{1,3},\d{3}\s*", cell))


def _number_inside(cell: str, unit: str | None = None, name: str = "") -> int | float | None:
    """The number in a cell such as <0.5, about 12 or 1,234, in the unit of the other cells."""
    found = _QUALIFIED.fullmatch(cell)
    if not found:
        return None
    digits = found["digits"]
    value = float(digits.replace(",", "" if _is_ambiguous(digits) else "."))
    if found["unit"]:
        if not (change := unit and conversion(found["unit"], unit, name)):
            return None
        value = float(f"{value * change[0] + change[1]:.10g}")
    return number(token(value))
