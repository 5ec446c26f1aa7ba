"""Likely matches: columns under different names that probably hold the same thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

from comimp_nb.align.draft import Draft
from comimp_nb.align.likeness import (
    UNLIKE,
    Score,
    by_name,
    by_values,
    characteristic,
    indistinguishable,
    numbers_in,
    resemblance,
)
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import words
from comimp_nb.align.units import split_unit
from comimp_nb.align.vocabulary import FILLER, concepts
from comimp_nb.recipe import line

_LIKELY = 0.64
# With a rival this close, neither is proposed.
_MARGIN = 0.02
# Up to this many columns every pair is compared; past it, only those with a rare clue in common.
_FEW = 100
_RARE = 24
_NEIGHBOURS = 300
_LOOKS_ALIKE = 0.55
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
    judge = _Judge(draft)
    groups = _Groups(draft, loose)
    candidates = _candidates(draft, loose)
    groups.join_best({pair: judge.score(*pair) for pair in candidates})
    # Between sources that name everything else alike, another name means another variable.
    rest = [pair for pair in candidates if groups.open(*pair)]
    alike = [pair for pair in rest if (resemblance(*pair) or 0) >= _LOOKS_ALIKE]
    if (
        groups.why
        or sum(len(held) == 1 for held in members.values()) > 0.8 * len(members)
        or len({pair[0] for pair in alike if len(alike) > 2 and judge.by_look(*pair)[0]}) > 2
    ):
        groups.join_best({pair: judge.by_look(*pair) for pair in rest})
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


class _Judge:
    """Scores pairs of combined columns on their names, labels and values together."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._kinship: dict[tuple[str, str], bool] = {}

    def score(self, first: str, second: str) -> Score:
        names, why = self._names(first, second)
        if names < 0.3:
            return UNLIKE
        pairs = [
            (a, b) for a in _profiles(self.draft, first) for b in _profiles(self.draft, second)
        ]
        (values, how), ours, theirs = max(((by_values(*p), *p) for p in pairs), key=lambda x: x[0])
        # A survey that changes how it asks a question renumbers it, and keeps much of the label.
        if not how or (values < 0.7 and numbers_in(first) != numbers_in(second)):
            return UNLIKE
        confidence = 0.7 * names + 0.3 * values
        if self.draft.recipe.target in (first, second):
            confidence += 0.05
        elif values < 0.5 and ours.numeric and theirs.numeric and self._akin(ours, theirs):
            confidence -= 0.15
        return min(confidence, 0.99), f"{why}, and {how}"

    def _names(self, first: str, second: str) -> Score:
        names, why = by_name(first, second)
        ours, theirs = _labels(self.draft, first)[:2], _labels(self.draft, second)[:2]
        labelled = [by_name(a, b)[0] for a in (first, *ours) for b in (second, *theirs)][1:]
        if 0.95 * max(labelled, default=0) > names:
            return 0.95 * max(labelled), "the variable labels agree"
        return (0.8 * names if ours and theirs and labelled[-1] < 0.2 else names), why

    def by_look(self, first: str, second: str) -> Score:
        """Match on values, if the names look alike or no other column has such values."""
        if (look := resemblance(first, second)) is None:
            return UNLIKE
        ours, theirs = (_profiles(self.draft, name)[0] for name in (first, second))
        if ours.numeric != theirs.numeric or (values := by_values(ours, theirs)[0]) < 0.5:
            return UNLIKE
        same = indistinguishable(ours, theirs) if ours.numeric else values > 0.85
        if not (same or (look >= 0.8 and values > 0.7)):
            return UNLIKE
        confidence = 0.54 + 0.14 * look + 0.08 * values
        if look >= (_LOOKS_ALIKE if min(ours.distinct, theirs.distinct) > 2 else 0.7):
            return max(confidence, _LIKELY), "the names look alike, and so do the values"
        if values > 0.6 and self._only_one(ours, theirs) and self._only_one(theirs, ours):
            return max(confidence, _LIKELY + 0.02 * values), "no other columns have such values"
        return UNLIKE

    def _only_one(self, own: Profile, other: Profile) -> bool:
        """Whether no other column in the source of `own` is like `other`."""
        names = self.draft.tables[own.source].frame.columns.tolist()
        if len(names) > _NEIGHBOURS or not characteristic(own):
            return False
        kept = (
            name for name in names if name != own.name and self.draft.combined(own.source, name)
        )
        rivals = (self.draft.profile(own.source, name) for name in kept)
        return not any(
            indistinguishable(rival, other) if own.numeric else by_values(rival, other)[0] > 0.7
            for rival in rivals
            if rival.numeric == own.numeric and rival.form != "empty"
        )

    def _akin(self, ours: Profile, theirs: Profile) -> bool:
        """Whether two sources' common columns have alike values, as any true match then should."""
        sources = ours.source, theirs.source
        if sources not in self._kinship:
            shared = (held for held in self.draft.members.values() if held.keys() >= {*sources})
            pairs = ([self.draft.profile(s, held[s]) for s in sources] for held in shared)
            varied = (p for p in pairs if all(side.numeric and side.distinct > 5 for side in p))
            scores = sorted(by_values(*pair)[0] for pair in islice(varied, 12))
            self._kinship[sources] = len(scores) >= 2 and scores[len(scores) // 4] > 0.7
        return self._kinship[sources]


def _profiles(draft: Draft, name: str) -> list[Profile]:
    return [draft.profile(source, own) for source, own in islice(draft.members[name].items(), 3)]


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
                scores[pair] = (0.6 + 0.2 * values, f"they have the same neighbours, and {how}")
    return scores
