"""Likely matches: columns under different names that probably hold the same thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from comimp_nb.align.draft import Draft
from comimp_nb.align.judge import Judge, labels
from comimp_nb.align.likeness import Score, numbers_in
from comimp_nb.align.spelling import words
from comimp_nb.align.units import split_unit
from comimp_nb.align.vocabulary import FILLER, concepts
from comimp_nb.recipe import line

# The chance that a match must have, round by round. Sure matches help to judge the others.
_ROUNDS = (0.95, 0.9, 0.8, 0.7, 0.62)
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


def proposals(draft: Draft) -> tuple[Proposal, ...]:
    """Join combined columns that no source has both of, best pairs first."""
    members = draft.members
    loose = [name for name in members if len(members[name]) < len(draft.tables)]
    loose = [name for name in loose if not _settled(draft, name)]
    judge, groups = Judge(draft), _Groups(draft, loose)
    known, chances = None, {}  # pairs are judged again only after a round that joined some
    for least in _ROUNDS:
        if known != (joined := groups.joined()):
            known = joined
            judge.learn(joined)
            renaming = len(joined) > 2 or len(loose) == len(members)
            few = groups.open_pairs(_affordable(draft, renaming))
            pairs = few if few is not None else () if joined else _with_clues(draft, loose)
            chances = groups.chances({pair: judge.odds(*pair, few is not None) for pair in pairs})
        groups.join(chances, least if few is not None else _ROUNDS[-1])
    # Where all other names agree, one pair with like values is as likely a coincidence.
    if len(groups.why) == 2 and len(loose) < len(members) and not judge.names_agree(*groups.why):
        return ()
    return tuple(groups.proposals())


def _affordable(draft: Draft, renaming: bool) -> int:
    """How many pairs may all be compared closely. Past it, a pair needs a rare clue in common."""
    if len(draft.tables) == 2:
        return 10_000 if renaming else 2_500
    # Every two sources must be studied afresh, which is slow if they are wide.
    return 2_500 if len(draft.members) <= 150 else 100


def _settled(draft: Draft, name: str) -> bool:
    """Whether the recipe refused a match for this column, or set it apart under a new name."""
    named = {own: draft.rule(source, own).name for source, own in draft.members[name].items()}
    if name == draft.recipe.target:
        return False
    return any(own == given for own, given in named.items()) or all(named.values())


def _with_clues(draft: Draft, loose: list[str]) -> list[tuple[str, str]]:
    """Pairs worth scoring, in a number that grows with the columns and not with their square."""
    if not any(table.labels for table in draft.tables.values()):
        # gene_4711 can only match a name with that number in it.
        numbers = {name: tuple(map(int, _LONG_NUMBER.findall(name))) for name in loose}
        often = Counter(numbers.values())
        loose = [name for name in loose if not numbers[name] or often[numbers[name]] > 1]
    buckets = defaultdict(list)
    for name in loose:
        for clue in _clues(draft, name):
            buckets[clue].append(name)
    pairs = (
        (first, second)
        for names in buckets.values()
        if len(names) <= _RARE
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

    def open_pairs(self, most: int) -> list[tuple[str, str]] | None:
        """The pairs of columns that could still be joined, unless there are more than `most`."""
        held = defaultdict(list)
        for name, group in self.group.items():
            sources = self.sources(name) if group[1:] else self.draft.members[name]
            held[frozenset(sources)].append(name)
        pairs: list[tuple[str, str]] = []
        for ours, theirs in combinations(held, 2):
            if ours.isdisjoint(theirs):
                if len(pairs) + len(held[ours]) * len(held[theirs]) > most:
                    return None
                pairs += product(held[ours], held[theirs])
        return pairs

    def chances(self, odds: dict[tuple[str, str], Score]) -> dict[tuple[str, str], Score]:
        """Turn log odds into chances, given that a column has one partner at most in a source."""
        best: dict[frozenset[str], tuple[str, str]] = {}
        for pair in sorted((pair for pair in odds if odds[pair][0] > -4), key=odds.__getitem__):
            best[frozenset(self.group[name][0] for name in pair)] = pair
        pairs = list(best.values())
        if not pairs:
            return {}
        seats: dict[tuple[str, str], int] = {}
        claims = [
            (2 * place + end, seats.setdefault((self.group[pair[end]][0], source), len(seats)))
            for place, pair in enumerate(pairs)
            for end in (0, 1)
            for source in self.sources(pair[1 - end])
        ]
        shares = _shared_out(np.exp([odds[pair][0] for pair in pairs]), claims)
        return {
            pair: (float(share), odds[pair][1]) for pair, share in zip(pairs, shares, strict=True)
        }

    def join(self, chances: dict[tuple[str, str], Score], least: float) -> None:
        for pair in sorted(chances, key=lambda pair: -chances[pair][0]):
            if chances[pair][0] >= least and self.open(*pair):
                joined = self.group[pair[0]] + self.group[pair[1]]
                self.group.update(dict.fromkeys(joined, joined))
                self.why.update({name: chances[pair] for name in pair if name not in self.why})

    def proposals(self) -> Iterator[Proposal]:
        order = {name: place for place, name in enumerate(self.group)}
        for name in sorted(self.why, key=order.__getitem__):
            group = self.group[name]
            target = self.draft.recipe.target
            combined = target if target in group else min(group, key=order.__getitem__)
            if combined is not None and name != combined:
                confidence, reason = self.why[name]
                for source, own in self.draft.members[name].items():
                    yield Proposal(source, own, combined, round(min(confidence, 0.99), 2), reason)


def _shared_out(odds: np.ndarray, claims: list[tuple[int, int]]) -> np.ndarray:
    """Each pair's chance when pairs compete for seats, by belief propagation.

    A claim is an end of a pair, numbered 2 * pair + side, and a seat that it needs.
    """
    ends, seats = np.array(claims).T
    room = np.ones(2 * len(odds))
    for _ in range(20):
        # An end bids what its pair is worth, given the room that is left at the other end.
        bids = (odds[:, None] * room.reshape(-1, 2)[:, ::-1]).ravel()[ends]
        rivals = np.zeros(len(room))
        np.maximum.at(rivals, ends, np.bincount(seats, bids)[seats] - bids)
        room = 1 / (1 + rivals)
    ours, theirs = room.reshape(-1, 2).T
    return 1 - 1 / (1 + odds * ours * theirs)
