"""Read the stacked table that an estimator is given, and tell each row's source."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from comimp_nb.errors import ComImpError, counted, unknown
from comimp_nb.impute.base import Array
from comimp_nb.learn.ways import MOST_LAYOUTS, NEW
from comimp_nb.merge.codec import Codec
from comimp_nb.merge.door import carried_columns, refuse_infinities, typed_frame

_FEWEST_ROWS = 10  # that must share a pattern of gaps for it to count as a source


class StackedReader:
    """Learns the columns and the sources in `fit`, and reads later rows alike."""

    def __init__(self, column: str | int | None) -> None:
        self.column = column
        self.patterns: Array | None = None

    def learn(self, owner: BaseEstimator, X: Any, source: Any) -> tuple[Array, pd.Categorical]:
        frame = _frame(owner, X, reset=True)
        self.column = _source_column(frame, self.column)
        features = frame if self.column is None else frame.drop(columns=self.column)
        self.codec = Codec.fit(features.drop(columns=carried_columns(features)))
        if not len(self.codec.names):
            raise ComImpError("X has no column of numbers or categories to learn from.")
        values = self._encoded(frame)
        labels = self._labels(frame, source)
        if labels is None:
            labels = self._learn_patterns(np.isnan(values))
        codes, names = pd.factorize(labels)
        if (codes < 0).any():
            raise ComImpError(f"The source is missing in {counted((codes < 0).sum(), 'row')}.")
        self.names = names.tolist()
        return values, pd.Categorical.from_codes(codes, self.names)

    def read(self, owner: BaseEstimator, X: Any, source: Any) -> tuple[Array, Array]:
        frame = _frame(owner, X, reset=False)
        values = self._encoded(frame)
        labels = self._labels(frame, source)
        if labels is None and self.patterns is not None:
            labels = _pattern_numbers(np.isnan(values), self.patterns)
        if labels is None:
            return values, np.full(len(values), NEW)
        return values, pd.Index(self.names).get_indexer(labels)  # which gives NEW for a stranger

    def _encoded(self, frame: pd.DataFrame) -> Array:
        values = self.codec.encode(frame)
        refuse_infinities(values, self.codec.names)
        return values

    def _labels(self, frame: pd.DataFrame, source: Any) -> Array | None:
        if source is None and self.column is None:
            return None
        return per_row(frame[self.column] if source is None else source, len(frame))

    def _learn_patterns(self, gaps: Array) -> Array:
        """Take rows that lack the same columns for a source, if they fall into a few such sets."""
        partly = gaps[:, gaps.any(axis=0)]
        counts = pd.Series([row.tobytes() for row in np.packbits(partly, axis=1)]).value_counts()
        if not 1 < len(counts) <= MOST_LAYOUTS or counts.min() < _FEWEST_ROWS:
            return np.zeros(len(gaps), int)
        self.patterns = np.unique(gaps, axis=0)
        return _pattern_numbers(gaps, self.patterns)


def per_row(source: Any, rows: int) -> Array:
    """A source for each row, from one for all or one each."""
    if np.ndim(source) == 0:
        return np.full(rows, source, dtype=object)
    if np.shape(source) != (rows,):
        raise ComImpError(
            f"source has shape {np.shape(source)} for {counted(rows, 'row')}. "
            "Give one name, or one for each row."
        )
    return np.asarray(source, dtype=object)


def _pattern_numbers(gaps: Array, patterns: Sequence[Array] | Array) -> Array:
    numbers = np.full(len(gaps), NEW)
    for number, pattern in enumerate(patterns):
        numbers[(gaps == pattern).all(axis=1)] = number
    return numbers


def _frame(owner: BaseEstimator, X: Any, reset: bool) -> pd.DataFrame:
    frame = typed_frame(X)
    if frame is None:
        frame = pd.DataFrame(validate_data(owner, X, reset=reset, ensure_all_finite=False))
    else:
        validate_data(owner, frame, reset=reset, skip_check_array=True)
    return frame.set_axis(getattr(owner, "feature_names_in_", range(frame.shape[1])), axis=1)


def _source_column(frame: pd.DataFrame, given: str | int | None) -> Any:
    if given is None:
        return "source" if "source" in frame.columns else None
    if isinstance(given, int | np.integer) and -frame.shape[1] <= given < frame.shape[1]:
        return frame.columns[given]
    if given not in frame.columns:
        raise unknown("source column", given, map(str, frame.columns))
    return given
