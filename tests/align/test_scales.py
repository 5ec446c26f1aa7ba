import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci


@pytest.mark.parametrize(
    ("first", "second", "given", "expected"),
    [
        ("weight (kg)", "Weight [lb]", 220.0, 99.79),
        ("height_cm", "height_in", 70.0, 177.8),
        ("height_cm", "height_m", 1.8, 180),
        ("temp (°C)", "Temp (F)", 98.6, 37),
        ("glucose (mg/dL)", "glucose [mmol/L]", 5.0, 90.08),
        ("creatinine_mg_dl", "Creatinine (µmol/L)", 88.4, 1.0),
        ("HbA1c (%)", "hba1c (mmol/mol)", 53.0, 7.0),
        ("age (years)", "age_months", 18, 1.5),
        ("dose (mg)", "Dose (milligrams)", 5.0, 5),
    ],
)
def test_declared_units_are_converted(two, merge, first, second, given, expected):
    sources = two({first: [1.0, 2.0]}, {second: [given]})
    merged = merge(sources)
    assert merged.X[first].tolist() == pytest.approx([1, 2, expected], rel=1e-3)
    assert second not in merged.X
    assert merge(sources, merged.recipe.to_toml()).data.equals(merged.data)


def test_units_in_cells_are_noted_and_converted(two, merge):
    first = {"engine": ["1248 CC", "1197 cc"], "load": ["70 kg", "80 kg"], "fee": ["$1,200", "$5"]}
    merged = merge(two(first, {"engine": [998], "load": ["100 lb"], "fee": ["$30"]}))
    assert merged.X["engine"].tolist() == [1248, 1197, 998]
    assert merged.X["load"].tolist() == pytest.approx([70, 80, 45.359237])
    assert merged.X["fee"].tolist() == [1200, 5, 30]
    assert merged.plan.columns["load"].unit == "kg"


def test_declared_units_without_a_known_factor_stop(two, stopped):
    sources = two({"fee (USD)": [1.0, 2.0]}, {"fee (EUR)": [3.0]})
    assert [conflict.kind for conflict in stopped(sources)] == ["unit"]
    assert ci.combine(sources, accept=True).X.shape[1] == 3


@pytest.mark.parametrize("rows", [5, 40, 3000])
@pytest.mark.parametrize(
    ("name", "middle", "spread", "factor", "offset"),
    [
        ("creatinine", 0.9, 0.2, 88.4, 0),
        ("glucose", 100, 0.15, 1 / 18.016, 0),
        ("albumin", 4, 0.1, 10, 0),
        ("height", 170, 0.05, 0.01, 0),
        ("height", 170, 0.05, 1 / 2.54, 0),
        ("weight", 75, 0.12, 2.20462, 0),
        ("temperature", 37, 0.01, 1.8, 32),
        ("age", 50, 0.2, 365.25, 0),
        ("turnover", 40, 0.5, 1000, 0),
    ],
)
def test_an_undeclared_unit_stops_and_is_converted_on_request(
    two, stopped, rng, rows, name, middle, spread, factor, offset
):
    truth = middle * rng.lognormal(0, spread, (2, rows))
    sources = two({name: truth[0]}, {name: truth[1] * factor + offset})
    assert [conflict.kind for conflict in stopped(sources)] == ["unit"]
    merged = ci.combine(sources, accept=True, imputer="mean")
    assert merged.X[name].to_numpy() == pytest.approx(truth.ravel(), rel=1e-3)


def test_the_conflict_names_the_factor(two, stopped):
    sources = two({"creatinine": [0.8, 1.0, 0.9]}, {"creatinine": [70, 90, 80]})
    assert "88.4" in stopped(sources)[0].message


def test_percentages_beside_shares_stop(two, stopped):
    sources = two({"share": ["12%", "40%"]}, {"share": [0.2, 0.5]})
    assert stopped(sources)
    assert ci.combine(sources, accept=True).X["share"].tolist() == [12, 40, 20, 50]


def test_a_factor_that_no_unit_explains_is_not_applied_unasked(two, stopped, rng):
    sources = two({"v": rng.normal(1, 0.1, 200)}, {"v": rng.normal(85, 8.5, 200)})
    assert stopped(sources)
    assert list(ci.combine(sources, accept=True).X) == ["v", "base", "v_b"]


def test_the_odd_source_out_is_the_one_converted(rng):
    sources = {
        name: pd.DataFrame({"price": rng.lognormal(12, 0.5, 99) * scale})
        for name, scale in {"a": 1e-5, "b": 1, "c": 1}.items()
    }
    assert list(ci.suggest(sources).sources) == ["a"]


def people(rng, rows=300, **columns):
    return pd.DataFrame({n: m * rng.lognormal(0, s, rows) for n, (m, s) in columns.items()})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            {"age": (4, 0.3), "weight": (32, 0.2), "height": (67, 0.1), "creatinine": (0.4, 0.2)},
            {"age": (48, 0.2), "weight": (70, 0.2), "height": (170, 0.05), "creatinine": (1, 0.2)},
        ),
        ({"weight": (33, 0.2)}, {"weight": (73, 0.2)}),
        ({"age": (4, 0.25)}, {"age": (48, 0.25)}),
        (
            {"crp": (2, 0.8), "glucose": (90, 0.1), "bilirubin": (0.7, 0.4), "alt": (20, 0.4)},
            {"crp": (60, 1.0), "glucose": (200, 0.3), "bilirubin": (5, 0.8), "alt": (200, 0.9)},
        ),
        ({"creatinine": (0.9, 0.2)}, {"creatinine": (8, 0.35)}),
        (
            {"price": (9e4, 0.5), "year": (1990, 0.001)},
            {"price": (4e5, 0.5), "year": (2020, 0.001)},
        ),
        ({"survival": (70, 1.0)}, {"survival": (500, 0.9)}),
    ],
)
def test_populations_that_differ_are_a_finding_and_no_conflict(rng, merge, first, second):
    merged = merge({"a": people(rng, **first), "b": people(rng, **second)})
    assert "shift" in [finding.kind for finding in merged.findings]


def test_a_unit_is_found_even_between_differing_populations(rng, stopped):
    children = people(rng, age=(8, 0.3), creatinine=(0.55, 0.2))
    adults = people(rng, age=(50, 0.2), creatinine=(80, 0.2))
    assert [conflict.column for conflict in stopped({"a": children, "b": adults})] == ["creatinine"]


def test_all_conflicts_come_in_one_error_whose_lines_can_be_pasted(two, rng, merge):
    age, level = rng.integers(20, 70, 60), rng.lognormal(0, 0.2, 60)
    coded = np.where(np.arange(60) < 4, 9999, level * 88.4)
    sources = two(
        {"age": np.append(age[1:], 999), "creatinine": level, "y": age % 2},
        {"age": age, "creatinine": coded, "y": age % 2 + 1},
    )
    with pytest.raises(ci.ConflictError) as caught:
        merge(sources, target="y")
    conflicts = caught.value.conflicts
    assert sorted(c.kind for c in conflicts) == ["coding", "missing_code", "missing_code", "unit"]
    merged = merge(sources, "\n".join(c.answers[0].lines for c in conflicts), target="y")
    assert merged.X["creatinine"].max() < 2


def test_a_laboratory_factor_shows_in_two_rows_each(two, stopped):
    (conflict,) = stopped(two({"creatinine": [0.8, 1.0]}, {"creatinine": [70, 90]}))
    assert "88.4" in conflict.message
