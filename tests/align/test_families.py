"""Real files, from the folder that COMIMP_DATA names, under the recipes in examples/."""

import os
from pathlib import Path

import pytest

import comimp_nb as ci

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.skipif("COMIMP_DATA" not in os.environ, reason="needs COMIMP_DATA")


def files(family, *patterns):
    folder = Path(os.environ["COMIMP_DATA"], family)
    return [path for pattern in patterns or ["*.csv"] for path in sorted(folder.glob(pattern))]


def merged(family, *patterns):
    result = ci.combine(
        files(family, *patterns), recipe=EXAMPLES / f"{family}.toml", imputer="mean"
    )
    assert result.X.notna().all(axis=None)
    assert "leak" not in [finding.kind for finding in result.findings]
    return result


def medians(result, name):
    observed = (
        result.data[name].mask(result.filled[name]) if name in result.X else result.data[name]
    )
    return observed.groupby(result.source, observed=True).median().dropna()


def test_breast():
    result = merged("breast")
    assert result.X["size"].cat.categories.tolist() == ["<=20", "20-50", ">50"]
    assert len(result.data) == 686 + 2982


def test_lung():
    result = merged("lung")
    assert result.y.groupby(result.source, observed=True).sum().tolist() == [165, 128]
    assert ci.suggest(files("lung")).matches["ph.karno"] == {"lung": "ph.karno", "veteran": "karno"}


def test_heart():
    result = merged("heart", "*.data")
    assert result.X["chol"].min() > 50
    assert result.filled["chol"][result.source == "processed.switzerland"].all()
    assert set(result.y) == {0, 1}


def test_happiness():
    result = merged("happiness")
    assert result.y.notna().all()
    suggested = ci.suggest(files("happiness"), target="Happiness Score").matches
    for name, owners in result.recipe.matches.items():
        assert len(owners) == 1 or suggested[name] == owners
    assert suggested["Lower Confidence Interval"].get("2017") in (None, "Whisker.low")


def test_cardekho():
    result = merged("cardekho")
    assert medians(result, "selling_price").between(3e5, 9e5).all()
    assert result.X["engine"].dtype == "int64"
    assert medians(result, "max_power").between(70, 130).tolist() == [True, True]
    assert medians(result, "mileage").between(15, 25).tolist() == [True]
    assert len(medians(result, "km_driven")) == 4
    suggested = ci.suggest(files("cardekho"), target="selling_price").matches
    for name in ("selling_price", "km_driven", "fuel", "seats", "mileage", "Present_Price"):
        assert suggested[name] == result.recipe.matches[name]


def test_liver():
    patterns = "Indian*", "hcv*", "bupa*"
    result = merged("liver", *patterns)
    suggested = ci.combine(files("liver", *patterns), accept=True, imputer="mean")
    for name, (low, high) in {"ALB": (3, 4.5), "TB": (0.4, 1.1), "TP": (6, 8)}.items():
        assert medians(result, name).between(low, high).tolist() == [True, True]
        assert medians(suggested, name).tolist() == pytest.approx(medians(result, name).tolist())
    assert set(result.X["Gender"]) == {"Female", "Male"}
    assert result.y.isna().sum() == 345 + 7


def test_nhanes():
    result = merged("nhanes")
    suggested = ci.combine(files("nhanes"), target="BPXSY1", accept=True, imputer="mean")
    assert suggested.filled[list(result.X)].equals(result.filled)
    assert not {"SEQN", "WTINT2YR", "SDMVPSU", "SDMVSTRA"} & set(suggested.X)
    assert suggested.findings[0].columns == ("BPXSY2",)


def test_renumbered_nhanes_questions_stay_apart():
    matches = ci.suggest(files("nhanes", "*.XPT")).matches
    assert all(len(set(owners.values())) == 1 for owners in matches.values())


def test_student():
    assert merged("student").findings[0].kind == "repeated_rows"
