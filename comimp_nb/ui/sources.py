"""From the words of a command to named sources: variables, files, globs and examples."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from comimp_nb import datasets
from comimp_nb.api.sources import named
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.ui.words import table_names

EXAMPLE = "example:"


def resolve(words: list[str], variables: Mapping[str, Any]) -> dict[str, Any]:
    """The sources in the order given. `NAME=WORD` names one; a file is named as `combine` would."""
    found = [pair for word in words for pair in _with_name(word, variables)]
    default_names = iter(named([value for name, value in found if name is None] or [""]))
    sources: dict[str, Any] = {}
    for stated, value in found:
        name = stated or next(default_names)
        if name in sources:
            raise ComImpError(f"Two sources are called {name!r}. Name one, as in other=SOURCE.")
        sources[name] = value
    return sources


def _with_name(word: str, variables: Mapping[str, Any]) -> list[tuple[str | None, Any]]:
    name, equals, rest = word.partition("=")
    if not (name and equals) or _files(word):
        return _meanings(word, variables)
    meanings = _meanings(rest, variables)
    if len(meanings) != 1:
        raise ComImpError(
            f"{rest!r} gives {len(meanings)} sources, but {name!r} can name only one."
        )
    return [(name, meanings[0][1])]


def _meanings(word: str, variables: Mapping[str, Any]) -> list[tuple[str | None, Any]]:
    if word in variables:
        return _variable(word, variables[word])
    if files := _files(word):
        return [(None, file) for file in files]
    if word.startswith(EXAMPLE):
        example, _, only = word.removeprefix(EXAMPLE).partition(":")
        cohorts = datasets.load(example).sources
        if only and only not in cohorts:
            raise unknown("cohort", only, cohorts)
        return [(name, rows) for name, rows in cohorts.items() if only in ("", name)]
    if "://" in word:
        raise ComImpError(f"{word} is a web address. Download the file first.")
    if any(mark in word for mark in "*?"):
        raise ComImpError(f"No file matches {word!r}.")
    neighbours = _files(str(Path(glob.escape(word)).parent / "*"))
    what = "variable or file" if variables else "file"
    raise unknown(what, word, [*table_names(variables), *map(str, neighbours)])


def _variable(name: str, value: Any) -> list[tuple[str | None, Any]]:
    if isinstance(value, str | os.PathLike):
        return _meanings(os.fspath(value), {})
    if isinstance(value, datasets.Example):
        value = value.sources
    if isinstance(value, Mapping | list):
        return list(named(value).items())
    return [(name, value)]


def _files(word: str) -> list[Path]:
    """The file of this name, or else those that match it as a pattern."""
    word = os.path.expanduser(word)  # noqa: PTH111 (Path raises for an unknown user)
    if os.path.exists(word):  # noqa: PTH110 (Path raises for a very long name)
        return [Path(word)]
    return [Path(match) for match in sorted(glob.glob(word, recursive=True))]  # noqa: PTH207
