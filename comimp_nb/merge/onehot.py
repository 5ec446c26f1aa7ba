"""Level numbers to indicator columns and back.

`levels` gives each column's number of levels, or 0 for a number. Two levels need one column.
"""

import numpy as np

from comimp_nb.impute.rows import Array


def owners(levels: Array) -> Array:
    """For each expanded column, the column that it comes from."""
    return np.repeat(np.arange(len(levels)), _widths(levels))


def one_hot(values: Array, levels: Array) -> Array:
    """Expand the columns with more than two levels. If there are none, `values` is returned."""
    if not (levels > 2).any():
        return values
    expanded = values[:, owners(levels)]
    for column, span in _spans(levels):
        codes = np.ascontiguousarray(values[:, column])
        # Adding `0 * codes` hands the gaps on.
        np.add(codes == np.arange(levels[column])[:, None], 0 * codes, out=expanded[:, span].T)
    return expanded


def likeliest(expanded: Array, levels: Array) -> Array:
    """Undo `one_hot`, taking the level with the highest score."""
    widths = _widths(levels)
    values = expanded[:, np.cumsum(widths) - widths]
    for column, span in _spans(levels):
        # Rounded, so that a tie is broken the same way in any batch.
        values[:, column] = expanded[:, span].round(6).argmax(axis=1)
    return values


def _widths(levels: Array) -> Array:
    return np.where(levels > 2, levels, 1)


def _spans(levels: Array) -> list[tuple[int, slice]]:
    ends = np.cumsum(_widths(levels))
    return [(j, slice(ends[j] - levels[j], ends[j])) for j in np.flatnonzero(levels > 2).tolist()]
