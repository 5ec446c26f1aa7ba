"""Chained equations on scikit-learn's `IterativeImputer`: the engine of MICE and missForest."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import ConvergenceWarning

from comimp_nb import progress
from comimp_nb.impute.base import Array
from comimp_nb.impute.settings import check_settings
from comimp_nb.impute.standard import StandardisedImputer
from comimp_nb.limits import check_memory

try:
    from sklearn.impute import IterativeImputer
except ImportError:  # it is experimental before scikit-learn 1.10
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

# Up to this many complete columns are modelled too, in case new rows have gaps in them.
SPARE_MODELS = 30
# A predictor must be observed in this share of a column's values, and of its gaps.
USABLE_SHARE = 0.05


class ChainedImputer(StandardisedImputer):
    """Start from the means, then predict each column from the others in turn, for some rounds.

    Where a source lacks whole columns, a plain chain feeds on itself: a fill computed from a
    column goes on to predict that column perfectly, and the chain diverges. Two habits of MICE
    proper prevent that. A column is predicted only from columns that are really observed, both
    beside its values and beside its gaps. And while learning, fills are drawn with their residual
    noise; filling replays the models without it.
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
        seen = ~np.isnan(X)
        complete = seen.all(axis=0)
        skips = self._skips(int(complete.sum()))
        targets = np.tile(np.flatnonzero(~(complete & skips)), self.max_iter)
        fits = len(targets)
        regressor = self._regressor(rows, rng)
        check_memory(
            f"{type(self).__name__}, with {fits:,} models on {columns:,} columns,",
            fits * (self._model_bytes(rows) + 17 * columns),
            "Reduce the columns first (reduce=0.95, or PCAI), or use the 'auto' imputer.",
        )
        turns = _Turns(_predictors(seen, j) for j in progress.steps(targets, "Chained equations"))
        self.chain_ = IterativeImputer(
            _Column(regressor, turns),
            max_iter=self.max_iter,
            imputation_order="roman",
            skip_complete=skips,
            keep_empty_features=True,
            sample_posterior=self.sample_posterior,
            random_state=rng.randint(2**31 - 1),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.chain_.set_output(transform="default").fit(X)
        turns.predictors = iter(())  # a generator cannot be pickled
        self.chain_.set_params(sample_posterior=False)

    def _fill_standard(self, X: Array) -> Array:
        # `IterativeImputer` skips its rounds if every cell is a gap; an extra row prevents that.
        return self.chain_.transform(np.vstack([X, np.zeros(X.shape[1])]))[:-1]


def _predictors(seen: Array, target: int) -> Array:
    """Which of the other columns may predict this one."""
    usable = np.ones(seen.shape[1], dtype=bool)
    for rows in (seen[:, target], ~seen[:, target]):
        usable &= seen[rows].sum(axis=0) >= USABLE_SHARE * rows.sum()
    return np.delete(usable, target)


class _Turns:
    """Each model's predictors, in the order in which `IterativeImputer` fits the models."""

    def __init__(self, predictors: Iterator[Array]) -> None:
        self.predictors = predictors

    def __deepcopy__(self, memo: object) -> Self:
        return self  # every clone of the model takes its turn from the same queue


class _Column(BaseEstimator):
    """One column's model: it predicts inside the observed range, and knows its own error."""

    def __init__(self, regressor: BaseEstimator, turns: _Turns) -> None:
        self.regressor = regressor
        self.turns = turns

    def fit(self, X: Array, y: Array) -> Self:
        self.predictors_ = next(self.turns.predictors)
        self.model_ = self.regressor if self.predictors_.any() else DummyRegressor()
        self.model_.fit(X[:, self.predictors_], y)
        self.range_ = y.min(), y.max()
        self.spread_ = np.std(y - self.predict(X))
        return self

    def predict(self, X: Array, return_std: bool = False) -> Any:
        mean = np.clip(self.model_.predict(X[:, self.predictors_]), *self.range_)
        return (mean, np.full(len(X), self.spread_)) if return_std else mean
