"""The confidence that two combined columns hold the same thing."""

from itertools import islice

from comimp_nb.align.company import Company, comparable, same_share
from comimp_nb.align.draft import Draft
from comimp_nb.align.likeness import (
    UNLIKE,
    Score,
    by_name,
    by_values,
    characteristic,
    contradictory,
    indistinguishable,
    numbers_in,
    resemblance,
)
from comimp_nb.align.profile import Profile
from comimp_nb.align.scales import rescaling

LIKELY = 0.64
LOOKS_ALIKE = 0.55
# Sources are akin, drawn from one population, if this share of their columns agree.
_AKIN = 0.7
# In a wider source some other column is always alike.
_NEIGHBOURS = 300


def labels(draft: Draft, name: str) -> list[str]:
    labels = (draft.tables[source].labels.get(own) for source, own in draft.members[name].items())
    return list(dict.fromkeys(filter(None, labels)))


class Judge:
    """Scores pairs of combined columns on their names, labels and values together."""

    def __init__(self, draft: Draft, matched: list[dict[str, str]]) -> None:
        self.draft, self._matched = draft, matched
        self._company = Company()
        self._shared: dict[tuple[str, str], list[list[Profile]]] = {}
        self._kinships: dict[tuple[str, str], float] = {}

    def score(self, first: str, second: str) -> Score:
        names, why = self._names(first, second)
        if names < 0.3:
            return UNLIKE
        pairs = [
            (a, b)
            for a in some_profiles(self.draft, first)
            for b in some_profiles(self.draft, second)
        ]
        (values, how), ours, theirs = max(((by_values(*p), *p) for p in pairs), key=lambda x: x[0])
        # A survey that changes how it asks a question renumbers it, and keeps much of the label.
        if not how or (values < 0.7 and numbers_in(first) != numbers_in(second)):
            return UNLIKE
        confidence = 0.7 * names + 0.3 * values
        if self.draft.recipe.target in (first, second):
            confidence += 0.05
        elif (
            values < 0.5 and ours.numeric and theirs.numeric and self._kinship(ours, theirs) > _AKIN
        ):
            confidence -= 0.15
        return min(confidence, 0.99), f"{why}, and {how}"

    def _names(self, first: str, second: str) -> Score:
        names, why = by_name(first, second)
        ours, theirs = labels(self.draft, first)[:2], labels(self.draft, second)[:2]
        labelled = [by_name(a, b)[0] for a in (first, *ours) for b in (second, *theirs)][1:]
        if 0.95 * max(labelled, default=0) > names:
            return 0.95 * max(labelled), "the variable labels agree"
        return (0.8 * names if ours and theirs and labelled[-1] < 0.2 else names), why

    def by_look(self, first: str, second: str) -> Score:
        """Match on values, if the names look alike or no other column has such values."""
        if (look := resemblance(first, second)) is None:
            return UNLIKE
        ours, theirs = (some_profiles(self.draft, name)[0] for name in (first, second))
        if ours.numeric != theirs.numeric or (values := by_values(ours, theirs)[0]) < 0.5:
            return UNLIKE
        same = indistinguishable(ours, theirs)
        if not (same or (look >= 0.8 and values > 0.7)):
            return UNLIKE
        confidence = 0.54 + 0.14 * look + 0.08 * values
        kinship = self._kinship(ours, theirs)
        coarse = min(ours.distinct, theirs.distinct) <= 2
        if look >= LOOKS_ALIKE + 0.15 * coarse - 0.15 * (kinship > _AKIN):
            return max(confidence, LIKELY), "the names look alike, and so do the values"
        # Between populations that differ, a column with the same distribution is a coincidence.
        if ours.numeric and (kinship < 0.5 or (self._agreement(ours, theirs) or 0) < 0):
            return UNLIKE
        if all(
            characteristic(own, kinship > _AKIN) and self._only_one(own, other)
            for own, other in ((ours, theirs), (theirs, ours))
        ):
            return max(confidence, LIKELY + 0.02 * values), "no other columns have such values"
        return UNLIKE

    def by_company(self, first: str, second: str) -> Score:
        """Match on values that agree and have the same links to the columns already matched."""
        ours, theirs = (some_profiles(self.draft, name)[0] for name in (first, second))
        if not (comparable(ours) and comparable(theirs)) or contradictory(first, second):
            return UNLIKE
        if 2 in (ours.distinct, theirs.distinct):
            same = ours.distinct == theirs.distinct and same_share(ours, theirs)
            same = same and not (
                ours.textual and theirs.textual and by_values(ours, theirs)[0] < 0.5
            )
        else:
            same = indistinguishable(ours, theirs) or rescaling(first, theirs, ours) is not None
        fit = self._agreement(ours, theirs) if same else None
        if fit is None or fit < 0:
            return UNLIKE
        confidence = LIKELY + 0.1 * fit + 0.1 * (resemblance(first, second) or 0)
        return confidence, "the values are alike, and so are their links to the other columns"

    def _agreement(self, ours: Profile, theirs: Profile) -> float | None:
        return self._company.agreement(ours, theirs, self._matched_pairs(ours, theirs))

    def _matched_pairs(self, ours: Profile, theirs: Profile) -> list[list[Profile]]:
        """Some ordered columns that are already matched between the sources of these two."""
        sources = ours.source, theirs.source
        if sources not in self._shared:
            shared = (held for held in self._matched if held.keys() >= {*sources})
            pairs = ([self.draft.profile(s, held[s]) for s in sources] for held in shared)
            ordered = (pair for pair in pairs if all(map(comparable, pair)))
            self._shared[sources] = list(islice(ordered, 20))
        return self._shared[sources]

    def _only_one(self, own: Profile, other: Profile) -> bool:
        """Whether no other column in the source of `own` is like `other`."""
        names = self.draft.tables[own.source].frame.columns
        if len(names) > _NEIGHBOURS:
            return False
        kept = (
            name for name in names if name != own.name and self.draft.combined(own.source, name)
        )
        return not any(indistinguishable(self.draft.profile(own.source, n), other) for n in kept)

    def _kinship(self, ours: Profile, theirs: Profile) -> float:
        """The share of two sources' matched columns that agree in distribution; 0.5 if unknown."""
        sources = ours.source, theirs.source
        if sources not in self._kinships:
            pairs = self._matched_pairs(ours, theirs)
            varied = (p for p in pairs if all(side.numeric and side.distinct > 2 for side in p))
            same = [indistinguishable(*pair) for pair in islice(varied, 12)]
            self._kinships[sources] = sum(same) / len(same) if len(same) > 1 else 0.5
        return self._kinships[sources]


def some_profiles(draft: Draft, name: str) -> list[Profile]:
    return [draft.profile(source, own) for source, own in islice(draft.members[name].items(), 3)]
