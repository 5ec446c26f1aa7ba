"""Rows inside a table that add up the rows above them, as a spreadsheet's outline inserts."""

from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa

from comimp_nb.errors import counted, listed
from comimp_nb.tables.numbers import matches
from comimp_nb.tables.table import Reading

_LABEL = r"(?i)^(?:sub-?|grand )?totals?\b|\s(?:sub-?)?total:?$"
# Larger tables come from programs, and not from sheets that were laid out for reading.
_MOST_ROWS = 50_000


def without_subtotals(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Leave out the rows that are called a total and are one; warn of a last row that is not."""
    if len(frame) > _MOST_ROWS or reading.options.skip_footer == 0:
        return frame
    labels = []
    for _, column in islice(frame.items(), 3):
        if column.dtype == "str" and (found := matches(pa.array(column), _LABEL)).any():
            labels.append(column[found])
    if not labels:
        return frame
    called = pd.concat(labels).groupby(level=0).first()
    proven = _are_sums(frame.select_dtypes("number").iloc[:, :50], called.index.to_numpy())
    # Where most do not add up, "total" is an ordinary word here, and the rest are chance.
    if 2 * proven.sum() > len(proven):
        reading.report(
            "totals",
            f"left out {counted(proven.sum(), 'row')} of totals "
            f"({listed(called[proven].unique(), 3)}). To keep them: "
            f"{reading.line('skip_footer', 0)}",
            "caution",
        )
        return frame.drop(called.index[proven]).reset_index(drop=True)
    if called.index.tolist() == [len(frame) - 1]:
        reading.report(
            "totals",
            f"the last row is called {called.iloc[0]!r}, but is not the sum of the others, so it "
            f"was kept. To leave it out: {reading.line('skip_footer', 1)}",
            "warning",
        )
    return frame


def _are_sums(numbers: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Which rows hold, in most of their cells, the sum of all rows or of those since the last."""
    values = numbers.to_numpy(float, na_value=np.nan, copy=True)
    claimed = values[rows]
    values[rows] = 0
    running = np.nancumsum(values, axis=0)[rows]
    since = np.diff(running, axis=0, prepend=0)
    telling = np.isfinite(claimed) & (claimed != 0)
    agree = np.isclose(claimed, since, 1e-3) | np.isclose(claimed, running, 1e-3)
    return 2 * (agree & telling).sum(axis=1) > telling.sum(axis=1)
