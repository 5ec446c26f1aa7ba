"""scikit-learn estimators that know which source each row came from."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.models import Trainer, predicts_classes
from comimp_nb.learn.pooled import Pooled
from comimp_nb.learn.stacked import StackedReader
from comimp_nb.learn.study import Study, make_study
from comimp_nb.learn.transfer import Tuned


class _BySource(BaseEstimator, ABC):
    """Reads a stacked table with gaps and hands it to a model of each source."""

    source_column: str | int | None
    imputer: Any
    reduce: float | None
    random_state: int | None

    @abstractmethod
    def base_model(self) -> Any:
        """The scikit-learn model to train; None is the default."""

    @abstractmethod
    def _train(self, study: Study, learner: Learner) -> Pooled | Tuned: ...

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        source: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit on stacked rows. A row whose `y` is a gap helps only to fill other gaps.

        Rows with the same value in `groups` stay in one fold; by default, exact copies do.
        """
        if y is None:
            raise ComImpError("fit requires y to be passed, but the target y is None.")
        self.reader_ = StackedReader(self.source_column)
        values, sources = self.reader_.learn(self, X, source)
        target = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(y, warn=True))
        check_consistent_length(values, target, groups)
        if is_classifier(self) and pd.api.types.is_float_dtype(target):
            check_classification_targets(target.dropna().to_numpy(float))
        study = make_study(values, sources, target, is_classifier(self), sample_weight, groups)
        trainer = Trainer(self.base_model(), study.classes, self._seed())
        learner = Learner(
            trainer,
            self.reader_.codec,
            self.imputer,
            self.reduce,
            source_column=self.reader_.column,
        )
        self.model_ = self._train(study, learner)
        if study.classes is not None:
            self.classes_ = study.classes
        return self

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(np.random.default_rng(self.random_state).integers(2**31))

    def predict(self, X: ArrayLike, source: Any = None) -> Array:
        """Predict rows of one source, or of a source for each row. Any other source is new."""
        predicted = self._predicted(X, source)
        return self.classes_[predicted.argmax(axis=1)] if is_classifier(self) else predicted[:, 0]

    @available_if(is_classifier)
    def predict_proba(self, X: ArrayLike, source: Any = None) -> Array:
        """The probability of each of `classes_`."""
        return self._predicted(X, source)

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        source: Any = None,
    ) -> float:
        """Accuracy for classes and R² for numbers."""
        metric = accuracy_score if is_classifier(self) else r2_score
        return float(metric(y, self.predict(X, source), sample_weight=sample_weight))

    def _predicted(self, X: ArrayLike, source: Any) -> Array:
        check_is_fitted(self, "model_")
        return self.model_.predict(*self.reader_.read(self, X, source))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags


class _PooledModel(_BySource):
    def __init__(
        self,
        estimator: Any = None,
        *,
        source_column: str | int | None = None,
        imputer: Any = "auto",
        reduce: float | None = None,
        folds: int = 5,
        repeats: int = 1,
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.source_column = source_column
        self.imputer = imputer
        self.reduce = reduce
        self.folds = folds
        self.repeats = repeats
        self.random_state = random_state
        self.n_jobs = n_jobs

    def base_model(self) -> Any:
        return self.estimator

    def _train(self, study: Study, learner: Learner) -> Pooled:
        pooled = Pooled(study, learner, self.folds, self.repeats, self.n_jobs)
        self.weights_ = pooled.table
        return pooled


class PooledClassifier(ClassifierMixin, _PooledModel):
    """A classifier that borrows from other sources as far as that helps each one.

    Copies of `estimator` are trained alone and on pooled rows, and blended for each source by
    their out-of-fold Brier score; `weights_` shows the blend. `X` may have gaps and text.

    Each row's source comes from the `source` argument of `fit` and `predict`, or from the column
    of `X` that `source_column` names or numbers (by default one called "source"), or, failing
    both, from which columns the row lacks.
    """

    score = _BySource.score  # the mixin's cannot pass the source on


class PooledRegressor(RegressorMixin, _PooledModel):
    """`PooledClassifier` for a numeric target, blended by out-of-fold squared error."""

    score = _BySource.score


class Transfer(_BySource):
    """Train on the combined rows, then fine-tune a copy for `epochs` passes on each source.

    `estimator` is any classifier or regressor with `partial_fit`; the default is a small
    `MLPClassifier`. Columns are filled and scaled first. Sources are named as for
    `PooledClassifier`, and a new one gets the model as it was before fine-tuning.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        epochs: int = 20,
        source_column: str | int | None = None,
        imputer: Any = "auto",
        reduce: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.epochs = epochs
        self.source_column = source_column
        self.imputer = imputer
        self.reduce = reduce
        self.random_state = random_state

    def base_model(self) -> Any:
        return (
            MLPClassifier((20,), alpha=0.5, max_iter=2000)
            if self.estimator is None
            else self.estimator
        )

    def _train(self, study: Study, learner: Learner) -> Tuned:
        return Tuned(study, learner, self.epochs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if predicts_classes(self.base_model()):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
