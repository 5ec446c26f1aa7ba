"""The files of one source are read apart, but must mean what they would have meant as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from comimp_nb.align.units import conversion
from comimp_nb.errors import ComImpError
from comimp_nb.findings import Finding
from comimp_nb.recipe import ReadOptions
from comimp_nb.tables import Table

#: What reading one part gave. For want of rows, a text file gives a finding and a frame None.
Outcome = Table | ComImpError | Finding | None


def shared_guesses(outcomes: Sequence[Outcome], stated: ReadOptions) -> list[ReadOptions]:
    """How to read each file, given what the others prove and it alone cannot.

    A file of dates from early March cannot show that the day comes first, nor one that holds only
    1,250 what its comma means, one from North America that NA is a region, or one with the grades
    1 and 2 that they are words like 3a.
    """
    files = [table for table in outcomes if isinstance(table, Table) and table.path]
    proven = [table.options for table in files]
    worded = {name for table in files for name in table.frame.select_dtypes("str")}
    orders = {options.date_order for options in proven} - {None}
    commas = any(options.decimal == "," for options in proven)
    with_na = {name for options in proven for name in options.keep_na or ()}

    def lent(outcome: Outcome) -> ReadOptions:
        own = outcome.options if isinstance(outcome, Table) else stated
        loans: dict[str, Any] = {}
        if len(orders) == 1 and own.date_order is None:
            (loans["date_order"],) = orders
        if with_na - set(own.keep_na or ()):
            loans["keep_na"] = sorted(with_na)
        if isinstance(outcome, Table):
            typed = outcome.frame.select_dtypes(["number", "bool", "boolean"])
            if words := worded.intersection(typed):
                loans["text"] = sorted({*(stated.text or ()), *words})
        # Only to a file that needs it: one that was read may well use decimal points.
        if commas and isinstance(outcome, ComImpError):
            loans["decimal"] = ","
        return replace(stated, **loans) if isinstance(outcome, Table | ComImpError) else stated

    return [lent(outcome) for outcome in outcomes]


def in_units(
    rows: pd.DataFrame, declared: Mapping[str, str], wanted: Mapping[str, str]
) -> pd.DataFrame:
    """The rows, converted where their file declares another unit than an earlier one did."""
    rows = rows.copy(deep=False)
    for name, unit in declared.items():
        differs = unit != wanted[name] and rows[name].dtype.kind in "iuf"
        if differs and (change := conversion(unit, wanted[name], name)):
            rows[name] = rows[name].astype(float) * change[0] + change[1]
    return rows


def as_one(outcomes: Sequence[Outcome], frame: pd.DataFrame, stated: ReadOptions) -> Table:
    """`frame`, with what the files say about it. Where they differ, the first has its way."""
    tables = [outcome for outcome in outcomes if isinstance(outcome, Table)]
    first, backwards = tables[0], tables[::-1]
    # The recipe will state these for every file, so they must hold for every file.
    agreed = {
        option: value
        for option, value in vars(first.options).items()
        if value is not None and all(getattr(table.options, option) == value for table in tables)
    }
    findings: dict[object, Finding] = {}
    for found in (found for table in tables for found in table.findings):
        # A thousand files would repeat one note a thousand times.
        findings.setdefault(
            (found.kind, found.columns) if found.severity == "note" else found, found
        )
    return Table(
        frame,
        {name: label for table in backwards for name, label in table.labels.items()},
        {name: unit for table in backwards for name, unit in table.units.items()},
        (*findings.values(), *(found for found in outcomes if isinstance(found, Finding))),
        replace(stated, **agreed),
        first.path,
    )
