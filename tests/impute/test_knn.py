import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import comimp_nb as ci


def plain_knn(X, k, scale):
    filled = X.copy()
    for row, column in np.argwhere(np.isnan(X)):
        donors = X[~np.isnan(X[:, column])]
        distance = np.nanmean(((donors - X[row]) / scale) ** 2, axis=1)
        filled[row, column] = donors[np.argsort(distance)[:k], column].mean()
    return filled


@pytest.mark.parametrize("standardise", [True, False])
def test_equals_the_plain_algorithm(standardise):
    X = np.random.default_rng(0).normal(size=(60, 5)) * [1, 10, 100, 0.1, 3] + 50
    X[:20, 0] = X[20:40, 3] = np.nan
    expected = plain_knn(X, 3, np.nanstd(X, axis=0) if standardise else 1)
    assert_allclose(ci.impute.KNNImputer(3, standardise).fit_transform(X), expected, atol=1e-5)


def test_ties_are_broken_alike_in_any_batch():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=300), rng.integers(3, size=(300, 9))])
    X[:40, 0] = np.nan
    imputer = ci.impute.KNNImputer().fit(X)
    alone = np.vstack([imputer.transform(row[None]) for row in X[:40]])
    assert_array_equal(alone, imputer.transform(X)[:40])


def test_the_sample_of_a_tall_table_keeps_a_small_source():
    X = np.random.default_rng(0).normal(size=(5000, 1)) * [1, 2]
    truth = X.copy()
    X[40:, 1] = np.nan
    imputer = ci.impute.KNNImputer(3, max_rows=50).fit(X)
    assert np.corrcoef(imputer.transform(X)[:, 1], truth[:, 1])[0, 1] > 0.95
