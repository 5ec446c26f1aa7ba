"""A loaded source, and the record that is kept while it is being read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from comimp_nb import limits
from comimp_nb.errors import ComImpError
from comimp_nb.findings import Finding, Severity
from comimp_nb.recipe import ReadOptions, line


@dataclass(frozen=True, eq=False)
class Table:
    """One source's rows, with what its file says about the columns.

    `options` holds the stated options and those guesses that a later file from the same source
    might not have the evidence for: the sheet, a decimal comma, the order of dates, and the
    columns in which NA is a level.
    """

    frame: pd.DataFrame
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    path: Path | None = None


@dataclass
class Reading:
    """What has been learnt about a source so far. `name` is None when there is no recipe."""

    name: str | None
    options: ReadOptions
    path: Path | None = None
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def report(
        self, kind: str, message: str, severity: Severity = "note", columns: Iterable[str] = ()
    ) -> None:
        sources = () if self.name is None else (self.name,)
        text = f"{self.title}: {message}"
        self.findings.append(Finding(kind, text, severity, sources, tuple(columns)))

    def error(self, message: str) -> ComImpError:
        return ComImpError(f"{self.title}: {message}")

    def empty(self, lacking: str = "rows") -> ComImpError:
        return self.error(f"the table is empty: it has no {lacking}. Leave this source out.")

    def check_memory(self, needed: float, fix: str = limits.DASK_HINT) -> None:
        limits.check_memory(f"Reading {self.title}", needed, fix)

    def check_width(self, columns: int) -> None:
        fix = "If the rows are variables, transpose the table."
        limits.check(f"Columns in {self.title}", columns, limits.COLUMNS, fix)

    def remember(self, **guesses: Any) -> None:
        """Keep guesses as options, for later files from this source."""
        self.options = replace(self.options, **guesses)

    def line(self, option: str, value: object) -> str:
        """How the user states an option: a recipe line, or an argument of `read`."""
        if self.name is None:
            return f"{option}={value!r}"
        return line(("read", self.name, option), value)

    def table(self, frame: pd.DataFrame) -> Table:
        labels = {name: text for name, text in self.labels.items() if name in frame.columns}
        units = {name: text for name, text in self.units.items() if name in frame.columns}
        return Table(frame, labels, units, tuple(self.findings), self.options, self.path)

    @property
    def title(self) -> str:
        if self.path is None:
            return str(self.name)
        return self.path.name if self.name is None else f"{self.name} ({self.path.name})"
