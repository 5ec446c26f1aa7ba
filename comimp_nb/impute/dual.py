"""The Gaussian model with more columns than rows, held as its completed training rows.

Under the ridge prior a conditional mean is a ridge regression, which needs only rows x rows
matrices. No columns x columns matrix is ever formed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from comimp_nb.impute.groups import alike_columns, in_order, split
from comimp_nb.impute.rows import Array, spread
from comimp_nb.progress import steps

_RIDGES = np.geomspace(1e-3, 10, 13)  # as shares of the kernel's mean eigenvalue
_PROBE_COLUMNS = 300
_MOST_REGRESSIONS = 30
_ROUNDS = 3
_SOLVER_STEPS = 8


@dataclass(frozen=True)
class DualGroup:
    """The model as one group sees it; the methods are those of `PrimalGroup`."""

    training: Array  # centred and complete, shared by all groups
    centre: Array
    absent: Array
    inverse: Array  # of the ridge kernel on this group's columns
    variance: Array

    def complete(self, Z: Array, gaps: Array) -> None:
        rows = gaps.any(axis=1)
        training, centre = self.training[:, ~self.absent], self.centre[~self.absent]
        centred = np.where(gaps[rows], 0.0, Z[rows] - centre)
        _descend(centred, gaps[rows], lambda x: x - (x @ training.T) @ self.inverse @ training)
        Z[rows] = centred + centre

    def predict(self, Z: Array) -> Array:
        similarity = (Z - self.centre[~self.absent]) @ self.training[:, ~self.absent].T
        return similarity @ self.inverse @ self.training[:, self.absent] + self.centre[self.absent]

    def slopes(self, position: int) -> Array:
        target = self.training[:, np.flatnonzero(self.absent)[position]]
        return (target @ self.inverse @ self.training)[~self.absent]

    def variances(self, gaps: Array) -> tuple[Array, Array]:
        absent = np.zeros((len(gaps), 1)) + self.variance[self.absent]
        return gaps * self.variance[~self.absent], absent

    def noise(self, gaps: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Errors drawn cell by cell: so few rows cannot tell how they move together."""
        held, absent = (np.sqrt(v) * rng.standard_normal(v.shape) for v in self.variances(gaps))
        return held, absent


class Dual:
    """Fitted on standardised rows, which it keeps."""

    def __init__(self, Z: Array, absent: Array, ridge: float | None) -> None:
        gaps = np.isnan(Z)
        members = [np.arange(len(Z))[rows] for _, rows in split(gaps, absent)]
        lacking = np.array([gaps[rows].all(axis=0) for rows in members])
        self.absent = in_order(lacking)
        self.training = Z
        np.copyto(Z, 0.0, where=gaps)
        self._fixed_ridge = ridge
        self._fitted: dict[bytes, tuple[float, Array]] = {}

        # Many sources cut the columns into so many blocks that their gaps are as good as scattered.
        regressions = sum(len(alike_columns(lacking[:, row])) for row in lacking if row.any())
        by_block = regressions <= _MOST_REGRESSIONS
        scattered = gaps.copy()
        for rows, columns in zip(members, lacking, strict=True):
            scattered[rows] &= ~(columns & by_block)
        self.ridge, self.variance = self._learn_scattered(gaps, scattered)
        if by_block:
            numbers = steps(range(len(members)), "Learning absent columns")
            predictions = [self._regress(number, members, lacking) for number in numbers]
            for rows, columns, values in zip(members, lacking, predictions, strict=True):
                Z[np.ix_(rows, columns)] = values
        self.centre = Z.mean(axis=0)
        Z -= self.centre

    def group(self, absent: Array) -> DualGroup:
        """The model for rows that lack the `absent` columns."""
        ridge, variance = self._fitted.get(absent.tobytes(), (self.ridge, self.variance))
        held = self.training[:, ~absent]
        inverse = np.linalg.inv(held @ held.T + ridge * np.eye(len(held)))
        return DualGroup(self.training, self.centre, absent, inverse, variance)

    def _learn_scattered(self, gaps: Array, scattered: Array) -> tuple[float, Array]:
        """Predict each column's gaps from the rows that have it, and measure the error."""
        Z = self.training
        columns = scattered.any(axis=0)
        # Columns that judge the ridge stay out of the kernel, or they would predict themselves.
        probes = spread(Z.shape[1], min(_PROBE_COLUMNS, Z.shape[1] // 10))
        for remaining in range(_ROUNDS if columns.any() else 0, -1, -1):
            kernel, tests = _kernel(Z), Z[:, probes]
            if remaining > 1 or not columns.any():  # later, the fills would flatter a small ridge
                ridge, _ = _ridge_inverse(kernel - tests @ tests.T, tests, self._fixed_ridge)
            inverse = np.linalg.inv(kernel + ridge * np.eye(len(Z)))
            if remaining:
                completed = np.where(gaps[:, columns], 0.0, Z[:, columns]).T
                _descend(completed, gaps[:, columns].T, inverse.__rmatmul__)
                Z[:, columns] = np.where(scattered[:, columns], completed.T, Z[:, columns])
        errors = inverse @ Z
        # Sherman-Morrison takes each column out of the kernel that predicts it.
        errors /= np.diag(inverse)[:, None] * (1 - np.einsum("ij,ij->j", errors, Z)) + errors**2
        np.copyto(errors, 0.0, where=gaps)
        seen = len(Z) - gaps.sum(axis=0)
        return ridge, (np.einsum("ij,ij->j", errors, errors) + 1) / (seen + 1)

    def _regress(self, number: int, members: list[Array], lacking: Array) -> Array:
        """One group's absent columns, each regressed on its own columns in the rows with both."""
        Z, absent = self.training, lacking[number]
        values = np.zeros((len(members[number]), absent.sum()))
        if not absent.any():
            return values
        kernel = _kernel(Z[:, ~absent & ((~lacking).sum(axis=0) > 1)])
        ridge, variance = self.ridge, np.where(absent, 1.0, self.variance)
        for block in sorted(alike_columns(~lacking[:, absent]), key=len):
            columns = np.flatnonzero(absent)[block]
            holders = np.flatnonzero(~lacking[:, columns[0]])
            if not len(holders):
                continue
            donors = np.concatenate([members[holder] for holder in holders])
            targets = Z[np.ix_(donors, columns)]
            probes = targets[:, spread(len(columns), _PROBE_COLUMNS)]
            ridge, inverse = _ridge_inverse(kernel[donors][:, donors], probes, self._fixed_ridge)
            weights = inverse @ targets
            values[:, block] = kernel[members[number]][:, donors] @ weights
            weights /= np.diag(inverse)[:, None]
            variance[columns] = np.einsum("ij,ij->j", weights, weights) / len(donors)
        self._fitted[absent.tobytes()] = ridge, variance
        return values


def _kernel(Z: Array) -> Array:
    """Products of rows. The constant is an intercept; without it, centred rows leak."""
    return Z @ Z.T + max(Z.shape[1], 1)


def _ridge_inverse(kernel: Array, targets: Array, ridge: float | None) -> tuple[float, Array]:
    """The ridge with the least leave-one-out error, and the inverse of the kernel under it."""
    level = np.trace(kernel) / len(kernel) / 2
    values, vectors = np.linalg.eigh(kernel)
    rotated, squares = vectors.T @ targets, vectors**2

    def error(ridge: float) -> float:
        scale = 1 / (values + ridge)
        return float((((vectors * scale) @ rotated / (squares @ scale)[:, None]) ** 2).sum())

    ridge = ridge or float(min(level * _RIDGES, key=error))
    return ridge, (vectors / (values + ridge)) @ vectors.T


def _descend(Z: Array, gaps: Array, times_precision: Callable[[Array], Array]) -> None:
    """Move each row's gaps to their conditional mean by conjugate gradients.

    The number of steps is fixed, so that a row's result does not depend on its neighbours.
    """
    tiny = np.finfo(float).tiny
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
