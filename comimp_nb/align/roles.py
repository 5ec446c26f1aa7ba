"""Which columns are not features. Numbers lose that role only on the word of their name."""

import re
from collections.abc import Sequence

from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import key, level_key, words

# Past this many levels a column is more of a label than a feature.
_MANY_LEVELS = 100
TOO_MANY = "too many different values to fill"

_PEOPLE = (
    "patient|pat|pt|subject|subj|participant|person|respondent|resp|individual|case|record|sample"
    "|customer|user|student|employee|member|client|household|hh|animal|mouse"
)
_ID_WORDS = frozenset({"id", "identifier", "uuid", "guid", "mrn", "ssn"})
_IDS = re.compile(
    rf"({_PEOPLE}|row|obs|serial|sl|sr|s|id)(id|no|nr|num|number|code|key|name)s?"
    r"|(p|u|e|s|r|usubj|child|fam|family|study)?id|seqn|mrn|uuid|guid|unnamed\d+|rownames?"
)
_PERSONS = re.compile("patient|subject|subj|participant|person|respondent|individual")
_COUNTERS = re.compile("index|idx|row|obs|no|key|case|record|sample")
_CODES = re.compile(r"zip|post(al)?code|phone|icd\d*")
_WEIGHTS = re.compile(
    r"(sampl(e|ing)|survey|svy|design|final|case|pop|population|probability|ipt?)(weight|wt|wgt)s?"
    r"|pweight|fnlwgt|iptw?|ipw|perwt|wtss(all)?|pspwght|dweight|wt(int|mec|saf)(\dyr|prp)"
)
_DESIGN = re.compile(r"(sdmv|var)?psu|sdmvstra|varstr")
# A quick test, so that wide tables do not pay for the others.
_HINT = re.compile(
    rf"(?i)id|no|nr|num|code|key|name|seqn|mrn|ssn|w|psu|str|ipt|zip|phone|icd|{_PERSONS.pattern}"
    rf"|{_COUNTERS.pattern}"
)


def names_a_code(name: str) -> bool:
    """Whether digits under this name are labels, to be kept as written."""
    return _names_an_id(name) or bool(_CODES.search(key(name)))


def _names_an_id(name: str) -> bool:
    said = words(name)
    marked = bool(said) and (said[-1] in _ID_WORDS or said[0] in _ID_WORDS)
    return marked or bool(_IDS.fullmatch(key(name)))


def infer(name: str, profiles: Sequence[Profile]) -> tuple[str, str]:
    """A column's role, and the reason if it is not a feature."""
    if _HINT.search(name) and (found := _by_name(name, profiles)):
        return found
    if all(profile.numeric for profile in profiles):
        if any(profile.oversized for profile in profiles):
            return "carried", "whole numbers too long to compute with"
        return "feature", ""
    if any(profile.dated for profile in profiles):
        return "carried", "dates"
    # Beside another source's classes, many numbers are a conflict and not many levels.
    profiles = [profile for profile in profiles if not profile.numeric]
    levels = len({level_key(level) for profile in profiles for level in profile.counts})
    count = sum(profile.count for profile in profiles)
    chosen = all(profile.categorical for profile in profiles)
    length = max(profile.words for profile in profiles)
    if not chosen and (length > 15 or (length > 5 and 2 * levels > count)):
        return "carried", "free text"
    singles = all(profile.distinct > 0.9 * profile.count for profile in profiles)
    many = levels > _MANY_LEVELS or not all(profile.counts for profile in profiles)
    if many or (singles and max(profile.count for profile in profiles) >= 12):
        return "carried", TOO_MANY
    return "feature", ""


def _by_name(name: str, profiles: Sequence[Profile]) -> tuple[str, str] | None:
    spelled = key(name)
    if _WEIGHTS.fullmatch(spelled) and all(p.numeric and p.low >= 0 for p in profiles):
        return "weight", "named like a sampling weight"
    if _DESIGN.fullmatch(spelled):
        return "carried", "part of a survey's design"
    if not all(profile.textual or profile.whole for profile in profiles):
        return None
    unique = all(profile.distinct == profile.count for profile in profiles)
    distinct = max(profile.distinct for profile in profiles)
    personal = _IDS.fullmatch(spelled) or _PERSONS.fullmatch(spelled)
    if not (personal or _names_an_id(name)):
        counter = _COUNTERS.fullmatch(spelled) and unique and all(map(_counts_rows, profiles))
        return ("id", "it numbers the rows") if counter else None
    if unique:
        return "id", "named like an id, and no value repeats"
    rows = max(profile.count for profile in profiles)
    # Three values in a thousand rows are classes, whatever they are called.
    if personal and (distinct >= 8 or (_names_an_id(name) and rows <= 6 * distinct)):
        return "group", "named like an id, and its values repeat"
    return ("carried", "named like a code") if distinct > 20 else None


def _counts_rows(profile: Profile) -> bool:
    return profile.textual or profile.series.is_monotonic_increasing
