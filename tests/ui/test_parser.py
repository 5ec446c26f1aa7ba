import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import comimp_nb as ci
from comimp_nb.impute import IMPUTERS as REAL_IMPUTERS
from comimp_nb.ui.parser import COMMANDS, IMPUTERS, command_parser, parse
from comimp_nb.ui.words import split

quick = settings(derandomize=True, deadline=None, database=None, max_examples=100)
FLAGS = sorted({flag for command in COMMANDS for flag in command_parser(command, True).flags})


@quick
@given(st.lists(st.text("ab '\"\\$#{}=-é\t", max_size=6), max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert split(shlex.join(words), {"a": "not me"}) == words


@quick
@given(st.lists(st.sampled_from([*FLAGS, *COMMANDS, "--", "3"]) | st.text(max_size=5), max_size=6))
def test_any_line_gives_a_command_or_a_message(words):
    try:
        options = parse(split(" ".join(words), {}), magic=True)
    except ci.ComImpError as error:
        assert str(error)
    else:
        assert options.command in (*COMMANDS, "help")


@quick
@given(st.permutations([["a.csv"], ["b.csv"], ["-t", "y"], ["--seed", "3"], ["--accept"]]))
def test_the_magic_and_the_command_line_agree_in_any_order(groups):
    words = [word for group in groups for word in group]
    options = vars(parse(["merge", *words]))
    assert vars(parse(words, magic=True)) == {**options, "into": None}
    assert options["sources"] == [word for word in words if word.endswith(".csv")]
    assert (options["target"], options["seed"], options["accept"]) == ("y", 3, True)


def test_variables_stay_one_word_and_comments_are_dropped():
    variables = {"path": "my data.csv", "seed": 3}
    words = split("$path lot#2.csv --seed {seed} -t '$path'  # a note", variables)
    assert words == ["my data.csv", "lot#2.csv", "--seed", "3", "-t", "$path"]


@pytest.mark.parametrize(
    ("text", "amount"), [("0.95", 0.95), ("95%", 0.95), ("1", 1), ("1.0", 1.0)]
)
def test_reduce_is_a_share_or_a_count(text, amount):
    parsed = parse(["merge", "a", "--reduce", text]).reduce
    assert (parsed, type(parsed)) == (amount, type(amount))


def test_help_offers_the_imputers_that_exist():
    assert set(IMPUTERS) == set(REAL_IMPUTERS)
