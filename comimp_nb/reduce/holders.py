"""Find the blocks of a stacked table: columns that the same set of sources holds."""

import numpy as np

from comimp_nb.reduce.pca import Array

# Without source labels, a gap pattern is taken for a source if this many rows share it ...
PATTERN_ROWS = 3
# ... and such patterns cover this share of the rows. Otherwise the gaps are also scattered.
PATTERN_COVER = 0.95
# Among scattered gaps, columns are in one block if their gaps correlate this strongly.
TOGETHER = 0.5
SEEDS = 100


def held_blocks(seen: Array, source: Array) -> list[tuple[tuple[int, ...], Array]]:
    """The sources and columns of each block that some sources hold and others lack."""
    codes = np.unique(source)
    held = np.array([seen[source == code].any(axis=0) for code in codes])
    group = _alike(held.T)
    blocks = [np.flatnonzero(group == number) for number in np.unique(group)]
    return [
        (tuple(codes[held[:, columns[0]]].tolist()), columns)
        for columns in sorted(blocks, key=lambda columns: columns[0])
        if 0 < held[:, columns[0]].sum() < len(codes)
    ]


def inferred_blocks(seen: Array) -> list[Array]:
    """The columns of each block, told from the gaps alone."""
    pattern = _alike(seen)
    common = np.bincount(pattern)[pattern] >= PATTERN_ROWS
    if common.mean() >= PATTERN_COVER:
        return [columns for _, columns in held_blocks(seen[common], pattern[common])]
    return sorted(_correlated(seen), key=lambda columns: columns[0])


def _correlated(seen: Array) -> list[Array]:
    share = seen.mean(axis=0)
    spread = np.sqrt(share * (1 - share))
    marks = seen.astype(np.float32)
    free = spread > 0
    blocks = []
    while free.any() and len(blocks) < SEEDS:
        seed = np.argmax(spread * free)
        covariance = marks[:, seed] @ marks / len(seen) - share[seed] * share
        block = free & (covariance >= TOGETHER * spread[seed] * spread)
        block[seed] = True
        free &= ~block
        blocks.append(np.flatnonzero(block))
    return blocks


def _alike(marks: Array) -> Array:
    """Number the rows of a boolean matrix so that equal rows get the same number."""
    packed = np.ascontiguousarray(np.packbits(marks, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
