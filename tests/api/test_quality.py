import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    age, secret, noise = rng.normal(size=(3, 900))
    return pd.DataFrame(
        {
            "age": age,
            "pulse": rng.normal(size=900),
            "pressure": 2 * age + 0.5 * rng.normal(size=900),
            "secret": secret,
            "echo": secret + 0.1 * rng.normal(size=900),
            "noise": noise,
            "band": np.array(["young", "middle", "old"])[np.digitize(age, [-0.5, 0.5])],
        }
    )


@pytest.fixture(scope="module")
def sources(truth):
    return {"full": truth.iloc[:600], "thin": truth.iloc[600:, :2]}


@pytest.fixture(scope="module")
def merged(sources):
    return ci.combine(sources)


def test_recovery_uses_only_what_the_lacking_source_has(merged):
    score = merged.recovery().set_index("column")["score"]
    assert score["pressure"] > 0.85
    assert score["band"] > 0.7
    assert score[["echo", "secret", "noise"]].abs().max() < 0.1


def test_repeated_rows_do_not_flatter_recovery(truth):
    copies = pd.concat([truth.iloc[:100]] * 5)
    merged = ci.combine({"full": copies, "thin": truth.iloc[600:, :2]})
    assert merged.recovery().set_index("column").loc["noise", "score"] < 0.1


def test_comparison_ranks_the_imputers(merged):
    comparison = merged.compare_imputers(["mean", "gaussian"])
    table = comparison.table
    assert list(table.index) == ["gaussian", "mean"]
    assert table.loc["mean", "error"] == pytest.approx(1, abs=0.1)
    assert table.loc["gaussian", "accuracy"] > table.loc["mean", "accuracy"]
    assert comparison.plot().axes


def test_intervals_cover_and_leave_observed_cells(merged, truth):
    low, high = merged.intervals(0.9)
    assert "band" not in low
    inside = (low <= truth[low.columns]) & (truth[low.columns] <= high)
    assert 0.86 < inside.iloc[600:, 2:].mean(axis=None) < 0.94
    pd.testing.assert_frame_equal(low.iloc[:600], high.iloc[:600])


def test_drivers_name_what_a_fill_rests_on(merged):
    drivers = merged.drivers("pressure", "thin")
    assert list(drivers.index) == ["age", "pulse"]
    assert drivers["age"] == pytest.approx(0.97, abs=0.05)
    assert merged.drivers("band", row=700).index[0] == "age"
    with pytest.raises(ci.ComImpError, match="No cell"):
        merged.drivers("pressure", "full")


def test_intervals_need_the_gaussian_model(sources):
    with pytest.raises(ci.ComImpError, match="'auto' or 'gaussian'"):
        ci.combine(sources, imputer="mean").intervals()
