"""The Gaussian model with more columns than rows, held as its completed training rows.

Under the ridge prior a conditional mean is a ridge regression, which needs only rows x rows
matrices. No columns x columns matrix is ever formed. Products with the table are nearly all of the
cost, so learning is in single precision, and what a fill does not need is found on first use.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comimp_nb.impute.cholesky import inverse_root
from comimp_nb.impute.groups import alike_columns, in_order, split
from comimp_nb.impute.rows import Array, single_threaded, spread
from comimp_nb.progress import steps

_RIDGES = np.geomspace(1e-3, 10, 13)  # as shares of the kernel's mean eigenvalue
_ROUNDING = 5e-7  # of a kernel, as a share of its trace; a smaller ridge would drown in it
_PROBE_COLUMNS = 300
_MOST_REGRESSIONS = 30
_ROUNDS = 3
_SOLVER_STEPS = 8


@dataclass(frozen=True)
class DualGroup:
    """The model as one group sees it; the methods are those of `PrimalGroup`."""

    model: "Dual"
    absent: Array

    def complete(self, Z: Array, gaps: Array) -> None:
        rows = gaps.any(axis=1)
        held, centre = self._columns(~self.absent), self.model.centre[~self.absent]
        centred = np.where(gaps[rows], 0.0, Z[rows] - centre)
        _descend(centred, gaps[rows], lambda x: x - x @ held.T @ self._inverse @ held)
        Z[gaps] = (centred + centre)[gaps[rows]]

    def predict(self, Z: Array) -> Array:
        centre = self.model.centre
        weights = (Z - centre[~self.absent]) @ self._columns(~self.absent).T @ self._inverse
        return weights @ self._columns(self.absent) + centre[self.absent]

    def slopes(self, position: int) -> Array:
        target = self.model.training[:, np.flatnonzero(self.absent)[position]]
        return (target @ self._inverse @ self.model.training)[~self.absent]

    def variances(self, gaps: Array) -> tuple[Array, Array]:
        absent = np.zeros((len(gaps), 1)) + self._variance[self.absent]
        return gaps * self._variance[~self.absent], absent

    def noise(self, gaps: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Errors drawn cell by cell: so few rows cannot tell how they move together."""
        held, absent = (np.sqrt(v) * rng.standard_normal(v.shape) for v in self.variances(gaps))
        return held, absent

    def _columns(self, chosen: Array) -> Array:
        """In double precision, so that a row's fill does not depend on the size of its batch."""
        return self.model.training[:, chosen].astype(float)

    @cached_property
    def _inverse(self) -> Array:
        held = self.model.training[:, ~self.absent]
        return _inverse(held @ held.T, self.model.ridge_without(self.absent))

    @cached_property
    def _variance(self) -> Array:
        return self.model.variance_without(self.absent)


class Dual:
    """Fitted on standardised rows, which it keeps."""

    def __init__(self, Z: Array, absent: Array, ridge: float | None) -> None:
        self._gaps = gaps = np.isnan(Z, order="F")
        self._members = [np.arange(len(Z))[rows] for _, rows in split(gaps, absent)]
        self._lacking = lacking = np.array([gaps[rows].all(axis=0) for rows in self._members])
        self.absent = in_order(lacking)
        self._fixed_ridge = ridge
        self._ridges: dict[bytes, float] = {}  # of the groups that are filled block by block
        Z = Z.astype(np.float32, order="F")
        np.copyto(Z, 0.0, where=gaps)

        # Many sources cut the columns into so many blocks that their gaps are as good as scattered.
        regressions = sum(len(alike_columns(lacking[:, row])) for row in lacking if row.any())
        self._in_block = np.zeros_like(gaps)
        if regressions <= _MOST_REGRESSIONS:
            for rows, columns in zip(self._members, lacking, strict=True):
                self._in_block[rows] = columns
        self._learn_scattered(Z)
        if self._in_block.any():
            numbers = steps(range(len(lacking)), "Learning absent columns")
            for cells, values in [fill for n in numbers for fill in self._block_fills(Z, n)]:
                Z[cells] = values
        self.centre = Z.mean(axis=0, dtype=float)
        Z -= self.centre.astype(np.float32)
        self.training = Z

    @cached_property
    def ridge(self) -> float:
        """The ridge for scattered gaps."""
        Z = self._without_blocks()
        return self._scattered_ridge(Z, _kernel(Z))

    def group(self, absent: Array) -> DualGroup:
        """The model for rows that lack the `absent` columns."""
        return DualGroup(self, absent)

    def ridge_without(self, absent: Array) -> float:
        """The ridge for rows that lack the `absent` columns."""
        return self._ridges.get(absent.tobytes()) or self.ridge

    def variance_without(self, absent: Array) -> Array:
        """Each column's mean squared leave-one-out error in such rows."""
        if absent.tobytes() not in self._ridges:
            return self._scattered_variance
        Z, ridge = self._without_blocks(), self.ridge_without(absent)
        kernel = self._shared_kernel(Z, absent)
        variance = np.where(absent, 1.0, self._scattered_variance)
        for donors, columns in self._blocks(absent):
            inverse = _inverse(kernel[donors][:, donors], ridge)
            errors = inverse @ Z[:, columns][donors] / np.diag(inverse)[:, None]
            variance[columns] = (errors**2).mean(axis=0)
        return variance

    @cached_property
    def _scattered_variance(self) -> Array:
        Z = self._without_blocks().astype(float)
        inverse = _inverse(_kernel(Z), self.ridge)
        errors = inverse @ Z
        # Sherman-Morrison takes each column out of the kernel that predicts it.
        errors /= np.diag(inverse)[:, None] * (1 - np.einsum("ij,ij->j", errors, Z)) + errors**2
        np.copyto(errors, 0.0, where=self._gaps)
        seen = len(Z) - self._gaps.sum(axis=0)
        return (np.einsum("ij,ij->j", errors, errors) + 1) / (seen + 1)

    def _without_blocks(self) -> Array:
        """The training rows as they were before their absent columns were filled."""
        return np.where(self._in_block, 0, self.training + self.centre.astype(np.float32))

    def _learn_scattered(self, Z: Array) -> None:
        """Predict each column's scattered gaps from the rows that have it."""
        scattered = self._gaps & ~self._in_block
        columns = scattered.any(axis=0)
        if not columns.any():
            return
        gaps, scattered = self._gaps[:, columns], scattered[:, columns]
        for number in steps(range(_ROUNDS), "Learning scattered gaps"):
            kernel = _kernel(Z)
            if number < 2:  # later, the fills would flatter a small ridge
                self.ridge = self._scattered_ridge(Z, kernel)
            completed = np.where(gaps, 0, Z[:, columns])
            _descend(completed.T, gaps.T, _inverse(kernel, self.ridge).astype(Z.dtype).__rmatmul__)
            Z[:, columns] = np.where(scattered, completed, Z[:, columns])

    def _scattered_ridge(self, Z: Array, kernel: Array) -> float:
        # Columns that judge the ridge stay out of the kernel, or they would predict themselves.
        tests = Z[:, spread(Z.shape[1], min(_PROBE_COLUMNS, Z.shape[1] // 10))]
        return self._fixed_ridge or _best_ridge(kernel - tests @ tests.T, tests)

    def _block_fills(self, Z: Array, number: int) -> Iterator[tuple[tuple[Array, ...], Array]]:
        """One group's absent columns, each regressed on its own columns in the rows with both."""
        rows, absent = self._members[number], self._lacking[number]
        if not (blocks := self._blocks(absent)):
            return
        kernel = self._shared_kernel(Z, absent)
        donors, columns = max(blocks, key=lambda block: len(block[1]))
        tests = Z[:, columns[spread(len(columns), _PROBE_COLUMNS)]][donors]
        ridge = self._fixed_ridge or _best_ridge(kernel[donors][:, donors], tests)
        self._ridges[absent.tobytes()] = ridge
        for donors, columns in blocks:
            weights = kernel[rows][:, donors] @ _inverse(kernel[donors][:, donors], ridge)
            yield np.ix_(rows, columns), weights.astype(Z.dtype) @ Z[:, columns][donors]

    def _blocks(self, absent: Array) -> list[tuple[Array, Array]]:
        """The rows and columns of each set of `absent` columns that the same groups hold."""
        columns = np.flatnonzero(absent & ~self._lacking.all(axis=0))
        blocks = [columns[block] for block in alike_columns(self._lacking[:, columns])]
        return [(np.flatnonzero(~self._in_block[:, b[0]]), b) for b in blocks if len(b)]

    def _shared_kernel(self, Z: Array, absent: Array) -> Array:
        """The kernel on the columns that one group shares with any other."""
        return _kernel(Z[:, ~absent & ((~self._lacking).sum(axis=0) > 1)])


def _kernel(Z: Array) -> Array:
    """Products of rows. The constant is an intercept; without it, centred rows leak."""
    return Z @ Z.T + max(Z.shape[1], 1)


def _inverse(kernel: Array, ridge: float) -> Array:
    """In double precision: its products with similarities cancel all but a few digits."""
    with single_threaded():  # or SciPy's threads would contend with NumPy's
        root = inverse_root(kernel.astype(float), max(ridge, _ROUNDING * float(np.trace(kernel))))
    return root.T @ root


def _best_ridge(kernel: Array, targets: Array) -> float:
    """The ridge with the least leave-one-out error."""
    values, vectors = np.linalg.eigh(kernel)
    rotated, squares = vectors.T @ targets, vectors**2

    def error(ridge: float) -> float:
        scale = 1 / (values + ridge)
        return float((((vectors * scale) @ rotated / (squares @ scale)[:, None]) ** 2).sum())

    level = float(np.trace(kernel)) / len(kernel) / 2
    return min((level * _RIDGES).tolist(), key=error)


def _descend(Z: Array, gaps: Array, times_precision: Callable[[Array], Array]) -> None:
    """Move each row's gaps to their conditional mean by conjugate gradients.

    The number of steps is fixed, so that a row's result does not depend on its neighbours.
    """
    tiny = np.finfo(Z.dtype).tiny
    residual = -times_precision(Z) * gaps
    direction = residual.copy()
    size = np.einsum("ij,ij->i", residual, residual)
    for _ in range(_SOLVER_STEPS):
        bent = times_precision(direction)
        bent *= gaps
        step = (size / (np.einsum("ij,ij->i", direction, bent) + tiny))[:, None]
        Z += step * direction
        residual -= step * bent
        previous, size = size, np.einsum("ij,ij->i", residual, residual)
        direction *= (size / (previous + tiny))[:, None]
        direction += residual
