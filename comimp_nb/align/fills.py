"""Gaps that the recipe fills with a fixed value, or leaves as they are."""

from dataclasses import replace

import pandas as pd

from comimp_nb.align import naming
from comimp_nb.align.column import Column
from comimp_nb.align.draft import Draft
from comimp_nb.align.levels import lookup
from comimp_nb.align.spelling import level_key, token
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.recipe import ColumnRule, SourceRule
from comimp_nb.recipe.rules import Value

Cell = tuple[str, str]


def stated_fills(draft: Draft, columns: dict[str, Column]) -> tuple[dict[Cell, Value], set[Cell]]:
    """The fixed fills and the gaps to leave, by source and column. A new level joins `columns`."""
    rules: dict[Cell, ColumnRule | SourceRule] = {}
    for name, column_rule in draft.recipe.columns.items():
        if name in columns and (column_rule.fill is not None or column_rule.keep_gaps):
            rules |= {(source, name): column_rule for source in draft.tables}
    for source, own_rules in draft.recipe.sources.items():
        for own, rule in own_rules.items():
            if (rule.fill is not None or rule.keep_gaps is not None) and not rule.drop:
                rules[source, _column_meant(draft, source, own)] = rule
    fixed, left = {}, set()
    for (source, name), either in rules.items():
        if either.fill is not None and either.keep_gaps:
            raise ComImpError(f"The recipe both fills the gaps of {name!r} and keeps them.")
        if either.fill is not None:
            fixed[source, name] = _fitted(draft, name, either.fill, columns)
        elif either.keep_gaps:
            left.add((source, name))
    return fixed, left


def _column_meant(draft: Draft, source: str, own: str) -> str:
    name = draft.combined(source, own) or naming.find(own, draft.members)
    if name is None:
        raise unknown("column in the recipe:", own, naming.every_name(draft.members))
    return name


def _fitted(draft: Draft, name: str, value: Value, columns: dict[str, Column]) -> Value:
    """A fixed fill as a value of the column's type."""
    column = columns[name]
    if column.role == "target":
        raise ComImpError(f"{name!r} is the target, which is never filled. Remove its `fill`.")
    if column.kind == "text":
        return token(value)
    if column.kind in ("category", "boolean"):
        places = lookup(column.levels)
        place = places.get(token(value), places.get(level_key(token(value))))
        if place is not None:
            return column.levels[place]
        if column.kind == "boolean" or column.ordered or draft.column(name).levels:
            raise unknown(f"level to fill {name!r} with:", value, map(token, column.levels))
        words = all(isinstance(level, str) for level in column.levels)
        levels = (*column.levels, token(value) if words else value)
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        dtype = pd.CategoricalDtype(levels) if categorical else column.dtype
        columns[name] = replace(column, levels=levels, dtype=dtype)
        return levels[-1]
    if column.kind == "date" or isinstance(value, str | bool):
        raise ComImpError(f"{name!r} is of kind {column.kind}, so {value!r} cannot fill it.")
    if column.kind == "integer" and value % 1:
        raise ComImpError(
            f"{name!r} holds whole numbers, so {value!r} cannot fill it. Use a whole number, or "
            'give the column kind = "float".'
        )
    return int(value) if column.kind == "integer" else float(value)
