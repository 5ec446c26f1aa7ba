"""What every imputer shares: validation, the scikit-learn contract, and column moments."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[Any]


class BaseImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """An imputer of numeric arrays in which NaN marks a gap.

    No column is dropped and no observed value changes. A row gets the same fill alone or in a
    batch. Subclasses write `learn` and `fill`, which trust their input and so never copy it.
    """

    #: The scaling that `ComImp` and `combine` apply first; None if the method needs none.
    scaling: ClassVar[Literal["standard", "minmax"] | None] = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the observed cells of `X`. `y` is ignored."""
        self.learn(self._checked(X, reset=True))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return a copy of `X` with its gaps filled."""
        check_is_fitted(self)
        filled = self._checked(X, copy=True)
        self.fill(filled)
        return filled

    @abstractmethod
    def learn(self, X: Array) -> None:
        """Fit on a float array without changing it."""

    @abstractmethod
    def fill(self, X: Array) -> None:
        """Fill the gaps of a float array in place. A column that was empty in training gets 0."""

    def seconds(self, rows: int, columns: int, gappy_columns: int) -> float:
        """A rough time to learn and fill, so that a very long run is announced first."""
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


def moments(X: Array) -> tuple[Array, Array]:
    """Each column's observed mean and standard deviation.

    An empty column has mean 0. A column that is empty or constant, or whose spread is only
    rounding error, has standard deviation 1, so that it is safe to divide by.
    """
    seen = ~np.isnan(X)
    count = np.maximum(seen.sum(axis=0), 1)
    mean = np.sum(X, axis=0, where=seen, dtype=np.float64) / count
    centred = np.where(seen, X - mean, 0.0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / count)
    flat = spread <= 16 * np.finfo(X.dtype).eps * np.abs(mean)
    return mean, np.where(flat, 1.0, spread)
