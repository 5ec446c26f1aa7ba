"""Typed columns to one float matrix and back. Levels become their numbers, gaps become NaN."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from comimp_nb import limits
from comimp_nb.errors import ComImpError, listed
from comimp_nb.impute.rows import Array

EXACT_INTEGERS = 2**53  # a float holds every whole number up to here
_FLOAT = np.dtype(float)
_TALL = 5000  # rows from which copying column by column beats copying the frame


class Codec:
    """Knows each column's dtype, and the levels of those that are not numbers."""

    def __init__(
        self, dtypes: Mapping[Hashable, Any], categories: Mapping[Hashable, Sequence[Any]]
    ) -> None:
        self.names = pd.Index(list(dtypes))
        self.dtypes = list(dtypes.values())
        self.categories = {
            self.names.get_loc(name): pd.Index(list(levels)) for name, levels in categories.items()
        }

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Self:
        """Learn the types and levels of a frame's columns."""
        dtypes = dict(frame.dtypes.items())
        categories = {
            name: _levels(frame[name]) for name, dtype in dtypes.items() if not is_number(dtype)
        }
        return cls(dtypes, categories)

    @cached_property
    def levels(self) -> Array:
        """Each column's number of levels; 0 for a number."""
        counts = np.zeros(len(self.names), dtype=int)
        counts[list(self.categories)] = [len(levels) for levels in self.categories.values()]
        return counts

    @cached_property
    def whole(self) -> Array:
        """Which columns hold integers."""
        return np.array([dtype.kind in "iu" for dtype in self.dtypes], dtype=bool)

    def keeping(self, columns: Array, added: Sequence[str]) -> "Codec":
        """The codec of some of these columns, followed by new float columns."""
        dtypes = {self.names[j]: self.dtypes[j] for j in columns} | dict.fromkeys(added, _FLOAT)
        kept = [j for j in columns if j in self.categories]
        return Codec(dtypes, {self.names[j]: self.categories[j] for j in kept})

    def encode(self, frame: pd.DataFrame, out: Array | None = None) -> Array:
        """The frame's rows as floats. Absent columns and unknown levels are gaps."""
        if out is None:
            out = np.empty((len(frame), len(self.names)), order="F")
        found = frame.columns.get_indexer(self.names)
        out[:, found < 0] = np.nan
        numbers = found >= 0
        for j, levels in self.categories.items():
            if numbers[j]:
                out[:, j] = _codes(frame[self.names[j]], levels)
                numbers[j] = False
        if len(frame) < _TALL:
            out[:, numbers] = _floats(frame.take(found[numbers], axis=1))
        else:
            for j in np.flatnonzero(numbers):
                out[:, j] = _floats(frame[self.names[j]])
        return out

    def decode(self, values: Array, index: pd.Index | None = None) -> pd.DataFrame:
        """The typed frame. Its float columns are views of `values`, not copies."""
        frame = pd.DataFrame(values, index=index, columns=self.names, copy=False)
        if not self._typed:
            return frame
        parts = [frame.iloc[:, start:stop] for start, stop in self._float_runs]
        for dtype, columns in self._typed:
            block = self._decoded(values[:, columns], dtype, columns)
            parts.append(block.set_axis(self.names[columns], axis=1).set_axis(frame.index))
        return pd.concat(parts, axis=1)[self.names]

    def value(self, column: int, value: Any) -> float:
        """One cell as a float."""
        return float(self.categories[column].get_loc(value) if column in self.categories else value)

    @cached_property
    def _typed(self) -> list[tuple[Any, list[int]]]:
        """The columns that are not plain floats: numbers by dtype, the others one by one."""
        numbers: dict[Any, list[int]] = {}
        for j, dtype in enumerate(self.dtypes):
            if j not in self.categories and dtype != _FLOAT:
                numbers.setdefault(dtype, []).append(j)
        return [*numbers.items(), *((self.dtypes[j], [j]) for j in self.categories)]

    @cached_property
    def _float_runs(self) -> Array:
        plain = np.ones(len(self.names), dtype=int)
        plain[[j for _, columns in self._typed for j in columns]] = 0
        return np.flatnonzero(np.diff(plain, prepend=0, append=0)).reshape(-1, 2)

    def _decoded(self, values: Array, dtype: Any, columns: list[int]) -> pd.DataFrame:
        if columns[0] in self.categories:
            return _from_codes(values[:, 0], self.categories[columns[0]], dtype).to_frame()
        if dtype.kind not in "iu":
            return pd.DataFrame(values, copy=False).astype(dtype)
        gaps = np.isnan(values)
        with np.errstate(invalid="ignore"):
            whole = values.astype(getattr(dtype, "numpy_dtype", dtype))
        # New rows may hold 2.5 where training had integers; that must not be cut to 2.
        fits = ((whole == values) | gaps).all(axis=0)
        if fits.all() and not gaps.any() and isinstance(dtype, np.dtype):
            return pd.DataFrame(whole, copy=False)

        def column(j: int) -> Any:
            if not fits[j]:
                return values[:, j]
            if isinstance(dtype, np.dtype) and not gaps[:, j].any():
                return whole[:, j]
            return pd.arrays.IntegerArray(whole[:, j], gaps[:, j])

        return pd.DataFrame({j: column(j) for j in range(len(columns))}, copy=False)


def is_number(dtype: Any) -> bool:
    return dtype.kind in "iuf" and not isinstance(dtype, pd.CategoricalDtype)


def _levels(column: pd.Series) -> Sequence[Any]:
    if types.is_bool_dtype(column.dtype) and not isinstance(column.dtype, pd.CategoricalDtype):
        return [False, True]
    levels = pd.Categorical(column).categories
    limits.check(
        f"Levels of {column.name!r}", len(levels), limits.LEVELS, "Drop it or group its levels."
    )
    return levels


def _floats(data: pd.DataFrame | pd.Series) -> Array:
    try:
        return data.to_numpy(dtype=float)
    except (TypeError, ValueError):
        pass  # pd.NA among objects, or text
    try:
        return data.astype(object).where(data.notna(), np.nan).to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        kinds = pd.DataFrame(data).dtypes
        names = listed(name for name, dtype in kinds.items() if not is_number(dtype))
        raise ComImpError(
            f"Column {names} held numbers in training, but not now ({error}). Convert it first."
        ) from error


def _codes(column: pd.Series, levels: pd.Index) -> Array:
    codes, distinct = pd.factorize(column)
    numbers = np.append(levels.get_indexer(np.asarray(distinct, dtype=object)), -1)
    return np.where(numbers < 0, np.nan, numbers)[codes]


def _from_codes(values: Array, levels: pd.Index, dtype: Any) -> pd.Series:
    gaps = np.isnan(values) | (len(levels) == 0)
    codes = np.where(gaps, -1, values).astype(np.int32)
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype))
    if dtype == np.dtype(bool) and gaps.any():
        dtype = "boolean"
    return pd.Series(pd.array(levels, dtype=dtype).take(codes, allow_fill=gaps.any()), dtype=dtype)
