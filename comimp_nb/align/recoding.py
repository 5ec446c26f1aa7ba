"""Which of one source's codes stands for which of another's."""

from typing import Any

import numpy as np

from comimp_nb.align.company import comparable
from comimp_nb.align.draft import Draft, answer
from comimp_nb.align.levels import likely_pairs, meanings
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import number, token
from comimp_nb.findings import Answer


def values_of(profile: Profile) -> list[Any]:
    """A column's few values in their order, with no before yes."""
    if profile.form == "boolean":
        return [level == "true" for level in sorted(profile.counts)]
    if profile.numeric:
        values = [number(level) for level in profile.counts]
        return [0, -1] if values == [-1, 0] else values  # Access writes yes as -1
    if profile.ordered and profile.distinct > 2:
        return list(profile.counts)
    meaning = meanings(list(profile.counts))
    return sorted(profile.counts, key=meaning.__getitem__)


def vouched(draft: Draft, profile: Profile) -> bool:
    """Whether the recipe says that all the values are meant as written."""
    return bool(real := draft.real(profile)) and profile.counts.keys() <= real


def common_ends(profile: Profile, least: int) -> bool:
    """Whether the end values are frequent enough that another source would have had them too."""
    counts = list(profile.counts.values())
    return min(counts[0], counts[-1]) >= max(least, 0.05 * sum(counts))


def mappings(
    draft: Draft, name: str, profile: Profile, usual: Profile
) -> tuple[list[Answer], list[Answer]]:
    """Ways to read our values as theirs: those with some evidence, and those that are guesses."""

    def reading(pairs: dict[str, Any]) -> Answer:
        said = ", ".join(f"{old!r} as {new!r}" for old, new in list(pairs.items())[:4])
        return answer(f"In {profile.source!r}, read {said}", draft.recoding(profile, pairs))

    ours, theirs = list(map(token, values_of(profile))), values_of(usual)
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
    votes = links_agree(draft, name, profile, usual)
    agreement = votes.mean() if len(votes) else 0
    if [-1, 0] in ([profile.low, profile.high], [usual.low, usual.high]):
        agreement = -agreement  # its values were listed from the higher
    if agreement < -0.5:
        return [swapped], [same]
    if agreement > 0.5 or not (profile.textual or usual.textual):
        return [same], [swapped]
    return [], [same, swapped]


def links_agree(
    draft: Draft, name: str, first: Profile, second: Profile, strict: bool = False
) -> np.ndarray:
    """1 for each shared column that goes with the higher code alike in both sources, -1 if not.

    A vote needs a clear link in both. A `strict` one needs a clearer, and like values in both.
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
    if strict:
        pairs = [[a, b] for a, b in pairs if abs(a.size - b.size) < 0.5 * min(a.spread, b.spread)]
    if not pairs or not (comparable(first) and comparable(second)):
        return np.empty(0)
    (ours, our_noise), (theirs, their_noise) = (
        draft.company.links(side, [pair[place] for pair in pairs])
        for place, side in enumerate((first, second))
    )
    errors = 5 if strict else 3
    telling = (ours**2 > errors**2 * our_noise) & (theirs**2 > errors**2 * their_noise)
    return np.sign(ours * theirs)[telling]
