"""The column mean: the baseline that every other imputer has to beat."""

import numpy as np

from comimp_nb.impute.base import BaseImputer, moments
from comimp_nb.impute.rows import Array, ArrayRows, Rows


class MeanImputer(BaseImputer):
    """Fill each gap with its column's observed mean.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    """

    blockwise = True

    def learn(self, X: Array) -> None:
        self.learn_rows(ArrayRows(X))

    def learn_rows(self, rows: Rows) -> None:
        self.mean_, _ = moments(rows)

    def fill(self, X: Array) -> None:
        np.copyto(X, self.mean_, where=np.isnan(X))
