"""What a plan leaves to the user: its proposed matches and its conflicts, in one form."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from comimp_nb.align import Plan
from comimp_nb.recipe.recipe import keys_of

#: Recipe keys by their paths. None unsets a key.
Keys = dict[tuple[str, ...], Any]
#: {source: its own name for a column}
Owners = dict[str, str]

MATCH = "match"


@dataclass(frozen=True, eq=False)
class Question:
    """`options` are labelled answers, the likeliest first. A `required` one stops the merge."""

    kind: str
    title: str
    text: str
    owners: Owners
    options: tuple[tuple[str, Keys], ...]
    required: bool = False
    confidence: float | None = None

    @cached_property
    def topic(self) -> str:
        """The same for the same question in a later plan."""
        return repr(self.options[0][1])

    def touches(self, keys: Keys) -> bool:
        """Whether `keys` move one of this question's columns to another combined column."""
        return any(("source", source, own, "name") in keys for source, own in self.owners.items())

    def renaming(self, old: str, new: str) -> "Question":
        """This question, after a source is renamed."""
        owners = {new if source == old else source: own for source, own in self.owners.items()}
        options = tuple((label, renaming(keys, old, new)) for label, keys in self.options)
        return replace(self, owners=owners, options=options)


def renaming(keys: Keys, old: str, new: str) -> Keys:
    """The keys, after a source is renamed."""
    moved = {("source", old), ("read", old)}
    return {
        (path[0], new, *path[2:]) if path[:2] in moved else path: value
        for path, value in keys.items()
    }


def questions(plan: Plan, members: Mapping[str, Owners]) -> Iterator[Question]:
    """The open questions of a plan whose combined columns are `members`."""
    # Sources that share a name for a column are asked about together.
    groups = defaultdict(list)
    for proposal in plan.proposals:
        groups[proposal.name, proposal.combined].append(proposal)
    for (name, combined), group in groups.items():
        owners = members.get(combined, {}) | {one.source: one.name for one in group}
        accept = {one.path: one.combined for one in group}
        reject = {one.path: one.name for one in group}
        options = (("Accept", accept), ("Reject", reject))
        title, first = f"{name} = {combined}", group[0]
        yield Question(MATCH, title, first.reason, owners, options, confidence=first.confidence)

    for place, conflict in enumerate((*plan.conflicts, *plan.optional)):
        held = members.get(conflict.column, {})
        # Only the first few sources are drawn, so those at issue come first.
        owners = {source: held[source] for source in conflict.sources if source in held} | held
        yield Question(
            conflict.kind,
            conflict.column or "No column in common",
            conflict.message,
            owners,
            tuple((answer.label, keys_of(answer.lines)) for answer in conflict.answers),
            required=place < len(plan.conflicts),
        )
