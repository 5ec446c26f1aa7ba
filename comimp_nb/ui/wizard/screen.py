"""Keep a tree of widgets in step with a description of it.

Each step of the wizard describes its whole page on every change. Only the differences reach the
browser, so typing, focus and scrolling survive, and no widget outlives its place on the page.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import ipywidgets as widgets


@dataclass(frozen=True)
class Node:
    """A widget to show. A node reuses the last widget in its place that has its kind and key."""

    kind: type[widgets.DOMWidget]
    traits: dict[str, Any] = field(default_factory=dict)
    children: tuple["Node", ...] = ()
    classes: str = ""
    key: Hashable = None
    # A button's action takes nothing; any other takes the new value of the `watched` trait.
    action: Callable[..., None] | None = None
    watched: str = "value"


@dataclass
class _Shown:
    node: Node
    widget: widgets.DOMWidget
    children: list["_Shown"] = field(default_factory=list)


class Screen:
    """Shows nodes in `box`, and passes the user's actions to `perform`."""

    def __init__(self, box: widgets.Box, perform: Callable[[Callable[[], None]], None]) -> None:
        self.lock = threading.RLock()
        self._root = _Shown(Node(widgets.Box), box)
        self._perform = perform
        self._layout = widgets.Layout()  # shared, since each would be one more model to sync
        self._drawing = False

    def show(self, *nodes: Node) -> None:
        with self.lock:
            self._drawing = True
            try:
                self._arrange(self._root, nodes)
            finally:
                self._drawing = False

    def _arrange(self, parent: _Shown, nodes: tuple[Node, ...]) -> None:
        spare = list(parent.children)
        parent.children = []
        for node in nodes:
            same = (i for i, old in enumerate(spare) if _matches(old.node, node))
            place = next(same, None)
            shown = self._create(node) if place is None else spare.pop(place)
            self._update(shown, node)
            parent.children.append(shown)
        parent.widget.children = tuple(child.widget for child in parent.children)
        for unused in spare:
            _close(unused)

    def _create(self, node: Node) -> _Shown:
        widget = node.kind(layout=self._layout, _dom_classes=node.classes.split(), **node.traits)
        shown = _Shown(node, widget)
        if isinstance(widget, widgets.Button):
            widget.on_click(lambda _: self._act(shown))
        elif node.action is not None:
            widget.observe(lambda change: self._act(shown, change["new"]), node.watched)
        return shown

    def _update(self, shown: _Shown, node: Node) -> None:
        traits = {**node.traits, "_dom_classes": tuple(node.classes.split())}
        if node.kind is widgets.Text and traits["value"] == shown.node.traits["value"]:
            del traits["value"]  # text that was refused stays there to be mended
        shown.node = node
        with shown.widget.hold_sync():
            for name, value in traits.items():
                if getattr(shown.widget, name) != value:
                    setattr(shown.widget, name, value)
        if isinstance(shown.widget, widgets.Box):
            self._arrange(shown, node.children)

    def _act(self, shown: _Shown, *value: Any) -> None:
        with self.lock:
            action = shown.node.action
            if action is not None and not self._drawing:
                self._perform(lambda: action(*value))


def _matches(old: Node, new: Node) -> bool:
    return old.kind is new.kind and old.key == new.key


def _close(shown: _Shown) -> None:
    shown.node = Node(shown.node.kind)  # a click that is still on its way must do nothing
    for child in shown.children:
        _close(child)
    shown.widget.close()
    if style := getattr(shown.widget, "style", None):
        style.close()
