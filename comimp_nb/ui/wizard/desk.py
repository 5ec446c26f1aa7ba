"""The wizard between clicks: its state, where the user is, and the job that is running."""

import traceback
from collections.abc import Callable, Hashable, MutableMapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from markupsafe import Markup

from comimp_nb.api.describe import verdict_is_due
from comimp_nb.errors import ComImpError
from comimp_nb.report.style import inline
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.browser import Page
from comimp_nb.ui.wizard.jobs import Job
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import State

T = TypeVar("T")

STEPS = ("Sources", "Columns", "Values", "Fill", "Result", "Keep")
TOP = "top"
_MOST_UNDOS = 50
_MOST_OPTIONS = 60


@dataclass(frozen=True)
class Notice:
    """A message that is shown beside its cause, at the `place` where a step asks for it."""

    place: Hashable
    text: str
    bad: bool = False
    details: str = ""


@lru_cache(maxsize=4)
def plotted(result: Any) -> Markup:
    """The plot of an evaluation or a comparison. A job draws it; the page then finds it here."""
    return inline(result.plot())


class Desk:
    """What every step works with. `lock` is held by whoever draws or changes it."""

    def __init__(
        self,
        variables: MutableMapping[str, Any],
        lock: AbstractContextManager[Any],
        draw: Callable[[], None],
    ) -> None:
        self.variables = variables
        self.page = Page(_dom_classes=["ci-hidden"])
        self.state = State()
        self.history: list[State] = []
        self.step = STEPS[0]
        #: Pages, tabs, searches and typed names: whatever has no bearing on the result.
        self.view: dict[Hashable, Any] = {}
        self.job: Job | None = None
        self.paused = False
        self.message: Notice | None = None
        self._place: Hashable = TOP
        self._lock, self._draw = lock, draw

    # Actions

    def perform(self, action: Callable[[], None]) -> None:
        """Run one action of the user's, start any work that is now due, and draw."""
        with self._lock:
            self.message = None
            self._proceed(action)

    def _proceed(self, action: Callable[[], None]) -> None:
        self._place = TOP
        try:
            action()
        except Exception as error:  # an error in a widget's callback would never be seen
            self.fail(self._place, error)
        self._advance()
        self._draw()
        if self.job is not None:
            self.job.start()

    def at(self, place: Hashable, action: Callable[..., None]) -> Callable[..., None]:
        """The action, with its messages shown at `place`."""

        def placed(*value: Any) -> None:
            self._place = place
            action(*value)

        return placed

    def does(self, change: Callable[..., State], *arguments: Any) -> Callable[..., None]:
        """An action that calls a method of the state, with any value from the control last."""
        return lambda *value: self.become(change(self.state, *arguments, *value))

    def sets(self, key: Hashable, *fixed: Any) -> Callable[..., None]:
        """An action that stores its control's value, or a fixed one, in `view`."""
        return partial(self.view.__setitem__, key, *fixed)

    def become(self, state: State) -> None:
        # Results are large, and can be worked out again.
        self.history = [*self.history[-_MOST_UNDOS:], replace(self.state, result=None)]
        self._restore(state)

    def undo(self) -> None:
        self._restore(self.history.pop())

    def go(self, step: str) -> None:
        self.step, self.paused = step, False
        self.page.focus_heading()

    def say(self, text: str) -> None:
        self.message = Notice(self._place, text)

    def _restore(self, state: State) -> None:
        self.state, self.paused = state, False
        if self.job is not None:
            self.job.cancel()

    def fail(self, place: Hashable, error: Exception) -> None:
        if isinstance(error, ComImpError):
            self.message = Notice(place, str(error), True)
        else:
            text = f"Something went wrong ({type(error).__name__}: {error}). Your choices are kept."
            self.message = Notice(place, text, True, "".join(traceback.format_exception(error)))

    # Jobs

    @property
    def busy(self) -> bool:
        return self.job is not None and not self.job.cancelled

    def run(self, label: str, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Do `work` in the background once the page is drawn, and pass its result to `then`."""
        place = self._place

        def changed(job: Job) -> None:
            with self._lock:
                if job.cancelled:
                    return
                if job.done:
                    self._proceed(self.at(place, lambda: self._finish(job, then)))
                else:
                    self._draw()

        if self.job is not None:
            self.job.cancel()
        self.job = Job(label, work, changed, after=self.job)

    def compute(self, label: str, work: Callable[[State], State]) -> None:
        """Work out more of the present state. Any change to it cancels this."""
        self.run(label, partial(work, self.state), partial(setattr, self, "state"))

    def cancel(self) -> None:
        if self.job is not None:
            self.job.cancel()
        self.job, self.paused = None, True

    def resume(self) -> None:
        self.paused = False

    def evaluate(self) -> None:
        def work(state: State) -> State:
            if state.merged is not None:
                plotted(state.merged.evaluate())
            return state

        self.at("verdict", self.compute)("Testing whether combining helps", work)

    def _finish(self, job: Job, then: Callable[[Any], None]) -> None:
        self.job = None
        if job.error is not None:
            self.paused = True
            raise job.error
        then(job.result)

    def _advance(self) -> None:
        """Start what the current step needs next."""
        state, wants_result = self.state, self.step in STEPS[-2:]
        if self.busy or self.paused:
            return
        self._place = TOP
        if state.stale:
            self.compute("Lining up the columns", State.lined_up)
        elif wants_result and state.ready and state.merged is None:
            self.compute("Merging", State.combined)
        elif wants_result and state.merged is not None and verdict_is_due(state.merged):
            self.evaluate()

    # Controls that remember their place

    def notice(self, place: Hashable) -> Node | None:
        shown = self.message is not None and self.message.place == place
        return kit.html("notice", self.message) if shown else None

    def paged(
        self, key: Hashable, items: Sequence[T], size: int, noun: str = ""
    ) -> tuple[Sequence[T], Node | None]:
        """The current page of `items`, and its controls if there are other pages."""
        last = max(len(items) - 1, 0) // size
        page = min(self.view.get(key, 0), last)
        start, stop = page * size, min((page + 1) * size, len(items))
        controls = kit.box(
            "ci-row ci-pager",
            kit.text(f"{noun} {start + 1:,}–{stop:,} of {len(items):,}", "ci-muted"),
            kit.button("Previous", self.sets(key, page - 1), "ci-previous", page > 0),
            kit.button("Next", self.sets(key, page + 1), "ci-following", page < last),
        )
        return items[start:stop], controls if last else None

    def picker(
        self,
        label: str,
        names: list[str],
        current: str | None,
        action: Callable[[Any], None],
        nothing: str,
    ) -> Node:
        """A choice among combined columns, with a search box if they are too many to list."""
        search = None
        if len(names) > _MOST_OPTIONS and self.state.lineup is not None:
            typed = self.view.get(("find", label), "")
            names = self.state.lineup.search(typed, names)[:_MOST_OPTIONS]
            hint = "Part of a name"
            search = kit.entry(
                "Narrow the list", typed, self.sets(("find", label)), hint, live=True
            )
        options = {None: nothing} | {name: name for name in [*names, current] if name}
        return kit.row(kit.choice(label, options, current, action), search, key=label)
