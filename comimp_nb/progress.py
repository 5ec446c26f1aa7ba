"""Long loops announce their steps here; whoever started the work decides how to show them."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

# Wraps a loop's items, given a label and their number. It may raise to cancel the work.
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def steps(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Loop over `items`, showing progress if someone is watching."""
    display = _display.get()
    if display is None:
        return items
    return display(items, label, len(items) if isinstance(items, Sized) else total)


@contextmanager
def shown(display: Display | None = None) -> Iterator[None]:
    """Show the progress of the work inside: on `display`, or as the caller chose, or as a bar."""
    token = _display.set(display or _display.get() or _bar)
    try:
        yield
    finally:
        _display.reset(token)


def _bar(items: Iterable[T], label: str, total: int | None) -> Iterable[T]:
    from tqdm.auto import tqdm

    # The delay keeps quick work silent, and disable=None keeps bars out of log files.
    return tqdm(items, desc=label, total=total, delay=2, leave=False, disable=None)
