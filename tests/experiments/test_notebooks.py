import json

import nbformat
import pandas as pd
import pytest

import comimp_nb as ci
from comimp_nb.datasets import notebooks
from comimp_nb.experiments import NAMES, reproduce

FOLDER = notebooks.folder() / "experiments"
SMALL = {
    "table5": {"rates": "40"},
    "table6": {"lacking": "15"},
    "table7": {"epochs": "5", "tuning_epochs": "1"},
    "pcai": {"complete": "30", "reduce": "5"},
    "pic": {"complete": "30", "dataset": "sarcoma"},
}
PUBLISHED_CELLS = dict(zip(NAMES, [3, 8, 12, 8, 8, 4, 8, 1, 0, 0], strict=True))


def test_every_notebook_is_listed_and_has_no_outputs():
    assert {path.stem for path in FOLDER.glob("*.ipynb")} == set(NAMES)
    for name in NAMES:
        notebook = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
        assert not any(cell.get("outputs") for cell in notebook.cells)
        assert notebook.metadata.comimp.full.repeats >= 10


@pytest.mark.parametrize("name", NAMES)
def test_the_notebook_runs(name, data_folder, tmp_path):
    small = {"repeats": "2", "own_repeats": "1", "jobs": "1", "data_folder": str(data_folder)}
    executed, csv = reproduce([name], small | SMALL.get(name, {}), tmp_path / "a 'b'", False)
    assert executed.read_text(encoding="utf-8").count('"image/png"') == 2
    table = pd.read_csv(csv)
    paper, added = (table[table["part"] == part] for part in ("paper", "added"))
    assert table["reproduced"].notna().all()
    assert paper["standard_error"].notna().all()
    assert paper["published"].count() == PUBLISHED_CELLS[name]
    assert len(added)
    assert added["published"].isna().all()


def test_a_stand_in_is_labelled_and_a_notebook_without_data_stops_no_other(
    data_folder, tmp_path, monkeypatch
):
    # Also: a "python3" kernel of the user's, which could be any Python, is not the one used.
    kernel = tmp_path / "kernels" / "python3"
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text(json.dumps({"argv": ["absent"], "display_name": "other"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    given = {"data_folder": str(data_folder / "gene"), "dataset": "sarcoma", "lacking": "15"}
    given |= {"repeats": "2", "own_repeats": "0", "jobs": "1"}
    with pytest.raises(ci.ComImpError, match=r"table7: The Bonn EEG .* set download to true"):
        reproduce(["table7", "table6"], given, tmp_path / "out", True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "table6.csv",
        "table6.ipynb",
    ]
    table = pd.read_csv(tmp_path / "out" / "table6.csv")
    assert set(table["data"]) == {"sarcoma (stand-in)"}
    assert table["published"].isna().all()


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("tabel3", {}, "Did you mean 'table3'"),
        ("table3", {"repeat": "5"}, "Did you mean 'repeats'"),
        ("table3", {"lacking": "5"}, "Unknown parameter"),
        ("table3", {"repeats": "many"}, "such as 100"),
        ("table3", {"repeats": "0"}, "at least 1"),
        ("table3", {"imputer": "sfot"}, "Did you mean 'soft'"),
        ("table7", {"download": "perhaps"}, "such as False"),
        ("table3", {"output_folder": "x"}, "-o"),
    ],
)
def test_bad_requests_are_refused_before_anything_runs(name, parameters, words, tmp_path):
    with pytest.raises(ci.ComImpError, match=words):
        reproduce([name], parameters, tmp_path / "out", False)
    assert not (tmp_path / "out").exists()


def test_the_notebooks_themselves_are_never_overwritten():
    with pytest.raises(ci.ComImpError, match="overwrite"):
        reproduce(["table3"], {}, FOLDER, False)
