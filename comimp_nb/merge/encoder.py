"""A plan's sources to one float matrix of features, and the filled matrix back to a table."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb.align import Plan
from comimp_nb.errors import ComImpError, ComImpWarning, listed, unknown
from comimp_nb.findings import Finding
from comimp_nb.impute.rows import Array, blocks, gaps_of, in_threads
from comimp_nb.merge.codec import Codec
from comimp_nb.merge.door import refuse_infinities
from comimp_nb.merge.estimator import ComImp
from comimp_nb.tables import Table, load

Frames = Sequence[tuple[str | None, pd.DataFrame]]  # conformed, each with its source

_LEVELLED = ("boolean", "category", "text")


class Encoder:
    """Applies a plan to rows. It holds no rows, so predictors and workers can carry it."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.sources = list(plan.holders)
        features = {name: col for name, col in plan.columns.items() if col.role == "feature"}
        if not features:
            raise ComImpError(
                f"None of the columns ({listed(plan.columns)}) is a feature, so there is nothing "
                'to line up or fill. Name one in the recipe: column.NAME.role = "feature".'
            )
        self.codec = Codec(
            {name: column.dtype for name, column in features.items()},
            {
                name: (False, True) if column.kind == "boolean" else column.levels
                for name, column in features.items()
                if column.kind in _LEVELLED
            },
        )
        self.others = [name for name in plan.columns if name not in features]

    def stack(self, tables: Mapping[str, Table]) -> tuple[pd.DataFrame, Array, list[Finding]]:
        """Conform and stack the merge's own rows: the other columns, and the features as floats."""
        frames, findings = [], []
        for source, table in tables.items():
            frame, found = self.plan.conform(table, source, strict=True)
            frames.append((source, frame))
            findings += found
        return self._stack_others(frames), self._encode(frames), findings

    def codes_of(self, others: pd.DataFrame) -> Array:
        """Each stacked row's source, as its position among the sources."""
        return others[self.plan.source_column].cat.codes.to_numpy()

    def _encode(self, frames: Frames) -> Array:
        """Stack the features in one copy."""
        ends = np.cumsum([len(frame) for _, frame in frames])
        values = np.empty((ends[-1], len(self.codec.names)), order="F")

        def encode_one(number: int) -> None:
            source, frame = frames[number]
            part = self.codec.encode(frame, out=values[ends[number] - len(frame) : ends[number]])
            refuse_infinities(part, self.codec.names, source)

        numbers = range(len(frames))
        large = len(blocks(*values.shape)) > 1
        list(in_threads(encode_one, numbers, "Stacking") if large else map(encode_one, numbers))
        return values

    def encode_raw(self, rows: Any, source: str | None) -> tuple[Array, pd.Index]:
        """New rows in a source's own layout, as floats with gaps, and their index."""
        if source is not None and source not in self.sources:
            raise unknown("source", source, self.sources)
        if isinstance(rows, pd.Series | Mapping):
            rows = _as_frame(rows)
        name = source or "the new rows"
        if isinstance(rows, pd.DataFrame) and not len(rows):
            return np.empty((0, len(self.codec.names))), rows.index
        table = load(rows, name, self.plan.recipe.reading(name))
        frame, findings = self.plan.conform(table, source)
        for finding in findings:
            if finding.severity != "note":
                warnings.warn(finding.message, ComImpWarning, stacklevel=3)
        values = self._encode([(source, frame)])
        self.apply_fixed_fills(values, self.codes(source, len(values)))
        keeps_index = isinstance(rows, pd.DataFrame) and len(rows) == len(frame)
        return values, rows.index if keeps_index else frame.index

    def codes(self, source: str | None, rows: int) -> Array:
        """The source code of each of some rows; -1 for an unknown source."""
        return np.full(rows, -1 if source is None else self.sources.index(source))

    def apply_fixed_fills(self, values: Array, source: Array) -> Array:
        """Fill the gaps whose value the recipe states, and return the gaps as they were.

        These fills are facts, such as no cigarettes for a non-smoker, so models may use them.
        """
        given = gaps_of(values)
        for (holder, name), value in self.plan.fixed_fills.items():
            if name in self.codec.names:
                column = self.codec.names.get_loc(name)
                rows = self._rows_of(self.plan.fixed_fills, holder, name, source)
                values[rows & given[:, column], column] = self.codec.value(column, value)
        return given

    def fill(self, model: ComImp, values: Array, source: Array) -> Array:
        """Fill reduced rows in place, but for empty columns and the gaps that the recipe keeps.

        Returns the columns that may still have gaps.
        """
        names = model.codec_out_.names
        kept = []
        for holder, name in self.plan.left_gaps:
            if name in names:
                column = names.get_loc(name)
                rows = self._rows_of(self.plan.left_gaps, holder, name, source)
                kept.append((rows & np.isnan(values[:, column]), column))
        empty = np.isnan(model.filler_.domain.low)
        given = values[:, empty]
        model.filler_.fill(values)
        values[:, empty] = given
        for cells in kept:
            values[cells] = np.nan
        return np.union1d(np.flatnonzero(empty), [column for _, column in kept]).astype(int)

    def _stack_others(self, frames: Frames) -> pd.DataFrame:
        """The source column and the columns that are not features, stacked."""
        codes = np.concatenate([self.codes(source, len(frame)) for source, frame in frames])
        columns = {self.plan.source_column: pd.Categorical.from_codes(codes, self.sources)}
        for name in self.others:
            dtype = nullable(self.plan.columns[name].dtype)
            parts = [
                frame[name] if name in frame else pd.Series(index=frame.index, dtype=dtype)
                for _, frame in frames
            ]
            if name == self.plan.recipe.target:
                _refuse_infinite_target(name, frames)
            columns[name] = pd.concat(parts, ignore_index=True)
        return pd.DataFrame(columns, copy=False)

    def assemble(self, others: pd.DataFrame, X: pd.DataFrame) -> pd.DataFrame:
        """The whole table: source, carried columns, features, target."""
        target = others.columns == self.plan.recipe.target
        return pd.concat([others.loc[:, ~target], X, others.loc[:, target]], axis=1)

    def _rows_of(self, rules: Any, holder: str, name: str, source: Array) -> Array:
        """A rule's rows. One that every source follows holds for an unknown source too."""
        rows = source == self.sources.index(holder)
        if all((other, name) in rules for other in self.sources):
            rows |= source < 0
        return rows


def _as_frame(row: pd.Series | Mapping) -> pd.DataFrame:
    """One row given as a Series or a dict, or columns given as a dict of lists."""
    if isinstance(row, pd.Series):
        return pd.DataFrame([row.to_dict()], index=[row.name or 0])
    return pd.DataFrame(row if any(np.ndim(value) for value in row.values()) else [row])


def _refuse_infinite_target(name: str, frames: Frames) -> None:
    for source, frame in frames:
        if name in frame and frame[name].dtype.kind == "f":
            refuse_infinities(frame[[name]].to_numpy(dtype=float), pd.Index([name]), source)


def nullable(dtype: Any) -> Any:
    """The dtype that can hold the same values and gaps too."""
    if isinstance(dtype, np.dtype) and dtype.kind in "iub":
        return pd.array(np.empty(0, dtype)).dtype
    return dtype
