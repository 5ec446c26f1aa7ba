import numpy as np
import pandas as pd

from comimp_nb.report.comparison import comparison_plot
from comimp_nb.report.style import inline


def test_each_measure_that_exists_gets_a_panel_and_names_stay_text():
    measures = {"error": [0.6, 1.0], "accuracy": np.nan, "seconds": [0.2, 0.01]}
    figure = comparison_plot(pd.DataFrame(measures, index=[r"$\oops$<b>", "mean"]))
    widths = [sorted(bar.get_width() for bar in axes.patches) for axes in figure.axes]
    assert widths == [[0.6, 1.0], [0.01, 0.2]]
    assert r"$\oops$&lt;b&gt;" in inline(figure)
