import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import comimp_nb as ci


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    size = rng.normal(20, 5, 120)
    frame = pd.DataFrame(
        {
            "size": size,
            "nodes": pd.array(rng.poisson(size), dtype="Int64"),
            "large": pd.array(size > 20, dtype="boolean"),
            "grade": pd.cut(size, [-np.inf, 17, 23, np.inf], labels=["low", "mid", "high"]),
            "ward": np.where(size > 22, "east", "west"),
            "ratio": (size / 7).astype("float32"),
            "seen": pd.date_range("2020-01-01", periods=120),
        }
    )
    return frame.set_axis(range(1000, 1120))


def test_types_index_and_dates_come_through(mixed):
    gappy = mixed.copy()
    gappy.iloc[:30, 1:] = None
    filled = ci.ComImp().fit_transform(gappy)
    assert filled.dtypes.equals(mixed.dtypes)
    pd.testing.assert_frame_equal(filled.iloc[30:], mixed.iloc[30:])
    assert filled["seen"].isna().sum() == 30
    for name in ("large", "grade", "ward"):
        assert (filled[name] == mixed[name]).iloc[:30].mean() > 0.85


def test_it_is_the_transformer_that_combine_uses(mixed):
    table = mixed.drop(columns="seen")
    merged = ci.combine({"a": table.iloc[:50, :4], "b": table.iloc[50:, [0, 1, 4, 5]]})
    pd.testing.assert_frame_equal(
        ci.ComImp().fit_transform(merged.features), merged.X, check_dtype=False
    )


def test_pipeline_with_pandas_output(mixed):
    X = mixed[["size", "nodes", "ratio"]].astype(float)
    X.iloc[::3, 0] = np.nan
    pipeline = make_pipeline(ci.ComImp(), StandardScaler(), LogisticRegression())
    pipeline.set_output(transform="pandas")
    assert cross_val_score(pipeline, X, mixed["large"].astype(bool)).mean() > 0.9
    filled = pipeline[:1].fit_transform(X)
    assert filled.columns.equals(X.columns)
    assert filled.index.equals(X.index)


def test_a_new_level_is_reported_and_a_fraction_is_not_cut(mixed):
    fitted = ci.ComImp().fit(mixed)
    new = mixed.head(2).assign(ward=["north", "east"], nodes=[2.5, np.nan])
    with pytest.warns(UserWarning, match="north"):
        filled = fitted.transform(new)
    assert set(filled["ward"]) <= {"east", "west"}
    assert filled["nodes"].iloc[0] == 2.5


def test_a_passed_imputer_sees_raw_units_and_loses_no_column():
    X = np.array([[1.5, np.nan, 10.5], [np.nan, np.nan, 20.5], [9.5, np.nan, np.nan]])
    imputer = SimpleImputer(strategy="constant", fill_value=4.25, add_indicator=True)
    filled = ci.ComImp(imputer).fit_transform(X)
    np.testing.assert_array_equal(filled, [[1.5, 0, 10.5], [4.25, 0, 20.5], [9.5, 0, 10.5]])
    assert not hasattr(imputer, "statistics_")


def test_reduce_finds_the_blocks_without_source_labels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 2)) @ rng.normal(size=(2, 24)) + 0.1 * rng.normal(size=(90, 24))
    source = rng.permutation(np.repeat(["a", "b"], 45))
    X[source == "a", :10] = X[source == "b", 14:] = np.nan
    told, untold = ci.ComImp(reduce=2).fit(X, source=source), ci.ComImp(reduce=2).fit(X)
    np.testing.assert_allclose(told.transform(X), untold.transform(X))
    assert list(told.get_feature_names_out()[4:]) == ["b_pc1", "b_pc2", "a_pc1", "a_pc2"]
    assert told.loadings_.shape == (4, 20)
    assert told.explained_variance_ratio_[["a_pc1", "a_pc2"]].sum() > 0.9


def test_bad_input_is_named():
    with pytest.raises(ci.ComImpError, match=r"'dose'.*infinity"):
        ci.ComImp().fit(pd.DataFrame({"age": [1.0, 2.0], "dose": [np.inf, 1.0]}))
    with pytest.raises(ci.ComImpError, match="repeated"):
        ci.ComImp().fit(pd.DataFrame([[1.0, 2.0]], columns=["bp", "bp"]))
    with pytest.raises(ci.ComImpError, match="neither"):
        ci.ComImp(SimpleImputer).fit(np.eye(3))


def test_a_very_slow_imputer_says_so_before_it_starts():
    X = np.random.default_rng(0).normal(size=(3000, 3000))
    X[X > 1] = np.nan
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises(UserWarning, match="may take about"),
    ):
        ci.ComImp("forest").fit(X)
