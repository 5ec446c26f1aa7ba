"""How alike two columns are, by their names and by their values. Scores run from 0 to 1."""

import math
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA, LCSseq

from comimp_nb.align.levels import intervals, meanings
from comimp_nb.align.profile import Profile
from comimp_nb.align.scales import rescaling
from comimp_nb.align.spelling import key, token, words
from comimp_nb.align.units import split_unit
from comimp_nb.align.vocabulary import CONTRAST, FILLER, KNOWN, STOP, concepts

Score = tuple[float, str]
UNLIKE: Score = (0.0, "")
_CUTS = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95])
_ENDINGS = ("s", "es", "ed", "d", "ing", "al", "e")


@lru_cache(maxsize=2**16)
def by_name(first: str, second: str) -> Score:
    """Compare two names, or labels, by their words. Mere resemblance of letters scores 0."""
    first, second = split_unit(first)[0], split_unit(second)[0]
    if key(first) == key(second):
        return 1.0, "the names differ only in a unit"
    signs = [[c for c in key(name) if c in "+-<>"] for name in (first, second)]
    if numbers_in(first) != numbers_in(second) or signs[0] != signs[1]:
        return UNLIKE
    scores = [_by_words(concepts(first), concepts(second))]
    if scores[0][0] < 0.9:
        written = [tuple(w for w in words(name) if w not in STOP) for name in (first, second)]
        scores += [_by_words(*written), _by_initials(*written), _by_initials(*written[::-1])]
        scores.append(_by_words(concepts(first.lower()), concepts(second.lower())))
        for whole, other in ((first, second), (second, first)):
            # "Economy (GDP per capita)" offers two names.
            for part in whole.rstrip(") ").split("(") if "(" in whole else ():
                score, reason = _by_words(concepts(part), concepts(other))
                scores.append((0.85 * score, reason))
    return max(scores)


def numbers_in(name: str) -> tuple[int, ...]:
    """The numbers that tell q1 from q11. Those inside a term, as in HbA1c, do not count."""
    return tuple(int(word[:18]) for word in concepts(name) if word.isdecimal())


def _by_words(first: tuple[str, ...], second: tuple[str, ...]) -> Score:
    pairs = sorted(((_word(a, b), a, b) for a in first for b in second), reverse=True)
    left, right, matched = set(first), set(second), []
    for score, a, b in pairs:
        if score and a in left and b in right:
            left.remove(a)
            right.remove(b)
            matched.append((score, a))
    telling = [score for score, word in matched if word not in FILLER and not word.isdecimal()]
    if telling and len(left) == len(right) == 1 and _initial(*left, *right):
        return 0.8, "one name shortens the other"
    if not matched or not (telling or not left or not right):
        return UNLIKE
    quality = sum(telling) / len(telling) if telling else min(matched)[0]
    extra = (left | right) - FILLER
    if not extra and (telling or not left | right):
        reason = "the names mean the same" if quality > 0.9 else "one name shortens the other"
        return quality - (0.25 if left and right else 0.08 if left or right else 0), reason
    if extra & CONTRAST or any(len(word) == 1 for word in extra):
        return 0.25 * quality, "the names share a word"
    if left - FILLER and right - FILLER:
        return 0.4 * quality * len(telling) / (len(telling) + len(extra) / 2), "a word is shared"
    share = max(len(telling), 0.5) / (max(len(telling), 0.5) + len(extra))
    return quality * (0.52 + 0.26 * share), "one name is part of the other"


@lru_cache(maxsize=2**16)
def _word(first: str, second: str) -> float:
    if first == second:
        return 1.0
    short, long = sorted((first, second), key=len)
    if short[0] != long[0] or short.isdecimal() or len(short) < 2:
        return 0.0
    if len(short) > 2 and any(long in (short + end, short[:-1] + end) for end in _ENDINGS[:-1]):
        return 0.95 if long.startswith(short) or len(short) > 4 else 0.0
    if short in KNOWN and (long in KNOWN or len(short) < 5):
        return 0.0
    if long.startswith(short):
        # In taxsq or lenrollbar the ending makes a new variable.
        ending = long[len(short) :]
        return 0.0 if CONTRAST & {ending, *concepts(ending)} else 0.85 if len(short) > 2 else 0.65
    if len(short) > 6 and short[:2] == long[:2] and OSA.distance(short, long) == 1:
        return 0.85
    return 0.8 if len(short) > 2 and _shortens(short, long) else 0.0


def _shortens(short: str, long: str) -> bool:
    """Whether `short` is the start of `long`, or `long` with letters left out as in "lngth"."""
    if long.startswith(short):
        return True
    consonants = not set(short[1:]) & set("aeiou")
    return consonants and short[0] == long[0] and LCSseq.similarity(short, long) == len(short)


def _by_initials(short: tuple[str, ...], long: tuple[str, ...]) -> Score:
    """Recognise words run together, each perhaps cut short: "seplen", "FVC", "traveltime"."""
    letters = "".join(short)
    if len(short) >= len(long) or len(long) > 6 or letters in KNOWN or len(letters) > 40:
        return UNLIKE
    if not _spells(letters, long):
        return UNLIKE
    return min(0.5 + 0.07 * len(letters), 0.88), "one name shortens the other"


def _spells(letters: str, long: tuple[str, ...]) -> bool:
    if not long or not letters:
        return not long and not letters
    cuts = range(1, min(len(letters), len(long[0])) + 1)
    return any(_shortens(letters[:n], long[0]) and _spells(letters[n:], long[1:]) for n in cuts)


def by_values(first: Profile, second: Profile) -> Score:
    """Compare two columns by type, and by distribution or levels."""
    if first.numeric and second.numeric:
        return _by_distribution(first, second)
    if "empty" in (first.form, second.form):
        return 0.3, "one has no values to compare"
    if "date" in (first.form, second.form):
        return (0.6, "both hold dates") if first.dated and second.dated else UNLIKE
    if first.numeric or second.numeric:
        numbers, classes = (first, second) if first.numeric else (second, first)
        if intervals(classes.counts) or classes.parsed:
            return 0.5, "one gives numbers and the other ranges"
        alike = numbers.distinct == len(classes.counts) or (numbers.distinct < 8 > classes.distinct)
        return (0.35, "one may hold codes for the other's levels") if alike else UNLIKE
    ours, theirs = _said(first), _said(second)
    if ours == theirs and ours <= {"yes", "no"}:
        return 0.55, "both are yes or no"
    shared = len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1)
    if shared > 0.2:
        return 0.35 + 0.65 * shared, "they share levels"
    return (0.3 if (first.distinct > 50) == (second.distinct > 50) else 0.1), "both hold text"


def _said(profile: Profile) -> set[str]:
    """The keys of a text column's levels, or of some of its values if it has very many."""
    if profile.distinct <= 50:
        return set(meanings(list(profile.counts)).values())
    return {token(value).casefold() for value in profile.series.iloc[:2_000].dropna().unique()}


def indistinguishable(first: Profile, second: Profile) -> bool:
    """Whether two columns could be samples of one distribution."""
    if min(first.count, second.count) < 20 or first.numeric != second.numeric:
        return False
    if first.numeric:
        if first.whole != second.whole:
            return False
        at = np.concatenate([first.sample, second.sample])
        ours, theirs = (np.searchsorted(p.sample, at, "right") / p.count for p in (first, second))
    elif first.counts and second.counts and max(first.distinct, second.distinct) <= 50:
        meaning = meanings([*first.counts, *second.counts])
        places = {said: place for place, said in enumerate(dict.fromkeys(meaning.values()))}
        ours, theirs = (
            np.bincount(
                [places[meaning[level]] for level in p.counts], [*p.counts.values()], len(places)
            ).cumsum()
            / p.count
            for p in (first, second)
        )
    else:
        return by_values(first, second)[0] > 0.6
    chance = math.sqrt(1 / first.count + 1 / second.count)
    return bool(np.abs(ours - theirs).max() <= min(1.7 * chance + 0.01, 0.3))


def characteristic(profile: Profile, akin: bool) -> bool:
    """Whether values could identify a column. Standard scores, shares and ranks all look alike.

    A few whole numbers can do so only between sources that are `akin` in their other columns.
    """
    if not profile.numeric:
        return sum(map(len, profile.counts)) >= 10 or profile.distinct > 2
    values, low, high = profile.sample, profile.low, profile.high
    standard = abs(values.mean()) < 0.1 * values.std() or 0 <= low < 0.1 < 0.9 < high <= 1
    ranks = profile.whole and high - low < 1.1 * profile.count < 1.2 * profile.distinct
    coarse = profile.distinct < 8 or np.mean(values == values[len(values) // 2]) > 0.6
    if coarse and not (akin and profile.distinct > 2 and profile.count >= 60):
        return False
    return profile.count >= 30 and not (standard or ranks)


@lru_cache(maxsize=2**16)
def contradictory(first: str, second: str) -> bool:
    """Whether two names say that they are different things, whatever the values."""
    first, second = split_unit(first)[0], split_unit(second)[0]
    ours, theirs = (set(concepts(name)) for name in (first, second))
    left, right = ours - theirs - FILLER, theirs - ours - FILLER
    letters = [_letters(name) for name in (first, second)]
    if letters[0] == letters[1] or max(map(len, letters)) < 3:
        return True  # q1 and q11, or x and y
    if left and right:
        numbers = numbers_in(first), numbers_in(second)
        # weight and height, a mother's age and a father's, or visit 1 and week 2
        opposed = bool(left & CONTRAST and right & CONTRAST)
        return opposed or left | right <= KNOWN or (all(numbers) and numbers[0] != numbers[1])
    return bool((left | right) & CONTRAST)  # a price and its logarithm


@lru_cache(maxsize=2**16)
def resemblance(first: str, second: str) -> float | None:
    """How alike two names look, which alone proves nothing. None if they seem to differ."""
    if contradictory(first, second):
        return None
    first, second = split_unit(first)[0], split_unit(second)[0]
    ours, theirs = (set(concepts(name)) for name in (first, second))
    left, right = ours - theirs - FILLER, theirs - ours - FILLER
    if (ours & theirs) - FILLER and left and right:
        # Siblings such as day_calls and eve_calls differ where an abbreviation would not.
        return 0.9 if any(_initial(a, b) for a in left for b in right) else None
    spellings = [(_letters(name), _letters("".join(concepts(name)))) for name in (first, second)]
    return max(_overlap(a, b) for a in spellings[0] for b in spellings[1])


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.casefold()))


def _initial(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return not short.isdecimal() and _shortens(short, long)


def _overlap(first: str, second: str) -> float:
    short, long = sorted((first, second), key=len)
    if len(short) < 2:
        return 0.0
    if len(short) > 2 and short in long:
        return 0.7 + 0.3 * len(short) / len(long)
    shared = LCSseq.similarity(short, long)
    anchored = short[0] == long[0] or short[-3:] == long[-3:]
    return shared / (0.8 * len(short) + 0.2 * len(long)) * (1.0 if anchored else 0.6)


def _by_distribution(first: Profile, second: Profile) -> Score:
    if max(first.distinct, second.distinct) <= 2:
        return 0.55, "both have two values"
    if min(first.distinct, second.distinct) <= 2 and max(first.distinct, second.distinct) > 4:
        return UNLIKE
    ours, theirs = (side.sample[(_CUTS * len(side.sample)).astype(int)] for side in (first, second))
    spread = (ours[-1] - ours[0] + theirs[-1] - theirs[0]) / 2 or first.high - first.low or 1.0
    score = math.exp(-2.5 * float(np.abs(ours - theirs).mean()) / spread)
    if score < 0.5 and any(rescaling(side.name, second, first) for side in (first, second)):
        return 0.5, "the values agree after a change of unit"
    if score > 0.6:
        return score, "the values are alike"
    overlap = ours[0] <= theirs[-1] and theirs[0] <= ours[-1]
    return (max(score, 0.2), "the values overlap") if overlap else (score, "the values differ")
