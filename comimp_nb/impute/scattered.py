"""Scattered gaps under a zero-mean Gaussian, solved on the precision matrix's missing block.

With precision P, a row's gaps m have mean -inv(P[m, m]) (P x)[m], where x has zeros in its
gaps, and covariance inv(P[m, m]). Rows with equally many gaps are solved together.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import get_lapack_funcs

from comimp_nb.impute.rows import Array

_BATCH_CELLS = 2**18
_WELL_CONDITIONED = 2e3
_MOST_BATCHED = 40  # past this many gaps, one Cholesky call per row is faster than a batch


def complete(Z: Array, gaps: Array, precision: Array) -> None:
    """Put conditional means in the gaps of `Z`, which hold zeros."""
    pull = Z @ precision
    # Large systems are twice as quick in single precision, which is safe short of collinearity.
    quick = precision.astype(np.float32) if precision.max() < _WELL_CONDITIONED else precision
    for rows, columns in _batches(gaps):
        if columns.shape[1] <= _MOST_BATCHED:
            systems = precision.take(_cells(columns, len(precision)))
            Z[rows, columns] = -np.linalg.solve(systems, pull[rows, columns, None])[:, :, 0]
        else:
            Z[rows, columns] = -_solve_each(quick, columns, pull[rows, columns])


def complete_with_doubt(Z: Array, gaps: Array, precision: Array) -> Array:
    """Complete `Z`, and return the gaps' summed covariance, which Z'Z then lacks."""
    pull = Z @ precision
    size = len(precision)
    doubt = np.zeros(size * size)
    for rows, columns in _batches(gaps):
        cells = _cells(columns, size)
        covariance = np.linalg.inv(precision.take(cells))
        Z[rows, columns] = -np.einsum("rij,rj->ri", covariance, pull[rows, columns])
        np.add.at(doubt, cells.ravel(), covariance.ravel())
    return doubt.reshape(size, size)


def roots(gaps: Array, precision: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Batches of rows, their gaps' columns, and a square root of each row's covariance."""
    for rows, columns in _batches(gaps):
        lower = np.linalg.cholesky(precision.take(_cells(columns, len(precision))))
        yield rows, columns, np.linalg.inv(lower).transpose(0, 2, 1)


def _batches(gaps: Array) -> Iterator[tuple[Array, Array]]:
    """Row numbers as a column vector, and the matrix of those rows' missing columns."""
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        size = max(_BATCH_CELLS // count**2, 1)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            yield rows[:, None], gaps[rows].nonzero()[1].reshape(len(rows), count)


def _cells(columns: Array, size: int) -> Array:
    return columns[:, :, None] * size + columns[:, None, :]


def _solve_each(precision: Array, columns: Array, pull: Array) -> Array:
    (cholesky_solve,) = get_lapack_funcs(("posv",), (precision,))
    for row, missing in zip(pull, columns, strict=True):
        system = precision.take(missing, axis=0).take(missing, axis=1)
        row[:] = cholesky_solve(system.T, row, lower=True, overwrite_a=True)[1]
    return pull
