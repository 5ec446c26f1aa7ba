"""Chained equations: the engine of MICE and missForest."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from comimp_nb import progress
from comimp_nb.impute.base import Array
from comimp_nb.impute.groups import alike_columns
from comimp_nb.impute.settings import check_settings
from comimp_nb.impute.standard import StandardisedImputer
from comimp_nb.limits import check_memory

# Up to this many complete columns are modelled too, in case new rows have gaps in them.
SPARE_MODELS = 30
# A predictor must be observed in this share of a column's values, and of its gaps.
USABLE_SHARE = 0.05
MOST_PREDICTORS = 100  # for each output of a model

_Plan = tuple[Array, Array, Array | None]


class Regression(Protocol):
    """A fitted model of one or more outputs."""

    def predict(self, X: Array) -> Array: ...


@dataclass(frozen=True)
class _Equation:
    """The model of some columns that have the same gaps. It predicts inside their range."""

    targets: Array
    predictors: Array
    model: Regression | None  # None if nothing may predict them
    axes: Array | None  # from the model's outputs to the targets, if those are too many
    low: Array
    high: Array

    def predict(self, inputs: Array) -> Array:
        if self.model is None:
            return np.zeros((len(inputs), len(self.targets)))
        outputs = self.model.predict(inputs).reshape(len(inputs), -1)
        return np.clip(outputs if self.axes is None else outputs @ self.axes, self.low, self.high)


class ChainedImputer(StandardisedImputer):
    """Start from the means, then predict each column from the others in turn, for some rounds.

    Where a source lacks whole columns, a plain chain feeds on itself: a fill computed from a
    column goes on to predict that column perfectly, and the chain diverges. Two habits of MICE
    proper prevent that. A column is predicted only from columns that are really observed, both
    beside its values and beside its gaps. And while learning, fills are drawn with their residual
    noise; filling replays the models without it.

    Columns with the same gaps then have the same predictors, so one model can serve them all. On
    a wide table it predicts their leading principal components, from the best-correlated columns.
    """

    sample_posterior: bool
    max_iter: int
    skip_complete: bool | None
    _most_outputs: ClassVar[int]

    @abstractmethod
    def _regression(self, X: Array, Y: Array, seed: int) -> Regression:
        """Fit one model."""

    @abstractmethod
    def _most_targets(self, gappy_columns: int) -> int:
        """How many columns may share a model."""

    @abstractmethod
    def _model_seconds(self, rows: int, predictors: int, outputs: int) -> float:
        """A rough time to fit one model on a table of so many rows, and to fill with it."""

    @abstractmethod
    def _model_bytes(self, rows: int, predictors: int, outputs: int) -> float:
        """The memory that one fitted model takes."""

    def check(self) -> None:
        super().check()
        check_settings(self, counts=["max_iter"])

    def seconds(
        self, rows: int, columns: int, gappy_columns: int, patterns: int | None = None
    ) -> float:
        models = max(patterns or gappy_columns, gappy_columns // self._most_targets(gappy_columns))
        complete = columns - gappy_columns
        spare = 0 if self._skips(complete) else complete
        one = self._model_seconds(rows, *self._size(columns, gappy_columns // max(models, 1)))
        choosing = 3e-10 * min(rows, self.max_rows) * columns
        return (self.max_iter * models + spare) * one + (models + spare) * choosing

    def _skips(self, complete_columns: int) -> bool:
        return complete_columns > SPARE_MODELS if self.skip_complete is None else self.skip_complete

    def _size(self, columns: int, targets: int) -> tuple[int, int]:
        """The most predictors and outputs of a model."""
        outputs = int(np.clip(targets, 1, self._most_outputs))
        return min(columns, MOST_PREDICTORS * outputs), outputs

    def _learn_standard(self, X: Array, rng: np.random.RandomState) -> None:
        self.n_iter_ = self.max_iter
        if not X.size:
            return
        gaps = np.isnan(X, order="F")
        gappy, spare = self._sets(gaps)
        Z = np.asfortranarray(np.where(gaps, 0.0, X))
        plans = self._plans(Z, gaps, gappy + spare)
        seed = rng.randint(2**31 - 1)

        fitted = []
        turns = plans[: len(gappy)] * self.max_iter + plans[len(gappy) :]
        for targets, predictors, axes in progress.steps(turns, "Chained equations"):
            missing = gaps[:, targets[0]]
            inputs, Y = Z[:, predictors], Z[:, targets][~missing]
            model = None
            if len(predictors):
                model = self._regression(inputs[~missing], Y if axes is None else Y @ axes.T, seed)
            equation = _Equation(targets, predictors, model, axes, Y.min(axis=0), Y.max(axis=0))
            fitted.append(equation)
            if missing.any():
                predicted = equation.predict(inputs)
                fills = predicted[missing]
                if self.sample_posterior:
                    fills = rng.normal(fills, (Y - predicted[~missing]).std(axis=0))
                Z[np.ix_(missing, targets)] = fills
        # The complete columns are modelled once, at the end, and take a turn in every round.
        size, last = len(gappy), fitted[len(gappy) * self.max_iter :]
        self.rounds_ = [last + fitted[n * size : (n + 1) * size] for n in range(self.max_iter)]

    def _fill_standard(self, X: Array) -> Array:
        gaps = np.isnan(X, order="F")
        Z = np.asfortranarray(np.where(gaps, 0.0, X))
        for equations in self.rounds_:
            for equation in equations:
                if (rows := gaps[:, equation.targets].any(axis=1)).any():
                    cells = np.ix_(rows, equation.targets)
                    fills = equation.predict(Z[:, equation.predictors][rows])
                    Z[cells] = np.where(gaps[cells], fills, Z[cells])
        return Z

    def _sets(self, gaps: Array) -> tuple[list[Array], list[Array]]:
        """The targets of each model of gappy columns, and of each spare model."""
        rows, columns = gaps.shape
        complete = np.flatnonzero(~gaps.any(axis=0))
        most = self._most_targets(columns - len(complete))
        gappy = [
            targets
            for alike in sorted(alike_columns(gaps), key=min)
            if gaps[:, alike[0]].any()
            for targets in np.array_split(alike, -(-len(alike) // most))
        ]
        spare = [] if self._skips(len(complete)) else list(complete[:, None])
        models = gappy * self.max_iter + spare
        check_memory(
            f"{type(self).__name__}, with {len(models):,} models on {columns:,} columns,",
            sum(self._model_bytes(rows, *self._size(columns, len(t))) for t in models),
            "Reduce the columns first (reduce=0.95, or PCAI), or use the 'auto' imputer.",
        )
        return gappy, spare

    def _plans(self, Z: Array, gaps: Array, sets: list[Array]) -> list[_Plan]:
        values, seen = Z.astype(np.float32), (~gaps).astype(np.float32)
        return [self._plan(values, seen, t) for t in progress.steps(sets, "Choosing predictors")]

    def _plan(self, values: Array, seen: Array, targets: Array) -> _Plan:
        """Some targets, their predictors, and the axes of their components if they need them."""
        most, outputs = self._size(seen.shape[1], len(targets))
        known, Y, axes = seen[:, targets[0]], values[:, targets], None
        if outputs < len(targets):
            axes = np.linalg.svd(Y[known > 0], full_matrices=False)[2][:outputs]
            Y = Y @ axes.T
        rows = np.array([known, 1 - known])
        beside = rows @ seen
        usable = (beside >= USABLE_SHARE * rows.sum(axis=1, keepdims=True)).all(axis=0)
        usable[targets] = False
        predictors = np.flatnonzero(usable)
        if len(predictors) > most:
            # A column helps as far as it is correlated, and is there beside the gaps.
            worth = ((Y.T @ values) ** 2).sum(axis=0) * (beside[1] + 1) / (beside[0] + 1) ** 2
            predictors = np.sort(predictors[np.argpartition(-worth[predictors], most)[:most]])
        return targets, predictors, axes
