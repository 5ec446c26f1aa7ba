"""Apply a plan to a source's rows, or to new ones."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from comimp_nb.align import convert, units
from comimp_nb.align.column import Column
from comimp_nb.align.convert import Step
from comimp_nb.align.spelling import key
from comimp_nb.errors import ComImpError, listed
from comimp_nb.findings import Finding
from comimp_nb.recipe import line
from comimp_nb.tables import Table

if TYPE_CHECKING:
    from comimp_nb.align.plan import Plan

_AS_IS = Step()
#: A column's combined name (None if it is left out) and what is done to its values.
Route = tuple[str | None, Step]


class Conforming:
    """One call of `Plan.conform`."""

    def __init__(self, plan: "Plan", table: Table, source: str | None, strict: bool) -> None:
        self.plan, self.table, self.source, self.strict = plan, table, source, strict
        self.title = "the new rows" if source is None else repr(source)
        self.findings: list[Finding] = []

    def result(self) -> pd.DataFrame:
        """The columns that need no work, then those that need only a cast, then the rest."""
        routes = self._routes(self.table.frame.columns.tolist())
        self.table = self._in_planned_units(routes)
        frame = self.table.frame
        changed: dict[str, pd.Series] = {}
        widened = defaultdict(list)
        for (own, (name, step)), dtype in zip(routes.items(), frame.dtypes.tolist(), strict=True):
            if name is None:
                continue
            column = self.plan.columns[name]
            if step is _AS_IS or not step.alters:
                if dtype == column.dtype and self._fits(own, name):
                    continue
                if column.kind in ("float", "integer") and _widens(dtype, column.dtype):
                    widened[column.dtype].append(own)
                    continue
            changed[name] = self._column(own, name, step)
        parts = [frame[owns].astype(dtype) for dtype, owns in widened.items()]
        gone = {own for own, (name, _) in routes.items() if name is None or name in changed}
        gone.update(own for owns in widened.values() for own in owns)
        parts.insert(0, frame.drop(columns=list(gone)) if gone else frame.copy(deep=False))
        for part in parts:
            names = [routes[own][0] for own in part.columns.tolist()]
            if names != part.columns.tolist():
                part.columns = names
        if changed:
            parts.append(pd.DataFrame(changed, copy=False))
        return pd.concat(parts, axis=1) if len(parts) > 1 else parts[0]

    def _routes(self, names: list[str]) -> dict[str, Route]:
        columns = self.plan.columns
        known = {} if self.source is None else self.plan.routes[self.source]
        routes: dict[str, Route] = {}
        extra = []
        for own in names:
            route = known.get(own) or ((own, _AS_IS) if own in columns else self._guess(own))
            if route is None and own != self.plan.source_column:
                extra.append(own)
            routes[own] = route or (None, _AS_IS)
        if self.source is None:
            routes |= self._shared_steps(routes)
        if extra:
            self._report("extra_columns", f"{listed(extra)}: not in the merge, so ignored", extra)
        taken: dict[str, str] = {}
        for own, (name, _) in routes.items():
            if name is not None and taken.setdefault(name, own) != own:
                raise ComImpError(
                    f"In {self.title}, {taken[name]!r} and {own!r} both stand for {name!r}. "
                    "Keep one of them."
                )
        if extra and not self.strict and not any(columns[n].role == "feature" for n in taken):
            raise ComImpError(
                f"None of the columns of {self.title} ({listed(names)}) is a feature of the merge. "
                "Check that this is the right table, and that its header was read."
            )
        usual = self.plan.usual_features.get(self.source, ())
        if absent := [name for name in usual if name not in taken]:
            self._report("absent_columns", f"{listed(absent)}: absent, so filled", absent)
        return routes

    def _guess(self, own: str) -> Route | None:
        """The route of a name that is another source's, or is spelled in a new way."""
        spelled = self.plan.spellings.get(key(own), [])
        ours = [pair for pair in spelled if pair[0] == self.source and pair[0] is not None]
        exact = [pair for pair in spelled if pair[1] == own]
        found = [
            (name, _AS_IS) if source is None else self.plan.routes[source][name]
            for source, name in ours or exact or spelled[::-1][:1]
        ]
        if found and any(route != found[0] for route in found):
            raise ComImpError(
                f"The sources treat {own!r} in different ways. Say which source {self.title} "
                "are like, with source=."
            )
        return found[0] if found else self._in_other_unit(own)

    def _in_other_unit(self, own: str) -> Route | None:
        stem, unit = units.split_unit(own)
        for name, column in self.plan.columns.items() if unit else ():
            if unit and column.unit and key(units.split_unit(name)[0]) == key(stem):
                change = units.conversion(unit, column.unit, name)
                return (name, Step(factor=change[0], offset=change[1])) if change else None
        return None

    def _shared_steps(self, routes: dict[str, Route]) -> dict[str, Route]:
        """For rows from elsewhere: honour every source's missing codes, and doubt the units."""
        shared: dict[str, Route] = {}
        doubtful = []
        for known in self.plan.routes.values():
            for own, (name, step) in known.items():
                if name is None or name != own or own not in routes or not step.alters:
                    continue
                so_far = shared.get(own, routes[own])[1]
                words = {
                    old: new
                    for old, new in step.changes.items()
                    if new is None or not old.lstrip("-").isdecimal()
                }
                changes = {**so_far.changes, **words}
                first = step.first_number or so_far.first_number
                digits = step.digits or so_far.digits
                so_far = replace(so_far, changes=changes, first_number=first, digits=digits)
                if step.bins:
                    so_far = replace(so_far, bins=step.bins, closed=step.closed)
                shared[own] = name, so_far
                if step.factor != 1 or step.offset or len(words) < len(step.changes):
                    doubtful.append(name)
        if doubtful:
            message = (
                f"{listed(dict.fromkeys(doubtful))}: taken to be in the combined table's units and "
                "codes. If they are in one source's own, say so with source="
            )
            self._report("assumed_units", message, doubtful)
        return shared

    def _in_planned_units(self, routes: dict[str, Route]) -> Table:
        """New rows may come in a file that declares other units than the source's did."""
        planned = self.plan.file_units.get(self.source or "", {})
        converted = {}
        for own in self.table.units.keys() & routes.keys():
            (name, step), series, unit = routes[own], self.table.frame[own], self.table.units[own]
            if name is not None and unit != planned.get(own) and convert.is_number(series.dtype):
                wanted = planned.get(own) or self._expected_unit(name, step)
                converted[own] = self._converted(series, own, name, unit, wanted)
        if not converted:
            return self.table
        frame = self.table.frame.copy(deep=False)
        for own, series in converted.items():
            frame[own] = series
        return replace(self.table, frame=frame)

    def _expected_unit(self, name: str, step: Step) -> str | None:
        return step.unit or (None if step.computes else self.plan.columns[name].unit)

    def _converted(
        self, numbers: pd.Series, own: str, name: str, unit: str | None, wanted: str | None
    ) -> pd.Series:
        change = units.conversion(unit, wanted, name) if unit and wanted else (1, 0)
        if change is None:
            raise ComImpError(f"In {self.title}, {own!r} is in {unit}. Give it in {wanted}.")
        return convert.computed(numbers, Step(factor=change[0], offset=change[1]))

    def _fits(self, own: str, name: str) -> bool:
        """Whether a column of the right dtype needs no work: text may still hold a new level."""
        column = self.plan.columns[name]
        if column.kind != "category":
            return True
        series = self.table.frame[own]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return series.cat.categories.equals(column.dtype.categories)
        values = series.array if len(series) < 50 else series.array.unique()
        return all(value in column.levels or value != value for value in values.tolist())

    def _column(self, own: str, name: str, step: Step) -> pd.Series:
        column = self.plan.columns[name]
        series = convert.typed(self.table.frame[own])
        numeric = column.kind in ("float", "integer")
        if step.bins and convert.is_text(series.dtype) and series.dropna().isin(step.bins).all():
            step = _AS_IS  # already in classes
        if convert.is_text(series.dtype) and (numeric or step.computes or step.parses):
            series = self._numbers(series, own, name, step)
        else:
            series = convert.recoded(series, step.changes)
            if (numeric or step.computes) and not convert.is_number(series.dtype):
                series = self._numbers(series, own, name, _AS_IS)
        series = convert.computed(series, step)
        if numeric:
            return convert.as_number(series, column)
        if step.digits:
            series = convert.padded(series, step.digits)
        if step.dates and (dates := convert.as_dates(series, step.dates)) is not None:
            series = dates
        if column.kind == "text":
            return convert.as_text(series)
        if column.kind == "date":
            return self._dates(series, own, column)
        series, strangers = convert.as_levels(series, column, self.plan.level_places.get(name, {}))
        if strangers:
            message = (
                f"{own!r} holds {listed(strangers)}, but its levels are {listed(column.levels)}"
            )
            if self.strict:
                levels = line(("column", name, "levels"), [*column.levels, *strangers])
                raise ComImpError(f"In {self.title}, {message}. List them all:\n  {levels}")
            self._report("new_level", f"{message}. Those cells count as gaps", [name])
        return series

    def _numbers(self, series: pd.Series, own: str, name: str, step: Step) -> pd.Series:
        if series.dtype.kind == "b":
            return series.astype("Int64")
        read = convert.parsed(convert.as_text(series), step)
        if self.plan.conflicts:
            return read.values
        if read.odd:
            where = ("source", self.source, own) if self.source else ("column", name)
            raise ComImpError(
                f"In {self.title}, {own!r} should hold numbers but has {listed(read.odd)}. Write "
                "them as numbers, or if they mean missing, say so in the recipe:\n"
                f"  {line((*where, 'missing'), list(read.odd)[:20])}"
            )
        return self._converted(read.values, own, name, read.unit, self._expected_unit(name, step))

    def _dates(self, series: pd.Series, own: str, column: Column) -> pd.Series:
        if series.isna().all():
            return pd.Series(pd.NaT, index=series.index, dtype=column.dtype)
        dates = convert.as_dates(series, self.plan.recipe.reading(self.source or "").date_order)
        if dates is None:
            raise ComImpError(
                f"In {self.title}, {own!r} should hold dates but has "
                f"{listed(series.dropna()[:3].tolist())}. Write them as 2021-04-03."
            )
        same_sort = isinstance(dates.dtype, pd.DatetimeTZDtype) == hasattr(column.dtype, "tz")
        narrowed = dates.astype(column.dtype) if same_sort else dates
        return narrowed if (narrowed == dates)[dates.notna()].all() else dates

    def _report(self, kind: str, message: str, columns: list[str]) -> None:
        sources = () if self.source is None else (self.source,)
        text = f"In {self.title}, {message}."
        self.findings.append(Finding(kind, text, "caution", sources, tuple(columns)))


def _widens(dtype: Any, wanted: np.dtype) -> bool:
    """Whether NumPy can make this cast for many columns at once, losing nothing."""
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf" and np.can_cast(dtype, wanted)
