"""What a merged table's `evaluate`, `fit` and `draws` do."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from comimp_nb import progress
from comimp_nb.align import row_groups
from comimp_nb.errors import ComImpError, listed, unknown
from comimp_nb.impute.rows import Array, ArrayRows
from comimp_nb.learn import Evaluation, Transfer, verdict
from comimp_nb.learn.crossval import check_count
from comimp_nb.learn.draws import Sampler
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.metrics import choose_metric, named_metric
from comimp_nb.learn.models import Trainer, each_warning_once, predicts_classes
from comimp_nb.learn.pooled import Pooled
from comimp_nb.learn.predictor import Predictor
from comimp_nb.learn.study import Study, make_study
from comimp_nb.learn.transfer import Tuned
from comimp_nb.merge.codec import Codec, is_number
from comimp_nb.merge.domain import Domain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from comimp_nb.api.merged import Merged

MOST_CODES = 10  # whole numbers with more values than this are amounts, unless the model disagrees


class PlottedEvaluation(Evaluation):
    """An `Evaluation` that can draw itself."""

    def plot(self) -> "Figure":
        """The forest plot: each source's gain with its interval."""
        from comimp_nb.report.forest import forest_plot

        return forest_plot(self)

    def _repr_html_(self) -> str:
        from comimp_nb.report.forest import evaluation_html

        return evaluation_html(self)


def evaluate(
    merged: "Merged", model: Any, metric: str | None, imputer: Any, seed: int | None, **options: Any
) -> PlottedEvaluation:
    study, learner = _prepare(merged, model, metric, seed)
    with each_warning_once(model):
        found = verdict.evaluate(
            study,
            learner.for_folds() if imputer is None else replace(learner, imputer=imputer),
            choose_metric(metric, study.classes is not None),
            str(merged.recipe.target),
            **options,
        )
    return PlottedEvaluation(**vars(found))


def fit(
    merged: "Merged", model: Any, folds: int, repeats: int, seed: int | None, n_jobs: int | None
) -> Predictor:
    if isinstance(model, Transfer):
        study, learner = _prepare(merged, model.base_model(), None, seed)
        return Predictor(merged.encoder, study.classes, Tuned(study, learner, model.epochs))
    study, learner = _prepare(merged, model, None, seed)
    with each_warning_once(model):
        pooled = Pooled(study, learner, folds, repeats, n_jobs)
    return Predictor(merged.encoder, study.classes, pooled)


def draws(
    merged: "Merged", m: int, columns: list[str] | None, seed: int | None
) -> list[pd.DataFrame]:
    check_count("m", m, 1)
    codec = merged.model.codec_out_
    chosen = _chosen(merged, codec, columns)
    codec = codec.keeping(chosen, [])
    values = merged.unfilled()[:, chosen]
    gaps = np.isnan(values)
    left = gaps & ~merged.filled.to_numpy()[:, chosen]
    helpers, levels = _helpers(merged)
    sampler = Sampler(
        np.hstack([values, helpers]),
        np.append(codec.levels, levels),
        len(chosen),
        merged.codes.astype(int),
        row_groups(merged.stacked, merged.source, merged.plan),
    )
    domain = Domain.fit(ArrayRows(values), codec.whole | (codec.levels > 0))
    tables = []
    for rng in progress.steps(np.random.default_rng(_seed(merged, seed)).spawn(m), "Draws"):
        drawn = sampler.draw(rng)
        domain.enforce(drawn, gaps)
        drawn[left] = np.nan
        tables.append(_with_plain_gaps(merged, merged.assemble(codec.decode(drawn))))
    return tables


def _with_plain_gaps(merged: "Merged", table: pd.DataFrame) -> pd.DataFrame:
    """Formulas drop a row with NaN but fail on pd.NA, so columns that keep gaps get floats."""
    nullable = table.select_dtypes([pd.Int64Dtype(), pd.BooleanDtype()])
    for name in nullable.columns[nullable.isna().any()]:
        if merged.plan.columns[name].role in ("feature", "target", "weight"):
            table[name] = table[name].astype(float)
    return table


def _chosen(merged: "Merged", codec: Codec, columns: list[str] | None) -> Array:
    if columns is None:
        return np.arange(len(codec.names))
    columns = [columns] if isinstance(columns, str) else list(columns)
    for name in columns:
        if name not in merged.data.columns:
            raise unknown("column", name, merged.data.columns)
    if not codec.names.isin(columns).any():
        raise ComImpError(f"columns names no feature. Choose from {listed(codec.names)}.")
    return np.flatnonzero(codec.names.isin(columns))


def _helpers(merged: "Merged") -> tuple[Array, Array]:
    """The encoded columns that inform draws without being drawn: the target and any weight."""
    names = [name for name, col in merged.plan.columns.items() if col.role in ("target", "weight")]
    frame = _others(merged)[names]
    codec = Codec.fit(frame)
    return codec.encode(frame), codec.levels


def _others(merged: "Merged") -> pd.DataFrame:
    return merged.assemble(merged.X.iloc[:, :0])


def _seed(merged: "Merged", seed: int | None) -> int:
    seed = merged.recipe.seed if seed is None else seed
    check_count("seed", seed, 0)
    return int(seed)


def _prepare(
    merged: "Merged", model: Any, metric: str | None, seed: int | None
) -> tuple[Study, Learner]:
    if merged.y is None:
        raise ComImpError(
            "There is no target to predict. Name one, with combine(..., target=NAME) or --target."
        )
    values, codec = merged.values(), merged.encoder.codec
    stacked = merged.assemble(codec.decode(values))
    target = stacked[merged.recipe.target]
    study = make_study(
        values,
        merged.source.array,
        target,
        _is_classes(target, model, metric),
        _weights(merged, stacked),
        row_groups(stacked, merged.source, merged.plan),
    )
    trainer = Trainer(model, study.classes, _seed(merged, seed))
    fill = merged.model
    settings = fill.imputer, fill.reduce, fill.reduce_method
    return study, Learner(trainer, codec, *settings, merged.plan.source_column)


def _is_classes(target: pd.Series, model: Any, metric: str | None) -> bool:
    """Numbers may be amounts or codes. The model or the metric says which; else their count."""
    seen = target.dropna()
    numbers = is_number(target.dtype)
    whole = not numbers or bool((seen % 1 == 0).all())
    distinct = seen.nunique()
    if not numbers and distinct > max(MOST_CODES, len(seen) / 2):
        raise ComImpError(
            f"The target {target.name!r} has {distinct:,} different values in {len(seen):,} rows, "
            "like a name or free text. Choose another target, or recode it into a few classes."
        )
    if model is None and metric is None:
        return (
            not numbers or distinct <= 2 or (whole and distinct <= min(MOST_CODES, len(seen) / 5))
        )
    classes = named_metric(metric).for_classes if model is None else predicts_classes(model)
    if classes and distinct > MOST_CODES and (not whole or distinct > len(seen) / 4) and numbers:
        raise ComImpError(
            f"The target {target.name!r} holds amounts ({distinct:,} different values), not "
            "classes. Use a regressor, such as Ridge(), and a metric such as 'mse'."
        )
    return classes


def _weights(merged: "Merged", stacked: pd.DataFrame) -> Array | None:
    """The weight column, with mean 1. A row without a weight counts as typical of its source."""
    names = [name for name, column in merged.plan.columns.items() if column.role == "weight"]
    if len(names) > 1:
        raise ComImpError(
            f"{listed(names)} are all weights. Keep one, and give the others the role 'carried' "
            "in the recipe."
        )
    if not names:
        return None
    weights = stacked[names[0]].astype(float)
    weights = weights.fillna(weights.groupby(merged.codes).transform("mean"))
    weights = weights.fillna(weights.mean()).fillna(1.0).to_numpy()
    return (
        weights / weights.mean() if (weights >= 0).all() and 0 < weights.sum() < np.inf else weights
    )
