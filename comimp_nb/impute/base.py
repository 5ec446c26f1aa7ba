"""What every imputer shares: validation, the scikit-learn contract, and column moments."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from comimp_nb.errors import ComImpError
from comimp_nb.impute.rows import Array, ArrayRows, Rows, Sums


class BaseImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """An imputer of numeric arrays in which NaN marks a gap.

    No column is dropped and no observed value changes. A row gets the same fill alone or in a
    batch. Subclasses write `learn` and `fill`, which trust their input and so never copy it.
    """

    #: The scaling that `ComImp` and `combine` apply first; None if the method needs none.
    scaling: ClassVar[Literal["standard"] | None] = None
    #: Whether it learns from sums over blocks of rows, and fills blocks side by side in threads.
    blockwise: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the observed cells of `X`. `y` is ignored."""
        self.check()
        self.learn(self._checked(X, reset=True))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return a copy of `X` with its gaps filled."""
        check_is_fitted(self)
        filled = self._checked(X, copy=True)
        self.fill(filled)
        return filled

    def check(self) -> None:
        """Refuse impossible settings. `learn` and `seconds` trust them."""

    @abstractmethod
    def learn(self, X: Array) -> None:
        """Fit on a float array without changing it."""

    def learn_rows(self, rows: Rows) -> None:
        """Fit on rows that may be spread over a cluster; most methods need them in one array."""
        self.learn(rows.whole())

    @abstractmethod
    def fill(self, X: Array) -> None:
        """Fill the gaps of a float array in place. A column that was empty in training gets 0."""

    def seconds(
        self, rows: int, columns: int, gappy_columns: int, patterns: int | None = None
    ) -> float:
        """A rough time to learn and fill, so that a very long run is announced first.

        `patterns` counts the gappy columns that differ in their gaps; by default all do.
        """
        return 0.0

    def _checked(self, X: ArrayLike, reset: bool = False, copy: bool = False) -> Array:
        return validate_data(
            self,
            X,
            reset=reset,
            copy=copy,
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan",
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def moments(X: Array | Rows) -> tuple[Array, Array]:
    """Each column's observed mean and standard deviation.

    An empty column has mean 0. A column that is empty or constant, or whose spread is only
    rounding error, has standard deviation 1, so that it is safe to divide by.
    """
    rows = ArrayRows(X) if isinstance(X, np.ndarray) else X
    count, mean, squares = rows.fold(_block_moments, _join_moments)
    spread = np.sqrt(squares / np.maximum(count, 1))
    if not np.isfinite(spread).all():
        raise ComImpError(
            "A column holds numbers past 1e150, which are too large to square. If they stand for "
            "missing values, make them gaps."
        )
    flat = spread <= 16 * np.finfo(rows.spaced(1).dtype).eps * np.abs(mean)
    return mean, np.where(flat, 1.0, spread)


def _block_moments(X: Array) -> Sums:
    gaps = np.isnan(X)
    count = len(X) - gaps.sum(axis=0, dtype=np.int32).astype(float)
    # Measured from one of its own values, a constant column has no spread, not even by rounding.
    origin = np.nan_to_num(np.fmax.reduce(X, axis=0, initial=np.nan))
    apart = np.subtract(X, origin, dtype=np.float64)
    np.copyto(apart, 0.0, where=gaps)
    with np.errstate(over="ignore", invalid="ignore"):  # `moments` explains it
        mean = apart.sum(axis=0) / np.maximum(count, 1)
        squares = np.vecdot(apart.T, apart.T) - count * mean**2
    return count, origin + mean, np.maximum(squares, 0)


def _join_moments(left: Sums, right: Sums) -> Sums:
    """Chan's update, which keeps its precision when the mean dwarfs the spread."""
    count = left[0] + right[0]
    share = right[0] / np.maximum(count, 1)
    step = right[1] - left[1]
    return count, left[1] + share * step, left[2] + right[2] + left[0] * share * step**2
