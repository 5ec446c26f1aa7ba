import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci
from comimp_nb.align import plan
from comimp_nb.tables import Table, load


def tables(sources):
    return {name: load(frame, name) for name, frame in sources.items()}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("sbp", "Systolic blood pressure"),
        ("SysBP", "bp_systolic"),
        ("Hb", "haemoglobin"),
        ("sepal_length", "SepLen"),
        ("mean radius", "radius_avg"),
        ("years_married", "yrsmarr"),
        ("fuel", "Fuel Type"),
        ("income", "income_total"),
        ("weight", "weight (kg)"),
        ("fvc", "forced vital capacity"),
    ],
)
def test_abbreviations_and_synonyms_are_proposed_but_not_applied(two, rng, merge, first, second):
    values = rng.normal(70, 10, (2, 100))
    sources = two({first: values[0]}, {second: values[1]})
    assert ci.suggest(sources).matches[first] == {"a": first, "b": second}
    merged = merge(sources)
    assert {first, second} <= set(merged.X)
    assert "likely_match" in [finding.kind for finding in merged.findings]


def test_a_proposal_has_a_reason_and_can_be_accepted_or_refused(two):
    given = tables(two({"sex": ["f", "m"]}, {"gender": ["m", "f"]}))
    (proposal,) = plan(given, ci.Recipe()).proposals
    assert proposal.confidence > 0.9
    assert "mean the same" in proposal.reason
    assert list(plan(given, ci.Recipe.from_toml(proposal.lines)).columns) == ["sex", "base"]
    refused = plan(given, ci.Recipe.from_toml('source.b.gender.name = "gender"'), accept=True)
    assert list(refused.columns) == ["sex", "base", "gender"]


def test_matching_is_one_to_one_across_many_sources(rng):
    names = [("weight", "height"), ("wt", "ht"), ("body_mass", "stature"), ("WGT", "hgt")]
    sources = {
        f"s{n}": pd.DataFrame({w: rng.normal(70, 9, 50), h: rng.normal(170, 9, 50)})
        for n, (w, h) in enumerate(names)
    }
    matches = ci.suggest(sources).matches
    assert [list(owners.values()) for owners in matches.values()] == [
        *map(list, zip(*names, strict=True))
    ]


def test_values_choose_between_names_and_a_tie_chooses_nothing(two, rng):
    near, far = rng.normal(50, 5, (3, 100)), rng.normal(80, 5, 100)
    told = two({"size": near[0]}, {"tumour_size": near[1], "shoe_size": far})
    assert ci.suggest(told).matches["size"] == {"a": "size", "b": "tumour_size"}
    tied = two({"size": near[0]}, {"tumour_size": near[1], "shoe_size": near[1]})
    assert ci.suggest(tied).matches["size"] == {"a": "size"}


def test_a_name_cannot_match_values_of_another_sort(two, rng):
    sources = two({"mass": rng.normal(70, 9, 40)}, {"weight": ["light", "heavy"] * 20})
    assert ci.suggest(sources).matches["mass"] == {"a": "mass"}


def test_variable_labels_match_opaque_names(two, rng):
    sources = two({"V12": rng.normal(120, 9, 50)}, {"x7": rng.normal(124, 9, 50)})
    labelled = {
        "a": Table(sources["a"], labels={"V12": "Systolic blood pressure"}),
        "b": Table(sources["b"], labels={"x7": "Systolic BP"}),
    }
    assert ci.suggest(labelled).matches["V12"] == {"a": "V12", "b": "x7"}


def test_values_alone_match_only_where_columns_are_being_renamed(rng):
    def source(*names):
        scales = [50, 7, 300, 2000]
        return pd.DataFrame(rng.normal(1, 0.1, (200, 4)) * scales, columns=names)

    first = source("weight", "dose", "ferritin", "fee")
    renamed = ci.suggest({"a": first, "b": source("wt", "dose", "ferritin", "charge")})
    assert renamed.matches["fee"] == {"a": "fee", "b": "charge"}
    alike = ci.suggest({"a": first, "b": source("weight", "dose", "ferritin", "charge")})
    assert alike.matches["fee"] == {"a": "fee"}


def test_links_to_matched_columns_tell_alike_columns_apart(rng):
    def source(*names):
        size, age = rng.normal(10, 2, (2, 400))
        noise = rng.normal(0, 1, (3, 400))
        columns = [size, age, size + noise[0] > 10, age + noise[1] > 10, noise[2] > 0]
        return pd.DataFrame(dict(zip(names, columns, strict=True)))

    first = source("weight", "age", "obese", "retired", "heads")
    matches = ci.suggest(
        {"a": first, "b": source("wt", "age", "bigflag", "pension", "lucky")}
    ).matches
    assert [matches[name].get("b") for name in first] == ["wt", "age", "bigflag", "pension", None]


def test_the_target_is_matched_and_keeps_the_typed_name(two):
    sources = two({"died": [0, 1, 1]}, {"death": [1, 0, 0]})
    merged = ci.combine(sources, target="death", accept=True)
    assert (merged.y.name, merged.y.tolist()) == ("death", [0, 1, 1, 1, 0, 0])


def test_no_column_in_common_stops_with_the_likely_matches(stopped):
    sources = {"a": pd.DataFrame({"sex": ["f", "m"]}), "b": pd.DataFrame({"gender": ["m", "m"]})}
    (conflict,) = stopped(sources)
    assert "'gender' with 'sex'" in conflict.message
    assert list(ci.combine(sources, accept=True).X) == ["sex"]


def test_the_same_people_with_other_columns_are_pointed_to_a_join(stopped, rng):
    sources = {name: pd.DataFrame({"pid": range(30), name: rng.normal(size=30)}) for name in "ab"}
    (conflict,) = stopped(sources)
    assert "join on 'pid'" in conflict.message


def test_a_few_renamed_columns_are_found_among_thousands(rng):
    genes = [pd.DataFrame(rng.normal(size=(20, 1500))).add_prefix(p) for p in ("gene_", "probe_")]
    ages = rng.normal(50, 9, 20)
    sources = {"a": genes[0].assign(sbp=ages + 70), "b": genes[1].assign(systolic_bp=ages + 72)}
    shared = [name for name, owners in ci.suggest(sources).matches.items() if len(owners) > 1]
    assert shared == ["sbp"]


def clinic(rng, names, last):
    """Four related measurements, with one more between them that is made by `last`."""
    size = rng.normal(size=300)
    noise = rng.normal(size=(3, 300))
    columns = [50 + 10 * size, 70 + 8 * (size + noise[0]), last(size, noise[1]), 3 + noise[2] / 2]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def measurement(size, noise):
    return 100 + 7 * (size + noise)


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("sbp", "dbp", measurement),
        ("q1", "q11", measurement),
        ("ph.karno", "pat.karno", measurement),
        ("Present_Price", "Price", measurement),
        ("bp (min)", "bp (max)", measurement),
        ("temp", "temp_max", measurement),
        ("verbal_score", "math_score", measurement),
        ("waist", "hip", measurement),
        ("insured", "retired", lambda size, noise: noise > 0.5),
        ("memory", "mood", lambda size, noise: noise),
    ],
)
def test_different_columns_stay_apart_among_renamed_ones(rng, first, second, values):
    sources = {
        "a": clinic(rng, ["age", "weight", first, "albumin"], values),
        "b": clinic(rng, ["age", "wt", second, "alb"], values),
    }
    matches = ci.suggest(sources).matches
    assert [matches[name].get("b") for name in sources["a"]] == ["age", "wt", None, "alb"]


@pytest.mark.parametrize(
    "names",
    [
        ["V4", "V2", "V9", "V1"],
        ["new_age", "new_weight", "new_crime_rate", "new_albumin"],
        ["age", "wght", "crmrte", "albmn"],
    ],
)
def test_codes_prefixes_and_dropped_letters_are_seen_through(rng, names):
    first = clinic(rng, ["age", "weight", "crime_rate", "albumin"], measurement)
    matches = ci.suggest({"a": first, "b": clinic(rng, names, measurement).iloc[:, ::-1]}).matches
    assert [matches[name].get("b") for name in first] == names


def test_a_logarithm_is_not_taken_for_its_column(rng):
    first = clinic(rng, ["age", "weight", "dose", "albumin"], measurement)
    second = clinic(rng, ["age", "wt", "ldose", "alb"], lambda *z: np.log(measurement(*z)))
    assert ci.suggest({"a": first, "b": second}).matches["dose"] == {"a": "dose"}


def test_values_that_every_column_has_match_nothing(rng):
    names = ["weight", "oak", "elm", "fir", "yew"], ["wt", "cod", "bass", "pike", "ray"]
    sources = [pd.DataFrame(rng.normal(70, 9, (300, 5)), columns=own) for own in names]
    assert [name for name, held in ci.suggest(sources).matches.items() if len(held) > 1] == [
        "weight"
    ]


def test_levels_with_no_values_and_a_pair_of_dates_are_no_trouble(rng):
    first = clinic(rng, ["age", "weight", "dose", "albumin"], measurement)
    first["visit"] = pd.to_datetime(["2020-01-01", "2021-01-01"] * 150)
    first["smokes"] = [0, 1] * 150
    second = first.rename(columns={"weight": "wt", "visit": "seen"}).drop(columns="smokes")
    second["colour"] = pd.Categorical([None] * 300, ["red", "blue"])
    assert ci.suggest({"a": first, "b": second}).matches["smokes"] == {"a": "smokes"}
