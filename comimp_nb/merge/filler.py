"""Reduce, impute and make valid, on the float matrix of a `Codec`."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np

from comimp_nb import limits
from comimp_nb.errors import ComImpWarning
from comimp_nb.impute import GaussianImputer, make_imputer
from comimp_nb.impute.base import BaseImputer, moments
from comimp_nb.impute.groups import likely_sources, workload
from comimp_nb.impute.rows import Array, ArrayRows, Rows, blocks, for_blocks
from comimp_nb.merge.domain import Domain
from comimp_nb.merge.onehot import likeliest, one_hot, owners
from comimp_nb.progress import steps
from comimp_nb.reduce import BlockReducer

_LONG_SECONDS = 600


class Filler:
    """The whole fill without pandas, and so cheap enough to refit inside every fold."""

    def __init__(
        self,
        imputer: Any = "auto",
        reduce: float | None = None,
        reduce_method: str = "pca",
        seed: Any = 0,
    ) -> None:
        self.imputer = make_imputer(imputer, seed)
        self.reducer = None if reduce is None else BlockReducer(reduce, reduce_method)

    def fit(
        self,
        values: Array | Rows,
        levels: Array,
        source: Array | None = None,
        whole: Array | None = None,
    ) -> Self:
        """Learn from rows with gaps.

        `levels` is each column's number of levels, `source` each row's source as a code, and
        `whole` marks the integer columns.
        """
        rows = ArrayRows(values) if isinstance(values, np.ndarray) else values
        whole = (levels > 0) if whole is None else whole | (levels > 0)
        self.levels = self.levels_out = levels
        self.kept = np.arange(len(levels))
        if self.reducer is not None:
            owner = owners(levels)
            table = rows.whole()
            source = likely_sources(np.isnan(table)) if source is None else source
            self.reducer.fit(one_hot(table, levels), source, owner)
            self.kept = np.unique(owner[self.reducer.kept_])
            added = (0, sum(block.n_components for block in self.reducer.blocks_))
            self.levels_out, whole = (np.pad(a[self.kept], added) for a in (levels, whole))
            rows = rows.through(self.reduced)
        self.domain = Domain.fit(rows, whole)
        self._learn(rows.through(partial(one_hot, levels=self.levels_out)))
        return self

    def reduced(self, values: Array) -> Array:
        """The columns that get filled: the kept ones, then the components."""
        if self.reducer is None:
            return values
        components = self.reducer.components(one_hot(values, self.levels))
        return np.hstack([values[:, self.kept], components])

    def fill(self, values: Array) -> None:
        """Fill reduced rows in place."""
        if not values.size:
            return
        if self.imputer.blockwise:
            for_blocks(self._fill_block, values)
        else:
            for block in steps(blocks(len(values), values.shape[1], scale=16), "Filling"):
                self._fill_block(values[block])

    def transform(self, values: Array) -> Array:
        """A reduced and filled copy."""
        filled = values.copy(order="K") if self.reducer is None else self.reduced(values)
        self.fill(filled)
        return filled

    def conditional_sd(self, values: Array) -> Array:
        """The Gaussian model's doubt about each gap in reduced rows; meaningful for numbers."""
        assert isinstance(self.imputer, GaussianImputer)
        first = np.searchsorted(owners(self.levels_out), np.arange(len(self.levels_out)))
        return self.imputer.conditional_sd(one_hot(values, self.levels_out))[:, first]

    def _learn(self, rows: Rows) -> None:
        if not rows.shape[1]:
            return
        announce(self.imputer, rows)
        if self.imputer.scaling:
            self.mean, self.scale = moments(rows)
            rows = rows.through(self._standardised)
        self.imputer.learn_rows(rows)

    def _standardised(self, expanded: Array) -> Array:
        return (expanded - self.mean) / self.scale

    def _fill_block(self, values: Array) -> None:
        gaps = np.isnan(values)
        if not gaps.any():
            return
        expanded = one_hot(values, self.levels_out)
        if self.imputer.scaling:
            scaled = self._standardised(expanded)
            self.imputer.fill(scaled)
            np.copyto(expanded, scaled * self.scale + self.mean, where=np.isnan(expanded))
        else:
            self.imputer.fill(expanded)
        if expanded is not values:
            np.copyto(values, likeliest(expanded, self.levels_out), where=gaps)
        self.domain.enforce(values, gaps)


def announce(imputer: BaseImputer, rows: Rows) -> None:
    """Refuse a fit that memory cannot hold, and warn of one that will take very long."""
    count, width = rows.shape
    name = type(imputer).__name__
    if not imputer.blockwise:
        limits.check_memory(f"{name} on {count:,} x {width:,} cells", 32 * count * width)
    if imputer.seconds(count, width, width) > _LONG_SECONDS:
        seconds = imputer.seconds(count, *workload(np.isnan(rows.spaced(2000))))
        if seconds > _LONG_SECONDS:
            warnings.warn(
                f"{name} may take about {_duration(seconds)} on {count:,} rows and {width:,} "
                "columns. The 'gaussian' imputer is the quickest, and reduce= helps any.",
                ComImpWarning,
                stacklevel=2,
            )


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
