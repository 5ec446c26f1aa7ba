"""The wizard's state, with no widget in sight."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import comimp_nb as ci
from comimp_nb.ui.wizard import State
from comimp_nb.ui.wizard.code import code

FILES = ["clinic.csv", "trial 2.csv"]


@pytest.fixture
def state(messy):
    return State().adding(FILES).with_target("relapse").lined_up()


def accepted(state):
    state = state.answering(state.matches, 0).lined_up()
    return state.answering(state.conflicts, 0).lined_up()


def test_taking_every_suggestion_equals_accept(state):
    assert not state.ready
    expected = ci.combine(FILES, target="relapse", accept=True)
    pd.testing.assert_frame_equal(accepted(state).combined().merged.data, expected.data)


def test_an_answer_can_be_changed_and_leaves_nothing_behind(state):
    state = accepted(state)
    [match], [conflict] = state.matches, state.conflicts
    state = state.answering([match], 1).answering([conflict], len(conflict.options) - 1).lined_up()
    X = state.combined().merged.X
    assert {"sex", "Gender"} <= set(X)
    assert (
        X["creatinine_trial 2"]
        .tail(70)
        .equals(pd.read_csv("trial 2.csv")["creatinine"].set_axis(range(90, 160)))
    )


def test_a_conversion_goes_when_its_column_is_split_off(state):
    state = accepted(state).splitting("creatinine", "trial 2").lined_up()
    assert state.recipe.sources["trial 2"]["creatinine"].factor is None
    state = state.joining("creatinine", "creatinine_trial 2").lined_up()
    assert not state.ready and state.unanswered(state.conflicts)


def test_renaming_keeps_the_decisions(state):
    state = accepted(state).with_role("age", "carried").renaming("trial 2", "trial").lined_up()
    state = state.calling("age", "years").calling("relapse", "event").lined_up()
    assert not state.unanswered(state.questions)
    merged = state.combined().merged
    assert merged.source.cat.categories.tolist() == ["clinic", "trial"]
    assert merged.y.name == "event" and "years" in merged.data and "years" not in merged.X


def test_roles(state):
    state = accepted(state).with_role("pulse", "left out").with_role("age", "target").lined_up()
    roles = [state.role(name) for name in ("pulse", "age", "relapse")]
    assert roles == ["left out", "target", "feature"]
    assert "pulse" not in state.combined().merged.data
    assert "pulse" in state.with_role("pulse", "feature").lined_up().combined().merged.X


def test_removing_a_source_drops_only_its_decisions(state):
    state = accepted(state).with_role("pulse", "carried").with_role("age", "carried")
    state = state.without("clinic").lined_up()
    assert state.ready and list(state.recipe.columns) == ["age"]
    assert state.recipe.sources.get("trial 2", {}).get("creatinine") is None


def test_an_unreadable_file_is_reported_and_costs_no_choice(state):
    Path("empty.csv").touch()
    state = accepted(state).adding(["empty.csv"]).lined_up()
    assert "empty" in state.unreadable["empty"] and not state.ready
    assert state.without("empty").lined_up().ready


def test_the_readers_guess_can_be_changed(state):
    state = state.setting({("read", "clinic", "skip_footer"): 10}).lined_up()
    assert len(state.tables["clinic"].frame) == 80


def test_a_saved_recipe_reopens(state):
    merged = accepted(state).filling(imputer="knn", seed=4).combined().merged
    merged.save("merge.toml")
    again = State().opening(ci.Recipe.load("merge.toml")).adding(FILES).lined_up()
    assert again.ready and not again.questions
    pd.testing.assert_frame_equal(again.combined().merged.data, merged.data)


def assert_code_repeats(state, shell):
    expected = state.combined().merged.data
    written = code(state, "result", shell.user_ns)
    shell.user_ns.update(written.needs)
    for text in (written.cell, written.python):
        shell.run_cell(text).raise_error()
        pd.testing.assert_frame_equal(shell.user_ns.pop("result").data, expected)
    return written


def test_code_repeats_files_variables_and_examples(state, shell):
    assert not assert_code_repeats(accepted(state), shell).needs
    assert not assert_code_repeats(accepted(State().with_example("lung").lined_up()), shell).needs
    shell.user_ns["demo"] = pd.read_csv("clinic.csv")
    alone = State().adding({"demo": shell.user_ns["demo"]}).lined_up()
    assert not assert_code_repeats(alone, shell).needs


NAMES = st.lists(
    st.sampled_from(["a", " ", "'''", '"', "\\", "\n", "$x", "{x}", "=", "-", "#", "?", "é"]),
    min_size=1,
    max_size=4,
).map("".join)


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(source=NAMES, column=NAMES)
def test_code_repeats_the_result_whatever_the_names(shell, source, column):
    column = f"y{column}z"
    one = pd.DataFrame({"k": [1.5, 2.5, 4.0], "b": [2.5, 3.5, 4.5], column: [0, 1, 0]})
    shell.user_ns.update(one=one, two=one.drop(columns="b"))
    state = State().adding({source: one, "other": shell.user_ns["two"]}).with_target(column)
    assert_code_repeats(state.lined_up(), shell)
