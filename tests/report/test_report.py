import re
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci

HOSTILE = r"<script>alert(1)</script> $\oops$ 日本"


def cohorts(rows=60, columns=4, sources=2):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows * sources, 1)) + rng.normal(size=(rows * sources, columns)) / 3
    table = pd.DataFrame(values).add_prefix("x")
    table["y"] = values[:, 0] + rng.normal(size=len(table))
    return {f"site{n}": table[n::sources].drop(columns=f"x{n + 1}") for n in range(sources)}


def words(page):
    visible = re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL)
    return " ".join(unescape(visible).split())


def tags(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@pytest.fixture
def saved(tmp_path):
    def save(merged):
        merged.save(tmp_path / "report.html")
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return save


def test_the_report_gives_the_verdict_coverage_recovery_and_methods(saved):
    example = ci.datasets.load("breast")
    merged = ci.combine(example.sources, recipe=example.recipe, imputer="gaussian", seed=7)
    text = words(saved(merged))
    for sentence in merged.evaluation.sentences.values():
        assert sentence in text
    for row in merged.recovery().itertuples():
        assert f"{row.score:z.2f} for {row.source}" in text
    methods = text.partition("Methods")[2]
    for fact in ("gbsg, n = 555", "binned size", "1,110 cells", "5-fold", "seed 7", pd.__version__):
        assert fact in methods
    assert "kernel" not in methods


def test_the_latest_evaluation_is_the_one_reported():
    merged = ci.combine(cohorts(), target="y")
    merged.evaluate(metric="mae", folds=3)
    assert "3-fold" in words(merged._repr_html_())


def test_methods_tell_only_what_was_done():
    recipe = ci.Recipe.from_toml("source.site0.x0.factor = 1\nsource.site1.x3.missing = [999]")
    text = words(ci.combine(cohorts(), recipe=recipe, reduce=0.9)._repr_html_())
    assert "missing-value codes into gaps in x3" in text and "90% of its variance" in text
    assert "converted" not in text.partition("Methods")[2]
    assert "was not evaluated" in text and "Name a target" in text


def test_a_slow_verdict_waits_to_be_asked_for():
    merged = ci.combine(cohorts(), target="y", imputer="knn")
    assert "merged.evaluate()" in merged._repr_html_() and merged.evaluation is None


def test_one_tiny_complete_source_has_a_report():
    merged = ci.combine({"only": pd.DataFrame({"a": [1.0, 2.0], "y": [0, 1]})}, target="y")
    assert "No cell was filled" in words(merged._repr_html_())


def test_names_stay_text_and_the_file_loads_nothing(saved):
    first, second = (rows.rename(columns={"x1": HOSTILE}) for rows in cohorts().values())
    second["level"] = [HOSTILE, "b"] * 30
    page = saved(ci.combine({HOSTILE: first, "b": second}, target="y"))
    assert HOSTILE in words(page) and "<svg" in page
    for tag, attributes in tags(page):
        assert tag not in ("script", "link", "img", "iframe") and "src" not in attributes


def test_the_report_holds_no_rows(saved):
    sources = cohorts(rows=200)
    first = sources["site0"] = sources["site0"].reset_index(drop=True)
    first["patient_id"] = [f"P{n:05}" for n in range(200)]
    first["ward"] = ["east", "west"] * 99 + ["east", "Seen once"]
    first.loc[0, "x2"] = 7654.0
    page = words(saved(ci.combine(sources)))
    assert "west" in page
    assert not re.search(r"P000|Seen once|7,?654", page)


@pytest.mark.parametrize("shape", [(12, 3000, 2), (12, 60, 50)])
def test_wide_tables_and_many_sources_give_a_short_report(saved, shape):
    page = saved(ci.combine(cohorts(*shape), imputer="mean"))
    assert len(page) < 250_000 and "shown together" in page


def test_the_summary_is_short_and_runs_nothing():
    merged = ci.combine(cohorts(), target="y")
    assert repr(merged).startswith("Combined 2 sources into 120 rows and 4 features")
    assert merged.evaluation is None
