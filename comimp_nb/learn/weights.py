"""Weigh the ways of training against each other on a source's out-of-fold squared error."""

import numpy as np
from scipy.optimize import nnls

from comimp_nb.impute.base import Array
from comimp_nb.learn.crossval import HeldOut
from comimp_nb.learn.metrics import residuals
from comimp_nb.learn.study import Study

#: The blend to use when the rows cannot tell the ways apart.
PRIOR = {
    "alone": 1.0,
    "shared": 0.0,
    "combined": 1.0,
    "centred": 1.0,
    "own columns": 1.0,
    "no features": 0.0,
}
PULL = 8.0  # how many rows' worth of evidence the prior counts for


def source_weights(study: Study, held: HeldOut, source: int) -> dict[str, float]:
    """The weight of each way that works for a source. They add up to 1."""
    rows = study.members[source]
    ways = held.of(rows)
    errors = _errors(study, rows, ways)
    weights = blend(errors, study.weights[rows], list(ways), study.people(rows))
    return dict(zip(ways, weights.tolist(), strict=True))


def cross_blended(study: Study, held: HeldOut, source: int) -> Array:
    """The blend's predictions for a source, each fold's with weights chosen on the others."""
    rows = study.members[source]
    ways = held.of(rows)
    errors, stacked = _errors(study, rows, ways), np.array(list(ways.values()))
    blended = np.empty(stacked.shape[1:])
    people = study.people(rows)
    for repeat, fold in enumerate(held.folds[:, rows]):
        for k in np.unique(fold):
            rest = fold != k
            others = errors[:, [repeat]][:, :, rest]
            weights = blend(others, study.weights[rows[rest]], list(ways), people * rest.mean())
            blended[repeat, ~rest] = np.tensordot(weights, stacked[:, repeat, ~rest], 1)
    return blended


def _errors(study: Study, rows: Array, ways: dict[str, Array]) -> Array:
    return np.array([residuals(study.y[rows], predicted) for predicted in ways.values()])


def blend(errors: Array, weights: Array, ways: list[str], people: float) -> Array:
    """The mixture with the least squared error, pulled towards the prior when rows are few.

    `errors` is ways x repeats x rows x outputs.
    """
    prior = np.array([PRIOR[way] for way in ways])
    prior /= prior.sum()
    flat = (errors * np.sqrt(weights)[:, None]).reshape(len(ways), -1)
    gram = flat @ flat.T
    least = gram.diagonal().min()
    if least == 0:  # no rows to go by, or a way that makes no error
        perfect = (gram.diagonal() == 0) * (prior + 1e-9)
        return perfect / perfect.sum()
    # On the simplex w - prior = (I - prior 1')w, so the pull joins the same quadratic form.
    away = np.eye(len(ways)) - prior[:, None]
    form = gram / least + PULL / people * away.T @ away
    values, vectors = np.linalg.eigh(form)
    root = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    # A homogeneous form has its least point on the simplex along the ray that this finds.
    found = nnls(np.vstack([root, np.ones(len(ways))]), np.append(np.zeros(len(ways)), 1))[0]
    return found / found.sum()
