"""SoftImpute (Mazumder, Hastie and Tibshirani 2010), as the ComImp paper ran it.

A round replaces the gaps of X by those of its soft-thresholded SVD. That equals `X @ F @ F.T`,
where the factor F comes from the small matrix `X.T @ X`. So a round is one linear map of each
row: no SVD is needed, rows with the same gaps can be summarised by a few, and replaying the maps
fills new rows.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import pairwise_distances_argmin

from comimp_nb import progress
from comimp_nb.impute.base import Array, BaseImputer
from comimp_nb.impute.groups import alike_columns
from comimp_nb.impute.settings import check_settings

# Past this many columns, the maps of all the rounds would take too much memory to keep.
REPLAY_COLUMNS = 800
# Cells handled at a time, so that a round's several passes over them stay in the cache.
CHUNK_CELLS = 2**16


class SoftImputer(BaseImputer):
    """Fill gaps with a low-rank approximation, found by soft-thresholding singular values.

    The defaults give the fills of `fancyimpute.SoftImpute`: gaps start at zero, and nothing is
    centred or scaled. Unlike that class, it also fills new rows.

    With more columns than rows, or over 800 columns, the fitted imputer keeps its training
    rows, and a new row gets the fill at which the last round would leave it unchanged.

    Parameters
    ----------
    shrinkage : float, default=0.02
        The threshold, as a share of the largest singular value of the zero-filled table.
    tol : float, default=0.001
        Stop when a round changes the gaps by less than this, relative to their size.
    max_iter : int, default=100
        The most rounds to run.
    """

    scaling = "standard"

    def __init__(self, shrinkage: float = 0.02, tol: float = 0.001, max_iter: int = 100) -> None:
        self.shrinkage = shrinkage
        self.tol = tol
        self.max_iter = max_iter

    def check(self) -> None:
        check_settings(self, positive=["shrinkage"], counts=["max_iter"], not_negative=["tol"])

    def learn(self, X: Array) -> None:
        self._solve(X)

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        """Learn from `X` and return it filled, in one pass."""
        self.check()
        filled = self._checked(X, reset=True, copy=True)
        self._solve(filled).write(filled.T if filled.shape[1] > len(filled) else filled)
        return filled

    def fill(self, X: Array) -> None:
        if self.memory_ is not None:
            self.memory_.fill(X)
            return
        summary = _Summary(X)
        for rows, gaps in summary.chunks():
            for factor in self.factors_:
                rows += (rows @ factor @ factor.T - rows) * gaps
        summary.write(X)

    def seconds(
        self, rows: int, columns: int, gappy_columns: int, patterns: int | None = None
    ) -> float:
        side = min(rows, columns)
        return self.max_iter * rows * columns * (side + 60) / 4e10

    def _solve(self, X: Array) -> "_Summary":
        wide = X.shape[1] > len(X)
        replay = not wide and X.shape[1] <= REPLAY_COLUMNS
        # The method treats rows and columns alike, so a wide table is solved on its side.
        table = X.T if wide else X
        summary = _Summary(table)
        complete = table[summary.complete].astype(np.float64, copy=False)
        self.factors_: list[Array] = []
        self.memory_: _Memory | None = None
        self.n_iter_ = 0
        for factor in self._rounds(summary, complete.T @ complete):
            self.n_iter_ += 1
            if replay:
                self.factors_.append(factor)
        if not replay:
            completed = X.astype(np.float64)
            summary.write(completed.T if wide else completed)
            self.memory_ = _Memory(completed, np.isnan(X), self.threshold_)
        return summary

    def _rounds(self, summary: "_Summary", fixed: Array) -> Iterator[Array]:
        """Run the method on `summary` in place, and yield each round's factor.

        `fixed` is the Gram matrix of the rows without gaps.
        """
        gram = fixed + summary.rows.T @ summary.rows
        observed = gram.diagonal().copy()
        self.threshold_ = self.shrinkage * np.sqrt(max(np.linalg.eigvalsh(gram)[-1], 0))
        for _ in progress.steps(range(self.max_iter), "SoftImpute"):
            size = (gram.diagonal() - observed).sum()
            factor, _ = _factor(gram, self.threshold_)
            # At a high rank, one product with the square map is less than two with its factor.
            maps = [factor @ factor.T] if 2 * factor.shape[1] > len(factor) else [factor, factor.T]
            change = 0.0
            for rows, gaps in summary.chunks():
                step = reduce(np.matmul, maps, rows)
                step -= rows
                step *= gaps
                rows += step
                change += np.vdot(step, step)
            yield factor
            # A table without gaps still runs every round, for the sake of new rows with gaps.
            if change < self.tol**2 * size:
                return
            gram = fixed + summary.rows.T @ summary.rows


def _factor(gram: Array, threshold: float) -> tuple[Array, Array]:
    """The factor of one round's map, and the singular values that survive the threshold."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > threshold**2
    singular = np.sqrt(values[kept])
    return vectors[:, kept] * np.sqrt(1 - threshold / singular), singular


class _Summary:
    """A table's gappy rows with zeros in their gaps, each large group with equal gaps made small.

    A group is replaced by rows with the same Gram matrix. Linear maps then act on the two alike,
    and `write` carries the result back.
    """

    def __init__(self, X: Array) -> None:
        gaps = np.isnan(X)
        self.complete = ~np.asarray(gaps.any(axis=1))
        self.loose = ~self.complete
        self.groups: list[tuple[Array, Array, Array]] = []
        parts, part_gaps = [], []
        for members in alike_columns(gaps.T):
            if len(members) < 2 * X.shape[1] or not self.loose[members[0]]:
                continue
            missing = gaps[members[0]]
            seen = X[np.ix_(members, ~missing)].astype(np.float64, copy=False)
            root, inverse = _root(seen.T @ seen)
            part = np.zeros((len(root), X.shape[1]))
            part[:, ~missing] = root
            parts.append(part)
            part_gaps.append(np.broadcast_to(missing, part.shape))
            self.groups.append((members, missing, inverse))
            self.loose[members] = False
        self.gaps = np.ascontiguousarray(np.vstack([*part_gaps, gaps[self.loose]]))
        self.rows = np.ascontiguousarray(np.vstack([*parts, X[self.loose]], dtype=np.float64))
        self.rows[self.gaps] = 0

    def chunks(self) -> Iterator[tuple[Array, Array]]:
        """Views of the rows and of their gaps, a few at a time."""
        size = max(CHUNK_CELLS // self.rows.shape[1], 512)
        for start in range(0, len(self.rows), size):
            yield self.rows[start : start + size], self.gaps[start : start + size]

    def write(self, X: Array) -> None:
        """Copy the fills into the gaps of the table that was summarised."""
        start = 0
        for members, missing, inverse in self.groups:
            stop = start + inverse.shape[1]
            weights = inverse @ self.rows[start:stop, missing]
            X[np.ix_(members, missing)] = X[np.ix_(members, ~missing)] @ weights
            start = stop
        X[self.loose] = self.rows[start:]


def _root(gram: Array) -> tuple[Array, Array]:
    """Rows whose Gram matrix is `gram`, and their right inverse."""
    # Scaling first keeps a column in small units from being lost as rounding error.
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1.0))
    values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
    kept = values > 1e-14 * values.max(initial=0)
    lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return (vectors * lengths).T * scale, vectors / lengths / scale[:, None]


class _Memory:
    """The completed training table, which stands in for maps too large to keep."""

    def __init__(self, completed: Array, gaps: Array, threshold: float) -> None:
        self.completed = completed
        self.gaps = gaps
        self.threshold = threshold
        self.probe = np.random.default_rng(0).normal(size=(completed.shape[1], 4))
        self.prints = np.where(gaps, 0.0, completed) @ self.probe
        self.factor: Array | None = None

    def fill(self, X: Array) -> None:
        gaps = np.isnan(X)
        X[gaps] = 0
        # A training row gets its own fill back, which the last map alone would not quite give.
        new = np.asarray(gaps.any(axis=1))
        for row, twin in enumerate(pairwise_distances_argmin(X @ self.probe, self.prints)):
            seen = ~gaps[row]
            same_gaps = np.array_equal(gaps[row], self.gaps[twin])
            if same_gaps and np.allclose(X[row, seen], self.completed[twin, seen], 1e-9, 1e-12):
                np.copyto(X[row], self.completed[twin], where=gaps[row])
                new[row] = False
        if new.any():
            X[new] = self._settled(X[new], gaps[new])

    def _settled(self, X: Array, gaps: Array) -> Array:
        """Solve `x[gaps] = (x @ F @ F.T)[gaps]` for each zero-filled row, on the smaller side."""
        factor = self._last_factor()
        for rows in progress.steps(alike_columns(gaps.T), "SoftImpute"):
            missing = gaps[rows[0]]
            part, pull = factor[missing], (X[rows] @ factor).T
            if len(part) < part.shape[1]:
                fills = np.linalg.solve(np.eye(len(part)) - part @ part.T, part @ pull)
            else:
                fills = part @ np.linalg.solve(np.eye(part.shape[1]) - part.T @ part, pull)
            X[np.ix_(rows, missing)] = fills.T
        return X

    def _last_factor(self) -> Array:
        # Found on first use: it is as large as the table, and often no new row ever comes.
        if self.factor is None:
            table = self.completed
            if table.shape[1] > len(table):
                dual, singular = _factor(table @ table.T, self.threshold)
                self.factor = table.T @ (dual / singular)
            else:
                self.factor, _ = _factor(table.T @ table, self.threshold)
        return self.factor
