"""PCAI, and PIC, which is built on it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_classifier, is_regressor
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import comimp_nb as ci


def table(rows=120, complete=20):
    """Complete columns, then five with gaps; the truth; and a numeric target."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(rows, 3))
    truth = factors @ rng.normal(size=(3, complete + 5))
    truth = 7 + 3 * (truth + 0.3 * rng.normal(size=truth.shape))
    X = truth.copy()
    X[:, complete:][rng.random((rows, 5)) < 0.2] = np.nan
    return X, truth, factors[:, 0]


def plain_pcai(train, test, complete):
    """Algorithms 1 and 2: components and imputed columns of both parts, and the scaler."""
    scaler = StandardScaler().fit(train)
    parts = [scaler.transform(part) for part in (train, test)]
    pca = PCA(0.95).fit(parts[0][:, :complete])
    parts = [np.hstack([pca.transform(part[:, :complete]), part[:, complete:]]) for part in parts]
    imputer = KNNImputer().fit(parts[0])
    return [imputer.transform(part) for part in parts], scaler


@pytest.mark.parametrize("form", ["auto", 1, 2])
@pytest.mark.parametrize("complete", [20, 150])
def test_pcai_follows_algorithm_1_in_either_form(complete, form):
    X, _, _ = table(complete=complete)
    (filled, _), scaler = plain_pcai(X, X, complete)
    expected = filled[:, -5:] * scaler.scale_[-5:] + scaler.mean_[-5:]
    pcai = ci.PCAI(KNNImputer(), form=form)
    assert_allclose(pcai.fit_transform(X), np.hstack([X[:, :complete], expected]))
    assert pcai.loadings_.shape == (filled.shape[1] - 5, complete)
    assert pcai.explained_variance_ratio_.sum() >= 0.95


@pytest.mark.parametrize("name", ci.impute.IMPUTERS)
def test_with_nothing_to_reduce_a_name_is_direct_imputation(name):
    X = table(40)[0][:, -3:]
    assert_allclose(ci.PCAI(name).fit_transform(X), ci.ComImp(name).fit_transform(X))


@pytest.mark.parametrize("imputer", [KNNImputer(), ci.impute.SoftImputer()], ids=repr)
def test_with_nothing_to_reduce_an_estimator_gives_its_own_fills(imputer):
    X = table()[0][:, -5:]
    assert_allclose(ci.PCAI(imputer).fit_transform(X), imputer.fit_transform(X))


def test_categories_with_gaps_are_filled_with_their_levels():
    X, _, y = table()
    grade = pd.cut(pd.Series(y), [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"])
    hidden = np.arange(len(X)) % 4 == 0
    frame = pd.DataFrame(X).add_prefix("c").assign(grade=grade.mask(hidden), big=y > 0)
    filled = ci.PCAI("knn").fit_transform(frame)
    assert filled.dtypes.equals(frame.dtypes)
    assert (filled.grade == grade)[hidden].mean() > 0.7
    assert ci.PIC(Ridge(), reduce_missing=True).fit(frame, y).score(frame, y) > 0.9


def test_new_rows_may_have_gaps_in_columns_that_were_complete():
    X, truth, _ = table()
    new = X[80:].copy()
    new[:, :3] = np.nan
    filled = ci.PCAI().fit(X[:80]).transform(new)
    assert np.abs(filled - truth[80:])[:, :3].mean() < 0.4 * truth[:, :3].std(axis=0).mean()


@pytest.mark.parametrize("reduce_missing", [False, True])
@pytest.mark.parametrize("model", [LogisticRegression(tol=1e-10), Ridge()], ids=repr)
def test_pic_follows_algorithm_2(model, reduce_missing):
    X, _, y = table()
    y = np.where(y > 0, "yes", "no") if is_classifier(model) else y
    parts, _ = plain_pcai(X[:80], X[80:], 20)
    if reduce_missing:
        pca = make_pipeline(StandardScaler(), PCA(0.95)).fit(parts[0][:, -5:])
        parts = [np.hstack([part[:, :-5], pca.transform(part[:, -5:])]) for part in parts]
    pic = ci.PIC(model, KNNImputer(), reduce_missing=reduce_missing).fit(X[:80], y[:80])
    method = "predict_proba" if is_classifier(model) else "predict"
    expected = getattr(model.fit(parts[0], y[:80]), method)(parts[1])
    assert_allclose(getattr(pic, method)(X[80:]), expected, atol=1e-6)
    assert (is_classifier(pic), is_regressor(pic)) == (is_classifier(model), is_regressor(model))


def test_pic_can_be_tuned():
    X, _, y = table()
    search = GridSearchCV(ci.PIC(Ridge(), "mean"), {"model__alpha": [1, 1e6]}, cv=2).fit(X, y)
    assert search.best_params_ == {"model__alpha": 1}
    assert_array_equal(search.predict(X), search.best_estimator_.predict(X))


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (ci.PCAI(form=3), "PCA form 3"),
        (ci.PCAI(reduce=None), "share of the variance"),
        (ci.PCAI("nice"), "Did you mean 'mice'"),
        (ci.PIC("knn"), "scikit-learn model"),
    ],
    ids=repr,
)
def test_bad_settings_are_named(estimator, words):
    X, _, y = table()
    with pytest.raises(ci.ComImpError, match=words):
        estimator.fit(X, y > 0)
