"""`combine` on Dask: the same plan, encoder and filler, applied to one partition at a time."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, NoReturn

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed

from comimp_nb import progress
from comimp_nb.api.folders import Folder
from comimp_nb.api.merged import NOT_TABLES, Merged
from comimp_nb.api.notes import input_findings, reduction_findings
from comimp_nb.api.partitions import Part, Survey, computed
from comimp_nb.api.sources import agreed
from comimp_nb.atomic import atomic_path
from comimp_nb.errors import ComImpError, counted
from comimp_nb.findings import Finding, ranked
from comimp_nb.impute import AutoImputer
from comimp_nb.impute.rows import Array, ArrayRows, Sums, add, sample_size, spread
from comimp_nb.merge.encoder import Encoder, nullable
from comimp_nb.merge.estimator import ComImp
from comimp_nb.recipe import Recipe
from comimp_nb.tables import Table

_FEWEST_SAMPLE_ROWS = 300  # from each source, however small its share


class LazyMerged:
    """The result of `combine` on Dask DataFrames.

    `data`, `X`, `y`, `source` and `filled` are Dask collections; `findings`, `recipe`, `model` and
    `transform` are as on `Merged`. `sample` is a `Merged` of some rows, filled by the same model,
    for whatever needs rows in memory: the report, `evaluate`, `fit` and `draws`.
    """

    def __init__(self, sample: Merged, parts: Sequence[Part]) -> None:
        self.sample = sample
        self.findings, self.recipe, self.model = sample.findings, sample.recipe, sample.model
        self.transform = sample.transform
        self.rows = sum(part.rows for part in parts)
        self._parts = parts
        self._meta = sample.data.iloc[:0].astype(_dtypes(sample))
        self.data = self._lazy("data", self._meta)
        self.X = self._lazy("X", self._meta[sample.X.columns])
        self.filled = self._lazy("filled", sample.filled.iloc[:0])
        self.source = self.data[sample.plan.source_column]
        self.y = None if self.recipe.target is None else self.data[self.recipe.target]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a folder of Parquet parts, or the sample's report (.html) or the recipe (.toml).

        The workers must see the same file system. The folder appears whole or not at all.
        """
        if Path(path).suffix.lower() in NOT_TABLES:
            self.sample.save(path)
            return
        check_folder(path)
        with atomic_path(path, self.sample.inputs) as folder, progress.shown():
            folder.mkdir()
            tasks = [
                # Padded, so that readers which sort the names keep the order of the rows.
                delayed(_write)(part, folder / f"part-{number:06}.parquet")
                for number, part in enumerate(self._tasks("data", self._meta))
            ]
            list(computed(tasks, "Writing"))

    def evaluate(self, *args: Any, **options: Any) -> NoReturn:
        raise ComImpError("This needs its rows in memory. Call it on `merged.sample`.")

    fit = draws = recovery = compare_imputers = intervals = drivers = evaluate

    def _tasks(self, name: str, meta: pd.DataFrame) -> list[Delayed]:
        shared = delayed((self.sample.encoder, self.model, meta.dtypes), traverse=False)
        return [part.task(_finish, part.start, name, shared) for part in self._parts]

    def _lazy(self, name: str, meta: pd.DataFrame) -> dd.DataFrame:
        last = self._parts[-1]
        divisions = (*(part.start for part in self._parts), last.start + last.rows - 1)
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_delayed(self._tasks(name, meta), meta, divisions, verify_meta=False)

    def __repr__(self) -> str:
        rows = counted(self.rows, "row")
        lines = [f"{rows} in {counted(len(self._parts), 'partition')}, not yet computed."]
        return "\n".join([*lines, *(f"- {finding}" for finding in self.findings)])


@dataclass(frozen=True)
class ClusterRows:
    """`Rows` whose statistics are added up where the partitions are."""

    parts: Sequence[Part]
    encoder: Delayed
    sample: ArrayRows
    positions: Array  # of the sample's rows

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts[-1].start + self.parts[-1].rows, self.sample.shape[1]

    def spaced(self, most: int) -> Array:
        wanted = spread(self.shape[0], min(most, sample_size(self.sample.array.shape[1])))
        return replace(
            self.sample, array=self.sample.array[self.positions.searchsorted(wanted)]
        ).whole()

    def whole(self) -> Array:
        return self.sample.whole()

    def fold(self, summarise: Callable[[Array], Sums], join: Callable[..., Sums] = add) -> Sums:
        work = delayed((self.sample.changes, summarise, join), traverse=False)
        tasks = [part.task(_fold, self.encoder, work) for part in self.parts]
        return reduce(join, computed(tasks, "Learning"))

    def through(self, change: Callable[[Array], Array]) -> "ClusterRows":
        return replace(self, sample=self.sample.through(change))


def merge_lazily(
    sources: Mapping[str, Any], recipe: Recipe, accept: bool, model: ComImp, inputs: list[Path]
) -> LazyMerged:
    """Plan on a survey of the partitions, fit on their sums, and leave the filling for later."""
    survey = Survey(sources, recipe)
    plan = agreed(survey.tables, recipe, accept)
    encoder = Encoder(plan)
    shared = delayed(encoder, traverse=False)
    positions = _sample_positions(survey, len(encoder.codec.names))
    tasks = []
    for part in survey.parts:
        first, last = positions.searchsorted([part.start, part.start + part.rows])
        picks = positions[first:last] - part.start
        tasks.append(part.task(_pick, shared, picks))
    frames, arrays = zip(*computed(tasks, "Sampling"), strict=True)
    # Even an empty slice has its partition's dtypes, so `others` has ones that suit them all.
    others, values = pd.concat(frames, ignore_index=True), np.vstack(arrays)

    findings = input_findings(survey.tables, encoder, others, values)
    codes = encoder.codes_of(others)
    given = encoder.apply_fixed_fills(values, codes)
    rows = ClusterRows(survey.parts, shared, ArrayRows(values), positions)
    model.fit_encoded(encoder.codec, rows, codes, encoder.sources)
    inputs = [*inputs, *_paths(sources, survey)]
    sample = Merged(encoder, model, others, values, given, tuple(inputs))
    findings += reduction_findings(model, encoder.sources)
    if len(values) < survey.rows:
        findings.insert(0, _sampled(model, len(values), survey.rows))
    sample.findings = ranked(findings)
    return LazyMerged(sample, survey.parts)


def check_folder(path: str | os.PathLike[str]) -> None:
    """Refuse an output that cannot be a folder of Parquet parts."""
    if Path(path).suffix.lower() in (".csv", ".tsv", ".xlsx", ".gz", ".feather", ".html"):
        raise ComImpError(
            f"A merge on Dask is written as a folder of Parquet parts, not as {Path(path).name}. "
            f"Try {Path(path).with_suffix('.parquet')}."
        )


def _paths(sources: Mapping[str, Any], survey: Survey) -> list[Path]:
    """The inputs that must not be overwritten, as far as they can be known."""
    paths = [table.path for table in survey.tables.values() if table.path]
    for source in sources.values():
        if isinstance(source, Folder):
            paths += source.files
        elif isinstance(source, dd.DataFrame):
            for step in source.expr.walk():
                read = step.operand("path") if "path" in step._parameters else []
                paths += map(Path, [read] if isinstance(read, str | Path) else read)
    return paths


def _sample_positions(survey: Survey, columns: int) -> Array:
    chosen = [spread(survey.rows, sample_size(columns))]
    for source in survey.tables:
        parts = [part for part in survey.parts if part.source == source]
        rows = sum(part.rows for part in parts)
        chosen.append(parts[0].start + spread(rows, _FEWEST_SAMPLE_ROWS))
    return np.unique(np.concatenate(chosen))


def _sampled(model: ComImp, sample: int, rows: int) -> Finding:
    fitted = ["the other findings", "the report"]
    if model.reduce is not None:
        fitted.append("the reduction")
    if isinstance(model.imputer_, AutoImputer):
        fitted.append("the imputer's correction for curvature")
    elif not model.imputer_.blockwise:
        fitted.append("the whole imputer")
    return Finding(
        "sampled",
        f"A sample of {sample:,} of the {rows:,} rows is behind "
        f"{', '.join(fitted[:-1])} and {fitted[-1]}.",
        "caution",
    )


def _dtypes(sample: Merged) -> dict[str, Any]:
    """Columns that keep their gaps need a dtype that can hold one in any partition."""
    codec = sample.model.codec_out_
    gappy = {name for _, name in sample.plan.left_gaps if name in codec.names}
    return {name: nullable(codec.dtypes[codec.names.get_loc(name)]) for name in gappy}


# What follows runs on the workers.


def _pick(part: dict[str, Table], encoder: Encoder, picks: Array) -> tuple[pd.DataFrame, Array]:
    others, values, _ = encoder.stack(part)
    return others.iloc[picks], values[picks]


def _fold(part: dict[str, Table], encoder: Encoder, work: tuple) -> Sums:
    changes, summarise, join = work
    others, values, _ = encoder.stack(part)
    encoder.apply_fixed_fills(values, encoder.codes_of(others))
    return ArrayRows(values, changes).fold(summarise, join)


def _finish(part: dict[str, Table], start: int, name: str, shared: tuple) -> pd.DataFrame:
    encoder, model, dtypes = shared
    others, values, _ = encoder.stack(part)
    given = encoder.apply_fixed_fills(values, encoder.codes_of(others))
    frame = getattr(Merged(encoder, model, others, values, given, ()), name)
    differing = dtypes[frame.dtypes != dtypes].to_dict()
    return frame.astype(differing).set_axis(pd.RangeIndex(start, start + len(frame)))


def _write(frame: pd.DataFrame, path: Path) -> None:
    frame.to_parquet(path, index=False)
