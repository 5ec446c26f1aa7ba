"""Keep an opened recipe usable while its sources are renamed or removed."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from comimp_nb.recipe import Recipe

_BY_SOURCE = ("reads", "sources", "found")


def following(recipe: Recipe, old: str, new: str) -> Recipe:
    """The recipe after a source is renamed. One that takes a name in it takes that name's rules."""
    parts = _parts(recipe)
    if any(new in part for part in parts.values()):
        return recipe
    moved: dict[str, Any] = {
        field: {new if source == old else source: rules for source, rules in part.items()}
        for field, part in parts.items()
    }
    return replace(recipe, **moved)


def leaving_out(recipe: Recipe, gone: Collection[str]) -> Recipe:
    """The recipe without its rules for these sources, or for columns that only they had."""
    if not gone:
        return recipe
    kept: dict[str, Any] = {
        field: {source: rules for source, rules in part.items() if source not in gone}
        for field, part in _parts(recipe).items()
    }
    rest = replace(recipe, **kept)
    # Only a recipe that lists its sources' columns can say that no other source has one.
    lost = _names(recipe) - _names(rest) if rest.found else set()
    columns = {name: rule for name, rule in recipe.columns.items() if name not in lost}
    return replace(rest, columns=columns)


def _names(recipe: Recipe) -> set[str]:
    """The combined columns, with those that are left out."""
    return set(replace(recipe, columns={}).matches)


def _parts(recipe: Recipe) -> dict[str, Mapping[str, Any]]:
    return {field: getattr(recipe, field) for field in _BY_SOURCE}
