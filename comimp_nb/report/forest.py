"""The verdict as a forest plot, and as a block of HTML for a notebook."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from markupsafe import Markup

from comimp_nb.learn.evaluation import Evaluation, figure
from comimp_nb.report.style import BLUE, GREY, VERMILION, inline, literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Shape and a word repeat what colour says.
COLOURS = {"better": BLUE, "worse": VERMILION, "unclear": GREY}
MARKERS = {"better": ">", "worse": "<", "unclear": "o"}


def forest_plot(evaluation: Evaluation) -> "Figure":
    """Each source's gain from combining, with its interval. Right of zero is better."""
    import seaborn as sns
    from matplotlib.figure import Figure

    # A gain without an interval is too rough to draw.
    table = evaluation.table.assign(gain=lambda t: t["gain"].where(t["low"].notna()))
    place = np.arange(len(table))
    drawing = Figure(figsize=(6.6, 1.0 + 0.36 * len(table)), layout="constrained")
    axes = drawing.subplots()
    axes.axvline(0, color="black", linewidth=0.8)
    colours = [COLOURS[verdict] for verdict in table["verdict"]]
    axes.hlines(place, table["low"], table["high"], colors=colours, linewidth=2.2)
    if table["gain"].notna().any():
        sns.scatterplot(
            table.assign(place=place),
            x="gain",
            y="place",
            hue="verdict",
            style="verdict",
            palette=COLOURS,
            markers=MARKERS,
            s=90,
            linewidth=0,
            legend=False,
            zorder=3,
            ax=axes,
        )
    reach = np.nan_to_num(table[["gain", "low", "high"]].abs().max(axis=None)) or 1.0
    axes.set(xlim=(-1.1 * reach, 1.1 * reach), ylim=(len(table) - 0.5, -0.5), ylabel="")
    axes.set_xlabel(f"Gain in {evaluation.metric_label} from combining (right is better)")
    axes.set_yticks(
        place, [f"{literal(name, 24)} (n = {evaluation.rows[name]:,})" for name in table.index]
    )
    axes.locator_params(axis="x", nbins=6)
    axes.tick_params(axis="y", length=0)
    words = table["verdict"].where(table["low"].notna(), "no verdict")
    for height, word in enumerate(words):
        axes.text(1.02, height, word, va="center", transform=axes.get_yaxis_transform())
    sns.despine(ax=axes, left=True)
    return drawing


def evaluation_html(evaluation: Evaluation) -> str:
    """The sentences, the plot and the tables, with the user's text escaped."""
    sentences = Markup("").join(
        Markup("<li>{}</li>").format(s) for s in evaluation.sentences.values()
    )
    tables = {evaluation.caption: evaluation.table, **evaluation.details}
    # These classes stop Jupyter from reading a pair of dollar signs as mathematics.
    page = Markup('<div class="tex2jax_ignore mathjax_ignore"><ul>{}</ul>{}{}</div>').format(
        sentences,
        inline(forest_plot(evaluation)),
        Markup("").join(_table(title, table) for title, table in tables.items()),
    )
    return str(page)


def _table(title: str, table: pd.DataFrame) -> Markup:
    cells = table.to_html(float_format=figure, na_rep="–", border=0, escape=True)
    return Markup("<p>{}</p>{}").format(title, Markup(cells))
