"""SoftImputer beside fancyimpute's SoftImpute: time, and how far their fills differ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import data_folder, fashion_mnist, show, timed
from peers import soft_impute
from sklearn.preprocessing import minmax_scale

from comimp_nb.impute.soft import SoftImputer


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
    theirs, expected = timed(lambda: soft_impute(X))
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
