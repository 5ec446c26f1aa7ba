import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import comimp_nb as ci


def plain_soft_impute(X, rounds=100):
    """SoftImpute with fancyimpute's defaults: the fills, the rounds run and the last map."""
    gaps = np.isnan(X)
    Z = np.where(gaps, 0.0, X)
    threshold = np.linalg.norm(Z, 2) / 50
    for done in range(1, rounds + 1):  # noqa: B007
        U, s, Vt = np.linalg.svd(Z, full_matrices=False)
        old, new = Z[gaps], (U * np.maximum(s - threshold, 0) @ Vt)[gaps]
        Z[gaps] = new
        if np.linalg.norm(new - old) < 0.001 * np.linalg.norm(old):
            break
    return Z, done


def table(rows, columns, gaps, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random((rows, 3)) @ rng.random((3, columns)) + 0.05 * rng.random((rows, columns))
    X = truth.copy()
    if gaps != "scattered":
        X[: rows // 2, : columns // 4] = np.nan
        X[rows // 2 :, -(columns // 4) :] = np.nan
    if gaps != "blocks":
        X[rng.random(X.shape) < (0.2 if gaps == "scattered" else 0.02)] = np.nan
    return X, truth


@pytest.mark.parametrize("gaps", ["blocks", "scattered", "both"])
@pytest.mark.parametrize("shape", [(300, 8), (20, 20), (12, 200)])
def test_equals_the_plain_algorithm(shape, gaps):
    X, _ = table(*shape, gaps)
    expected, rounds = plain_soft_impute(X)
    imputer = ci.impute.SoftImputer()
    assert_allclose(imputer.fit_transform(X), expected, atol=1e-9)
    assert imputer.n_iter_ == rounds
    assert_allclose(imputer.transform(X), expected, atol=1e-9)
    assert_allclose(imputer.transform(X[-1:]), expected[-1:], atol=1e-9)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.integers(1, 40), st.integers(1, 12), st.floats(0, 0.9), st.integers(0, 99))
def test_any_shape_and_any_gaps(rows, columns, rate, seed):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((rows, columns)) < rate, np.nan, rng.normal(size=(rows, columns)))
    assert_allclose(ci.impute.SoftImputer().fit(X).transform(X), plain_soft_impute(X)[0], atol=1e-8)


def test_a_column_in_small_units_survives_the_summary():
    X, _ = table(300, 8, "blocks")
    X[:, 0] *= 1e-6
    filled = ci.impute.SoftImputer().fit_transform(X)
    assert_allclose(filled[:, 0], plain_soft_impute(X)[0][:, 0], rtol=1e-5)


@pytest.mark.parametrize("gaps", ["blocks", "scattered"])
@pytest.mark.parametrize("shape", [(300, 12), (40, 200)])
def test_new_rows_are_filled_well(shape, gaps):
    X, truth = table(*shape, gaps)
    imputer = ci.impute.SoftImputer().fit(table(*shape, "scattered")[0][::2])
    hidden = np.isnan(X[1::2])
    error = (imputer.transform(X[1::2]) - truth[1::2])[hidden]
    assert np.abs(error).mean() < 0.5 * np.abs(truth - truth.mean(axis=0)).mean()


def test_complete_training_rows_teach_it_as_much():
    X, truth = table(300, 12, "scattered")
    filled = ci.impute.SoftImputer().fit(truth[:150]).transform(X[150:])
    assert np.abs(filled - truth[150:])[np.isnan(X[150:])].mean() < 0.08
