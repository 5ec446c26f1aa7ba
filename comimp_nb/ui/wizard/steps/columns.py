"""Step 2: the target, the proposed matches, and the grid of sources by columns."""

from comimp_nb.recipe import ROLES
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk
from comimp_nb.ui.wizard.lineup import Lineup
from comimp_nb.ui.wizard.questions import Question
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import LEFT_OUT, State

TITLE = "Line up the columns"
HINT = "Names that differ only in spelling are matched already."

_ROLES = {role: role for role in (*ROLES, LEFT_OUT)}
_ROWS = 12
_CARDS = 9


def draw(desk: Desk) -> list[kit.Child]:
    state = desk.state
    lineup, target = state.lined, state.recipe.target
    choose = desk.does(State.with_target)
    return [
        kit.box(
            "ci-panel ci-row ci-inline",
            desk.picker("Target", lineup.names, target, choose, "None"),
            kit.text("What you want to predict. It is never filled.", "ci-muted"),
        ),
        _matches(desk) if state.matches else None,
        _grid(desk, lineup),
    ]


def _matches(desk: Desk) -> Node:
    state = desk.state
    shown, pager = desk.paged("matches", state.matches, _CARDS)
    waiting = state.unanswered(state.matches)
    label = f"Accept all {len(waiting):,}" if len(waiting) > 1 else "Accept all"
    accept = desk.does(State.answering, waiting, 0)
    return kit.stack(
        kit.row(
            kit.title("Likely matches"),
            pager,
            kit.button(label, accept, "ci-accent", bool(waiting)),
        ),
        kit.box("ci-cards", *(_match(desk, question) for question in shown)),
        key="matches",
    )


def _match(desk: Desk, question: Question) -> Node:
    taken = desk.state.choices.get(question)

    def option(place: int, label: str) -> Node:
        act = desk.does(State.answering, [question], place)
        if place == taken:
            return kit.button(f"{label}ed", act, "ci-chosen", icon="check")
        return kit.button(label, act)

    # One source from each side of the match.
    owners = list(question.owners.items())
    sides = dict([owners[0], owners[-1]])
    return kit.box(
        "ci-card ci-match",
        kit.html("match", question, desk.state.lined.before(sides)),
        kit.row(*(option(place, label) for place, (label, _) in enumerate(question.options))),
        key=question,
    )


def _grid(desk: Desk, lineup: Lineup) -> Node:
    typed, subset = desk.view.get("search", ""), desk.view.get("subset", "All")
    names = lineup.search(typed, None if subset == "All" else lineup.unshared)
    shown, pager = desk.paged(("grid", typed, subset), names, _ROWS)
    sources = list(lineup.tables)
    rows: list[kit.Child] = []
    for name in shown:
        rows.append(_row(desk, name, sources))
        if name == desk.view.get("editing"):
            rows.append(_editor(desk, lineup, name))
    return kit.stack(
        kit.row(
            kit.title("Columns"),
            kit.tabs(["All", "Unshared"], subset, desk.sets("subset")),
            kit.entry("Search", typed, desk.sets("search"), "Search", "ci-unlabelled", live=True),
        ),
        kit.box("ci-grid", kit.html("grid_head", sources), *rows),
        None if names else kit.text("No column has that in its name.", "ci-muted"),
        kit.row(kit.html("grid_key", classes="ci-grow"), pager, key="foot"),
        key="grid",
    )


def _row(desk: Desk, name: str, sources: list[str]) -> Node:
    role, is_open = desk.state.role(name), name == desk.view.get("editing")
    return kit.box(
        f"ci-line ci-is-{role.replace(' ', '-')}",
        kit.button(
            name,
            desk.sets("editing", None if is_open else name),
            "ci-quiet",
            icon="caret-down" if is_open else "caret-right",
        ),
        kit.html("grid_cells", name, desk.state.lined.members[name], sources),
        kit.choice("Role", _ROLES, role, desk.does(State.with_role, name), "ci-unlabelled"),
        key="line",
    )


def _editor(desk: Desk, lineup: Lineup, name: str) -> Node:
    owners, place = lineup.members[name], ("column", name)

    def rename(typed: str) -> None:
        desk.become(desk.state.calling(name, typed.strip()))
        desk.view["editing"] = typed.strip()

    def join(other: str | None) -> None:
        if other is not None:
            desk.become(desk.state.joining(name, other))

    def split(source: str | None) -> None:
        if source is not None:
            desk.become(desk.state.splitting(name, source))

    partners = lineup.partners(name)
    sources = {None: "Choose a source"} | {source: source for source in owners}
    return kit.box(
        "ci-editor",
        kit.html("charts", lineup.before(owners)),
        kit.stack(
            kit.row(
                kit.entry("Name", name, desk.at(place, rename)),
                desk.picker("Same as", partners, None, desk.at(place, join), "Choose a column")
                if partners
                else None,
                kit.choice("Split off", sources, None, desk.at(place, split))
                if len(owners) > 1
                else None,
                _scope(desk, name),
            ),
            desk.notice(place),
        ),
        key=place,
    )


def _scope(desk: Desk, name: str) -> Node | None:
    if desk.state.role(name) not in ("id", "group"):
        return None

    def choose(scope: str) -> None:
        desk.become(desk.state.setting({("column", name, "scope"): scope}))

    rule = desk.state.recipe.columns.get(name)
    scopes = {"source": "Different people", "global": "The same person"}
    return kit.choice("One value in two sources", scopes, (rule and rule.scope) or "source", choose)
