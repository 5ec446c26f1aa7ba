"""The ComImp paper's simulated regression (Table II) and its Theorem 1."""

from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.linear_model import LinearRegression

from comimp_nb.datasets.papers import Data
from comimp_nb.experiments.comimp import filled_apart
from comimp_nb.experiments.repeats import Score
from comimp_nb.experiments.splits import Metric, Split
from comimp_nb.impute import make_imputer
from comimp_nb.impute.base import Array

MEAN = (1, 2, 0.5)
COVARIANCE = ((1, 0.5, 0.3), (0.5, 1, 0.4), (0.3, 0.4, 1))


def simulate(
    rng: np.random.Generator,
    lacks: Sequence[Iterable[int]],
    intercept: float = 1.0,
    noise: float = 0.2**0.5,
    sensor_noise: Sequence[float] = (0, 0, 0),
    slopes: Sequence[float] = (1, 0.5, 1),
    sizes: Sequence[int] = (300, 200),
) -> Split:
    """Two sources from equations 16 and 17, each with 30% of its rows for testing.

    `noise` is the standard deviation of the target's error, and `sensor_noise` that of the error
    with which D2 measures each column. There is a column for each of the `slopes`.
    """
    width = len(slopes)
    X = rng.multivariate_normal(MEAN, COVARIANCE, sum(sizes))[:, :width]
    y = intercept + X @ slopes + rng.normal(0, noise, len(X))
    source = np.repeat([0, 1], sizes)
    X[source == 1] += rng.normal(0, sensor_noise[:width], (sizes[1], width))
    test = np.concatenate([np.arange(size) < 0.3 * size for size in sizes])
    return Split.lacking(Data(X, y), source, test, lacks)


def regression_scores(split: Split, metric: Metric, imputer: str) -> list[Score]:
    """The test error of least squares: "alone", and by "ComImp" in each source and in both."""
    scores = []
    for own in map(split.own, range(2)):
        scores += own.scores("alone", _line(own).predict(own.X[own.test]), metric)
    train, test = filled_apart(split, imputer)
    predicted = LinearRegression().fit(train, split.y[split.train]).predict(test)
    both = {"source": "both", "method": "ComImp", "value": metric(split.y[split.test], predicted)}
    return [*scores, *split.scores("ComImp", predicted, metric), both]


def misplaced_bracket(split: Split) -> list[Score]:
    """`mean(abs(predict(X - y)))` for each source alone, as the authors' code computes it."""
    scores = []
    for own in map(split.own, range(2)):
        predicted = _line(own).predict(own.X[own.test] - own.y[own.test, None])
        scores += own.scores("alone", predicted, lambda _, values: np.abs(values).mean())
    return scores


def theorem_sides(split: Split, imputer: str) -> dict[str, float]:
    """Both sides of equation 5, on the training rows: the sums of squared errors."""
    parts = [(own.X[own.train], own.y[own.train]) for own in map(split.own, range(2))]
    filled = make_imputer(imputer).fit_transform(split.X[split.train])
    return {
        "combined": _squared_errors(filled, split.y[split.train]),
        "apart": sum(_squared_errors(X, y) for X, y in parts),
    }


def _line(split: Split) -> LinearRegression:
    return LinearRegression().fit(split.X[split.train], split.y[split.train])


def _squared_errors(X: Array, y: Array) -> float:
    return float(np.sum((y - LinearRegression().fit(X, y).predict(X)) ** 2))
