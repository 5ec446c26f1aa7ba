"""Imputers of numeric arrays, one method a file. All are scikit-learn transformers."""

from typing import Any

from sklearn.base import clone

from comimp_nb.errors import ComImpError, unknown
from comimp_nb.impute.auto import AutoImputer
from comimp_nb.impute.base import BaseImputer
from comimp_nb.impute.foreign import ForeignImputer
from comimp_nb.impute.forest import ForestImputer
from comimp_nb.impute.gain import GainImputer
from comimp_nb.impute.gaussian import GaussianImputer
from comimp_nb.impute.knn import KNNImputer
from comimp_nb.impute.mean import MeanImputer
from comimp_nb.impute.mice import MiceImputer
from comimp_nb.impute.soft import SoftImputer

__all__ = [
    "IMPUTERS",
    "AutoImputer",
    "ForestImputer",
    "GainImputer",
    "GaussianImputer",
    "KNNImputer",
    "MeanImputer",
    "MiceImputer",
    "SoftImputer",
    "make_imputer",
]

IMPUTERS: dict[str, type[BaseImputer]] = {
    "auto": AutoImputer,
    "gaussian": GaussianImputer,
    "mean": MeanImputer,
    "soft": SoftImputer,
    "knn": KNNImputer,
    "mice": MiceImputer,
    "forest": ForestImputer,
    "gain": GainImputer,
}


def make_imputer(imputer: Any, seed: Any = 0) -> BaseImputer:
    """A fresh imputer from a name or an estimator. An estimator keeps a seed of its own."""
    if isinstance(imputer, str):
        if imputer.lower() not in IMPUTERS:
            raise unknown("imputer", imputer, IMPUTERS)
        made = IMPUTERS[imputer.lower()]()
        return made.set_params(random_state=seed) if "random_state" in made.get_params() else made
    if isinstance(imputer, type) or not all(
        hasattr(imputer, method) for method in ("fit", "transform", "get_params")
    ):
        raise ComImpError(
            f"The imputer {imputer!r} is neither a name nor a scikit-learn imputer. "
            f"Pass one of {', '.join(IMPUTERS)}, or an instance such as KNNImputer()."
        )
    made = clone(imputer)
    unseeded = [
        name
        for name, value in made.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    made.set_params(**dict.fromkeys(unseeded, seed))
    if not isinstance(made, BaseImputer):
        return ForeignImputer(made)
    made.check()
    return made
