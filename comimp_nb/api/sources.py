"""The door: whatever the user passed, as named tables and one recipe."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from comimp_nb import align
from comimp_nb.errors import ComImpError, ConflictError, listed
from comimp_nb.progress import steps
from comimp_nb.recipe import Recipe
from comimp_nb.tables import Table, load

Sources = Mapping[Any, Any] | Iterable[Any]
RecipeLike = Recipe | str | os.PathLike[str] | None

_EXAMPLE = '{"clinic": "clinic.csv", "trial": frame}, or a list of paths'
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")


def load_sources(sources: Sources, recipe: Recipe) -> dict[str, Table]:
    """Read each source as the recipe says. A `Table` is taken as it is."""
    return {
        name: source if isinstance(source, Table) else load(source, name, recipe.reading(name))
        for name, source in steps(list(named(sources).items()), "Reading")
    }


def named(sources: Sources) -> dict[str, Any]:
    """Give every source a name: its key, its file's name, or its position."""
    if _is_path(sources) or hasattr(sources, "columns") or hasattr(sources, "dtype"):
        sources = [sources]
    if not isinstance(sources, Iterable):
        raise ComImpError(f"There are no sources in a {type(sources).__name__}. Pass {_EXAMPLE}.")
    if isinstance(sources, Mapping):
        names, items = [str(name) for name in sources], list(sources.values())
    else:
        items = list(sources)
        names = _default_names(items)
    if not items:
        raise ComImpError(f"There are no sources. Pass {_EXAMPLE}.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ComImpError(
            f"More than one source is called {listed(repeated)}. Pass each once, or name them: "
            f"{_EXAMPLE.partition(', or')[0]}."
        )
    return dict(zip(names, items, strict=True))


def settled(recipe: RecipeLike, **settings: Any) -> Recipe:
    """The recipe, from a path if need be, with the settings that were given laid over it."""
    if isinstance(recipe, str) and "=" in recipe and not recipe.lower().endswith(".toml"):
        raise ComImpError("recipe takes a path. For a recipe's text, pass Recipe.from_toml(text).")
    if isinstance(recipe, str | os.PathLike):
        recipe = Recipe.load(recipe)
    if not isinstance(recipe, Recipe | None):
        raise ComImpError(
            f"recipe must be a Recipe or the path of one, not {type(recipe).__name__}."
        )
    given = {key: value for key, value in settings.items() if value is not None}
    if isinstance(given.get("target"), int):
        given["target"] = str(given["target"])  # column names are text from here on
    return replace(recipe or Recipe(), **given)


def agreed(tables: dict[str, Table], recipe: Recipe, accept: bool) -> align.Plan:
    """The plan, provided that it leaves no conflict open."""
    plan = align.plan(tables, recipe, accept=accept)
    if plan.conflicts:
        raise ConflictError(plan.conflicts)
    return plan


def is_partitioned(source: Any) -> bool:
    """Whether a source comes in parts, as a Dask DataFrame does."""
    return hasattr(type(source), "to_delayed")


def _default_names(items: list[Any]) -> list[str]:
    """A file goes by its stem; where two share one, by its folder too, and then its extension."""
    paths = {place: Path(item) for place, item in enumerate(items) if _is_path(item)}
    names = [f"source{place + 1}" for place in range(len(items))]
    unsettled = list(paths)
    for spell in (_stem, lambda path: f"{path.absolute().parent.name}/{_stem(path)}", _file_name):
        for place in unsettled:
            names[place] = spell(paths[place])
        unsettled = [place for place in unsettled if names.count(names[place]) > 1]
    return names


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _file_name(path: Path) -> str:
    return path.name
