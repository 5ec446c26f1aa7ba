"""Columns that sources code differently, such as 0/1 against 1/2, or in other words."""

from collections.abc import Sequence
from typing import Any

from comimp_nb.align.classes import against_classes
from comimp_nb.align.draft import Draft, Path, answer
from comimp_nb.align.flags import flag_against_amount, names_sex, reversal, ticks
from comimp_nb.align.levels import likely_pairs
from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.recoding import common_ends, mappings, values_of, vouched
from comimp_nb.errors import listed
from comimp_nb.findings import Conflict

_BINARY = ({"0", "1"}, {"1", "2"}, {"-1", "1"}, {"-1", "0"})


def coding_conflicts(draft: Draft, name: str, profiles: Sequence[Profile]) -> list[Conflict]:
    """The conflicts between the ways in which the sources write a column's values."""
    numbers = [profile for profile in profiles if profile.numeric]
    classes = [profile for profile in profiles if not profile.numeric]
    if conflicts := ticks(draft, name, profiles):
        return conflicts
    if numbers and classes:
        if draft.column(name).kind in ("text", "category") or any(p.dated for p in classes):
            return []
        return against_classes(draft, name, numbers, classes)
    if min(profile.distinct for profile in profiles) > CODES:
        return []
    if numbers and (conflict := flag_against_amount(draft, name, numbers)):
        return [conflict]
    usual = max(profiles, key=lambda profile: min(profile.distinct, 2))
    if usual.distinct == 2:
        usual = next((p for p in profiles if p.zero_one), usual)
    if name == draft.recipe.target and profiles[0].numeric:
        # Beside one 0/1 source, every graded one is in question.
        usual = next((p for p in profiles if _recoded_to_binary(p, usual)), usual)
    suspects = [p for p in profiles if p is not usual and _recoded(draft, name, p, usual, profiles)]
    conflicts = [_codes_conflict(draft, name, profile, usual) for profile in suspects]
    return conflicts or list(filter(None, (reversal(draft, name, p, usual) for p in numbers)))


def _recoded_to_binary(binary: Profile, graded: Profile) -> bool:
    sized = binary.distinct == 2 < graded.distinct <= CODES
    return sized and _graded_against_binary(binary, graded)


def _recoded(
    draft: Draft, name: str, profile: Profile, usual: Profile, profiles: Sequence[Profile]
) -> bool:
    """Whether a source's values are the usual ones under other codes, and not further ones."""
    target = name == draft.recipe.target
    if not target and not (profile.numeric and profile.distinct == usual.distinct):
        return False
    if max(profile.distinct, usual.distinct) > CODES or min(profile.distinct, usual.distinct) < 2:
        return False
    if profile.numeric and not (profile.whole and usual.whole):
        return False
    if profile.numeric and (profile.low, profile.high) == (usual.low, usual.high):
        return False
    ours, theirs = profile.counts.keys(), usual.counts.keys()
    if ours == theirs or vouched(draft, profile) or vouched(draft, usual):
        return False
    if ours <= theirs or theirs <= ours:
        return target and _graded_against_binary(profile, usual)
    if any(other.counts.keys() >= ours | theirs for other in profiles):
        return False  # one source shows that these are all classes of one scheme
    if not profile.numeric:
        return _other_words(name, profile, usual)
    if set(ours) in _BINARY and set(theirs) in _BINARY:
        return target or names_sex(name) or (common_ends(profile, 5) and common_ends(usual, 5))
    if len(ours) != len(theirs):
        return False
    same_span = profile.high - profile.low == usual.high - usual.low
    shifted = same_span and {profile.low, usual.low} == {0, 1}
    if not target:
        # A rating from 0 in one source and from 1 in another. A count's top value is rare.
        steps = shifted and usual.high - usual.low == len(theirs) - 1
        return steps and common_ends(profile, 10) and common_ends(usual, 10)
    return (shifted or len(ours) == 2) and common_ends(profile, 3) and common_ends(usual, 3)


def _graded_against_binary(first: Profile, second: Profile) -> bool:
    """Disease as 0/1 in one source and as a grade from 0 to 4 in another."""
    binary, graded = sorted((first, second), key=lambda profile: profile.distinct)
    if set(binary.counts) != {"0", "1"} or not graded.numeric or graded.distinct < 4:
        return False
    if not graded.counts.keys() >= {"0", "1"}:
        return False
    higher = sum(graded.counts.values()) - graded.counts["0"] - graded.counts["1"]
    return graded.low == 0 and common_ends(binary, 25) and higher > max(graded.counts["1"] / 2, 15)


def _other_words(name: str, profile: Profile, usual: Profile) -> bool:
    ours, theirs = profile.counts.keys(), usual.counts.keys()
    if likely_pairs(ours, theirs, name):
        return True
    repeated = min(profile.count, usual.count) >= 2 * len(ours) or len(ours) == 2
    return ours.isdisjoint(theirs) and len(ours) == len(theirs) <= 4 and repeated


def _codes_conflict(draft: Draft, name: str, profile: Profile, usual: Profile) -> Conflict:
    real = draft.adding(profile, "real", values_of(profile))
    keep = answer("These are all different values: keep them as they are", real)
    if profile.numeric and profile.distinct != usual.distinct:
        graded = max(profile, usual, key=lambda side: side.distinct)
        ones = {level: 1 for level in graded.counts if level not in ("0", "1")}
        keys = draft.recoding(graded, ones)
        answers = [answer(f"Count every grade above 0 in {graded.source!r} as 1", keys), keep]
    else:
        evident, guessed = mappings(draft, name, profile, usual)
        answers = [*evident, draft.apart(name, [profile]), *guessed, keep]
    return Conflict(
        "coding",
        f"{name!r} seems to be coded differently: {listed(values_of(usual))} in {usual.source!r}, "
        f"but {listed(values_of(profile))} in {profile.source!r}.",
        name,
        (usual.source, profile.source),
        tuple(answers),
    )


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
