import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import comimp_nb as ci
from comimp_nb import progress


def merge(recipe="", **sources):
    return ci.combine(sources, target="y", recipe=ci.Recipe.from_toml(recipe))


@pytest.fixture
def alike(cohort):
    return merge(a=cohort(80), b=cohort(150).drop(columns="x3"))


@pytest.mark.parametrize("metric", [None, "rmse", "neg_mean_absolute_error", "r2"])
def test_a_real_gain_is_found_and_is_positive_in_any_metric(cohort, metric):
    small, large = (cohort(rows, columns=30, numeric=True) for rows in (50, 500))
    found = merge(a=small, b=large.drop(columns="x9")).evaluate(LinearRegression(), metric)
    assert list(found.table) == ["alone", "shared", "combined", "gain", "low", "high", "verdict"]
    assert list(found.table.index) == ["a", "b"]
    row = found.table.loc["a"]
    assert 0 < row.low < row.gain < row.high
    assert row.gain == pytest.approx(abs(row.alone - row.combined))
    assert row.verdict == "better"
    assert found.sentences["a"].startswith("Combining helps 'a'")


def test_shared_columns_lose_what_only_some_sources_have(cohort):
    table = merge(a=cohort(200), b=cohort(200).drop(columns="x0")).evaluate().table
    assert table.shared["a"] > 1.2 * table.combined["a"]


def test_copies_share_a_fold_and_give_no_gain(cohort):
    rows = cohort(300, effect=0)
    merged = merge(a=rows, b=rows.drop(columns="x3"))
    assert any({"a", "b"} <= set(f.sources) and "300" in f.message for f in merged.findings)
    found = merged.evaluate(KNeighborsClassifier(1), "accuracy")
    assert (found.table.combined < 0.6).all()
    assert "better" not in set(found.table.verdict)
    assert "kept in one fold" in found.method


def test_rows_of_one_person_share_a_fold(cohort):
    people = cohort(60, effect=0).assign(person=np.arange(60)).loc[np.arange(240) // 4]
    people[["x0", "x1", "x2", "x3"]] += np.random.default_rng(1).normal(0, 0.01, (240, 4))
    merged = merge('column.person.role = "group"', a=people, b=cohort(50, effect=0))
    assert merged.evaluate(KNeighborsClassifier(1), "accuracy").table.alone["a"] < 0.7


class RecordingImputer(SimpleImputer):
    shapes: list[tuple[int, int]] = []  # noqa: RUF012

    def fit(self, X, y=None):
        assert y is None
        self.shapes.append(X.shape)
        return super().fit(X)


def test_the_imputer_is_fitted_once_in_each_fold_without_the_target(cohort):
    sources = {"a": cohort(60, effect=0.2), "b": cohort(140, effect=0.2).drop(columns="x0")}
    merged = ci.combine(sources, target="y", imputer=RecordingImputer())
    RecordingImputer.shapes.clear()
    merged.evaluate()
    assert RecordingImputer.shapes == [(160, 4)] * 5


def test_the_method_names_the_imputer_that_the_folds_really_used(alike):
    usual, mean = alike.evaluate(), alike.evaluate(imputer="mean")
    assert "The gaussian imputer" in usual.method
    assert "The mean imputer" in mean.method
    assert usual.table.alone.equals(mean.table.alone)
    assert not usual.table.combined.equals(mean.table.combined)


def test_a_target_that_is_a_sum_of_features_is_doubted(cohort):
    a, b = (cohort(60).assign(y=lambda t: t.x0 + t.x1 + t.x2) for _ in range(2))
    assert "give the target away" in merge(a=a, b=b).evaluate().sentences["a"]


def test_rows_without_the_target_help_the_fill_and_are_not_scored(cohort):
    a = cohort(200, numeric=True)
    a.loc[60:, "y"] = np.nan
    sources = {"a": a, "b": cohort(40, numeric=True), "c": cohort(60).drop(columns=["y", "x0"])}
    merged = ci.combine(sources, target="y", imputer=RecordingImputer())
    RecordingImputer.shapes.clear()
    found = merged.evaluate(Ridge())
    assert RecordingImputer.shapes == [(240, 4)] * 5
    assert found.rows == {"a": 60, "b": 40, "c": 0}
    assert found.table.combined["a"] < 1.5
    assert "no row with the target" in found.sentences["c"]


@pytest.mark.parametrize("model", [None, DecisionTreeClassifier(min_samples_leaf=10)])
def test_gaps_that_reveal_the_source_are_no_gain(cohort, model):
    merged = merge(a=cohort(400, 0, base=-3).drop(columns="x3"), b=cohort(400, 0))
    table = merged.evaluate(model, "auc").table
    assert "better" not in set(table.verdict)
    assert (table.combined < 0.65).all()


def test_overfitting_noise_less_badly_is_no_gain(cohort):
    noise = (cohort(rows, 0, columns=30, numeric=True) for rows in (50, 500))
    found = merge(**dict(zip("ab", noise, strict=True))).evaluate(LinearRegression())
    assert found.table.gain["a"] > 0.5
    assert found.table.verdict["a"] == "unclear"
    assert "no features" in found.sentences["a"]


@pytest.mark.parametrize("linear", [False, True])
def test_a_reversed_source_is_named(cohort, logistic, linear):
    merged = merge(a=cohort(100), friend=cohort(100), foe=cohort(1000, -1).drop(columns="x3"))
    found = merged.evaluate(logistic if linear else None)
    assert found.table.verdict["a"] == "worse"
    assert "harm comes from 'foe';" in found.sentences["a"]
    assert "check how the target is coded" in found.sentences["a"]
    assert found.ways.pooled["a"] < 1.05 * found.ways.alone["a"]
    pd.testing.assert_frame_equal(found.weights, merged.fit(logistic if linear else None).weights_)


def test_a_loss_beside_a_reversed_source_is_worse_though_the_scores_are_noisy(cohort):
    merged = merge(a=cohort(100), b=cohort(2000, -1).drop(columns="x3"))
    tables = [merged.evaluate(DecisionTreeClassifier(), seed=seed).table for seed in range(8)]
    found = pd.concat(tables).loc["a"].query("gain < -0.03 * alone")
    assert (found.high > 0).any()
    assert set(found.verdict) == {"worse"}


def test_a_few_rows_of_noise_are_not_taken_for_a_reversal(cohort):
    a = cohort(600)
    said = [merge(a=a, b=cohort(20, 0)).evaluate(folds=2).sentences["a"] for _ in range(12)]
    assert not any("opposite" in sentence for sentence in said)


def test_a_better_mean_is_no_gain(cohort):
    """A small source's mean is noisy, so any pooling improves on it when features are useless."""
    said = [
        merge(a=cohort(40, 0, numeric=True), b=cohort(400, 0, numeric=True)).evaluate().table
        for _ in range(30)
    ]
    assert "better" not in set(pd.concat(said).verdict)


def test_pairs_and_sources_left_out_come_on_request(cohort, alike):
    assert alike.evaluate().pairs is None
    merged = merge(a=cohort(80), b=cohort(400), c=cohort(120, -1))
    found = merged.evaluate(metric="auc", pairs=True, left_out=True)
    assert len(found.pairs) == 6
    assert found.pairs.verdict["a", "c"] == "worse" != found.pairs.verdict["a", "b"]
    assert found.left_out.left_out["c"] < 0.3 < 0.7 < found.left_out.left_out["a"]
    assert "Left out entirely" in str(found)


def test_a_target_in_disguise_is_the_first_finding(cohort):
    a, b = (cohort(80, numeric=True).assign(place=lambda t: t.y.rank()) for _ in range(2))
    assert "place" in merge(a=a, b=b).findings[0].columns


@pytest.mark.parametrize("model", [None, make_pipeline(Ridge()), KNeighborsRegressor()])
def test_weights_count_in_training_and_in_scoring(cohort, model):
    def source():
        good, bad = cohort(150, numeric=True), cohort(150, -1, numeric=True)
        return pd.concat([good.assign(w=1000.0), bad.assign(w=0.1)])

    found = merge('column.w.role = "weight"', a=source(), b=source()).evaluate(model, "r2")
    assert found.weighted
    assert (found.table[["alone", "combined"]] > 0.5).all(axis=None)


def test_sources_that_cannot_be_judged_get_a_reason(cohort, logistic):
    found = merge(
        large=cohort(100),
        one=cohort(1),
        tiny=cohort(6),
        same=cohort(30).assign(y=1),
        rare=cohort(30).assign(y=[1] + [0] * 29),
    ).evaluate(logistic, left_out=True)
    assert found.table.low.notna().tolist() == [True, False, False, False, False]
    assert set(found.table.verdict[1:]) == {"unclear"}
    assert "1 row with" in found.sentences["one"]
    assert "6 rows" in found.sentences["tiny"]
    assert "all its rows have the same" in found.sentences["same"]
    assert "all but 1" in found.sentences["rare"]


def test_a_model_that_cannot_take_a_small_source_says_why(cohort):
    found = merge(a=cohort(20), b=cohort(100)).evaluate(KNeighborsClassifier(25))
    assert "n_neighbors" in found.sentences["a"]
    assert np.isfinite(found.table.low["b"])


@pytest.mark.parametrize("model", [None, LinearSVC(), LogisticRegression(class_weight={"mid": 2})])
def test_text_classes_with_one_seen_only_once(cohort, model):
    a, b = (cohort(90, numeric=True) for _ in range(2))
    for table in (a, b):
        table["y"] = pd.cut(table.y, [-99, -1, 1, 99], labels=["low", "mid", "top"]).astype(str)
    a.loc[0, "y"] = "odd"
    found = merge(a=a, b=b.drop(columns="x3")).evaluate(model)
    assert found.task == "multiclass"
    assert (found.table.combined < 0.8 * found.ways["no features"]).all()


def test_a_pipeline_may_pick_columns_by_name(cohort):
    a, b = (cohort(100).assign(x1=lambda t: np.where(t.x1 > 0, "up", "down")) for _ in range(2))
    columns = make_column_transformer(
        (StandardScaler(), ["x0", "x2"]), (OneHotEncoder(), ["x1"]), remainder="passthrough"
    )
    merged = merge(a=a, b=b.drop(columns="x2"))
    model = make_pipeline(columns, LogisticRegression())
    assert (merged.evaluate(model, "auc").table[["alone", "combined"]] > 0.7).all(axis=None)
    assert np.mean(merged.fit(model).predict(a, source="a") == a.y) > 0.7


def test_a_pipeline_may_name_the_source_column(cohort):
    merged = merge(a=cohort(60, numeric=True, base=5), b=cohort(60, numeric=True, base=-5))
    columns = make_column_transformer(("passthrough", ["x0", "x1"]), (OneHotEncoder(), ["source"]))
    model = make_pipeline(columns, Ridge())
    assert (merged.evaluate(model, "r2").table[["alone", "combined"]] > 0.4).all(axis=None)
    assert abs(merged.fit(model).predict(cohort(50)).mean()) < 1


def test_reduction_is_refitted_in_the_folds(cohort):
    a, b = cohort(80, columns=40), cohort(80, columns=40)
    b = b.rename(columns={f"x{j}": f"gene{j}" for j in range(4, 40)})
    table = ci.combine({"a": a, "b": b}, target="y", reduce=3).evaluate(metric="auc").table
    assert (table.combined > 0.75).all()


def test_the_seed_decides_and_the_model_is_untouched(alike):
    model = DecisionTreeClassifier(max_features=1)
    first, again, other = (alike.evaluate(model, seed=s, repeats=2).table for s in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert model.random_state is None
    assert not hasattr(model, "tree_")


def test_folds_run_on_dask_and_report_progress(alike):
    distributed = pytest.importorskip("distributed")
    expected, seen = alike.evaluate().table, []

    def display(items, label, total):
        seen.append((label, total))
        return items

    client = distributed.Client(processes=False, n_workers=2, dashboard_address=None)
    with client, joblib.parallel_config(backend="dask"), progress.shown(display):
        pd.testing.assert_frame_equal(alike.evaluate().table, expected)
    assert ("Folds", 5) in seen


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"model": LogisticRegression(), "metric": "mse"}, "does not suit"),
        ({"model": LogisticRegression}, "not its class"),
        ({"model": StandardScaler()}, "classifier or regressor"),
        ({"model": LogisticRegression(C=-1)}, "failed on the combined table"),
        ({"folds": 1}, "at least 2"),
        ({"n_jobs": 0}, "number of workers"),
    ],
)
def test_bad_options_are_named(alike, options, message):
    with pytest.raises(ci.ComImpError, match=message):
        alike.evaluate(**options)


def test_bad_targets_are_named(cohort):
    amounts = {"a": cohort(40, numeric=True), "b": cohort(40, numeric=True)}
    with pytest.raises(ci.ComImpError, match="no target"):
        ci.combine(amounts).evaluate()
    with pytest.raises(ci.ComImpError, match="Use a regressor"):
        merge(**amounts).evaluate(LogisticRegression())
    with pytest.raises(ci.ComImpError, match="one value"):
        merge(a=cohort(20).assign(y=1), b=cohort(20).assign(y=1)).evaluate()


def test_it_is_drawn_with_the_users_text_as_text(cohort):
    name = "<img src=x> $\\oops$"
    found = merge(**{name: cohort(60), "b": cohort(60), "c": cohort(5)}).evaluate(pairs=True)
    page = found._repr_html_()
    assert "<img" not in page
    assert "&lt;img src=x&gt;" in page
    assert "<svg" in page
    (axes,) = found.plot().axes
    assert [text.get_text() for text in axes.texts] == [*found.table.verdict[:2], "no verdict"]
    assert axes.collections[0].get_segments()[1][:, 0] == pytest.approx(found.table.iloc[1, 4:6])


def test_a_lone_source_is_scored_but_gets_no_verdict(cohort):
    found = merge(a=cohort(80)).evaluate()
    assert found.table.loc["a", "alone"] < 0.25 and "only source" in found.sentences["a"]


def test_a_target_of_names_is_refused(cohort):
    named = {s: cohort(30).assign(y=[f"{s}{'x' * n}" for n in range(30)]) for s in "ab"}
    with pytest.raises(ci.ComImpError, match="60 different values in 60 rows"):
        merge(**named).evaluate()


def test_one_row_of_a_rare_class_does_not_turn_calibration_off(cohort):
    a, b = cohort(80), cohort(150)
    model = SVC(C=0.01)  # its raw scores make poor probabilities
    b.loc[0, "y"] = 2
    scores = merge(a=a, b=b).evaluate(model).table.loc["a"]
    assert scores["combined"] < 1.1 * scores["alone"]


def test_a_models_warning_is_given_once(alike):
    with pytest.warns(ConvergenceWarning) as caught:
        alike.evaluate(LogisticRegression(max_iter=1))
    assert len(caught) == 1
