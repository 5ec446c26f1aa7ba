import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["F", "M"], ["female", "Male "], ["F", "M", "F", "M"]),
        (["yes", "no"], ["Y", "N"], ["yes", "no", "yes", "no"]),
        (["Yes", "No"], [False, True], ["Yes", "No", "No", "Yes"]),
        ([True, False], ["no", "yes"], [True, False, False, True]),
        ([True, False], [0, 1], [True, False, False, True]),
        ([1, 0], ["no", "yes"], [1, 0, 0, 1]),
        (["non-smoker", "Ex smoker"], ["Nonsmoker", "ex_smoker"], ["non-smoker", "Ex smoker"] * 2),
        ([1, 2], ["1", "2b"], ["1", "2", "1", "2b"]),
        (["A+", "A-"], ["a-", "a+"], ["A+", "A-", "A-", "A+"]),
        (["<20", ">20"], ["> 20", "< 20"], ["<20", ">20", ">20", "<20"]),
        (["AA", "Aa"], ["aa", "Aa"], ["AA", "Aa", "aa", "Aa"]),
        (["N", "S"], ["No", "Y"], ["N", "S", "No", "Y"]),
        (
            ["6 hours", "7 hours"],
            ["7 hours", "8 or more"],
            ["6 hours", "7 hours", "7 hours", "8 or more"],
        ),
    ],
)
def test_levels_that_certainly_agree_are_joined_and_no_others(two, merge, first, second, expected):
    sources = two({"x": first}, {"x": second})
    merged = merge(sources)
    assert merged.X["x"].tolist() == expected
    assert merge(sources, merged.recipe.to_toml()).data.equals(merged.data)


def test_stata_codes_are_aligned_on_their_labels(tmp_path):
    paths = [tmp_path / "a.dta", tmp_path / "b.dta"]
    for path, labels in zip(paths, ({1: "yes", 2: "no"}, {1: "no", 2: "yes"}), strict=True):
        frame = pd.DataFrame({"smokes": [1, 1, 2]})
        frame.to_stata(path, write_index=False, value_labels={"smokes": labels})
    assert ci.combine(paths).X["smokes"].tolist() == ["yes", "yes", "no", "no", "no", "yes"]


def test_likely_levels_wait_for_acceptance(two, merge):
    sources = two({"owner": ["First Owner", "Second Owner"]}, {"owner": ["2nd", "First"]})
    plain = merge(sources)
    assert plain.X["owner"].nunique() == 4
    (question,) = plain.plan.optional
    assert merge(sources, accept=True).X["owner"].tolist()[2:] == ["Second Owner", "First Owner"]
    assert merge(sources, question.answers[1].lines, accept=True).X["owner"].nunique() == 4


def ordered(*levels):
    return pd.Categorical(levels, levels, ordered=True)


def test_orders_are_merged_where_the_sources_settle_them(two, merge):
    column = merge(two({"x": ordered("mid", "high")}, {"x": ordered("low", "mid")})).X["x"]
    assert column.dtype == pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    for other in (ordered("high", "mid"), ordered("low", "high")):
        assert not merge(two({"x": ordered("mid", "high")}, {"x": other})).X["x"].cat.ordered


def test_stated_levels_give_the_spelling_and_the_order(two, merge):
    sources = two({"x": ["high", "low"]}, {"x": ["LOW", "low"]})
    column = merge(sources, 'column.x.levels = ["Low", "High"]\ncolumn.x.ordered = true').X["x"]
    assert column.tolist() == ["High", "Low", "Low", "Low"]
    assert column.min() == "Low"


@pytest.mark.parametrize(
    ("classes", "numbers", "places"),
    [
        (["<=20", "20-50", ">50"], [20, 20.5, 50, 51], [0, 1, 1, 2]),
        (["<20", "20-50", "50+"], [19, 20, 49.5, 50], [0, 1, 1, 2]),
        (["18-29", "30-49", "50 or more"], [18, 29.9, 30, 50], [0, 0, 1, 2]),
        (["(0,10]", "(10,20]", "(20,30]"], [10, 11, 20, 30], [0, 1, 1, 2]),
        (["<20 mm", "20-50 mm", ">50 mm"], [19, 20, 50, 51], [0, 1, 1, 2]),
        (["<10", "10-19", ">19"], [9, 10, 19, 20], [0, 1, 1, 2]),
    ],
)
def test_numbers_are_binned_into_another_sources_classes(two, stopped, classes, numbers, places):
    sources = two({"size": numbers}, {"size": classes})
    assert [conflict.kind for conflict in stopped(sources)] == ["number_or_class"]
    column = ci.combine(sources, accept=True).X["size"]
    assert column.tolist() == [classes[place] for place in places] + classes
    assert column.dtype == pd.CategoricalDtype(classes, ordered=True)


def test_numbers_are_binned_in_the_unit_of_the_classes(two):
    classes = ["<=20", "20-50", ">50"]
    merged = ci.combine(two({"size (mm)": classes}, {"size (cm)": [1.5, 3.0, 6.0]}), accept=True)
    assert merged.X["size (mm)"].tolist() == classes * 2


def test_numbers_against_words_are_kept_apart_rather_than_guessed(two, stopped, rng):
    sources = two(
        {"size": rng.normal(30, 5, 30), "sex": [1, 2] * 15},
        {"size": ["small", "big"], "sex": ["m", "f"]},
    )
    assert {conflict.column for conflict in stopped(sources)} == {"size", "sex"}
    assert {"size_b", "sex_b"} <= set(ci.combine(sources, accept=True).X)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([0, 1], [1, 2], [0, 1, 0, 1]),
        ([2, 1], [1, 0], [1, 0, 1, 0]),
        ([0, 1], [-1, 1], [0, 1, 0, 1]),
        (["benign", "malignant"], ["M", "B"], ["benign", "malignant", "malignant", "benign"]),
        (["yes", "no"], ["negative", "positive"], ["yes", "no", "no", "yes"]),
    ],
)
def test_a_target_coded_differently_stops(two, stopped, first, second, expected):
    sources = two({"y": first}, {"y": second})
    assert [conflict.kind for conflict in stopped(sources, target="y")] == ["coding"]
    assert ci.combine(sources, target="y", accept=True).y.tolist() == expected


def test_shared_features_tell_which_way_round_the_codes_go(rng, stopped):
    age = rng.normal(50, 10, (2, 300))
    ill = age + rng.normal(0, 8, age.shape) > 55
    sources = {
        "a": pd.DataFrame({"age": age[0], "y": ill[0].astype(int)}),
        "b": pd.DataFrame({"age": age[1], "y": np.where(ill[1], 1, 2)}),
    }
    assert stopped(sources, target="y")
    assert np.array_equal(ci.combine(sources, target="y", accept=True).y, ill.ravel())


def test_a_target_that_cannot_be_mapped_never_becomes_a_feature(two, stopped):
    sources = two({"y": [0, 1] * 5}, {"y": ["red", "blue"] * 5})
    assert stopped(sources, target="y")
    merged = ci.combine(sources, target="y", accept=True)
    assert list(merged.X) == ["base"]
    assert merged.data["y_b"].tolist()[10:] == ["red", "blue"] * 5


def test_a_flag_against_an_amount_stops(two, stopped):
    (conflict,) = stopped(two({"smoking": [0, 1] * 20}, {"smoking": range(40)}))
    assert conflict.kind == "number_or_class"


def test_a_feature_coded_differently_stops_too(two, stopped):
    assert stopped(two({"sex": [0, 1] * 20}, {"sex": [1, 2] * 20}))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([0, 1] * 20, [1] * 30),
        ([0] * 30, [1] * 30),
        ([0, 1, 2] * 10, [1, 2] * 10),
        ([0, 1] * 30, [0, 1, 2] * 20),
        (["cat", "dog"] * 9, ["dog", "eel"] * 9),
        (["case"] * 9, ["control"] * 9),
    ],
)
def test_a_source_that_lacks_a_class_does_not_stop(two, stopped, first, second):
    assert not stopped(two({"y": first}, {"y": second}), target="y")


def test_a_boolean_target_beside_one_and_two_stays_one_target(two):
    merged = ci.combine(two({"y": [False, True]}, {"y": [1, 2]}), target="y", accept=True)
    assert merged.y.tolist() == [False, True, False, True]


def test_sex_has_two_codes_however_few_the_rows(two, stopped):
    (conflict,) = stopped(two({"sex": [0, 1]}, {"sex": [1, 2]}))
    assert conflict.kind == "coding"


def test_a_recode_that_forgets_some_classes_still_stops(two, merge):
    sources = two({"y": [1, 2, 1]}, {"y": ["donor", "hepatitis", "fibrosis"]})
    with pytest.raises(ci.ConflictError, match="hepatitis"):
        merge(sources, "source.b.y.recode = { donor = 2 }", target="y")
