from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from comimp_nb.learn.metrics import METRICS


def on_labels(metric):
    return lambda y, p, sample_weight: metric(y, p.argmax(axis=1), sample_weight=sample_weight)


REFERENCE = {
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "auc": partial(metrics.roc_auc_score, multi_class="ovr"),
    "accuracy": on_labels(metrics.accuracy_score),
    "balanced_accuracy": on_labels(metrics.balanced_accuracy_score),
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
}


@pytest.mark.parametrize("name", METRICS)
def test_score_is_scikit_learns_and_influence_is_its_derivative(name):
    rng, metric = np.random.default_rng(0), METRICS[name]
    weights = rng.dirichlet(np.ones(60))
    if metric.for_classes:
        y, predicted = np.arange(60) % 3, rng.dirichlet(np.ones(3), 20).repeat(3, axis=0)
    else:
        y, predicted = rng.random(60), rng.random((60, 1))
    score, influence = metric.score(y, predicted, weights)
    assert score == pytest.approx(REFERENCE[name](y, predicted, sample_weight=weights))

    weights[7] *= 1 + 1e-5
    nudged, _ = metric.score(y, predicted, weights / weights.sum())
    assert (nudged - score) / 1e-5 == pytest.approx(influence[7], rel=1e-3, abs=1e-9)
