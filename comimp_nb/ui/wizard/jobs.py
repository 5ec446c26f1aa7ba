"""Long work in a thread, so that the page stays alive and the work can be cancelled."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from comimp_nb import progress

_REDRAW_SECONDS = 0.25


class Cancelled(BaseException):
    """Unwinds a cancelled job. No `except Exception` on the way may swallow it."""


class Job:
    """Runs `work`, calling `changed` as it advances and when it ends.

    Cancelling stops the work at its next step; nobody need wait for that.
    """

    def __init__(
        self,
        label: str,
        work: Callable[[], Any],
        changed: Callable[["Job"], None],
        after: "Job | None" = None,
    ) -> None:
        self.label = label
        self.detail = ""
        self.share: float | None = None
        self.result: Any = None
        self.error: Exception | None = None
        self.done = False
        self.cancelled = False
        self._changed = changed
        self._reported = time.monotonic()
        self._thread = threading.Thread(target=self._run, args=(work, after), daemon=True)

    def start(self) -> None:
        """Begin, unless that has been done."""
        if self._thread.ident is None:
            self._thread.start()

    def cancel(self) -> None:
        self.cancelled = True

    def wait(self) -> None:
        self._thread.join()

    def _run(self, work: Callable[[], Any], after: "Job | None") -> None:
        time.sleep(0.002)  # lets the click that started this finish before the work takes the GIL
        if after is not None:
            after.wait()  # quick clicks must not pile up threads that compete for the processor
        try:
            self._check()
            with progress.shown(self._watch):
                self.result = work()
        except Cancelled:
            return
        except Exception as error:  # nothing raised in a thread would reach the notebook
            self.error = error
        self.done = True
        self._changed(self)

    def _check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def _watch(self, items: Iterable[Any], label: str, total: int | None) -> Iterator[Any]:
        for number, item in enumerate(items):
            self._check()
            if time.monotonic() - self._reported > _REDRAW_SECONDS:
                self._reported = time.monotonic()
                self.detail, self.share = label, number / total if total else None
                self._changed(self)
            yield item
