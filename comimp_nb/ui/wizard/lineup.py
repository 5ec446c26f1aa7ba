"""The sources, read and lined up under a recipe: what the wizard's pages look things up in."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb import align
from comimp_nb.errors import ComImpError
from comimp_nb.impute.groups import workload
from comimp_nb.merge.onehot import owners as expansion
from comimp_nb.recipe import ReadOptions, Recipe
from comimp_nb.report.charts import MOST_ROWS, Chart, charts
from comimp_nb.tables import Table, load
from comimp_nb.ui.wizard.questions import Owners

MOST_STRIPS = 5
_ROWS_FOR_GAPS = 100


@dataclass(frozen=True, eq=False)
class Source:
    """A path or a table. `example` names the bundled example and cohort that it came from."""

    name: str
    value: Any
    example: tuple[str, str] | None = None
    _read: dict[ReadOptions, Table] = field(default_factory=dict, init=False, repr=False)

    def table(self, options: ReadOptions) -> Table:
        """Read it, unless it was last read in the same way."""
        table = self._read.get(options)
        if table is None:
            table = load(self.value, self.name, options)
            self._read.clear()
            self._read[options] = table
        return table


@dataclass(frozen=True, eq=False)
class Lineup:
    """A plan and its tables. Everything that is slow on a wide table is done in `make`."""

    tables: dict[str, Table]
    plan: align.Plan
    members: dict[str, Owners]  #: every combined column, even one that is left out
    names: list[str]
    unshared: list[str]
    size: tuple[int, ...]  #: the arguments of an imputer's `seconds`
    _searched: dict[str, str]
    _by_holders: dict[frozenset[str], list[str]]
    _charts: dict[object, list[Chart]] = field(default_factory=dict)

    @classmethod
    def make(cls, tables: dict[str, Table], recipe: Recipe) -> "Lineup":
        plan = align.plan(tables, recipe)
        members = replace(plan.recipe, columns={}).matches
        by_holders: dict[frozenset[str], list[str]] = {}
        for name, owners in members.items():
            by_holders.setdefault(frozenset(owners), []).append(name)
        return cls(
            tables,
            plan,
            members,
            list(members),
            [name for name, owners in members.items() if len(owners) < len(tables)],
            _size(tables, plan, members),
            {name: "\0".join([name, *own.values()]).casefold() for name, own in members.items()},
            by_holders,
        )

    def search(self, text: str, among: list[str] | None = None) -> list[str]:
        """The combined columns with `text` in their name, or in a source's name for them."""
        names = self.names if among is None else among
        text = text.strip().casefold()
        return [name for name in names if text in self._searched[name]] if text else names

    def partners(self, name: str) -> list[str]:
        """The columns that could be joined to `name`: those that no source has beside it."""
        key = frozenset(self.members[name])
        return [
            other for held, names in self._by_holders.items() if not held & key for other in names
        ]

    def before(self, owners: Owners) -> list[Chart]:
        """The distributions of some sources' columns, as they were read."""
        return self._drawn(owners, False)

    def after(self, owners: Owners) -> list[Chart]:
        """The same, as the recipe makes them."""
        return self._drawn(owners, True)

    def values(self, source: str, own: str) -> pd.Series:
        """Rows from all through one source's column, as they were read."""
        column = self.tables[source].frame[own]
        return column.iloc[:: len(column) // MOST_ROWS + 1]

    def _drawn(self, owners: Owners, conformed: bool) -> list[Chart]:
        key = (conformed, *owners.items())
        if key not in self._charts:
            held = (
                (source, own)
                for source, own in owners.items()
                if source in self.tables and own in self.tables[source].frame
            )
            groups = {
                source: self._conformed(source, own)
                if conformed
                else self.tables[source].frame[own]
                for source, own in islice(held, MOST_STRIPS)
            }
            self._charts[key] = charts(groups)
        return self._charts[key]

    def _conformed(self, source: str, own: str) -> pd.Series:
        table = self.tables[source]
        try:
            frame, _ = self.plan.conform(replace(table, frame=table.frame[own].to_frame()), source)
        except ComImpError:  # the merge will say why; until then there is nothing to draw
            return pd.Series()
        return frame.iloc[:, 0] if frame.shape[1] else pd.Series()


def _size(
    tables: dict[str, Table], plan: align.Plan, members: dict[str, Owners]
) -> tuple[int, ...]:
    features = {name: col for name, col in plan.columns.items() if col.role == "feature"}
    gaps = []
    for source, table in tables.items():
        sample = table.frame.iloc[:: len(table.frame) // _ROWS_FOR_GAPS + 1]
        places = sample.columns.get_indexer([members[name].get(source) for name in features])
        gaps.append(sample.isna().to_numpy(bool)[:, places] | (places < 0))
    expanded = expansion(np.array([len(column.levels) for column in features.values()], int))
    rows = sum(len(table.frame) for table in tables.values())
    return rows, *workload(np.vstack(gaps)[:, expanded])
