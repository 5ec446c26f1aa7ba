"""Train any scikit-learn model and read a matrix of predictions from it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.default_model import DefaultClassifier, DefaultRegressor

CALIBRATION_FOLDS = 3


def predicts_classes(model: Any) -> bool:
    """Whether `model` is a classifier. Anything but a classifier or a regressor is refused."""
    if isinstance(model, type):
        raise ComImpError(f"Pass a model, not its class: {model.__name__}().")
    if not hasattr(model, "__sklearn_tags__") or not (is_classifier(model) or is_regressor(model)):
        raise ComImpError(
            f"The model must be a scikit-learn classifier or regressor, such as "
            f"LogisticRegression() or a Pipeline that ends in one; got {model!r}."
        )
    return is_classifier(model)


@contextmanager
def each_warning_once(model: Any) -> Iterator[None]:
    """A user's model is fitted dozens of times, and would repeat a warning at every fit."""
    if model is None:  # the default has none, and may run in a thread, where filters are unsafe
        yield
        return
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield
    finally:
        for one in {(w.category, w.filename, w.lineno): w for w in caught}.values():
            warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)


@dataclass(frozen=True)
class Trained:
    """A fitted model, or a constant where the rows left nothing to learn."""

    constant: Array
    model: Any = None
    present: Array | None = None  #: the classes that it saw
    sources: int = 0  #: how many last columns it takes as its `source` argument

    def predict(self, X: Any) -> Array:
        if self.model is None:
            return np.tile(self.constant, (len(X), 1))
        X, told = _source_argument(X, self.sources)
        if self.present is None:
            return np.reshape(self.model.predict(X, **told), (len(X), 1))
        predicted = np.zeros((len(X), len(self.constant)))
        predicted[:, self.present] = self._probabilities(X, told)
        return predicted

    def _probabilities(self, X: Any, told: dict[str, Array]) -> Array:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(X, **told)
        if hasattr(self.model, "decision_function"):
            scores = self.model.decision_function(X)
            return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, 1)
        return self.model.predict(X)[:, None] == self.model.classes_


class Trainer:
    """Fits fresh copies of one model, after finding out once what that model can take."""

    def __init__(self, model: Any, classes: Array | None, seed: int) -> None:
        self.classes, self.seed = classes, seed
        if model is None:
            self.name = "the default model (ridge regression with curves and interactions)"
            model = DefaultRegressor(seed) if classes is None else DefaultClassifier(seed)
        elif predicts_classes(model) != (classes is not None):
            wanted = "regressor" if classes is None else "classifier"
            raise ComImpError(f"This target needs a {wanted}; got {model!r}.")
        else:
            self.name = _describe(model)
        settings = model.get_params()
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        self.model = clone(model).set_params(**dict.fromkeys(unseeded, seed))
        choosers = [v for v in settings.values() if isinstance(v, ColumnTransformer)]
        self.wants_frames = bool(choosers)
        chosen = [step[2] for chooser in choosers for step in chooser.transformers]
        self.named_columns = {name for names in chosen if isinstance(names, list) for name in names}
        self.takes_source = "source" in signature(model.fit).parameters and not self.wants_frames
        self.wants_labels = any(
            key.endswith("class_weight") and isinstance(value, dict)
            for key, value in settings.items()
        )
        scores_only = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
        self.needs_calibration = classes is not None and scores_only

    def guess(self, y: Array, weights: Array) -> Trained:
        """The prediction that uses no feature: the mean, or the share of each class."""
        if self.classes is None:
            return Trained(np.array([weights @ y / weights.sum()]))
        return Trained(np.bincount(y, weights, len(self.classes)) / weights.sum())

    def train(
        self,
        X: Any,
        y: Array,
        weights: Array,
        groups: Array,
        sources: int = 0,
        calibrate: bool = True,
    ) -> Trained:
        """Fit a copy of the model. One that gives scores but no probabilities is calibrated.

        The last `sources` columns of `X` are the indicators of the sources.
        """
        guess = self.guess(y, weights)
        if y.min() == y.max() or X.shape[1] == 0:
            return guess
        model = deepcopy(self.model)  # it is unfitted already, and clone takes ten times as long
        present = None if self.classes is None else np.flatnonzero(guess.constant)
        if isinstance(model, DefaultClassifier | DefaultRegressor):
            model.offsets = sources
            return Trained(guess.constant, model.fit(X, y, weights, groups), present)
        calibrate = calibrate and self.needs_calibration and _common_classes(y) >= 2
        if calibrate:
            rows = _in_every_fold(y)
            X, y, weights = X.take(rows, axis=0), y[rows], weights[rows]
        X, y, arguments = self.arguments(model, X, y, weights, nested=not calibrate)
        if calibrate:
            model = CalibratedClassifierCV(model, cv=CALIBRATION_FOLDS, ensemble=False)
        sources = sources if self.takes_source else 0
        X, told = _source_argument(X, sources)
        model.fit(X, y, **arguments, **told)
        return Trained(guess.constant, model, present, sources)

    def arguments(
        self, model: Any, X: Any, y: Array, weights: Array, method: str = "fit", nested: bool = True
    ) -> tuple[Any, Array, dict[str, Array]]:
        """What to give `method` so that the weights count, whether or not it takes any."""
        arguments = {}
        if (weights != 1).any():
            if name := _weight_argument(model, method, nested):
                arguments[name] = weights
            else:
                rows = _resampled(None if self.classes is None else y, weights, self.seed)
                X, y = X.take(rows, axis=0), y[rows]
        if self.wants_labels and self.classes is not None:
            y = self.classes[y]
        return X, y, arguments


def _source_argument(X: Any, sources: int) -> tuple[Any, dict[str, Array]]:
    """Indicator columns as the `source` that a model such as `Transfer` asks for."""
    if not sources:
        return X, {}
    return X[:, :-sources], {"source": X[:, -sources:].argmax(axis=1)}


def _describe(model: Any) -> str:
    if isinstance(model, Pipeline):
        return " + ".join(_describe(step) for _, step in model.steps if hasattr(step, "fit"))
    text = " ".join(repr(model).split())
    return text if len(text) <= 100 else type(model).__name__


def _common_classes(y: Array) -> int:
    return int(np.count_nonzero(np.bincount(y) >= CALIBRATION_FOLDS))


def _in_every_fold(y: Array) -> Array:
    """The rows, with those of a very rare class repeated until each calibration fold has one.

    Leaving such a table uncalibrated would make it seem worse than a source without that class.
    """
    copies = np.ceil(CALIBRATION_FOLDS / np.bincount(y)[y]).astype(int)
    return np.repeat(np.arange(len(y)), copies)


def _weight_argument(model: Any, method: str, nested: bool) -> str | None:
    """The argument of `method` that takes weights, if there is one."""
    if not isinstance(model, Pipeline):
        takes = "sample_weight" in signature(getattr(model, method)).parameters
        return "sample_weight" if takes else None
    if not nested or get_config()["enable_metadata_routing"]:
        return None
    name, last = model.steps[-1]
    inner = _weight_argument(last, method, nested)
    return inner and f"{name}__{inner}"


def _resampled(classes: Array | None, weights: Array, seed: int) -> Array:
    """Rows repeated in proportion to their weights, for a model that takes none."""
    reach = np.cumsum(weights / weights.mean()) + np.random.default_rng(seed).random()
    copies = np.diff(np.floor(reach), prepend=0).astype(int)
    if classes is not None:  # no class may vanish, or fall short of what calibration needs
        few = (np.bincount(classes, copies) < CALIBRATION_FOLDS)[classes]
        copies[few] = np.maximum(copies[few], 1)
    return np.repeat(np.arange(len(weights)), copies)
