import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import brier_score_loss, r2_score

import comimp_nb as ci


def held_out(truth, rows, columns):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows + 1000, columns))
    y = truth(X) + 0.3 * rng.standard_normal(len(X))
    models = ci.PooledRegressor(), LinearRegression()
    return [r2_score(y[rows:], m.fit(X[:rows], y[:rows]).predict(X[rows:])) for m in models]


def test_it_loses_nothing_on_straight_lines():
    ours, lines = held_out(lambda X: X[:, 0] - X[:, 1], 100, 6)
    assert ours > lines - 0.01


@pytest.mark.parametrize("truth", [lambda X: np.abs(X[:, 0]) * 2, lambda X: X[:, 0] * X[:, 1]])
def test_it_finds_curves_and_interactions(truth):
    ours, lines = held_out(truth, 800, 5)
    assert lines < 0.1 < 0.7 < ours


@pytest.mark.parametrize("shape", [(12, 8), (40, 39), (60, 1000)])
def test_it_does_not_chase_noise(shape):
    assert held_out(lambda X: 0, *shape)[0] > -0.35


@pytest.mark.parametrize("effect", [0.0, 1.0])
def test_wide_probabilities_are_honest(effect):
    rng = np.random.default_rng(0)
    y = np.arange(580) % 2
    X = rng.standard_normal((580, 600))
    X[:, :40] += effect * y[:, None]
    risk = ci.PooledClassifier().fit(X[:80], y[:80]).predict_proba(X[80:])[:, 1]
    assert brier_score_loss(y[80:], risk) < (0.05 if effect else 0.27)


@pytest.mark.parametrize("wild", [False, True])
def test_many_rows_give_the_curve_with_or_without_a_wild_value(wild):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (14_000, 3))
    truth = np.abs(X[:, 0]) + X[:, 1] * X[:, 2]
    y = rng.normal(truth)
    X[0, 0] += 50 * wild
    predicted = ci.PooledRegressor().fit(X[:12_000], y[:12_000]).predict(X[12_000:])
    assert np.mean((predicted - truth[12_000:]) ** 2) < 0.1


def test_a_persons_other_visits_do_not_fool_it():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1060, 18))
    y = X[:, 0] + rng.standard_normal(len(X)) > 0
    person = np.arange(360) // 6
    visits = X[person] + rng.normal(0, 0.1, (360, 18))
    model = ci.PooledClassifier().fit(visits, y[person], groups=person)
    assert brier_score_loss(y[60:], model.predict_proba(X[60:])[:, 1]) < 0.25
