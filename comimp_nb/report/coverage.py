"""The map of which source holds which column, at a size that can be read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MOST_ROWS = 40
MOST_ACROSS = 14


@dataclass(frozen=True)
class CoverageMap:
    """Shares observed, None where absent. If `grouped`, an entry may stand for many columns."""

    across: tuple[str, ...]
    rows: tuple[tuple[str, tuple[float | None, ...]], ...]
    grouped: bool


def coverage_map(coverage: pd.DataFrame) -> CoverageMap:
    """Lay out a source x column frame, with the columns across only if they are few."""
    grouped = coverage.shape[1] > MOST_ROWS
    table = _by_holders(coverage) if grouped else coverage
    if table.shape[1] > MOST_ACROSS or grouped:
        table = table.T
    rows = tuple(
        (str(name), tuple(None if np.isnan(share) else share for share in shares))
        for name, shares in zip(table.index, table.to_numpy(float).tolist(), strict=True)
    )
    return CoverageMap(tuple(map(str, table.columns)), rows, grouped)


def _by_holders(coverage: pd.DataFrame) -> pd.DataFrame:
    """Average the columns that the same sources hold. The smallest groups become one."""
    shares = coverage.to_numpy(float).T
    patterns = np.packbits(np.isnan(shares), axis=1)
    _, group, sizes = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))[group.ravel()]
    groups = {}
    for place in range(min(len(sizes), MOST_ROWS)):
        rest = place == MOST_ROWS - 1 and len(sizes) > MOST_ROWS
        members = rank >= place if rest else rank == place
        names, block = coverage.columns[members], shares[members]
        means = np.where(np.isnan(block).all(axis=0), np.nan, np.nan_to_num(block).mean(axis=0))
        groups[f"{len(names):,} other columns" if rest else _title(names)] = means
    return pd.DataFrame(groups, index=coverage.index)


def _title(names: pd.Index) -> str:
    shown = ", ".join(map(str, names[:3]))
    return shown if len(names) <= 3 else f"{len(names):,} columns: {shown}, …"
