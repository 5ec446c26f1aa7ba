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
DIRECTIONS = 8  # in which the predictions of a column with many levels are matched


class Sampler:
    """Draws the gaps in the first `features` columns of `values`.

    Later columns, such as the target, inform the draws and are not returned.
    """

    def __init__(
        self, values: Array, levels: Array, features: int, source: Array, groups: Array
    ) -> None:
        self.values, self.features, self.source, self.groups = values, features, source, groups
        if len(np.unique(groups)) < FEWEST_GROUPS:  # resampling so few would vary almost nothing
            self.groups = np.arange(len(values))
        self.gaps = np.isnan(values)
        # A column of k levels becomes k - 1 indicators; an empty column becomes none.
        widths = np.where(levels > 0, levels - 1, 1) * ~self.gaps.all(axis=0)
        _check_width(int(widths.sum()), len(values))
        self.owner = np.repeat(np.arange(len(levels)), widths)
        self.edges = np.append(0, np.cumsum(widths))
        self.level = np.where(
            levels[self.owner] > 0, np.arange(len(self.owner)) - self.edges[self.owner] + 1, 0
        )
        wide = values[:, self.owner].astype(float)
        self.X = np.where((self.level > 0) & ~np.isnan(wide), wide == self.level, wide)
        gappy = np.flatnonzero((self.gaps.any(axis=0) & (widths > 0))[:features])
        self.matched = [j for j in gappy if levels[j] or not _bell_shaped(values[:, j])]
        self.plain = np.setdiff1d(gappy, self.matched).astype(int)
        self.indicators = source[:, None] == np.unique(source)[1:]
        # A prior shrinks the very links under study, so it is kept for when rows are scarce.
        seen = (~np.isnan(self.X)).sum(axis=0)
        self.ridge = 0.01 if (seen > 3 * len(seen)).all() else 1.0
        self.widening = np.sqrt(1 + LOST_ROWS / np.append(seen, self.indicators.sum(axis=0)))

    def draw(self, rng: np.random.Generator) -> Array:
        """The feature columns, completed once. A column that is empty everywhere stays so."""
        drawn = self.values[:, : self.features].astype(float)
        constant = np.flatnonzero((np.diff(self.edges) == 0) & ~self.gaps.all(axis=0))
        drawn[:, constant[constant < self.features]] = 0  # a column of one level
        if not self.matched and not len(self.plain):
            return drawn
        sample = self._bootstrap(rng)
        means = self._source_means(sample)[self.source]
        Z = np.hstack([self.X - means, self.indicators])
        model = GaussianImputer(self.ridge).fit(Z[sample])
        expected = model.transform(Z)
        Z = expected + (model.sample(Z, rng) - expected) * self.widening
        where = self.edges[self.plain]
        drawn[:, self.plain] = np.where(
            self.gaps[:, self.plain], Z[:, where] + means[:, where], drawn[:, self.plain]
        )
        if self.matched:
            precision = _precision(Z[sample], self.ridge)
            # A second sweep lets each column see the others' matched values.
            for j in self.matched * min(len(self.matched), 2):
                span = slice(*self.edges[j : j + 2])
                slopes = np.linalg.solve(precision[span, span], precision[span])
                predicted = Z[:, span] - Z @ slopes.T + means[:, span]
                gaps = self.gaps[:, j]
                donors = sample[~gaps[sample]]
                chosen = donors[_match(predicted[donors], predicted[gaps], rng)]
                drawn[gaps, j] = self.values[chosen, j]
                Z[gaps, span] = self.X[chosen, span] - means[gaps, span]
        return drawn

    def _bootstrap(self, rng: np.random.Generator) -> Array:
        """Whole groups, drawn with replacement within each source. No column is left empty."""
        _, first, group = np.unique(self.groups, return_index=True, return_inverse=True)
        copies = np.zeros(len(first), int)
        for s in np.unique(self.source):
            mine = np.flatnonzero(self.source[first] == s)
            copies += np.bincount(
                rng.choice(mine, int(np.ceil(RESAMPLED * len(mine)))), minlength=len(first)
            )
        copies = copies[group]
        for j in np.flatnonzero(self.gaps[copies > 0].all(axis=0) & ~self.gaps.all(axis=0)):
            copies[rng.choice(np.flatnonzero(~self.gaps[:, j]))] = 1
        return np.repeat(np.arange(len(copies)), copies)

    def _source_means(self, sample: Array) -> Array:
        """Sources x columns. The features' fills stand in for their gaps."""
        X, source = self.X[sample], self.source[sample]
        features = slice(self.edges[self.features])
        X[:, features] = GaussianImputer(self.ridge).fit_transform(X[:, features])
        member = source == np.arange(self.source.max() + 1)[:, None]
        counts = member @ (~np.isnan(X)).astype(float)
        means = member @ np.nan_to_num(X) / np.maximum(counts, 1)
        return np.where(counts > 0, means, np.nanmean(X, axis=0))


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
    return not walled and abs(np.mean(z**3)) < MOST_SKEW


def _precision(Z: Array, ridge: float) -> Array:
    spread = Z.std(axis=0)
    spread[spread <= 1e-12 * np.abs(Z).max(axis=0)] = 1.0
    Z = (Z - Z.mean(axis=0)) / spread
    return np.linalg.inv(Z.T @ Z + ridge * np.eye(Z.shape[1])) / np.outer(spread, spread)


def _match(donors: Array, takers: Array, rng: np.random.Generator) -> Array:
    """For each taker, one of the donors whose predictions are nearest to its own."""
    both = np.vstack([donors, takers])
    both -= both.mean(axis=0)
    both = both @ np.linalg.eigh(both.T @ both)[1][:, -DIRECTIONS:]
    # Without jitter, takers with equal predictions would all share the same few donors.
    both += rng.standard_normal(both.shape) * (0.02 * both.std() or 1.0)
    count = min(DONORS, len(donors))
    _, nearest = KDTree(both[: len(donors)]).query(both[len(donors) :], range(1, count + 1))
    return nearest[np.arange(len(takers)), rng.integers(count, size=len(takers))]
