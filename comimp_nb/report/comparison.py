"""The plot of a comparison of imputers."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from comimp_nb.report.style import BLUE, GREY, literal

_PANELS = {
    "error": ("Error in s.d. (lower is better)", "{:.2f}"),
    "accuracy": ("Levels right (higher is better)", "{:.0%}"),
    "seconds": ("Seconds", "{:.2f}"),
}


def comparison_plot(table: pd.DataFrame) -> Figure:
    """Draw `Merged.compare_imputers()`: a panel per measure, with the best bar in colour."""
    measures = [name for name in _PANELS if name in table and table[name].notna().any()]
    figure = Figure(figsize=(1 + 2.6 * len(measures), 0.6 + 0.3 * len(table)), layout="constrained")
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    places = range(len(table))
    for axes, measure in zip(panels, measures, strict=True):
        title, form = _PANELS[measure]
        values = table[measure].to_numpy(float)
        best = table[measure].max() if measure == "accuracy" else table[measure].min()
        sns.barplot(
            x=values,
            y=list(places),
            hue=values == best,
            palette={True: BLUE, False: GREY},
            orient="y",
            width=0.6,
            saturation=1,
            legend=False,
            ax=axes,
        )
        for bars in axes.containers:
            axes.bar_label(bars, fmt=form, padding=4, fontsize=9)
        axes.set_title(title, loc="left", fontsize=9)
        axes.set(xticks=[], xlabel=None, ylabel=None)
        axes.margins(x=0.25)
        axes.tick_params(length=0, labelsize=9)
        sns.despine(ax=axes, bottom=True, left=True)
    panels[0].set_yticks(places, [literal(name) for name in table.index])
    return figure
