import numpy as np
import pandas as pd
import pytest

from comimp_nb.align import row_groups


def noise(rng, names, rows=300):
    return pd.DataFrame(rng.normal(size=(rows, len(names))), columns=list(names))


def finding(merged, kind):
    return next((found for found in merged.findings if found.kind == kind), None)


def groups(merged):
    return row_groups(merged.stacked, merged.source, merged.plan)


def test_clean_sources_raise_no_alarm(rng, merge):
    sources = {name: noise(rng, "pqrsty").assign(k=rng.choice(list("uv"), 300)) for name in "abc"}
    merged = merge(sources, target="y")
    assert {found.severity for found in merged.findings} <= {"note"}
    assert len(set(groups(merged))) == 900


@pytest.mark.parametrize("rows", [300, 30_000])
def test_rows_repeated_across_sources_are_reported_and_share_a_group(rng, merge, rows):
    same = noise(rng, "pqrst", rows)
    merged = merge({"a": same[list("pqrs")], "b": same[list("qrst")][::-1]})
    assert merged.findings[0].kind == "repeated_rows"
    assert np.array_equal(groups(merged)[:rows], groups(merged)[rows:][::-1])
    assert len(set(groups(merged))) == rows


def test_coarse_rows_that_agree_by_chance_are_no_copies(rng, merge):
    merged = merge({name: pd.DataFrame(rng.integers(3, size=(500, 5))) for name in "ab"})
    assert not finding(merged, "repeated_rows")
    assert len(set(groups(merged))) == 1000


def test_the_same_people_are_found_when_a_few_columns_differ(rng, merge):
    people = pd.DataFrame(rng.integers(5, size=(300, 30))).add_prefix("q")
    later = people[100:].assign(q28=rng.integers(5, size=200), q29=rng.integers(5, size=200))
    merged = merge({"a": people[:200], "b": later})
    assert "100 rows" in finding(merged, "repeated_rows").message
    assert len(set(groups(merged))) == 300


def test_equal_ids_are_different_people_unless_the_recipe_says_so(two, merge):
    sources = two({"id": [1, 2, 2]}, {"id": [1, 2]})
    assert groups(merge(sources)).tolist() == [0, 1, 1, 2, 3]
    assert groups(merge(sources, 'column.id.scope = "global"')).tolist() == [0, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("target", "disguise"),
    [
        (lambda y: y, lambda y, noise: -y.rank()),
        (lambda y: y, lambda y, noise: y + 0.3 * noise),
        (lambda y: y, lambda y, noise: np.exp(4 * y)),
        (lambda y: y > 0, lambda y, noise: y),
        (lambda y: (y > 1).astype(int), lambda y, noise: np.where(y > 1, "dead", "home")),
        (lambda y: pd.qcut(y, 3, list("bca")), lambda y, noise: y),
    ],
)
def test_a_leak_comes_first(rng, merge, target, disguise):
    sources = {name: noise(rng, [*"yz", *map(str, range(60))]) for name in "ab"}
    for frame in sources.values():
        frame["honest"] = frame["y"] + frame["z"]
        frame["z"], frame["y"] = disguise(frame["y"], frame["z"]), target(frame["y"])
    first = merge(sources, target="y").findings[0]
    assert (first.kind, first.severity, first.columns) == ("leak", "warning", ("z",))


def test_a_target_that_is_the_sum_of_some_features_is_a_leak(rng, merge):
    parts = noise(rng, "pqrs")
    merged = merge({"a": parts.assign(y=parts["p"] + parts["q"] - parts["s"])}, target="y")
    assert finding(merged, "leak").columns == ("s", "q", "p")


def test_thin_overlap_and_columns_never_seen_together(rng, merge):
    merged = merge({"a": noise(rng, "spqrt"), "b": noise(rng, "svwxz")})
    assert finding(merged, "low_overlap").severity == "warning"
    assert "assumed" in finding(merged, "never_together").message
    assert set(finding(merged, "never_together").columns) == set("pqrtvwxz")
    bridged = merge({"a": noise(rng, "stp"), "b": noise(rng, "stv"), "c": noise(rng, "stpv")})
    assert not finding(bridged, "never_together")


def test_the_shifted_source_is_named(rng, merge):
    sources = {name: noise(rng, "pq") for name in "abcd"}
    sources["c"]["q"] += 2
    found = finding(merge(sources), "shift")
    assert (found.sources, found.columns) == (("c",), ("q",))


def test_findings_stay_few_and_short_for_many_messy_sources(rng, merge):
    names = np.array([f"Gene {n}" for n in range(400)])
    sources = {
        f"s{n}": noise(rng, names[rng.random(400) < 0.3], 30).rename(
            columns=[str, str.upper][n % 2]
        )
        + n % 5
        for n in range(50)
    }
    findings = merge(sources).findings
    assert len(findings) <= 8
    assert max(len(found.message) for found in findings) < 1000


def test_sources_that_share_no_feature_are_pointed_to_a_join(merge):
    sources = {name: pd.DataFrame({"id": [1, 2], name: [1.5, 2.5], "y": [0, 1]}) for name in "ab"}
    assert "join" in finding(merge(sources, target="y"), "low_overlap").message


def test_copies_show_in_two_unrounded_columns(merge, rng):
    rows = pd.DataFrame(rng.normal(size=(500, 4)), columns=list("pqrs"))
    sources = {"a": rows[:300].drop(columns="s"), "b": rows[290:].drop(columns="p")}
    assert "10 rows of 'b'" in finding(merge(sources), "repeated_rows").message


@pytest.mark.parametrize(
    "rounded",
    [
        lambda rows: rows.round(1),
        lambda rows: np.floor(rows * 10 + 0.501) / 10,
        lambda rows: rows.map(lambda value: float(f"{value:.1f}")),
        lambda rows: rows.astype("float32"),
    ],
)
def test_copies_that_one_source_rounded(rounded, merge, rng):
    rows = (noise(rng, "pqrst", 500) * 9 + 50).round(2)
    merged = merge({"a": rows[:300], "b": rounded(rows[200:])})
    assert "100 rows of 'b'" in finding(merged, "repeated_rows").message
    assert len(set(groups(merged))) == 500
