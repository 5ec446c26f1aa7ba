"""Stack tables whose columns only partly agree, fill the gaps, and learn whether it helped."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from comimp_nb import datasets as datasets
    from comimp_nb import impute as impute
    from comimp_nb.api.combine import combine as combine
    from comimp_nb.api.merged import Merged as Merged
    from comimp_nb.api.suggest import suggest as suggest
    from comimp_nb.errors import ComImpError as ComImpError
    from comimp_nb.errors import ConflictError as ConflictError
    from comimp_nb.learn import PooledClassifier as PooledClassifier
    from comimp_nb.learn import PooledRegressor as PooledRegressor
    from comimp_nb.learn import Transfer as Transfer
    from comimp_nb.learn import pool as pool
    from comimp_nb.merge.estimator import ComImp as ComImp
    from comimp_nb.merge.pcai import PCAI as PCAI
    from comimp_nb.merge.pic import PIC as PIC
    from comimp_nb.recipe import Recipe as Recipe
    from comimp_nb.tables import read as read
    from comimp_nb.ui.magic import load_ipython_extension as load_ipython_extension
    from comimp_nb.ui.wizard import wizard as wizard

__version__ = "0.2.0"

# Names load on first use, so that `comimp --help` does not wait for pandas and scikit-learn.
_SUBPACKAGES = ("datasets", "impute")
_HOMES = {
    "combine": "api.combine",
    "suggest": "api.suggest",
    "Merged": "api.merged",
    "ComImpError": "errors",
    "ConflictError": "errors",
    "PooledClassifier": "learn",
    "PooledRegressor": "learn",
    "Transfer": "learn",
    "pool": "learn",
    "ComImp": "merge.estimator",
    "PCAI": "merge.pcai",
    "PIC": "merge.pic",
    "Recipe": "recipe",
    "read": "tables",
    "load_ipython_extension": "ui.magic",
    "wizard": "ui.wizard",
}
__all__ = [*_HOMES, *_SUBPACKAGES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
