"""How well fills work on the user's own data: hide known cells in the real gap patterns.

The imputer is refitted without the rows in which cells are hidden. Those rows then lose what a
row of the lacking source really lacks, so the fill uses only what that source has.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from comimp_nb.impute.base import moments
from comimp_nb.impute.rows import Array
from comimp_nb.merge.filler import Filler
from comimp_nb.progress import steps

_MOST_ROWS = 6000
_MOST_CELLS = 8_000_000
_FEWEST_ROWS = 400
_FOLDS = 4
_ENOUGH_TEST_ROWS = 400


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


def run_trial(
    values: Array, levels: Array, whole: Array, source: Array, imputer: Any, seed: int
) -> Trial:
    """Try `imputer` on encoded rows. The same seed hides the same cells for every imputer."""
    rng = np.random.default_rng(seed)
    gaps = np.isnan(values)
    mean, scale = moments(values)
    # Copies of a row share a fold, or an imputer that remembers rows would look perfect.
    fingerprint = (np.nan_to_num((values - mean) / scale, nan=0.5) * rng.random(len(mean))).sum(
        axis=1
    )
    fold = np.unique(fingerprint.round(9), return_inverse=True)[1]
    fold = rng.permutation(fold.max() + 1)[fold] % _FOLDS
    totals = np.zeros((3, source.max() + 1, len(mean)))
    folds = 1 if len(mean) > len(values) else -(-_ENOUGH_TEST_ROWS * _FOLDS // len(values))
    seconds = 0.0
    for number in steps(range(min(folds, _FOLDS)), "Hiding known cells"):
        train, test = values[fold != number], values[fold == number][:_ENOUGH_TEST_ROWS]
        if not len(train) or not len(test):
            continue
        start = time.perf_counter()
        filler = Filler(imputer, seed=seed).fit(train, levels, whole=whole)
        seconds += time.perf_counter() - start
        plain = Filler("mean").fit(train, levels).transform(np.full((1, len(mean)), np.nan))
        for code in np.unique(source[gaps.any(axis=1)]):
            pattern = _borrow(gaps[source == code], len(test), rng)
            start = time.perf_counter()
            filled = filler.transform(np.where(pattern, np.nan, test))
            seconds += time.perf_counter() - start
            hidden = pattern & ~np.isnan(test) & ~np.isnan(filler.domain.low)
            for total, guess in zip(totals[1:], (filled, plain), strict=True):
                loss = np.where(levels > 0, guess != test, ((guess - test) / scale) ** 2)
                total[code] += loss.sum(axis=0, where=hidden)
            totals[0, code] += hidden.sum(axis=0)
    return Trial(totals[0], totals[1], totals[2], seconds)


def _borrow(gaps: Array, count: int, rng: np.random.Generator) -> Array:
    """Gap patterns of one source's rows, drawn so that rarely missing columns get a turn too."""
    weights = gaps @ (1 / np.maximum(gaps.sum(axis=0), 1))
    return gaps[rng.choice(len(gaps), count, p=weights / weights.sum())]
