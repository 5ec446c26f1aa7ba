"""Sources with nothing in common to stack on."""

from collections.abc import Mapping, Sequence

from comimp_nb.align import convert
from comimp_nb.align.column import Column
from comimp_nb.align.draft import Draft, answer
from comimp_nb.align.matching import Proposal
from comimp_nb.errors import listed
from comimp_nb.findings import Answer, Conflict


def no_overlap(
    draft: Draft, columns: Mapping[str, Column], likely: Sequence[Proposal]
) -> list[Conflict]:
    """The conflict, if the sources share no column, or only the ids of the same people."""
    if len(draft.tables) < 2 or draft.recipe.disjoint:
        return []
    shared = [name for name, owners in draft.members.items() if len(owners) > 1]
    if not all(columns[name].role in ("id", "group") and _same_ids(draft, name) for name in shared):
        return []
    answers = [answer("Stack them anyway; gaps get averages", {("disjoint",): True})]
    hint = "Name the columns that belong together in the recipe."
    if shared:
        hint = (
            f"If these are the same people, you want a join on {shared[0]!r} (pandas.merge): "
            "combining stacks rows."
        )
    if likely:
        answers.insert(0, Answer("Match them", "\n".join(one.lines for one in likely)))
        pairs = (f"{one.name!r} with {one.combined!r}" for one in likely[:10])
        hint = f"Likely matches: {', '.join(pairs)}."
    held = "; ".join(f"{s!r} has {listed(names)}" for s, names in [*draft.holders.items()][:4])
    message = f"The sources have no column in common{' but an id' * bool(shared)}: {held}. {hint}"
    return [Conflict("no_overlap", message, "", tuple(draft.tables), tuple(answers))]


def _same_ids(draft: Draft, name: str) -> bool:
    ids = [convert.as_text(profile.series.dropna()) for profile in draft.profiles(name)[:2]]
    return len(ids) == 2 and ids[0].isin(ids[1]).sum() >= max(10, min(map(len, ids)) / 2)
