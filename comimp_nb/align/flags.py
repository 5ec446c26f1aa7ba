"""Yes-or-no columns: against an amount, with the no left empty, or the other way round."""

from collections.abc import Sequence

from comimp_nb.align.draft import Draft, answer, path
from comimp_nb.align.levels import meanings
from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.recoding import common_ends, links_agree, values_of, vouched
from comimp_nb.align.spelling import key, token
from comimp_nb.errors import listed
from comimp_nb.findings import Conflict

_TICKS = ("yes", "x", "✓", "✔")
# Columns times sources, up to which every flag's links to the other columns are compared.
_LINKED = 200


def flag_against_amount(draft: Draft, name: str, profiles: list[Profile]) -> Conflict | None:
    """Whether someone smokes in one source, and how much in another."""
    amounts = [p for p in profiles if p.distinct > CODES and p.size > 1]
    flags = [p for p in profiles if amounts and p.zero_one]
    flags = [p for p in flags if common_ends(p, 10) and not vouched(draft, p)]
    if not flags:
        return None
    real = {where: v for p in flags for where, v in draft.adding(p, "real", [0, 1]).items()}
    return Conflict(
        "number_or_class",
        f"{name!r} is 0 or 1 in {listed(p.source for p in flags)}, but runs from "
        f"{amounts[0].low:g} to {amounts[0].high:g} in {amounts[0].source!r}.",
        name,
        tuple(profile.source for profile in (*flags, *amounts)),
        (
            draft.apart(name, amounts if profiles[0] in flags else flags),
            answer("0 and 1 are amounts too: keep them as they are", real),
        ),
    )


def ticks(draft: Draft, name: str, profiles: Sequence[Profile]) -> list[Conflict]:
    """Sources that write only the yes of a flag. Filled as gaps, many a no would become a yes."""
    lone = [p for p in profiles if p.distinct == 1 and 5 <= sum(p.counts.values()) < 0.9 * p.rows]
    usual = next((p for p in profiles if lone and _said(p) == {"no", "yes"}), None)
    if usual is None or usual.distinct > 2 or name == draft.recipe.target:
        return []
    no, yes = values_of(usual)
    conflicts = []
    for profile in lone:
        rules = draft.rule_of(profile), draft.column(name)
        settled = vouched(draft, profile) or any(r.fill is not None or r.keep_gaps for r in rules)
        if settled or _said(profile).isdisjoint(_TICKS):
            continue
        (tick,) = profile.counts
        keys = {} if tick == token(yes) else draft.recoding(profile, {tick: yes})
        answers = (
            answer(f"An empty cell means {no!r}", keys | {path(profile, "fill"): no}),
            answer("An empty cell is not known", keys | draft.adding(profile, "real", [yes])),
        )
        message = (
            f"{name!r} is {no!r} or {yes!r} in {usual.source!r}, but {tick!r} or empty in "
            f"{profile.source!r}, like a box that is ticked or left alone."
        )
        conflicts.append(Conflict("coding", message, name, (usual.source, profile.source), answers))
    return conflicts


def _said(profile: Profile) -> set[str]:
    return set(meanings(list(profile.counts)).values()) if profile.distinct <= 2 else set()


def reversal(draft: Draft, name: str, profile: Profile, usual: Profile) -> Conflict | None:
    """The same two codes, which the shared columns show to be the other way round."""
    affordable = len(draft.members) * len(draft.tables) <= _LINKED or names_sex(name)
    if profile is usual or not affordable or name == draft.recipe.target:
        return None
    if not (profile.distinct == 2 and profile.counts.keys() == usual.counts.keys()):
        return None
    # Turned round, one source's share of the lower code is the other's share of the higher.
    shares = sum((p.sample == p.low).mean() for p in (profile, usual))
    if abs(1 - shares) > 0.2 or vouched(draft, profile) or draft.rule_of(profile).recode:
        return None
    votes = links_agree(draft, name, profile, usual, strict=True)
    if (votes > 0).any() or len(votes) < (1 if names_sex(name) else 2):
        return None
    low, high = values_of(profile)
    swap = draft.recoding(profile, {token(low): high, token(high): low})
    return Conflict(
        "coding",
        f"{name!r} seems to be coded the other way round: the rows with {high} in "
        f"{profile.source!r} are like those with {low} in {usual.source!r}.",
        name,
        (usual.source, profile.source),
        (
            answer(f"In {profile.source!r}, swap {low} and {high}", swap),
            answer("The codes mean the same", draft.adding(profile, "real", [low, high])),
        ),
    )


def names_sex(name: str) -> bool:
    return key(name) in ("sex", "gender")
