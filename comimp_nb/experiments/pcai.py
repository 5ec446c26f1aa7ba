"""PCAI beside direct imputation, and PIC beside imputing first and reducing afterwards."""

from collections.abc import Iterable
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from comimp_nb.experiments.repeats import Score
from comimp_nb.impute.base import Array
from comimp_nb.merge.estimator import ComImp
from comimp_nb.merge.pcai import PCAI
from comimp_nb.merge.pic import PIC


def imputation_scores(
    X: Array, truth: Array, imputers: Iterable[str], reduce: float
) -> list[Score]:
    """Each imputer's RMSE on the gaps and its seconds, "direct" and by "PCAI", PCA included."""
    scores = []
    for name in imputers:
        for method, imputer in {"direct": ComImp(name), "PCAI": PCAI(name, reduce)}.items():
            start = perf_counter()
            filled = imputer.fit_transform(X)
            seconds = perf_counter() - start
            error = np.sqrt(np.mean((filled - truth)[np.isnan(X)] ** 2))
            scores += _scores(name, method, {"RMSE": error, "seconds": seconds})
    return scores


def pic_scores(
    X: Array, y: Array, model: Any, imputers: Iterable[str], reduce: float, test: float
) -> list[Score]:
    """Test accuracy and seconds from training to prediction. The last rows are the test set."""
    edge = round(len(X) * (1 - test))
    scores = []
    for name in imputers:
        methods = {
            "impute, then PCA": make_pipeline(ComImp(name), PCA(reduce), clone(model)),
            "PIC": PIC(model, name, reduce),
            "PIC, reduce_missing": PIC(model, name, reduce, reduce_missing=True),
        }
        for method, estimator in methods.items():
            start = perf_counter()
            accuracy = estimator.fit(X[:edge], y[:edge]).score(X[edge:], y[edge:])
            seconds = perf_counter() - start
            scores += _scores(name, method, {"accuracy": accuracy, "seconds": seconds})
    return scores


def _scores(imputer: str, method: str, values: dict[str, float]) -> list[Score]:
    return [
        {"metric": metric, "imputer": imputer, "method": method, "value": value}
        for metric, value in values.items()
    ]
