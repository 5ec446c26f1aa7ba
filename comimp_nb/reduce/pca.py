"""Principal components of standardised columns, in both of the PCAI paper's forms."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from comimp_nb.errors import ComImpError
from comimp_nb.limits import check_memory

Array = NDArray[Any]
Form = Literal["auto", 1, 2]

# A component with less than this share of the variance is rounding error.
NEGLIGIBLE = 1e-10
# Gaps are estimated as if at least this much of a column's variance were noise.
LEAST_NOISE = 0.1
GAP_ROUNDS = 10


def check_keep(keep: object) -> None:
    """Refuse anything but a share of the variance or a count."""
    count = isinstance(keep, Integral) and not isinstance(keep, bool) and int(keep) >= 1
    share = isinstance(keep, Real) and not isinstance(keep, Integral) and 0 < float(keep) <= 1
    if not (count or share):
        raise ComImpError(
            f"Cannot reduce to {keep!r}. Give the share of the variance to keep, such as 0.95, "
            "or a whole number of components, such as 10."
        )


def check_form(form: object) -> None:
    """Refuse an unknown PCA form."""
    if form not in ("auto", 1, 2):
        raise ComImpError(
            f"Unknown PCA form {form!r}. Use 1 (the covariance matrix), 2 (the data) or 'auto'."
        )


def enough(keep: float, count: int, explained: float) -> bool:
    """Whether `count` components that explain this share of the variance satisfy `keep`."""
    return count >= keep if isinstance(keep, Integral) else explained >= keep


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted PCA: scores are `(X - mean) / scale @ loadings.T`."""

    mean: Array
    scale: Array
    loadings: Array
    explained_variance: Array
    explained_variance_ratio: Array
    #: The variance per column that the components leave out.
    noise: float

    @classmethod
    def fit(cls, X: Array, keep: float, form: Form = "auto", owner: Array | None = None) -> Self:
        """Keep a share of the variance (a float) or a number of components (an int).

        Gaps count as the column's mean. Columns with one `owner` share a scale, so that a
        category's indicators together weigh as much as one number.
        """
        standard, mean, scale = standardised(X, owner)
        squares, axes = _decompose(standard, form, keep)
        total = np.einsum("ij,ij->", standard, standard)
        axes *= _signs(standard @ axes.T, axes)[:, None]
        degrees = max(len(X) - 1, 1)
        left = (total - squares.sum()) / degrees / max(X.shape[1] - len(axes), 1)
        return cls(mean, scale, axes, squares / degrees, squares / total, float(left))

    def scores(self, X: Array) -> Array:
        """Each row's components. Its gaps are first estimated from its other cells."""
        return self._completed(X) @ self.loadings.T

    def complete(self, X: Array) -> Array:
        """A copy of `X` with each gap at the value that the components imply."""
        return np.where(np.isnan(X), self._completed(X) * self.scale + self.mean, X)

    def _completed(self, X: Array) -> Array:
        standard = X - self.mean
        standard /= self.scale
        gaps = np.isnan(standard)
        rows = np.flatnonzero(gaps.any(axis=1))
        if rows.size:
            # These rounds approach the conditional mean under probabilistic PCA.
            gaps = gaps[rows]
            part = np.where(gaps, 0.0, standard[rows])
            signal = self.explained_variance
            shrink = signal / (signal + max(self.noise, LEAST_NOISE))
            for _ in range(GAP_ROUNDS):
                np.copyto(part, (part @ self.loadings.T * shrink) @ self.loadings, where=gaps)
            standard[rows] = part
        return standard


def standardised(X: Array, owner: Array | None = None) -> tuple[Array, Array, Array]:
    """A centred and scaled copy of `X` with zeros in the gaps, its means and its scales."""
    standard = X.astype(np.float64)
    gaps = np.isnan(standard)
    count = np.maximum(len(X) - gaps.sum(axis=0), 1)
    standard[gaps] = 0
    mean = standard.sum(axis=0) / count
    standard -= mean
    standard[gaps] = 0
    variance = np.einsum("ij,ij->j", standard, standard) / count
    # The mean's own rounding error would pass for spread in a constant column.
    error = standard.sum(axis=0) / count
    flat = variance - error**2 <= (16 * np.finfo(X.dtype).eps * mean) ** 2
    variance[flat] = 0
    standard[:, flat] = 0
    if owner is not None:
        variance = np.bincount(owner, variance)[owner]
    scale = np.sqrt(np.where(variance > 0, variance, 1.0))
    standard /= scale
    return standard, mean, scale


def _decompose(standard: Array, form: Form, keep: float) -> tuple[Array, Array]:
    """The squared singular values to keep, and their right singular vectors as rows."""
    rows, columns = standard.shape
    if form == 1 or (form == "auto" and rows >= columns):
        check_memory(f"PCA form 1 on {columns:,} columns", 32 * columns**2, "Use form=2.")
        squares, vectors = _leading(standard.T @ standard, keep)
        return squares, np.ascontiguousarray(vectors.T)
    if rows < columns:
        # The SVD of a wide table, by way of its small rows-by-rows Gram matrix.
        squares, vectors = _leading(standard @ standard.T, keep)
        return squares, (vectors / np.sqrt(squares)).T @ standard
    _, singular, axes = np.linalg.svd(standard, full_matrices=False)
    count = _count(singular**2, keep)
    return singular[:count] ** 2, axes[:count].copy()


def _leading(gram: Array, keep: float) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(gram)
    count = _count(values[::-1], keep)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _count(squares: Array, keep: float) -> int:
    total = squares.sum()
    real = squares[squares > NEGLIGIBLE * total]
    reached = enumerate(np.cumsum(real) / total, 1)
    return next((count for count, share in reached if enough(keep, count, share)), len(real))


def _signs(scores: Array, axes: Array) -> Array:
    """Point each axis along its scores' longer tail, which no reordering of the table changes."""
    cubes = scores * scores * scores
    skew = cubes.sum(axis=0)
    symmetric = np.abs(skew) <= 1e-8 * np.abs(cubes).sum(axis=0)
    return np.where(np.where(symmetric, axes.sum(axis=1), skew) < 0, -1.0, 1.0)
