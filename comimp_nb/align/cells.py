"""Text such as <0.5 among a column's measurements."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from comimp_nb.align.draft import Draft, Path, answer, path
from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.spelling import number, token
from comimp_nb.align.units import conversion
from comimp_nb.errors import listed
from comimp_nb.findings import Conflict
from comimp_nb.tables.cells import is_unit

# One number, with a word or a mark that qualifies it: <0.5, about 12, 10 or more, 7*, 5 lb.
_QUALIFIED = re.compile(
    r"(?i)\s*(?P<before>[<>≤≥~≈]=?|about|approx\.?|ca\.?|under|over)?\s*"
    r"(?P<digits>-?\d*[.,]?\d+)\s*(?:(?P<after>\+|or more|or less)|[*?!]+|(?P<unit>[^\d\s]\S*))?\s*"
)
# Beside 250 and 428, the diagnoses V45 and E880 show that all of them are codes.
_CODE = re.compile(r"[A-Za-z]{1,3}\d[\d.]+")
_ANNOTATED = re.compile(r"\s*-?\d[\d.,]* ?([^\W\d][\w/]*)\s*[@(\[,;]")


def odd_cells(draft: Draft, name: str, profiles: Sequence[Profile]) -> Conflict | None:
    """The conflict over text in a column that is otherwise measurements."""
    mixed = [profile for profile in profiles if profile.odd]
    annotated = bool(mixed) and _annotated(draft, name, mixed, profiles)
    if not mixed or not (annotated or _measured(draft, name, mixed, profiles)):
        return None
    cells = {profile: profile.odd for profile in mixed}
    every = list(dict.fromkeys(cell for odd in cells.values() for cell in odd))
    units = {cell: draft.unit(profile) for profile, odd in cells.items() for cell in odd}
    inside = {cell: _number_inside(cell, units[cell], name) for cell in every}
    listed_gaps = draft.column(name).missing or ()

    def gaps(cells: list[str]) -> dict[Path, Any]:
        return {("column", name, "missing"): [*listed_gaps, *cells]} if cells else {}

    answers = [answer("These mean missing", gaps(every)), draft.as_written(name)]
    first = answer(
        "Take each cell's first number, whatever follows it",
        {path(profile, "first_number"): True for profile in mixed},
    )
    if annotated:
        answers = [first, draft.as_written(name)]
    elif any(value is not None for value in inside.values()):
        keys = gaps([cell for cell in every if inside[cell] is None])
        for profile, odd in cells.items():
            if numbers := {cell: inside[cell] for cell in odd if inside[cell] is not None}:
                keys |= draft.recoding(profile, numbers)
        answers.insert(0, answer("Use the number in each cell (or write your own)", keys))
    elif sum(map(_has_digit, every)) > 5:
        # Many values are not to be thrown away, but neither is a feature for the sake of a few.
        spoilt = sum(sum(odd.values()) for odd in cells.values())
        if spoilt > 0.02 * sum(profile.rows for profile in mixed):
            answers.reverse()
        if all(map(_has_digit, every)):
            answers.append(first)
    places = "; ".join(f"{listed(odd)} in {profile.source!r}" for profile, odd in cells.items())
    message = f"{name!r} holds numbers, but these cells are not numbers: {places}."
    return Conflict("odd_cells", message, name, tuple(p.source for p in mixed), tuple(answers))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _annotated(draft: Draft, name: str, mixed: list[Profile], profiles: Sequence[Profile]) -> bool:
    """Whether cells such as '87 bhp @ 6000 rpm' start with what another source has as numbers."""
    numbers = [profile for profile in profiles if profile.numeric]
    odd = [cell for profile in mixed for cell in profile.odd]
    written = [found[1] for cell in odd if (found := _ANNOTATED.match(cell))]
    if not numbers or len(written) < 0.8 * len(odd):
        return False
    wanted = draft.unit(numbers[0]) or written[0]
    return is_unit(wanted) and all(conversion(u, wanted, name) == (1, 0) for u in set(written))


def _measured(draft: Draft, name: str, mixed: list[Profile], profiles: Sequence[Profile]) -> bool:
    """Tell measurements with stray text from levels such as 1, 2, 2b, and from ticket numbers."""
    stated = draft.column(name).kind in ("float", "integer")
    if stated or any(draft.step(p.source, p.name).computes for p in mixed):
        return True
    numbers = [p.numbers or p for p in profiles]
    numbers = [p for p in numbers if p.numeric]
    odd = sum((Counter(p.odd) for p in mixed), Counter[str]())
    if not numbers:
        return any(_is_ambiguous(cell) for cell in odd)
    coded = len(odd) > 2 and all(map(_CODE.fullmatch, odd))
    if coded or _graded(numbers, odd) or _one_among_words(numbers, odd):
        return False
    # Where all of one source's cells are ranges, it is a number against classes.
    if any(p.numbers and not p.numbers.numeric and p.distinct > 1 for p in mixed):
        return all(map(_is_ambiguous, odd))
    if any(profile.measured for profile in profiles):
        return True
    unit = draft.unit(mixed[0])
    stray = [cell for cell in odd if _number_inside(cell, unit, name) is None]
    rows = sum(len(p.series) for p in numbers)
    few = len(stray) <= 3 and len(stray) <= max(p.distinct for p in numbers)
    return few or (sum(odd[cell] for cell in stray) <= 0.05 * rows and len(stray) <= 50)


def _one_among_words(numbers: Sequence[Profile], odd: Mapping[str, int]) -> bool:
    """Whether a lone number is a level like the commoner words beside it: none, enriched, 100%."""
    lone = min(profile.low for profile in numbers) == max(profile.high for profile in numbers)
    words = sum(count for cell, count in odd.items() if not _has_digit(cell))
    return lone and words > sum(profile.count for profile in numbers)


def _graded(numbers: Sequence[Profile], odd: Iterable[str]) -> bool:
    """Whether a few numbers are the steps of a scale, of which the odd cells are further steps."""
    if any(re.search(r"(?i)\d[.,]\d|about|approx|[~≈]", cell) for cell in odd):
        return False
    values = np.unique(np.concatenate([profile.sample for profile in numbers]))
    if len(values) > CODES:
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
