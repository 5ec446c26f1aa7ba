"""The finished plan: every decision about the columns."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from comimp_nb.align.column import Column
from comimp_nb.align.conforming import Conforming, Route
from comimp_nb.align.levels import lookup
from comimp_nb.align.matching import Proposal
from comimp_nb.align.spelling import key, token
from comimp_nb.errors import unknown
from comimp_nb.findings import Conflict, Finding
from comimp_nb.recipe import Recipe
from comimp_nb.recipe.rules import Value
from comimp_nb.tables import Table


@dataclass(frozen=True, eq=False)
class Plan:
    """Every decision about the columns. It holds no rows."""

    recipe: Recipe
    columns: dict[str, Column]
    holders: dict[str, tuple[str, ...]]
    findings: tuple[Finding, ...]
    conflicts: tuple[Conflict, ...]
    proposals: tuple[Proposal, ...]
    #: Likely matches of levels, as questions that do not stop the merge.
    optional: tuple[Conflict, ...]
    source_column: str
    fixed_fills: dict[tuple[str, str], Value]
    left_gaps: set[tuple[str, str]]
    #: For each source, the columns that are renamed, changed or dropped, by their own names.
    routes: dict[str, dict[str, Route]] = field(repr=False)
    #: The units that each source's file declared in its cells or under its header.
    file_units: dict[str, dict[str, str]] = field(repr=False)

    def conform(
        self, table: Table, source: str | None, strict: bool = False
    ) -> tuple[pd.DataFrame, list[Finding]]:
        """Give rows the combined names, units, levels and types; only the columns that they have.

        `source` is None for rows from elsewhere. A level that planning did not see becomes a gap
        and a finding, or with `strict`, for rows that belong to the merge itself, an error.
        """
        if source is not None and source not in self.routes:
            raise unknown("source", source, self.routes)
        work = Conforming(self, table, source, strict)
        return work.result(), work.findings

    @cached_property
    def spellings(self) -> dict[str, list[tuple[str | None, str]]]:
        """Every source's names and the combined ones (source None), by their spelling keys."""
        names: dict[str, list[tuple[str | None, str]]] = defaultdict(list)
        for source, routes in self.routes.items():
            for own in routes:
                names[key(own)].append((source, own))
        for name in self.columns:
            names[key(name)].append((None, name))
        return dict(names)

    @cached_property
    def usual_features(self) -> dict[str | None, list[str]]:
        """The features that each source has, and under None those that all have."""
        features = {name for name, column in self.columns.items() if column.role == "feature"}
        held: dict[str | None, list[str]] = {
            s: [name for name in names if name in features] for s, names in self.holders.items()
        }
        everywhere = features.intersection(*held.values())
        return {**held, None: [name for name in self.columns if name in everywhere]}

    @cached_property
    def level_places(self) -> dict[str, dict[str, int]]:
        """For each column with levels, the place of each way of writing them."""
        lookups = {name: lookup(c.levels) for name, c in self.columns.items() if c.levels}
        for routes in self.routes.values():
            for name, step in routes.values():
                places = lookups.get(name or "", {})
                for old, new in step.changes.items():
                    # A word means the same whoever writes it; a numeric code does not.
                    if token(new) in places and not old.lstrip("-").isdecimal():
                        places.setdefault(old, places[token(new)])
        return lookups
