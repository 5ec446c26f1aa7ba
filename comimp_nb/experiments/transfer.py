"""The ComImp paper's transfer learning experiment (Table VII)."""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from comimp_nb.experiments.comimp import accuracy
from comimp_nb.experiments.repeats import Score, labelled
from comimp_nb.experiments.splits import Metric, Split
from comimp_nb.impute.base import Array
from comimp_nb.learn import PooledClassifier, Transfer

METRICS: dict[str, Metric] = {"accuracy": accuracy, "balanced accuracy": balanced_accuracy_score}


def transfer_scores(split: Split, network: Any, tuning: int, imputer: str) -> list[Score]:
    """The "majority" guess, plain "transfer" from D1 to D2, and transfer from the "ComImp" table.

    `network` is an `MLPClassifier`, and `tuning` the passes over a source that fine-tune it.
    """
    classes, counts = np.unique(split.y[split.train], return_counts=True)
    predictions = {
        "majority": np.full(split.test.sum(), classes[counts.argmax()]),
        "transfer": _from_first_to_second(split, network, tuning),
        "ComImp": _predictions(split, Transfer(network, epochs=tuning, imputer=imputer)),
    }
    return _scores(split, predictions)


def added_transfer_scores(split: Split, network: Any, tuning: int) -> list[Score]:
    """Transfer from the table that the "default engine" filled, and the "pooled model"."""
    pooled = PooledClassifier(make_pipeline(StandardScaler(), network), folds=3)
    predictions = {
        "default engine": _predictions(split, Transfer(network, epochs=tuning)),
        "pooled model": _predictions(split, pooled),
    }
    return _scores(split, predictions)


def _from_first_to_second(split: Split, network: Any, tuning: int) -> Array:
    """Train on D1, then fine-tune a copy on D2. An absent column is an input that stays at 0."""
    X = np.nan_to_num(StandardScaler().fit(split.X[split.train]).transform(split.X))
    first, second = (split.train & (split.source == number) for number in range(2))
    model = clone(network).fit(X[first], split.y[first])
    tuned = deepcopy(model)
    tuned.coefs_[0][~split.held[0]] = 0  # D1 taught these weights nothing
    for _ in range(tuning):
        tuned.partial_fit(X[second], split.y[second])
    test = X[split.test]
    return np.where(split.source[split.test] == 0, model.predict(test), tuned.predict(test))


def _predictions(split: Split, model: Any) -> Array:
    train, test = split.train, split.test
    groups = None if split.groups is None else split.groups[train]
    model.fit(split.X[train], split.y[train], source=split.source[train], groups=groups)
    return model.predict(split.X[test], source=split.source[test])


def _scores(split: Split, predictions: dict[str, Array]) -> list[Score]:
    return [
        score
        for name, metric in METRICS.items()
        for method, predicted in predictions.items()
        for score in labelled(split.scores(method, predicted, metric), metric=name)
    ]
