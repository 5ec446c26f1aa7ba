"""A few rows of a table, a page of columns at a time, so that nothing scrolls sideways."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk
from comimp_nb.ui.wizard.screen import Node

_COLUMNS = 11
_LONGEST = 200


def preview(
    desk: Desk,
    key: Hashable,
    frame: pd.DataFrame,
    rows: Sequence[int],
    filled: pd.DataFrame | None = None,
    order: Sequence[int] | None = None,
) -> Node:
    """Show the `rows` of `frame`, with its columns in `order` and the cells in `filled` marked."""
    width = frame.shape[1]
    pages = -(-width // _COLUMNS) or 1
    places, pager = desk.paged(
        ("columns", key), order or range(width), -(-width // pages) or 1, "Columns"
    )
    part = frame.iloc[:, list(places)]
    columns = []
    for name, column in part.items():
        marks = [False] * len(rows)
        if filled is not None and name in filled:
            marks = filled[name].iloc[rows].tolist()
        columns.append(list(zip(map(_cell, column.iloc[rows].tolist()), marks, strict=True)))
    table = kit.html("preview", part.columns.tolist(), list(zip(*columns, strict=True)))
    return kit.stack(table, pager, key="preview")


def _cell(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
    return str(value)[:_LONGEST]
