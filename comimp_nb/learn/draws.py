"""Proper multiple imputation: each draw has its own parameters and its own noise.

A draw fits the Gaussian model to a bootstrap sample, which carries the uncertainty of the
parameters, and samples the gaps from it. Columns that are far from Gaussian (classes, codes,
counts, skewed amounts) then take the value of an observed row with a similar prediction.

Links between columns are learned within sources, so that a difference in level between sources is
never mistaken for one. In a source that lacks a column, the column's level is what the source's
other features suggest, and owes nothing to how common the outcome is there.
"""

import numpy as np
from scipy.spatial import KDTree

from comimp_nb import limits
from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.impute.gaussian import GaussianImputer

MOST_COLUMNS = 1_000
FEW_COLUMNS = 50  # never refused, however few the rows
FEWEST_GROUPS = 20
FEW_VALUES = 12
MOST_SKEW = 0.8
# A bootstrap fit to a modest sample understates both the residual variance and the parameters'
# doubt. These two make that up; benchmarks/inference.py checks the coverage that results.
LOST_ROWS = 5
RESAMPLED = 0.9
DONORS = 5
SLACK = 3.0  # of the search for donors: it is thrice as quick, and they are some 6% farther
DIRECTIONS = 8  # in which the predictions of a column with many levels are matched


class Sampler:
    """Draws the gaps in the first `features` columns of `values`.

    Later columns, such as the target, inform the draws and are not returned.
    """

    def __init__(
        self, values: Array, levels: Array, features: int, source: Array, groups: Array
    ) -> None:
        values = np.asfortranarray(values, dtype=float)  # all the work goes down the columns
        self.values, self.features, self.source = values, features, source
        _, first, self.group = np.unique(groups, return_index=True, return_inverse=True)
        if len(first) < FEWEST_GROUPS:  # resampling so few would vary almost nothing
            first = self.group = np.arange(len(values))
        self.groups_of = [np.flatnonzero(source[first] == s) for s in np.unique(source)]
        self.gaps = np.isnan(values)
        # A column of k levels becomes k - 1 indicators; an empty column becomes none.
        widths = np.where(levels > 0, levels - 1, 1) * ~self.gaps.all(axis=0)
        _check_width(int(widths.sum()), len(values))
        owner = np.repeat(np.arange(len(levels)), widths)
        self.edges = np.append(0, np.cumsum(widths))
        self.X = values[:, owner]
        for j in np.flatnonzero(levels[owner]).tolist():
            column = self.X[:, j]
            np.copyto(column, column == j - self.edges[owner[j]] + 1, where=~np.isnan(column))
        self.constant = np.flatnonzero(((widths == 0) & ~self.gaps.all(axis=0))[:features])
        gappy = np.flatnonzero((self.gaps.any(axis=0) & (widths > 0))[:features]).tolist()
        self.matched = [j for j in gappy if levels[j] or not _bell_shaped(values[:, j])]
        self.plain = [j for j in gappy if j not in self.matched]
        self.indicators = source[:, None] == np.unique(source)[1:]
        # A prior shrinks the very links under study, so it is kept for when rows are scarce.
        seen = (~np.isnan(self.X)).sum(axis=0)
        self.ridge = 0.01 if (seen > 3 * len(seen)).all() else 1.0
        self.widening = np.sqrt(1 + LOST_ROWS / np.append(seen, self.indicators.sum(axis=0)))

    def draw(self, rng: np.random.Generator) -> Array:
        """The feature columns, completed once. A column that is empty everywhere stays so."""
        drawn = self.values[:, : self.features].copy(order="F")
        drawn[:, self.constant] = 0  # columns of one level
        if not self.matched and not self.plain:
            return drawn
        sample = self._bootstrap(rng)
        means = self._source_means(sample)
        Z = np.empty((len(drawn), len(self.widening)), order="F")
        for j, column in enumerate(self.X.T):
            Z[:, j] = column - means[j].take(self.source)
        Z[:, len(means) :] = self.indicators
        self._model(_rows(Z, sample)).draw(Z, rng, self.widening)
        for j in self.plain:
            where = self.edges[j]
            np.copyto(
                drawn[:, j], Z[:, where] + means[where].take(self.source), where=self.gaps[:, j]
            )
        if self.matched:
            precision = _precision(_rows(Z, sample), self.ridge)
            # A second sweep lets each column see the others' matched values.
            for j in self.matched * min(len(self.matched), 2):
                span = slice(*self.edges[j : j + 2])
                level = _rows(means[span].T, self.source)
                slopes = np.linalg.solve(precision[span, span], precision[span])
                predicted = Z[:, span] - (slopes @ Z.T).T + level
                takers, donors = np.flatnonzero(self.gaps[:, j]), sample[~self.gaps[sample, j]]
                chosen = donors[
                    _match(_rows(predicted, np.append(donors, takers)), len(donors), rng)
                ]
                drawn[takers, j] = self.values[chosen, j]
                Z[takers, span] = _rows(self.X[:, span], chosen) - _rows(level, takers)
        return drawn

    def _model(self, Z: Array) -> GaussianImputer:
        model = GaussianImputer(self.ridge)
        model.learn(Z)
        return model

    def _bootstrap(self, rng: np.random.Generator) -> Array:
        """Whole groups, drawn with replacement within each source. No column is left empty."""
        picks = [rng.choice(own, int(np.ceil(RESAMPLED * len(own)))) for own in self.groups_of]
        copies = np.bincount(np.concatenate(picks), minlength=len(self.group))[self.group]
        lost = (self.gaps | (copies == 0)[:, None]).all(axis=0) & ~self.gaps.all(axis=0)
        for j in np.flatnonzero(lost):
            copies[rng.choice(np.flatnonzero(~self.gaps[:, j]))] = 1
        return np.repeat(np.arange(len(copies)), copies)

    def _source_means(self, sample: Array) -> Array:
        """Columns x sources. The features' fills stand in for their gaps."""
        X, source = _rows(self.X, sample), self.source[sample]
        features = X[:, : self.edges[self.features]]
        self._model(features).fill(features)
        sums, counts = np.zeros((2, X.shape[1], self.source.max() + 1))
        for s in np.unique(source):
            rows = _rows(X, np.flatnonzero(source == s))
            seen = ~np.isnan(rows)
            sums[:, s], counts[:, s] = rows.sum(axis=0, where=seen), seen.sum(axis=0)
        overall = sums.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
        return np.where(counts > 0, sums / np.maximum(counts, 1), overall)


def _rows(table: Array, rows: Array) -> Array:
    """`table[rows]`, still column-major."""
    return table.T.take(rows, axis=1).T


def _check_width(width: int, rows: int) -> None:
    fix = "Name the columns of your analysis and their best predictors: draws(m, columns=[...])."
    limits.check("Columns and levels in a multiple imputation", width, MOST_COLUMNS, fix)
    if width > max(FEW_COLUMNS, rows / 2):
        raise ComImpError(
            f"{rows:,} rows are too few to draw {width:,} columns and levels with honest "
            f"uncertainty. {fix}"
        )


def _bell_shaped(column: Array) -> bool:
    seen = column[~np.isnan(column)]
    if len(np.unique(seen)) <= FEW_VALUES:
        return False
    z = (seen - seen.mean()) / seen.std()
    # Values pile up against a floor or a ceiling that a Gaussian would cross.
    walled = min(-z.min(), z.max()) < 1.2
    return not walled and abs(np.mean(z * z * z)) < MOST_SKEW


def _precision(Z: Array, ridge: float) -> Array:
    """Of the columns of `Z`, which is centred in place."""
    mean = Z.mean(axis=0)
    Z -= mean
    gram = Z.T @ Z
    spread = np.sqrt(gram.diagonal() / len(Z))
    spread[spread <= 1e-12 * np.abs(mean)] = 1.0
    scale = np.outer(spread, spread)
    return np.linalg.inv(gram / scale + ridge * np.eye(len(gram))) / scale


def _match(predicted: Array, donors: int, rng: np.random.Generator) -> Array:
    """For each row after the first `donors`, one of those whose predictions are nearest."""
    points = predicted - predicted.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, -DIRECTIONS:]
    # Without jitter, takers with equal predictions would all share the same few donors.
    points += (rng.random(points.shape) - 0.5) * (0.07 * points.std() or 1.0)
    count = min(DONORS, donors)
    pick = rng.integers(count, size=len(points) - donors)
    if points.shape[1] == 1:  # on a line, the nearest are a run of the sorted donors
        order = points[:donors, 0].argsort()
        line = points[order, 0]
        return order[((line[count:] + line[:-count]) / 2).searchsorted(points[donors:, 0]) + pick]
    tree = KDTree(points[:donors], leafsize=16, balanced_tree=False)
    _, nearest = tree.query(points[donors:], range(1, count + 1), eps=SLACK)
    return nearest[np.arange(len(pick)), pick]
