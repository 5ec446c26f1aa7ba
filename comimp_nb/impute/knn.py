"""Nearest-neighbour imputation (Troyanskaya et al. 2001), on scikit-learn's implementation."""

from typing import Any

import numpy as np
from sklearn import config_context, impute

from comimp_nb.impute.base import Array
from comimp_nb.impute.settings import check_settings
from comimp_nb.impute.standard import StandardisedImputer

# On this grid, in standard deviations, sums of products are exact in float64. Otherwise rounding,
# which depends on the size of the batch, would choose between equally near neighbours.
GRID = 2.0**-19


class KNNImputer(StandardisedImputer):
    """Fill each gap with the mean of the nearest rows that have the column.

    The fitted imputer keeps training rows.

    Parameters
    ----------
    n_neighbors : int, default=10
        How many rows to average.
    standardise : bool, default=True
        Whether to take distances on standardised columns, or on the columns as they are.
    max_rows : int, default=10_000
        A taller table is sampled, so that each column has about this many donors.
    random_state : int, RandomState or None, default=0
        Seeds that sample.
    """

    _batch = 2_000

    def __init__(
        self,
        n_neighbors: int = 10,
        standardise: bool = True,
        max_rows: int = 10_000,
        random_state: Any = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.standardise = standardise
        self.max_rows = max_rows
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        check_settings(self, counts=["n_neighbors"])

    def seconds(
        self, rows: int, columns: int, gappy_columns: int, patterns: int | None = None
    ) -> float:
        pairs = rows * min(rows, self.max_rows)
        return pairs * (3e-8 + 2e-10 * columns + 5e-9 * gappy_columns) + 3e-4 * gappy_columns

    def _learn_standard(self, X: Array, rng: np.random.RandomState) -> None:
        self.stretch_ = 1.0 if self.standardise else self.scale_[self.varies_]
        if X.size:
            self.neighbours_ = impute.KNNImputer(
                n_neighbors=self.n_neighbors, keep_empty_features=True
            )
            self.neighbours_.set_output(transform="default").fit(self._placed(X))

    def _fill_standard(self, X: Array) -> Array:
        with config_context(working_memory=64):
            return self.neighbours_.transform(self._placed(X)) / self.stretch_

    def _placed(self, X: Array) -> Array:
        step = GRID * np.exp2(np.round(np.log2(self.stretch_)))
        return np.round(X * self.stretch_ / step) * step
