"""PCA imputation and classification (PIC), which serves regression just as well."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from comimp_nb.errors import ComImpError
from comimp_nb.impute.rows import Array
from comimp_nb.merge.pcai import PCAI
from comimp_nb.reduce import Form, Projection


def _model_has(method: str) -> Any:
    return available_if(lambda pic: hasattr(pic._model(), method))


class PIC(BaseEstimator):
    """Train a model on the components of the complete columns and the imputed other columns.

    It is a classifier or a regressor as `model` is. The imputer never sees the target, and new
    rows go through the PCA and the imputer that were fitted in training.

    Parameters
    ----------
    model : scikit-learn classifier or regressor, default=None
        None is logistic regression.
    imputer, reduce, form, random_state
        As for `PCAI`. `random_state` also seeds a model that has no seed.
    reduce_missing : bool, default=False
        Whether to reduce the imputed columns too, by a PCA of their own.

    Attributes
    ----------
    model_ : the fitted copy of `model`
    pcai_ : the fitted `PCAI`
    """

    def __init__(
        self,
        model: Any = None,
        imputer: Any = "auto",
        reduce: float = 0.95,
        reduce_missing: bool = False,
        form: Form = "auto",
        random_state: Any = 0,
    ) -> None:
        self.model = model
        self.imputer = imputer
        self.reduce = reduce
        self.reduce_missing = reduce_missing
        self.form = form
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, **fit_params: Any) -> Self:
        """Reduce, impute and train. Further arguments go to the model's `fit`."""
        model = self._model()
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise ComImpError(
                f"PIC's first argument is a scikit-learn model, such as SVC(), not {model!r}."
            )
        model = clone(model)
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=self.random_state)
        self.pcai_ = PCAI(self.imputer, self.reduce, self.form, self.random_state).fit(X)
        scores, others = self.pcai_.partitions(X)
        self.projection_ = (
            Projection.fit(others, self.reduce, self.form) if self.reduce_missing else None
        )
        self.model_ = model.fit(self._joined(scores, others), y, **fit_params)
        return self

    def features(self, X: ArrayLike) -> Array:
        """What the model sees: the components, then the imputed columns or their components."""
        check_is_fitted(self)
        return self._joined(*self.pcai_.partitions(X))

    def predict(self, X: ArrayLike) -> Array:
        """The model's predictions for rows that may have gaps in any column."""
        return self._call("predict", X)

    @_model_has("predict_proba")
    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of `classes_`."""
        return self._call("predict_proba", X)

    @_model_has("decision_function")
    def decision_function(self, X: ArrayLike) -> Array:
        """The model's decision function."""
        return self._call("decision_function", X)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The model's own score: accuracy for classes and R² for numbers."""
        return self._call("score", X, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> Array:
        return self.model_.classes_

    @property
    def n_features_in_(self) -> int:
        return self.pcai_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.pcai_.feature_names_in_

    def _model(self) -> Any:
        return LogisticRegression(max_iter=1000) if self.model is None else self.model

    def _call(self, method: str, X: ArrayLike, *args: Any, **kwargs: Any) -> Any:
        features = self.features(X)
        return getattr(self.model_, method)(features, *args, **kwargs)

    def _joined(self, scores: Array, others: Array) -> Array:
        if self.projection_ is not None:
            others = self.projection_.scores(others)
        joined = np.hstack([scores, others])
        # Constant columns have no components, and no model takes a table without columns.
        return joined if joined.shape[1] else np.zeros((len(joined), 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        if hasattr(self._model(), "__sklearn_tags__"):
            own = get_tags(self._model())
            tags.estimator_type, tags.target_tags = own.estimator_type, own.target_tags
            tags.classifier_tags, tags.regressor_tags = own.classifier_tags, own.regressor_tags
        return tags
