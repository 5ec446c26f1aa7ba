"""Groups of rows that lack the same whole columns, as the rows of one source do.

The groups are found from the gaps alone, so they need no source labels and survive shuffling.
A group is described by the columns that are absent from it. Any further gap in one of its rows
is called scattered.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from comimp_nb.impute.rows import Array

_FEWEST_ROWS = 4
_NEARLY_EMPTY = 0.8
_SURPRISE = 12.0  # how unlikely by chance, in nats, a block of gaps must be


def find_groups(gaps: Array, most: int) -> Array:
    """The absent columns of at most `most` groups, as rows of a boolean matrix."""
    patterns = _distinct(gaps)
    if len(patterns) <= min(most, max(6, len(gaps) // 100)):
        return in_order(patterns)

    found = []
    waiting: list[tuple[Array, Any]] = [(gaps, gaps.all(axis=0))]
    while waiting:
        rows, absent = waiting.pop(0)
        found.append(absent)
        while len(found) + len(waiting) < most and (block := _block(rows, absent)) is not None:
            inside = rows[:, block].all(axis=1)
            waiting.append((rows[inside], rows[inside].all(axis=0)))
            rows = rows[~inside]
    return in_order(np.array(found))


def in_order(absent: Array) -> Array:
    """Distinct groups, the emptiest first, ending with one that takes any row."""
    absent = _distinct(np.vstack([absent, np.zeros_like(absent[:1])]))
    return absent[np.argsort(-absent.sum(axis=1), kind="stable")]


def split(gaps: Array, absent: Array) -> Iterator[tuple[int, Array | slice]]:
    """Each group that has rows here, with those rows. A row joins the first group that it fits."""
    always = gaps.all(axis=0)
    if (always == gaps.any(axis=0)).all():
        yield int((absent <= always).all(axis=1).argmax()), slice(None)
        return
    clashes = (~gaps).astype(np.float32) @ absent.T.astype(np.float32)
    group = (clashes == 0).argmax(axis=1)
    for number in np.flatnonzero(np.bincount(group)):
        yield int(number), np.flatnonzero(group == number)


def likely_sources(gaps: Array, most: int = 64) -> Array:
    """A group number for each row, to stand in for source labels that were not given."""
    absent = find_groups(gaps, most)
    codes = np.empty(len(gaps), dtype=int)
    for number, rows in split(gaps, absent):
        codes[rows] = number
    return codes


def workload(gaps: Array) -> tuple[int, int, int]:
    """What an imputer's time depends on: the columns, the gappy ones, and their kinds of gap."""
    gappy = gaps[:, gaps.any(axis=0)]
    return gaps.shape[1], gappy.shape[1], len(alike_columns(gappy))


def alike_columns(held: Array) -> list[Array]:
    """The columns of a groups x columns matrix, in sets that the same groups hold."""
    _, label = np.unique(_keys(held.T), return_inverse=True)
    order = np.argsort(label, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(label[order])) + 1)


def _block(gaps: Array, absent: Array) -> Array | None:
    """The columns of the largest solid block of gaps, unless chance explains it."""
    if len(gaps) < _FEWEST_ROWS:
        return None
    rate = np.where(absent, 0.0, gaps.mean(axis=0))
    rows, chosen = gaps, absent.copy()
    best, best_area = None, 0
    for _ in range(64):
        counts = np.where(chosen, 0, rows.sum(axis=0))
        column = counts.argmax()
        if counts[column] < _FEWEST_ROWS:
            break
        rows = rows[rows[:, column]]
        chosen = np.asarray(rows.all(axis=0))
        block = np.flatnonzero(chosen & ~absent)
        if len(rows) * len(block) > best_area and _is_no_accident(
            len(rows), len(gaps), rate, block
        ):
            best, best_area = block, len(rows) * len(block)
    return best


def _is_no_accident(inside: int, rows: int, rate: Array, block: Array) -> bool:
    if inside >= _NEARLY_EMPTY * rows:
        return True
    # The log Poisson odds against independent gaps, less the freedom to choose the columns.
    log_ratio = np.log(inside / rows) - np.log(rate[block]).sum()
    surprise = inside * (log_ratio - 1) - len(block) * np.log(len(rate))
    return bool(surprise > _SURPRISE and inside >= rows / 200)


def _distinct(patterns: Array) -> Array:
    return patterns[np.unique(_keys(patterns), return_index=True)[1]]


def _keys(patterns: Array) -> Array:
    """One sortable value per row of a boolean matrix."""
    packed = np.ascontiguousarray(np.packbits(patterns, axis=1))
    return packed.view(f"V{packed.shape[1]}").ravel()
