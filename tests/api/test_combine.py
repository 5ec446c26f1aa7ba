import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.impute import KNNImputer, SimpleImputer
from threadpoolctl import threadpool_info, threadpool_limits

import comimp_nb as ci


def cohort(rows=150, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.normal(55, 10, rows)
    return pd.DataFrame(
        {
            "patient_id": [f"P{seed}-{number:04}" for number in range(rows)],
            "age": age,
            "pressure": 80 + age + rng.normal(0, 4, rows),
            "nodes": rng.poisson(age.clip(1) / 3),
            "retired": age > 62,
            "band": np.array(["young", "middle", "old"])[np.digitize(age, [50, 60])],
            "visit": pd.date_range("2021-01-01", periods=rows),
            "relapse": (age + rng.normal(0, 8, rows) > 55).astype(int),
        }
    )


@pytest.fixture
def sources():
    return {
        "clinic": cohort().drop(columns=["pressure", "band"]),
        "trial": cohort(100, 1).drop(columns=["nodes", "retired", "visit"]),
    }


def test_the_papers_worked_example():
    first = {"height": [120, 150, 140, 135], "weight": [80, 70, 80, 85], "BSL": [80, 90, 85, 95]}
    second = {"weight": [90, 85, 92], "calo/meal": [100, 150, 170], "BSL": [100, 95, 82]}
    frames = [pd.DataFrame(table, dtype=float) for table in (first, second)]
    merged = ci.combine(frames, target="BSL", imputer="mean")
    assert merged.X["height"].tolist() == [120, 150, 140, 135, 136.25, 136.25, 136.25]
    assert merged.X["calo/meal"].tolist() == [140, 140, 140, 140, 100, 150, 170]
    assert merged.y.tolist() == [80, 90, 85, 95, 100, 95, 82]


def test_layout_types_and_record(sources):
    before = {name: frame.copy() for name, frame in sources.items()}
    merged = ci.combine(sources, target="relapse")
    features = ["age", "nodes", "retired", "pressure", "band"]
    assert list(merged.data) == ["source", "patient_id", "visit", *features, "relapse"]
    assert merged.X.dtypes.equals(cohort()[features].dtypes)
    assert merged.source.tolist() == ["clinic"] * 150 + ["trial"] * 100
    assert merged.filled.sum().tolist() == [0, 100, 100, 150, 150]
    assert merged.data["visit"].isna().sum() == 100
    assert np.isnan(merged.coverage.loc["clinic", "band"])
    for name, frame in sources.items():
        pd.testing.assert_frame_equal(frame, before[name])


def test_the_target_is_never_filled_and_never_used(sources):
    sources["trial"] = sources["trial"].drop(columns="relapse")
    merged = ci.combine(sources, target="relapse")
    assert merged.y.isna().sum() == 100
    sources["clinic"]["relapse"] = sources["clinic"]["relapse"].to_numpy()[::-1]
    pd.testing.assert_frame_equal(ci.combine(sources, target="relapse").X, merged.X)


@st.composite
def awkward_sources(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    share = draw(st.sampled_from([0, 0.1, 0.6]))
    sources = {}
    for name in "abc"[: draw(st.integers(1, 3))]:
        rows = draw(st.sampled_from([1, 2, 7, 60]))
        base = rng.normal(size=rows)
        frame = pd.DataFrame(
            {
                "plain": base,
                "twice": 2 * base,
                "skewed": np.exp(2 * base),
                "constant": 4.5,
                "count": pd.array(rng.poisson(np.exp(base)), dtype="Int64"),
                "flag": pd.array(base > 0, dtype="boolean"),
                "colour": pd.Categorical(rng.choice(["red", "green", "blue"], rows)),
            }
        )
        frame = frame.loc[:, rng.random(7) < 0.7]
        frame = frame.mask(rng.random(frame.shape) < share)
        sources[name] = frame.assign(shared=base + rng.normal(size=rows))
    return sources


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(awkward_sources(), st.sampled_from(["auto", "gaussian", "mean"]))
def test_observed_cells_stay_and_fills_are_valid_and_repeatable(sources, imputer):
    merged = ci.combine(sources, imputer=imputer, accept=True)
    given_ = pd.concat(sources.values(), ignore_index=True)
    for name, column in merged.X.items():
        seen = given_[name].notna()
        assert column[seen].tolist() == given_[name][seen].tolist()
        assert merged.filled[name].tolist() == (~seen & seen.any()).tolist()
        if not seen.any():
            assert column.isna().all()
        elif name in ("flag", "colour"):
            assert set(column) == set(given_[name][seen])
        else:
            assert column.between(given_[name].min(), given_[name].max()).all()
            assert name != "count" or column.dtype.kind == "i"
    again = ci.combine(sources, recipe=ci.Recipe.from_toml(merged.recipe.to_toml()))
    pd.testing.assert_frame_equal(again.data, merged.data)


def test_counts_stay_whole_and_codes_stay_codes():
    dose = np.arange(40.0)
    known = pd.DataFrame(
        {
            "dose": dose + 0.5,
            "falls": (dose // 2).astype(int),
            "region": np.where(dose > 19, 3.0, 1),
        }
    )
    merged = ci.combine({"a": known, "b": pd.DataFrame({"dose": [-4.5, 19.7, 20.3, 33.1]})})
    assert merged.X["falls"].iloc[40] == 0
    assert merged.X["falls"].dtype == "int64"
    assert set(merged.X["region"]) == {1, 3}


def test_an_exact_line_on_three_rows():
    frame = pd.DataFrame({"kg": [50.0, 60, 70, 80], "lb": [110, 132, np.nan, 176]})
    assert ci.combine([frame]).X.iloc[2, 1] == pytest.approx(154, abs=0.5)


def test_transform_repeats_the_merge_row_by_row_and_after_a_reload(sources):
    merged = pickle.loads(pickle.dumps(ci.combine(sources, target="relapse")))
    rows = sources["trial"].iloc[[7, 3], ::-1]
    expected = merged.X.iloc[[157, 153]].set_axis([7, 3])
    pd.testing.assert_frame_equal(merged.transform(rows, source="trial"), expected, atol=1e-9)
    pd.testing.assert_frame_equal(merged.transform(rows.iloc[0], "trial"), expected.iloc[:1])
    assert merged.transform(rows.iloc[:0], "trial").dtypes.equals(merged.X.dtypes)


def test_transform_reports_what_differs(sources):
    merged = ci.combine(sources, target="relapse")
    with pytest.warns(UserWarning, match="ancient|pressure") as caught:
        filled = merged.transform({"age": 80.0, "band": "ancient"}, source="trial")
    assert len(caught) == 2
    assert filled.loc[0, "band"] == "old"
    with pytest.raises(ci.ComImpError, match="Did you mean 'trial'"):
        merged.transform(sources["trial"], source="trail")


def test_editing_one_view_leaves_the_others(sources):
    merged = ci.combine(sources, target="relapse")
    age = merged.X.loc[0, "age"]
    merged.X.loc[0, "age"] = -1.0
    assert merged.data.loc[0, "age"] == merged.features.loc[0, "age"] == age


def test_a_recipe_does_not_pretend_to_hold_a_passed_imputer(sources):
    merged = ci.combine(sources, target="relapse", imputer=KNNImputer())
    with pytest.raises(ci.ComImpError, match="KNNImputer"):
        ci.combine(sources, recipe=merged.recipe)
    again = ci.combine(sources, recipe=merged.recipe, imputer=KNNImputer())
    pd.testing.assert_frame_equal(again.data, merged.data)


def test_files_of_one_name_are_told_apart_and_never_overwritten(sources, tmp_path):
    paths = [tmp_path / name / "data.csv" for name in sources]
    for path, frame in zip(paths, sources.values(), strict=True):
        path.parent.mkdir()
        frame.to_csv(path, index=False)
    merged = ci.combine(paths, target="relapse")
    assert list(merged.source.unique()) == ["clinic/data", "trial/data"]
    with pytest.raises(ci.ComImpError, match="input"):
        merged.save(paths[0])
    merged.save(tmp_path / "merged.parquet")
    pd.testing.assert_frame_equal(ci.read(tmp_path / "merged.parquet"), merged.data)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda s: {}, {}, "no sources"),
        (lambda s: None, {}, "no sources"),
        (lambda s: s, {"target": "relaps"}, "Did you mean 'relapse'"),
        (lambda s: s, {"imputer": "gausian"}, "Did you mean 'gaussian'"),
        (lambda s: s, {"reduce": -1}, "reduce"),
        (lambda s: s, {"recipe": 3}, "Recipe"),
        (lambda s: {"a": s["trial"].assign(age=np.inf)}, {}, r"'age' of 'a' holds infinity"),
        (lambda s: {"a": s["trial"].assign(relapse=-np.inf)}, {"target": "relapse"}, "infinity"),
        (lambda s: {"a": s["trial"][["patient_id"]]}, {}, "feature"),
    ],
)
def test_bad_input_names_the_cause(sources, change, options, message):
    with pytest.raises(ci.ComImpError, match=message):
        ci.combine(change(sources), **options)


@pytest.mark.parametrize("method", ["pca", "select"])
def test_reduce_does_not_depend_on_the_order_of_the_sources(method):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(180, 3)) @ rng.normal(size=(3, 30)) + rng.normal(size=(180, 30))
    table = pd.DataFrame(values).add_prefix("gene_")
    spans = {"a": range(15), "b": [*range(4), *range(10, 22)], "c": [*range(4), *range(22, 30)]}
    sources = {name: table.iloc[k::3, span] for k, (name, span) in enumerate(spans.items())}
    one, other = (
        ci.combine({name: sources[name] for name in order}, reduce=2, reduce_method=method)
        for order in ("abc", "cab")
    )
    assert one.X.shape == (180, 4 + 4 * 2)
    assert method == "select" or {"a_pc1", "a+b_pc2"} <= set(one.X)
    reported = {name for found in one.findings if found.kind == "reduced" for name in found.columns}
    assert reported == set(table.columns[4:])
    reordered = other.X[one.X.columns].iloc[np.roll(np.arange(180), -60)]
    np.testing.assert_allclose(reordered, one.X, atol=1e-6)


@pytest.mark.skipif("COMIMP_DATA" not in os.environ, reason="COMIMP_DATA names no data folder")
def test_three_survey_cycles_get_valid_fills():
    paths = sorted(Path(os.environ["COMIMP_DATA"], "nhanes").glob("*.csv"))
    merged = ci.combine(paths, target="BPXSY1", accept=True)
    assert len(merged.data) == 16_391
    assert merged.X.notna().all().all()
    assert set(merged.X["HID010"]) == {1, 2}
    assert merged.X["BMXBMI"].between(*merged.features["BMXBMI"].agg(["min", "max"])).all()


def test_a_small_table_is_filled_on_one_thread_and_the_setting_is_restored():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    class Watched(SimpleImputer):
        def fit(self, X, y=None):
            seen.update(threads())
            return super().fit(X)

    seen, example = set(), ci.datasets.load("lung")
    with threadpool_limits(2):
        ci.combine(example.sources, recipe=example.recipe, imputer=Watched())
        assert (seen, threads()) == ({1}, {2})
