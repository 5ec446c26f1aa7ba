import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci


def test_spelling_does_not_matter_and_the_first_source_names_the_column(two, merge):
    merged = merge(
        two({" Age ": [30, 40], "Heart-Rate": [60, 70]}, {"age ": [50], "heart_rate": [80]})
    )
    assert merged.X["Age"].tolist() == [30, 40, 50]
    assert merged.recipe.matches == {
        "Age": {"a": " Age ", "b": "age "},
        "Heart-Rate": {"a": "Heart-Rate", "b": "heart_rate"},
        "base": {"a": "base", "b": "base"},
    }
    assert "matched" in [finding.kind for finding in merged.findings]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("q1", "q11"),
        ("q1_1", "q11"),
        ("sbp", "dbp"),
        ("weight", "height"),
        ("age", "wage"),
        ("CD4+", "CD4-"),
        ("alb", "alp"),
        ("hdl", "ldl"),
        ("price", "log_price"),
        ("score_pre", "score_post"),
        ("mother_age", "father_age"),
        ("temp_min", "temp_max"),
        ("day_calls", "eve_calls"),
        ("体重", "身高"),
    ],
)
def test_look_alikes_never_match_even_with_the_same_values(two, rng, first, second):
    values = rng.normal(100, 10, (2, 200))
    sources = two({first: values[0], "gender": "f"}, {second: values[1], "sex": "f"})
    matches = ci.suggest(sources).matches
    assert matches[first] == {"a": first}
    assert matches[second] == {"b": second}


def test_two_columns_of_one_source_stay_two(two, merge):
    merged = merge(two({"t": [1.0, 2], "T": [3.0, 4], "t ": [5.0, 6]}, {"T": [7.0]}))
    assert merged.X["T"].tolist() == [3, 4, 7]
    assert merged.X.shape == (3, 4)


def test_the_target_may_go_by_any_sources_name_for_it(two, merge):
    sources = two({"Relapse": [0, 1]}, {"RELAPSE ": [1, 0]})
    for typed in ("Relapse", "RELAPSE ", "relapse"):
        merged = merge(sources, target=typed)
        assert (merged.y.name, merged.y.tolist()) == (typed, [0, 1, 1, 0])
        assert merge(sources, merged.recipe.to_toml()).data.equals(merged.data)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('target = "relpase"', "Did you mean 'relapse'"),
        ("source.bb.age.drop = true", "Did you mean 'b'"),
        ("source.b.aeg.drop = true", "Did you mean 'age'"),
        ("source.b.aeg.fill = 1", "Did you mean 'age'"),
        ('column.aeg.role = "id"', "Did you mean 'age'"),
        ('source.b.sex.recode = { femle = "f" }', "Did you mean 'female'"),
        ('column.sex.levels = ["femal", "male"]', "Did you mean 'femal'"),
        ('source.b.age.name = "sex"', "would call both"),
        ('target = "age"\ncolumn.age.drop = true', "drops its own target"),
    ],
)
def test_a_typo_gets_the_nearest_name(two, merge, lines, said):
    columns = {"age": [30, 40], "sex": ["female", "male"], "relapse": [0, 1]}
    with pytest.raises(ci.ComImpError) as caught:
        merge(two(columns, columns), lines)
    assert said in str(caught.value)


def test_dropping_and_keeping_namesakes_apart(two, merge):
    sources = two({"x": [1.0, 2], "junk": [1, 2]}, {"x": [3.0], "more": [1]})
    merged = merge(
        sources, 'source.b.x.name = "x_b"\ncolumn.junk.drop = true\nsource.b.more.drop = true'
    )
    assert list(merged.X) == ["x", "base", "x_b"]
    assert {"junk", "more"} == {
        c for f in merged.findings if f.kind == "dropped" for c in f.columns
    }


def test_a_recipe_follows_its_sources_to_frames_and_other_folders(tmp_path, two):
    sources = two({"Sex": ["f", "m"] * 9}, {"gender": ["Male", "Female"] * 9})
    paths = [tmp_path / f"{name}.csv" for name in sources]
    for path, frame in zip(paths, sources.values(), strict=True):
        frame.to_csv(path, index=False)
    recipe = ci.Recipe.from_toml(ci.suggest(paths).to_toml())
    assert str(tmp_path) not in recipe.to_toml()
    assert ci.combine(sources, recipe=recipe).X["Sex"].unique().tolist() == ["f", "m"]
    assert len(ci.combine({"b": sources["b"]}, recipe=recipe).X["Sex"]) == 18


def test_plain_columns_add_nothing_to_a_wide_recipe(rng):
    wide = pd.DataFrame(rng.normal(size=(5, 3000))).add_prefix("gene_")
    recipe = ci.suggest({"a": wide.iloc[:, :2000], "b": wide.iloc[:, 1000:]})
    assert len(recipe.to_toml()) < 100
    assert len(recipe.matches) == 3000


def test_a_column_called_source_is_kept(two, merge):
    merged = merge(two({"source": ["web", "post"]}, {"source": ["web", "web"]}))
    assert merged.X["source"].tolist() == ["web", "post", "web", "web"]
    assert np.array_equal(merged.source, ["a", "a", "b", "b"])


def test_letter_case_still_matches_where_punctuation_tells_names_apart(two, merge):
    merged = merge(two({"a b": [1, 2], "a_b": [3, 4]}, {"A B": [1, 2]}))
    assert merged.recipe.matches["a b"] == {"a": "a b", "b": "A B"}


def test_a_column_with_a_blank_name_gets_one(merge):
    frames = {name: pd.DataFrame({blank: [1, 2], "x": [1.5, 2]}) for name, blank in ("a ", "b\t")}
    merged = merge(frames)
    assert list(merged.data) == ["source", "Unnamed: 0", "x"]
    assert list(merged.X) == ["x"]
