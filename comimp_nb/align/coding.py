"""Columns that sources code differently: 0/1 against 1/2, or numbers against classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from comimp_nb.align.company import Company, comparable
from comimp_nb.align.draft import Draft, Path, answer, path
from comimp_nb.align.levels import intervals, likely_pairs, lowest_limit, meanings, unit_of
from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.spelling import key, number, token
from comimp_nb.align.units import conversion
from comimp_nb.errors import listed
from comimp_nb.findings import Answer, Conflict

_BINARY = ({"0", "1"}, {"1", "2"}, {"-1", "1"})


def coding_conflicts(draft: Draft, name: str, profiles: Sequence[Profile]) -> list[Conflict]:
    """The conflicts between the ways in which the sources write a column's values."""
    numbers = [profile for profile in profiles if profile.numeric]
    classes = [profile for profile in profiles if not profile.numeric]
    if numbers and classes:
        if draft.column(name).kind in ("text", "category") or any(p.dated for p in classes):
            return []
        return _against_classes(draft, name, numbers, classes)
    if min(profile.distinct for profile in profiles) > CODES:
        return []
    if numbers and (conflict := _flag_against_amount(draft, name, numbers)):
        return [conflict]
    usual = max(profiles, key=lambda profile: min(profile.distinct, 2))
    if usual.distinct == 2:
        usual = next((p for p in profiles if p.zero_one), usual)
    if name == draft.recipe.target and profiles[0].numeric:
        # Beside one 0/1 source, every graded one is in question.
        usual = next((p for p in profiles if _recoded_to_binary(p, usual)), usual)
    suspects = [p for p in profiles if p is not usual and _recoded(draft, name, p, usual, profiles)]
    return [_codes_conflict(draft, name, profile, usual) for profile in suspects]


def _flag_against_amount(draft: Draft, name: str, profiles: list[Profile]) -> Conflict | None:
    """Whether someone smokes in one source, and how much in another."""
    amounts = [p for p in profiles if p.distinct > CODES and p.size > 1]
    flags = [p for p in profiles if amounts and p.zero_one]
    flags = [profile for profile in flags if _common(profile, 10) and not _vouched(draft, profile)]
    if not flags:
        return None
    real = {where: v for p in flags for where, v in draft.adding(p, "real", [0, 1]).items()}
    return Conflict(
        "number_or_class",
        f"{name!r} is 0 or 1 in {listed(p.source for p in flags)}, but runs from "
        f"{amounts[0].low:g} to {amounts[0].high:g} in {amounts[0].source!r}.",
        name,
        tuple(profile.source for profile in (*flags, *amounts)),
        (
            draft.apart(name, amounts if profiles[0] in flags else flags),
            answer("0 and 1 are amounts too: keep them as they are", real),
        ),
    )


def _recoded_to_binary(binary: Profile, graded: Profile) -> bool:
    sized = binary.distinct == 2 < graded.distinct <= CODES
    return sized and _graded_against_binary(binary, graded)


def _vouched(draft: Draft, profile: Profile) -> bool:
    return bool(real := draft.real(profile)) and profile.counts.keys() <= real


def _recoded(
    draft: Draft, name: str, profile: Profile, usual: Profile, profiles: Sequence[Profile]
) -> bool:
    target = name == draft.recipe.target
    if not target and not (profile.numeric and profile.distinct == usual.distinct == 2):
        return False
    if max(profile.distinct, usual.distinct) > CODES or min(profile.distinct, usual.distinct) < 2:
        return False
    if profile.numeric and not (profile.whole and usual.whole):
        return False
    if profile.numeric and (profile.low, profile.high) == (usual.low, usual.high):
        return False
    ours, theirs = profile.counts.keys(), usual.counts.keys()
    if ours == theirs or _vouched(draft, profile) or _vouched(draft, usual):
        return False
    if ours <= theirs or theirs <= ours:
        return target and _graded_against_binary(profile, usual)
    if any(other.counts.keys() >= ours | theirs for other in profiles):
        return False  # one source shows that these are all classes of one scheme
    if not profile.numeric:
        return _other_words(name, profile, usual)
    if set(ours) in _BINARY and set(theirs) in _BINARY:
        two_valued = target or key(name) in ("sex", "gender")
        return two_valued or (_common(profile, 5) and _common(usual, 5))
    if not target or len(ours) != len(theirs):
        return False
    shifted = {profile.low, usual.low} == {0, 1} and abs(profile.high - usual.high) == 1
    return (shifted or len(ours) == 2) and _common(profile, 3) and _common(usual, 3)


def _common(profile: Profile, least: int) -> bool:
    """Whether the end values are frequent enough that another source would have had them too."""
    counts = list(profile.counts.values())
    return min(counts[0], counts[-1]) >= max(least, 0.05 * sum(counts))


def _graded_against_binary(first: Profile, second: Profile) -> bool:
    """Disease as 0/1 in one source and as a grade from 0 to 4 in another."""
    binary, graded = sorted((first, second), key=lambda profile: profile.distinct)
    if set(binary.counts) != {"0", "1"} or not graded.numeric or graded.distinct < 4:
        return False
    if not graded.counts.keys() >= {"0", "1"}:
        return False
    higher = sum(graded.counts.values()) - graded.counts["0"] - graded.counts["1"]
    return graded.low == 0 and _common(binary, 25) and higher > max(graded.counts["1"] / 2, 15)


def _other_words(name: str, profile: Profile, usual: Profile) -> bool:
    ours, theirs = profile.counts.keys(), usual.counts.keys()
    if likely_pairs(ours, theirs, name):
        return True
    repeated = min(profile.count, usual.count) >= 2 * len(ours) or len(ours) == 2
    return ours.isdisjoint(theirs) and len(ours) == len(theirs) <= 4 and repeated


def _codes_conflict(draft: Draft, name: str, profile: Profile, usual: Profile) -> Conflict:
    real = draft.adding(profile, "real", _values(profile))
    keep = answer("These are all different values: keep them as they are", real)
    if profile.numeric and profile.distinct != usual.distinct:
        graded = max(profile, usual, key=lambda side: side.distinct)
        ones = {level: 1 for level in graded.counts if level not in ("0", "1")}
        keys = draft.recoding(graded, ones)
        answers = [answer(f"Count every grade above 0 in {graded.source!r} as 1", keys), keep]
    else:
        evident, guessed = _mappings(draft, name, profile, usual)
        answers = [*evident, draft.apart(name, [profile]), *guessed, keep]
    return Conflict(
        "coding",
        f"{name!r} seems to be coded differently: {listed(_values(usual))} in {usual.source!r}, "
        f"but {listed(_values(profile))} in {profile.source!r}.",
        name,
        (usual.source, profile.source),
        tuple(answers),
    )


def _values(profile: Profile) -> list[Any]:
    if profile.form == "boolean":
        return [level == "true" for level in sorted(profile.counts)]
    if profile.numeric:
        return [number(level) for level in profile.counts]
    if profile.ordered and profile.distinct > 2:
        return list(profile.counts)
    meaning = meanings(list(profile.counts))
    return sorted(profile.counts, key=meaning.__getitem__)


def _mappings(
    draft: Draft, name: str, profile: Profile, usual: Profile
) -> tuple[list[Answer], list[Answer]]:
    """Ways to read our values as theirs: those with some evidence, and those that are guesses."""

    def reading(pairs: dict[str, Any]) -> Answer:
        said = ", ".join(f"{old!r} as {new!r}" for old, new in list(pairs.items())[:4])
        return answer(f"In {profile.source!r}, read {said}", draft.recoding(profile, pairs))

    ours, theirs = list(map(token, _values(profile))), _values(usual)
    if not (profile.numeric and usual.numeric):
        by_token = {token(value): value for value in theirs}
        pairs = likely_pairs(ours, by_token, name)
        if pairs and (not profile.numeric or len(pairs) == len(ours)):
            return [reading({old: by_token[new] for old, new in pairs.items()})], []
    if len(ours) != len(theirs) or len(ours) < 2:
        return [], []
    same, swapped = (reading(dict(zip(ours, way, strict=True))) for way in (theirs, theirs[::-1]))
    if len(ours) > 2:
        return ([same], []) if profile.numeric and usual.numeric else ([], [same])
    agreement = _agreement(draft, name, profile, usual)
    if agreement < 0:
        return [swapped], [same]
    if agreement > 0 or not (profile.textual or usual.textual):
        return [same], [swapped]
    return [], [same, swapped]


def _agreement(draft: Draft, name: str, first: Profile, second: Profile) -> int:
    """1 if the higher of two codes goes with the same kind of row in both sources, -1 if not.

    It is 0 when the columns that the sources share do not tell.
    """
    shared = [
        owners
        for other, owners in draft.members.items()
        if other != name and first.source in owners and second.source in owners
    ]
    pairs = [
        [draft.profile(p.source, owners[p.source]) for p in (first, second)]
        for owners in shared[:40]
    ]
    pairs = [pair for pair in pairs if all(p.numeric and p.distinct > 2 for p in pair)]
    if not pairs or not (comparable(first) and comparable(second)):
        return 0
    (ours, our_noise), (theirs, their_noise) = (
        Company().links(side, [pair[place] for pair in pairs])
        for place, side in enumerate((first, second))
    )
    telling = (ours**2 > 9 * our_noise) & (theirs**2 > 9 * their_noise)
    votes = np.sign(ours * theirs)[telling]
    return int(np.sign(votes.sum())) if len(votes) and abs(votes.mean()) > 0.5 else 0


def _against_classes(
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
    numbers = [profile for profile in numbers if not _vouched(draft, profile)]
    if not numbers:
        return []
    first_is_number = draft.profiles(name)[0].numeric
    evident: list[Answer] = []
    guessed: list[Answer] = []
    if bins := _binning(draft, name, numbers, classes[0], levels):
        evident = [answer("Put the numbers into those classes", bins)]
    elif all(p.distinct <= CODES for p in (*numbers, *classes)):
        movers, usual = (classes, numbers[0]) if first_is_number else (numbers, classes[0])
        ways = [_mappings(draft, name, profile, usual) for profile in movers]
        evident, guessed = _together([way[0] for way in ways]), _together([way[1] for way in ways])
    if not evident and not guessed:
        guessed = [draft.as_written(name)]
    held = numbers[0]
    shown = listed(_values(held)) if held.distinct <= 6 else f"{held.low:g} to {held.high:g}"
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


def likely_levels(draft: Draft, name: str, profiles: Sequence[Profile]) -> Conflict | None:
    """The question whether some levels stand for those of an earlier source."""
    join: dict[Path, Any] = {}
    keep: dict[Path, Any] = {}
    known: dict[str, None] = {}
    told = []
    for profile in profiles:
        real = draft.real(profile)
        pairs = likely_pairs(profile.counts, known, name) if known else {}
        if pairs := {old: new for old, new in pairs.items() if old not in real}:
            join |= draft.recoding(profile, pairs)
            keep |= draft.adding(profile, "real", list(pairs))
            told.append(f"{listed(pairs, 4)} in {profile.source!r} for {listed(pairs.values(), 4)}")
        known |= {level: None for level in profile.counts if level not in pairs}
    if not join:
        return None
    return Conflict(
        "likely_levels",
        f"Levels of {name!r} probably stand for others: {'; '.join(told)}.",
        name,
        tuple(where[1] for where in join),
        (answer("Join them", join), answer("They differ: keep them apart", keep)),
    )
