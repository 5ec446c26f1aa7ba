"""Train every model of a lineup on some rows, with the fills shared between them."""

import numpy as np

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.inputs import Batch, Inputs
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.models import Trained
from comimp_nb.learn.shifts import TargetLevels, feature_shifts
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import COMBINED, UNTOLD, Lineup, Member


class Panel:
    """The fitted models of a lineup.

    `rows` marks the training rows. Those without a target help the fill and nothing else. A
    panel `for_new_rows` is ready for gaps where the study had none.
    """

    def __init__(
        self, study: Study, learner: Learner, ways: Lineup, rows: Array, for_new_rows: bool = False
    ) -> None:
        self.ways, self.outputs, self.model_name = ways, study.outputs, learner.trainer.name
        self.users = _users(ways)
        self.fitted: dict[Member, tuple[Inputs, Trained]] = {}
        #: Why a model could not be trained. Its predictions are then NaN.
        self.failures: dict[Member, str] = {}
        numbers = np.flatnonzero(rows)
        values, source = study.take(numbers), study.source[numbers]
        self._learn_fills(study, learner, values, numbers)
        batch = self._batch(values, source)
        unfilled = for_new_rows and learner.reduce is not None
        for member in self.users:
            used = np.isin(source, member.sources or range(len(study.names)))
            taught = used & study.labelled[numbers]
            if not taught.any():
                self.failures[member] = "it has no row to train on"
                continue
            shared = self.centred_filler if member.centred else self.filler
            inputs = Inputs(study, learner, member, shared)
            if member.apart and member.columns and (unfilled or inputs.has_gaps(study)):
                inputs.filler = learner.fill_apart(inputs.pick(values, used), inputs.columns)
            if member.summed:
                some = study.some_of_each(numbers[taught])
                X = inputs.features(batch, np.isin(numbers, some))
                inputs.learn_summaries(
                    X, study.outcome(some), study.source[some], study.weights[some]
                )
            self._train(study, learner, inputs, inputs.matrix(batch, taught), numbers[taught])

    def predict(self, values: Array, source: Array) -> dict[str, Array]:
        """Each way's predictions; NaN for rows of a source that the way does not serve."""
        batch = self._batch(values, source)
        predicted = {way: np.full((len(values), self.outputs), np.nan) for way in self.ways}
        for member, (inputs, trained) in self.fitted.items():
            rows = np.isin(source, [s for _, s in self.users[member]])
            if not rows.any():
                continue
            X = inputs.matrix(batch, rows)
            answers = np.empty((len(values), self.outputs))
            try:
                answers[rows] = trained.predict(X)
            except Exception as error:
                self._fail(member, error)
                continue
            if member.centred and self.levels:
                answers[rows] = self.levels.restore(answers[rows], source[rows])
            for way, s in self.users[member]:
                np.copyto(predicted[way], answers, where=source[:, None] == s)
        return predicted

    def _learn_fills(self, study: Study, learner: Learner, values: Array, numbers: Array) -> None:
        source, labelled = study.source[numbers], numbers[study.labelled[numbers]]
        self.filler = self.centred_filler = learner.fill(values, source)
        self.shifts = np.zeros((len(study.names), values.shape[1]))
        self.levels: TargetLevels | None = None
        if len(labelled) and any(member.centred for member in self.users):
            self.shifts = feature_shifts(study, labelled, learner.codec.levels)
            self.levels = TargetLevels(study, labelled) if study.classes is None else None
        if self.shifts.any():
            # A fill that learned from shifted columns would take the shifts for links.
            self.centred_filler = learner.fill_shifted(values - self.shifts[source], source)

    def _batch(self, values: Array, source: Array) -> Batch:
        filled = centred = self.filler.transform(values)
        if self.shifts.any():
            centred = self.centred_filler.transform(values - self.shifts[source])
        return Batch(values, source, filled, centred)

    def _train(self, study: Study, learner: Learner, inputs: Inputs, X: Array, rows: Array) -> None:
        member, y, weights = inputs.member, study.y[rows], study.training_weights(rows)
        if member.centred and self.levels:
            y = self.levels.remove(y, study.source[rows])
        try:
            trained = learner.trainer.train(X, y, weights, study.groups[rows], len(inputs.told))
            self.fitted[member] = inputs, trained
        except Exception as error:
            self._fail(member, error)

    def _fail(self, member: Member, error: Exception) -> None:
        """Some models cannot take a tiny source or centred values; all must take the table."""
        problem = f"{type(error).__name__}: {' '.join(str(error).split())}"
        if member in (COMBINED, UNTOLD):
            raise ComImpError(
                f"{self.model_name} failed on the combined table. {problem}"
            ) from error
        self.failures[member] = problem


def _users(ways: Lineup) -> dict[Member, list[tuple[str, int]]]:
    """Each distinct model, with the ways and sources that use it."""
    users: dict[Member, list[tuple[str, int]]] = {}
    for way, members in ways.items():
        for source, member in members.items():
            users.setdefault(member, []).append((way, source))
    return users
