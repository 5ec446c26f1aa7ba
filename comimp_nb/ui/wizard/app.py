"""The wizard's frame: the steps along the top, the current page, and the bar below."""

from functools import partial
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython

from comimp_nb.api.merged import Merged
from comimp_nb.api.sources import RecipeLike, Sources
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import STEPS, TOP, Desk
from comimp_nb.ui.wizard.screen import Node, Screen
from comimp_nb.ui.wizard.state import State
from comimp_nb.ui.wizard.steps import columns, fill, keep, result, sources, values

_PAGES = dict(zip(STEPS, (sources, columns, values, fill, result, keep), strict=True))


def wizard(
    sources: Sources | None = None, *, target: str | None = None, recipe: RecipeLike = None
) -> "Wizard":
    """Merge tables by pointing and clicking. Make it the last line of a notebook's cell.

    The arguments are those of `combine`, and are all optional.
    """
    state = State().opening(recipe, target)
    return Wizard(state if sources is None else state.adding(sources))


class Wizard(widgets.Box):
    """The widget. `state` holds the choices so far, and `merged` the result once there is one."""

    def __init__(self, state: State) -> None:
        super().__init__(_dom_classes=["ci", "ci-wizard", "tex2jax_ignore", "mathjax_ignore"])
        shell = get_ipython()
        self._style = kit.html("style", classes="ci-hidden")
        frame = widgets.Box(_dom_classes=["ci-frame"])
        self._screen = Screen(frame, lambda action: self.desk.perform(action))
        self.desk = Desk(shell.user_ns if shell else {}, self._screen.lock, self._draw)
        self.children = (frame, self.desk.page)
        self.desk.state = state
        self.desk.perform(self.desk.resume)

    @property
    def state(self) -> State:
        return self.desk.state

    @property
    def merged(self) -> Merged | None:
        return self.state.merged

    def wait(self) -> None:
        """Block until the work in the background is done."""
        while True:
            with self._screen.lock:
                job = self.desk.job
            if job is None or job.cancelled:
                return
            job.wait()

    def __repr__(self) -> str:
        return "The merge wizard. Run this cell in JupyterLab to use it."

    def _draw(self) -> None:
        desk = self.desk
        page = _PAGES[desk.step]
        try:
            body = _obstacle(desk) or page.draw(desk)
        except Exception as error:  # the frame must survive, so that the user can step back
            desk.fail(TOP, error)
            body = []
        heading = kit.html("heading", page.TITLE, page.HINT, classes="ci-heading")
        self._screen.show(
            self._style,
            _steps(desk),
            kit.box("ci-page", heading, desk.notice(TOP), kit.box("ci-body", *body, key=desk.step)),
            _bar(desk),
        )


def _steps(desk: Desk) -> Node:
    state = desk.state
    waiting = {
        "Sources": len(state.unreadable),
        "Columns": len(state.unanswered(state.matches)),
        "Values": len(state.unanswered(state.conflicts)),
    }

    def step(name: str) -> Node:
        label = f"{name} ({waiting[name]:,})" if waiting.get(name) else name
        classes = "ci-chosen" if name == desk.step else ""
        classes += " ci-waiting" if waiting.get(name) else ""
        enabled = bool(state.sources) or name == STEPS[0]
        return kit.button(label, partial(desk.go, name), classes, enabled, key=name)

    return kit.box("ci-steps", *map(step, STEPS))


def _obstacle(desk: Desk) -> list[Any]:
    """What to show in place of a step that cannot be taken yet."""
    state = desk.state

    def back_to(step: str, reason: str) -> list[Any]:
        go = kit.button(f"Go to {step}", partial(desk.go, step), "ci-primary")
        return [kit.box("ci-empty", kit.text(reason), go)]

    if desk.step == "Sources":
        return []
    if not state.sources or state.unreadable:
        return back_to("Sources", "Every source must be readable first.")
    if state.problem:
        return [kit.html("error", state.problem), _ways_out(desk)]
    wants_result = desk.step in STEPS[-2:]
    if wants_result and state.lineup and state.lineup.plan.conflicts and not state.stale:
        return back_to("Values", "The sources disagree in a way that only you can settle.")
    if state.lineup is None or (wants_result and state.merged is None):
        return [kit.box("ci-empty", kit.text("Working…" if desk.busy else "Nothing to show yet."))]
    return []


def _ways_out(desk: Desk) -> Node:
    """The columns cannot be shown, so offer to take back whatever may be the cause."""
    ways = {
        "Undo the last change": (desk.undo, desk.history),
        "Clear the target": (desk.does(State.with_target, None), desk.state.recipe.target),
        "Clear all decisions": (desk.does(State.opening, None), True),
    }
    return kit.row(*(kit.button(label, act) for label, (act, offered) in ways.items() if offered))


def _bar(desk: Desk) -> Node:
    place, state = STEPS.index(desk.step), desk.state
    unmerged = desk.step in STEPS[-2:] and state.ready and state.merged is None
    if desk.busy:
        status = [kit.html("progress", desk.job), kit.button("Cancel", desk.cancel, key="cancel")]
    elif desk.paused and (state.stale or unmerged):
        status = [kit.text("Stopped.", "ci-muted"), kit.button("Resume", desk.resume, key="resume")]
    else:
        status = []
    back = onward = None
    if place > 0:
        back = kit.button("Back", partial(desk.go, STEPS[place - 1]), key="back")
    if place + 1 < len(STEPS):
        label = "Merge" if desk.step == "Fill" else "Continue"
        go = partial(desk.go, STEPS[place + 1])
        onward = kit.button(label, go, "ci-primary", bool(state.sources), key="onward")
    return kit.box(
        "ci-bar",
        kit.button("Undo", desk.undo, "ci-quiet", bool(desk.history), "undo", key="undo"),
        kit.box(
            f"ci-row ci-grow ci-status {'ci-busy' if desk.busy else ''}", *status, key="status"
        ),
        back,
        onward,
    )
