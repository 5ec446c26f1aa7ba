"""Weigh the ways of training against each other on each source's out-of-fold squared error."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.special import ndtr

from comimp_nb.impute.base import Array
from comimp_nb.learn.crossval import HeldOut
from comimp_nb.learn.metrics import residuals
from comimp_nb.learn.study import Study

#: The blend to use when the rows cannot tell the ways apart.
PRIOR = {
    "alone": 1.2,
    "shared": 0.4,
    "combined": 1.0,
    "centred": 1.0,
    "own columns": 1.0,
    "summaries": 2.5,  # its errors are the least like the others'
    "no features": 0.1,
}
UNPOOLED = ("alone", "no features")
CONTRARY = 1.5  # standard errors of disagreement at which pooling loses half its prior
PULL = 100.0  # the prior's strength; it fades as one over the number of rows
DOUBT = 2.5  # a way this many standard errors behind the best loses half its prior
SHARPNESS = np.geomspace(0.4, 2.5, 15)
SHARPNESS_PULL = 25.0
SHARPNESS_ROWS = 10_000
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Blend:
    """How to mix the ways for each source.

    A mixture of probabilities is often too timid, and a boosted model too bold, so the mixture is
    raised to one power, `sharpness`, for all sources.
    """

    weights: dict[int, dict[str, float]]
    sharpness: float = 1.0

    def mix(self, source: int, predicted: dict[str, Array]) -> Array:
        mixed = sum(weight * predicted[way] for way, weight in self.weights[source].items())
        return _sharpened(np.asarray(mixed), self.sharpness)

    def table(self, study: Study, ways: list[str]) -> pd.DataFrame:
        """The weights, with a row for each source that has any."""
        rows = [[weights.get(way, 0.0) for way in ways] for weights in self.weights.values()]
        names = pd.Index([study.names[s] for s in self.weights], name="source")
        return pd.DataFrame(rows, names, ways)


def choose_blend(study: Study, held: HeldOut, allowed: Array | None = None) -> Blend:
    """The blend that does best on the held-out predictions of the `allowed` rows."""
    weights, mixed, used = {}, [], []
    for s, ways in held.by_source.items():
        rows = study.members[s]
        mine = slice(None) if allowed is None else allowed[rows]
        stacked, rows = np.array([p[:, mine] for p in ways.values()]), rows[mine]
        errors = residuals(study.y[rows], stacked)
        people = study.people(rows)
        prior = _prior(list(ways), held.agreement.score(s, rows))
        shares = _shares(errors, study.weights[rows], prior, people)
        weights[s] = {way: float(w) for way, w in zip(ways, shares, strict=True) if w}
        mixed.append(np.tensordot(shares, stacked, 1))
        used.append(rows)
    if study.classes is None:
        return Blend(weights)
    return Blend(weights, _sharpness(study, np.concatenate(used), np.concatenate(mixed, axis=1)))


def cross_blended(study: Study, held: HeldOut) -> dict[int, Array]:
    """Each source's blended predictions, every fold's by a blend chosen on the other folds."""
    shape = len(held.folds), study.outputs
    blended = {s: np.empty((shape[0], len(study.members[s]), shape[1])) for s in held.by_source}
    for repeat, fold in enumerate(held.folds):
        for k in np.unique(fold[study.labelled]):
            blend = choose_blend(study, held, fold != k)
            for s, ways in held.by_source.items():
                mine = fold[study.members[s]] == k
                predicted = {way: p[repeat, mine] for way, p in ways.items()}
                blended[s][repeat, mine] = blend.mix(s, predicted)
    return blended


def _prior(ways: list[str], agreement: float) -> Array:
    """Pooling starts with no weight where the other sources clearly contradict this one."""
    trust = max(ndtr(2 * (agreement + CONTRARY)), 1e-6)
    return np.array([PRIOR[way] * (1.0 if way in UNPOOLED else trust) for way in ways])


def _shares(errors: Array, weights: Array, prior: Array, people: int) -> Array:
    """The mixture with the least squared error, pulled towards the prior when rows are few.

    `errors` is ways x repeats x rows x outputs.
    """
    if people < 2:
        return prior / prior.sum()
    errors = errors * np.sqrt(weights)[:, None]
    losses = np.einsum("wrno,wrno->wn", errors, errors)
    totals = losses.sum(axis=1)
    behind = losses - losses[totals.argmin()]
    error = behind.std(axis=1) / np.sqrt(people)
    prior *= ndtr(2 * (DOUBT - behind.mean(axis=1) / np.where(error > 0, error, np.inf)))
    prior /= prior.sum()
    # A way without any error, as in a source of one class, must not make the rest look endless.
    scale = max(totals.min(), 0.1 * prior @ totals) or 1.0
    flat = errors.reshape(len(prior), -1)
    # On the simplex, w - prior = (I - prior 1')w, so the pull joins the same quadratic form.
    away = np.eye(len(prior)) - prior[:, None]
    values, vectors = np.linalg.eigh(flat @ flat.T / scale + PULL / people * away.T @ away)
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    # Such a form has its least point on the simplex along the ray that this finds.
    found = nnls(np.vstack([root, np.ones(len(prior))]), np.append(np.zeros(len(prior)), 1))[0]
    found[found < NEGLIGIBLE * found.sum()] = 0
    return found / found.sum()


def _sharpness(study: Study, rows: Array, mixed: Array) -> float:
    if not len(rows):
        return 1.0
    some = slice(None, None, len(rows) // SHARPNESS_ROWS + 1)
    tried = _sharpened(mixed[:, some], SHARPNESS[:, None, None, None])
    errors = residuals(study.y[rows[some]], tried)
    losses = np.einsum("trno,trno->tn", errors, errors) @ study.weights[rows[some]]
    caution = 1 + SHARPNESS_PULL / study.people(rows) * np.log(SHARPNESS) ** 2
    return float(SHARPNESS[np.argmin((losses + 1e-12) * caution)])


def _sharpened(predicted: Array, power: float | Array) -> Array:
    if predicted.shape[-1] == 1:
        return predicted
    raised = predicted**power
    return raised / (raised @ np.ones(raised.shape[-1]))[..., None]
