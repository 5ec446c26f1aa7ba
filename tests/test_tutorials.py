"""Each tutorial runs in a real kernel, and what its text says of its output is true."""

import nbformat
import papermill
import pytest

from comimp_nb.datasets import notebooks
from comimp_nb.experiments.running import _OwnKernel

FOLDER = notebooks.folder() / "tutorials"

# Run as a last cell. If one fails, read the tutorial's text again beside its output.
CLAIMS = {
    "01-first-merge.ipynb": """
scores = ci.combine(example.sources, recipe=example.recipe).recovery().set_index("column")["score"]
assert scores["chemo"] > 0.5 and scores["year"] < 0.25
assert merged.data["year"].isna().sum() == merged.filled["chemo"].sum() == len(gbsg)
""",
    "02-wizard.ipynb": """
wizard.wait()
assert len(wizard.state.matches) == 1 and not wizard.state.conflicts
assert list(merged.coverage.dropna(axis=1)) == ["age", "ph.karno", "died"]
assert set(merged.evaluate().table["verdict"]) == {"unclear"}
""",
    "03-messy-files.ipynb": """
ages = merged.data["Age (years)"][merged.source == "veteran"]
assert ages.round(6).tolist() == cohorts["veteran"]["age"].tolist()
assert merged.data["meal.cal"].max() < 9999
assert set(merged.y) == {"No", "Yes"} and set(merged.data["prior"]) == {"no", "yes"}
assert "karno" not in merged.data and again.data.equals(merged.data)
assert not folder.exists()
""",
    "04-did-it-help.ipynb": """
own, bank = evaluation.table.loc["gbsg"], evaluation.table.loc["rotterdam"]
assert own["verdict"] == "better" and abs(bank["gain"]) < 0.002
assert own["shared"] < own["combined"] + 0.005
assert boosted.table.loc["gbsg", "verdict"] == "unclear"
assert mistaken.evaluation.table.loc["gbsg", "verdict"] == "worse"
assert scores.idxmin() == "with Rotterdam"
""",
    "05-wide-data.ipynb": """
assert errors["auto"] < errors["mean"]
whole, smaller = summary.iloc[0], summary.iloc[1:]
assert (6 * smaller["filled cells"] == whole["filled cells"]).all()
assert (smaller["top"] < whole["top"]).all()
assert ((smaller["bottom"] - whole["bottom"]).abs() < 0.02).all()
""",
    "06-inference.ipynb": """
answer, alone, once, _ = results.values()
assert pooled["fmi"].idxmax() == "bmi" and 100 * pooled["fmi"].max() <= len(draws)
assert answer["estimate"].between(pooled["low"], pooled["high"])[["bmi", "bp"]].all()
assert once["estimate"]["bmi"] > answer["estimate"]["bmi"] + answer["se"]["bmi"]
assert once["se"]["bmi"] < pooled["se"]["bmi"]
narrowed = pooled["se"] / alone["se"]
assert narrowed["bp"] < 0.85 < narrowed["bmi"]
""",
}
# Linux alone reports a peak that is the kernel's own, and not inherited from its parent.
FITS_BINDER = """
import pathlib, sys
if sys.platform == "linux":
    peak_kb = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    assert peak_kb < 700_000, "1 GB must hold the Jupyter server too"
"""


def test_every_tutorial_is_checked():
    assert sorted(path.name for path in FOLDER.glob("*.ipynb")) == list(CLAIMS)


@pytest.mark.parametrize("name", CLAIMS)
def test_it_holds_no_outputs(name):
    notebook = nbformat.read(FOLDER / name, as_version=4)
    nbformat.validate(notebook)
    assert "widgets" not in notebook.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.parametrize("name", CLAIMS)
def test_it_runs_as_it_says_and_leaves_no_files(name, tmp_path):
    notebook = nbformat.read(FOLDER / name, as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, [CLAIMS[name], FITS_BINDER])
    executed = papermill.execute_notebook(
        notebook,
        None,
        kernel_name="python3",
        kernel_manager_class=_OwnKernel,
        cwd=tmp_path,
        progress_bar=False,
    )
    # A magic's UsageError is printed, and is no error output.
    printed = [out.get("text", "") for cell in executed.cells for out in cell.get("outputs", ())]
    assert not [text for text in printed if "Warning:" in text or "UsageError" in text]
    assert not list(tmp_path.iterdir())
