"""A column is known by the company it keeps: its correlations with the columns already matched."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from comimp_nb.align import convert
from comimp_nb.align.levels import meanings
from comimp_nb.align.profile import Profile, sample_rows

_ROWS = 600


def comparable(profile: Profile) -> bool:
    """Whether a column has an order: it holds numbers, or two levels."""
    return profile.count >= 25 and (
        profile.distinct == 2 or (profile.numeric and profile.distinct > 2)
    )


def higher_level(profile: Profile) -> str:
    """The second of a column's two levels: 1, yes or male."""
    if profile.numeric:
        return list(profile.counts)[-1]
    meaning = meanings(list(profile.counts))
    return max(meaning, key=meaning.__getitem__)


def same_share(first: Profile, second: Profile) -> bool:
    """Whether two columns of two levels are split in the same proportion, within chance."""
    ours, theirs = (p.counts[higher_level(p)] / sum(p.counts.values()) for p in (first, second))
    share = (ours + theirs) / 2
    chance = math.sqrt(share * (1 - share) * (1 / first.count + 1 / second.count))
    return abs(ours - theirs) < 2.6 * chance + 0.005


class Company:
    """Rank correlations within sources, worked out as they are asked for."""

    def __init__(self) -> None:
        self._scores: dict[Profile, np.ndarray] = {}

    def links(self, profile: Profile, others: Sequence[Profile]) -> tuple[np.ndarray, np.ndarray]:
        """The correlation of a column with others of its source, and the variance of each."""
        ours, theirs = self._score(profile), np.array([self._score(other) for other in others])
        products = theirs * ours
        pairs = np.maximum((~np.isnan(products)).sum(axis=1), 1)
        return np.nansum(products, axis=1) / pairs, 1 / pairs

    def agreement(
        self, first: Profile, second: Profile, matched: Sequence[Sequence[Profile]]
    ) -> float | None:
        """Above 0 if two columns have the same links to the `matched` pairs, below if they do not.

        It is None where the links are too weak to tell.
        """
        if len(matched) < 2 or not (comparable(first) and comparable(second)):
            return None
        (ours, our_noise), (theirs, their_noise) = (
            self.links(profile, [pair[side] for pair in matched])
            for side, profile in enumerate((first, second))
        )
        noise = our_noise + their_noise
        shrink = np.maximum(1 - ((ours + theirs) / 2) ** 2, 0.1) ** 2
        misfit = np.mean((ours - theirs) ** 2 / (noise * shrink))
        fit = 1 - misfit / (1.2 + 4 / math.sqrt(len(matched)))
        signal = np.sum(ours * theirs / noise)
        return float(fit) if fit < 0 or signal > 4 + 1.5 * math.sqrt(len(matched)) else None

    def _score(self, profile: Profile) -> np.ndarray:
        """Standardised ranks of some rows: the same rows for every column of a source."""
        if profile not in self._scores:
            series = profile.series.iloc[: profile.rows].iloc[sample_rows(profile.rows, most=_ROWS)]
            if not profile.numeric:
                text = convert.as_text(series)
                series = (text == higher_level(profile)).astype(float).mask(text.isna())
            ranks = pd.Series(series.to_numpy("float64", na_value=np.nan)).rank()
            self._scores[profile] = ((ranks - ranks.mean()) / (ranks.std() or np.nan)).to_numpy()
        return self._scores[profile]
