"""A paragraph for a paper's methods, written from what was run."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

import numpy as np

from comimp_nb.errors import counted, joined
from comimp_nb.learn import Evaluation
from comimp_nb.recipe import Recipe
from comimp_nb.recipe.rules import stated

_IMPUTERS = {
    "auto": "the conditional mean under a ridge-regularised multivariate Gaussian, with a "
    "kernel correction for curvature in any column where it lowered the held-out error",
    "gaussian": "the conditional mean under a ridge-regularised multivariate Gaussian",
    "mean": "each column's mean or commonest level",
    "soft": "SoftImpute",
    "knn": "k nearest neighbours",
    "mice": "chained equations",
    "forest": "missForest",
    "gain": "a generative adversarial imputation network (GAIN)",
}
# What each key of a recipe does to a column. A factor of 1 or an offset of 0 does nothing.
_DECISIONS = {
    "name": "matched or renamed",
    "missing": "turned missing-value codes into gaps in",
    "recode": "recoded the levels of",
    "factor": "converted the unit of",
    "offset": "converted the unit of",
    "dates": "read as dates",
    "digits": "restored the leading zeros of",
    "bins": "binned",
    "fill": "set the gaps to a fixed value in",
    "keep_gaps": "left the gaps in",
    "drop": "left out",
}
_LIBRARIES = ("comimp-nb", "numpy", "pandas", "scikit-learn")


def methods(
    rows: Mapping[str, int],
    features: int,
    filled: np.ndarray,
    recipe: Recipe,
    evaluation: Evaluation | None,
) -> str:
    """`features` counts the columns before any reduction; `filled` marks the cells after it."""
    sizes = joined([f"{source}, n = {count:,}" for source, count in rows.items()], 12, "; ")
    versions = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    sentences = [
        f"We combined {counted(len(rows), 'source')} ({sizes}) into one table of "
        f"{counted(sum(rows.values()), 'row')} and {counted(features, 'feature')}, by taking the "
        "union of their columns and stacking their rows.",
        _decisions(recipe),
        _reduction(recipe, filled.shape[1]),
        _filling(recipe, filled),
        "The effect on prediction was not evaluated." if evaluation is None else evaluation.method,
        f"We used {versions} and Python {platform.python_version()}, with seed {recipe.seed}.",
    ]
    return " ".join(filter(None, sentences))


def _decisions(recipe: Recipe) -> str:
    done: dict[str, dict[str, None]] = {verb: {} for verb in _DECISIONS.values()}
    rules = [pair for columns in recipe.sources.values() for pair in columns.items()]
    for own, rule in [*rules, *recipe.columns.items()]:
        keys = stated(rule)
        name = keys.get("name", own)
        idle = {"name": own, "factor": 1, "offset": 0, "drop": False, "keep_gaps": False}
        for key in keys.keys() & _DECISIONS.keys():
            if keys[key] not in (idle.get(key), (), {}):
                done[_DECISIONS[key]][name] = None
    for own, rule in rules:
        final = getattr(recipe.columns.get(rule.name or own), "unit", None)
        if rule.unit and final and rule.unit != final and rule.factor is None:
            done[_DECISIONS["factor"]][rule.name or own] = None
    steps = [f"{verb} {joined(list(names), 5)}" for verb, names in done.items() if names]
    return f"To line them up, we {'; '.join(steps)}." if steps else ""


def _reduction(recipe: Recipe, left: int) -> str:
    if recipe.reduce is None:
        return ""
    kept = "principal components" if recipe.reduce_method == "pca" else "most informative columns"
    if isinstance(recipe.reduce, int):
        amount = f"at most {recipe.reduce:,}"
    else:
        amount = f"enough for {recipe.reduce:.0%} of its variance"
    return (
        f"Any block of columns that only some sources held was reduced to its {kept} ({amount}), "
        f"which left {counted(left, 'feature')}."
    )


def _filling(recipe: Recipe, filled: np.ndarray) -> str:
    cells = int(np.count_nonzero(filled))
    if not cells:
        return "No cell was filled."
    imputer = _IMPUTERS.get(recipe.imputer, recipe.imputer.rpartition(":")[2])
    sentence = (
        f"We filled {counted(cells, 'cell')} ({cells / filled.size:.1%} of the features' cells, in "
        f"{counted(int(filled.any(axis=0).sum()), 'column')}) by single imputation with {imputer}."
    )
    if recipe.target is not None:
        sentence += f" The target, {recipe.target}, was neither filled nor used to fill."
    return sentence
