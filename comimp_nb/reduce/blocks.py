"""PCA-ComImp's reduction step, for any number of sources at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from comimp_nb import progress
from comimp_nb.errors import unknown
from comimp_nb.reduce.holders import held_blocks
from comimp_nb.reduce.pca import Array, Projection, check_keep
from comimp_nb.reduce.select import select

METHODS = ("pca", "select")


@dataclass(frozen=True, eq=False)
class Block:
    """Columns that the same sources hold, and what they were reduced to."""

    #: The codes of those sources.
    sources: tuple[int, ...]
    columns: Array
    #: The share of the block's variance per component, or per selected column as picked.
    explained_variance_ratio: Array
    #: The owners that "select" kept, in the order picked.
    selected: Array
    projection: Projection | None = None

    @property
    def loadings(self) -> Array:
        """Components by columns, as weights on the standardised columns."""
        if self.projection is None:
            return np.empty((0, len(self.columns)))
        return self.projection.loadings

    @property
    def n_components(self) -> int:
        return len(self.loadings)


class BlockReducer:
    """Reduce each block of columns that only some sources hold. Shared columns stay as they are.

    `keep` is a share of each block's variance or a count per block. With `method="pca"` a block
    becomes principal components; with `"select"` its most informative columns pass through. A
    block is standardised first, so that no column wins by its unit. A block of one column, or
    with no variance, is left alone.
    """

    def __init__(self, keep: float, method: str = "pca") -> None:
        self.keep = keep
        self.method = method

    def fit(self, X: Array, source: Array, owner: Array | None = None) -> Self:
        """Fit on a float matrix with NaN in its gaps.

        `source` gives each row's source as an integer code. `owner[j]` is the original column
        that column `j` was expanded from.
        """
        check_keep(self.keep)
        if self.method not in METHODS:
            raise unknown("reduce method", self.method, METHODS)
        owner = np.arange(X.shape[1]) if owner is None else np.asarray(owner)
        seen = ~np.isnan(X)
        found = held_blocks(seen, np.asarray(source))
        kept = np.ones(X.shape[1], dtype=bool)
        self.blocks_: list[Block] = []
        for sources, columns in progress.steps(found, "Reducing"):
            owners = owner[columns]
            if owners.min() == owners.max():
                continue
            rows = seen[:, columns].any(axis=1)
            block = self._reduced(X[np.ix_(rows, columns)], sources, columns, owners)
            if block.explained_variance_ratio.size:
                self.blocks_.append(block)
                kept[columns] = np.isin(owners, block.selected)
        self.kept_ = np.flatnonzero(kept)
        return self

    def components(self, X: Array) -> Array:
        """The blocks' scores side by side, with NaN where a row lacks a whole block."""
        parts = [np.empty((len(X), 0))]
        for block in self.blocks_:
            if block.projection is not None:
                values = X.take(block.columns, axis=1)
                rows = ~np.isnan(values).all(axis=1)
                scores = np.full((len(X), block.n_components), np.nan)
                scores[rows] = block.projection.scores(values[rows])
                parts.append(scores)
        return np.hstack(parts)

    def _reduced(self, X: Array, sources: tuple[int, ...], columns: Array, owner: Array) -> Block:
        if self.method == "select":
            selected, shares = select(X, self.keep, owner)
            return Block(sources, columns, shares, selected)
        projection = Projection.fit(X, self.keep, owner=owner)
        return Block(sources, columns, projection.explained_variance_ratio, owner[:0], projection)
