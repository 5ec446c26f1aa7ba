"""Features from which the target can be read almost exactly."""

from collections.abc import Iterator

import numpy as np

# Ranking is dear, so only the columns most correlated with the target are ranked.
_RANKED = 40
_ALMOST = 0.96
# A second reading of a measurement correlates with the first by about this much or more.
_SECOND_READING = 0.92


def giveaways(values: np.ndarray, target: np.ndarray, leveled: np.ndarray) -> Iterator[int]:
    """The columns that all but determine the target in one source."""
    classes = np.unique(target)
    if len(target) < 15 or len(classes) < 2:
        return
    by_class = bool(leveled[-1]) or len(classes) == 2
    wanted = (target[:, None] == classes[:20]).astype(float) if by_class else target[:, None]
    links = np.where(leveled[:-1], 1.0, _correlation(values, wanted))
    for place in np.argsort(-links, kind="stable")[:_RANKED]:
        seen = ~np.isnan(values[:, place])
        if links[place] < 0.3 or seen.sum() < 15:
            continue
        feature, outcome = values[seen, place], target[seen]
        if by_class:
            strength = (_purity if leveled[place] else _sorts)(feature, outcome)
        elif leveled[place]:
            strength = _explained(feature, _ranks(outcome))
        else:
            strength = np.corrcoef(_ranks(feature), _ranks(outcome))[0, 1]
        if abs(strength) > (_ALMOST if by_class or leveled[place] else _SECOND_READING):
            yield int(place)


def _correlation(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Each column's greatest absolute correlation with a column of `wanted`."""
    seen = ~np.isnan(values)
    count = seen.sum(axis=0)
    centred = np.where(seen, values - np.sum(values, axis=0, where=seen) / count, 0.0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) * count)
    scores = (wanted - wanted.mean(axis=0)) / wanted.std(axis=0)
    return np.nan_to_num(np.abs(scores.T @ centred).max(axis=0) / spread)


def _ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def _explained(groups: np.ndarray, values: np.ndarray) -> float:
    """The share of the variance that lies between groups, less what chance would give."""
    _, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
    if 3 * len(counts) > len(values):
        return 0.0
    within = values - (np.bincount(group, values) / counts)[group]
    return float(1 - within @ within / (len(values) - len(counts)) / values.var(ddof=1))


def _sorts(feature: np.ndarray, outcome: np.ndarray) -> float:
    """How well a number separates the classes, 1 being without any overlap."""
    _, group, counts = np.unique(outcome, return_inverse=True, return_counts=True)
    if len(outcome) - counts.max() < 5:
        return 0.0
    middles = np.bincount(group, _ranks(feature)) / counts
    perfect = _ranks(middles[group])
    return float(np.var(middles[group]) / np.var(perfect))


def _purity(feature: np.ndarray, outcome: np.ndarray) -> float:
    """The share of the errors in guessing the class that knowing the level removes."""
    levels, level = np.unique(feature, return_inverse=True)
    classes, kind = np.unique(outcome, return_inverse=True)
    table = np.bincount(level * len(classes) + kind, minlength=len(levels) * len(classes))
    table = table.reshape(len(levels), len(classes))
    errors = len(outcome) - table.sum(axis=0).max()
    if errors < max(5, len(levels)):
        return 0.0
    return float(1 - (len(outcome) - table.max(axis=1).sum()) / errors)


def exact_sum(values: np.ndarray, target: np.ndarray) -> list[int]:
    """The columns of which a numeric target is an exact weighted sum, such as a score's parts."""
    places = np.flatnonzero(np.isnan(values).mean(axis=0) < 0.1)
    rows = np.column_stack([values[:, places], target])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not 1 < len(places) <= min(len(rows) // 5, 100) or len(np.unique(target)) < 10:
        return []
    links = np.nan_to_num(np.corrcoef(rows, rowvar=False))
    weights = np.linalg.solve(links[:-1, :-1] + 1e-9 * np.eye(len(places)), links[:-1, -1])
    return places[np.abs(weights) > 0.01].tolist() if weights @ links[:-1, -1] > 0.9995 else []
