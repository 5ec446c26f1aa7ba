"""Turn rows into what one model of a lineup sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb.impute.base import Array
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.study import Study
from comimp_nb.learn.summaries import Summaries
from comimp_nb.learn.ways import Member
from comimp_nb.merge.codec import Codec
from comimp_nb.merge.filler import Filler
from comimp_nb.merge.onehot import one_hot


@dataclass(frozen=True)
class Batch:
    """Rows with their gaps, and under the fills that models share."""

    values: Array
    source: Array
    filled: Array
    centred: Array  #: filled after each source's shift was removed


class Inputs:
    """One model's columns, with whatever fill and sums it does not share."""

    def __init__(self, study: Study, learner: Learner, member: Member, shared: Filler) -> None:
        self.member, self.codec = member, learner.codec if learner.frames else None
        self.columns: Any = slice(None) if member.columns is None else np.array(member.columns, int)
        self.levels = (learner.codec.levels if member.apart else shared.levels_out)[self.columns]
        sources = member.sources or study.taught
        self.told = np.array(sources if member.told and len(sources) > 1 else [], int)
        self.source_column = learner.source_column
        self.source_names = None
        if learner.source_column in learner.trainer.named_columns:
            self.source_names = np.array([str(study.names[s]) for s in self.told] or ["any"])
        self.reduced = learner.reduce is not None
        self.filler: Filler | None = None
        self.summaries: Summaries | None = None

    def has_gaps(self, study: Study) -> bool:
        sources = list(self.member.sources or range(len(study.names)))
        return bool((study.observed[sources][:, self.columns] < 1).any())

    def pick(self, table: Array, rows: Array) -> Array:
        """This model's columns of the rows that a mask marks."""
        found = np.flatnonzero(rows)
        # Stacked sources lie one after another, and a slice is no copy.
        together = len(found) and found[-1] - found[0] < len(found)
        return table[slice(found[0], found[-1] + 1) if together else found][:, self.columns]

    def features(self, batch: Batch, rows: Array) -> Array:
        if self.member.columns == ():
            return np.empty((np.count_nonzero(rows), 0))
        if self.filler is not None:
            return self.filler.transform(self.pick(batch.values, rows))
        # Where a source had no gaps to learn from, the pooled fill serves its new rows.
        if self.member.apart and self.reduced:
            return self.pick(batch.values, rows)
        return self.pick(batch.centred if self.member.centred else batch.filled, rows)

    def learn_summaries(self, X: Array, outcome: Array, source: Array, weights: Array) -> None:
        self.summaries = Summaries(one_hot(X, self.levels), outcome, source, weights)

    def matrix(self, batch: Batch, rows: Array) -> Any:
        """The features, then an indicator for each source. It is the model's own to change."""
        X, indicators = self.features(batch, rows), (self.told[:, None] == batch.source[rows]).T
        if not X.shape[1]:
            return X if self.codec else indicators.astype(float)
        if self.codec is not None:
            return self._frame(self.codec, X, indicators)
        X = one_hot(X, self.levels)
        X = X if self.summaries is None else self.summaries.transform(X)
        return np.vstack([X.T, indicators.T]).T  # by column, like the table, which copies quickest

    def _frame(self, codec: Codec, X: Array, indicators: Array) -> pd.DataFrame:
        """Every column under its name; those that this model may not use are constant."""
        whole = np.zeros((len(X), len(codec.names)))
        whole[:, self.columns] = X
        if self.source_names is None:
            source = pd.DataFrame(indicators * 1.0, columns=[f"source {s}" for s in self.told])
        else:
            places = indicators @ np.arange(len(self.told))
            source = pd.DataFrame({self.source_column: self.source_names[places]})
        return pd.concat([codec.decode(whole), source], axis=1)
