import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import comimp_nb as ci
from comimp_nb.ui.cli import main
from comimp_nb.ui.lab import copy_notebooks

BOTH = "clinic.csv 'trial 2.csv'"


@pytest.fixture
def comimp(messy, capsys):
    def run(line):
        status = main(shlex.split(line))
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "comimp_nb", "merge", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--reduce-method" in done.stdout
    assert not {"numpy", "pandas", "IPython"} & set(done.stderr.split())


def test_suggest_does_not_load_scikit_learn():
    command = [sys.executable, "-X", "importtime", "-m", "comimp_nb", "suggest", "example:lung"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "ph.karno" in done.stdout
    assert "sklearn" not in done.stderr.split()


def test_one_reproduction_prints_its_table(comimp):
    status, text = comimp("reproduce table2 -p repeats 2")
    first = pd.read_csv("comimp-results/table2.csv").iloc[0]
    assert status == 0 and f"{first['reproduced']:.3f}" in text


def test_demo_prints_a_verdict_and_writes_the_table_and_report(comimp):
    status, text = comimp("demo")
    assert status == 0 and "Did combining help?" in text
    assert pd.read_csv("comimp-demo/merged.csv").notna().all(axis=None)
    assert "Brier score" in Path("comimp-demo/report.html").read_text(encoding="utf-8")


def test_the_chosen_imputer_fills_the_table(comimp):
    Path("a.csv").write_text("height,weight\n150.5,120.0\n160.5,150.0\n")
    Path("b.csv").write_text("height,calories\n170.5,100.5\n180.5,172.0\n")
    assert comimp("merge a.csv b.csv --imputer mean -o out.csv")[0] == 0
    table = pd.read_csv("out.csv")
    assert table["calories"].tolist() == [136.25, 136.25, 100.5, 172]


def test_suggest_then_merge_equals_accept_and_python(comimp):
    status, text = comimp(f"merge {BOTH} -t relapse -o one.parquet")
    assert status == 2 and "creatinine" in text and not Path("one.parquet").exists()
    assert comimp(f"suggest {BOTH} -t relapse --imputer gaussian -o merge.toml")[0] == 0
    assert comimp(f"merge {BOTH} --recipe merge.toml -o one.parquet")[0] == 0
    assert comimp("merge '*.csv' -t relapse --imputer gaussian --accept -o two.parquet")[0] == 0
    expected = ci.combine(["clinic.csv", "trial 2.csv"], recipe="merge.toml").data
    for name in ("one.parquet", "two.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(name), expected)


def test_sources_can_be_named_and_a_file_may_hold_an_equals_sign(comimp):
    Path("clinic.csv").rename("year=2020.csv")
    assert comimp("merge year=2020.csv 'new=trial 2.csv' --accept -o out.csv")[0] == 0
    assert set(pd.read_csv("out.csv")["source"]) == {"year=2020", "new"}


def test_evaluate_prints_and_writes_the_scores(comimp):
    status, text = comimp(f"evaluate {BOTH} -t relapse --accept --metric auc -o scores.csv")
    assert status == 0 and "AUC" in text
    assert pd.read_csv("scores.csv")["source"].tolist() == ["clinic", "trial 2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mrege a.csv", "Did you mean 'merge'"),
        ("merge", "Name the sources"),
        ("merge clinc.csv", "Did you mean 'clinic.csv'"),
        ("merge '*.xlsx'", "No file matches"),
        ("merge 'both=*.csv'", "can name only one"),
        ("merge a=clinic.csv 'a=trial 2.csv'", "Two sources are called 'a'"),
        (f"merge {BOTH} --taget relapse", "Did you mean '--target'"),
        (f"merge {BOTH} -t relaps", "Did you mean 'relapse'"),
        (f"merge {BOTH} --imputer gausian", "Did you mean 'gaussian'"),
        (f"merge {BOTH} --reduce lots", "no share"),
        (f"merge {BOTH} --scheduler local", "needs -o"),
        (f"evaluate {BOTH} --accept", "no target"),
        ("demo brest", "Did you mean 'breast'"),
        # These merges would stop on a conflict, so their outputs were checked first.
        (f"merge {BOTH} -o clinic.csv", "overwrite"),
        (f"merge {BOTH} --recipe merge.toml -o merge.toml", "overwrite"),
        (f"suggest {BOTH} --recipe merge.toml -o merge.toml", "overwrite"),
        (f"merge {BOTH} -o out.docx", "Cannot tell how to write"),
        (f"merge {BOTH} -o merge.toml/out.csv", "not a folder"),
        (f"merge {BOTH} --report report.pdf", "report.html"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(comimp, messy, line, message):
    Path("merge.toml").write_text("seed = 1\n")
    before = {path: path.read_bytes() for path in messy.iterdir()}
    status, text = comimp(line)
    assert status == 2 and message in text and "Traceback" not in text
    assert {path: path.read_bytes() for path in messy.iterdir()} == before


def test_tutorials_are_copied_but_never_over_edits(tmp_path):
    for name in ("02.ipynb", "01.ipynb"):
        (tmp_path / name).write_text("{}")
    first, second = copy_notebooks(tmp_path, tmp_path / "mine")
    assert first.name == "01.ipynb"
    first.write_text("my edit")
    second.unlink()
    copy_notebooks(tmp_path, tmp_path / "mine")
    assert first.read_text() == "my edit" and second.exists()


def test_evaluate_says_when_a_feature_gives_the_target_away(comimp):
    rows = pd.read_csv("clinic.csv").assign(again=lambda rows: rows["relapse"])
    rows[:45].to_csv("a.csv", index=False)
    rows[45:].to_csv("b.csv", index=False)
    status, text = comimp("evaluate a.csv b.csv -t relapse")
    assert status == 0 and "warning" in text and "'again'" in text
