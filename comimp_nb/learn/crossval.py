"""Out-of-fold predictions: the one source of both the verdict and the pooled model's weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from comimp_nb import progress
from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.agreement import Agreement
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.panel import Panel
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import UNTOLD, Lineup, Member

Trial = tuple[dict[str, Array], dict[Member, str]]


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that took no part in the fill or the training behind them."""

    folds: Array  #: repeats x rows
    #: source -> way -> repeats x its labelled rows x outputs, for the ways that worked
    by_source: dict[int, dict[str, Array]]
    failures: dict[Member, str]
    agreement: Agreement


def draw_folds(study: Study, folds: int, repeats: int, seed: int) -> Array:
    """Each row's fold in each repeat."""
    check_count("folds", folds, 2)
    check_count("repeats", repeats, 1)
    rng = np.random.default_rng(seed)
    count = min(folds, study.people(study.labelled))
    return np.array([study.folds(count, rng) for _ in range(repeats)])


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise ComImpError(f"{name} must be a whole number, at least {least}; got {value!r}.")


def cross_predict(
    study: Study, learner: Learner, ways: Lineup, folds: Array, n_jobs: int | None
) -> HeldOut:
    """Predict each labelled row, in every way, from the other folds."""
    splits = [
        (repeat, fold != k, (fold == k) & study.labelled)
        for repeat, fold in enumerate(folds)
        for k in np.unique(fold[study.labelled])
    ]
    jobs = [(ways, train, test) for _, train, test in splits]
    predicted = {way: np.full((*folds.shape, study.outputs), np.nan) for way in ways}
    failures: dict[Member, str] = {}
    for (repeat, _, test), (answers, failed) in zip(
        splits, _run(study, learner, jobs, "Folds", n_jobs), strict=True
    ):
        failures |= failed
        for way, answer in answers.items():
            predicted[way][repeat, test] = answer
    by_source = {}
    for s in study.taught:
        mine = {way: every[:, study.members[s]] for way, every in predicted.items()}
        if worked := {way: p for way, p in mine.items() if np.isfinite(p).all()}:
            by_source[s] = worked
    return HeldOut(folds, by_source, failures, Agreement(study, learner.codec.levels))


def predict_left_out(study: Study, learner: Learner, n_jobs: int | None) -> dict[int, Array]:
    """Predict each source from the others alone, without even its people's other rows."""
    jobs = {}
    for s in study.taught:
        mine = study.source == s
        train = ~np.isin(study.groups, study.groups[mine])
        if (train & study.labelled).any():
            jobs[s] = ({"left out": {s: UNTOLD}}, train, mine & study.labelled)
    results = _run(study, learner, list(jobs.values()), "Sources left out", n_jobs)
    return {s: answers["left out"][None] for s, (answers, _) in zip(jobs, results, strict=True)}


def _run(
    study: Study,
    learner: Learner,
    jobs: Sequence[tuple[Lineup, Array, Array]],
    label: str,
    n_jobs: int | None,
) -> Iterator[Trial]:
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or not n_jobs):
        raise ComImpError(f"n_jobs must be a number of workers, or -1 for all; got {n_jobs!r}.")
    trials = Parallel(n_jobs, return_as="generator")(
        delayed(_trial)(study, learner, *job) for job in jobs
    )
    yield from progress.steps(trials, label, len(jobs))


def _trial(study: Study, learner: Learner, ways: Lineup, train: Array, test: Array) -> Trial:
    panel = Panel(study, learner, ways, train)
    return panel.predict(study.take(np.flatnonzero(test)), study.source[test]), panel.failures
