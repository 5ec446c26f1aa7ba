import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import comimp_nb as ci
from comimp_nb.errors import ComImpWarning


@pytest.fixture
def sites(cohort):
    def site(rows, base, column, factor):
        table = cohort(rows, base=base)
        table[column] = (75 + 10 * table.pop("x0")) * factor
        return table.assign(y=np.where(table.y, "ill", "well"))

    return {
        "clinic": site(200, -1, "weight (kg)", 1),
        "trial": site(200, 1, "Weight [lb]", 2.2046).drop(columns="x3"),
    }


def test_it_predicts_raw_rows_in_each_sources_own_units(sites, tmp_path):
    merged = ci.combine(sites, target="y")
    joblib.dump(merged.fit(), tmp_path / "model")
    predictor = joblib.load(tmp_path / "model")
    assert list(predictor.classes_) == ["ill", "well"]
    assert np.allclose(predictor.weights_.sum(axis=1), 1)
    each = [predictor.predict_proba(rows, source=name) for name, rows in sites.items()]
    for risk, (name, rows) in zip(each, sites.items(), strict=True):
        assert risk[:, 0].mean() == pytest.approx((rows.y == "ill").mean(), abs=0.04)
        assert np.mean(predictor.predict(rows.drop(columns="y"), source=name) == rows.y) > 0.75
        assert np.allclose(predictor.predict_proba(rows.iloc[3].to_dict(), source=name), risk[3])
    stack = pd.concat(sites.values())
    assert np.allclose(predictor.predict_proba(stack, source=merged.source), np.vstack(each))
    assert np.allclose(predictor.predict_proba(merged.stacked), np.vstack(each))
    assert predictor.predict_proba(sites["trial"][:0], source="trial").shape == (0, 2)


def test_a_new_source_is_served_and_a_typo_is_not(cohort):
    predictor = ci.combine({"clinic 1": cohort(200), "clinic 2": cohort(200)}, target="y").fit()
    rows = cohort(300).drop(columns="x3")
    with pytest.warns(ComImpWarning):
        risk = predictor.predict_proba(rows)
        assert np.array_equal(predictor.predict_proba(rows, source="clinic 3"), risk)
    assert roc_auc_score(rows.y, risk[:, 1]) > 0.8
    with pytest.raises(ci.ComImpError, match="None of the columns"):
        predictor.predict(pd.DataFrame({"price": [1], "y": [0]}), source="clinic 1")
    with pytest.raises(ci.ComImpError, match="Did you mean 'clinic 1'"):
        predictor.predict(rows, source="clinik 1")
    with pytest.raises(ci.ComImpError, match="Did you mean 'gbsg'"):
        ci.combine({"gbsg": cohort(20), "b": cohort(20)}, target="y").fit().predict(rows, "gbgs")


@pytest.mark.parametrize("linear", [False, True])
def test_a_reversed_source_does_no_harm(cohort, logistic, linear):
    a, test, model = cohort(100), cohort(2000), logistic if linear else None
    predictor = ci.combine({"a": a, "b": cohort(2000, -1)}, target="y").fit(model)
    y = test.pop("y")
    alone = ci.PooledClassifier(model).fit(a[test.columns], a.y).predict_proba(test)
    pooled = predictor.predict_proba(test, source="a")
    assert roc_auc_score(y, pooled[:, 1]) > roc_auc_score(y, alone[:, 1]) - 0.01
    assert predictor.weights_.alone["a"] > 0.8


def test_a_small_source_gains(cohort):
    a, b, test = (cohort(rows, columns=15, numeric=True) for rows in (25, 500, 1000))
    b = b.assign(y=b.y + 3).drop(columns="x7")
    predictor = ci.combine({"a": a, "b": b}, target="y").fit(Ridge())
    y = test.pop("y")
    alone = Ridge().fit(a[test.columns], a.y).predict(test)
    assert np.mean((predictor.predict(test, "a") - y) ** 2) < 0.8 * np.mean((alone - y) ** 2)
    with pytest.raises(ci.ComImpError, match="numbers, not classes"):
        predictor.predict_proba(test, "a")


def test_readings_that_all_run_high_in_one_source_do_not_stop_the_gain(cohort):
    a, b = cohort(40, numeric=True), cohort(600, numeric=True)
    a[["x0", "x1", "x2"]] += [4, -4, 4]
    ways = ci.combine({"a": a, "b": b}, target="y").evaluate(KNeighborsRegressor()).ways.loc["a"]
    assert ways.centred < 0.8 * min(ways.alone, ways.combined)


def test_a_tree_gains_from_sums_of_the_columns(cohort):
    a, b = cohort(60, numeric=True), cohort(300, numeric=True)
    merged = ci.combine({"a": a, "b": b}, target="y")
    ways = merged.evaluate(DecisionTreeRegressor(min_samples_leaf=15)).ways
    assert (ways.summaries < 0.7 * ways.combined).all()
    assert (ways.pooled < 0.8 * ways.combined).all()


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_handful_of_rows_still_gives_probabilities(cohort, logistic, rows):
    a, b = cohort(rows).assign(y=0), cohort(rows).assign(y=1).drop(columns="x3")
    risk = ci.combine({"a": a, "b": b}, target="y").fit(logistic).predict_proba(cohort(9), "a")
    assert np.allclose(risk.sum(axis=1), 1)


def test_counts_at_very_different_levels_are_pooled_and_stay_positive(cohort):
    a, b = (cohort(80, 0.3, base, numeric=True).assign(y=lambda t: np.exp(t.y)) for base in (0, 3))
    predictor = ci.combine({"a": a, "b": b}, target="y").fit(PoissonRegressor())
    assert (predictor.weights_.centred > 0).all()
    assert (predictor.predict(a, "a") > 0).all()
    assert predictor.predict(a, "a").mean() == pytest.approx(a.y.mean(), rel=0.2)


def test_a_way_that_the_model_cannot_take_gets_no_weight(cohort):
    a, b = cohort(80).abs(), cohort(80).abs()
    predictor = ci.combine({"a": a, "b": b}, target="y").fit(MultinomialNB())
    assert (predictor.weights_.summaries == 0).all()
    assert np.allclose(predictor.predict_proba(a, "a").sum(axis=1), 1)


def test_what_is_passed_on_does_not_hold_the_table(cohort):
    a, b = cohort(4000), cohort(4000).drop(columns="x3")
    merged = ci.combine({"a": a, "b": b}, target="y", imputer="gaussian")
    predictor, found = merged.fit(folds=2), merged.evaluate(folds=2)
    ordinary = a.x0[a.x0.abs() < 2].to_numpy()[:200]
    saved = pickle.dumps((predictor, found))
    assert not any(value.tobytes() in saved for value in ordinary)
    merged.evaluation = found
    text = merged.recipe.to_toml() + merged._repr_html_()
    assert not any(f"{value:.8f}"[:-1] in text for value in ordinary)
