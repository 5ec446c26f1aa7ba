"""The wizard's vocabulary of controls. Users' text reaches the page only through these.

`html` escapes it, and buttons and lists show theirs as plain text. Labels must be our own words,
because Jupyter typesets the mathematics in them.
"""

import csv
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from comimp_nb.errors import ComImpError
from comimp_nb.report.html import templates
from comimp_nb.ui.wizard.screen import Node

TEMPLATES = Path(__file__).parent / "templates"
Child = Node | None


def html(macro: str, *arguments: Any, classes: str = "") -> Node:
    """The output of a macro in wizard.html.j2."""
    module = templates(TEMPLATES).get_template("wizard.html.j2").module
    value = str(getattr(module, macro)(*arguments))
    return Node(widgets.HTML, {"value": value}, classes=classes, key=macro)


def text(words: str, classes: str = "") -> Node:
    return html("text", words, classes=classes)


def title(words: str) -> Node:
    """A section's heading. In a row, it pushes what follows to the right."""
    return html("title", words, classes="ci-grow")


def box(classes: str, *children: Child, key: Hashable = None) -> Node:
    present = tuple(child for child in children if child is not None)
    return Node(widgets.Box, children=present, classes=classes, key=key or classes)


def row(*children: Child, key: Hashable = None) -> Node:
    return box("ci-row", *children, key=key)


def stack(*children: Child, key: Hashable = None) -> Node:
    return box("ci-stack", *children, key=key)


def card(*children: Child, key: Hashable = None) -> Node:
    return box("ci-card ci-stack", *children, key=key)


def button(
    label: str,
    action: Callable[[], None],
    classes: str = "",
    enabled: bool = True,
    icon: str = "",
    key: Hashable = None,
) -> Node:
    traits = {"description": label, "tooltip": label, "disabled": not enabled, "icon": icon}
    return Node(widgets.Button, traits, classes=classes, key=key, action=action)


def tabs(labels: list[str], current: str | None, action: Callable[[str], None]) -> Node:
    """Buttons of which one is pressed."""

    def tab(label: str) -> Node:
        return button(label, lambda: action(label), "ci-chosen" if label == current else "")

    return box("ci-tabs", *map(tab, labels))


def choice(
    label: str,
    options: Mapping[Any, str],
    current: Any,
    action: Callable[[Any], None],
    classes: str = "",
    radio: bool = False,
) -> Node:
    """A list of `options`, each a value and its label."""
    values, labels = list(options), tuple(options.values())
    index = values.index(current) if current in values else None
    traits = {"description": label, "options": labels, "index": index}
    kind = widgets.RadioButtons if radio else widgets.Dropdown
    # New options get a new widget, since an old one would first jump to their first entry.
    key = (label, labels)
    return Node(kind, traits, (), classes, key, lambda place: action(values[place]), "index")


def entry(
    label: str,
    value: str,
    action: Callable[[str], None],
    hint: str = "",
    classes: str = "",
    live: bool = False,
) -> Node:
    """A line of text, taken on Enter or on leaving it, or if `live` at each key."""
    traits = {"description": label, "value": value, "placeholder": hint, "continuous_update": live}
    return Node(widgets.Text, traits, classes=classes, key=label, action=action)


def number(typed: str) -> int | float:
    """The number in a line of text."""
    try:
        return int(typed) if typed.strip().lstrip("+-").isdecimal() else float(typed)
    except ValueError:
        raise ComImpError(f"{typed!r} is not a number. Write one like 10 or 0.25.") from None


def items(typed: str) -> list[str]:
    """The items between commas in a line of text. Quotes protect a comma."""
    return [
        item.strip() for item in next(csv.reader([typed], skipinitialspace=True)) if item.strip()
    ]


def typed(value: Any) -> str:
    """A recipe's value as it would be typed: the inverse of `number` and `items`."""
    if isinstance(value, tuple):
        return ", ".join(f'"{item}"' if "," in str(item) else str(item) for item in value)
    return "" if value is None else str(value)
