"""Sources that come in parts, and what one pass over those parts tells the client."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from dask.distributed import get_client

from comimp_nb import limits
from comimp_nb.api.folders import DELIMITED, RowGroups
from comimp_nb.api.siblings import Outcome, as_one, in_units, shared_guesses
from comimp_nb.api.sources import is_partitioned
from comimp_nb.errors import ComImpError
from comimp_nb.findings import Finding
from comimp_nb.impute.rows import spread
from comimp_nb.progress import steps
from comimp_nb.recipe import ReadOptions, Recipe
from comimp_nb.tables import Table, load

_SURVEY_CELLS = 2_000_000  # per source
_SURVEY_ROWS = 20_000
_MOST_EXTREMES = 500  # columns; in a wider table the rows with an extreme would be all of them


@dataclass(frozen=True)
class Part:
    """One partition: a table or a path, still to be computed or read, and how to read it."""

    source: str
    item: Delayed
    options: ReadOptions
    rows: int
    start: int  # in the combined table

    def task(self, work: Callable[..., Any], *arguments: Any) -> Delayed:
        """Call `work` on a worker, with this part as {source: table} and then the arguments."""
        return delayed(_on_table)(work, self.item, self.source, self.options, *arguments)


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
            stated = recipe.reading(name)
            seen = _Pass(name, items, [stated] * len(items), self.rows)
            lent = shared_guesses(seen.outcomes, stated)
            if any(options != stated for options in lent):
                seen = _Pass(name, items, lent, self.rows)
            self.tables[name] = seen.table(stated)
            self.parts += seen.parts
            self.rows += sum(part.rows for part in seen.parts)


class _Pass:
    """One look at each part of a source, whose first row is number `start` of all."""

    def __init__(
        self, name: str, items: Sequence[Delayed], options: Sequence[ReadOptions], start: int
    ) -> None:
        self.name = name
        self.parts: list[Part] = []
        self.outcomes: list[Outcome] = []  # a table here holds only its part's sample
        self._units: dict[str, str] = {}
        self._samples: list[pd.DataFrame] = []
        self._witnesses: list[pd.DataFrame] = []
        pairs = list(zip(items, options, strict=True))
        tasks = [delayed(_glimpse)(item, name, how, len(items)) for item, how in pairs]
        glimpses = computed(tasks, f"Reading {name}")
        for (item, how), (outcome, witnesses, rows) in zip(pairs, glimpses, strict=True):
            self.outcomes.append(outcome)
            if isinstance(outcome, Table):
                self._keep(outcome, witnesses, start)
                self.parts.append(Part(name, item, how, rows, start))
                start += rows

    def _keep(self, table: Table, witnesses: pd.DataFrame, start: int) -> None:
        self._units = table.units | self._units
        for kept, rows in ((self._samples, table.frame), (self._witnesses, witnesses)):
            kept.append(in_units(rows, table.units, self._units).set_axis(rows.index + start))
        if len(self._witnesses) > 8:
            self._witnesses = [_witnesses(pd.concat(self._witnesses))]

    def table(self, stated: ReadOptions) -> Table:
        """The table that stands for the source."""
        for outcome in self.outcomes:
            if isinstance(outcome, ComImpError):
                raise outcome
        if not self.parts:
            raise ComImpError(f"{self.name} has no rows. Leave this source out.")
        frame = pd.concat([*self._samples, _witnesses(pd.concat(self._witnesses))])
        frame = frame[~frame.index.duplicated()].sort_index().reset_index(drop=True)
        return as_one(self.outcomes, frame, stated)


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


def _table(item: Any, source: str, options: ReadOptions) -> Table:
    # Read by the task that uses it, so that rows never wait in a worker's memory.
    return load(item.read() if isinstance(item, RowGroups) else item, source, options)


def _on_table(
    work: Callable[..., Any], item: Any, source: str, options: ReadOptions, *arguments: Any
) -> Any:
    return work({source: _table(item, source, options)}, *arguments)


def _glimpse(item: Any, name: str, options: ReadOptions, parts: int) -> tuple[Outcome, Any, int]:
    """One part's sample, witnesses and length."""
    if isinstance(item, pd.DataFrame) and not len(item):
        return None, None, 0
    try:
        table = _table(item, name, options)
    except ComImpError as error:
        if not _at_most_a_header(item):
            return error, None, 0
        message = f"{name} ({item.name}): passed over, as it has no rows under a header."
        return Finding("empty file", message, "caution", (name,)), None, 0
    rows, columns = table.frame.shape
    most = int(np.clip(_SURVEY_CELLS // columns, 500, _SURVEY_ROWS))
    sample = table.frame.iloc[spread(rows, -(-most // parts))].copy()
    return replace(table, frame=sample), _witnesses(table.frame), rows


def _at_most_a_header(item: Any) -> bool:
    if not (isinstance(item, Path) and item.suffix.lower() in DELIMITED and item.is_file()):
        return False
    with item.open(encoding="latin-1") as lines:
        return len(list(islice(filter(str.strip, lines), 2))) < 2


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
