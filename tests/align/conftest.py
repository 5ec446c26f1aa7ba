import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def two(rng):
    """Make sources "a" and "b" from their columns, with an unremarkable shared column added."""

    def make(first, second):
        frames = {"a": pd.DataFrame(first), "b": pd.DataFrame(second)}
        return {name: f.assign(base=rng.normal(size=len(f))) for name, f in frames.items()}

    return make


@pytest.fixture
def merge():
    """Combine quickly, under some recipe lines."""

    def run(sources, lines="", **options):
        return ci.combine(sources, recipe=ci.Recipe.from_toml(lines), imputer="mean", **options)

    return run


@pytest.fixture
def stopped(merge):
    """The conflicts that stop a merge, having checked that each answer settles its own."""

    def conflicts(sources, lines="", **options):
        try:
            merge(sources, lines, **options)
        except ci.ConflictError as error:
            return error.conflicts
        return ()

    def run(sources, **options):
        found = conflicts(sources, **options)
        for conflict in found:
            for answer in conflict.answers:
                left = conflicts(sources, answer.lines, **options)
                assert conflict.message not in [other.message for other in left], answer
        assert not conflicts(sources, accept=True, **options)
        return found

    return run
