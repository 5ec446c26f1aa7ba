"""A column that is numbers in one source and classes in another."""

from typing import Any

import numpy as np

from comimp_nb.align.draft import Draft, Path, answer, path
from comimp_nb.align.levels import intervals, lowest_limit, unit_of
from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.recoding import mappings, values_of, vouched
from comimp_nb.align.spelling import number, token
from comimp_nb.align.units import conversion
from comimp_nb.errors import listed
from comimp_nb.findings import Answer, Conflict


def against_classes(
    draft: Draft, name: str, numbers: list[Profile], classes: list[Profile]
) -> list[Conflict]:
    levels = list(dict.fromkeys(level for profile in classes for level in profile.counts))
    # Grades 1 and 2 beside 1 and 2b are simply levels, as are codes that a categorical holds.
    digits = any(number(level) is not None for level in levels)
    if (
        digits
        and not any(_half_recoded(draft, profile) for profile in classes)
        and all(profile.distinct <= CODES or profile.counts.keys() & levels for profile in numbers)
    ):
        return []
    numbers = [profile for profile in numbers if not vouched(draft, profile)]
    if not numbers:
        return []
    first_is_number = draft.profiles(name)[0].numeric
    evident: list[Answer] = []
    guessed: list[Answer] = []
    if bins := _binning(draft, name, numbers, classes[0], levels):
        evident = [answer("Put the numbers into those classes", bins)]
    elif all(p.distinct <= CODES for p in (*numbers, *classes)):
        movers, usual = (classes, numbers[0]) if first_is_number else (numbers, classes[0])
        ways = [mappings(draft, name, profile, usual) for profile in movers]
        evident, guessed = _together([way[0] for way in ways]), _together([way[1] for way in ways])
    if not evident and not guessed:
        guessed = [draft.as_written(name)]
    held = numbers[0]
    shown = listed(values_of(held)) if held.distinct <= 6 else f"{held.low:g} to {held.high:g}"
    return [
        Conflict(
            "number_or_class",
            f"{name!r} holds numbers in {listed(p.source for p in numbers)} ({shown}), but classes "
            f"in {listed(p.source for p in classes)} ({listed(levels or classes[0].sample)}).",
            name,
            tuple(profile.source for profile in (*numbers, *classes)),
            (*evident, draft.apart(name, classes if first_is_number else numbers), *guessed),
        )
    ]


def _half_recoded(draft: Draft, profile: Profile) -> bool:
    """Whether the recipe turns some of a source's words into numbers, and forgets the others."""
    recode = draft.rule_of(profile).recode or {}
    numbered = any(type(new) in (int, float) and number(old) is None for old, new in recode.items())
    return numbered and None in map(number, profile.counts)


def _together(each: list[list[Answer]]) -> list[Answer]:
    """Join the sources' first answers into one, then their second ones, and so on."""
    return [
        Answer("; ".join(one.label for one in answers), "\n".join(one.lines for one in answers))
        for answers in zip(*each, strict=False)
    ]


def _binning(
    draft: Draft, name: str, numbers: list[Profile], classes: Profile, levels: list[str]
) -> dict[Path, Any]:
    """The keys that put numbers into classes, if every number then has one."""
    found = intervals(levels)
    if found is None:
        return {}
    bins, closed = found
    top = max(bins.values())
    wanted = draft.unit(classes) or unit_of(levels)
    keys: dict[Path, Any] = {}
    for profile in numbers:
        unit = draft.final_unit(profile)
        change = conversion(unit, wanted, name) if unit and wanted else (1.0, 0.0)
        if change is None:
            return {}
        low, high = (end * change[0] + change[1] for end in (profile.low, profile.high))
        # Many numbers that all fall in the first class are probably in another unit.
        crowded = profile.count >= 30 and len(bins) > 2 and high < min(bins.values())
        if low < lowest_limit(levels) or high > top or crowded:
            return {}
        limits = {level: number(token(limit)) or limit for level, limit in bins.items()}
        if closed == "left" and high == top:
            limits[list(limits)[-1]] = np.inf
        stated = {"factor": (change[0], 1), "offset": (change[1], 0), "closed": (closed, "right")}
        keys[path(profile, "bins")] = limits
        keys |= {path(profile, k): new for k, (new, usual) in stated.items() if new != usual}
    return keys
