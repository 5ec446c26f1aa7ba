import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets

import comimp_nb as ci
from comimp_nb.align import plan
from comimp_nb.tables import load


@pytest.fixture
def merged(two, merge):
    first = {
        "weight (kg)": [60.0, 80],
        "sex": ["F", "M"],
        "visits": [1, 2],
        "size": ["<=20", ">20"],
    }
    second = {
        "Weight [lb]": [150.0, 170],
        "Sex": ["male", "female"],
        "visits": [3, 99],
        "size": [5, 30],
    }
    return merge(two(first, second), "source.b.visits.missing = [99]", accept=True)


def conform(merged, source, **columns):
    rows = pd.DataFrame({name: [value] for name, value in columns.items()})
    frame, findings = pickle.loads(pickle.dumps(merged.plan)).conform(load(rows, "new"), source)
    return frame.iloc[0].to_dict(), {finding.kind for finding in findings}


def test_new_rows_go_through_their_sources_rules(merged):
    rows = pd.DataFrame(
        {"size": [21], "base": 0.0, "visits": 99, "Sex": "female", "Weight [lb]": 100}
    )
    row = merged.transform(rows, source="b").iloc[0]
    assert row.drop("base").tolist() == [pytest.approx(45.359237), "F", 2, ">20"]


@pytest.mark.parametrize("source", ["a", "b", None])
def test_a_name_says_which_unit_its_values_are_in(merged, source):
    for name, value in {
        "weight (kg)": 45.359237,
        "Weight [lb]": 100,
        "WEIGHT (g)": 45359.237,
    }.items():
        assert conform(merged, source, **{name: value})[0] == {
            "weight (kg)": pytest.approx(45.359237)
        }


def test_differences_in_new_rows_are_reported(merged):
    row, kinds = conform(merged, "a", sex="other", novelty=1)
    assert list(row) == ["sex"]
    assert pd.isna(row["sex"])
    assert kinds == {"new_level", "extra_columns", "absent_columns"}
    with pytest.warns(UserWarning):
        assert merged.transform(pd.DataFrame({"sex": ["other"]}), "a").notna().all(axis=None)


def test_new_rows_may_spell_levels_and_numbers_in_other_ways(merged):
    assert conform(merged, None, SEX=" Female", visits="4", size=7)[0] == {
        "sex": "F",
        "visits": 4,
        "size": "<=20",
    }
    assert conform(merged, "b", size=">20")[0] == {"size": ">20"}
    assert conform(merged, "a", **{"weight (kg)": "500 g"})[0] == {"weight (kg)": 0.5}
    assert pd.isna(conform(merged, None, visits=99)[0]["visits"])


def test_a_value_is_never_cut_to_fit_or_silently_lost(merged):
    assert conform(merged, "a", visits=2.5)[0] == {"visits": 2.5}
    with pytest.raises(ci.ComImpError, match="'<3'"):
        conform(merged, "a", visits="<3")
    with pytest.raises(ci.ComImpError, match="both stand for"):
        conform(merged, "b", sex="F", Sex="male")
    with pytest.raises(ci.ComImpError, match="List them all"):
        merged.plan.conform(load(pd.DataFrame({"sex": ["x"]}), "a"), "a", strict=True)


def test_untouched_numbers_are_not_copied(rng):
    frame = pd.DataFrame(rng.normal(size=(9, 3)), columns=["X ", "y", "z"]).assign(n="1")
    tables = {"a": load(frame, "a")}
    conformed, _ = plan(tables, ci.Recipe.from_toml("column.y.drop = true")).conform(
        tables["a"], "a"
    )
    assert np.shares_memory(conformed["X"].to_numpy(), frame["X "].to_numpy())


def test_a_sample_with_all_levels_plans_for_every_row():
    def sample(*levels):
        return pd.Categorical(levels[:1] * 2, categories=levels)

    rows = pd.DataFrame({"k": sample("u", "rare"), "n": sample("1.5", "2", "7.25")})
    planned = plan({"a": load(rows, "a")}, ci.Recipe())
    rest = load(pd.DataFrame({"k": ["rare"], "n": ["7.25"]}), "a")
    assert planned.conform(rest, "a", strict=True)[0].iloc[0].to_dict() == {"k": "rare", "n": 7.25}
    odd = rows.assign(n=sample("1.5", "2", "<0.5"))
    assert [c.kind for c in plan({"a": load(odd, "a")}, ci.Recipe()).conflicts] == ["odd_cells"]


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_cuts_of_clean_tables_need_no_decision(name, rng):
    table = getattr(datasets, f"load_{name}")(as_frame=True).frame
    by_class = np.digitize(table["target"].rank(method="dense", pct=True), [0.4, 0.7])
    for parts in (by_class, *(rng.choice(3, len(table), p=[0.7, 0.25, 0.05]) for _ in range(4))):
        kept = rng.random((3, table.shape[1])) > 0.3
        kept[:, [0, -1]] = True
        sources = {str(n): table.loc[parts == n, kept[n]] for n in np.unique(parts)}
        assert not ci.suggest(sources, target="target").sources


cells = st.sampled_from(
    [
        None,
        0,
        1,
        2,
        999,
        -9,
        2.5,
        True,
        False,
        "1",
        "2b",
        "yes",
        "N",
        "<0.5",
        "5 kg",
        "<=20",
        ">20",
        " ",
    ]
)
columns = st.lists(cells, min_size=1, max_size=3).map(lambda few: pd.Series((few * 6)[:6]))
frames = st.dictionaries(
    st.sampled_from(["y", "sex", "Gender", "w (kg)", "w_lb"]), columns, min_size=1
)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(frames.map(pd.DataFrame), min_size=1, max_size=3))
def test_accepting_settles_everything_and_the_recipe_repeats_it(sources):
    tables = {f"s{n}": load(frame, "s") for n, frame in enumerate(sources)}
    first = plan(tables, ci.Recipe(target="y" if "y" in sources[0] else None), accept=True)
    again = plan(tables, ci.Recipe.from_toml(first.recipe.to_toml()))
    assert not first.conflicts
    assert not again.conflicts
    assert (again.recipe, again.columns) == (first.recipe, first.columns)
    for name, table in tables.items():
        frame, _ = first.conform(table, name, strict=True)
        assert sorted(frame) == sorted(first.holders[name])
        pd.testing.assert_frame_equal(frame, again.conform(table, name)[0])


@pytest.mark.parametrize("source", ["a", "b", None])
def test_a_new_file_in_another_unit_is_converted_or_refused(source, tmp_path):
    files = {"a": "w,x\n70 kg,1\n80 kg,2\n", "b": "w,x\n150 lb,1\n190 lb,2\n"}
    files |= {"pounds": "w,x\nlb,\n154,1\n", "kilos": "w,x\n70 kg,1\n", "long": "w,x\n70 cm,1\n"}
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    merged = ci.combine([tmp_path / "a.csv", tmp_path / "b.csv"])
    for name in ("pounds", "kilos"):
        new = merged.transform(tmp_path / f"{name}.csv", source=source)
        assert new["w"].tolist() == pytest.approx([70], abs=0.2)
    with pytest.raises(ci.ComImpError, match="is in cm"):
        merged.transform(tmp_path / "long.csv", source=source)


def test_a_level_called_na_is_still_one_in_a_file_of_one_row(tmp_path):
    (tmp_path / "a.csv").write_text("country,x\nNA,1\nDE,2\nFR,3\nDE,2\n")
    (tmp_path / "new.csv").write_text("country,x\nNA,2\n")
    merged = ci.combine({"a": tmp_path / "a.csv", "b": pd.DataFrame({"x": [1, 2]})})
    assert merged.transform(tmp_path / "new.csv", source="a")["country"].tolist() == ["NA"]
