"""What the values of two columns say for their being one variable, in log odds."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from comimp_nb.align.levels import intervals, meanings
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import token

NEVER = -30.0
_MANY_LEVELS = 50


class Evidence(NamedTuple):
    """Log odds if the sources sample one population, and if they do not; and the reason."""

    akin: float
    apart: float
    how: str


_UNLIKE = Evidence(NEVER, NEVER, "")


class Traits:
    """What is compared of a column, worked out once."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @cached_property
    def levels(self) -> dict[str, float]:
        """The share of each level by its key, or of some of the values if there are very many."""
        profile = self.profile
        if profile.distinct > _MANY_LEVELS or not profile.counts:
            values = profile.series.iloc[:2_000].dropna().unique()
            return {token(value).casefold(): 1 / len(values) for value in values}
        shares: dict[str, float] = {}
        total = sum(profile.counts.values()) or 1  # a categorical may have levels and no values
        for level, said in meanings(list(profile.counts)).items():
            shares[said] = shares.get(said, 0.0) + profile.counts[level] / total
        return shares

    @cached_property
    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Up to 100 of the values, and the share of the column that is no greater than each."""
        sample = self.profile.sample
        at = np.unique(sample) if self.profile.distinct < 100 else sample[:: len(sample) // 50]
        return at, sample.searchsorted(at, "right") / len(sample)

    @cached_property
    def decimals(self) -> int:
        """The decimal places that most values need, up to 4."""
        some = np.clip(self.steps[0], -1e15, 1e15) * 10.0 ** np.arange(4)[:, None]
        exact = np.abs(some - some.round()) <= 2e-7 * np.abs(some)
        return int((exact.mean(axis=1) < 0.7).sum())

    @cached_property
    def variety(self) -> float:
        """One minus the chance that two rows hold the same value, roughly."""
        return 1 - float((np.diff(self.steps[1], prepend=0) ** 2).sum())

    @cached_property
    def rarity(self) -> float:
        """How much it says, in log odds, that another column lies in the same range."""
        if self.plain or (self.profile.whole and self.profile.high <= 10):
            return 0.0
        lower, middle, upper = self._quartiles
        return math.log(2 + min(1.35 * abs(middle) / (upper - lower), 18)) if upper > lower else 0.7

    @cached_property
    def _quartiles(self) -> list[float]:
        sample = self.profile.sample
        return [float(sample[len(sample) * quarter // 4]) for quarter in (1, 2, 3)]

    @cached_property
    def plain(self) -> bool:
        """Whether very many variables look like this: flags, ratings, ranks, standard scores."""
        profile = self.profile
        if not profile.numeric:
            return profile.distinct < 3 and (self.flag or sum(map(len, self.levels)) < 6)
        low, high = profile.low, profile.high
        lower, middle, upper = self._quartiles
        standard = abs(middle) < 0.4 and -1.1 < lower < -0.3 and 0.3 < upper < 1.1
        uniform = 0 <= low < 0.1 and 0.9 < high <= 1 and abs(middle - 0.5) < 0.1
        rating = profile.whole and low == 1 and high == profile.distinct <= 7
        ranks = profile.whole and high - low < 1.1 * profile.count < 1.2 * profile.distinct
        return standard or uniform or rating or ranks or profile.distinct < 3 or profile.count < 20

    @property
    def flag(self) -> bool:
        return self.profile.distinct <= 2 and self.levels.keys() <= {"yes", "no"}


def by_values(first: Traits, second: Traits) -> Evidence:
    """Compare two columns by type, and by distribution or levels."""
    ours, theirs = first.profile, second.profile
    if not (ours.count and theirs.count):
        return Evidence(-1.0, -1.0, "one has no values to compare")
    if "date" in (ours.form, theirs.form):
        return Evidence(2.0, 2.0, "both hold dates") if ours.dated and theirs.dated else _UNLIKE
    if max(ours.distinct, theirs.distinct) <= 2:
        return _by_two_values(first, second)
    if ours.numeric and theirs.numeric:
        return _by_distribution(first, second)
    if not (ours.numeric or theirs.numeric):
        return _by_levels(first, second)
    classes = theirs if ours.numeric else ours
    if intervals(classes.counts) or classes.parsed:
        return Evidence(-1.0, -0.5, "one gives numbers and the other ranges")
    if ours.distinct == theirs.distinct <= _MANY_LEVELS or max(ours.distinct, theirs.distinct) < 8:
        return Evidence(_recoded(first, second), -1.0, "one may hold codes for the other's levels")
    return _UNLIKE


def by_gaps(first: Profile, second: Profile) -> float:
    """Within one population, a variable is missing about as often in every sample."""
    ours, theirs = (max(1 - p.count / p.rows, 0) for p in (first, second))
    if max(first.rows, second.rows) > 2_000 or max(ours, theirs) < 0.02:
        return 0.0  # the counts are of a sample, or there is nothing to tell
    share = (ours + theirs) / 2
    noise = share * (1 - share) * (1 / first.rows + 1 / second.rows)
    return max(1.5 - (ours - theirs) ** 2 / (2 * noise + 1e-9), -1.5)


def _chance(first: Traits, second: Traits) -> float:
    return math.sqrt(1 / first.profile.count + 1 / second.profile.count + 1e-3)


def _agreement(gap: float, chance: float, freedom: float) -> float:
    """For the greatest `gap` between two cumulative distributions that can differ in some ways.

    The larger the samples and the more ways, the less likely is agreement by coincidence.
    """
    return freedom * max(math.log(0.45 / chance), 0) - 2 * max((gap / chance) ** 2 - 0.6, 0)


def _by_two_values(first: Traits, second: Traits) -> Evidence:
    ours, theirs = first.levels, second.levels
    if ours.keys() == theirs.keys():
        level = next(iter(ours))
        shares, wording = (ours[level], theirs[level]), 0.7 if first.plain else 4.0
    else:
        shares = max(ours.values()), max(theirs.values())
        wording = 0.0 if ours.keys() & theirs.keys() else -1.5
    share = sum(shares) / 2
    chance = _chance(first, second)
    gap = abs(shares[0] - shares[1])
    akin = _agreement(gap / (2 * math.sqrt(share * (1 - share)) + 0.05), chance, 0.7)
    how = "they share levels" if wording > 1 else "both have two values"
    return Evidence(akin + wording, 0.5 - 2 * gap + wording, how)


def _by_distribution(first: Traits, second: Traits) -> Evidence:
    ours, theirs = first.profile, second.profile
    if min(ours.distinct, theirs.distinct) <= 2 and max(ours.distinct, theirs.distinct) > 4:
        return Evidence(-6.0, -6.0, "the values differ")
    if ours.high < theirs.low or theirs.high < ours.low:
        return Evidence(NEVER, -3.0, "the values differ")
    gap = max(
        float(np.abs(other.sample.searchsorted(at, "right") / len(other.sample) - shares).max())
        for (at, shares), other in ((first.steps, theirs), (second.steps, ours))
    )
    variety = min(first.variety, second.variety)
    freedom = 0.7 if variety > 0.85 and (first.plain or second.plain) else 0.8 + 2.2 * variety**2
    rounding = 0.5 if first.decimals == second.decimals else -2.0
    # Variables come in all sizes, and a narrow one far from 0 is the least likely to be met.
    rarity = min(first.rarity, second.rarity) + rounding
    akin = _agreement(gap / (0.5 + 0.5 * variety), _chance(first, second), freedom) + rarity
    apart = max(freedom + rarity - 7 * gap, -3.0)
    alike = akin > 0 or gap < 0.2
    return Evidence(akin, apart, f"the values {'are alike' if alike else 'overlap'}")


def _by_levels(first: Traits, second: Traits) -> Evidence:
    ours, theirs = first.levels, second.levels
    shared = ours.keys() & theirs.keys()
    overlap = math.sqrt(sum(ours[key] for key in shared) * sum(theirs[key] for key in shared))
    if min(len(ours), len(theirs)) > _MANY_LEVELS:
        if len(shared) > 2:
            return Evidence(6.0, 5.0, "they share values")
        lengths = [np.mean([len(value) for value in side]) for side in (ours, theirs)]
        alike = abs(math.log((lengths[0] + 1) / (lengths[1] + 1))) < 0.1
        return Evidence(3.0 if alike else -1.0, 1.0 if alike else 0.0, "both hold text")
    if overlap < 0.2:
        return Evidence(_recoded(first, second), -1.0, "both hold text")
    wording = overlap * min(1 + sum(map(len, shared)) / 4, 6.0) - 1
    gap = sum(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in ours | theirs) / 2
    chance = _chance(first, second) * max(math.sqrt(len(ours)) / 2, 1)
    return Evidence(wording + _agreement(gap, chance, 1.5), wording, "they share levels")


def _recoded(first: Traits, second: Traits) -> float:
    """Levels in other words still come in the same shares."""
    ours, theirs = (np.sort([*side.levels.values()]).cumsum() for side in (first, second))
    if len(ours) != len(theirs):
        return -4.0
    return _agreement(1.5 * float(np.abs(ours - theirs).max()), _chance(first, second), 1.0) - 1
