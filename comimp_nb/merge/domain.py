"""The values that a column may be filled with."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from comimp_nb.impute.rows import Array, Rows, Sums

_HANDFUL = 10
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Domain:
    """Each column's observed range, and whether it takes only whole numbers or a few codes."""

    low: Array  # NaN for a column that is empty
    high: Array
    whole: Array
    coded: Array  # the columns that hold a handful of repeated codes
    codes: Array  # theirs, down each column and padded with NaN

    @classmethod
    def fit(cls, rows: Rows, whole: Array) -> Self:
        sample = rows.spaced(_SAMPLE_ROWS)
        candidates = np.flatnonzero(_are_whole(sample))
        candidates = candidates[_are_codes(_smallest(sample[:, candidates]))]
        low, high, seen, codes = rows.fold(partial(_summary, candidates), _joined)
        distinct = (~np.isnan(codes)).sum(axis=0)
        coded = _are_codes(codes) & (distinct > 0) & (seen >= 1.5 * distinct)
        return cls(low, high, whole, candidates[coded], codes[:, coded])

    def enforce(self, values: Array, gaps: Array) -> None:
        """Move each fill to the nearest value that is allowed."""
        for bound, beyond in ((self.low, np.less), (self.high, np.greater)):
            np.copyto(values, bound, where=beyond(values, bound) & gaps)
        if len(self.coded):
            rows, slots = gaps[:, self.coded].nonzero()
            fills = values[rows, self.coded[slots]].round(9)
            midpoints = (self.codes[1:] + self.codes[:-1]) / 2
            nearest = sum(fills > midpoint[slots] for midpoint in midpoints)
            values[rows, self.coded[slots]] = self.codes[nearest, slots]
        if self.whole.any():
            np.rint(values, out=values, where=gaps & self.whole)


def _summary(candidates: Array, block: Array) -> Sums:
    few = block[:, candidates]
    low, high = (pick.reduce(block, axis=0, initial=np.nan) for pick in (np.fmin, np.fmax))
    return low, high, (~np.isnan(few)).sum(axis=0), _smallest(few)


def _joined(left: Sums, right: Sums) -> Sums:
    return (
        np.fmin(left[0], right[0]),
        np.fmax(left[1], right[1]),
        left[2] + right[2],
        _smallest(np.vstack([left[3], right[3]])),
    )


def _smallest(values: Array) -> Array:
    """Each column's lowest distinct values, one more than a handful, padded with NaN."""
    ordered = np.sort(values, axis=0)
    fresh = ~np.isnan(ordered)
    fresh[1:] &= ordered[1:] != ordered[:-1]
    columns, rows = fresh.T.nonzero()
    place = np.arange(len(columns)) - np.searchsorted(columns, columns)
    low = place <= _HANDFUL
    smallest = np.full((_HANDFUL + 1, values.shape[1]), np.nan)
    smallest[place[low], columns[low]] = ordered[rows[low], columns[low]]
    return smallest


def _are_codes(smallest: Array) -> Array:
    return np.isnan(smallest[-1]) & _are_whole(smallest)


def _are_whole(values: Array) -> Array:
    return ~np.any(values > np.floor(values), axis=0)
