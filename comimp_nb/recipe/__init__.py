"""Every decision of a merge, as frozen data that reads and writes as TOML."""

from comimp_nb.recipe.reading import ReadOptions
from comimp_nb.recipe.recipe import Recipe
from comimp_nb.recipe.rules import ROLES, ColumnRule, SourceRule
from comimp_nb.recipe.syntax import line

__all__ = ["ROLES", "ColumnRule", "ReadOptions", "Recipe", "SourceRule", "line"]
