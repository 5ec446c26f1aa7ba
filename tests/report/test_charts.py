import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comimp_nb.report.charts import BINS, charts

VALUES = st.lists(st.floats(-1e30, 1e30) | st.integers(0, 60), min_size=1, max_size=60)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(VALUES, VALUES, st.booleans())
def test_every_value_falls_in_one_of_a_few_shared_bins(a, b, private):
    [chart] = charts({"a": pd.Series(a), "b": pd.Series(b)}, private)
    first, second = chart.strips
    assert len(first.shares) == len(second.shares) <= BINS
    assert sum(first.shares) == pytest.approx(1) and first.count == len(a)


def test_skewed_values_get_a_logarithmic_axis():
    [chart] = charts({"a": pd.Series(np.random.default_rng(0).lognormal(0, 1.5, 500))})
    assert "log" in chart.ticks[1] and max(chart.strips[0].shares) < 0.2


def test_numbers_and_classes_get_a_chart_each():
    numbers, classes = charts({"mm": pd.Series(range(50)), "size": pd.Series(["S", "L", "S"])})
    assert numbers.strips[0].label == "mm"
    assert dict(zip(classes.ticks, classes.strips[0].shares, strict=True)) == {
        "S": 2 / 3,
        "L": 1 / 3,
    }
