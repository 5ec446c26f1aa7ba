"""Find the blocks of a stacked table: columns that the same set of sources holds."""

import numpy as np

from comimp_nb.reduce.pca import Array

# A small source may have no value in a column by chance. This chance is too small to believe.
UNLIKELY = 0.001


def held_blocks(seen: Array, source: Array) -> list[tuple[tuple[int, ...], Array]]:
    """The sources and columns of each block that some sources hold and others lack."""
    codes, sizes = np.unique(source, return_counts=True)
    held = _held(np.array([seen[source == code].sum(axis=0) for code in codes]), sizes)
    group = _alike(held)
    blocks = [np.flatnonzero(group == number) for number in np.unique(group)]
    return [
        (tuple(codes[held[:, columns[0]]].tolist()), columns)
        for columns in sorted(blocks, key=lambda columns: columns[0])
        if 0 < held[:, columns[0]].sum() < len(codes)
    ]


def _held(counts: Array, sizes: Array) -> Array:
    """Which source holds which column, given its number of values in each.

    Where scattered gaps could explain an empty column, a source is taken to hold it if it holds
    most of the columns that go with it in the other sources.
    """
    held = counts > 0
    gap_rate = 1 - counts.sum(axis=0) / np.maximum(sizes @ held, 1)
    doubtful = ~held & held.any(axis=0) & (gap_rate ** sizes[:, None] > UNLIKELY)
    unsure = doubtful.any(axis=1)
    group = _alike(held & ~unsure[:, None])
    for source in np.flatnonzero(unsure):
        share = np.bincount(group, held[source]) / np.bincount(group)
        held[source] |= doubtful[source] & (share[group] > 0.5)
    return held


def _alike(held: Array) -> Array:
    """Number the columns so that equal ones get the same number."""
    packed = np.ascontiguousarray(np.packbits(held, axis=0).T)
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
