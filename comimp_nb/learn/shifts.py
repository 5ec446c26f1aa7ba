"""How far each source lies from the rest, as when a laboratory's readings all run high."""

import numpy as np

from comimp_nb.impute.base import Array
from comimp_nb.learn.study import Study

SAMPLED_COLUMNS = 100  # that show how alike the columns are


class TargetLevels:
    """Brings each source's numeric target to the overall mean, and back.

    By an offset; or by a factor, where an offset would make prices or counts negative.
    """

    def __init__(self, study: Study, rows: Array) -> None:
        source, weights, y = study.source[rows], study.weights[rows], study.y[rows]
        sums, totals = (np.bincount(source, w, len(study.names)) for w in (weights * y, weights))
        overall = sums.sum() / totals.sum()
        means = np.where(totals > 0, _ratio(sums, totals), overall)
        self.offsets, self.factors = means - overall, np.ones(len(means))
        if y.min() >= 0 > self.remove(y, source).min():
            self.offsets, self.factors = 0 * means, np.where(means > 0, means / overall, 1.0)

    def remove(self, y: Array, source: Array) -> Array:
        return (y - self.offsets[source]) / self.factors[source]

    def restore(self, predicted: Array, source: Array) -> Array:
        return predicted * self.factors[source, None] + self.offsets[source, None]


def feature_shifts(study: Study, rows: Array, levels: Array) -> Array:
    """Sources x features: the part of each difference in means that chance does not explain.

    A small source's mean is noisy, and removing all of it would add that noise to every row.
    """
    rows = study.some_of_each(rows)
    X, source = study.values[rows], study.source[rows]
    seen = ~np.isnan(X)
    member = (source == np.arange(len(study.names))[:, None]) * study.weights[rows]
    total = member @ seen
    share = _ratio(total, total.sum(axis=0))
    means = _ratio(member @ np.where(seen, X, 0), total)
    within = np.where(seen, X - means[source], 0)
    if study.classes is not None:
        # Having more of one class moves a source's means too, and that part is signal.
        means -= _class_effects(study.outcome(rows), within, seen, member)
    shifts = means - (share * means).sum(axis=0)

    variance = _ratio(member.sum(axis=0) @ within**2, total.sum(axis=0))
    noise = _ratio(member**2 @ seen, total**2) * (1 - share) * len(rows) / study.people(rows)
    # A column of two values has proportions, not a level.
    graded = ((np.fmin.reduce(X) < X) & (np.fmax.reduce(X) > X)).any(axis=0) & (levels == 0)
    usable = graded & (noise > 1e-12) & (variance > 0)
    shifts[~usable] = 0
    if usable.any():
        overlap = _overlap(within, np.flatnonzero(usable.any(axis=0)))
        shifts[usable] *= _believed(_ratio(shifts**2, variance)[usable], noise[usable], overlap)
    return shifts


def _believed(squares: Array, noise: Array, overlap: float) -> Array:
    """The share of each shift to keep, by empirical Bayes, given its square and its variance."""
    excess = np.mean(squares / noise) - 1
    common = excess > 3 * np.sqrt(2 * overlap / len(noise))
    real = excess / np.mean(1 / noise) if common else 0.0
    # One shift may stand out, well past the largest that chance would give among so many.
    beyond_chance = (np.sqrt(2 * np.log(len(noise))) + 2) ** 2 * noise
    return np.maximum(real / (real + noise), 1 - beyond_chance / np.maximum(squares, beyond_chance))


def _overlap(within: Array, columns: Array) -> float:
    """How many of the columns, being correlated, count as one piece of evidence."""
    Z = within[:, columns[:: len(columns) // SAMPLED_COLUMNS + 1]]
    Z = Z / np.linalg.norm(Z, axis=0)
    count = Z.shape[1]
    alike = (((Z.T @ Z) ** 2).sum() - count) / max(count * (count - 1), 1) - 1 / len(Z)
    return 1 + (len(columns) - 1) * max(alike, 0)


def _class_effects(classes: Array, within: Array, seen: Array, member: Array) -> Array:
    """Sources x features: what each source's mix of classes adds to its means."""
    weights = member.sum(axis=0) / member.sum(axis=0).mean()
    mix = _ratio(member @ classes, member.sum(axis=1, keepdims=True))
    centred = classes - mix[member.argmax(axis=0)]
    weighted = centred.T * weights
    effects = np.linalg.solve(weighted @ centred + np.eye(len(weighted)), weighted @ within)
    return mix @ _ratio(effects, weights @ seen / len(seen))


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.inf)
