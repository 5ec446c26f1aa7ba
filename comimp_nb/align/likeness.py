"""How alike two names are. Scores run from 0 to 1."""

import re
from functools import lru_cache
from itertools import product

from rapidfuzz.distance import OSA, LCSseq

from comimp_nb.align.spelling import key, words
from comimp_nb.align.units import split_unit
from comimp_nb.align.vocabulary import (
    CONTRAST,
    DEFINITE,
    FILLER,
    KNOWN,
    OPPOSING,
    STOP,
    concepts,
    gist,
)

Score = tuple[float, str]
UNLIKE: Score = (0.0, "")
_CODE = re.compile(r"(?i)([a-z]|var|col|column|field|feature|feat|attr|item)[ _.]?\d+")
_IDLE = (STOP | FILLER) - {"s", "a", "total"}
_ENDINGS = ("s", "es", "ed", "d", "ing", "al")


@lru_cache(maxsize=2**16)
def by_name(first: str, second: str) -> Score:
    """Compare two names, or labels, by their words. Mere resemblance of letters scores 0."""
    first, second = _stems(first, second)
    if key(first) == key(second):
        return 1.0, "the names differ only in a unit"
    if numbers_in(first) != numbers_in(second) or _signs(first) != _signs(second):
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


def _stems(first: str, second: str) -> tuple[str, str]:
    """Two names without their units. Beside a maximum, "min" is not minutes."""
    if gist(first) ^ gist(second) >= {"minimum", "maximum"}:
        return first, second
    return split_unit(first)[0], split_unit(second)[0]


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
    if any(len(word) == 1 or word in CONTRAST or OPPOSING & gist(word) for word in extra):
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
    if len(short) > 2 and any(long in (short + end, short[:-1] + end) for end in _ENDINGS):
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


@lru_cache(maxsize=2**16)
def resemblance(first: str, second: str) -> float | None:
    """How alike two names look, which alone proves nothing. None if they state a difference."""
    first, second = _stems(first, second)
    if _contradictory(first, second):
        return None
    best = 0.0
    for ours, theirs in product(_wordings(first), _wordings(second)):
        best = max(best, _spelled("".join(ours), theirs), _spelled("".join(theirs), ours))
    if (numbers := numbers_in(first)) != numbers_in(second):
        return 0.8 * best
    initials = [{word[0] for word in words(name) if word.isalpha()} for name in (first, second)]
    return min(best + 0.4, 1.0) if numbers and initials[0] & initials[1] else best


def _contradictory(first: str, second: str) -> bool:
    """Whether two names say that they are different things, whatever the values."""
    if _signs(first) != _signs(second) or not (first.isascii() or second.isascii()):
        return True
    numbers = numbers_in(first), numbers_in(second)
    if all(numbers) and numbers[0] != numbers[1]:
        # q1 is not q11, nor visit 1 week 2; but a code such as V17 says nothing.
        coded = any(map(_CODE.fullmatch, (first, second)))
        return not coded or words(first)[0] == words(second)[0]
    ours, theirs = ({w for w in gist(name) if not w.isdecimal()} for name in (first, second))
    left = {a for a in ours if not any(_akin(a, b) for b in theirs)}
    right = {b for b in theirs if not any(_akin(a, b) for a in ours)}
    if not (left and right):
        return bool((left | right) & OPPOSING)  # a price and its logarithm
    if left & OPPOSING and right & OPPOSING:
        return True  # a mother's age and a father's
    shared = (ours - left) | set(words(first)) & set(words(second))
    if len(left) == len(right) == 1 and any(map(str.isalpha, shared)):
        # Siblings, such as day_calls and eve_calls, differ in the same place.
        places = {concepts(name)[0] in left | right for name in (first, second)}
        if len(places) == 1 or left | right <= DEFINITE:
            return True
    if len(first + second) < 3:
        return True  # x and y
    # Weight is not height, though ht may be hypertension.
    shortened = _akin(key(first), key(second)) and min(len(first), len(second)) < 4
    return left | right <= DEFINITE and len(left | right) < 4 and not shortened


def _akin(first: str, second: str) -> bool:
    """Whether one word could stand for the other."""
    short, long = sorted((first, second), key=len)
    if short[0] != long[0] or _word(short, long):
        return short[0] == long[0]
    if short[:3] == long[:3] and not {short, long} <= DEFINITE and len(short) > 3:
        return True
    return short not in KNOWN and LCSseq.similarity(short, long) == len(short)


def _signs(name: str) -> list[str]:
    return [c for c in key(name) if c in "+-<>"]


@lru_cache(maxsize=2**16)
def _wordings(name: str) -> set[tuple[str, ...]]:
    """The words of a name as they are written, and as they are usually said."""
    said = (words(name), concepts(name))
    return {tuple(w for w in each if w.isalpha() and w not in _IDLE) or each for each in said}


def _spelled(letters: str, long: tuple[str, ...]) -> float:
    """How much of `letters` is made of the starts or outlines of words: "crmrte", "taxpc"."""
    pieces = [
        (_piece(letters[start:], word), start, word)
        for word in long
        for start, letter in enumerate(letters)
        if letter == word[0]
    ]
    free, used, found = [True] * len(letters), set(), []
    for size, start, word in sorted(pieces, key=lambda piece: -piece[0]):
        size = [*free[start : start + size], False].index(False)
        if size and word not in used:
            free[start : start + size] = [False] * size
            used.add(word)
            found.append(size)
    if not found:
        return 0.0
    # One letter is found anywhere by chance, unless the whole name is such initials.
    beyond_chance = sum(found) - (0.9 if any(free) else 0.3) * len(found) - 0.15 * sum(free)
    return min(max(beyond_chance / 4, 0.0), 1.0) * sum(found) / len(letters)


def _piece(letters: str, word: str) -> int:
    """How many of the first letters are the start of `word`, or else its consonants in order."""
    size = place = 0
    for letter in letters:
        following = word.find(letter, place, place + 3)
        skips = following > place
        if following < 0 or (skips and letter in "aeiou"):
            break
        size, place = size + 1, following + 1
    return size


def _initial(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return not short.isdecimal() and _shortens(short, long)
