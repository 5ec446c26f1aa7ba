"""The Gaussian engine against textbook algebra, in each of its regimes."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import comimp_nb as ci
from comimp_nb.impute import AutoImputer, GaussianImputer


def correlated(rows, columns, seed=0, factors=3, noise=0.5):
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, columns))
    return 10 + signal + noise * rng.normal(size=(rows, columns))


def with_gaps(truth, absent=True, scattered=0.0):
    X = truth.copy()
    rows, columns = X.shape
    if absent:
        X[: rows // 2, : columns // 4] = np.nan
        X[rows * 4 // 5 :, -(columns // 4) :] = np.nan
    X[np.random.default_rng(1).random(X.shape) < scattered] = np.nan
    return X


def error(filled, truth, X):
    return np.sqrt(np.mean(((filled - truth) / truth.std(axis=0))[np.isnan(X)] ** 2))


def plain_em(X, rounds=200):
    """Dempster, Laird and Rubin's EM, a row at a time."""
    mean, covariance = np.nanmean(X, axis=0), np.diag(np.nanvar(X, axis=0))
    for _ in range(rounds):
        filled, doubt = X.copy(), np.zeros_like(covariance)
        for row in filled:
            m = np.isnan(row)
            slopes = np.linalg.solve(covariance[~m][:, ~m], covariance[~m][:, m])
            row[m] = mean[m] + (row[~m] - mean[~m]) @ slopes
            doubt[np.ix_(m, m)] += covariance[m][:, m] - covariance[m][:, ~m] @ slopes
        mean, covariance = filled.mean(axis=0), np.cov(filled.T, bias=True) + doubt / len(X)
    return filled


def test_one_absent_block_is_least_squares():
    X = correlated(300, 6)
    X[:100, :2] = np.nan
    inputs = np.column_stack([X[:, 2:], np.ones(300)])
    expected = inputs[:100] @ np.linalg.lstsq(inputs[100:], X[100:, :2])[0]
    filled = GaussianImputer(ridge=1e-6).fit_transform(X)
    np.testing.assert_allclose(filled[:100, :2], expected, atol=1e-4)


def test_scattered_gaps_match_plain_em():
    X = with_gaps(correlated(200, 6), absent=False, scattered=0.2)
    filled = GaussianImputer(ridge=1e-6).fit_transform(X)
    np.testing.assert_allclose(filled, plain_em(X, 40), atol=0.05)


def test_the_dual_is_ridge_regression():
    X = correlated(40, 300)
    X[:10, :100] = np.nan
    imputer = GaussianImputer(ridge=30.0).fit(X)
    Z = (X - imputer.mean_) / imputer.scale_
    centre = Z[10:, 100:].mean(axis=0)
    inputs = Z[10:, 100:] - centre
    slopes = np.linalg.solve(inputs.T @ inputs + 30 * np.eye(200), inputs.T @ Z[10:, :100])
    filled = (imputer.transform(X) - imputer.mean_) / imputer.scale_
    np.testing.assert_allclose(filled[:10, :100], (Z[:10, 100:] - centre) @ slopes, atol=0.01)


@pytest.mark.parametrize("imputer", [GaussianImputer, AutoImputer])
@pytest.mark.parametrize("shape", [(1500, 12), (1500, 260), (90, 700)])
@pytest.mark.parametrize(("absent", "scattered"), [(True, 0), (False, 0.2), (True, 0.1)])
def test_every_regime_fills_well_and_the_same_row_by_row(imputer, shape, absent, scattered):
    truth = correlated(*shape)
    X = with_gaps(truth, absent, scattered)
    fitted = imputer().fit(X)
    filled = fitted.transform(X)
    assert error(filled, truth, X) < 0.55
    np.testing.assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    for row in (0, len(X) // 2, -1):
        np.testing.assert_allclose(fitted.transform(X[[row]])[0], filled[row], atol=1e-4)


@pytest.mark.parametrize("shape", [(1500, 12), (600, 160), (90, 700)])
def test_intervals_cover_in_every_regime(shape):
    truth = correlated(*shape)
    X = with_gaps(truth, scattered=0.1)
    low, high = ci.combine([pd.DataFrame(X).add_prefix("x")]).intervals(0.9)
    covered = (low.to_numpy() <= truth) & (truth <= high.to_numpy())
    assert 0.86 < covered[np.isnan(X)].mean() < 0.95


def test_many_wide_sources():
    truth = correlated(120, 900)
    lacks = np.random.default_rng(0).random((12, 900)) < 0.3
    X = np.where(np.repeat(lacks, 10, axis=0), np.nan, truth)
    assert error(GaussianImputer().fit_transform(X), truth, X) < 0.5


def test_wide_data_never_forms_a_square_matrix():
    X = with_gaps(correlated(40, 12_000), scattered=0.02)
    tracemalloc.start()
    GaussianImputer().fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000**2  # an eighth of that matrix


def test_a_column_that_few_rows_have_is_learnt_in_full():
    truth = correlated(60_000, 5, factors=1, noise=0.1)
    X = truth.copy()
    X[40:, 0] = np.nan
    assert error(GaussianImputer().fit_transform(X), truth, X) < 1.5 * 0.1 / truth[:, 0].std() + 0.1


def test_a_small_source_links_two_large_ones():
    rng = np.random.default_rng(0)
    link = rng.normal(size=6000)
    truth = np.column_stack([link, link + 0.2 * rng.normal(size=6000), rng.normal(size=6000)])
    X = truth.copy()
    X[:2950, 0] = X[3050:, 1] = np.nan
    assert error(GaussianImputer().fit_transform(X), truth, X) < 0.3


def test_columns_never_seen_together_are_linked_only_through_the_others():
    X = correlated(400, 4, factors=1)
    X[:200, 0] = X[200:, 1] = np.nan
    slopes = GaussianImputer().fit(X).coefficients(0, np.array([False, True, True, True]))
    assert abs(slopes[1]) < 1e-8 < np.abs(slopes[2:]).min()


@pytest.mark.parametrize("imputer", [GaussianImputer, AutoImputer])
def test_awkward_columns_are_ordinary_input(imputer):
    rng = np.random.default_rng(0)
    base = rng.normal(size=300)
    almost_constant = 0.3 + rng.choice([0, 2**-54], size=300)
    truth = np.column_stack(
        [base, 2 * base, 1e9 + base, 1e-9 * base, np.full(300, 7.0), almost_constant, np.exp(base)]
    )
    X = np.column_stack([with_gaps(truth, False, 0.15), np.full((300, 2), np.nan)])
    X[0, -1] = 5.0
    filled = imputer().fit_transform(X)
    assert np.isfinite(filled).all()
    clued = ~np.isnan(X[:, :4]).all(axis=1)
    np.testing.assert_allclose(filled[clued, :3], truth[clued, :3], atol=0.05, rtol=0)
    np.testing.assert_allclose(filled[:, 4:6], truth[:, 4:6])
    np.testing.assert_allclose(filled[:, -1], 5.0, atol=1e-6)


@pytest.mark.parametrize("shape", [(3000, 5), (240, 400)])
def test_a_column_that_was_constant_in_training_does_not_upset_a_new_row(shape):
    X = with_gaps(correlated(*shape))
    X[:, 2 * shape[1] // 5] = 0.1
    imputer = GaussianImputer().fit(X)
    new = X[:1].copy()
    new[0, 2 * shape[1] // 5] = 0.2
    np.testing.assert_allclose(imputer.transform(new)[0, 0], imputer.transform(X[:1])[0, 0], 1e-6)


@pytest.mark.parametrize(("rows", "absent"), [(600, True), (600, False), (30_000, True)])
def test_auto_follows_a_curve_that_a_line_cannot(rows, absent):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(rows, 6))
    truth[:, 0] = truth[:, 1] ** 2 + np.abs(truth[:, 2]) + 0.1 * truth[:, 0]
    X = truth.copy()
    X[: rows // 3 if absent else rows // 10, 0] = np.nan
    if not absent:
        X[:, 1:][rng.random((rows, 5)) < 0.03] = np.nan
    curved, straight = (
        error(imputer().fit_transform(X)[:, :1], truth[:, :1], X[:, :1])
        for imputer in (AutoImputer, GaussianImputer)
    )
    assert curved < 0.6 * straight


def test_auto_costs_nothing_where_there_is_no_curve():
    truth = correlated(800, 10)
    X = with_gaps(truth, scattered=0.1)
    auto, plain = (error(i().fit_transform(X), truth, X) for i in (AutoImputer, GaussianImputer))
    assert auto < 1.02 * plain


def test_draws_keep_the_covariance_that_fills_lose():
    truth = correlated(6000, 8, noise=1.5)
    X = with_gaps(truth, scattered=0.1)
    drawn = X.copy()
    GaussianImputer().fit(X).draw(drawn, np.random.default_rng(0))
    np.testing.assert_allclose(np.corrcoef(drawn.T), np.corrcoef(truth.T), atol=0.07)
    np.testing.assert_allclose(drawn.std(axis=0), truth.std(axis=0), rtol=0.05)
    np.testing.assert_array_equal(drawn[~np.isnan(X)], X[~np.isnan(X)])


def test_threads_and_row_order_do_not_change_the_fills():
    X = with_gaps(correlated(40_000, 16), scattered=0.02)
    with threadpool_limits(1):
        alone = GaussianImputer().fit_transform(X)
    with threadpool_limits(2):
        together = GaussianImputer().fit_transform(X)
    np.testing.assert_allclose(together, alone, atol=1e-9)
    order = np.random.default_rng(0).permutation(len(X))
    np.testing.assert_allclose(GaussianImputer().fit_transform(X[order]), alone[order], atol=1e-3)


@pytest.mark.parametrize("shape", [(200, 10), (40, 300)])
def test_noisier_columns_get_a_larger_ridge(shape):
    clear, noisy = (with_gaps(correlated(*shape, noise=noise)) for noise in (0.05, 10))
    assert GaussianImputer().fit(clear).ridge_ < GaussianImputer().fit(noisy).ridge_


@pytest.mark.parametrize("ridge", ["auto", 1e-9])
@pytest.mark.parametrize("scattered", [0, 0.05])
def test_single_precision_is_enough_for_wide_rows_without_noise(ridge, scattered):
    truth = correlated(400, 900, factors=1, noise=0)
    X = with_gaps(truth, scattered=scattered)
    fitted = GaussianImputer(ridge).fit(X)
    filled = fitted.transform(X)
    assert error(filled, truth, X) < 0.15
    np.testing.assert_allclose(fitted.transform(X[:1])[0], filled[0], atol=1e-7)


@pytest.mark.parametrize("ridge", [0, -1.0, "big"])
def test_a_bad_ridge_is_refused(ridge):
    with pytest.raises(ci.ComImpError, match="ridge"):
        GaussianImputer(ridge).fit(correlated(10, 3))


def test_many_complete_unrelated_columns_do_not_set_the_ridge():
    rng = np.random.default_rng(0)
    inputs = np.linalg.qr(rng.normal(size=(200, 80)))[0]
    truth = np.column_stack([inputs, inputs[:, :3].sum(axis=1) + 0.005 * rng.normal(size=200)])
    X = truth.copy()
    X[:40, -1] = np.nan
    assert error(GaussianImputer().fit_transform(X), truth, X) < 0.15
