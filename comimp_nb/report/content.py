"""What the report says, as plain data of a bounded size. It holds no rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from comimp_nb.findings import Finding
from comimp_nb.learn import Evaluation
from comimp_nb.report.charts import RARE, Chart, charts
from comimp_nb.report.coverage import CoverageMap

MOST_CHARTS = 12
MOST_RECOVERIES = 300


@dataclass(frozen=True)
class Recovery:
    """How well one source's gaps in one column can be filled. 1 is perfect; 0 is the mean's."""

    source: str
    column: str
    metric: str
    score: float | None
    rows: int

    @property
    def grade(self) -> str:
        if self.score is None:
            return ""
        return "good" if self.score >= 0.5 else "partial" if self.score >= 0.1 else "poor"


@dataclass(frozen=True)
class FilledColumn:
    name: str
    charts: list[Chart]
    recovery: list[Recovery]


@dataclass(frozen=True)
class Report:
    """`filled` and `recovery` are the first few of `filled_count` and `recovery_count`."""

    facts: dict[str, str]
    evaluation: Evaluation | None
    no_verdict: str
    findings: tuple[Finding, ...]
    coverage: CoverageMap
    filled: list[FilledColumn]
    filled_count: int
    recovery: list[Recovery]
    recovery_count: int
    methods: str


def percent(share: float) -> str:
    """A percentage that says 0% or 100% only when it is exactly so."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def facts(X: pd.DataFrame, filled: pd.DataFrame, sources: int) -> dict[str, str]:
    """The headline numbers."""
    cells = filled.to_numpy()
    return {
        "source" if sources == 1 else "sources": f"{sources:,}",
        "rows": f"{len(X):,}",
        "features": f"{X.shape[1]:,}",
        "of their cells filled": percent(np.count_nonzero(cells) / max(cells.size, 1)),
    }


def worst_recoveries(table: pd.DataFrame) -> list[Recovery]:
    """The first rows of `Merged.recovery()`, from the lowest score up."""
    rows = table.sort_values("score", kind="stable").head(MOST_RECOVERIES).itertuples()
    return [
        Recovery(r.source, r.column, r.metric, None if np.isnan(r.score) else r.score, r.rows)
        for r in rows
    ]


def most_filled(X: pd.DataFrame, filled: pd.DataFrame, table: pd.DataFrame) -> list[FilledColumn]:
    """Observed beside filled values, for the columns with the most fills."""
    counts = pd.Series(np.count_nonzero(filled.to_numpy(), axis=0), X.columns)
    columns = []
    for name in counts[counts > 0].nlargest(MOST_CHARTS).index:
        groups = {"observed": X[name][~filled[name]], "filled": X[name][filled[name]]}
        recovery = worst_recoveries(table[table["column"] == name])
        # With so few known values, the fills would give those values away.
        drawn = charts(groups, private=True) if groups["observed"].count() >= RARE else []
        columns.append(FilledColumn(name, drawn, recovery))
    return columns
