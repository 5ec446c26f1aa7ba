"""`suggest`. It needs no imputer, and so does not wait for scikit-learn to load."""

from comimp_nb import align, progress
from comimp_nb.api.sources import RecipeLike, Sources, is_partitioned, load_sources, named, settled
from comimp_nb.recipe import Recipe


def suggest(sources: Sources, *, target: str | None = None, recipe: RecipeLike = None) -> Recipe:
    """A recipe that takes the likely matches and the likeliest answer to each conflict.

    Read it before you trust it: each guess has its reason beside it. Decisions in `recipe` stay.
    """
    decided = settled(recipe, target=target)
    with progress.shown():
        given = named(sources)
        if any(map(is_partitioned, given.values())):
            from comimp_nb.api.partitions import Survey

            tables = Survey(given, decided).tables
        else:
            tables = load_sources(given, decided)
        return align.plan(tables, decided, accept=True).recipe
