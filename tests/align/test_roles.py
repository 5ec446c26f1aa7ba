import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci
from comimp_nb import limits

ROWS = 40
COUNT = np.arange(ROWS)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("id", COUNT, "id"),
        ("PatientID", [f"P{n:03}" for n in COUNT], "id"),
        ("Unnamed: 0", COUNT, "id"),
        ("subject", COUNT // 4, "group"),
        ("sampling_weight", COUNT + 0.5, "weight"),
        ("visit", pd.date_range("2020", periods=ROWS), "carried"),
        ("visit", ["03/04/2021", "05/04/2021"] * 20, "carried"),
        ("name", [f"Person {chr(65 + n)}{n}" for n in COUNT], "carried"),
        ("barcode", COUNT + 2**60, "carried"),
        ("weight", COUNT + 50.5, "feature"),
        ("platelets", COUNT * 7 + 150, "feature"),
        ("x", COUNT, "feature"),
        ("lipid", COUNT, "feature"),
        ("index", COUNT[::-1] + 0.5, "feature"),
        ("subject", ["maths", "art"] * 20, "feature"),
        ("site_id", COUNT % 3, "feature"),
    ],
)
def test_roles_are_inferred_and_values_kept(two, merge, name, values, role):
    sources = two({name: values}, {name: values})
    merged = merge(sources)
    assert merged.plan.columns[name].role == role
    assert (name in merged.X) == (role == "feature")
    assert merged.data[name].tolist() == sources["a"][name].tolist() * 2


def test_the_recipe_overrides_roles_and_holds_no_ids(two, merge):
    columns = {"id": [f"secret{n}" for n in COUNT], "pid": COUNT, "x": COUNT}
    merged = merge(two(columns, columns), 'column.pid.role = "feature"\ncolumn.x.role = "carried"')
    assert list(merged.X) == ["pid", "base"]
    assert "secret" not in merged.recipe.to_toml()


@pytest.mark.parametrize(
    ("first", "second", "dtype"),
    [
        ([1, 2], [3, 4], "int64"),
        ([1, 2], [3.0, np.nan], "int64"),
        ([1, 2], [3.5, 4], "float64"),
        ([1.0, 2.0], [3.0, 4.0], "float64"),
        (np.float32([1, 2]), np.float32([3, 4]), "float32"),
        (np.int8([1, 2]), np.uint16([3, 400]), "int64"),
        ([True, False], [True, None], "bool"),
        (["u", "v"], ["w", None], "str"),
        (pd.Categorical([3, 1]), [1, 2], "category"),
        (pd.Series([1, None, pd.NA, np.nan, pd.NaT], dtype=object), [2, 3], "int64"),
        ([None, None], ["u", "v"], "str"),
        (["1", "2"], [3, 4], "int64"),
    ],
)
def test_types_survive_stacking_and_filling(two, merge, first, second, dtype):
    sources = two({"x": first}, {"x": second})
    column = merge(sources).X["x"]
    given = pd.concat([frame["x"].astype(object) for frame in sources.values()], ignore_index=True)
    assert column.dtype == dtype
    assert column.notna().all()
    assert all(
        str(a) == str(b) or a == b for a, b in zip(given, column, strict=True) if pd.notna(a)
    )


def test_dates_of_different_sorts(two, merge):
    stamps = pd.to_datetime(["2021-04-03"])
    assert merge(two({"d": stamps}, {"d": ["2021-05-06"]})).data["d"].dt.month.tolist() == [4, 5]
    assert merge(two({"d": stamps}, {"d": ["03/04/2021"]})).data["d"][1] == "03/04/2021"
    zones = two({"d": stamps.tz_localize("UTC")}, {"d": stamps.tz_localize("Asia/Tokyo")})
    assert merge(zones).data["d"].dt.hour.tolist() == [0, 15]


def test_an_empty_column_is_kept_reported_and_not_invented(two, merge):
    merged = merge(two({"x": [np.nan, np.nan]}, {"x": [None]}))
    assert merged.data["x"].isna().all()
    assert ("x",) in [f.columns for f in merged.findings if f.kind == "empty_column"]


def test_inputs_are_untouched_and_the_index_is_fresh(two, merge):
    sources = two({"Sex ": ["F", "m"], "w (kg)": [1, 2]}, {"sex": ["male", "F"], "w (g)": [3, 4]})
    before = {name: frame.copy() for name, frame in sources.items()}
    assert merge(sources).data.index.tolist() == [0, 1, 2, 3]
    assert all(sources[name].equals(frame) for name, frame in before.items())


def test_gaps_can_be_fixed_or_left_by_source_or_column(two, merge):
    sources = two({"cigs": [10, 20, None], "kind": ["pipe", "cigar", None]}, {"z": [1.0, None]})
    lines = 'column.cigs.fill = 0\nsource.b.cigs.keep_gaps = true\ncolumn.kind.fill = "none"'
    merged = merge(sources, lines)
    assert merged.X["cigs"].tolist() == pytest.approx([10, 20, 0, np.nan, np.nan], nan_ok=True)
    assert merged.X["kind"].tolist()[2:] == ["none"] * 3
    assert merged.filled["cigs"].tolist() == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('column.x.kind = "integer"', "holds 1.5"),
        ('column.k.kind = "float"', "holds 'u'"),
        ('column.k.kind = "boolean"', "holds 'u'"),
        ('column.k.kind = "date"', "not all dates"),
        ('column.x.fill = "none"', "cannot fill"),
        ('target = "x"\ncolumn.x.fill = 1', "never filled"),
        ('column.d.role = "feature"', "cannot be a feature"),
    ],
)
def test_a_recipe_that_the_values_do_not_fit_is_refused(two, merge, lines, said):
    columns = {"x": [1.5, 2], "k": ["u", "v"], "d": pd.to_datetime(["2020", "2021"])}
    with pytest.raises(ci.ComImpError, match=said):
        merge(two(columns, columns), lines)


def test_a_feature_with_too_many_levels_is_refused(merge):
    sources = {"a": pd.DataFrame({"k": [f"k{n}" for n in range(limits.LEVELS + 1)], "x": 1.0})}
    with pytest.raises(ci.ComImpError, match="past the limit"):
        merge(sources, 'column.k.role = "feature"')
