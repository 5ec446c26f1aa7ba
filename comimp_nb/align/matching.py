"""Likely matches: columns under different names that probably hold the same thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from comimp_nb.align.draft import Draft
from comimp_nb.align.judge import LIKELY, LOOKS_ALIKE, Judge, labels, some_profiles
from comimp_nb.align.likeness import (
    Score,
    by_values,
    numbers_in,
    resemblance,
)
from comimp_nb.align.spelling import words
from comimp_nb.align.units import split_unit
from comimp_nb.align.vocabulary import FILLER, concepts
from comimp_nb.recipe import line

# With a rival this close, neither is proposed.
_MARGIN = 0.02
# Up to this many columns every pair is compared; past it, only those with a rare clue in common.
_FEW = 100
_RARE = 24
_LONG_NUMBER = re.compile(r"[1-9]\d{2,17}")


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
    judge = Judge(draft, list(members.values()))
    groups = _Groups(draft, loose)
    candidates = _candidates(draft, loose)
    groups.join_best({pair: judge.score(*pair) for pair in candidates})
    judge = Judge(draft, [*groups.joined(), *members.values()])
    rest = [pair for pair in candidates if groups.open(*pair)]
    if groups.why or _renaming(judge, rest):
        groups.join_best({pair: judge.by_look(*pair) for pair in rest})
        judge = Judge(draft, [*groups.joined(), *members.values()])
        rest = [pair for pair in rest if groups.open(*pair) and len(loose) <= _FEW]
        groups.join_best({pair: judge.by_company(*pair) for pair in rest})
    groups.join_best(_by_position(draft, groups))
    return tuple(groups.proposals())


def _renaming(judge: Judge, pairs: list[tuple[str, str]]) -> bool:
    """Whether the sources seem to name things differently, though no two names were matched.

    Between sources that name everything else alike, another name means another variable.
    """
    members = judge.draft.members
    if sum(len(held) == 1 for held in members.values()) > 0.8 * len(members):
        return True
    alike = [pair for pair in pairs if (resemblance(*pair) or 0) >= LOOKS_ALIKE]
    varied = (pair for pair in alike if some_profiles(judge.draft, pair[0])[0].distinct > 7)
    return len({pair[0] for pair in varied if judge.by_look(*pair)[0]}) > 1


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
    if len(loose) > _FEW and not any(table.labels for table in draft.tables.values()):
        # gene_4711 can only match a name with that number in it.
        numbers = {name: tuple(map(int, _LONG_NUMBER.findall(name))) for name in loose}
        often = Counter(numbers.values())
        loose = [name for name in loose if not numbers[name] or often[numbers[name]] > 1]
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
    for text in (name, *labels(draft, name)):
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


class _Groups:
    """Combined columns, gathered into groups in which no source appears twice."""

    def __init__(self, draft: Draft, loose: list[str]) -> None:
        self.draft = draft
        self.group = {name: [name] for name in loose}
        self.why: dict[str, Score] = {}

    def sources(self, name: str) -> set[str]:
        return {source for member in self.group[name] for source in self.draft.members[member]}

    def joined(self) -> list[dict[str, str]]:
        """The sources' own names in each group of more than one combined column."""
        groups = dict.fromkeys(tuple(self.group[name]) for name in self.why)
        members = self.draft.members
        return [{s: own for name in group for s, own in members[name].items()} for group in groups]

    def open(self, first: str, second: str) -> bool:
        return self.sources(first).isdisjoint(self.sources(second))

    def join_best(self, scores: dict[tuple[str, str], Score]) -> None:
        near = {pair: score for pair, score in scores.items() if score[0] >= LIKELY - _MARGIN}
        partners = defaultdict(list)
        for (first, second), (confidence, _) in near.items():
            partners[first].append((second, confidence))
            partners[second].append((first, confidence))
        for pair in sorted(near, key=lambda pair: -near[pair][0]):
            confidence = near[pair][0]
            if confidence < LIKELY or not self.open(*pair):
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
    for between in slots.values():
        for pair in combinations(dict.fromkeys(between), 2):
            first, second = (some_profiles(draft, name)[0] for name in pair)
            if groups.open(*pair) and min(first.distinct, second.distinct) > 2:
                values, how = by_values(first, second)
                scores[pair] = (0.6 + 0.2 * values, f"they have the same neighbours, and {how}")
    return scores
