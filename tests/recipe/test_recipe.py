import pickle
import tomllib
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import comimp_nb as ci
from comimp_nb import limits
from comimp_nb.recipe import line

FORMAT_1 = Path(__file__).parent / "data" / "format1.toml"
quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
names = st.text(min_size=1, max_size=8)
numbers = st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)
values = st.text(max_size=8) | st.booleans() | numbers


def test_a_format_1_file_gives_the_table_it_always_gave(tmp_path):
    clinic = pd.DataFrame(
        {
            "pid": [1, 2],
            "sex": ["female", "male"],
            "age": [40, 60],
            "weight": [60.0, 80.0],
            "temp": [37.0, np.nan],
            "size": ["large", "small"],
            "cigarettes": [-1, 10],
            "relapse": [0, 1],
        }
    )
    trial = tmp_path / "trial.csv"
    trial.write_text(
        "pid;Gender;age;mass;temp;size;scratch;relapse\n"
        "2;1;999;100;94,5;20;x;1\n3;2;98;200;96;19,5;y;0\n"
    )
    merged = ci.combine({"clinic": clinic, "trial 2": trial}, recipe=FORMAT_1)
    assert merged.X["sex"].tolist() == ["female", "male", "male", "female"]
    assert merged.X["age"].tolist() == [40, 60, 66, 98]
    assert merged.X["weight"].tolist() == pytest.approx([60, 80, 45.359237, 90.718474])
    assert merged.X["temp"].tolist() == pytest.approx([37, np.nan, 37.25, 38], nan_ok=True)
    assert merged.X["size"].tolist() == ["large", "small", "large", "small"]
    assert merged.X["size"].cat.ordered
    assert merged.X["cigarettes"].tolist()[:2] == [0, 10]
    assert "scratch" not in merged.data
    assert merged.recipe.seed == 7
    assert ci.Recipe.load(FORMAT_1).matches["sex"] == {"clinic": "sex", "trial 2": "Gender"}


@quick
@given(names, names, names, st.dictionaries(st.text(max_size=5), values, max_size=3), st.text())
def test_any_names_values_and_comments_survive_the_file(source, own, name, recode, reason):
    keys = {
        ("source", source, own, "name"): name,
        ("source", source, own, "recode"): recode,
        ("column", name, "missing"): list(recode.values()),
        ("found", source): [own],
    }
    recipe = ci.Recipe(target=name).with_keys(keys, dict.fromkeys(keys, reason))
    again = ci.Recipe.from_toml(recipe.to_toml())
    assert again == recipe == pickle.loads(pickle.dumps(recipe))
    assert again.matches == {name: {source: own}}


@quick
@given(st.lists(st.text(max_size=6), min_size=1, max_size=4), values)
def test_a_line_is_one_line_that_sets_one_key(path, value):
    text = line(path, value)
    found = tomllib.loads(text)
    for part in path:
        found = found.pop(part)
    assert found == value
    assert len(text.splitlines()) == 1


@quick
@given(
    st.lists(
        st.sampled_from(["source", "column", "read", "found", "a", "name", "bins", "seed"]),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(["1", "-1", "nan", '""', "[[1]]", "{}", "{a={b=1}}", "1979-05-27", "9" * 400]),
)
def test_nonsense_is_a_recipe_or_a_plain_error(path, value):
    try:
        recipe = ci.Recipe.from_toml(f"{'.'.join(path)} = {value}")
    except ci.ComImpError as error:
        assert str(error)
    else:
        assert ci.Recipe.from_toml(recipe.to_toml()) == recipe


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('tagret = "y"', "Did you mean 'target'"),
        ('sources.a.x.name = "y"', "Did you mean 'source'"),
        ("source.a.x.facter = 2", "Did you mean 'factor'"),
        ('read.a.seperator = ";"', "Did you mean 'separator'"),
        ('column.x.role = "carryed"', "Did you mean 'carried'"),
        ('source.a.ph.karno.name = "k"', 'needs "quotes"'),
        ('source.a.name = "k"', "source.SOURCE.COLUMN.KEY"),
        ("source.a.x.factor = 0", "other than 0"),
        ("source.a.x.missing = 999", "a list"),
        ("source.a.x.bins = { a = 5, b = 2 }", "rising"),
        ("seed = 1\nseed = 2", "set twice"),
        ("target = y", "target = y"),
        ("format = 2\nnovelty = 1", "Upgrade"),
        ("reduce = 1.5", "share of the variance"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(ci.ComImpError) as caught:
        ci.Recipe.from_toml(text)
    assert said in str(caught.value)


def test_table_headers_are_read_too():
    dotted = ci.Recipe.from_toml('source.a.x.name = "y"')
    assert ci.Recipe.from_toml('[source.a.x]\nname = "y"') == dotted


def test_changes_give_a_new_recipe():
    first = ci.Recipe.from_toml("source.a.x.factor = 2\nsource.a.x.missing = [9]")
    second = replace(first.with_lines("source.a.x.factor = 3"), seed=1)
    assert (first.sources["a"]["x"].factor, second.sources["a"]["x"].factor) == (2, 3)
    assert second.sources["a"]["x"].missing == (9,)
    with pytest.raises(FrozenInstanceError):
        first.seed = 2


def test_files(tmp_path, monkeypatch):
    recipe = ci.Recipe(target="größe", reduce=0.9)
    recipe.save(tmp_path / "merge.toml")
    assert (tmp_path / "merge.toml").read_text("utf-8").startswith("format = 1\n")
    assert ci.Recipe.load(tmp_path / "merge.toml") == recipe
    (tmp_path / "clinic.csv").write_text("x\n1\n")
    with pytest.raises(ci.ComImpError, match=r"\.toml"):
        recipe.save(tmp_path / "clinic.csv")
    with pytest.raises(ci.ComImpError, match="Cannot read"):
        ci.Recipe.load(tmp_path / "absent.toml")
    monkeypatch.setattr(limits, "RECIPE_BYTES", 10)
    with pytest.raises(ci.ComImpError, match="past the limit"):
        ci.Recipe.load(tmp_path / "merge.toml")
