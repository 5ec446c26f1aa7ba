"""How far each source lies from the rest, as when a laboratory's readings all run high."""

import numpy as np

from comimp_nb.impute.base import Array
from comimp_nb.learn.study import Study

BEYOND_CHANCE = 4.0  # standard errors, at which a shift counts though no other column has one


def target_shifts(study: Study, rows: Array) -> Array:
    """Each source's mean target less the overall mean, on some labelled rows; zero for classes."""
    shifts = np.zeros(len(study.names))
    if study.classes is None:
        source, weights, y = study.source[rows], study.weights[rows], study.y[rows]
        total = np.bincount(source, weights, len(shifts))
        away = np.bincount(source, weights * (y - np.average(y, weights=weights)), len(shifts))
        np.divide(away, total, out=shifts, where=total > 0)
    return shifts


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
        means -= _class_effects(np.eye(study.outputs)[study.y[rows]], within, seen, member)
    shifts = means - (share * means).sum(axis=0)

    variance = _ratio(member.sum(axis=0) @ within**2, total.sum(axis=0))
    noise = _ratio(member**2 @ seen, total**2) * (1 - share)
    # A column of two values has proportions, not a level.
    graded = ((np.fmin.reduce(X) < X) & (np.fmax.reduce(X) > X)).any(axis=0) & (levels == 0)
    usable = graded & (noise > 1e-12) & (variance > 0)
    shifts[~usable] = 0
    if usable.any():
        shifts[usable] *= _believed(_ratio(shifts**2, variance)[usable], noise[usable])
    return shifts


def _believed(squares: Array, noise: Array) -> Array:
    """The share of each shift to keep, by empirical Bayes, given its square and its variance."""
    excess = np.mean(squares / noise) - 1
    real = excess / np.mean(1 / noise) if excess > 2 * np.sqrt(2 / len(noise)) else 0.0
    on_its_own = 1 - BEYOND_CHANCE**2 * noise / np.maximum(squares, 1e-300)
    return np.maximum(real / (real + noise), on_its_own)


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
