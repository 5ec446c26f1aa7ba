"""Train every model of a lineup on some rows, with one fill shared between them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.models import Trained, Trainer
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import COMBINED, UNTOLD, Lineup, Member, lineup
from comimp_nb.merge.codec import Codec
from comimp_nb.merge.filler import Filler
from comimp_nb.merge.onehot import one_hot


@dataclass(frozen=True)
class Learner:
    """How to get from rows with gaps to a model."""

    trainer: Trainer
    codec: Codec
    imputer: Any = "auto"
    reduce: float | None = None
    reduce_method: str = "pca"

    @property
    def frames(self) -> bool:
        """Whether the model gets named, typed columns and not an array."""
        return self.trainer.wants_frames and self.reduce is None

    def for_folds(self) -> "Learner":
        """The same, but "auto" drops its correction for curvature, which refitted in every fold
        would take longer than a linear model's training. Models score a little worse without it.
        """
        return replace(self, imputer="gaussian") if self.imputer == "auto" else self

    def lineup(self, study: Study) -> Lineup:
        return lineup(study, self.reduce is not None, plain_arrays=not self.frames)

    def fill(self, values: Array, source: Array) -> Filler:
        """The merged table's own fill, learned from these rows."""
        filler = Filler(self.imputer, self.reduce, self.reduce_method, self.trainer.seed)
        return filler.fit(values, self.codec.levels, source, self.codec.whole)

    def fill_apart(self, values: Array, columns: Array) -> Filler:
        """A fill of some columns alone. There are several in each fold, so it must be quick."""
        filler = Filler("mean" if self.imputer == "mean" else "gaussian")
        levels, whole = self.codec.levels[columns], self.codec.whole[columns]
        return filler.fit(values[:, columns], levels, whole=whole)


class Panel:
    """The fitted models of a lineup.

    `rows` marks the training rows. Those without a target help the fill and nothing else. A
    panel `for_new_rows` is ready for gaps where the study had none.
    """

    def __init__(
        self, study: Study, learner: Learner, ways: Lineup, rows: Array, for_new_rows: bool = False
    ) -> None:
        self.ways, self.outputs, self.model_name = ways, study.outputs, learner.trainer.name
        rows = np.flatnonzero(rows)
        values, source = study.values[rows], study.source[rows]
        self.filler = learner.fill(values, source)
        filled = self.filler.transform(values)
        self.fitted: dict[Member, tuple[_Inputs, Trained]] = {}
        #: Why a model could not be trained. Its predictions are then NaN.
        self.failures: dict[Member, str] = {}
        unfilled = for_new_rows and learner.reduce is not None
        for member in _users(ways):
            used = np.ones(len(rows), bool)
            if member.sources is not None:
                used = np.isin(source, member.sources)
            inputs = _Inputs(study, learner, member, self.filler.levels_out)
            taught = used & study.labelled[rows]
            if not taught.any():
                self.failures[member] = "it has no row to train on"
                continue
            if member.apart and member.columns and (unfilled or inputs.has_gaps(study)):
                inputs.filler = learner.fill_apart(values[used], inputs.columns)
            y, weights = study.y[rows[taught]], study.training_weights(rows[taught])
            X, y = inputs.learn(values, filled, source, np.flatnonzero(taught), y, weights)
            try:
                self.fitted[member] = inputs, learner.trainer.train(X, y, weights, len(inputs.told))
            except Exception as error:
                self._fail(member, error)

    def predict(self, values: Array, source: Array) -> dict[str, Array]:
        """Each way's predictions; NaN for rows of a source that the way does not serve."""
        filled = self.filler.transform(values)
        predicted = {way: np.full((len(values), self.outputs), np.nan) for way in self.ways}
        for member, users in _users(self.ways).items():
            rows = np.flatnonzero(np.isin(source, [s for _, s in users]))
            if member not in self.fitted or not len(rows):
                continue
            inputs, trained = self.fitted[member]
            X = inputs.apply(values, filled, source, rows)
            try:
                answers = trained.predict(X) + inputs.target_shift[source[rows], None]
            except Exception as error:
                self._fail(member, error)
                continue
            for way, s in users:
                mine = source[rows] == s
                predicted[way][rows[mine]] = answers[mine]
        return predicted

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


class _Inputs:
    """Turns rows into what one model sees."""

    def __init__(self, study: Study, learner: Learner, member: Member, levels: Array) -> None:
        self.member, self.codec = member, learner.codec if learner.frames else None
        self.columns: Any = slice(None) if member.columns is None else np.array(member.columns, int)
        self.levels = (learner.codec.levels if member.apart else levels)[self.columns]
        sources = member.sources or study.taught
        self.told = np.array(sources if member.told and len(sources) > 1 else [], int)
        self.outputs, self.numeric_target = study.outputs, study.classes is None
        self.reduced = learner.reduce is not None
        self.filler: Filler | None = None
        self.shift: Array | None = None
        self.target_shift = np.zeros(len(study.names))

    def has_gaps(self, study: Study) -> bool:
        sources = list(self.member.sources or range(len(study.names)))
        return bool((study.observed[sources][:, self.columns] < 1).any())

    def learn(
        self, values: Array, filled: Array, source: Array, rows: Array, y: Array, weights: Array
    ) -> tuple[Any, Array]:
        """The training matrix and target."""
        X = self._features(values, filled, rows)
        if self.member.centred:
            y = self._learn_shifts(X, y, source[rows], weights)
        return self._finished(X, source[rows]), y

    def _learn_shifts(self, X: Array, y: Array, source: Array, weights: Array) -> Array:
        """Find how far each source lies from the rest, and return the target without that."""
        share = (source == np.arange(len(self.target_shift))[:, None]) * weights
        total = share.sum(axis=1, keepdims=True)
        overall = weights / weights.sum()
        share = np.where(total > 0, share / np.maximum(total, 1e-300), overall)
        shift = (share - overall) @ X
        if self.numeric_target:
            self.target_shift = (share - overall) @ y
            y = y - self.target_shift[source]
        else:
            # Having more of one class moves a source's means too, and that part is signal.
            classes = np.eye(self.outputs)[y]
            within = classes - (share @ classes)[source]
            weighted = within.T * weights
            effects = np.linalg.solve(weighted @ within + np.eye(self.outputs), weighted @ X)
            shift -= (share - overall) @ classes @ effects
        self.shift = shift * (self.levels == 0)
        return y

    def apply(self, values: Array, filled: Array, source: Array, rows: Array) -> Any:
        return self._finished(self._features(values, filled, rows), source[rows])

    def _features(self, values: Array, filled: Array, rows: Array) -> Array:
        if self.member.columns == ():
            return np.empty((len(rows), 0))
        # Where a source had no gaps to learn from, the pooled fill serves its new rows.
        raw = self.filler is not None or (self.member.apart and self.reduced)
        X = (values if raw else filled)[rows][:, self.columns]
        return X if self.filler is None else self.filler.transform(X)

    def _finished(self, X: Array, source: Array) -> Any:
        indicators = source[:, None] == self.told
        if not X.shape[1]:
            return X if self.codec else indicators.astype(float)
        if self.codec is not None:
            return self._frame(self.codec, X, indicators)
        if self.shift is not None:
            X = X - self.shift[source]
        return np.hstack([one_hot(X, self.levels), indicators])

    def _frame(self, codec: Codec, X: Array, indicators: Array) -> pd.DataFrame:
        """Every column under its name; those that this model may not use are constant."""
        whole = np.zeros((len(X), len(codec.names)))
        whole[:, self.columns] = X
        names = [f"source {number}" for number in self.told]
        return pd.concat(
            [codec.decode(whole), pd.DataFrame(indicators * 1.0, columns=names)], axis=1
        )
