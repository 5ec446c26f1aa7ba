"""Levels that mean the same, levels that are ranges, and one order for all sources' levels."""

import math
import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.spelling import level_key, token, word_set, words
from comimp_nb.recipe.rules import Value
from comimp_nb.tables.dates import MONTHS

_YES_NO = dict.fromkeys(["yes", "y", "true", "t", "1", "checked", "wahr", "vrai"], "yes")
_YES_NO |= dict.fromkeys(["no", "n", "false", "f", "0", "unchecked", "falsch", "faux"], "no")
_SEXES = dict.fromkeys(["female", "f", "woman", "women", "w"], "female")
_SEXES |= dict.fromkeys(["male", "m", "man", "men"], "male")
_NEITHER = word_set("""
    unknown unk u other o maybe unsure notsure dontknow refused missing na none nonbinary
    diverse x ? prefernottosay notapplicable sometimes""")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_ROMAN = "i ii iii iv v vi vii viii ix x"
_COUNTING = "one two three four five six seven eight nine ten"
_ALIASES = {
    word: str(place)
    for series in (_ORDINALS, _ROMAN, _COUNTING)
    for place, word in enumerate(series.split(), 1)
} | {
    **dict.fromkeys(["positive", "pos", "present", "yes", "y", "true", "ja", "oui", "si"], "yes"),
    **dict.fromkeys(["negative", "neg", "absent", "no", "n", "false", "nein", "non"], "no"),
    **dict.fromkeys(["dead", "died", "deceased", "death"], "dead"),
    **dict.fromkeys(["alive", "living", "survived"], "alive"),
    **dict.fromkeys(["former", "ex", "past", "previous"], "former"),
    **{"boy": "male", "girl": "female", "gray": "grey", "gasoline": "petrol"},
}
_IDLE = ("st", "nd", "rd", "th", "to")
_AS_DATE = re.compile(rf"(\d\d?)-({MONTHS})|({MONTHS})-(\d\d)")
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_UNIT = r"\s*[a-z%]*\s*"
_BETWEEN = re.compile(rf"([(\[]?)\s*{_NUMBER}\s*(?:-|–|to|,)\s*{_NUMBER}\s*([)\]]?){_UNIT}")
_BELOW = re.compile(
    rf"(<=|≤|up to|<|under|below|less than)\s*{_NUMBER}{_UNIT}|{_NUMBER}{_UNIT}(?:or|and) "
    r"(?:less|under|below|younger|fewer)"
)
_ABOVE = re.compile(
    rf"(>=|≥|>|over|above|more than)\s*{_NUMBER}{_UNIT}|{_NUMBER}{_UNIT}(?:\+|(?:or|and) "
    rf"(?:more|over|above|older)){_UNIT}"
)


def meanings(levels: Sequence[str]) -> dict[str, str]:
    """Give the levels that certainly mean the same one key: "Male " and "m", or "Y" and "true"."""
    keys = {level: level_key(level) for level in levels}
    said = set(keys.values()) - _NEITHER
    for family in (_YES_NO, _SEXES):
        if said <= family.keys():
            return {level: family.get(key, key) for level, key in keys.items()}
    return keys


def lookup(levels: Sequence[Value]) -> dict[str, int]:
    """The place of each level, by its token and by every key that certainly means it."""
    tokens = [token(level) for level in levels]
    meaning = meanings(tokens)
    said = list(meaning.values())
    places = {key: place for place, key in enumerate(said) if said.count(key) == 1}
    for family in (_YES_NO, _SEXES):
        if places.keys() - _NEITHER <= set(family.values()):
            places |= {word: places[key] for word, key in family.items() if key in places}
    return places | {level: place for place, level in enumerate(tokens)}


def respellings(
    profiles: Sequence[Profile], stated: Sequence[Value]
) -> dict[str, dict[str, Value]]:
    """For each source, its levels that a stated or an earlier spelling replaces."""
    counted = [p for p in profiles if p.counts and (not p.numeric or set(p.counts) <= {"0", "1"})]
    counted = [p for p in counted if not p.odd or p.distinct <= CODES]
    meaning = meanings([*map(token, stated), *(level for p in counted for level in p.counts)])
    if not set(meaning.values()) & {"yes", "no"}:
        counted = [profile for profile in counted if profile.textual]
    for profile in counted:
        meaning.update(_told_apart_by_case(profile, meaning))
    spelled: dict[str, Value] = {}
    if counted and not counted[0].textual and set(meaning.values()) <= {"yes", "no"}:
        spelled = {"yes": 1, "no": 0} if counted[0].numeric else {"yes": True, "no": False}
    spelled |= {meaning[token(level)]: level for level in stated}
    # Words go first, and within a source the commonest spelling.
    for profile in sorted(counted, key=lambda profile: not profile.textual):
        for level, _ in sorted(profile.counts.items(), key=lambda pair: -pair[1]):
            tidy = level.strip() or level
            spelled.setdefault(meaning[level], tidy if profile.textual else meaning[level])
    changes = {
        profile.source: {
            level: spelled[meaning[level]]
            for level in profile.counts
            if _differs(profile, level, spelled[meaning[level]])
        }
        for profile in counted
    }
    return {source: change for source, change in changes.items() if change}


def _differs(profile: Profile, level: str, spelled: Value) -> bool:
    return token(spelled) != level or (
        profile.textual and not profile.categorical and not isinstance(spelled, str)
    )


def _told_apart_by_case(profile: Profile, meaning: dict[str, str]) -> dict[str, str]:
    """Short codes that one source writes in several cases, such as the genotypes AA, Aa and aa."""
    spellings: dict[str, set[str]] = {}
    for level in profile.counts:
        if len(meaning[level]) <= 2 and meaning[level] != "no":
            spellings.setdefault(meaning[level], set()).add(level.strip())
    kept = {key for key, found in spellings.items() if len(found) > 1}
    return {level: level.strip() for level, key in meaning.items() if key in kept}


def likely_pairs(ours: Iterable[str], theirs: Iterable[str], name: str) -> dict[str, str]:
    """Pair levels of ours with the one level of theirs that each probably stands for."""
    ours, theirs = list(ours), list(theirs)
    only_ours = [level for level in ours if level not in theirs]
    only_theirs = {level: _said(level, name) for level in theirs if level not in ours}
    pairs = {}
    for level in only_ours:
        said = _said(level, name)
        fits = [other for other, words in only_theirs.items() if words == said]
        if not fits and len(only_ours) == len(ours):
            fits = [other for other, words in only_theirs.items() if _abridged(said, words)]
        if len(fits) == 1:
            pairs[level] = fits[0]
    taken = list(pairs.values())
    pairs = {level: other for level, other in pairs.items() if taken.count(other) == 1}
    # One stray resemblance between two long lists of levels is chance.
    enough = 2 * len(pairs) >= min(len(only_ours), len(only_theirs))
    return pairs if enough else {}


def _said(level: str, name: str) -> tuple[str, ...]:
    """A level's words without those of its column: "First Owner" and "1st" both give 1."""
    if dated := _AS_DATE.fullmatch(level.casefold()):  # a spreadsheet makes 09-May of 5-9
        month = MONTHS.split("|").index(dated[2] or dated[3]) + 1
        return tuple(map(str, sorted((month, int(dated[1] or dated[4])))))
    said = [word for word in words(level) if word not in (*words(name), *_IDLE)]
    signs = re.findall(r"[<>+≤≥]|-$|^-", level)
    return (*(_ALIASES.get(word, word) for word in said or words(level)), *signs)


def _abridged(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    short, long = sorted(("".join(first), "".join(second)), key=len)
    initials = {"".join(word[0] for word in said) for said in (first, second) if len(said) > 1}
    if not short.isalpha() or not long.isalpha():
        return False
    return long.startswith(short) or short in initials


def intervals(levels: Iterable[str]) -> tuple[dict[str, float], str] | None:
    """Read classes such as <=20, 20-50 and >50 as upper limits, and the side that is closed."""
    ranges = {level: _range(level.strip().casefold()) for level in levels}
    spans = sorted((span, level) for level, span in ranges.items() if span)
    if len(spans) < max(len(ranges), 2):
        return None
    if any(a[1] > b[0] or a[1] == b[1] for (a, _), (b, _) in pairwise(spans)):
        return None
    usual = next((span[2] for span, _ in spans if span[2]), "right")
    edges = []
    for (a, _), (b, _) in pairwise(spans):
        # Classes such as 20-29 and 30-39 hold everything below the next one's start.
        edges.append((b[0], (a[2] or b[2] or usual) if a[1] == b[0] else (b[2] or "left")))
    closed = "left" if all(side == "left" for _, side in edges) else "right"
    limits = [edge if side == closed else round(edge - 1e-9, 9) for edge, side in edges]
    limits.append(spans[-1][0][1] + (spans[-2][0][1] != spans[-1][0][0] and closed == "left"))
    return {level: limit for (_, level), limit in zip(spans, limits, strict=True)}, closed


def lowest_limit(levels: Iterable[str]) -> float:
    """Where the first of some ranges starts."""
    return min(span[0] for level in levels if (span := _range(level.strip().casefold())))


def unit_of(levels: Iterable[str]) -> str | None:
    """The unit that ranges such as "20-50 mm" are written in."""
    units = (re.search(r"-\s*[\d.]+\s*([^\W\d]+)\s*$", level) for level in levels)
    return next((found[1] for found in units if found), None)


def _range(text: str) -> tuple[float, float, str] | None:
    if found := _BETWEEN.fullmatch(text):
        side = {"(]": "right", "[)": "left"}.get(found[1] + found[4], "")
        return float(found[2]), float(found[3]), side
    if found := _BELOW.fullmatch(text):
        side = "right" if found[1] in ("<=", "≤", "up to", None) else "left"
        return -math.inf, float(found[2] or found[3]), side
    if found := _ABOVE.fullmatch(text):
        side = "left" if found[1] in (">=", "≥", None) else "right"
        return float(found[2] or found[3]), math.inf, side
    return None


def union(profiles: Sequence[Profile]) -> tuple[list[str], bool]:
    """All the sources' levels, and whether the sources agree on an order for all of them."""
    levels = list(dict.fromkeys(level for profile in profiles for level in profile.counts))
    orders = [list(profile.counts) for profile in profiles if profile.ordered]
    if orders and len({level for order in orders for level in order}) == len(levels):
        sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(levels, ()))
        for order in orders:
            for earlier, later in pairwise(order):
                sorter.add(later, earlier)
        try:
            merged = list(sorter.static_order())
        except CycleError:
            return levels, False
        # If no source compares two neighbours, their order would be our invention.
        stated = {pair for order in orders for pair in pairwise(order)}
        return merged, all(pair in stated for pair in pairwise(merged))
    if any(profile.categorical for profile in profiles):
        return levels, False
    return sorted(levels, key=_natural), False


def _natural(level: str) -> list[tuple[float, str]]:
    parts = re.findall(r"(^-?\d+\.?\d*|\d+)|(\D+)", level)
    return [(float(digits), "") if digits else (math.inf, text) for digits, text in parts]
