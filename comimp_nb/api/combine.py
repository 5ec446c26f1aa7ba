"""`combine` and `suggest`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from comimp_nb import align, limits, progress
from comimp_nb.api.merged import Merged
from comimp_nb.api.notes import fill_findings
from comimp_nb.api.sources import RecipeLike, Sources, load_sources, named, settled
from comimp_nb.errors import ComImpError, ConflictError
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
) -> Merged:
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
        tables = load_sources(given, decided)
        protected += [table.path.absolute() for table in tables.values() if table.path]
        return _merge(tables, agreed(tables, decided, accept), model, protected)


def suggest(sources: Sources, *, target: str | None = None, recipe: RecipeLike = None) -> Recipe:
    """A recipe that takes the likely matches and the likeliest answer to each conflict.

    Read it before you trust it: each guess has its reason beside it. Decisions in `recipe` stay.
    """
    decided = settled(recipe, target=target)
    with progress.shown():
        return align.plan(load_sources(sources, decided), decided, accept=True).recipe


def agreed(tables: dict[str, Table], recipe: Recipe, accept: bool) -> align.Plan:
    """The plan, provided that it leaves no conflict open."""
    plan = align.plan(tables, recipe, accept=accept)
    if plan.conflicts:
        raise ConflictError(plan.conflicts)
    return plan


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
    findings = [finding for table in tables.values() for finding in table.findings]
    frames = []
    for name, table in tables.items():
        frame, found = plan.conform(table, name, strict=True)
        frames.append((name, frame))
        findings += found

    encoder = Encoder(plan)
    others = encoder.stack_others(frames)
    source = others[plan.source_column]
    codes = source.cat.codes.to_numpy()
    values = encoder.encode(frames)
    stacked = encoder.assemble(others, encoder.codec.decode(values))
    findings += [*align.inspect(stacked, source, plan), *plan.findings]
    del frames, stacked

    given = np.isnan(values)
    encoder.apply_fixed_fills(values, codes)
    model.fit_encoded(encoder.codec, values, codes, encoder.sources)
    merged = Merged(encoder, model, others, values, given, tuple(inputs))
    merged.findings = ranked([*findings, *fill_findings(merged)])
    return merged
