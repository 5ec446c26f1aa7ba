"""MICE (van Buuren and Groothuis-Oudshoorn 2011) for point fills, with ridge regressions."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import RidgeCV

from comimp_nb.impute.base import Array
from comimp_nb.impute.chained import ChainedImputer

# Penalties per row, on standardised columns. The floor keeps collinear columns harmless.
PENALTIES = np.logspace(-1.5, 2, 8)


class MiceImputer(ChainedImputer):
    """Fill each column by ridge regression on the others, in rounds.

    Each regression picks its penalty by leave-one-out error. The fitted imputer keeps no rows.

    Parameters
    ----------
    max_iter : int, default=4
        The rounds to run.
    sample_posterior : bool, default=True
        Whether to add residual noise to the fills while learning, which keeps the chain stable.
        The final fills have none.
    skip_complete : bool or None, default=None
        Whether to skip columns without gaps; a later gap in one then gets its mean. None skips
        them if there are more than 30.
    max_rows : int, default=20_000
        A taller table is sampled, so that each column is observed about this many times.
    random_state : int, RandomState or None, default=0
        Seeds that sample.
    """

    def __init__(
        self,
        max_iter: int = 4,
        sample_posterior: bool = True,
        skip_complete: bool | None = None,
        max_rows: int = 20_000,
        random_state: Any = 0,
    ) -> None:
        self.max_iter = max_iter
        self.sample_posterior = sample_posterior
        self.skip_complete = skip_complete
        self.max_rows = max_rows
        self.random_state = random_state

    def seconds(self, rows: int, columns: int, gappy_columns: int) -> float:
        sample = min(rows, self.max_rows)
        fit = 2e-3 + sample * columns * (3e-8 + 2e-10 * min(sample, columns))
        return self._fits(columns, gappy_columns) * (fit + 3e-9 * rows * columns)

    def _regressor(self, rows: int, rng: np.random.RandomState) -> BaseEstimator:
        return _Ridge()

    def _model_bytes(self, rows: int) -> float:
        return 1_000


class _Ridge(BaseEstimator):
    """Ridge regression that keeps only its coefficients, and copes with a single row."""

    def fit(self, X: Array, y: Array) -> Self:
        self.coef_, self.intercept_ = np.zeros(X.shape[1]), y.mean()
        if len(y) > 2:
            ridge = RidgeCV(alphas=PENALTIES * len(y)).fit(X, y)
            self.coef_, self.intercept_ = ridge.coef_, ridge.intercept_
        return self

    def predict(self, X: Array) -> Array:
        return X @ self.coef_ + self.intercept_
