import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_diabetes
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV

import comimp_nb as ci
from comimp_nb import progress


def plain_chain(X, regress, rounds, noise=None):
    """Start from the means; predict each column from the others in turn; repeat."""
    gaps = np.isnan(X)
    mean, scale = np.nanmean(X, axis=0), np.nanstd(X, axis=0)
    Z = np.where(gaps, 0, (X - mean) / scale)
    for _ in range(rounds):
        for j in range(X.shape[1]):
            if gaps[:, j].any():
                others, seen = np.delete(Z, j, axis=1), ~gaps[:, j]
                model = regress(others[seen], Z[seen, j])
                fills = np.clip(model.predict(others[~seen]), Z[seen, j].min(), Z[seen, j].max())
                if noise is not None:
                    spread = np.std(model.predict(others[seen]) - Z[seen, j])
                    fills = noise.normal(fills, spread)
                Z[~seen, j] = fills
    return Z * scale + mean


def ridge(X, y):
    return RidgeCV(np.logspace(-1.5, 2, 8) * len(y)).fit(X, y)


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(300, 1)) + 0.5 * rng.normal(size=(300, 4))) * [1, 10, 100, 1000]
    X[:60, 0] = X[60:100, 2] = np.nan
    return X


def test_mice_without_noise_equals_the_plain_chain(X):
    imputer = ci.impute.MiceImputer(max_iter=2, sample_posterior=False)
    assert_allclose(imputer.fit_transform(X), plain_chain(X, ridge, 2), rtol=1e-8)


def test_mice_gives_the_mean_of_many_plain_imputations(X):
    noise = np.random.default_rng(0)
    expected = np.mean([plain_chain(X, ridge, 2, noise) for _ in range(30)], axis=0)
    difference = (ci.impute.MiceImputer().fit_transform(X) - expected) / np.nanstd(X, axis=0)
    assert np.abs(difference[np.isnan(X)]).mean() < 0.12


def test_forest_without_noise_equals_the_plain_chain(X):
    imputer = ci.impute.ForestImputer(5, sample_posterior=False).fit(X)
    seed = np.random.RandomState(0).randint(2**31 - 1)
    forest = ExtraTreesRegressor(5, max_features=2, min_samples_leaf=3, random_state=seed)
    assert_allclose(imputer.transform(X), plain_chain(X, forest.fit, 2), rtol=1e-8)


@pytest.mark.parametrize("shape", [(200, 8), (30, 90)])
def test_columns_that_share_a_model_each_get_their_own_ridge(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(shape[0], 1)) + rng.normal(size=shape) * np.geomspace(9, 0.3, shape[1])
    X[:10, [0, 3, -1]] = np.nan
    filled = ci.impute.MiceImputer(sample_posterior=False).fit_transform(X)
    for j in (0, 3, -1):
        alone = np.column_stack([X[:, j], np.delete(X, [0, 3, -1], axis=1)])
        assert_allclose(filled[:, j], plain_chain(alone, ridge, 1)[:, 0], rtol=1e-6)


@pytest.mark.parametrize("imputer", [ci.impute.MiceImputer(), ci.impute.ForestImputer(5)], ids=repr)
def test_thousands_of_absent_columns_take_a_few_models(imputer):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(80, 2)) @ rng.normal(size=(2, 3000)) + rng.normal(0, 0.3, (80, 3000))
    X = truth.copy()
    X[:30, :1000] = X[50:, 2000:] = np.nan
    error = (imputer.fit_transform(X) - truth)[np.isnan(X)]
    assert error.std() < 0.6 * truth.std()
    assert imputer.seconds(80, 3000, 2000, patterns=2) < imputer.seconds(80, 3000, 2000) / 20


def test_the_one_predictor_among_thousands_is_found():
    truth = np.random.default_rng(0).normal(size=(300, 2000))
    truth[:, 0] = truth[:, 1234]
    X = truth.copy()
    X[:50, 0] = np.nan
    assert (ci.impute.MiceImputer().fit_transform(X) - truth)[:50, 0].std() < 0.2


def test_a_later_gap_in_a_complete_column_is_predicted(X):
    new = X[100:].copy()
    new[:, 1] = np.nan
    error = ci.impute.MiceImputer().fit(X).transform(new)[:, 1] - X[100:, 1]
    assert error.std() < 0.6 * X[:, 1].std()


def test_mice_does_not_diverge_on_whole_missing_columns():
    truth = load_diabetes().data
    X = truth.copy()
    X[:260, [0, 4, 7]] = X[260:400, [2, 5, 8]] = X[400:, [3, 6, 7]] = np.nan
    error = (ci.impute.MiceImputer(max_iter=10).fit_transform(X) - truth) / truth.std(axis=0)
    assert np.sqrt(np.mean(error[np.isnan(X)] ** 2)) < 0.9


def test_columns_that_are_missing_together_do_not_feed_each_other():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(600, 1)) + rng.normal(size=(600, 3))
    truth = np.hstack([truth, np.eye(3)[np.digitize(truth[:, 0] + truth[:, 1], [-1, 1])]])
    X = truth.copy()
    X[:400, 3:] = X[400:, 2] = np.nan
    filled = ci.impute.MiceImputer(max_iter=10).fit_transform(X)
    line = np.linalg.lstsq(X[:400, :2], X[:400, 2])[0]
    assert np.abs(filled[400:, 2] - X[400:, :2] @ line).mean() < 0.1


def test_a_table_too_wide_to_chain_is_refused_at_once():
    X = np.random.default_rng(0).normal(size=(40, 20_000))
    X[X > 1] = np.nan
    with pytest.raises(ci.ComImpError, match="PCAI"):
        ci.impute.ForestImputer(100_000).fit(X)


def test_each_model_is_a_step_that_can_be_cancelled(X):
    def display(items, label, total):
        if label != "Chained equations":
            yield from items
            return
        assert total == 2 * 4 + 2
        yield from list(items)[:3]
        raise KeyboardInterrupt

    with progress.shown(display), pytest.raises(KeyboardInterrupt):
        ci.impute.MiceImputer().fit(X)
