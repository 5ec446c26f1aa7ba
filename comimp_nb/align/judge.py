"""The odds that two combined columns hold the same thing. Kinds of evidence add up as log odds."""

import math
from collections import Counter
from functools import cached_property
from itertools import islice, product

import numpy as np

from comimp_nb.align.company import Links, by_links, comparable
from comimp_nb.align.draft import Draft
from comimp_nb.align.evidence import NEVER, Evidence, Traits, by_gaps, by_values
from comimp_nb.align.likeness import Score, by_name, numbers_in, resemblance
from comimp_nb.align.profile import Profile
from comimp_nb.align.scales import rescaling
from comimp_nb.align.spelling import words
from comimp_nb.align.vocabulary import NEVER_AFFIXES, gist

# How many matched columns describe two sources, and how many others show what is usual in them.
_ANCHORS, _OTHERS = 20, 40
# Past this, two names look alike.
_LOOK = 0.3
_NO: Score = (NEVER, "")


def labels(draft: Draft, name: str) -> list[str]:
    labels = (draft.tables[source].labels.get(own) for source, own in draft.members[name].items())
    return list(dict.fromkeys(filter(None, labels)))


class Judge:
    """Weighs pairs of combined columns on their names, labels and values together."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._traits: dict[Profile, Traits] = {}
        self._values: dict[tuple[Profile, Profile], Evidence] = {}
        self.learn([])

    def learn(self, renamed: list[dict[str, str]]) -> None:
        """Take these groups of the sources' own names as matched."""
        self.renamed = renamed
        self._sources: dict[tuple[str, str], _TwoSources] = {}

    def values(self, ours: Profile, theirs: Profile) -> Evidence:
        if (ours, theirs) not in self._values:
            self._values[ours, theirs] = by_values(self.traits(ours), self.traits(theirs))
        return self._values[ours, theirs]

    def traits(self, profile: Profile) -> Traits:
        return self._traits.get(profile) or self._traits.setdefault(profile, Traits(profile))

    def odds(self, first: str, second: str, closely: bool) -> Score:
        """The log odds of a match, and the reason. Unless `closely`, the names must agree."""
        names, why = self._names(first, second)
        look = resemblance(first, second) if closely else None
        if names < 0.5 and look is None:
            return _NO
        pairs = [*product(*(self._profiles(name, 1 + closely) for name in (first, second)))]
        # No values could make up for such names, between sources that so rarely rename.
        if names < 0.5 and self._between(*pairs[0]).renaming + 5.5 * (look or 0) < -7:
            return _NO
        ours, theirs = max(pairs, key=lambda pair: self.values(*pair).apart)
        found = self.values(ours, theirs)
        # A survey that changes how it asks a question renumbers it, and keeps much of the label.
        numbers = numbers_in(first), numbers_in(second)
        if not found.how or (found.akin < 0 and all(numbers) and numbers[0] != numbers[1]):
            return _NO
        sources = self._between(ours, theirs)
        named = 16 * (names - 0.7) + (self.draft.recipe.target in (first, second))
        guessed = NEVER if look is None else sources.renaming + 5.5 * look - 0.7
        values, how = sources.values(ours, theirs) if closely else found.apart, found.how
        if values < 0 and names >= 0.5 and _other_unit(ours, theirs):
            values, how = 0.0, "the values agree after a change of unit"
        if not closely or max(named, guessed) + values < -6:
            return named + min(values, 2), f"{why}, and {how}"
        links, place = sources.links(ours, theirs), sources.place(ours, theirs)
        evidence = values + links - sources.usual(ours, theirs, values + links)
        # A column's logarithm has the same links and a like name, and only its values give it
        # away. So values that differ count thrice, unless the links and the place both agree.
        guessed += place + 2 * min(values + 0.5 + (place if links > 4 else 0), 0)
        odds = max(named, guessed) + evidence
        if names >= 0.5:
            return odds, f"{why}, and {how}"
        if look and look > _LOOK:
            return odds, f"the names look alike, and {how}"
        plain = self.traits(ours).plain or self.traits(theirs).plain
        if min(links, evidence) > 2 + plain:
            return odds, f"{how}, and they have the same links to the other columns"
        if plain:
            return min(odds, 0.0), how
        if place > 2:
            return odds, f"they have the same neighbours, and {how}"
        return odds, f"{how}, and no other column fits as well"

    def _between(self, ours: Profile, theirs: Profile) -> "_TwoSources":
        key = ours.source, theirs.source
        return self._sources.get(key) or self._sources.setdefault(key, _TwoSources(self, *key))

    def names_agree(self, first: str, second: str) -> bool:
        return self._names(first, second)[0] >= 0.5 or (resemblance(first, second) or 0) > _LOOK

    def _names(self, first: str, second: str) -> Score:
        names, why = by_name(first, second)
        for bare in ((self._bare(first), second), (first, self._bare(second))):
            if 0.9 * by_name(*bare)[0] > names:
                names, why = 0.9 * by_name(*bare)[0], "the names agree but for a prefix or suffix"
        ours, theirs = labels(self.draft, first)[:2], labels(self.draft, second)[:2]
        labelled = [by_name(a, b)[0] for a in (first, *ours) for b in (second, *theirs)][1:]
        if 0.95 * max(labelled, default=0) > names:
            return 0.95 * max(labelled), "the variable labels agree"
        return (0.8 * names if ours and theirs and labelled[-1] < 0.2 else names), why

    def _bare(self, name: str) -> str:
        """A name without the words that its source alone adds to most columns."""
        affixes = self._affixes[next(iter(self.draft.members[name]))]
        if affixes.isdisjoint(words(name)):
            return name
        return "_".join(word for word in words(name) if word not in affixes) or name

    @cached_property
    def _affixes(self) -> dict[str, set[str]]:
        heads = {s: table.frame.columns[:100].tolist() for s, table in self.draft.tables.items()}
        counts = {s: Counter(w for name in heads[s] for w in set(words(name))) for s in heads}
        total = sum(counts.values(), Counter[str]())
        added = {
            s: {word for word, n in own.items() if n == total[word] > max(2, len(heads[s]) / 2)}
            for s, own in counts.items()
        }
        return {s: {w for w in own if not gist(w) & NEVER_AFFIXES} for s, own in added.items()}

    def _profiles(self, name: str, most: int) -> list[Profile]:
        held = islice(self.draft.members[name].items(), most)
        return [self.draft.profile(source, own) for source, own in held]


def _other_unit(ours: Profile, theirs: Profile) -> bool:
    numeric = ours.numeric and theirs.numeric
    return numeric and any(rescaling(side.name, theirs, ours) for side in (ours, theirs))


class _TwoSources:
    """What the columns matched so far show about two sources."""

    def __init__(self, judge: Judge, first: str, second: str) -> None:
        self.judge, self.sources = judge, (first, second)
        self._links: dict[Profile, Links] = {}
        self._fits: dict[Profile, np.ndarray] = {}

    @cached_property
    def _shared(self) -> list[dict[str, str]]:
        first, second = self.sources
        matched = (*self.judge.renamed, *self.judge.draft.members.values())
        return [held for held in matched if first in held and second in held]

    @cached_property
    def anchors(self) -> list[tuple[Profile, Profile]]:
        """Some of the matched columns, in either source."""
        profile, (first, second) = self.judge.draft.profile, self.sources
        some = self._shared[:_ANCHORS]
        return [(profile(first, held[first]), profile(second, held[second])) for held in some]

    @cached_property
    def kinship(self) -> float:
        """The chance that a variable has one distribution in both."""
        found = [self.judge.values(*pair) for pair in self.anchors]
        ratios = np.exp(np.clip([one.akin - one.apart for one in found], -9, 9))
        share = 0.5
        for _ in range(3):
            share = (1 + (share * ratios / (share * ratios + 1 - share)).sum()) / (2 + len(ratios))
        return float(share)

    @cached_property
    def renaming(self) -> float:
        """The log odds that a given pair of their other columns is one variable.

        Between sources that name everything else alike, another name means another variable.
        """
        draft, (first, second) = self.judge.draft, self.sources
        alike = sum(first in held and second in held for held in draft.members.values())
        renamed = sum(first in held and second in held for held in self.judge.renamed)
        left = max(draft.tables[source].frame.shape[1] for source in self.sources) - alike - renamed
        share = (renamed + (1 + alike) ** -1.5) / (renamed + alike + 2)
        return math.log(2 * share / max(left, 2))

    def values(self, ours: Profile, theirs: Profile) -> float:
        found = self.judge.values(ours, theirs)
        akin = self.kinship * math.exp(found.akin + by_gaps(ours, theirs))
        return math.log(akin + (1 - self.kinship) * math.exp(found.apart))

    def links(self, ours: Profile, theirs: Profile) -> float:
        """The evidence of two columns' correlations with the matched ones."""
        if not (self._ordered and comparable(ours) and comparable(theirs)):
            return 0.0
        first, second = self._correlations(ours, 0), self._correlations(theirs, 1)
        drift = 0.03 + 0.15 * (1 - self.kinship)
        evidence = by_links(first, second, drift)
        if ours.distinct == 2 and not self._same_order(ours, theirs):
            evidence = max(evidence, by_links(first, (-second[0], second[1]), drift)) - 0.7
        # A close relative of a column has its links too, so they can only say so much.
        return 3 * math.asinh(evidence / 3)

    def place(self, ours: Profile, theirs: Profile) -> float:
        """The evidence of standing next to the same columns, if the sources keep one order."""
        here = self._places[0][ours.name], self._places[1][theirs.name]
        matched = self._matched_places
        beside = sum((here[0] + step, here[1] + step) in matched for step in (-1, 1))
        return beside * self._orderliness

    def usual(self, ours: Profile, theirs: Profile, evidence: float) -> float:
        """How much of the `evidence` other columns of these sources would have given too."""
        rivals = np.concatenate([self._rivals(ours, theirs, 1), self._rivals(theirs, ours, 0)])
        return math.log1p(np.exp(np.minimum(rivals, evidence)).sum() / (len(rivals) + 2))

    def _rivals(self, own: Profile, partner: Profile, side: int) -> np.ndarray:
        """The evidence for joining a column to the others beside `partner`, on its `side`."""
        others = self._columns[side]
        if own not in self._fits:
            pairs = [(own, other) if side else (other, own) for other in others]
            odds = ((self.values(*pair), pair) for pair in pairs)
            fits = [values + self.links(*pair) if values > 0 else NEVER for values, pair in odds]
            self._fits[own] = np.array(fits)
        return self._fits[own][[other is not partner for other in others]]

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        names = (self.judge.draft.tables[source].frame.columns for source in self.sources)
        return [{name: place for place, name in enumerate(own.tolist())} for own in names]

    @cached_property
    def _matched_places(self) -> set[tuple[int, int]]:
        (first, second), (ours, theirs) = self.sources, self._places
        return {(ours[held[first]], theirs[held[second]]) for held in self._shared}

    @cached_property
    def _orderliness(self) -> float:
        if (count := len(self._matched_places)) < 3:
            return 0.0
        kept = max(np.corrcoef(np.array(list(self._matched_places)).T)[0, 1], 0)
        return float(1.6 * kept**2 * (count - 1) / count)

    @cached_property
    def _columns(self) -> list[list[Profile]]:
        draft = self.judge.draft
        names = {source: draft.tables[source].frame.columns[:_OTHERS] for source in self.sources}
        return [[draft.profile(s, n) for n in names[s] if draft.combined(s, n)] for s in names]

    @cached_property
    def _ordered(self) -> list[tuple[Profile, Profile]]:
        both = (pair for pair in self.anchors if all(map(comparable, pair)))
        return [pair for pair in both if self._same_order(*pair)]

    def _same_order(self, ours: Profile, theirs: Profile) -> bool:
        if ours.numeric and theirs.numeric:
            return True
        return self.judge.traits(ours).levels.keys() == self.judge.traits(theirs).levels.keys()

    def _correlations(self, profile: Profile, side: int) -> Links:
        if profile not in self._links:
            others = [pair[side] for pair in self._ordered]
            links, noise = self.judge.draft.company.links(profile, others)
            links[[other is profile for other in others]] = np.nan
            self._links[profile] = links, noise
        return self._links[profile]
