"""Scores of predictions, each with every row's influence on it, from which intervals follow.

Predictions are a matrix: a column of probabilities for each class, or one column of numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from comimp_nb.errors import ComImpError, unknown
from comimp_nb.impute.base import Array

# (y, predictions, weights that add up to 1) -> (score, each row's share of the score's error)
Scorer = Callable[[Array, Array, Array], tuple[float, Array]]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    score: Scorer
    for_classes: bool
    higher_is_better: bool = False
    #: The score of perfect predictions.
    best: float = 0.0


def residuals(y: Array, predicted: Array) -> Array:
    """Predictions minus the truth, with a class as its indicator."""
    if predicted.shape[-1] == 1:
        return predicted - y[:, None]
    return predicted - (y[:, None] == np.arange(predicted.shape[-1]))


def _mean(losses: Array, weights: Array) -> tuple[float, Array]:
    mean = float(weights @ losses)
    return mean, weights * (losses - mean)


def _squared(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    losses = (residuals(y, predicted) ** 2).sum(axis=1)
    # By custom the Brier score of two classes counts only one of them.
    return _mean(losses / 2 if predicted.shape[1] == 2 else losses, weights)


def _rmse(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    mse, influence = _squared(y, predicted, weights)
    return mse**0.5, influence / (2 * mse**0.5 or 1.0)


def _mae(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    return _mean(np.abs(predicted[:, 0] - y), weights)


def _r2(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    if np.ptp(y) == 0:
        return np.nan, np.zeros(len(y))
    mse, influence = _squared(y, predicted, weights)
    variance, spread = _mean((y - weights @ y) ** 2, weights)
    return 1 - mse / variance, (spread * mse / variance - influence) / variance


def _log_loss(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    return _mean(-np.log(np.maximum(predicted[np.arange(len(y)), y], 1e-15)), weights)


def _accuracy(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    return _mean(predicted.argmax(axis=1) == y, weights)


def _balanced_accuracy(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    right = predicted.argmax(axis=1) == y
    share = weights / np.bincount(y, weights)[y]
    recall = np.bincount(y, share * right)
    present = len(np.unique(y))
    return float(recall.sum() / present), share * (right - recall[y]) / present


def _auc(y: Array, predicted: Array, weights: Array) -> tuple[float, Array]:
    """The mean over the classes present of each one's AUC against the rest."""
    present = np.unique(y)
    if len(present) < 2:
        return np.nan, np.zeros(len(y))
    each = [_delong(y == label, predicted[:, label], weights) for label in present]
    return float(np.mean([auc for auc, _ in each])), np.mean([rows for _, rows in each], axis=0)


def _delong(case: Array, score: Array, weights: Array) -> tuple[float, Array]:
    rank = np.unique(score, return_inverse=True)[1]
    share = weights / np.where(case, weights @ case, weights @ ~case)
    cases, controls = np.bincount(rank, share * case), np.bincount(rank, share * ~case)
    controls_below = np.cumsum(controls) - controls / 2
    cases_above = 1 - np.cumsum(cases) + cases / 2
    auc = float(cases @ controls_below)
    return auc, share * (np.where(case, controls_below[rank], cases_above[rank]) - auc)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("brier", "Brier score", _squared, True),
        Metric("log_loss", "log loss", _log_loss, True),
        Metric("auc", "AUC", _auc, True, True, 1.0),
        Metric("accuracy", "accuracy", _accuracy, True, True, 1.0),
        Metric("balanced_accuracy", "balanced accuracy", _balanced_accuracy, True, True, 1.0),
        Metric("mse", "mean squared error", _squared, False),
        Metric("rmse", "root mean squared error", _rmse, False),
        Metric("mae", "mean absolute error", _mae, False),
        Metric("r2", "R²", _r2, False, True, 1.0),
    )
}
_SCIKIT_LEARN_NAMES = {
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "brier_score": "brier",
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
}


def named_metric(name: object) -> Metric:
    """The metric called `name`, here or in scikit-learn."""
    key = str(name).lower().removeprefix("neg_")
    key = _SCIKIT_LEARN_NAMES.get(key, key)
    if key not in METRICS:
        raise unknown("metric", name, METRICS)
    return METRICS[key]


def choose_metric(name: str | None, classes: bool) -> Metric:
    """The metric asked for, or the usual one, checked against the kind of target."""
    if name is None:
        return METRICS["brier" if classes else "mse"]
    metric = named_metric(name)
    if metric.for_classes != classes:
        fitting = ", ".join(key for key, other in METRICS.items() if other.for_classes == classes)
        raise ComImpError(
            f"The metric {name!r} does not suit a target of {'classes' if classes else 'numbers'}."
            f" Choose from {fitting}."
        )
    return metric
