"""Transfer learning: train on the combined rows, then fine-tune a copy on each source."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import get_tags

from comimp_nb import progress
from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.crossval import check_count
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.models import Trained, Trainer
from comimp_nb.learn.study import Study
from comimp_nb.merge.onehot import one_hot


class Tuned:
    """A model of all rows, and a copy that trained `epochs` more times on each source's."""

    def __init__(self, study: Study, learner: Learner, epochs: int) -> None:
        check_count("epochs", epochs, 0)
        trainer = learner.trainer
        if not hasattr(trainer.model, "partial_fit"):
            raise ComImpError(
                f"Transfer needs a model with partial_fit, such as MLPClassifier or SGDRegressor; "
                f"{trainer.name} has none. It scales the columns itself, so needs no Pipeline."
            )
        self.outputs = study.outputs
        self.filler = learner.fill(study.values, study.source)
        X = self._filled(study.values)
        positive = get_tags(trainer.model).input_tags.positive_only
        self.scaler = (MinMaxScaler(clip=True) if positive else StandardScaler()).fit(X)
        X, y, rows = self.scaler.transform(X), study.y, study.labelled
        self.mean, self.spread = 0.0, 1.0
        if study.classes is None:
            self.mean, self.spread = y[rows].mean(), y[rows].std() or 1.0
            y = (y - self.mean) / self.spread
        weights = study.training_weights(rows)
        self.base = trainer.train(X[rows], y[rows], weights, study.groups[rows], calibrate=False)
        self.tuned: dict[int, Trained] = {}
        for s in progress.steps(study.taught if len(study.names) > 1 else [], "Fine-tuning"):
            rows = study.members[s]
            weights = study.training_weights(rows)
            self.tuned[s] = self._tune(trainer, X[rows], y[rows], weights, epochs)

    def _tune(self, trainer: Trainer, X: Array, y: Array, weights: Array, epochs: int) -> Trained:
        if self.base.model is None:
            return self.base
        model = deepcopy(self.base.model)
        if getattr(model, "early_stopping", False):  # partial_fit refuses it
            model.early_stopping = False
            model.best_loss_ = np.inf
        X, y, arguments = trainer.arguments(model, X, y, weights, "partial_fit")
        for _ in range(epochs):
            model.partial_fit(X, y, **arguments)
        return replace(self.base, model=model)

    def _filled(self, values: Array) -> Array:
        return one_hot(self.filler.transform(values), self.filler.levels_out)

    def predict(self, values: Array, source: Array) -> Array:
        """A column of numbers, or one of probabilities for each class."""
        X = self.scaler.transform(self._filled(values))
        predicted = np.empty((len(X), self.outputs))
        for s in np.unique(source):
            predicted[source == s] = self.tuned.get(s, self.base).predict(X[source == s])
        return predicted * self.spread + self.mean
