"""Tall arrays, worked through in blocks that fit the cache, on all cores.

Fitting code sees a table only as `Rows`, so the same code runs on an array in memory and on
partitions spread over a cluster.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from threading import Lock
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from comimp_nb.progress import steps

Array = NDArray[Any]
Sums = Sequence[Array]
T = TypeVar("T")
R = TypeVar("R")

_BLOCK_CELLS = 2**18
_FEWEST_BLOCK_ROWS = 1024
_GOLDEN = (5**0.5 - 1) / 2
_IN_CHARGE = Lock()


def add(left: Sums, right: Sums) -> Sums:
    """Add two lists of statistics, item by item."""
    return [a + b for a, b in zip(left, right, strict=True)]


class Rows(Protocol):
    """A float table with NaN gaps that may be too large to hold at once."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def spaced(self, most: int) -> Array:
        """At most `most` rows, spread over the table."""

    def whole(self) -> Array:
        """Every row if they are in memory, otherwise a sample."""

    def fold(self, summarise: Callable[[Array], Sums], join: Callable[..., Sums] = add) -> Sums:
        """Summarise each block of rows and join the summaries."""

    def through(self, change: Callable[[Array], Array]) -> "Rows":
        """The same rows after a row-wise change, made block by block when they are needed."""


def spread(rows: int, most: int) -> Array:
    """At most `most` row numbers, spread over the table.

    Golden-ratio steps follow no period that the data may have, and a smaller choice is always
    part of a larger one, so one sample fetched from a cluster serves every need.
    """
    if rows <= most:
        return np.arange(rows)
    return np.unique((np.arange(most) * _GOLDEN % 1 * rows).astype(int))


def sample_size(columns: int) -> int:
    """The most rows that fitting ever asks `spaced` for."""
    return int(np.clip(4_000_000 // max(columns, 1), 2000, 50_000))


@dataclass(frozen=True)
class ArrayRows:
    """`Rows` in memory."""

    array: Array
    changes: tuple[Callable[[Array], Array], ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.array), self._changed(self.array[:1]).shape[1]

    def spaced(self, most: int) -> Array:
        most = min(most, sample_size(self.array.shape[1]))
        if len(self.array) <= most:
            return self.whole()
        return self._changed(self.array[spread(len(self.array), most)])

    def whole(self) -> Array:
        return self._changed(self.array)

    def fold(self, summarise: Callable[[Array], Sums], join: Callable[..., Sums] = add) -> Sums:
        def summary(block: slice) -> Sums:
            return summarise(self._changed(self.array[block]))

        return reduce(join, in_threads(summary, blocks(*self.shape), "Learning"))

    def through(self, change: Callable[[Array], Array]) -> "ArrayRows":
        return ArrayRows(self.array, (*self.changes, change))

    def _changed(self, block: Array) -> Array:
        for change in self.changes:
            block = change(block)
        return block


def blocks(rows: int, columns: int, scale: int = 1) -> list[slice]:
    """Cut the rows into blocks that fit the cache, or are `scale` times that large."""
    size = scale * max(_BLOCK_CELLS // max(columns, 1), _FEWEST_BLOCK_ROWS)
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]


def for_blocks(work: Callable[[Array], object], X: Array, label: str = "Filling") -> None:
    """Let `work` change each block of `X` in place."""
    for _ in in_threads(lambda block: work(X[block]), blocks(*X.shape), label):
        pass


def gaps_of(X: Array) -> Array:
    """`np.isnan`, on all cores."""
    gaps = np.empty_like(X, dtype=bool)
    parts = blocks(len(X), X.shape[1], scale=8)
    list(in_threads(lambda rows: np.isnan(X[rows], out=gaps[rows]), parts, "Finding gaps"))
    return gaps


def in_threads(work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
    """Map in order, on as many threads as the linear algebra library is allowed."""
    if len(items) < 2:
        yield from map(work, items)
        return
    with single_threaded() as threads:
        if threads == 1:
            yield from map(work, steps(items, label))
            return
        with ThreadPoolExecutor(threads) as pool:
            # In waves, so that results do not pile up and an interruption is felt at once.
            size = 8 * threads
            waves = (items[start : start + size] for start in range(0, len(items), size))
            results: Iterable[R] = (result for wave in waves for result in pool.map(work, wave))
            yield from steps(results, label, len(items))


@contextmanager
def single_threaded() -> Iterator[int]:
    """Keep linear algebra on one thread, and yield how many it had, for the caller to use.

    The setting is the whole process's, so only the first caller changes it; others get 1.
    """
    if not _IN_CHARGE.acquire(blocking=False):
        yield 1
        return
    try:
        threads = min((pool.num_threads for pool in _blas().lib_controllers), default=1)
        with _blas().limit(limits=1):
            yield threads
    finally:
        _IN_CHARGE.release()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it loads a second BLAS, which must be found too)

    return ThreadpoolController().select(user_api="blas")
