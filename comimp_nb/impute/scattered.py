"""Scattered gaps under a zero-mean Gaussian, solved on the precision matrix's missing block.

With precision P, a row's gaps m have mean -inv(P[m, m]) (P x)[m], where x has zeros in its
gaps, and covariance inv(P[m, m]). Rows with about equally many gaps are solved together.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import get_lapack_funcs

from comimp_nb.impute.cholesky import inverse_root
from comimp_nb.impute.rows import Array

_BATCH_CELLS = 2**17
_FEWEST_ROWS = 256
_WELL_CONDITIONED = 2e3
_FEW_GAPS = 22  # past this many in a row, a LAPACK call for each row is the faster way


class Batch:
    """Some rows, the gappiest first, and the matrix of their gaps' columns, padded with zeros."""

    def __init__(self, gaps: Array, rows: Array, counts: Array) -> None:
        self.rows, self.counts = rows, counts
        self._real = np.arange(counts[0]) < counts[:, None]
        self._cells = np.repeat(rows, counts), np.flatnonzero(gaps[rows]) % gaps.shape[1]
        self.columns = np.zeros(self._real.shape, dtype=np.intp, order="F")
        self.columns[self._real] = self._cells[1]

    def take(self, table: Array) -> Array:
        """The cells of `table` at the gaps, in the shape of `columns`."""
        return table[self.rows, self.columns.T].T

    def put(self, table: Array, values: Array) -> None:
        """Undo `take`."""
        table[self._cells] = values[self._real]

    def roots(self, precision: Array) -> Array:
        """For each row a matrix W, padded with zeros, such that its gaps' covariance is W'W."""
        rows, most = len(self.rows), self.counts[0]
        if most <= _FEW_GAPS and rows > 2 * most:
            return self._roots_together(precision)
        roots = np.zeros((rows, most, most))
        for root, system in zip(roots, self.systems(precision), strict=True):
            root[: len(system), : len(system)] = inverse_root(system)
        return roots

    def systems(self, precision: Array) -> Iterator[Array]:
        """Each row's missing block of the precision matrix."""
        for columns, count in zip(self.columns, self.counts.tolist(), strict=True):
            yield precision.take(columns[:count], axis=0).take(columns[:count], axis=1)

    def _roots_together(self, precision: Array) -> Array:
        """Grow all the inverse Cholesky factors by one gap at a time, with the rows innermost."""
        columns = self.columns.T
        roots = np.zeros((len(columns), *columns.shape))
        for k, rows in enumerate(self._real.sum(axis=0).tolist()):
            border = precision.take(columns[: k + 1, :rows] + columns[k, :rows] * len(precision))
            known, new = roots[:k, :k, :rows], roots[k, : k + 1, :rows]
            lower = np.einsum("ijr,jr->ir", known, border[:k])
            new[k] = 1 / np.sqrt(border[k] - np.einsum("ir,ir->r", lower, lower))
            np.einsum("ijr,ir->jr", known, lower * -new[k], out=new[:k])
        return roots.transpose(2, 0, 1)


def batches(gaps: Array) -> Iterator[Batch]:
    """The rows that have gaps, in batches that fit the cache."""
    counts = gaps.sum(axis=1)
    # The two kinds stay apart, so that a row is solved the same way among any others.
    for kind in (counts > _FEW_GAPS, (counts > 0) & (counts <= _FEW_GAPS)):
        waiting = np.flatnonzero(kind)
        waiting = waiting[np.argsort(-counts[waiting])]
        while len(waiting):
            most = counts[waiting[0]]
            size = max(_BATCH_CELLS // most**2, 1)
            # Padding is waste, but so is a batch too small to pay for its calls.
            size = min(size, max((counts[waiting[:size]] > 0.7 * most).sum(), _FEWEST_ROWS))
            yield Batch(gaps, waiting[:size], counts[waiting[:size]])
            waiting = waiting[size:]


def complete(Z: Array, gaps: Array, precision: Array) -> None:
    """Put conditional means in the gaps of `Z`, which hold zeros."""
    pull = Z @ -precision
    # Large systems are twice as quick in single precision, which is safe short of collinearity.
    quick = precision.astype(np.float32) if precision.max() < _WELL_CONDITIONED else precision
    for batch in batches(gaps):
        if batch.counts[0] <= _FEW_GAPS:
            batch.put(Z, _solve(batch.roots(precision), batch.take(pull)))
        else:
            batch.put(Z, _solve_each(batch.systems(quick), batch.take(pull)))


def complete_with_doubt(Z: Array, gaps: Array, precision: Array) -> Array:
    """Complete `Z`, and return the gaps' summed covariance, which Z'Z then lacks."""
    pull = Z @ -precision
    size = len(precision)
    doubt = np.zeros(size * size)
    for batch in batches(gaps):
        roots = batch.roots(precision)
        batch.put(Z, _solve(roots, batch.take(pull)))
        roots, columns = np.ascontiguousarray(roots), np.ascontiguousarray(batch.columns)
        cells = columns[:, :, None] * size + columns[:, None, :]
        # Without the copy NumPy calls a routine for symmetric products, slow on small matrices.
        np.add.at(doubt, cells.ravel(), (roots.copy().mT @ roots).ravel())
    return doubt.reshape(size, size)


def _solve(roots: Array, pull: Array) -> Array:
    return np.einsum("rij,ri->rj", roots, np.einsum("rij,rj->ri", roots, pull))


def _solve_each(systems: Iterator[Array], pull: Array) -> Array:
    for row, system in zip(pull, systems, strict=True):
        (solve,) = get_lapack_funcs(("posv",), (system,))
        row[: len(system)] = solve(system.T, row[: len(system)], lower=True, overwrite_a=True)[1]
    return pull
