"""Columns that a spreadsheet or an export has changed in one source."""

import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci

DAYS = pd.Series(pd.date_range("2019-01-05", periods=40, freq="17D")).dt.as_unit("us")


def since(zero):
    return (DAYS - pd.Timestamp(zero)).dt.days


@pytest.mark.parametrize(
    ("written", "how"),
    [
        (since("1899-12-30"), "excel"),
        (since("1899-12-30").astype(str).mask(DAYS.index % 2 == 0, DAYS.astype(str)), "excel"),
        (since("1960-01-01"), "sas"),
        (since("1970-01-01"), "r"),
        (DAYS.dt.strftime("%Y%m%d").astype(int), "ymd"),
        (DAYS.dt.strftime("%d.%m.%y"), "dmy"),
    ],
)
def test_dates_in_another_form(written, how, two, stopped, merge):
    sources = two({"seen": DAYS}, {"seen": written})
    (conflict,) = stopped(sources)
    assert conflict.answers[0].lines == f'source.b.seen.dates = "{how}"'
    merged = merge(sources, str(ci.suggest(sources)))
    assert merged.data["seen"].tolist() == 2 * DAYS.tolist()


def test_a_word_among_dates(two, stopped, merge):
    sources = two({"seen": DAYS}, {"seen": ["unknown", *DAYS[1:].astype(str)]})
    assert stopped(sources)[0].kind == "dates"
    assert merge(sources, accept=True).data["seen"][41:].tolist() == DAYS[1:].tolist()


def test_years_are_no_day_numbers(two, merge):
    born = pd.date_range("1940-01-01", periods=40, freq="400D")
    merged = merge(two({"born": born}, {"born": born.year}), accept=True)
    assert merged.data["born"][40] == "1940"


def test_the_order_of_day_and_month_is_not_guessed(two, merge):
    merged = merge(two({"seen": DAYS}, {"seen": ["03/04/2019", "05/04/2019"]}), accept=True)
    assert merged.data["seen"][40] == "03/04/2019"


def test_a_wrong_reading_is_refused(two, merge):
    with pytest.raises(ci.ComImpError, match="not every cell of 'seen'"):
        merge(two({"seen": DAYS}, {"seen": [44000, 44001]}), 'source.b.seen.dates = "dmy"')


def test_codes_get_their_zeros_back(two, merge):
    merged = merge(two({"zip": ["02139", "10001"] * 9}, {"zip": [2139, 10001] * 9}))
    assert set(merged.data["zip"]) == {"02139", "10001"}
    new = pd.DataFrame({"zip": [2139], "base": [0.0]})
    for source in ("b", None):
        assert merged.transform(new, source=source)["zip"].tolist() == ["02139"]


def test_padded_amounts_are_asked_about(two, stopped, merge):
    ages = np.arange(20, 80)
    sources = two({"age": ages}, {"age": [f"{age:03d}" for age in ages]})
    assert "leading zeros" in stopped(sources)[0].message
    assert merge(sources, accept=True).X["age"].tolist() == 2 * ages.tolist()


def test_ranges_that_became_dates(two, merge):
    sources = two(
        {"size": ["1-4", "5-9", "10-14"] * 5}, {"size": ["04-Jan", "09-May", "Oct-14"] * 5}
    )
    assert set(merge(sources, accept=True).X["size"]) == {"1-4", "5-9", "10-14"}


@pytest.mark.parametrize(("no", "yes", "tick"), [(0, 1, 1), ("no", "yes", "Y"), ("no", "yes", "x")])
def test_a_box_left_alone_is_a_no(no, yes, tick, two, stopped, merge):
    sources = two({"smokes": [no, yes, yes] * 10}, {"smokes": [None, tick] * 10})
    assert "ticked" in stopped(sources)[0].message
    assert merge(sources, accept=True).X["smokes"][30:].tolist() == [no, yes] * 10


@pytest.mark.parametrize(
    ("usual", "other"), [([1, 2, 3, 4, 5], [0, 1, 2, 3, 4]), ([0, 0, 1], [0, 0, -1])]
)
def test_codes_that_start_elsewhere(usual, other, two, stopped, merge):
    sources = two({"q": usual * 20}, {"q": other * 20})
    assert stopped(sources)[0].kind == "coding"
    assert merge(sources, accept=True).X["q"].tolist() == usual * 40


def test_the_same_codes_the_other_way_round(rng, two, stopped, merge):
    male = rng.integers(2, size=200)
    people = {"sex": male, "height": 164 + 13 * male + rng.normal(0, 6, 200)}
    assert not stopped(two(people, people))
    sources = two(people, {**people, "sex": 1 - male})
    assert "other way round" in stopped(sources)[0].message
    assert merge(sources, accept=True).X["sex"].tolist() == 2 * male.tolist()


@pytest.mark.parametrize(
    ("name", "mean", "convert"),
    [("height", 170, lambda cm: cm / 100), ("temperature", 37, lambda c: c * 1.8 + 32)],
)
def test_some_cells_in_another_unit(name, mean, convert, rng, two, stopped, merge):
    values = rng.normal(mean, mean / 40, 100).round()
    mixed = np.where(np.arange(100) % 10, values, convert(values))
    sources = two({name: values}, {name: mixed})
    assert stopped(sources)[0].kind == "unit"
    assert merge(sources, accept=True).X[name].tolist() == 2 * values.tolist()


def test_a_cold_day_is_no_other_unit(rng, two, stopped):
    weather = {"temperature": [10, *rng.uniform(30, 90, 99).round()]}
    assert not stopped(two(weather, weather))


def test_an_unknown_outcome_is_no_class(two, stopped, merge):
    sources = two({"y": [0, 1] * 20}, {"y": ["0", "1", "1", "Unknown"] * 10})
    assert stopped(sources, target="y")[0].kind == "missing_code"
    assert set(merge(sources, target="y", accept=True).y.dropna()) == {0, 1}


@pytest.mark.parametrize("every", [1, 3])
def test_text_does_not_quietly_set_a_measurement_aside(every, rng, two, stopped):
    pay = rng.normal(40, 9, 200).round(1)
    written = [value if place % every else f"{value}k" for place, value in enumerate(pay)]
    assert stopped(two({"pay": pay}, {"pay": written}))[0].column == "pay"
