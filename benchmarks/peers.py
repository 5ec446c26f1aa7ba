"""The imputers that we compare with, each as a function from a standardised array to a full one."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.utils import check_array

warnings.filterwarnings("ignore")


def datafiller(X: np.ndarray) -> np.ndarray:
    from datafiller import MultivariateImputer

    return MultivariateImputer()(X.copy())


def miceforest(X: np.ndarray) -> np.ndarray:
    """Point predictions, which have less error than its default mean matching."""
    from miceforest import ImputationKernel

    frame = pd.DataFrame(X).add_prefix("x")
    kernel = ImputationKernel(frame, mean_match_candidates=0, random_state=0)
    kernel.mice(2)
    return kernel.complete_data().to_numpy()


def soft_impute(X: np.ndarray) -> np.ndarray:
    """fancyimpute's, loaded without the dependencies of its other solvers."""
    import sys
    from importlib.util import find_spec, module_from_spec

    if "fancyimpute" not in sys.modules:
        sys.modules["fancyimpute"] = module_from_spec(find_spec("fancyimpute"))
    from fancyimpute import soft_impute, solver

    def renamed(array: Any, force_all_finite: bool) -> np.ndarray:
        return check_array(array, ensure_all_finite=force_all_finite)

    soft_impute.check_array = solver.check_array = renamed
    return soft_impute.SoftImpute(verbose=False).fit_transform(X)


PEERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "datafiller": datafiller,
    "miceforest": miceforest,
    "IterativeImputer": lambda X: IterativeImputer(random_state=0).fit_transform(X),
    "KNNImputer": lambda X: KNNImputer().fit_transform(X),
    "SoftImpute": soft_impute,
}


def warm_up(names: list[str]) -> None:
    """Let imports and just-in-time compilers finish before the clock starts."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    X[rng.random(X.shape) < 0.1] = np.nan
    for name in names:
        PEERS[name](X)
