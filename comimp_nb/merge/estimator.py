"""ComImp as a scikit-learn transformer."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from comimp_nb.errors import ComImpError, ComImpWarning, listed
from comimp_nb.impute.rows import Array, Rows
from comimp_nb.merge.codec import Codec, is_number
from comimp_nb.merge.components import Components, component_names, describe_components
from comimp_nb.merge.door import carried_columns, refuse_infinities, typed_frame
from comimp_nb.merge.filler import Filler


class ComImp(TransformerMixin, BaseEstimator):
    """Fill a stacked table: whole columns that some sources lack, and scattered gaps.

    This is the transformer that `combine` uses. Fills are valid: inside the observed range, an
    existing level, a whole number in an integer column. A column that was empty in training is
    filled with 0, so that the next step of a pipeline can run.

    Numbers come back as an array. A frame with other columns comes back as a frame, to keep
    their types; its dates and free text pass through as they are.

    Parameters
    ----------
    imputer : str or scikit-learn imputer, default="auto"
        "auto", "gaussian", "mean", "soft", "knn", "mice", "forest" or "gain".
    reduce : float, int or None, default=None
        PCA-ComImp: first reduce each block of columns that only some sources hold, to this
        share of its variance or this many columns.
    reduce_method : "pca" or "select", default="pca"
        Principal components, or the block's most informative original columns.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    imputer_ : the fitted imputer
    loadings_ : DataFrame
        Each component's weights on the standardised columns that it replaces.
    explained_variance_ratio_ : Series
        The share of its block's variance that each component or selected column explains.
    """

    def __init__(
        self,
        imputer: Any = "auto",
        reduce: float | None = None,
        reduce_method: str = "pca",
        random_state: Any = 0,
    ) -> None:
        self.imputer = imputer
        self.reduce = reduce
        self.reduce_method = reduce_method
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, source: ArrayLike | None = None) -> Self:
        """Learn from stacked rows. `y` is ignored: the target never helps to fill.

        `source` names each row's source. Only `reduce` uses it, and can do without.
        """
        frame = self._frame(X, reset=True)
        carried = carried_columns(frame)
        codec = Codec.fit(frame.drop(columns=carried))
        codes, names = None, []
        if source is not None:
            check_consistent_length(frame, source)
            codes, names = pd.factorize(np.asarray(source), use_na_sentinel=False)
        self.fit_encoded(codec, self._encoded(codec, frame), codes, [str(n) for n in names])
        if carried:
            self._carried = carried
            out = {*carried, *self.codec_out_.names}
            added = self.codec_out_.names[len(self.filler_.kept) :]
            self._names_out = pd.Index([*(name for name in frame if name in out), *added])
        return self

    def fit_encoded(
        self, codec: Codec, values: Array | Rows, source: Array | None, names: Sequence[str]
    ) -> Self:
        """Fit on rows that `codec` has encoded, from the sources `names[source]`."""
        self.filler_ = self._filler()
        self.filler_.fit(values, codec.levels, source, codec.whole)
        self.imputer_ = self.filler_.imputer
        self.codec_ = self.codec_out_ = codec
        self._sources = list(names)
        if self.filler_.reducer is not None:
            added = component_names(self.filler_.reducer, self._sources, codec.names)
            self.codec_out_ = codec.keeping(self.filler_.kept, added)
        self._carried = []
        self._names_out = self.codec_out_.names
        if not hasattr(self, "n_features_in_"):
            self.n_features_in_ = len(codec.names)
            self.feature_names_in_ = codec.names.to_numpy(dtype=object)
        return self

    def transform(self, X: ArrayLike) -> Array | pd.DataFrame:
        """Return the rows complete. A level that training never saw is filled like a gap."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        values = self.filler_.reduced(self._encoded(self.codec_, frame))
        self.filler_.fill(values)
        dtypes = set(self.codec_out_.dtypes)
        if not self._carried and all(map(is_number, dtypes)):
            return values.astype(np.float32) if dtypes == {np.dtype(np.float32)} else values
        filled = self.codec_out_.decode(values, frame.index)
        return pd.concat([filled, frame[self._carried]], axis=1)[self._names_out]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The kept columns in their order, then any components."""
        check_is_fitted(self)
        names = self._names_out
        if input_features is not None:
            given = np.asarray(input_features, dtype=object)
            if len(given) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), got {len(given)}"
                )
            if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
                raise ValueError("input_features is not equal to feature_names_in_")
            renamed = dict(zip(self._names_in(), given, strict=True))
            names = names.map(lambda name: renamed.get(name, name))
        return names.to_numpy(dtype=object)

    @property
    def loadings_(self) -> pd.DataFrame:
        return self._components().loadings

    @property
    def explained_variance_ratio_(self) -> pd.Series:
        return self._components().explained

    def _filler(self) -> Filler:
        return Filler(self.imputer, self.reduce, self.reduce_method, self.random_state)

    def _components(self) -> Components:
        check_is_fitted(self)
        return describe_components(self.filler_.reducer, self._sources, self.codec_)

    def _names_in(self) -> Sequence[str]:
        return getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])

    def _frame(self, X: ArrayLike, reset: bool) -> pd.DataFrame:
        frame = typed_frame(X)
        if frame is None:
            floats = [np.float64, np.float32]
            array = validate_data(self, X, reset=reset, dtype=floats, ensure_all_finite=False)
            frame = pd.DataFrame(array, copy=False)
        else:
            validate_data(self, frame, reset=reset, skip_check_array=True)
            if reset and frame.empty:
                raise ComImpError(f"There is nothing to fit: the table's shape is {frame.shape}.")
        return frame.set_axis(self._names_in(), axis=1)

    def _encoded(self, codec: Codec, frame: pd.DataFrame) -> Array:
        values = codec.encode(frame)
        refuse_infinities(values, codec.names)
        for j in codec.categories:
            column = frame[codec.names[j]]
            if len(new := column[np.isnan(values[:, j]) & column.notna()].unique()):
                warnings.warn(
                    f"Column {column.name!r} has levels that training did not: {listed(new)}. "
                    "They are filled like gaps.",
                    ComImpWarning,
                    stacklevel=2,
                )
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
