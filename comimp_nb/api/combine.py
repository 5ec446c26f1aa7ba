"""`combine`."""

import os
from pathlib import Path
from typing import Any

from comimp_nb import align, limits, progress
from comimp_nb.api.merged import Merged
from comimp_nb.api.notes import fill_findings, input_findings
from comimp_nb.api.sources import (
    RecipeLike,
    Sources,
    agreed,
    is_partitioned,
    load_sources,
    named,
    settled,
)
from comimp_nb.api.working import working_on
from comimp_nb.errors import ComImpError
from comimp_nb.findings import ranked
from comimp_nb.impute import make_imputer
from comimp_nb.merge.encoder import Encoder
from comimp_nb.merge.estimator import ComImp
from comimp_nb.recipe import Recipe
from comimp_nb.tables import Table

_CUSTOM = "custom:"  # a recipe holds no code, so it can only name an imputer that was passed in


def combine(
    sources: Sources,
    *,
    target: str | None = None,
    recipe: RecipeLike = None,
    imputer: Any = None,
    reduce: float | None = None,
    reduce_method: str | None = None,
    seed: int | None = None,
    accept: bool = False,
) -> Merged | Any:
    """Line up the columns of several tables, stack their rows and fill the gaps.

    Parameters
    ----------
    sources : dict or list
        Paths, or pandas, Polars, Arrow or Dask tables. A dict names them.
    target : str, optional
        The outcome. It is never filled and never used to fill.
    recipe : Recipe or path, optional
        Decisions to apply. The other arguments override it.
    imputer : str or scikit-learn imputer, default "auto"
        Or "gaussian", "mean", "soft", "knn", "mice", "forest", "gain".
    reduce : float or int, optional
        First reduce each block of columns that only some sources hold, to this share of its
        variance or this many columns.
    reduce_method : "pca" (default) or "select"
        Principal components, or the block's most informative original columns.
    seed : int, default 0
    accept : bool, default False
        Take the likely matches and the likeliest answer to each conflict, as `suggest` does.

    Returns
    -------
    Merged
        Or, if a source is a Dask DataFrame, a `LazyMerged`.

    Raises
    ------
    ComImpError
        For bad input. Its subclass `ConflictError` lists disagreements between the sources.
    """
    custom = not isinstance(imputer, str | None)
    decided = settled(
        recipe,
        target=target,
        imputer=f"{_CUSTOM}{type(imputer).__name__}" if custom else imputer,
        reduce=reduce,
        reduce_method=reduce_method,
        seed=seed,
    )
    model = _model(decided, imputer if custom else decided.imputer)
    given = named(sources)
    protected = [Path(recipe).absolute()] if isinstance(recipe, str | os.PathLike) else []
    with progress.shown():
        if any(map(is_partitioned, given.values())):
            from comimp_nb.api.lazy import merge_lazily

            return merge_lazily(given, decided, accept, model, protected)
        tables = load_sources(given, decided)
        protected += [table.path for table in tables.values() if table.path]
        return _merge(tables, agreed(tables, decided, accept), model, protected)


def _model(recipe: Recipe, imputer: Any) -> ComImp:
    """The unfitted model. A bad imputer is refused here, before any file is read."""
    if isinstance(imputer, str) and imputer.startswith(_CUSTOM):
        raise ComImpError(
            f"This recipe was made with a {imputer.removeprefix(_CUSTOM)} of your own, which a "
            "recipe cannot hold. Pass it again as imputer=, or choose a named imputer."
        )
    make_imputer(imputer)
    return ComImp(imputer, recipe.reduce, recipe.reduce_method, recipe.seed)


def _merge(tables: dict[str, Table], plan: align.Plan, model: ComImp, inputs: list[Path]) -> Merged:
    rows = sum(len(table.frame) for table in tables.values())
    limits.check_memory(
        f"A table of {rows:,} rows and {len(plan.columns):,} columns", 12 * rows * len(plan.columns)
    )
    encoder = Encoder(plan)
    others, values, findings = encoder.stack(tables)
    findings += input_findings(tables, encoder, others, values)
    codes = encoder.codes_of(others)
    given = encoder.apply_fixed_fills(values, codes)
    with working_on(values.size):
        model.fit_encoded(encoder.codec, values, codes, encoder.sources)
        merged = Merged(encoder, model, others, values, given, tuple(inputs))
    merged.findings = ranked([*findings, *fill_findings(merged)])
    return merged
