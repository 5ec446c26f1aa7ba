"""How well fills work on the user's own data: hide known cells in the real gap patterns.

The imputer is refitted without the rows in which cells are hidden. Those rows then lose what a
row of the lacking source really lacks, so the fill uses only what that source has.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from comimp_nb.impute.base import moments
from comimp_nb.impute.rows import Array
from comimp_nb.merge.filler import Filler
from comimp_nb.progress import steps

_MOST_ROWS = 6000
_MOST_CELLS = 4_000_000
_FEWEST_ROWS = 200
_FOLDS = 4
_ENOUGH_TEST_ROWS = 600
_MOST_TEST_ROWS = 4000


@dataclass(frozen=True)
class Trial:
    """Totals over the hidden cells, as sources x columns.

    A loss is the squared error in variances for a number, and 1 for a wrong level. `baseline` is
    the loss of the column's mean or commonest level.
    """

    hidden: Array
    loss: Array
    baseline: Array
    seconds: float


def sample_rows(source: Array, columns: int, seed: int) -> Array:
    """The rows that a trial uses. Small sources keep all of theirs."""
    most = int(np.clip(_MOST_CELLS // columns, _FEWEST_ROWS, _MOST_ROWS))
    if len(source) <= most:
        return np.arange(len(source))
    rng = np.random.default_rng(seed)
    members = [np.flatnonzero(source == code) for code in np.unique(source)]
    picks = []
    for rows in members:
        share = max(len(rows) / len(source), 0.5 / len(members))
        picks.append(rng.choice(rows, min(len(rows), int(most * share) + 1), replace=False))
    return np.sort(np.concatenate(picks))


class Hiding:
    """Encoded rows to try imputers on. The same seed hides the same cells for every imputer."""

    def __init__(
        self, values: Array, levels: Array, whole: Array, source: Array, seed: int
    ) -> None:
        self.values, self.levels, self.whole = values, levels, whole
        self.source, self.seed = source, seed
        self.mean, self.scale = moments(values)

    def trial(self, imputer: Any) -> Trial:
        """The losses of `imputer`, beside those of the mean or the commonest level."""
        hidden, loss, baseline = np.zeros((3, self.source.max() + 1, len(self.levels)))
        plain = Filler("mean").fit(self.values, self.levels)
        guess = plain.transform(np.full((1, len(self.levels)), np.nan))
        start = time.perf_counter()
        for filler, code, truth, shown in self._tests(imputer):
            cells = np.isnan(shown) & ~np.isnan(truth) & ~np.isnan(filler.domain.low)
            hidden[code] += cells.sum(axis=0)
            loss[code] += self._loss(filler.transform(shown), truth).sum(axis=0, where=cells)
            baseline[code] += self._loss(guess, truth).sum(axis=0, where=cells)
        return Trial(hidden, loss, baseline, time.perf_counter() - start)

    def surprises(self, imputer: Any) -> Array:
        """The errors of hidden numbers, in the standard deviations that the model claimed."""
        found = [np.empty(0)]
        for filler, _, truth, shown in self._tests(imputer):
            cells = np.isnan(shown) & ~np.isnan(truth + filler.domain.low) & (self.levels == 0)
            errors = np.abs(filler.transform(shown) - truth)[cells]
            found.append(errors / np.maximum(filler.conditional_sd(shown)[cells], 1e-300))
        return np.concatenate(found)

    def _tests(self, imputer: Any) -> Iterator[tuple[Filler, int, Array, Array]]:
        """A filler, a source, rows that the filler has not seen, and those rows with its gaps."""
        rng = np.random.default_rng(self.seed)
        gaps, fold = np.isnan(self.values), self._folds(rng)
        rows, columns = gaps.shape
        folds = 1 if columns > max(rows, 500) else -(-_ENOUGH_TEST_ROWS * _FOLDS // rows)
        for number in steps(range(min(folds, _FOLDS)), "Hiding known cells"):
            train, test = self.values[fold != number], self.values[fold == number]
            if not len(train) or not len(test):
                continue
            filler = Filler(imputer, seed=self.seed).fit(train, self.levels, whole=self.whole)
            lacking = np.unique(self.source[gaps.any(axis=1)])
            for code in lacking:
                truth = rng.permutation(test)[: max(_MOST_TEST_ROWS // len(lacking), 200)]
                pattern = _borrow(gaps[self.source == code], len(truth), rng)
                yield filler, code, truth, np.where(pattern, np.nan, truth)

    def _folds(self, rng: np.random.Generator) -> Array:
        """Copies of a row share a fold, or an imputer that remembers rows would look perfect."""
        standard = np.nan_to_num((self.values - self.mean) / self.scale, nan=0.5)
        fingerprint = (standard @ rng.random(len(self.levels))).round(8)
        distinct = np.unique(fingerprint, return_inverse=True)[1]
        return rng.permutation(distinct.max() + 1)[distinct] % _FOLDS

    def _loss(self, guess: Array, truth: Array) -> Array:
        return np.where(self.levels > 0, guess != truth, ((guess - truth) / self.scale) ** 2)


def _borrow(gaps: Array, count: int, rng: np.random.Generator) -> Array:
    """Gap patterns of one source's rows, drawn so that rarely missing columns get a turn too."""
    weights = gaps @ (1 / np.maximum(gaps.sum(axis=0), 1))
    return gaps[rng.choice(len(gaps), count, p=weights / weights.sum())]
