import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import comimp_nb as ci


def patients(rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.normal(60, 10, rows)
    return pd.DataFrame(
        {
            "age": age,
            "marker": rng.lognormal(age / 30).astype("float32"),
            "visits": rng.poisson(age / 30),
            "smokes": age + rng.normal(0, 8, rows) > 68,
            "grade": pd.Categorical(rng.choice(["low", "mid", "top"], rows, p=[0.6, 0.3, 0.1])),
            "region": rng.choice([1.0, 3.0, 7.0], rows),
            "seen": pd.date_range("2020-01-01", periods=rows),
            "y": np.where(np.arange(rows) % 10, rng.normal(age / 10), np.nan),
        }
    )


@pytest.fixture(scope="module")
def sources():
    return {"a": patients(300, 0), "b": patients(300, 1)[["age", "y"]]}


def test_draws_are_valid_tables_that_differ_only_in_the_gaps(sources):
    merged = ci.combine(sources, target="y")
    first, second = merged.draws(2)
    known = sources["a"]
    for table in (first, second):
        assert table.dtypes.equals(merged.data.dtypes)
        assert table[:300].equals(merged.data[:300])
        assert table[["y", "seen", "source"]].equals(merged.data[["y", "seen", "source"]])
        drawn = table[300:]
        assert drawn.marker.between(known.marker.min(), known.marker.max()).all()
        assert set(drawn.region) == {1, 3, 7}
        assert drawn.visits.min() == 0
        assert (drawn.grade == "top").mean() == pytest.approx(0.1, abs=0.07)
        assert drawn.smokes.corr(drawn.age) == pytest.approx(known.smokes.corr(known.age), abs=0.15)
    assert not first.equals(second)
    assert first.equals(merged.draws(1)[0])
    assert not first.equals(merged.draws(1, seed=5)[0])


def test_fixed_fills_and_kept_gaps_stay(sources):
    recipe = ci.Recipe.from_toml("column.visits.fill = 0\ncolumn.marker.keep_gaps = true")
    (table,) = ci.combine(sources, target="y", recipe=recipe).draws(1)
    assert (table.visits[300:] == 0).all()
    assert table.marker[300:].isna().all()


def slope(table):
    design = np.column_stack([table.x, table.z, table.source == "b", np.ones(len(table))])
    return sm.OLS(table.y.to_numpy(), design).fit()


def shifted(rng, rows):
    b = np.arange(rows) >= 0.3 * rows
    z = rng.normal(b)
    x = rng.normal(0.5 * z)
    table = pd.DataFrame({"x": x, "z": z, "y": rng.normal(x + z - 3 * b)})
    return ci.combine({"a": table[~b], "b": table[b].drop(columns="x")}, target="y")


def test_intervals_cover_a_slope_when_most_of_its_column_is_absent():
    rng = np.random.default_rng(0)
    rows = [ci.pool(map(slope, shifted(rng, 300).draws(8))).iloc[0] for _ in range(60)]
    found = pd.DataFrame(rows)
    assert ((found.low < 1) & (found.high > 1)).mean() > 0.87
    assert found.estimate.mean() == pytest.approx(1, abs=0.03)
    assert found.se.mean() == pytest.approx(found.estimate.std(), rel=0.3)


def test_a_source_level_in_the_outcome_does_not_move_the_drawn_column():
    (table,) = shifted(np.random.default_rng(0), 4000).draws(1)
    assert table.x[table.source == "b"].mean() == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("levels", [2, 6])
def test_matched_levels_keep_their_shares_and_their_links(levels):
    rng = np.random.default_rng(0)
    level = rng.integers(levels, size=4000)
    clues = pd.DataFrame(np.eye(levels)[level] + rng.normal(0, 0.4, (4000, levels))).add_prefix("x")
    truth = clues.assign(kind=np.array(list("pqrstu"))[level])
    (table,) = ci.combine({"a": truth[:2000], "b": clues[2000:]}).draws(1)
    drawn, real = (t[2000:].groupby("kind")[list(clues)] for t in (table, truth))
    np.testing.assert_allclose(drawn.mean(), real.mean(), atol=0.12)
    np.testing.assert_allclose(drawn.size(), real.size(), rtol=0.2)


def test_a_wide_table_is_drawn_from_chosen_columns_or_components(cohort):
    wide = {"a": cohort(40, columns=120), "b": cohort(40).drop(columns="x0")}
    merged = ci.combine(wide, target="y")
    with pytest.raises(ci.ComImpError, match=r"columns=\["):
        merged.draws(2)
    with pytest.raises(ci.ComImpError, match="Unknown column 'z'"):
        merged.draws(2, columns=["z"])
    (table,) = merged.draws(1, columns=["x0", "x1", "y"])
    assert list(table) == ["source", "x0", "x1", "y"]
    assert table.notna().all(axis=None)
    reduced = ci.combine(wide, target="y", reduce=3)
    assert list(reduced.draws(1)[0].dropna(axis=1)) == list(reduced.data)


def test_tiny_and_complete_tables_without_a_target():
    a = pd.DataFrame({"u": [1.0, 2.5, 3.1], "v": [2.2, np.nan, np.nan], "kind": "same"})
    b = pd.DataFrame({"u": [1.7]})
    for table in ci.combine({"a": a, "b": b}).draws(5):
        assert (table.v == 2.2).all()
    complete = ci.combine({"a": a[["u"]], "b": b})
    assert complete.draws(1)[0].equals(complete.data)


@pytest.mark.parametrize("kind", [int, bool])
def test_a_formula_leaves_out_the_rows_of_a_source_without_the_target(cohort, kind):
    a, b = cohort(90).drop(columns="x1").astype({"y": kind}), cohort(60).drop(columns="y")
    tables = ci.combine({"a": a, "b": b}, target="y").draws(2)
    fits = [smf.logit("y ~ x0 + x1", table).fit(disp=0) for table in tables]
    assert fits[0].nobs == 90 and ci.pool(fits).loc["x0", "estimate"] > 0
