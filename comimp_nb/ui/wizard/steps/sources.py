"""Step 1: choose the sources, and check that each was read properly."""

from functools import partial
from typing import Any

from comimp_nb.errors import counted
from comimp_nb.recipe.reading import WHITESPACE
from comimp_nb.tables import Table
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk
from comimp_nb.ui.wizard.lineup import Source
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import State
from comimp_nb.ui.wizard.steps import adding
from comimp_nb.ui.wizard.steps.preview import preview

TITLE = "Choose your tables"
HINT = "Two or more, about the same kind of thing. A saved recipe (.toml) opens here too."

_LISTS: dict[str, tuple[str, dict[Any, str]]] = {
    "header": ("First row", {True: "Column names", False: "Data"}),
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", WHITESPACE: "Spaces"},
    ),
    "decimal": ("Decimal mark", {".": "Point: 1.5", ",": "Comma: 1,5"}),
    "date_order": ("Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
    "units_row": ("Second row", {True: "Units", False: "Data"}),
    "row_numbers": ("First column", {True: "Row numbers", False: "Data"}),
}
_TEXTS = {
    "sheet": "Sheet",
    "encoding": "Encoding",
    "skip_rows": "Rows to skip above",
    "skip_footer": "Rows to skip below",
    "gaps": "Words for a gap",
    "names": "Column names",
}


def draw(desk: Desk) -> list[kit.Child]:
    sources = desk.state.sources
    shown, pager = desk.paged("sources", sources, 8)
    return [
        adding.panel(desk),
        _opened(desk),
        kit.stack(
            kit.row(kit.title(counted(len(sources), "source")), pager) if sources else None,
            *(_card(desk, source) for source in shown),
            kit.html("error", desk.state.problem) if desk.state.problem else None,
            key="sources",
        ),
    ]


def _opened(desk: Desk) -> Node:
    if not desk.state.opened:
        return kit.row(key="opened")
    return kit.row(
        kit.text(f"Following the recipe {desk.state.opened[0].name}.", "ci-muted"),
        kit.button("Start without it", desk.does(State.opening, None), "ci-quiet"),
        key="opened",
    )


def _card(desk: Desk, source: Source) -> Node:
    state, name = desk.state, source.name
    table, trouble = state.tables.get(name), state.unreadable.get(name)
    is_open = name == desk.view.get("open", state.sources[0].name)
    place = ("source", name)

    def rename(typed: str) -> None:
        desk.become(desk.state.renaming(name, typed.strip()))
        if is_open:
            desk.view["open"] = typed.strip()

    doubts = [] if table is None else [f for f in table.findings if f.severity != "note"]
    return kit.card(
        kit.box(
            "ci-row ci-inline",
            kit.entry("Name", name, desk.at(place, rename), classes="ci-name ci-unlabelled"),
            kit.text(_size(table, trouble), "ci-muted ci-grow"),
            kit.button(
                "Hide" if is_open else "Preview",
                desk.sets("open", None if is_open else name),
                "ci-quiet",
            ),
            kit.button("Remove", desk.does(State.without, name), "ci-quiet"),
        ),
        kit.html("error", trouble) if trouble else None,
        kit.html("listing", table.findings if is_open else doubts)
        if table and (table.findings if is_open else doubts)
        else None,
        preview(desk, place, table.frame, range(min(4, len(table.frame))))
        if table and is_open
        else None,
        _reading(desk, source) if trouble or (table and table.path and is_open) else None,
        desk.notice(place),
        key=name,
    )


def _size(table: Table | None, trouble: str | None) -> str:
    if table is None:
        return "" if trouble else "Reading…"
    rows, columns = table.frame.shape
    return f"{counted(rows, 'row')}, {counted(columns, 'column')}"


def _reading(desk: Desk, source: Source) -> Node:
    """The reader's options, each of which is guessed until it is set."""
    name = source.name
    key, options = ("reading", name), desk.state.recipe.reading(name)
    if not desk.view.get(key):
        change = kit.button(
            "Change how it is read", desk.sets(key, True), "ci-quiet", icon="sliders"
        )
        return kit.row(change, key="closed")

    def choose(option: str, value: Any) -> None:
        desk.become(desk.state.setting({("read", name, option): value}))

    def enter(option: str, typed: str) -> None:
        choose(option, _parsed(option, typed.strip()))

    place = ("source", name)
    lists = [
        kit.choice(
            label, {None: "Guess"} | choices, getattr(options, option), partial(choose, option)
        )
        for option, (label, choices) in _LISTS.items()
    ]
    texts = [
        kit.entry(
            label,
            kit.typed(getattr(options, option)),
            desk.at(place, partial(enter, option)),
            "Guess",
        )
        for option, label in _TEXTS.items()
    ]
    return kit.box("ci-fields", *lists, *texts)


def _parsed(option: str, typed: str) -> Any:
    if not typed:
        return None
    if option in ("gaps", "names"):
        return kit.items(typed)
    if option.startswith("skip"):
        return kit.number(typed)
    return typed
