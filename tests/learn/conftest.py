"""Simulated cohorts whose true model is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SLOPES = np.array([1.5, -1.0, 0.8, 0.5])


@pytest.fixture
def cohort():
    """Makes rows of x0, x1, ... and y. Columns past the fourth are noise."""
    rng = np.random.default_rng(0)

    def make(rows, effect=1.0, base=0.0, columns=4, numeric=False):
        X = rng.standard_normal((rows, columns))
        signal = base + effect * X[:, :4] @ SLOPES
        y = rng.normal(signal) if numeric else (rng.random(rows) < expit(signal)).astype(int)
        return pd.DataFrame(X).add_prefix("x").assign(y=y)

    return make


@pytest.fixture
def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())
