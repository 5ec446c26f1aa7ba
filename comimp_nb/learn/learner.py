"""How to get from rows with gaps to a model: the fills, and the model to train on them."""

from dataclasses import dataclass, replace
from typing import Any

from comimp_nb.impute.base import Array
from comimp_nb.learn.models import Trainer
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import Lineup, lineup
from comimp_nb.merge.codec import Codec
from comimp_nb.merge.filler import Filler


@dataclass(frozen=True)
class Learner:
    trainer: Trainer
    codec: Codec
    imputer: Any = "auto"
    reduce: float | None = None
    reduce_method: str = "pca"
    source_column: Any = None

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
        return self._filler(self.imputer).fit(values, self.codec.levels, source, self.codec.whole)

    def fill_shifted(self, values: Array, source: Array) -> Filler:
        """A fill of rows whose numbers have been moved, and so are no longer whole."""
        imputer = "auto" if self.imputer == "auto" else self._quick
        return self._filler(imputer).fit(values, self.codec.levels, source)

    def fill_apart(self, values: Array, columns: Array | slice) -> Filler:
        """A fill of rows that have only some of the columns."""
        levels, whole = self.codec.levels[columns], self.codec.whole[columns]
        return Filler(self._quick).fit(values, levels, whole=whole)

    @property
    def _quick(self) -> str:
        """Each fold has several fills beside the main one, too many for a slow imputer."""
        return "mean" if self.imputer == "mean" else "gaussian"

    def _filler(self, imputer: Any) -> Filler:
        return Filler(imputer, self.reduce, self.reduce_method, self.trainer.seed)
