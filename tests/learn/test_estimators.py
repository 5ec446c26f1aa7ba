import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression, Ridge, SGDRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import comimp_nb as ci

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture
def stack(cohort):
    """Two sources whose levels differ so much that only a model told the source does well."""
    a = cohort(90, numeric=True, base=5).drop(columns="x2")
    b = cohort(90, numeric=True, base=-5).drop(columns="x3")
    table = pd.concat([a.assign(site="a"), b.assign(site="b")], ignore_index=True)
    return table, table.pop("y")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        ci.PooledClassifier(),
        ci.PooledRegressor(),
        ci.PooledClassifier(LogisticRegression()),
        ci.Transfer(GaussianNB()),
    ],
    ids=repr,
)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


def test_the_source_as_a_column_in_a_pipeline(stack):
    model = make_pipeline(FunctionTransformer(), ci.PooledRegressor(Ridge(), source_column="site"))
    assert cross_val_score(model, *stack, cv=FOLDS).min() > 0.9


def test_the_source_as_routed_metadata(stack):
    X, y = stack
    params = {"source": X.pop("site")}
    with sklearn.config_context(enable_metadata_routing=True):
        model = ci.PooledRegressor().set_fit_request(source=True).set_score_request(source=True)
        assert cross_val_score(model, X, y, cv=FOLDS, params=params).min() > 0.9


def test_every_way_to_give_the_source_agrees(stack):
    X, y = stack
    named = X.rename(columns={"site": "source"})
    site = X.pop("site")
    coded = np.column_stack([X, site == "b"])
    expected = ci.PooledRegressor().fit(X, y, source=site).predict(X, source=site)
    assert np.allclose(ci.PooledRegressor().fit(named, y).predict(named), expected)
    assert np.allclose(ci.PooledRegressor(source_column=-1).fit(coded, y).predict(coded), expected)
    assert np.allclose(ci.PooledRegressor().fit(X, y).predict(X), expected)


@pytest.mark.parametrize("labels", [[False, True], ["no", "yes"], [-1, 7], [1.0, 2.0]])
def test_any_labels_with_gaps_and_text_columns(cohort, labels):
    X = cohort(120).assign(x1=lambda t: np.where(t.x1 > 0, "up", None))
    y = X.pop("y").map(dict(enumerate(labels))).astype(object).mask(np.arange(120) % 5 == 0)
    model = ci.PooledClassifier().fit(X, y, source=np.arange(120) % 2)
    assert model.classes_.tolist() == labels
    assert np.mean(model.predict(X, source=0) == y) > 0.55


def test_bad_sources_are_named(stack):
    with pytest.raises(ci.ComImpError, match="Did you mean 'site'"):
        ci.PooledRegressor(source_column="sites").fit(*stack)
    with pytest.raises(ci.ComImpError, match="one for each row"):
        ci.PooledRegressor().fit(*stack, source=["a", "b"])
    with pytest.raises(ci.ComImpError, match="needs a classifier"):
        ci.PooledClassifier(Ridge()).fit(stack[0], stack[1] > 0)


def test_fine_tuning_learns_what_sets_a_source_apart(stack):
    X, y = stack
    X = X[["x0", "x1", "site"]]
    tuned, plain = (
        ci.Transfer(SGDRegressor(), epochs=epochs, source_column="site").fit(X, y)
        for epochs in (20, 0)
    )
    assert plain.score(X, y) < 0.3 < 0.9 < tuned.score(X, y)
    assert np.allclose(tuned.predict(X, source="elsewhere"), plain.predict(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("early", [False, True])
def test_a_network_is_transferred_to_raw_rows(cohort, early):
    a, one_class = cohort(200), cohort(15).assign(y=1)
    merged = ci.combine({"a": a, "b": cohort(200).drop(columns="x3"), "c": one_class}, target="y")
    network = MLPClassifier((8,), learning_rate_init=0.02, max_iter=40, early_stopping=early)
    predictor = merged.fit(ci.Transfer(network))
    assert np.mean(predictor.predict(a, source="a") == a.y) > 0.75
    assert (
        predictor.predict_proba(a, "c")[:, 1].mean() > predictor.predict_proba(a, "a")[:, 1].mean()
    )


def test_a_verdict_on_transfer_includes_the_fine_tuning(cohort):
    merged = ci.combine(
        {"a": cohort(100, numeric=True), "b": cohort(200, -1, numeric=True)}, target="y"
    )
    tuned = merged.evaluate(ci.Transfer(SGDRegressor()), "r2", folds=2).table
    assert tuned.combined["a"] > 0.4 > merged.evaluate(SGDRegressor(), "r2").table.combined["a"]


def test_transfer_needs_partial_fit(stack):
    with pytest.raises(ci.ComImpError, match="partial_fit"):
        ci.Transfer(Ridge()).fit(*stack)
