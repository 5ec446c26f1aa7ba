"""Step 3: settle the conflicts, and change any other column's values by hand."""

from functools import partial
from typing import Any

import pandas as pd

from comimp_nb.align.spelling import token
from comimp_nb.errors import ComImpError, counted
from comimp_nb.recipe import SourceRule
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk
from comimp_nb.ui.wizard.questions import Owners, Question
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import State

TITLE = "Settle the values"
HINT = "Units, levels and missing codes must mean the same in every source."

_CARDS = 4
_MOST_LEVELS = 12
_PLACE = "by hand"


def draw(desk: Desk) -> list[kit.Child]:
    # The editor sits under the question that opened it. The cards have boxes of their own, so
    # that one which comes or goes does not take the keyboard's focus from the editor.
    cards = _conflicts(desk)
    split = desk.view.get("editor after", _CARDS) + 1
    above, below = kit.stack(*cards[:split], key="above"), kit.stack(*cards[split:], key="below")
    return [above, _by_hand(desk), below]


def _conflicts(desk: Desk) -> list[Node]:
    """A heading, and a card for each question on this page."""
    state = desk.state
    if not state.conflicts:
        words = "Checking…" if state.stale else "No conflicts found."
        return [kit.box("ci-empty", kit.text(words))]
    shown, pager = desk.paged("conflicts", state.conflicts, _CARDS)
    waiting = state.unanswered(state.conflicts)
    label = "Take the likeliest answers" if waiting else "All settled"
    accept = kit.button(label, desk.does(State.answering, waiting, 0), "ci-accent", bool(waiting))
    return [
        kit.row(kit.title(counted(len(state.conflicts), "question")), pager, accept),
        *(_conflict(desk, question, place) for place, question in enumerate(shown, 1)),
    ]


def _conflict(desk: Desk, question: Question, place: int) -> Node:
    taken = desk.state.choices.get(question)
    options = {number: label for number, (label, _) in enumerate(question.options)}
    options[0] += " (likeliest)"
    answer = desk.does(State.answering, [question])

    def edit() -> None:
        desk.view.update({"column": question.title, "editor after": place})

    by_hand = kit.row(kit.button("Recode or convert by hand", edit, "ci-quiet", icon="pencil"))
    return kit.box(
        "ci-card ci-conflict",
        kit.stack(
            kit.html("conflict", question, taken is not None),
            kit.choice("Answer", options, taken, answer, "ci-unlabelled", radio=True),
            by_hand if question.owners else None,
        ),
        _change(desk, question.owners, taken is not None) if question.owners else None,
        key=question,
    )


def _change(desk: Desk, owners: Owners, decided: bool) -> Node:
    lineup = desk.state.lined
    return kit.html("change", lineup.before(owners), lineup.after(owners) if decided else None)


def _by_hand(desk: Desk) -> Node:
    state = desk.state
    lineup = state.lined
    name = desk.view.get("column") if desk.view.get("column") in lineup.members else None
    picker = desk.picker("Column", lineup.names, name, desk.sets("column"), "Choose a column")
    heading = kit.title("Change a column by hand")
    if name is None:
        return kit.stack(heading, kit.box("ci-panel ci-stack", kit.row(picker)), key="hand")

    owners = lineup.members[name]
    source = desk.view["source"] if desk.view.get("source") in owners else next(iter(owners))
    sources = kit.choice("In source", {s: s for s in owners}, source, desk.sets("source"))
    return kit.stack(
        heading,
        kit.box(
            "ci-panel ci-stack",
            kit.row(picker, sources),
            kit.box(
                "ci-conflict",
                kit.stack(*_rule(desk, source, owners[source]), desk.notice(_PLACE)),
                _change(desk, owners, True),
                key=(name, source),
            ),
        ),
        key="hand",
    )


def _rule(desk: Desk, source: str, own: str) -> list[kit.Child]:
    """The controls for what the recipe does to one source's column."""
    rule = desk.state.recipe.sources.get(source, {}).get(own, SourceRule())
    values = desk.state.lined.values(source, own)

    def change(key: str, value: Any) -> None:
        desk.become(desk.state.setting({("source", source, own, key): value}))

    def field(label: str, key: str, read: Any, hint: str) -> Node:
        def enter(typed: str) -> None:
            change(key, read(typed.strip()) if typed.strip() else None)

        return kit.entry(label, kit.typed(getattr(rule, key)), desk.at(_PLACE, enter), hint)

    def recode(level: str, typed: str) -> None:
        changes = {old: new for old, new in (rule.recode or {}).items() if old != level}
        if typed.strip():
            changes[level] = _value(typed.strip())
        change("recode", changes or None)

    fields = [
        field("Missing codes", "missing", lambda t: list(map(_value, kit.items(t))), "such as 999"),
        field("Set gaps to", "fill", _value, "imputed"),
    ]
    if pd.api.types.is_numeric_dtype(values):
        fields += [
            field("Multiply by", "factor", kit.number, "1"),
            field("Then add", "offset", kit.number, "0"),
        ]
    levels = values.dropna().unique()
    recodes = [
        kit.box(
            "ci-recode",
            kit.text(f"{level} →", "ci-clip"),
            kit.entry(
                "Becomes",
                kit.typed((rule.recode or {}).get(level)),
                desk.at(_PLACE, partial(recode, level)),
                "unchanged",
                "ci-unlabelled",
            ),
        )
        for level in (sorted(map(token, levels.tolist())) if len(levels) <= _MOST_LEVELS else [])
    ]
    return [kit.box("ci-fields", *fields), *recodes]


def _value(typed: str) -> int | float | str:
    try:
        return kit.number(typed)
    except ComImpError:
        return typed
