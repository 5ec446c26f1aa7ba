import os
import subprocess
import sys

import nbformat
import pandas as pd
import papermill
import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError
from sklearn.impute import SimpleImputer

import comimp_nb as ci

FILES = ["clinic.csv", "trial 2.csv"]


@pytest.fixture
def run(shell, messy):
    shell.user_ns["clinic"] = pd.read_csv("clinic.csv")

    def cell(code):
        done = shell.run_cell(code)
        done.raise_error()
        return done.result

    return cell


def test_the_line_form_returns_what_combine_does(run, shell):
    run("merged = %comimp clinic 'trial 2.csv' --target relapse --accept")
    expected = ci.combine(FILES, target="relapse", accept=True)
    pd.testing.assert_frame_equal(shell.user_ns["merged"].data, expected.data)


def test_the_cell_form_takes_a_recipe_and_binds_the_result(run, shell):
    recipe = ci.suggest(FILES, target="relapse")
    run(f"%%comimp *.csv --into pooled --imputer mean\n{recipe.to_toml()}")
    expected = ci.combine(FILES, recipe=recipe, imputer="mean")
    pd.testing.assert_frame_equal(shell.user_ns["pooled"].data, expected.data)


def test_variables_may_hold_sources_recipes_imputers_and_values(run, shell):
    shell.user_ns.update(paths=FILES, median=SimpleImputer(strategy="median"), outcome="relapse")
    run("recipe = %comimp suggest paths --target $outcome")
    run("merged = %comimp paths --recipe recipe --imputer median")
    merged = shell.user_ns["merged"]
    assert merged.y.name == "relapse"
    assert merged.X["pulse"].iloc[-1] == pytest.approx(shell.user_ns["clinic"]["pulse"].median())


def test_a_functions_own_variables_are_found(run):
    code = "def f(rows):\n    merged = %comimp rows\n    return len(merged.X)\nf(clinic.head(30))"
    assert run(code) == 30


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("%comimp clinc", "Did you mean 'clinic'"),
        ("%comimp clinic -t $outcom", "Unknown variable 'outcom'"),
        ("%comimp clinic 'trial 2.csv", "closing quotation"),
        ("%comimp clinic 'trial 2.csv'", "conflict"),
        ("%comimp clinic --into 2x", "cannot name a variable"),
        ("%%comimp clinic\ntaget = 'relapse'", "Did you mean 'target'"),
        ("%%comimp demo\nseed = 1", "takes no recipe"),
        ("%comimp lab", "terminal"),
    ],
)
def test_mistakes_are_shown_without_a_traceback(run, capsys, code, message):
    with pytest.raises(UsageError, match=message):
        run(code)
    assert "Traceback" not in "".join(capsys.readouterr())


def test_help(run, capsys):
    run("%comimp --help")
    run("%comimp evaluate -h")
    printed = capsys.readouterr().out
    assert "open the wizard" in printed and "--metric" in printed


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("%comimp sug", "%comimp suggest"),
        ("%comimp clin", "%comimp clinic"),
        ("%%comimp clinic --imp", "%%comimp clinic --imputer"),
        ("m = %comimp clinic --imputer gau", "m = %comimp clinic --imputer gaussian"),
        ("%comimp clinic --target rel", "%comimp clinic --target relapse"),
    ],
)
def test_tab_completion(run, shell, typed, completed):
    with provisionalcompleter():
        found = list(shell.Completer.completions(typed, len(typed)))
    assert completed in [typed[: one.start] + one.text for one in found]


def test_terminal_ipython(messy):
    code = "%load_ext comimp_nb\n%comimp *.csv --accept --into merged\n%comimp"
    command = [sys.executable, "-m", "IPython", "-c", code]
    environment = os.environ | {"IPYTHONDIR": str(messy / ".ipython")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert "Combined 2 sources into 160 rows" in done.stdout
    assert "The wizard needs a notebook" in done.stderr


def test_papermill_with_parameters(messy, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(messy / ".ipython"))
    cells = [
        "imputer = 'auto'",
        "%load_ext comimp_nb",
        "%%comimp *.csv --accept --imputer $imputer -o out.parquet --into merged\nseed = 1",
        "%comimp",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    book.cells[0].metadata.tags = ["parameters"]
    nbformat.write(book, "in.ipynb")
    papermill.execute_notebook(
        "in.ipynb", "out.ipynb", {"imputer": "mean"}, kernel_name="python3", language="python"
    )
    assert pd.read_parquet("out.parquet")["pulse"].tail(70).nunique() == 1


@pytest.mark.parametrize("word", ["clinic", "site=clinic"])
def test_the_result_never_replaces_a_source(run, shell, word):
    with pytest.raises(UsageError, match="would replace"):
        run(f"%comimp {word} --into clinic")
    assert isinstance(shell.user_ns["clinic"], pd.DataFrame)
