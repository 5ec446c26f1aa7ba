"""Checks on the stacked tables that the estimators are given."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from comimp_nb.errors import ComImpError, counted, listed
from comimp_nb.impute.rows import Array
from comimp_nb.merge.codec import EXACT_INTEGERS

_MANY_LEVELS = 50


def typed_frame(X: Any) -> pd.DataFrame | None:
    """`X` as a pandas frame in which numbers have a numeric dtype; None if it is no frame."""
    if not isinstance(X, pd.DataFrame):
        return pd.DataFrame.from_arrow(X) if hasattr(X, "__arrow_c_stream__") else None
    if X.columns.has_duplicates:
        repeated = listed(X.columns[X.columns.duplicated()].unique())
        raise ComImpError(f"The column names {repeated} are repeated. Rename or drop the copies.")
    frame = X.copy(deep=False)
    for name in X.columns[(X.dtypes == np.dtype(object)).to_numpy()]:
        if types.infer_dtype(X[name]) in ("floating", "integer", "mixed-integer-float", "empty"):
            frame[name] = pd.to_numeric(X[name])
    return frame


def carried_columns(frame: pd.DataFrame) -> list[Any]:
    """The columns that cannot be features: dates, free text and long serial numbers."""
    integers = frame.loc[:, [dtype.kind in "iu" for dtype in frame.dtypes]]
    carried = set(integers.columns[(integers.abs() >= EXACT_INTEGERS).any().to_numpy(dtype=bool)])
    for name, dtype in frame.dtypes.items():
        if dtype.kind in "iufb" or isinstance(dtype, pd.CategoricalDtype):
            continue
        column = frame[name]
        distinct = column.nunique()
        is_text = distinct > _MANY_LEVELS or (distinct > 10 and distinct == column.count())
        if is_text or types.infer_dtype(column).startswith(("date", "time", "period")):
            carried.add(name)
    return [name for name in frame.columns if name in carried]


def refuse_infinities(values: Array, names: pd.Index, source: str | None = None) -> None:
    """An infinity is neither a value to average nor a gap to fill, so the user must decide."""
    infinite = np.isinf(values)
    if infinite.any():
        where = f" of {source!r}" if source else ""
        raise ComImpError(
            f"Column {listed(names[infinite.any(axis=0)])}{where} holds infinity in "
            f"{counted(int(infinite.sum()), 'cell')}, first in row "
            f"{infinite.any(axis=1).argmax() + 1}. Correct it, or make it a gap: "
            "frame.replace([np.inf, -np.inf], np.nan)."
        )
