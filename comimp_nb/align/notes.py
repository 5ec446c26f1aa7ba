"""What a plan has to say, with one finding for each kind of decision however many it made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from comimp_nb.align.column import Column
from comimp_nb.align.draft import Draft
from comimp_nb.align.matching import Proposal
from comimp_nb.align.scales import formula
from comimp_nb.errors import counted, joined, listed
from comimp_nb.findings import Conflict, Finding, Severity

_SHOWN = 6
_TITLES = {
    "matched": "Matched by name or by the recipe",
    "converted": "Converted",
    "binned": "Put into classes",
    "recoded": "Recoded",
    "missing_code": "Counted as gaps",
    "text_numbers": "Read as numbers from text",
    "fixed_fill": "Gaps given a fixed value",
    "left_gaps": "Gaps left unfilled",
    "dropped": "Dropped by the recipe",
    "role": "Kept, but neither filled nor used to fill",
}
#: A decision's kind, source, column and description.
Decision = tuple[str, str | None, str, str]


def of_plan(
    draft: Draft,
    columns: Mapping[str, Column],
    likely: Sequence[Proposal],
    likely_levels: Sequence[Conflict],
) -> Iterator[Finding]:
    """The findings of a plan: what was left open, then what was done."""
    target = draft.recipe.target
    if likely:
        lost_target = any(one.combined == target for one in likely)
        pairs = [f"{o.name!r} in {o.source!r} with {o.combined!r} ({o.reason})" for o in likely]
        yield Finding(
            "likely_match",
            f"These columns probably match, but were kept apart: {_some(pairs)}. "
            "To match them, use suggest() or --accept.",
            "warning" if lost_target else "caution",
            tuple(dict.fromkeys(one.source for one in likely)),
            tuple(dict.fromkeys(one.combined for one in likely)),
        )
    if likely_levels:
        told = " ".join(question.message for question in likely_levels[:3])
        yield Finding(
            "likely_levels",
            f"{told} They were kept apart. To join them, use suggest() or --accept.",
            "caution",
            tuple(dict.fromkeys(s for question in likely_levels for s in question.sources)),
            tuple(question.column for question in likely_levels),
        )
    decisions = defaultdict(list)
    for decision in (*_of_sources(draft), *_of_columns(draft, columns)):
        decisions[decision[0]].append(decision)
    for kind, title in _TITLES.items():
        if made := decisions[kind]:
            yield Finding(
                kind,
                f"{title}: {_some([text for *_, text in made], 2 * _SHOWN)}.",
                "note",
                tuple(dict.fromkeys(source for _, source, _, _ in made if source)),
                tuple(dict.fromkeys(name for _, _, name, _ in made)),
            )


def _some(items: Sequence[str], most: int = _SHOWN) -> str:
    return joined(items, most, "; ")


def absences(draft: Draft, empty: Sequence[str]) -> Iterator[Finding]:
    """The columns without values, and the sources without the target."""
    if empty:
        severity: Severity = "warning" if draft.recipe.target in empty else "caution"
        message = f"Empty in every source, so kept, with nothing to fill it from: {listed(empty)}."
        yield Finding("empty_column", message, severity, columns=tuple(empty))
    target = draft.recipe.target
    if target and (lacking := [s for s in draft.tables if s not in draft.members[target]]):
        message = (
            f"The target {target!r} is absent from {counted(len(lacking), 'source')} "
            f"({listed(lacking)}). Those rows help the fill, but no model learns from them."
        )
        yield Finding("no_target", message, "caution", tuple(lacking), (target,))


def _of_sources(draft: Draft) -> Iterator[Decision]:
    for source, rules in draft.recipe.sources.items():
        for own, rule in rules.items():
            name, where = draft.combined(source, own), f"{own!r} in {source!r}"
            if rule.drop:
                yield "dropped", source, own, where
            if rule.fill is not None:
                yield "fixed_fill", source, name or own, f"{where} ({rule.fill!r})"
            if rule.keep_gaps:
                yield "left_gaps", source, name or own, where
            if name is not None:
                for kind, text in _changes(draft, source, own, name):
                    yield kind, source, name, f"{where} {text}"
    for profile in draft.read_from_text():
        if draft.rule_of(profile).first_number:
            continue
        unit = f" (in {profile.parsed.unit})" if profile.parsed and profile.parsed.unit else ""
        name = draft.combined(profile.source, profile.name) or profile.name
        yield "text_numbers", profile.source, name, f"{profile.name!r} in {profile.source!r}{unit}"


def _changes(draft: Draft, source: str, own: str, name: str) -> Iterator[tuple[str, str]]:
    rule, step = draft.rule(source, own), draft.step(source, own)
    if own != name:
        yield "matched", f"as {name!r}"
    if step.factor != 1 or step.offset:
        between = f"{rule.unit} to {draft.column(name).unit}, " if rule.factor is None else ""
        yield "converted", f"({between if rule.unit else ''}{formula(step.factor, step.offset)})"
    if rule.bins:
        yield "binned", f"({listed(rule.bins)})"
    if rule.recode:
        yield "recoded", f"({_some([f'{a!r} as {b!r}' for a, b in rule.recode.items()], 4)})"
    if rule.dates or rule.digits:
        yield "converted", f"(to dates, as {rule.dates})" if rule.dates else "(leading zeros)"
    if rule.first_number:
        yield "text_numbers", "(each cell's first number)"
    if rule.missing:
        yield "missing_code", f"({listed(rule.missing)})"


def _of_columns(draft: Draft, columns: Mapping[str, Column]) -> Iterator[Decision]:
    for name, rule in draft.recipe.columns.items():
        if rule.drop:
            yield "dropped", None, name, repr(name)
            continue
        if rule.missing:
            yield "missing_code", None, name, f"{name!r} ({listed(rule.missing)})"
        if rule.fill is not None:
            yield "fixed_fill", None, name, f"{name!r} ({rule.fill!r})"
        if rule.keep_gaps:
            yield "left_gaps", None, name, repr(name)
        if columns[name].role not in ("feature", "target"):
            why = draft.recipe.reasons.get(("column", name, "role"))
            yield "role", None, name, f"{name!r} ({columns[name].role}{f': {why}' if why else ''})"
