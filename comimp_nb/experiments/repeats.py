"""Repeat a random trial in parallel, with results that do not depend on the workers."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from comimp_nb import progress
from comimp_nb.errors import ComImpError

#: One measurement: its "method" and "value", and whatever else labels its cell of the table.
Score = dict[str, Any]
Trial = Callable[[np.random.Generator], Iterable[Score]]

MOST_BATCHES = 100


def repeat(trial: Trial, repeats: int, seed: int = 0, jobs: int | None = None) -> pd.DataFrame:
    """Run `trial` many times, and return its scores with the number of their repeat.

    A repeat's generator depends only on `seed` and that number. So a shorter run sees the first
    splits of a longer one, on any number of `jobs` and on any joblib backend, Dask included.
    """
    if repeats < 0 or seed < 0 or jobs == 0:
        raise ComImpError(
            f"Cannot run {repeats} repeats with seed {seed} on {jobs} jobs. Repeats and seed "
            "cannot be negative; jobs is a count of processes, or -1 for every core."
        )
    batches = np.array_split(np.arange(repeats), min(repeats, MOST_BATCHES)) if repeats else []
    done = Parallel(n_jobs=jobs, return_as="generator")(
        delayed(_batch)(trial, seed, numbers.tolist()) for numbers in batches
    )
    with progress.shown():
        scores = [s for batch in progress.steps(done, "Repeats", len(batches)) for s in batch]
    return pd.DataFrame(scores)


def labelled(scores: Iterable[Score], **labels: Any) -> list[Score]:
    """The scores, with more labels in front."""
    return [labels | score for score in scores]


def _batch(trial: Trial, seed: int, numbers: list[int]) -> list[Score]:
    scores = []
    # Threads would change the order of sums. The protocols fix their models' iteration limits.
    with (
        threadpool_limits(1),
        progress.shown(lambda items, label, total: items),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for number in numbers:
            scores += labelled(trial(np.random.default_rng([seed, number])), repeat=number)
    return scores
