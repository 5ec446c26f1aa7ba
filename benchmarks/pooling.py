"""The pooled model beside training alone, `concat` with a source column, and the paper's ComImp.

Usage: python benchmarks/pooling.py [SEEDS]
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from common import cut, geometric_mean, r_table, show
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import comimp_nb as ci

TRAINING_ROWS = 400
TEST_ROWS = 1500
# name: (package, target, columns that give the target away or only name the row)
TUNED_ON = {
    "concrete": ("modeldata", "compressive_strength", []),
    "Boston": ("MASS", "medv", []),
    "College": ("ISLR", "Outstate", []),
    "diabetes": ("sklearn", "target", []),
    "breast_cancer": ("sklearn", "target", []),
    "credit_data": ("modeldata", "Status", []),
    "mlc_churn": ("modeldata", "churn", ["state"]),
    "OJ": ("ISLR", "Purchase", []),
    "bdims": ("openintro", "wgt", []),
    "Auto": ("ISLR", "mpg", ["name"]),
    "HousePrices": ("AER", "price", []),
    "Computers": ("Ecdat", "price", []),
    "cells": ("modeldata", "class", ["case"]),
    "biopsy": ("MASS", "class", ["ID"]),
    "HMDA": ("AER", "deny", []),
    "spam7": ("DAAG", "yesno", []),
}
KEPT_ASIDE = {
    "Wage": ("ISLR", "logwage", ["wage", "region"]),
    "Carseats": ("ISLR", "Sales", []),
    "Hitters": ("ISLR", "Salary", []),
    "Fatalities": ("AER", "unemp", ["state", "year"]),
    "SwissLabor": ("AER", "participation", []),
    "attrition": ("modeldata", "Attrition", []),
    "Pima.te": ("MASS", "type", []),
    "ad_data": ("modeldata", "Class", []),
}
MODELS = ("linear", "boosted")


def task(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A table's features as floats, and its target: floats, or 0 and 1 as integers."""
    package, target, dropped = (TUNED_ON | KEPT_ASIDE)[name]
    if package == "sklearn":
        table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    else:
        table = r_table(package, name).drop(columns=dropped).dropna().reset_index(drop=True)
    y = table.pop(target)
    X = pd.get_dummies(table, drop_first=True).astype(float)
    return X, pd.factorize(y)[0] if y.nunique() == 2 else y.to_numpy(float)


def make_model(kind: str, y: np.ndarray) -> Any:
    classes = y.dtype.kind == "i"
    if kind == "linear":
        return make_pipeline(StandardScaler(), LogisticRegression() if classes else Ridge())
    return (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)()


def three_sources(
    X: pd.DataFrame, y: np.ndarray, seed: int, shifted: bool
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """Stacked rows with gaps, the target, each row's source, and which rows are for training.

    A shift moves each source's continuous columns and its target by about half a standard
    deviation, or thins out one of its classes.
    """
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))[: TRAINING_ROWS + TEST_ROWS]
    sources, truth = cut(X.assign(y=y).iloc[rows], seed, lose=0)
    y = truth.pop("y").to_numpy(copy=True)
    source = np.repeat(np.arange(3), [len(frame) for frame in sources.values()])
    held = [frame.columns for frame in cut(X, seed)[0].values()]
    stacked = pd.concat([truth.loc[source == s, held[s]] for s in range(3)])[X.columns]
    kept = np.ones(len(y), bool)
    if shifted:
        moves = rng.normal(0, 0.5, (3, X.shape[1])) * (X.std() * (X.nunique() > 12)).to_numpy()
        stacked += moves[source]
        if y.dtype.kind == "i":
            kept = rng.random(len(y)) < np.array([[1, 1], [1, 0.5], [0.5, 1]])[source, y]
        else:
            y += rng.normal(0, 0.5, 3)[source] * y.std()
    train = rng.random(kept.sum()) < min(0.6, TRAINING_ROWS / kept.sum())
    return stacked[kept].reset_index(drop=True), y[kept], source[kept], train


def predictions(model: Any, X: Any, **arguments: Any) -> np.ndarray:
    if is_classifier(model):
        return model.predict_proba(X, **arguments)[:, 1]
    return model.predict(X, **arguments)


def peers(
    model: Any, X: pd.DataFrame, y: np.ndarray, source: np.ndarray, train: np.ndarray
) -> dict[str, np.ndarray]:
    """Predictions for the test rows from what one would do without the pooled model."""
    alone = np.empty(len(y))
    for s in range(3):
        own, rows = X[source == s].dropna(axis=1), source == s
        fitted = clone(model).fit(own[train[rows]], y[rows & train])
        alone[rows] = predictions(fitted, own)
    boosted = not hasattr(model, "steps")  # it handles gaps itself
    stacked = np.hstack([X if boosted else X.fillna(X[train].mean()), np.eye(3)[source]])
    # SoftImpute leaves rounding error in a constant column, which a scaler would blow up.
    varied = X.loc[:, X[train].nunique() > 1]
    scaled = MinMaxScaler().fit(varied[train]).transform(varied)
    soft = ci.impute.SoftImputer()
    paper = clone(model).fit(soft.fit_transform(scaled[train]), y[train])
    return {
        "alone": alone[~train],
        "concat": predictions(clone(model).fit(stacked[train], y[train]), stacked[~train]),
        "paper": predictions(paper, soft.fit_transform(scaled[~train])),
    }


def losses(names: Any, seeds: range) -> Iterator[dict[str, Any]]:
    """Each source's test loss under each method."""
    for name in names:
        table = task(name)
        for seed, shifted, kind in product(seeds, (False, True), MODELS):
            X, y, source, train = three_sources(*table, 2 * seed + shifted, shifted)
            model = make_model(kind, y)
            predicted = peers(model, X, y, source, train)
            pooled = (ci.PooledClassifier if is_classifier(model) else ci.PooledRegressor)(model)
            pooled.fit(X[train], y[train], source=source[train])
            predicted["pooled"] = predictions(pooled, X[~train], source=source[~train])
            errors = pd.DataFrame(predicted).sub(y[~train], axis=0) ** 2
            for _, loss in errors.groupby(source[~train]).mean().iterrows():
                yield {"table": name, "model": kind, "shifted": shifted, **loss}


def summary(label: str, runs: pd.DataFrame) -> dict[str, Any]:
    pooled, paper = (geometric_mean(runs[name] / runs.alone) for name in ("pooled", "paper"))
    return {
        "Runs": label,
        "Sources": len(runs),
        "Pooled / alone": pooled,
        "Pooled / concat": geometric_mean(runs.pooled / runs.concat),
        "Concat / alone": geometric_mean(runs.concat / runs.alone),
        "Paper / alone": paper,
        "Gain / paper's": (1 - pooled) / (1 - paper) if paper < 0.99 else "",
        "Over 5% worse than alone": f"{(runs.pooled > 1.05 * runs.alone).mean():.1%}",
    }


def main() -> None:
    warnings.simplefilter("ignore")
    seeds = range(100, 100 + int(sys.argv[1]) if len(sys.argv) > 1 else 101)
    runs = pd.DataFrame(losses(TUNED_ON | KEPT_ASIDE, seeds))
    parts = {
        "all": runs,
        "tables tuned on": runs[runs.table.isin(TUNED_ON)],
        "tables kept aside": runs[runs.table.isin(KEPT_ASIDE)],
        **{kind: runs[runs.model == kind] for kind in MODELS},
        "no shift": runs[~runs.shifted],
        "shifted": runs[runs.shifted],
    }
    show("Test loss, by geometric mean", [summary(*part) for part in parts.items()])


if __name__ == "__main__":
    main()
