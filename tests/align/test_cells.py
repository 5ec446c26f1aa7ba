"""Text among numbers: what is a stray cell, what is a level, and what only annotates a number."""

import pandas as pd
import pytest

import comimp_nb as ci


def test_annotated_numbers_join_another_sources_numbers(two, stopped, merge):
    sources = two(
        {"power": [f"{n} bhp" for n in range(60, 90)]},
        {"power": [f"{n}.5 bhp @ {n}00 rpm" for n in range(60, 90)]},
    )
    (conflict,) = stopped(sources)
    merged = merge(sources, conflict.answers[0].lines)
    assert merged.X["power"][[0, 30]].tolist() == [60, 60.5]
    new = pd.DataFrame({"power": ["71bhp@4000"], "base": 0.0})
    assert merged.transform(new, source="b")["power"].tolist() == [71]
    assert merged.transform(new)["power"].tolist() == [71]


def test_the_first_number_keeps_its_sign_and_marks(two, merge):
    sources = two({"x": ["<0.5", "-2 (low)", "1,200.5 u", "B-12", "n/a"]}, {"x": [1.0, 300.0]})
    merged = merge(sources, "source.a.x.first_number = true")
    assert merged.X["x"][:4].tolist() == [0.5, -2, 1200.5, 12]
    assert merged.filled["x"][4]
    sources["a"].loc[4, "x"] = "pending"
    with pytest.raises(ci.ComImpError, match="pending"):
        merge(sources, "source.a.x.first_number = true")


def test_a_few_cells_in_another_unit_do_not_cost_the_feature(two):
    cells = [f"{10 + n / 50} kmpl" for n in range(500)] + [f"{n} km/kg" for n in range(20, 27)]
    merged = ci.combine(two({"economy": cells}, {"z": [1, 2]}), accept=True, imputer="mean")
    assert merged.X["economy"].dtype == "float64"


@pytest.mark.parametrize(
    "cells",
    [["100%", "enriched", "enriched"], [*map(str, range(250, 290)), "V45", "V58", "E880"]],
)
def test_numbers_among_levels_or_codes_stay_as_written(cells, two, merge):
    assert merge(two({"x": cells}, {"x": cells})).data["x"].tolist() == cells * 2


def test_dates_beside_text_and_bytes_are_written_plainly(two, merge):
    first = {"day": ["03/04/2021"], "arm": [b"drug"]}
    merged = merge(two(first, {"day": pd.to_datetime(["2021-04-13"]), "arm": ["drug"]}))
    assert merged.data["day"].tolist() == ["03/04/2021", "2021-04-13"]
    assert merged.data["arm"].tolist() == ["drug", "drug"]


def test_blank_text_is_a_gap_and_never_a_class(two, merge):
    sources = two(
        {"y": ["yes", "no", ""], "arm": ["a", " ", "b"]}, {"y": ["Y", "N"], "arm": ["a", "b"]}
    )
    merged = merge(sources, target="y")
    assert merged.y.fillna("gap").tolist() == ["yes", "no", "gap", "yes", "no"]
    assert merged.filled["arm"].tolist() == [False, True, False, False, False]
    assert merge(sources, merged.recipe.to_toml()).data.equals(merged.data)


def test_a_measurement_is_not_set_aside_for_another_sources_text(two, stopped, rng):
    pairs = [f"{high}/{low}" for high, low in rng.integers(80, 160, (300, 2))]
    sources = two({"bp": rng.integers(100, 160, 300)}, {"bp": pairs})
    assert [conflict.kind for conflict in stopped(sources)] == ["number_or_class"]
    assert "bp" in ci.combine(sources, accept=True, imputer="mean").X


def test_long_integers_beside_fractions_keep_their_digits(two, merge):
    merged = merge(two({"x": [2**53 + 1]}, {"x": [4.5]}))
    assert merged.data["x"].tolist() == ["9007199254740993", "4.5"]
