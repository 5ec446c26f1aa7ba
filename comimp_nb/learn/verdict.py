"""Say for each source whether training on the combined table beats training alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb.errors import ComImpError, counted, listed
from comimp_nb.impute.base import Array
from comimp_nb.learn.crossval import HeldOut, cross_predict, draw_folds, predict_left_out
from comimp_nb.learn.evaluation import COLUMNS, Evaluation, figure
from comimp_nb.learn.gain import Gain, Judge
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.metrics import Metric
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import Lineup, pair
from comimp_nb.learn.weights import UNPOOLED, choose_blend, cross_blended

FEWEST_ROWS = 10
FEWEST_CASES = 3
SLIGHT = 0.03  # of the loss: a change inside this is "little difference"
REVERSED = 3.0  # standard errors of disagreement with the other sources
NEARLY_EXACT = 1e-3  # of the loss without features
GAIN_COLUMNS = COLUMNS[3:]


def evaluate(
    study: Study,
    learner: Learner,
    metric: Metric,
    target: str,
    *,
    folds: int,
    repeats: int,
    pairs: bool,
    left_out: bool,
    n_jobs: int | None,
) -> Evaluation:
    """Cross-validate every way of training, and judge each source on its own rows."""
    _check_enough(study, target)
    ways = learner.lineup(study)
    split = draw_folds(study, folds, repeats, learner.trainer.seed)
    held = cross_predict(study, learner, ways, split, n_jobs)
    cases = [_Case(study, held, ways, metric, s) for s in range(len(study.names))]
    for s, blended in cross_blended(study, held).items():
        cases[s].scores["pooled"] = cases[s].judge.score(blended)
    asked = [case for case in cases if not case.obstacle and (pairs or case.hurt)]
    _add_pairs(asked, learner, split, n_jobs)
    index = pd.Index(study.names, name="source")
    scores = pd.DataFrame([case.scores for case in cases], index, [*ways, "pooled"], float)
    gains = pd.DataFrame([_cells(case.gain) for case in cases], index)
    labelled, imputer = study.weights[study.labelled], learner.imputer
    return Evaluation(
        table=scores[list(COLUMNS[:3])].join(gains),
        sentences={case.name: case.sentence() for case in cases},
        rows={case.name: len(case.rows) for case in cases},
        ways=scores,
        weights=choose_blend(study, held).table(study, list(ways)),
        pairs=_pairs_table(cases) if pairs else None,
        left_out=_left_out_table(cases, predict_left_out(study, learner, n_jobs))
        if left_out
        else None,
        target=target,
        task={1: "regression", 2: "binary"}.get(study.outputs, "multiclass"),
        model=learner.trainer.name,
        imputer=imputer if isinstance(imputer, str) else type(imputer).__name__,
        metric=metric.name,
        folds=int(split.max()) + 1,
        repeats=repeats,
        seed=learner.trainer.seed,
        grouped=study.people(study.labelled) < len(labelled),
        weighted=bool(np.ptp(labelled) > 0),
    )


def _check_enough(study: Study, target: str) -> None:
    if (people := study.people(study.labelled)) < 4:
        raise ComImpError(
            f"Only {counted(people, 'independent row')} with a value for {target!r}: too few to "
            "hold some out. Repeated rows, and rows of one person or group, count once."
        )
    if np.ptp(study.y[study.labelled]) == 0:
        raise ComImpError(f"The target {target!r} has one value, so there is nothing to predict.")


class _Case:
    """One source's scores, gain and words."""

    def __init__(
        self, study: Study, held: HeldOut, ways: Lineup, metric: Metric, source: int
    ) -> None:
        self.study, self.metric, self.source = study, metric, source
        self.name, self.rows = study.names[source], study.members[source]
        self.ways = held.by_source.get(source, {})
        self.scores: dict[str, float] = {}
        self.gain = Gain()
        self.from_others: dict[int, Gain] = {}
        self.obstacle = self._obstacle(held, ways)
        self.contradicted = held.agreement.score(source, self.rows) < -REVERSED
        if self.ways:
            self.judge = Judge(study, source, metric)
            self.scores = {way: self.judge.score(predicted) for way, predicted in self.ways.items()}
            self.gain = self.gain_from(self.ways.get("combined"))
        # A flexible model's scores are so noisy that the interval alone often misses a reversal.
        if self.contradicted and not self.obstacle and self.gain.gain < -self._slight:
            self.gain = replace(self.gain, confirmed=True)

    @property
    def _slight(self) -> float:
        return SLIGHT * abs(self.scores["alone"] - self.metric.best)

    @property
    def hurt(self) -> bool:
        return self.gain.verdict == "worse"

    def gain_from(self, predicted: Array | None) -> Gain:
        """The gain over training alone; without an interval where none can be trusted."""
        if predicted is None or "alone" not in self.ways:
            return Gain()
        found = self.judge.gain(predicted, self.ways["alone"], self.ways["no features"])
        return Gain(found.gain) if self.obstacle else found

    def _obstacle(self, held: HeldOut, ways: Lineup) -> str | None:
        """Why this source cannot be given a verdict, if it cannot."""
        study, y = self.study, self.study.y[self.rows]
        if not len(y):
            return "it has no row with the target, so it only helps to fill gaps"
        if len(study.names) == 1:
            return "it is the only source, so nothing was combined"
        if (people := study.people(self.rows)) < FEWEST_ROWS:
            unit = "row" if people == len(y) else "independent row"
            return f"it has {counted(people, unit)} with the target, of {FEWEST_ROWS} needed"
        if np.ptp(y) == 0:
            return "all its rows have the same outcome"
        if study.classes is not None:
            rare = study.people(self.rows[y != np.bincount(y).argmax()])
            if rare < FEWEST_CASES:
                return f"all but {rare} of its rows have the same outcome"
        for way in ("alone", "combined"):
            if way not in self.ways:
                problem = held.failures.get(ways[way][self.source], "its predictions had gaps")
                return f"the model failed when trained {way} ({problem[:200].rstrip('.')})"
        return None

    def sentence(self) -> str:
        if self.obstacle:
            return f"There is no verdict for {self.name!r}: {self.obstacle}."
        return f"{self._finding()}{self._doubt()}."

    def _doubt(self) -> str:
        if self.contradicted:
            return (
                "; its features point the opposite way to those of the other sources, so check "
                "how the target is coded"
            )
        alone, guess = (abs(self.scores[way] - self.metric.best) for way in UNPOOLED)
        if self.study.classes is None and alone < NEARLY_EXACT * guess:
            return "; alone it is predicted almost exactly, so a feature may give the target away"
        return ""

    def _finding(self) -> str:
        name, gain = repr(self.name), self.gain
        alone, combined = self.scores["alone"], self.scores["combined"]
        change = f"{self.metric.label} goes from {figure(alone)} alone to {figure(combined)}"
        if gain.verdict == "better":
            return f"Combining helps {name}: {change}"
        if self.hurt:
            return f"Combining hurts {name}: {change}{self._blame()}"
        if gain.low == 0 < gain.gain:
            return (
                f"Combining shows no real gain for {name}: {change}, but that is not clearly "
                "better than using no features at all"
            )
        if max(-gain.low, gain.high) <= self._slight:
            return f"Combining makes little difference to {name}: {change}"
        return (
            f"It is unclear whether combining helps {name}: {change}, which chance could explain "
            f"on {counted(len(self.rows), 'row')}"
        )

    def _blame(self) -> str:
        names = self.study.names
        measured = {s: gain for s, gain in self.from_others.items() if gain.gain < 0}
        ranked = sorted(measured, key=lambda s: measured[s].gain)
        if sure := [names[s] for s in ranked if measured[s].verdict == "worse"]:
            return f", and the harm comes from {listed(sure, 3)}"
        if ranked:
            return f", and the harm most likely comes from {names[ranked[0]]!r}"
        return ", though no one other source does the harm"


def _add_pairs(cases: list[_Case], learner: Learner, split: Array, n_jobs: int | None) -> None:
    """Measure what each other source does for these, when it is the only one added.

    Dropping one source at a time would blame nobody where two do the same harm.
    """
    if not cases:
        return
    study = cases[0].study
    if len(study.names) == 2:  # the one pair is the combined table
        for case in cases:
            case.from_others = {1 - case.source: case.gain}
        return
    ways: Lineup = {
        str(other): {c.source: pair(c.source, other) for c in cases if c.source != other}
        for other in study.taught
    }
    held = cross_predict(study, learner, ways, split, n_jobs)
    for case in cases:
        with_each = held.by_source.get(case.source, {})
        case.from_others = {int(other): case.gain_from(p) for other, p in with_each.items()}


def _cells(gain: Gain) -> dict[str, Any]:
    return {name: getattr(gain, name) for name in GAIN_COLUMNS}


def _pairs_table(cases: list[_Case]) -> pd.DataFrame:
    rows = [
        {"source": case.name, "other": case.study.names[other], **_cells(gain)}
        for case in cases
        for other, gain in case.from_others.items()
    ]
    table = pd.DataFrame(rows, columns=["source", "other", *GAIN_COLUMNS])
    return table.set_index(["source", "other"])


def _left_out_table(cases: list[_Case], predicted: dict[int, Array]) -> pd.DataFrame:
    rows = [
        {
            "source": case.name,
            "alone": case.scores.get("alone", np.nan),
            "left_out": case.judge.score(predicted[s]) if s in predicted else np.nan,
            **_cells(case.gain_from(predicted.get(s))),
        }
        for s, case in enumerate(cases)
    ]
    return pd.DataFrame(rows).set_index("source")
