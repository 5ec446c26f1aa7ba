"""SoftImputer beside fancyimpute's SoftImpute: time, and how far their fills differ."""

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, fashion_mnist, show, timed
from sklearn.preprocessing import minmax_scale
from sklearn.utils import check_array

from comimp_nb.impute.soft import SoftImputer


def fancy_soft_impute() -> Any:
    """Import fancyimpute 0.7.0, installed with --no-deps, under today's scikit-learn."""
    for name in ("cvxpy", "knnimpute"):  # only its other solvers need these
        sys.modules[name] = ModuleType(name)
    vars(sys.modules["knnimpute"]).update(knn_impute_few_observed=0, knn_impute_with_argpartition=0)
    from fancyimpute import soft_impute, solver

    def checked(X: np.ndarray, force_all_finite: bool) -> np.ndarray:
        return check_array(X, ensure_all_finite=force_all_finite)

    soft_impute.check_array = solver.check_array = checked
    return soft_impute.SoftImpute(verbose=False)


def tables() -> Iterator[tuple[str, np.ndarray]]:
    rng = np.random.default_rng(0)
    yield "Fashion-MNIST", fashion_mnist()[:4_000]
    yield "simulated", rng.normal(size=(100_000, 8)) @ rng.normal(size=(8, 50))
    genes = pd.read_csv(data_folder() / "gene" / "nakayama.csv.gz")
    yield "sarcoma genes", genes.drop(columns="Class").to_numpy()


def with_gaps(truth: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    rows, columns = truth.shape
    stacked = truth.copy()
    stacked[: rows * 7 // 10, : columns // 4] = np.nan
    stacked[rows * 7 // 10 :, -columns // 4 :] = np.nan
    yield "two sources", stacked
    hidden = np.random.default_rng(1).random(truth.shape) < 0.2
    yield "20% scattered", np.where(hidden, np.nan, truth)


def compare(X: np.ndarray) -> dict[str, float]:
    peer = fancy_soft_impute()
    theirs, expected = timed(lambda: peer.fit_transform(X))
    ours, filled = timed(lambda: SoftImputer().fit_transform(X))
    return {
        "fancyimpute, s": theirs,
        "SoftImputer, s": ours,
        "times faster": theirs / ours,
        "mean difference": np.abs(filled - expected)[np.isnan(X)].mean(),
    }


if __name__ == "__main__":
    results = [
        {"table": name, "shape": "{:,} x {:,}".format(*X.shape), "gaps": gaps, **compare(X)}
        for name, truth in tables()
        for gaps, X in with_gaps(minmax_scale(truth))
    ]
    show("SoftImpute on min-max data (target: 3 times faster, difference under 0.002)", results)
