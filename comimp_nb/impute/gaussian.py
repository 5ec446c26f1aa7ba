"""Conditional means, variances and draws under one multivariate Gaussian."""

from collections.abc import Iterator
from functools import partial
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from comimp_nb import limits
from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import BaseImputer, moments
from comimp_nb.impute.dual import Dual, DualGroup
from comimp_nb.impute.groups import find_groups, split
from comimp_nb.impute.primal import Primal, PrimalGroup
from comimp_nb.impute.rows import Array, ArrayRows, Rows, blocks, for_blocks

_ALWAYS_PRIMAL = 150  # columns
_SAMPLE_ROWS = 8000  # from which the groups are found


class GaussianImputer(BaseImputer):
    """Fill each gap with its conditional mean, given the rest of its row.

    Rows are grouped by the columns that they lack and each group is summed into a Gram matrix,
    so fitting costs little more than one pass over the data. With more columns than rows, the
    same model is solved in the dual and keeps its training rows.

    Parameters
    ----------
    ridge : "auto" or float
        The weight, in rows, of the prior that columns are unrelated. "auto" chooses it by
        cross-validation in closed form.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features,)
        Observed means and standard deviations.
    ridge_ : float
        The ridge in use; with more columns than rows, that for scattered gaps.
    """

    blockwise = True

    def __init__(self, ridge: float | Literal["auto"] = "auto") -> None:
        self.ridge = ridge

    def check(self) -> None:
        if self.ridge != "auto" and not (isinstance(self.ridge, Real) and self.ridge > 0):
            raise ComImpError(f"ridge must be 'auto' or a positive number, not {self.ridge!r}.")

    def learn(self, X: Array) -> None:
        self.learn_rows(ArrayRows(X))

    def learn_rows(self, rows: Rows) -> None:
        ridge = None if self.ridge == "auto" else float(self.ridge)
        count, width = rows.shape
        side = min(width, max(count, _ALWAYS_PRIMAL))
        most_groups = int(np.clip(2e7 / side**2, 6, 128))
        limits.check_memory(
            f"The Gaussian model of {width:,} columns",
            8 * side * (6 * width + 20 * side),
            "Use reduce= to shrink the columns that only some sources hold.",
        )
        self.mean_, self.scale_ = moments(rows)
        absent = find_groups(np.isnan(rows.spaced(_SAMPLE_ROWS)), most_groups)
        standardised = rows.through(partial(_standardised, self.mean_, self.scale_))
        self.model_ = (
            Primal(standardised, absent, ridge)
            if side == width
            else Dual(standardised.whole(), absent, ridge)
        )
        self._refine(standardised, ridge)
        self.groups_: list[PrimalGroup | DualGroup] = [
            self.model_.group(lacking) for lacking in self.model_.absent
        ]

    @property
    def ridge_(self) -> float:
        return self.model_.ridge

    def fill(self, X: Array) -> None:
        for_blocks(self._fill_block, X)

    def seconds(
        self, rows: int, columns: int, gappy_columns: int, patterns: int | None = None
    ) -> float:
        return 3e-9 * min(rows, columns) ** 3 + 2e-10 * rows * columns * min(rows, columns)

    def conditional_sd(self, X: ArrayLike) -> Array:
        """The model's standard deviation of each gap around its fill; 0 for an observed cell.

        It leaves out the error of the fit itself, for which `Merged.intervals` allows.
        """
        check_is_fitted(self)
        missing = np.isnan(self._checked(X))
        variance = np.zeros(missing.shape)
        for number, rows, held, absent in self._groups(missing):
            found = self._variances(number, missing[rows][:, held])
            variance[_cells(rows, held)], variance[_cells(rows, absent)] = found
        return np.sqrt(np.maximum(variance, 0)) * self.scale_

    def draw(self, X: Array, rng: np.random.Generator, widening: Array | float = 1.0) -> None:
        """Like `fill`, but from the gaps' joint distribution, with its spread times `widening`."""
        scale = self.scale_ * widening
        for block in blocks(*X.shape):
            part = X[block]
            missing = np.isnan(part)
            self._fill_block(part)
            for number, rows, held, absent in self._groups(missing):
                gaps = missing[rows][:, held]
                scattered, whole = self.groups_[number].noise(gaps, rng)
                part[_cells(rows, absent)] += whole * scale[absent]
                if gaps.any():
                    part[_cells(rows, held)] += scattered * scale[held]

    def coefficients(self, column: int, observed: Array) -> Array:
        """How far `column`'s fill moves, in s.d., per s.d. of each `observed` column (a mask)."""
        check_is_fitted(self)
        slopes = np.zeros(len(observed))
        slopes[observed] = self.model_.group(~observed).slopes(int((~observed[:column]).sum()))
        return slopes

    def _refine(self, standardised: Rows, ridge: float | None) -> None:
        """A subclass's chance to change the model before it is put to use."""

    def _groups(self, missing: Array) -> Iterator[tuple[int, Array | slice, Array, Array]]:
        """Each group's number, rows, and held and absent columns."""
        for number, rows in split(missing, self.model_.absent):
            absent = self.model_.absent[number]
            yield number, rows, np.flatnonzero(~absent), np.flatnonzero(absent)

    def _fill_block(self, X: Array) -> None:
        missing = np.isnan(X)
        for number, rows, held, absent in self._groups(missing):
            gaps = missing[rows][:, held]
            if not len(absent) and not gaps.any():
                continue
            Z = self._standard(X[rows][:, held], held)
            predicted = self._means(number, Z, gaps)
            X[_cells(rows, absent)] = predicted * self.scale_[absent] + self.mean_[absent]
            if gaps.any():
                down, across = gaps.nonzero()
                columns = held[across]
                fills = Z[down, across] * self.scale_[columns] + self.mean_[columns]
                X[np.arange(len(X))[rows][down], columns] = fills

    def _means(self, number: int, Z: Array, gaps: Array) -> Array:
        """Fill one group's scattered gaps in place, and return its absent columns."""
        if gaps.any():
            Z[gaps] = 0.0
            self.groups_[number].complete(Z, gaps)
        return self.groups_[number].predict(Z)

    def _variances(self, number: int, gaps: Array) -> tuple[Array, Array]:
        return self.groups_[number].variances(gaps)

    def _standard(self, X: Array, columns: Array) -> Array:
        return _standardised(self.mean_[columns], self.scale_[columns], X)


def _standardised(mean: Array, scale: Array, X: Array) -> Array:
    Z = X - mean
    Z *= 1 / scale
    return Z


def _cells(rows: Array | slice, columns: Array) -> tuple[Array | slice, Array]:
    return rows if isinstance(rows, slice) else rows[:, None], columns
