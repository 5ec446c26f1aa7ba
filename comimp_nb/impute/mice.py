"""MICE (van Buuren and Groothuis-Oudshoorn 2011) for point fills, with ridge regressions."""

from typing import Any

import numpy as np

from comimp_nb.impute.base import Array
from comimp_nb.impute.chained import ChainedImputer, Regression
from comimp_nb.impute.rows import spread

# Penalties per row, on standardised columns. The floor keeps collinear columns harmless.
PENALTIES = np.logspace(-1.5, 2, 8)
JUDGING_ROWS = 1000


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
        Seeds that sample and the noise.
    """

    _most_outputs = 64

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

    def _regression(self, X: Array, Y: Array, seed: int) -> Regression:
        return _Ridge(X, Y)

    def _most_targets(self, gappy_columns: int) -> int:
        return max(gappy_columns, 1)  # each target has its own penalty, so sharing costs nothing

    def _model_seconds(self, rows: int, predictors: int, outputs: int) -> float:
        sample = min(rows, self.max_rows)
        side = min(sample, predictors)
        fit = sample * predictors * (5e-9 + 3e-11 * side) + 1.5e-10 * side**3
        judging = min(sample, JUDGING_ROWS) * side * (4e-11 * side + 3e-10 * outputs)
        return 5e-4 + fit + judging + 2e-9 * rows * predictors

    def _model_bytes(self, rows: int, predictors: int, outputs: int) -> float:
        return 1_000 + 8 * predictors * outputs


class _Ridge:
    """A ridge regression of each column of `Y`, all from one decomposition."""

    def __init__(self, X: Array, Y: Array) -> None:
        centre, level = X.mean(axis=0), Y.mean(axis=0)
        self.slopes = np.zeros((X.shape[1], Y.shape[1]))
        if len(X) > 2:
            self.slopes = _slopes(X - centre, Y - level)
        self.intercept = level - centre @ self.slopes

    def predict(self, X: Array) -> Array:
        return X @ self.slopes + self.intercept


def _slopes(X: Array, Y: Array) -> Array:
    """For centred columns, under each target's best penalty by leave-one-out error."""
    rows, tall = len(X), len(X) > X.shape[1]
    values, vectors = np.linalg.eigh(X.T @ X if tall else X @ X.T)
    kept = values > 1e-9 * rows
    values, vectors = values[kept], vectors[:, kept]
    some = spread(rows, JUDGING_ROWS)
    if tall:
        scores, along = X[some] @ vectors, vectors.T @ (X.T @ Y)
    else:
        scores, along = vectors[some] * np.sqrt(values), (vectors * np.sqrt(values)).T @ Y
    inverse = 1 / (values + rows * PENALTIES[:, None])
    errors = (inverse * (values * inverse - 2)) @ along**2  # in training, less a constant
    # What leaving a row out adds to that is small in a tall table, so some rows measure it.
    added = ((1 - 1 / rows - inverse @ (scores**2).T) ** -2 - 1) * rows / len(some)
    for error, shrink, weights in zip(errors, inverse, added, strict=True):
        error += weights @ (Y[some] - scores @ (shrink[:, None] * along)) ** 2
    best = along * inverse[errors.argmin(axis=0)].T
    return vectors @ best if tall else X.T @ (vectors / np.sqrt(values) @ best)
