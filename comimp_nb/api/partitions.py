"""Sources that come in parts, and what one pass over those parts tells the client."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from dask.distributed import get_client

from comimp_nb import limits
from comimp_nb.api.sources import is_partitioned
from comimp_nb.errors import ComImpError
from comimp_nb.impute.rows import spread
from comimp_nb.progress import steps
from comimp_nb.recipe import ReadOptions, Recipe
from comimp_nb.tables import Table, load

_SURVEY_CELLS = 2_000_000  # per source
_SURVEY_ROWS = 20_000
_MOST_EXTREMES = 500  # columns; in a wider table the rows with an extreme would be all of them


@dataclass(frozen=True)
class Part:
    """One partition: a frame or a path, still to be computed or read."""

    source: str
    item: Delayed
    rows: int
    start: int  # in the combined table


class Survey:
    """Every source's parts, and for each source a small table that can stand for it in planning.

    That table is a sample, plus witnesses: a row for each level, extreme and kind of gap in the
    whole source, so that no level or missing code is overlooked.
    """

    def __init__(self, sources: Mapping[str, Any], recipe: Recipe) -> None:
        self.parts: list[Part] = []
        self.tables: dict[str, Table] = {}
        self.rows = 0
        for name, source in sources.items():
            if is_partitioned(source):
                items = source.to_delayed()
            else:
                items = [delayed(source, traverse=False)]
            self.tables[name] = self._survey(name, items, recipe.reading(name))

    def _survey(self, name: str, items: Sequence[Delayed], options: ReadOptions) -> Table:
        tasks = [delayed(_glimpse)(item, name, options, len(items)) for item in items]
        first, samples, witnesses = None, [], []
        for item, glimpse in zip(items, computed(tasks, f"Reading {name}"), strict=True):
            if glimpse is None:
                continue
            rows, table, witness = glimpse
            first = first or table
            samples.append(table.frame.set_axis(table.frame.index + self.rows))
            witnesses.append(witness.set_axis(witness.index + self.rows))
            if len(witnesses) > 8:
                witnesses = [_witnesses(pd.concat(witnesses))]
            self.parts.append(Part(name, item, rows, self.rows))
            self.rows += rows
        if first is None:
            raise ComImpError(f"{name} has no rows. Leave this source out.")
        frame = pd.concat([*samples, _witnesses(pd.concat(witnesses))])
        frame = frame[~frame.index.duplicated()].sort_index().reset_index(drop=True)
        return replace(first, frame=frame)


def computed(tasks: Sequence[Delayed], label: str) -> Iterator[Any]:
    """The tasks' results in order. From a cluster they are fetched one at a time."""
    try:
        client = get_client()
    except ValueError:  # no cluster is connected, so Dask's local scheduler runs them
        yield from dask.compute(*tasks)
        return
    waiting = client.compute(list(tasks))[::-1]
    for _ in steps(range(len(waiting)), label):
        yield waiting.pop().result()


def _glimpse(
    item: Any, name: str, options: ReadOptions, parts: int
) -> tuple[int, Table, pd.DataFrame] | None:
    """One part's length, sample and witnesses."""
    if isinstance(item, pd.DataFrame) and not len(item):
        return None
    table = load(item, name, options)
    rows, columns = table.frame.shape
    most = int(np.clip(_SURVEY_CELLS // columns, 500, _SURVEY_ROWS))
    sample = table.frame.iloc[spread(rows, -(-most // parts))].copy()
    return rows, replace(table, frame=sample), _witnesses(table.frame)


def _witnesses(frame: pd.DataFrame) -> pd.DataFrame:
    keep = np.zeros(len(frame), dtype=bool)
    numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
    if 0 < sum(numeric) <= _MOST_EXTREMES:
        for _, column in frame.loc[:, numeric].items():
            values = column.to_numpy(dtype=float, na_value=np.nan)
            gaps = np.isnan(values)
            keep[gaps.argmax()] = True
            if not gaps.all():
                keep[[np.nanargmin(values), np.nanargmax(values)]] = True
    for _, column in frame.loc[:, np.logical_not(numeric)].items():
        keep[np.flatnonzero(~column.duplicated().to_numpy())[: limits.LEVELS + 1]] = True
    return frame[keep].copy()
