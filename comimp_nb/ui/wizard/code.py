"""Code that repeats the wizard's merge: a `%%comimp` cell, or plain Python."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comimp_nb.api.sources import named
from comimp_nb.datasets import Example
from comimp_nb.ui.parser import COMMANDS
from comimp_nb.ui.sources import EXAMPLE
from comimp_nb.ui.wizard.files import shortest
from comimp_nb.ui.wizard.lineup import Source
from comimp_nb.ui.wizard.state import State
from comimp_nb.ui.words import public

_SPARE_NAME = "comimp_sources"


@dataclass(frozen=True)
class Code:
    """Either form gives the wizard's result, once the variables in `needs` are bound.

    `needs` is empty unless a source has no file, variable or name that the cell could use.
    """

    cell: str
    python: str
    needs: dict[str, Any]


def code(state: State, into: str, variables: Mapping[str, Any]) -> Code:
    """The code that binds the result of `state` to the variable `into`."""
    # The result must not take the place of a source, or the cell could not run twice.
    usable = {name: variables[name] for name in public(variables) if name != into}
    words, sources, needs = _sources(state.sources, usable)
    if words[0] in (*COMMANDS, "help"):
        words.insert(0, "merge")
    recipe = state.recipe.to_toml()
    literal = repr(recipe) if "'''" in recipe else f"r'''\n{recipe}'''"
    return Code(
        f"%%comimp {shlex.join(words)} --into {into}\n{recipe}".rstrip(),
        f"import comimp_nb as ci\n\n{into} = ci.combine(\n    {sources},\n"
        f"    recipe=ci.Recipe.from_toml({literal}),\n)",
        needs,
    )


def _sources(
    sources: tuple[Source, ...], variables: dict[str, Any]
) -> tuple[list[str], str, dict[str, Any]]:
    """The sources as the magic's words and as a Python expression, and what those need."""
    spelled = [pair for source in sources if (pair := _spelled(source, variables))]
    if len(spelled) == len(sources):
        items = "".join(f"        {item},\n" for _, item in spelled)
        return [word for word, _ in spelled], f"{{\n{items}    }}", {}

    wanted = [(source.name, id(source.value)) for source in sources]
    for name, value in variables.items():
        held = value.sources if isinstance(value, Example) else value
        if isinstance(held, dict) and [(k, id(v)) for k, v in held.items()] == wanted:
            needs = {name: held} if name.startswith(_SPARE_NAME) else {}
            return [name], name if held is value else f"{name}.sources", needs
    name = _SPARE_NAME
    while name in variables:
        name += "_"
    return [name], name, {name: {source.name: source.value for source in sources}}


def _spelled(source: Source, variables: dict[str, Any]) -> tuple[str, str] | None:
    """One source as a word and as a dict's item, if it can be written so."""
    if source.example:
        example, default = source.example
        word, value = f"{EXAMPLE}{example}:{default}", f"ci.datasets.load({example!r})"
        value += f".sources[{default!r}]"
    elif isinstance(source.value, str | os.PathLike):
        path = shortest(Path(source.value))
        # A bare word could be taken for a variable or an option.
        word = f"./{path}" if path.isidentifier() or path.startswith("-") else path
        default, value = next(iter(named([path]))), repr(path)
    else:
        word = next((name for name, held in variables.items() if held is source.value), "")
        default = value = word
    if not (
        word and (word + source.name).isprintable() and re.fullmatch("[^-=][^=]*", source.name)
    ):
        return None
    return word if source.name == default else f"{source.name}={word}", f"{source.name!r}: {value}"
