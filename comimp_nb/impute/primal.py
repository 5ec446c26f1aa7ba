"""The Gaussian model when a columns x columns matrix is affordable."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from comimp_nb.impute import covariance, scattered
from comimp_nb.impute.covariance import Gram
from comimp_nb.impute.groups import in_order, split
from comimp_nb.impute.rows import Array, Rows, Sums
from comimp_nb.progress import steps

_MOST_ROUNDS = 8
_TAIL = 12.0  # degrees of freedom
_TOLERANCE = 1e-2
_SECONDS = 0.08  # the nominal cost of the rounds over scattered gaps, beyond the first two


@dataclass(frozen=True)
class PrimalGroup:
    """The model as one group sees it. Rows are standardised and hold only its columns."""

    model: "Primal"
    held: Array
    absent: Array

    @cached_property
    def precision(self) -> Array:
        """Of its columns and a last column of ones."""
        return self.model.precision(self.held)

    @cached_property
    def coefficients(self) -> Array:
        """From those to the absent columns."""
        return self.model.regression(self.held, self.absent)[0]

    @cached_property
    def residual(self) -> Array:
        """The covariance of the absent columns, given its own."""
        across = self.model.moments[self.absent]
        return across[:, self.absent] - across[:, np.append(self.held, -1)] @ self.coefficients

    def complete(self, Z: Array, gaps: Array) -> None:
        """Put conditional means in the scattered gaps, which hold zeros."""
        complete(Z, gaps, self.precision)

    def predict(self, Z: Array) -> Array:
        """The absent columns' conditional means."""
        return (self.coefficients[:-1].T @ Z.T).T + self.coefficients[-1]  # column-major, as Z is

    def slopes(self, position: int) -> Array:
        """The coefficients of one absent column."""
        return self.coefficients[:-1, position]

    def variances(self, gaps: Array) -> tuple[Array, Array]:
        """The conditional variances of the held and of the absent columns."""
        held = np.zeros(gaps.shape)
        absent = np.zeros((len(gaps), 1)) + np.diag(self.residual)
        for batch in scattered.batches(gaps):
            roots = np.ascontiguousarray(batch.roots(self.precision))
            batch.put(held, (roots**2).sum(axis=1))
            absent[batch.rows] += ((roots @ self.coefficients[batch.columns]) ** 2).sum(axis=1)
        return held, absent

    def noise(self, gaps: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """A joint draw of the held and the absent columns' errors."""
        held = np.zeros(gaps.shape)
        absent = (
            rng.standard_normal((len(gaps), len(self.absent))) @ np.linalg.cholesky(self.residual).T
        )
        if gaps.any():
            for batch in scattered.batches(gaps):
                plain = rng.standard_normal(batch.columns.T.shape)
                batch.put(held, np.einsum("rij,ir->rj", batch.roots(self.precision), plain))
            absent += held @ self.coefficients[:-1]
        return held, absent


class Primal:
    """Fitted on standardised rows, from statistics that add up over blocks of them."""

    def __init__(self, rows: Rows, absent: Array, ridge: float | None) -> None:
        totals = rows.fold(partial(_pairwise_sums, absent))
        sums = totals[0::2]
        counts = [
            np.broadcast_to(count, np.shape(matrix) or (1, 1))
            for matrix, count in zip(sums, totals[1::2], strict=True)
        ]
        # A group that the sample missed, or misjudged, may lack more than was thought.
        seen = [np.diag(count) > 0 for count in counts]
        used = [number for number, count in enumerate(counts) if count[-1, -1]]
        columns = {g: _held(absent[g])[seen[g]] for g in used}

        def grams(matrices: Sums) -> list[Gram]:
            return [Gram(columns[g], matrices[g][seen[g]][:, seen[g]]) for g in used]

        size = rows.shape[1] + 1
        first, counted = grams(sums), grams(counts)
        pair_counts = _on_all_columns(counted, size)
        self.moments = covariance.pairwise(_on_all_columns(first, size), pair_counts)
        # The ridge should suit the columns that need fills, however many complete ones there are.
        gappy = np.diag(pair_counts) < pair_counts[-1, -1]
        self._wanted = gappy if gappy.any() else ~gappy
        rounds = _rounds(counted)
        self.ridge = ridge or (1.0 if rounds == 0 else np.inf)
        if rounds is None:
            self._update(first, ridge, judged_on=first)
        before = self.moments
        for number in steps(range(rounds or 0), "Learning scattered gaps"):
            if number:
                before, self.moments = self.moments, covariance.onward(before, self.moments)
            previous = self.moments
            precisions = [self.precision(np.flatnonzero(~lacking)) for lacking in absent]
            totals = rows.fold(partial(_completed_sums, absent, precisions))
            completed, expected = grams(totals[0::2]), grams(totals[1::2])
            # The gaps' doubt looks like noise and asks for more ridge, which adds to the doubt.
            # So the first choice is made without it, and later ones may only lower that.
            self._update(expected, ridge, judged_on=expected if number else completed)
            if np.abs(self.moments - previous).max() < _TOLERANCE:
                break

        lacking = np.ones((len(used), size), dtype=bool)
        for row, gram in zip(lacking, counted, strict=True):
            row[gram.columns] = False
        self.absent = in_order(lacking[:, :-1])

    def discount_outliers(self, X: Array, ridge: float | None) -> None:
        """Refit the correlations with far-out rows counted less, as Student's t would.

        Means and variances stay as they are, so that fills of a skewed column stay unbiased.
        """
        grams = []
        for number, Z, gaps in _by_group(X, self.absent):
            columns = _held(self.absent[number])
            precision = self.precision(columns[:-1])
            doubt = scattered.complete_with_doubt(Z, gaps, precision)
            distance = ((Z @ precision) * Z).sum(axis=1)
            weights = (_TAIL + len(columns) - gaps.sum(axis=1)) / (_TAIL + distance)
            grams.append(Gram(columns, (Z.T * (weights / weights.mean())) @ Z + doubt))
        centre = np.outer(self.moments[-1], self.moments[-1])
        variance = np.diag(self.moments - centre)[:-1]
        self._update(grams, ridge, judged_on=grams)
        robust = self.moments - np.outer(self.moments[-1], self.moments[-1])
        stretch = np.append(np.sqrt(variance / np.diag(robust)[:-1]), 0.0)
        self.moments = robust * np.outer(stretch, stretch) + centre

    def group(self, absent: Array) -> PrimalGroup:
        """The model for rows that lack the `absent` columns."""
        return PrimalGroup(self, np.flatnonzero(~absent), np.flatnonzero(absent))

    def regression(self, inputs: Array, targets: Array) -> tuple[Array, Array]:
        """The slopes of `targets` on `inputs`, with the intercept last, and the variances left."""
        given = np.append(inputs, len(self.moments) - 1)
        across = self.moments[given[:, None], targets]
        slopes = np.linalg.solve(self.moments[given[:, None], given], across)
        return slopes, self.moments[targets, targets] - (across * slopes).sum(axis=0)

    def precision(self, columns: Array) -> Array:
        """The precision matrix of some columns and the column of ones."""
        given = np.append(columns, len(self.moments) - 1)
        inverse = np.linalg.inv(self.moments[given[:, None], given])
        return (inverse + inverse.T) / 2

    def _update(self, grams: list[Gram], ridge: float | None, judged_on: list[Gram]) -> None:
        # The floor keeps exactly collinear columns invertible however many rows there are.
        floor = 1e-7 * sum(gram.rows for gram in grams)
        chosen = ridge or min(self.ridge, covariance.choose_ridge(judged_on, self._wanted))
        self.ridge = max(chosen, floor)
        self.moments = covariance.estimate(grams, self.moments, self.ridge)


def complete(Z: Array, gaps: Array, precision: Array) -> None:
    """Put conditional means in the gaps of `Z`, which hold zeros."""
    rows = gaps.any(axis=1)
    completed = with_ones(Z[rows])
    scattered.complete(completed, gaps[rows], precision)
    Z[rows] = completed[:, :-1]


def _rounds(counts: list[Gram]) -> int | None:
    """How many passes over the scattered gaps are worth their cost; None if there are none."""
    rows = sum(count.rows for count in counts)
    # Pairs of gaps in one row, by inclusion and exclusion.
    pairs = sum(
        (count.rows - count.sums[-1] - count.sums[-1][:, None] + count.sums).sum()
        for count in counts
    )
    if not pairs:
        return None
    seconds = 4e-8 * pairs + 2e-8 * sum(count.rows * len(count.columns) for count in counts)
    if seconds > 5 and pairs > 2000 * rows and rows > 20 * max(len(c.columns) for c in counts):
        return 0  # so many rows pin the pairwise estimate down, and a pass costs too much
    return int(np.clip(_SECONDS / seconds + 2, 2, _MOST_ROUNDS))


def _pairwise_sums(absent: Array, X: Array) -> Sums:
    """For each group: the sums of products of its columns, and the rows behind each sum."""
    totals: list = [0.0] * (2 * len(absent))
    for number, Z, gaps in _by_group(X, absent):
        totals[2 * number] = Z.T @ Z
        if gaps.any():
            seen = with_ones(~gaps, np.float32)
            totals[2 * number + 1] = (seen.T @ seen).astype(float)
        else:
            totals[2 * number + 1] = float(len(Z))
    return totals


def _completed_sums(absent: Array, precisions: list[Array], X: Array) -> Sums:
    """For each group: the Gram matrix of its completed rows, and the expected true one."""
    totals: list = [0.0] * (2 * len(absent))
    for number, Z, gaps in _by_group(X, absent):
        doubt = scattered.complete_with_doubt(Z, gaps, precisions[number])
        totals[2 * number] = Z.T @ Z
        totals[2 * number + 1] = totals[2 * number] + doubt
    return totals


def _by_group(X: Array, absent: Array) -> Iterator[tuple[int, Array, Array]]:
    """Each group's columns with zeros in the gaps and a column of ones, and those gaps."""
    missing = np.isnan(X)
    for number, rows in split(missing, absent):
        gaps = missing[rows][:, ~absent[number]]
        Z = with_ones(X[rows][:, ~absent[number]])
        np.copyto(Z[:, :-1], 0.0, where=gaps)
        yield number, Z, gaps


def _on_all_columns(grams: list[Gram], size: int) -> Array:
    total = np.zeros((size, size))
    for gram in grams:
        total[np.ix_(gram.columns, gram.columns)] += gram.sums
    return total


def _held(absent: Array) -> Array:
    return np.append(np.flatnonzero(~absent), len(absent))


def with_ones(Z: Array, dtype: type = np.float64) -> Array:
    """`Z` with a last column of ones."""
    extended: Array = np.empty_like(Z, dtype=dtype, shape=(len(Z), Z.shape[1] + 1))
    extended[:, :-1] = Z
    extended[:, -1] = 1
    return extended
