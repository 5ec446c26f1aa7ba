"""What the neighbour, chained and adversarial imputers share: sampling, scaling and clipping."""

from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from comimp_nb import progress
from comimp_nb.impute.base import Array, BaseImputer, moments
from comimp_nb.impute.settings import check_settings


class StandardisedImputer(BaseImputer):
    """An imputer that works on standardised columns, and learns from a sample of a tall table.

    Subclasses see no empty or constant column, and their fills are kept inside the observed range.
    """

    max_rows: int
    random_state: Any
    #: Rows filled at a time, which bounds memory and paces the progress bar.
    _batch = 20_000

    def check(self) -> None:
        check_settings(self, counts=["max_rows"])

    def learn(self, X: Array) -> None:
        rng = check_random_state(self.random_state)
        self.low_ = np.nan_to_num(np.fmin.reduce(X, axis=0))
        self.high_ = np.nan_to_num(np.fmax.reduce(X, axis=0))
        self.varies_ = self.low_ < self.high_
        sample = X[_covering_rows(X, self.max_rows, rng)]
        self.mean_, self.scale_ = moments(sample)
        self._learn_standard(self._standard(sample), rng)

    def fill(self, X: Array) -> None:
        gappy = np.flatnonzero(np.isnan(X).any(axis=1))
        for start in progress.steps(range(0, len(gappy), self._batch), "Filling"):
            rows = gappy[start : start + self._batch]
            part = X[rows]
            fills = np.zeros(part.shape)
            if self.varies_.any():
                fills[:, self.varies_] = self._fill_standard(self._standard(part))
            fills = np.clip(fills * self.scale_ + self.mean_, self.low_, self.high_)
            X[rows] = np.where(np.isnan(part), fills, part)

    def _standard(self, X: Array) -> Array:
        return ((X - self.mean_) / self.scale_)[:, self.varies_]

    @abstractmethod
    def _learn_standard(self, X: Array, rng: np.random.RandomState) -> None:
        """Fit on standardised columns, of which there may be none."""

    @abstractmethod
    def _fill_standard(self, X: Array) -> Array:
        """Return standardised rows with their gaps filled."""


def _covering_rows(X: Array, most: int, rng: np.random.RandomState) -> Array:
    """A random sample in which each column is observed `most` times, or as often as it is at all.

    A plain sample could leave out a small source, and with it the columns that it alone has.
    """
    if len(X) <= most:
        return np.arange(len(X))
    wanted = np.full(X.shape[1], most)
    taken = []
    for rows in np.array_split(rng.permutation(len(X)), len(X) // most):
        seen = ~np.isnan(X[rows])
        taken.append(rows[(seen & (seen.cumsum(axis=0) <= wanted)).any(axis=1)])
        wanted -= seen.sum(axis=0)
    return np.sort(np.concatenate(taken))
