"""Repeated scores as a table of published and reproduced means, a figure and a CSV file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from comimp_nb.tables import write

NUMBERS = ["published", "reproduced", "standard_error", "repeats"]
_CROSS: dict[str, Any] = {"marker": "x", "color": "black", "linestyle": "none"}


def published(
    labels: Sequence[str], methods: Sequence[str], rows: Sequence[Sequence[Any]]
) -> pd.DataFrame:
    """A paper's table, from rows that give some `labels` and then a value for each method."""
    table = pd.DataFrame(rows, columns=[*labels, *methods])
    return table.melt(list(labels), var_name="method", value_name="published").dropna()


def summarise(
    runs: pd.DataFrame, paper: pd.DataFrame | None = None, beside: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row per cell: its labels, the `paper`'s value, and our mean with its standard error.

    The scores of the longer run `beside` are added for just the repeats that `runs` has, so that
    the methods of both are compared on the same splits.
    """
    if runs.empty:
        return pd.DataFrame(columns=["method", *NUMBERS])
    if beside is not None:
        runs = pd.concat([beside[beside["repeat"].isin(runs["repeat"])], runs])
    labels = [name for name in runs if name not in ("repeat", "method", "value")] + ["method"]
    # Cells keep the order in which their labels first appear.
    runs = runs.astype({name: pd.CategoricalDtype(runs[name].unique()) for name in labels})
    cells = runs.groupby(labels)["value"].agg(
        reproduced="mean", standard_error="sem", repeats="count"
    )
    table = cells.reset_index().astype(dict.fromkeys(labels, str))
    table = table.assign(published=np.nan) if paper is None else table.merge(paper, how="left")
    return table[labels + NUMBERS]


def show(table: pd.DataFrame) -> Any:
    """A summary laid out for reading, with its difference from the paper if there is one."""
    table = table.set_index([name for name in table if name not in NUMBERS])
    if table["published"].notna().any():
        table.insert(2, "difference", table["reproduced"] - table["published"])
    return table.dropna(axis=1, how="all").style.format(precision=3, na_rep="")


def save(folder: str, name: str, **parts: pd.DataFrame) -> None:
    """Write the summaries to `NAME.csv`, with each one's keyword in the column `part`."""
    table = pd.concat({part: rows for part, rows in parts.items() if len(rows)}, names=["part"])
    table = table.reset_index("part")
    write(table[[*table.columns.drop(NUMBERS), *NUMBERS]], Path(folder) / f"{name}.csv")


def as_text(saved: Path) -> str:
    """What `save` wrote, for a terminal."""
    table = pd.read_csv(saved).dropna(axis=1, how="all")
    return table.to_string(index=False, float_format="{:.3f}".format, na_rep="")


def plot(table: pd.DataFrame, panels: str, measure: str = "") -> None:
    """Draw each mean with two standard errors, and a cross at its published value."""
    if table.empty:
        return
    labels = table.columns.drop([*NUMBERS, "method", panels])
    row, cells = pd.factorize(table[labels].agg(", ".join, axis=1))
    table = table.assign(row=row)
    methods = list(table["method"].unique())
    colours = dict(zip(methods, sns.color_palette("colorblind"), strict=False))
    height = 1.3 + len(cells) * (0.2 + 0.12 * len(methods))
    width = min(4.5, 11 / table[panels].nunique())
    with sns.axes_style("whitegrid"):
        grid = sns.FacetGrid(table, col=panels, sharex=False, height=height, aspect=width / height)
    for name, axes in grid.axes_dict.items():
        _panel(axes, table[table[panels] == name], list(cells), colours)
        axes.set(title=name, xlabel=measure)
    grid.tight_layout()
    keys = {method: Line2D([], [], marker="o", color=colours[method]) for method in methods}
    if table["published"].notna().any():
        keys["published"] = Line2D([], [], **_CROSS)
    grid.add_legend(keys, label_order=list(keys))


def _panel(axes: Axes, table: pd.DataFrame, cells: list[str], colours: Mapping[str, Any]) -> None:
    for number, (method, colour) in enumerate(colours.items()):
        points = table[table["method"] == method]
        y = points["row"] + 0.7 * ((number + 0.5) / len(colours) - 0.5)
        spread = 2 * points["standard_error"].fillna(0)
        axes.errorbar(points["reproduced"], y, xerr=spread, fmt="o", color=colour)
        axes.plot(points["published"], y, zorder=3, **_CROSS)
    if table["reproduced"].max() > 30 * table["reproduced"].min() > 0:
        axes.set_xscale("log")
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.set_yticks(range(len(cells)), cells)
    axes.set_yticks(np.arange(1, len(cells)) - 0.5, minor=True)
    axes.set_ylim(len(cells) - 0.5, -0.5)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor")
