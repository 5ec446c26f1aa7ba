"""Small histograms that share an axis. They hold shares of rows, never the rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

BINS = 24
MOST_LEVELS = 6
MOST_ROWS = 20_000
RARE = 5


@dataclass(frozen=True)
class Strip:
    """One histogram: the share of its `count` values in each bin."""

    label: str
    count: int
    shares: tuple[float, ...]


@dataclass(frozen=True)
class Chart:
    """Histograms over one axis. `ticks` names each bin if `discrete`, or else spans the axis."""

    strips: tuple[Strip, ...]
    ticks: tuple[str, ...]
    discrete: bool

    @property
    def wordy(self) -> bool:
        """Whether the bins' names are too long to stand side by side."""
        return self.discrete and max(map(len, self.ticks)) * len(self.ticks) > 26


def charts(groups: Mapping[str, pd.Series], private: bool = False) -> list[Chart]:
    """One chart for the groups that hold numbers, and one for those that hold levels.

    With `private`, extreme numbers and rare levels, which could identify someone, are not named.
    """
    numbers, levels = {}, {}
    for label, values in groups.items():
        sample = values.iloc[:: len(values) // MOST_ROWS + 1].dropna()
        if is_numeric_dtype(sample) and not is_bool_dtype(sample):
            sample = sample.astype(float)
            numbers[label] = sample[np.isfinite(sample)]
        else:
            levels[label] = sample
    counts = {label: int(values.count()) for label, values in groups.items()}
    found = []
    for samples, binned in ((numbers, _bin_numbers), (levels, _bin_levels)):
        if samples := {label: sample for label, sample in samples.items() if len(sample)}:
            tallies, ticks, discrete = binned(samples, private)
            strips = tuple(
                Strip(label, counts[label], tuple((tally / tally.sum()).tolist()))
                for label, tally in zip(samples, tallies, strict=True)
            )
            found.append(Chart(strips, ticks, discrete))
    return found


def number(value: float) -> str:
    """A number to about three figures, without an exponent where it is easy to avoid."""
    return f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"


_Binned = tuple[list[np.ndarray], tuple[str, ...], bool]


def _bin_numbers(samples: dict[str, pd.Series], private: bool) -> _Binned:
    pooled = np.concatenate(list(samples.values()))
    distinct, repeats = np.unique(pooled, return_counts=True)
    if len(distinct) <= MOST_LEVELS and not (private and repeats.min() < RARE):
        places = (np.searchsorted(distinct, sample) for sample in samples.values())
        tallies = [np.bincount(place, minlength=len(distinct)) for place in places]
        return tallies, tuple(map(number, distinct)), True

    # The tails of a private chart fall into its end bins.
    tail = np.clip(2 / len(pooled), 0.01, 0.25) if private else 0
    low, high = np.quantile(pooled, [tail, 1 - tail])
    whole = (distinct == distinct.round()).all() and np.abs(distinct).max() < 2**50
    if low >= 0 and np.quantile(pooled, 0.75) - low < (high - low) / 8 and len(distinct) > BINS:
        # Laboratory values are often so skewed that a plain axis would show one bar.
        shift = 0 if low > 0 else distinct[1]
        edges = np.geomspace(low + shift, high + shift, BINS + 1) - shift
        middle = f"{number(edges[BINS // 2])} (log)"
    elif whole:
        # Whole numbers need bins of whole width, or the bars form a comb.
        low, high = np.floor(low), np.ceil(high)
        width = np.ceil((high - low + 1) / BINS)
        edges, middle = np.arange(low, high + width + 1, width), number((low + high) / 2)
    else:
        edges, middle = np.linspace(low, high, BINS + 1), number((low + high) / 2)
    places = (np.searchsorted(edges[1:-1], sample, side="right") for sample in samples.values())
    tallies = [np.bincount(place, minlength=len(edges) - 1) for place in places]
    return tallies, (number(low), middle, number(high)), False


def _bin_levels(samples: dict[str, pd.Series], private: bool) -> _Binned:
    counted = [sample.value_counts(sort=False).rename(index=str) for sample in samples.values()]
    counted = [counts.groupby(counts.index.astype(str), sort=False).sum() for counts in counted]
    table = pd.concat(counted, axis=1).fillna(0)
    totals = table.sum(axis=1)
    commonest = totals[totals >= (RARE if private else 1)].nlargest(MOST_LEVELS)
    named = table.index.isin(commonest.index)
    tallies, ticks = table[named].to_numpy(), tuple(table.index[named])
    if totals[~named].any():
        tallies, ticks = np.vstack([tallies, table[~named].sum()]), (*ticks, "other")
    return list(tallies.T), ticks, True
