"""A column is known by the company it keeps: its correlations with the columns already matched."""

import math
from collections.abc import Sequence

import numpy as np

from comimp_nb.align import convert
from comimp_nb.align.levels import meanings
from comimp_nb.align.profile import Profile, sample_rows

_ROWS = 600
# The usual size of a correlation between two columns of one table.
_USUAL = 0.25
#: Correlations with some other columns, and the variance of each.
Links = tuple[np.ndarray, np.ndarray]


def comparable(profile: Profile) -> bool:
    """Whether a column has an order: it holds numbers, or two levels."""
    if profile.count < 25 or profile.form == "date":
        return False
    return profile.distinct == 2 or (profile.numeric and profile.distinct > 2)


def higher_level(profile: Profile) -> str:
    """The second of a column's two levels: 1, yes or male."""
    if profile.numeric:
        return list(profile.counts)[-1]
    meaning = meanings(list(profile.counts))
    return max(meaning, key=meaning.__getitem__)


class Company:
    """Rank correlations within sources, worked out as they are asked for."""

    def __init__(self) -> None:
        self._scores: dict[Profile, np.ndarray] = {}

    def links(self, profile: Profile, others: Sequence[Profile]) -> Links:
        """The correlation of a column with others of its source, and the variance of each."""
        ours, theirs = self._score(profile), np.array([self._score(other) for other in others])
        products = theirs * ours
        pairs = np.maximum((~np.isnan(products)).sum(axis=1), 1)
        return np.nansum(products, axis=1) / pairs, 1 / pairs

    def _score(self, profile: Profile) -> np.ndarray:
        """Standardised ranks of some rows: the same rows for every column of a source."""
        if profile not in self._scores:
            series = profile.series.iloc[: profile.rows].iloc[sample_rows(profile.rows, most=_ROWS)]
            if not profile.numeric:
                text = convert.as_text(series)
                series = (text == higher_level(profile)).astype(float).mask(text.isna())
            values = series.to_numpy("float64", na_value=np.nan)
            seen = ~np.isnan(values)
            _, places, counts = np.unique(values[seen], return_inverse=True, return_counts=True)
            scores = np.full(len(values), np.nan)
            if len(counts) > 1:
                ranks = (counts.cumsum() - counts / 2)[places]
                scores[seen] = (ranks - ranks.mean()) / ranks.std()
            self._scores[profile] = scores
        return self._scores[profile]


def by_links(ours: Links, theirs: Links, drift: float) -> float:
    """The evidence, in log odds, that two columns' correlations are the same ones.

    Between populations that differ, a true correlation may move by about `drift`.
    """
    first, second = (np.arctanh(np.clip(links, -0.95, 0.95)) for links, _ in (ours, theirs))
    noise = 0.6 * (ours[1] + theirs[1]) + drift**2 / 2
    # How likely each is given the other, against how likely it is for any column.
    spread = _USUAL**2 + noise
    gap = (first - second) ** 2 / (2 * noise)
    near = -3 * np.log1p(gap / 5) - np.log(2 * noise) / 2
    anywhere = -3 * np.log1p((first + second) ** 2 / (20 * spread)) - np.log(spread) / 2
    seen = ~np.isnan(gap)
    # The matched columns are correlated, so each further one tells less.
    evidence = float((near - anywhere)[seen].sum() / math.sqrt(1 + seen.sum() / 3))
    # Two columns that are linked to nothing have little in common.
    linked = (first * second / (ours[1] + theirs[1]))[seen].sum() > 3 + math.sqrt(seen.sum())
    return evidence if linked else min(evidence, 1.0)
