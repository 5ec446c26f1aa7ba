"""The ComImp paper's classification protocol, and this package's own methods on its splits."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from comimp_nb.experiments.repeats import Score, labelled
from comimp_nb.experiments.splits import Metric, Split
from comimp_nb.impute import make_imputer
from comimp_nb.impute.base import Array
from comimp_nb.learn import PooledClassifier, PooledRegressor
from comimp_nb.merge.estimator import ComImp
from comimp_nb.reduce import BlockReducer

CLASSIFIERS = {
    "logistic regression": LogisticRegression(),
    "SVM": make_pipeline(StandardScaler(), SVC(gamma="auto")),
}


def accuracy(y: Array, predicted: Array) -> float:
    return float(np.mean(y == predicted))


def paper_scores(
    split: Split, models: Mapping[str, Any], imputer: str = "soft", reduce: float | None = None
) -> list[Score]:
    """Each model's accuracy in each source, trained "alone" and on the "ComImp" table.

    Columns are min-max scaled on the training rows; then the training and the test rows are
    imputed separately. With `reduce`, the table is PCA-ComImp's.
    """
    tables = [("alone", split.own(source)) for source in range(len(split.held))]
    tables.append(("ComImp", split if reduce is None else _reduced(split, reduce)))
    scores = []
    for method, table in tables:
        scaled = MinMaxScaler().fit(table.X[table.train]).transform(table.X)
        train, test = filled_apart(replace(table, X=scaled), imputer)
        for name, model in models.items():
            predicted = clone(model).fit(train, table.y[table.train]).predict(test)
            scores += labelled(table.scores(method, predicted, accuracy), model=name)
    return scores


def added_scores(
    split: Split,
    models: Mapping[str, Any],
    reduce: float | None = None,
    metric: Metric = accuracy,
) -> list[Score]:
    """The same models behind the "default engine", and as a "pooled model".

    Here the imputer is fitted on the training rows only, and then fills the test rows.
    """
    X, y, source = (part[split.train] for part in (split.X, split.y, split.source))
    X_test, source_test = split.X[split.test], split.source[split.test]
    engine = ComImp(reduce=reduce).fit(X, source=source)
    filled, filled_test = engine.transform(X), engine.transform(X_test)
    scores = []
    for name, model in models.items():
        scaled = make_pipeline(MinMaxScaler(), clone(model))
        kind = PooledClassifier if is_classifier(model) else PooledRegressor
        pooled = kind(scaled, reduce=reduce).fit(X, y, source=source)
        predictions = {
            "default engine": clone(scaled).fit(filled, y).predict(filled_test),
            "pooled model": pooled.predict(X_test, source=source_test),
        }
        for method, predicted in predictions.items():
            scores += labelled(split.scores(method, predicted, metric), model=name)
    return scores


def filled_apart(split: Split, imputer: str) -> list[Array]:
    """The training rows and the test rows, each imputed without the other, as the paper did."""
    parts = [split.X[split.train], split.X[split.test]]
    return [make_imputer(imputer).fit_transform(X) if np.isnan(X).any() else X for X in parts]


def _reduced(split: Split, keep: float) -> Split:
    reducer = BlockReducer(keep).fit(split.X[split.train], split.source[split.train])
    return replace(split, X=np.hstack([split.X[:, reducer.kept_], reducer.components(split.X)]))
