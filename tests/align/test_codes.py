import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci


def test_missing_codes_stop_and_become_gaps_once_declared(two, stopped, merge):
    sources = two({"age": [30, 40, 50, 999]}, {"age": [35, 45, 55, -9]})
    (conflict,) = stopped(sources)
    assert "999 in 'a'" in conflict.message
    assert "-9 in 'b'" in conflict.message
    merged = merge(sources, conflict.answers[0].lines)
    assert merged.filled["age"].tolist() == [False, False, False, True] * 2
    assert merged.X["age"].between(30, 55).all()
    assert merge(sources, conflict.answers[1].lines).X["age"].max() == 999


@pytest.mark.parametrize(
    ("name", "values", "codes"),
    [
        ("answer", [1, 2] * 50, [7, 9]),
        ("answer", [1, 2, 3, 4, 5] * 30, [9]),
        ("age", list(range(18, 86)) * 4, [99] * 6),
        ("drinks", [1] * 50 + [2, 3, 4, 6, 12, 25], [777, 999]),
        ("change", list(np.linspace(-20, 20, 50)), [-999]),
        ("income", list(range(20, 90)), [-1] * 4),
        ("bmi", list(np.linspace(18, 40, 50)), [99.9]),
        ("cholesterol", list(range(150, 300)), [0] * 20),
    ],
)
def test_usual_codes_are_found(two, stopped, name, values, codes):
    sources = two({name: values + codes}, {name: values})
    assert [conflict.kind for conflict in stopped(sources)] == ["missing_code"]
    assert ci.combine(sources, accept=True, imputer="mean").filled[name].sum() == len(codes)


@pytest.mark.parametrize(
    "values",
    [
        [*range(60, 100)] * 3,
        [0] * 60 + [1] * 20 + [2] * 9 + [3, 3, 4, 7, 9],
        [-1, 0, 1] * 20,
        [-1, 1] * 20,
        [-9, -4, -2, 0, 3, 5, 11],
        [0] * 50 + [*range(400, 600, 10)],
        [199, 299, 499, 599, 799, 999] * 9,
        [1, 3, 5, 7, 9] * 9,
        [*range(1, 12), 20, 31, 45, 62, 99],
    ],
)
def test_real_values_are_not_taken_for_codes(two, stopped, values):
    assert not stopped(two({"x": values}, {"x": values}))


def test_a_code_or_level_in_one_row_of_many_is_seen(two, stopped, merge, rng):
    rows = 60_000
    first = {"x": rng.normal(50, 5, rows), "n": rng.integers(9, size=rows) * 1.0, "k": ["u"] * rows}
    first["x"][777], first["n"][778], first["k"][779] = 9999, 2.5, "rare"
    sources = two(first, {"x": [50.0, 51], "n": [1, 2], "k": ["u", "u"]})
    with pytest.raises(ci.ConflictError) as caught:
        merge(sources)
    merged = merge(sources, caught.value.conflicts[0].answers[0].lines)
    assert (merged.filled["x"][777], merged.X["n"][778], merged.X["k"][779]) == (True, 2.5, "rare")


@pytest.mark.parametrize(("cell", "number"), [("<0.5", 0.5), ("about 12", 12), ("> 100", 100)])
def test_text_among_numbers_stops_with_the_cells(two, stopped, cell, number):
    sources = two({"crp": [cell, "4", "8"]}, {"crp": [3.5, 6.0]})
    (conflict,) = stopped(sources)
    assert repr(cell) in conflict.message
    merged = ci.combine(sources, accept=True)
    assert merged.X["crp"].tolist() == [number, 4, 8, 3.5, 6]
    assert not merged.filled["crp"].any()


def test_a_word_among_measurements_can_be_declared_missing(stopped, rng):
    cells = [f"{value:.1f}" for value in rng.normal(50, 5, 3000)]
    cells[2345] = "haemolysed"
    sources = {"a": pd.DataFrame({"x": cells, "z": 1.0})}
    assert [conflict.kind for conflict in stopped(sources)] == ["odd_cells"]
    assert ci.combine(sources, accept=True).filled["x"].sum() == 1


@pytest.mark.parametrize(
    "cells",
    [["0", "1", "2", "3+"], ["<5", "5", "6", "7", "10+"] * 9, ["007", "07", "7"], ["4", "f", "r"]],
)
def test_levels_that_start_with_digits_stay_as_written(two, merge, cells):
    assert merge(two({"x": cells}, {"x": cells})).X["x"].tolist() == cells * 2


def test_one_code_in_very_many_columns_is_one_conflict(stopped, rng):
    values = rng.normal(50, 5, (40, 60))
    values[0] = -999
    (conflict,) = stopped({"a": pd.DataFrame(values).add_prefix("q")})
    assert len(conflict.answers[0].lines.splitlines()) == 60


def test_wide_counts_with_long_tails_do_not_stop(rng):
    counts = rng.negative_binomial(0.3, 1 / (1 + rng.lognormal(2, 2, 4000)), (2, 100, 4000))
    assert not ci.suggest([pd.DataFrame(half).add_prefix("gene") for half in counts]).sources


def test_a_source_with_only_words_for_a_gap_has_no_values(two, merge):
    merged = merge(two({"x": [1.5, 2.5]}, {"x": ["NA", "?"]}))
    assert merged.X["x"].tolist() == [1.5, 2.5, 2, 2]


@pytest.mark.parametrize(("name", "code"), [("age", -9), ("age", -1), ("score", -9)])
def test_a_negative_code_shows_in_a_handful_of_rows(name, code, two, stopped):
    (conflict,) = stopped(two({name: [30, 40, 50, 60]}, {name: [35, 45, code]}))
    assert conflict.answers[0].lines == f"source.b.{name}.missing = [{code}]"
