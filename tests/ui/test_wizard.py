"""The wizard's widgets, worked from Python. test_browser.py works them with a mouse."""

import threading
from html import unescape
from pathlib import Path

import ipywidgets as widgets
import numpy as np
import pandas as pd
import pytest
from ipywidgets.widgets.widget import _instances

import comimp_nb as ci
from comimp_nb import progress

STEPS = ("Sources", "Columns", "Values", "Fill", "Result", "Keep")


class User:
    def __init__(self, *arguments, **options):
        self.wizard = ci.wizard(*arguments, **options)
        self.wizard.wait()

    def widgets(self, root=None):
        root = root or self.wizard
        yield root
        for child in getattr(root, "children", ()):
            yield from self.widgets(child)

    def find(self, label):
        named = (w for w in self.widgets() if getattr(w, "description", "").startswith(label))
        return next(named)

    def click(self, *labels):
        for label in labels:
            assert not self.find(label).disabled
            self.find(label).click()
            self.wizard.wait()

    def put(self, label, value):
        self.find(label).value = value
        self.wizard.wait()

    @property
    def text(self):
        shown = (w.value for w in self.widgets() if isinstance(w, widgets.HTML))
        return unescape(" ".join(value for value in shown if not value.startswith("<style")))


@pytest.fixture
def user(messy, shell):
    return User(["clinic.csv", "trial 2.csv"], target="relapse")


@pytest.fixture
def finished(user):
    user.click("Columns", "Accept all", "Values", "Take the likeliest", "Keep")
    return user


def test_an_open_conflict_leads_back_to_its_step(user):
    user.click("Result")
    assert user.wizard.merged is None
    user.click("Go to Values")
    assert "different units" in user.text


def test_a_slow_imputer_is_announced_before_the_merge(shell):
    rng = np.random.default_rng(0)
    genes = pd.DataFrame(rng.normal(size=(200, 3000))).mask(rng.random((200, 3000)) < 0.05)
    user = User({"early": genes.iloc[:100, :2000], "late": genes.iloc[100:, 1000:]})
    user.click("Fill")
    assert "may take" not in user.text
    user.put("Imputer", next(o for o in user.find("Imputer").options if o.startswith("forest")))
    assert "forest may take about" in user.text


def test_every_step_draws_and_no_widget_is_left_behind(finished):
    counts = []
    for _ in range(2):
        for step in STEPS:
            finished.click(step)
            assert "ci-error" not in finished.text
        counts.append(len(_instances))
    assert counts[0] == counts[1]


def test_a_wrong_target_is_no_dead_end(messy):
    user = User(["clinic.csv", "trial 2.csv"], target="relaps")
    user.click("Columns")
    assert "Did you mean 'relapse'" in user.text
    user.click("Clear the target")
    assert "Likely matches" in user.text


def test_undo(finished):
    finished.click("Undo")
    assert finished.wizard.merged is None and "disagree" in finished.text


def test_a_bad_entry_is_explained_and_stays_to_be_mended(finished):
    finished.click("Fill")
    finished.put("Random seed", "many")
    assert "'many' is not a number" in finished.text
    assert finished.find("Random seed").value == "many"
    assert finished.wizard.merged is not None


def test_values_can_be_changed_by_hand(finished):
    finished.click("Values")
    next(w for w in finished.widgets() if getattr(w, "description", "") == "Column").value = "age"
    finished.put("Missing codes", "40, 41")
    finished.click("Result")
    ages = pd.read_csv("clinic.csv")["age"]
    assert finished.wizard.merged.filled["age"].sum() == ages.isin([40, 41]).sum() > 0


def test_comparing_imputers(finished):
    finished.click("Fill", "Compare imputers")
    assert "Error in s.d." in finished.text
    assert finished.wizard.state.comparison.table.index[0] != "mean"


def test_a_leak_is_set_aside_with_one_click(messy):
    rows = pd.read_csv("clinic.csv").assign(again=lambda rows: rows["pulse"] * 2)
    user = User({"a": rows[:45], "b": rows[45:].drop(columns="age")}, target="pulse")
    user.click("Result", "Stop predicting from 'again'")
    assert "again" not in user.wizard.merged.X


def test_saving_asks_before_replacing_and_never_replaces_an_input(finished):
    finished.click("Save")
    assert len(pd.read_csv("merged.csv")) == 160 and finished.find("Replace")
    before = Path("clinic.csv").read_bytes()
    finished.put("Table", "clinic.csv")
    finished.click("Replace")
    assert "overwrite" in finished.text and Path("clinic.csv").read_bytes() == before


def test_an_opened_recipe_is_an_input_too(finished):
    finished.wizard.merged.save("merge.toml")
    Path("merge.toml").write_text(f"# mine\n{Path('merge.toml').read_text()}")
    user = User(["clinic.csv", "trial 2.csv"], recipe="merge.toml")
    user.click("Keep", "Replace")
    assert Path("merge.toml").read_text().startswith("# mine")


def test_notebook_tables_are_offered_and_the_result_is_bound(messy, shell):
    shell.user_ns["clinic"] = pd.read_csv("clinic.csv")
    user = User()
    user.click("Notebook", "clinic", "Keep", "Bind")
    assert shell.user_ns["merged"] is user.wizard.merged
    assert "%%comimp clinic --into merged" in user.text


def test_long_work_leaves_the_page_alive_and_can_be_cancelled(user):
    started, release, done = threading.Event(), threading.Event(), []

    def work():
        for number in progress.steps(range(3), "Counting"):
            started.set()
            release.wait()
            done.append(number)

    desk = user.wizard.desk
    desk.perform(lambda: desk.run("Counting", work, done.append))
    job = desk.job
    started.wait()
    user.find("Columns").click()
    assert "Likely matches" in user.text and "Counting" in user.text
    user.click("Cancel")
    release.set()
    job.wait()
    assert done == [0] and "Counting" not in user.text


def test_a_wide_table_is_paged_and_searched():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3000))).add_prefix("gene_")
    user = User({"a": rows[:10], "b": rows.iloc[10:, :2000]})
    user.click("Columns")
    assert len(list(user.widgets())) < 120 and len(user.text) < 20_000
    user.put("Search", "gene_2999")
    user.put("Narrow the list", "2999")
    user.put("Target", "gene_2999")
    assert user.find("Role").value == "target"


def test_setting_aside_one_part_of_a_sum_keeps_the_other_features():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 4)), columns=[*"abc", "rest"])
    rows["total"] = rows.sum(axis=1)
    user = User({"one": rows[:60], "two": rows[60:]}, target="total")
    user.click("Result")
    assert user.text.index("Findings") < user.text.index("Did combining help?")
    user.click("Stop predicting from")
    assert list(user.wizard.merged.X) == [*"abc"]


def test_a_conflict_that_no_answer_fits_is_recoded_from_its_card():
    age = np.arange(40)
    coded = pd.DataFrame({"age": age, "state": [1, 2] * 20})
    worded = pd.DataFrame({"age": age + 1, "state": ["donor", "fibrosis"] * 20})
    user = User({"coded": coded, "worded": worded})
    user.click("Values", "Recode or convert by hand")
    user.put("In source", "worded")
    boxes = [w for w in user.widgets() if getattr(w, "description", "") == "Becomes"]
    for box, code in zip(boxes, "21", strict=True):
        box.value = code
        user.wizard.wait()
    user.click("Result")
    assert user.wizard.merged.data["state"].tolist() == [1, 2] * 20 + [2, 1] * 20


@pytest.fixture
def reopened(finished):
    merged = finished.wizard.merged
    merged.recipe.with_lines('column.pulse.role = "carried"').save("merge.toml")
    return User(["clinic.csv", "trial 2.csv"], recipe="merge.toml")


def test_an_opened_recipe_follows_a_renamed_source(reopened):
    names = [w for w in reopened.widgets() if getattr(w, "description", "") == "Name"]
    names[1].value = "trial"
    reopened.click("Result")
    data = reopened.wizard.merged.data
    assert data.loc[data["source"] == "trial", "creatinine"].max() < 3


def test_an_opened_recipe_survives_removing_a_source_and_adding_it_again(reopened):
    reopened.click("Remove", "Result")
    assert len(reopened.wizard.merged.data) == 70
    reopened.click("Sources", "clinic.csv", "Result")
    assert "pulse" in reopened.wizard.merged.data and "pulse" not in reopened.wizard.merged.X


def test_an_opened_recipe_can_be_put_away(reopened):
    assert "Following the recipe merge.toml" in reopened.text
    reopened.click("Start without it", "Values")
    assert "needs an answer" in reopened.text
