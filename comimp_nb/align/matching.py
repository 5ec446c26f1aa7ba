"""Likely matches: columns under different names that probably hold the same thing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from comimp_nb.align.draft import Draft
from comimp_nb.align.likeness import UNLIKE, Score, by_name, by_values, numbers_in
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import words
from comimp_nb.align.units import split_unit
from comimp_nb.align.vocabulary import FILLER, concepts
from comimp_nb.recipe import line

_LIKELY = 0.64
# With a rival this close, neither is proposed.
_MARGIN = 0.02
# Up to this many columns every pair is compared; past it, only those with a rare clue in common.
_FEW = 60
_RARE = 24


@dataclass(frozen=True)
class Proposal:
    """A likely match: the column `name` of `source` probably belongs in `combined`."""

    source: str
    name: str
    combined: str
    confidence: float
    reason: str

    @property
    def path(self) -> tuple[str, ...]:
        return ("source", self.source, self.name, "name")

    @property
    def lines(self) -> str:
        """The recipe lines that accept it."""
        return line(self.path, self.combined)

    @property
    def rejection(self) -> str:
        """The recipe lines that refuse it."""
        return line(self.path, self.name)


def proposals(draft: Draft) -> tuple[Proposal, ...]:
    """Join combined columns that no source has both of, best pairs first."""
    members = draft.members
    loose = [name for name in members if len(members[name]) < len(draft.tables)]
    loose = [name for name in loose if not _settled(draft, name)]
    scores = {pair: _score(draft, *pair) for pair in _candidates(draft, loose)}
    groups = _Groups(draft, loose)
    groups.join_best(scores)
    groups.join_best(_by_position(draft, groups))
    return tuple(groups.proposals())


def _settled(draft: Draft, name: str) -> bool:
    """Whether the recipe refused a match for this column, or set it apart under a new name."""
    named = {own: draft.rule(source, own).name for source, own in draft.members[name].items()}
    if name == draft.recipe.target:
        return False
    return any(own == given for own, given in named.items()) or all(named.values())


def _candidates(draft: Draft, loose: list[str]) -> list[tuple[str, str]]:
    """Pairs worth scoring, in a number that grows with the columns and not with their square."""
    if len({tuple(draft.members[name]) for name in loose}) < 2:
        return []
    buckets = defaultdict(list)
    for name in loose:
        for clue in _clues(draft, name) if len(loose) > _FEW else [""]:
            buckets[clue].append(name)
    pairs = (
        (first, second)
        for names in buckets.values()
        if len(names) <= (_RARE if len(loose) > _FEW else _FEW)
        for first, second in combinations(names, 2)
        if draft.members[first].keys().isdisjoint(draft.members[second])
    )
    return list(dict.fromkeys(pairs))


def _clues(draft: Draft, name: str) -> list[object]:
    clues: list[object] = []
    for text in (name, *_labels(draft, name)):
        stem = split_unit(text)[0]
        said = [word for word in concepts(stem) if not word.isdecimal()]
        starts = {word[:3] for word in (*said, *words(stem)) if word.isalpha()} - FILLER
        outline = "".join(c for c in "".join(said)[1:] if c not in "aeiou")[:2]
        initials = "".join(word[0] for word in words(stem))[:3]
        marks = [*sorted(starts), *said, " ".join(sorted(said)), initials]
        marks += [said[0][0] + outline] if said else []
        numbers = numbers_in(stem)
        clues += [(numbers, mark) for mark in marks]
    return list(dict.fromkeys(clues))


def _labels(draft: Draft, name: str) -> list[str]:
    labels = (draft.tables[source].labels.get(own) for source, own in draft.members[name].items())
    return list(dict.fromkeys(filter(None, labels)))


def _score(draft: Draft, first: str, second: str) -> Score:
    names, why = by_name(first, second)
    ours, theirs = _labels(draft, first)[:2], _labels(draft, second)[:2]
    labelled = [by_name(a, b)[0] for a in (first, *ours) for b in (second, *theirs)][1:]
    if by_label := 0.95 * max(labelled, default=0) > names:
        names, why = 0.95 * max(labelled), "the variable labels agree"
    elif ours and theirs and labelled[-1] < 0.2:
        names *= 0.8
    if names < 0.15 and not _may_share_levels(draft, first, second):
        return UNLIKE
    values, how = max(
        by_values(a, b) for a in _profiles(draft, first) for b in _profiles(draft, second)
    )
    # A survey that changes how it asks a question renumbers it, and keeps much of the label.
    if not how or (by_label and values < 0.5 and numbers_in(first) != numbers_in(second)):
        return UNLIKE
    if names < 0.15:
        # Two unrelated names over one distinctive set of levels.
        return (0.66, "they have the same levels") if values > 0.95 else UNLIKE
    eager = 0.05 if draft.recipe.target in (first, second) else 0.0
    return min(0.7 * names + 0.3 * values + eager, 0.99), f"{why}, and {how}"


def _profiles(draft: Draft, name: str) -> list[Profile]:
    return [draft.profile(source, own) for source, own in list(draft.members[name].items())[:3]]


def _may_share_levels(draft: Draft, *names: str) -> bool:
    """Whether levels alone could identify these columns: words that no neighbour of them uses."""
    for name in names:
        source, own = next(iter(draft.members[name].items()))
        if not draft.profile(source, own).textual or not draft.has_own_levels(source, own):
            return False
    return True


class _Groups:
    """Combined columns, gathered into groups in which no source appears twice."""

    def __init__(self, draft: Draft, loose: list[str]) -> None:
        self.draft = draft
        self.group = {name: [name] for name in loose}
        self.why: dict[str, Score] = {}

    def sources(self, name: str) -> set[str]:
        return {source for member in self.group[name] for source in self.draft.members[member]}

    def open(self, first: str, second: str) -> bool:
        return self.sources(first).isdisjoint(self.sources(second))

    def join_best(self, scores: dict[tuple[str, str], Score]) -> None:
        near = {pair: score for pair, score in scores.items() if score[0] >= _LIKELY - _MARGIN}
        partners = defaultdict(list)
        for (first, second), (confidence, _) in near.items():
            partners[first].append((second, confidence))
            partners[second].append((first, confidence))
        for pair in sorted(near, key=lambda pair: -near[pair][0]):
            confidence = near[pair][0]
            if confidence < _LIKELY or not self.open(*pair):
                continue
            rivalled = any(
                abs(confidence - other) < _MARGIN
                and rival != chosen
                and self.open(name, rival)
                and not self.open(chosen, rival)
                and rival not in self.group[chosen]
                for name, chosen in (pair, pair[::-1])
                for rival, other in partners[name]
            )
            if not rivalled:
                joined = self.group[pair[0]] + self.group[pair[1]]
                self.group.update(dict.fromkeys(joined, joined))
                self.why.update({name: near[pair] for name in pair if name not in self.why})

    def proposals(self) -> Iterator[Proposal]:
        order = {name: place for place, name in enumerate(self.group)}
        for name in sorted(self.why, key=order.__getitem__):
            group = self.group[name]
            target = self.draft.recipe.target
            combined = target if target in group else min(group, key=order.__getitem__)
            if combined is not None and name != combined:
                confidence, reason = self.why[name]
                for source, own in self.draft.members[name].items():
                    yield Proposal(source, own, combined, round(confidence, 2), reason)


def _by_position(draft: Draft, groups: _Groups) -> dict[tuple[str, str], Score]:
    """Pair the columns that sit between the same two neighbours, both of which were renamed."""
    if not groups.why:
        return {}
    slots = defaultdict(list)
    for names in draft.holders.values():
        for before, name, after in zip(names, names[1:], names[2:], strict=False):
            if name in groups.group and before in groups.why and after in groups.why:
                slots[groups.group[before][0], groups.group[after][0]].append(name)
    scores = {}
    for names in slots.values():
        for pair in combinations(dict.fromkeys(names), 2):
            first, second = (_profiles(draft, name)[0] for name in pair)
            if groups.open(*pair) and min(first.distinct, second.distinct) > 2:
                values, how = by_values(first, second)
                scores[pair] = (0.52 + 0.25 * values, f"they have the same neighbours, and {how}")
    return scores
