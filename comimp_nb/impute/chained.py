"""Chained equations on scikit-learn's `IterativeImputer`: the engine of MICE and missForest."""

import warnings
from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from comimp_nb import progress
from comimp_nb.impute.base import Array
from comimp_nb.impute.settings import check_settings
from comimp_nb.impute.standard import StandardisedImputer
from comimp_nb.limits import check_memory

# Up to this many complete columns are modelled too, in case new rows have gaps in them.
SPARE_MODELS = 30


class ChainedImputer(StandardisedImputer):
    """Start from the means, then predict each column from the others in turn, for some rounds.

    Where a source lacks whole columns, a plain chain feeds on itself: a fill computed from a
    column goes on to predict that column perfectly, and the chain diverges. Drawing the fills with
    their residual noise while learning prevents that. Filling replays the models without noise.
    """

    sample_posterior: bool
    max_iter: int
    skip_complete: bool | None

    @abstractmethod
    def _regressor(self, rows: int, rng: np.random.RandomState) -> BaseEstimator:
        """The model of one column."""

    @abstractmethod
    def _model_bytes(self, rows: int) -> float:
        """The memory that one fitted model takes, besides a few numbers per column."""

    def _skips(self, complete_columns: int) -> bool:
        return complete_columns > SPARE_MODELS if self.skip_complete is None else self.skip_complete

    def _fits(self, columns: int, gappy_columns: int) -> int:
        return self.max_iter * (gappy_columns if self._skips(columns - gappy_columns) else columns)

    def _learn_standard(self, X: Array, rng: np.random.RandomState) -> None:
        check_settings(self, counts=["max_iter"])
        self.n_iter_ = self.max_iter
        if not X.size:
            return
        rows, columns = X.shape
        gappy = int(np.isnan(X).any(axis=0).sum())
        fits = self._fits(columns, gappy)
        regressor = self._regressor(rows, rng)
        check_memory(
            f"{type(self).__name__}, with {fits:,} models on {columns:,} columns,",
            fits * (self._model_bytes(rows) + 16 * columns),
            "Reduce the columns first (reduce=0.95, or PCAI), or use the 'auto' imputer.",
        )
        pace = _Pace(progress.steps(range(fits), "Chained equations"))
        self.chain_ = IterativeImputer(
            _Column(regressor, pace),
            max_iter=self.max_iter,
            skip_complete=self._skips(columns - gappy),
            keep_empty_features=True,
            sample_posterior=self.sample_posterior,
            random_state=rng.randint(2**31 - 1),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.chain_.set_output(transform="default").fit(X)
        pace.steps = iter(())  # a progress bar cannot be pickled
        self.chain_.set_params(sample_posterior=False)

    def _fill_standard(self, X: Array) -> Array:
        # `IterativeImputer` skips its rounds if every cell is a gap; an extra row prevents that.
        return self.chain_.transform(np.vstack([X, np.zeros(X.shape[1])]))[:-1]


class _Pace:
    """Counts the models as they are fitted, since `IterativeImputer` reports no progress."""

    def __init__(self, steps: Iterable[int]) -> None:
        self.steps = iter(steps)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # every clone of the model shares the count


class _Column(BaseEstimator):
    """One column's model: it predicts inside the observed range, and knows its own error."""

    def __init__(self, regressor: BaseEstimator, pace: _Pace) -> None:
        self.regressor = regressor
        self.pace = pace

    def fit(self, X: Array, y: Array) -> Self:
        next(self.pace.steps, None)
        self.range_ = y.min(), y.max()
        self.spread_ = np.std(y - self.regressor.fit(X, y).predict(X))
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        mean = np.clip(self.regressor.predict(X), *self.range_)
        return (mean, np.full(len(X), self.spread_)) if return_std else mean
