"""How often verdicts are wrong, how often they find a real gain, and what they cost.

Usage: python benchmarks/verdicts.py [RUNS] [nulls] [gains] [reversed] [overhead] [families]
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, show
from pooling import KEPT_ASIDE, TUNED_ON, make_model, predictions, task, three_sources
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import roc_auc_score
from sklearn.utils import get_tags

import comimp_nb as ci

SLOPES = np.array([1.0, -0.8, 0.6, 0.4, 0.0, 0.0])
KINDS = ("default", "linear", "boosted")

Rng = np.random.Generator
Sources = dict[str, pd.DataFrame]


def cohort(
    rng: Rng, rows: int, effect: float = 1.0, base: float = 0.0, binary: bool = True
) -> pd.DataFrame:
    X = rng.standard_normal((rows, len(SLOPES)))
    signal = base + effect * X @ SLOPES
    y = (rng.random(rows) < expit(signal)).astype(int) if binary else rng.normal(signal)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def copied(rng: Rng, effect: float) -> Sources:
    rows = cohort(rng, 300, effect)
    return {"a": rows, "b": rows.drop(columns="x5")}


# In each of these, source b has nothing to teach source a.
NULLS: dict[str, Callable[[Rng], Sources]] = {
    "noise, classes": lambda r: {"a": cohort(r, 80, 0), "b": cohort(r, 400, 0).iloc[:, 1:]},
    "noise, numbers": lambda r: {
        "a": cohort(r, 40, 0, binary=False),
        "b": cohort(r, 400, 0, binary=False).iloc[:, 1:],
    },
    "noise, 5% and 50% events": lambda r: {
        "a": cohort(r, 300, 0, -3).iloc[:, 1:],
        "b": cohort(r, 300, 0),
    },
    "the same noise rows twice": lambda r: copied(r, 0),
    "the same real rows twice": lambda r: copied(r, 1),
    "b has no target": lambda r: {
        "a": cohort(r, 150).drop(columns="x3"),
        "b": cohort(r, 400).drop(columns="y"),
    },
    "b has 3 rows": lambda r: {
        "a": cohort(r, 400, binary=False),
        "b": cohort(r, 3, binary=False).iloc[:, 1:],
    },
    "b's outcome is noise": lambda r: {"a": cohort(r, 200), "b": cohort(r, 30, 0).iloc[:, 1:]},
}


def model_for(kind: str, y: np.ndarray) -> Any:
    return None if kind == "default" else make_model(kind, y)


def verdict_of_a(merged: ci.Merged, kind: str) -> str:
    y = merged.y.dropna()
    model = model_for(kind, y.to_numpy(int if y.nunique() == 2 else float))
    return merged.evaluate(model).table.loc["a", "verdict"]


def fewer_if_slow(runs: int, kind: str) -> range:
    return range(max(runs // 5, 1) if kind == "boosted" else runs)


def nulls(runs: int) -> None:
    rows = []
    for name, make in NULLS.items():
        merges = [ci.combine(make(np.random.default_rng(run)), target="y") for run in range(runs)]
        rows.append({"No true gain": name})
        for kind in KINDS:
            said = [verdict_of_a(merges[run], kind) for run in fewer_if_slow(runs, kind)]
            rows[-1][kind] = f"{said.count('better')} of {len(said)}"
    show("Runs that say `better`", rows)


def real_merge(X: pd.DataFrame, y: np.ndarray, source: np.ndarray, train: np.ndarray) -> ci.Merged:
    """The training rows, merged, under plain names that raise no question of units or roles."""
    table = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1).assign(y=y)
    sources = {f"site{s}": table[train & (source == s)].dropna(axis=1) for s in range(3)}
    return ci.combine(sources, target="y", accept=True)


def gains(runs: int) -> None:
    """Verdicts on real tables, against the gain that unseen rows show."""
    found = []
    for name in TUNED_ON | KEPT_ASIDE:
        table = task(name)
        for run in range(max(runs // 10, 1)):
            X, y, source, train = three_sources(*table, run, shifted=bool(run % 2))
            model = make_model("linear", y)
            verdicts = real_merge(X, y, source, train).evaluate(model).table["verdict"]
            filled = np.hstack([ci.ComImp().fit(X[train]).transform(X), np.eye(3)[source]])
            combined = predictions(clone(model).fit(filled[train], y[train]), filled)
            for s, said in enumerate(verdicts):
                if np.ptp(y[train & (source == s)]) == 0:  # no model can be trained on it alone
                    continue
                own, test = X.loc[:, X[source == s].notna().all()], ~train & (source == s)
                alone = clone(model).fit(own[train & (source == s)], y[train & (source == s)])
                before = np.mean((predictions(alone, own[test]) - y[test]) ** 2)
                found.append((1 - np.mean((combined[test] - y[test]) ** 2) / before, said))
    results = pd.DataFrame(found, columns=["gain", "said"])
    labels = ["none, or a loss", "0 to 10%", "10 to 25%", "over 25%"]
    bands = pd.cut(results.gain, [-np.inf, 0, 0.1, 0.25, 1], labels=labels)
    counts = pd.crosstab(bands.rename("Gain on unseen rows"), results.said)
    show("Sources of real tables, linear model", counts.reset_index().to_dict("records"))

    rows = []
    for size in (30, 60, 120):
        rows.append({"Rows in a": size})
        for kind in KINDS:
            said = []
            for rng in map(np.random.default_rng, fewer_if_slow(runs, kind)):
                a, b = cohort(rng, size, binary=False), cohort(rng, 1000, binary=False)
                said.append(verdict_of_a(ci.combine({"a": a, "b": b}, target="y"), kind))
            rows[-1][kind] = f"{said.count('better')} of {len(said)}"
    show("Runs that say `better` beside 1,000 rows of the same population", rows)


def reversed_outcome(runs: int) -> None:
    rows = []
    for kind in KINDS:
        found = []
        for rng in map(np.random.default_rng, fewer_if_slow(runs, kind)):
            a, b, test = cohort(rng, 100), cohort(rng, 2000, -1), cohort(rng, 2000)
            merged = ci.combine({"a": a, "b": b.drop(columns="x5")}, target="y")
            model, y = model_for(kind, a.y.to_numpy()), test.pop("y")
            pooled = merged.fit(model).predict_proba(test, source="a")[:, 1]
            alone = ci.PooledClassifier(model).fit(a[test.columns], a.y).predict_proba(test)[:, 1]
            worse = verdict_of_a(merged, kind) == "worse"
            found.append((roc_auc_score(y, alone), roc_auc_score(y, pooled), worse))
        alone, pooled, worse = np.transpose(found)
        rows.append(
            {
                "Model": kind,
                "AUC alone": alone.mean(),
                "AUC pooled": pooled.mean(),
                "Largest fall": max((alone - pooled).max(), 0.0),
                "Verdict `worse`": f"{worse.sum():.0f} of {len(worse)}",
            }
        )
    show("100 rows beside 2,000 with the outcome reversed", rows)


class Clocked(BaseEstimator):
    """Adds up the processor time that a model takes."""

    seconds = 0.0

    def __init__(self, model: Any) -> None:
        self.model = model

    def _clock(self, method: str, *arguments: Any) -> Any:
        start = time.process_time()
        result = getattr(self.model, method)(*arguments)
        Clocked.seconds += time.process_time() - start
        return result

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Clocked":
        self._clock("fit", X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._clock("predict", X)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._clock("predict_proba", X)

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.model)


def overhead(runs: int) -> None:
    rows = []
    for name in ("Boston", "bdims", "credit_data", "cells", "Boston, shifted", "cells, shifted"):
        X, y, source, train = three_sources(*task(name.split(",")[0]), 0, "shifted" in name)
        merged = real_merge(X, y, source, train)
        rows.append({"Table": f"{name}, {merged.X.shape[0]} x {merged.X.shape[1]}"})
        for kind in KINDS[1:]:
            Clocked.seconds, start = 0.0, time.process_time()
            for _ in fewer_if_slow(min(runs, 5), kind):
                merged.evaluate(Clocked(make_model(kind, y)))
            rows[-1][kind] = f"{1 - Clocked.seconds / (time.process_time() - start):.0%}"
    show("Share of evaluate's time outside the model", rows)


def family(name: str) -> ci.Merged:
    if name in ("breast", "lung"):
        example = ci.datasets.load(name)
        return ci.combine(example.sources, target=example.target, recipe=example.recipe)
    files = sorted((data_folder() / name).glob("*.data" if name == "heart" else "*.csv"))
    return ci.combine(files, recipe=Path(__file__).parents[1] / "examples" / f"{name}.toml")


def families(runs: int) -> None:
    """The default model's verdicts, and its predictors, on sources that people really stack."""
    rows = []
    for name in ("heart", "breast", "lung", "cardekho"):
        merged = family(name)
        found = merged.evaluate(metric="rmse" if name == "cardekho" else "brier")
        weights = merged.fit().weights_
        for source, scores in found.table.iterrows():
            rows.append(
                {"family": name, "source": source, "rows": found.rows[source], **scores}
                | {"pooled": found.ways.pooled[source], "weight alone": weights.alone[source]}
            )
    show("Real families: Brier score, and RMSE in rupees for cardekho", rows)


def main() -> None:
    warnings.simplefilter("ignore")
    parts = {
        "nulls": nulls,
        "gains": gains,
        "reversed": reversed_outcome,
        "overhead": overhead,
        "families": families,
    }
    runs = next((int(word) for word in sys.argv[1:] if word.isdigit()), 10)
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or parts:
        parts[name](runs)


if __name__ == "__main__":
    main()
