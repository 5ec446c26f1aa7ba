"""The pooled model: for each source, a weighted blend of the ways to train."""

import numpy as np

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.crossval import cross_predict, draw_folds
from comimp_nb.learn.learner import Learner
from comimp_nb.learn.panel import Panel
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import COMBINED, NEW, UNTOLD, Lineup
from comimp_nb.learn.weights import Blend, choose_blend

_STRANGER = "source unknown"


class Pooled:
    """Fitted on a study, of which it keeps no row.

    A source without labelled rows, like a new one, gets a model trained on all rows without
    being told their source.
    """

    def __init__(
        self, study: Study, learner: Learner, folds: int, repeats: int, n_jobs: int | None
    ) -> None:
        self.outputs = study.outputs
        split = draw_folds(study, folds, repeats, learner.trainer.seed)
        ways: Lineup = {"combined": dict.fromkeys(study.taught, COMBINED)}
        self.blend = Blend({s: {"combined": 1.0} for s in study.taught})
        if len(study.names) > 1 and study.people(study.labelled) > 1:
            ways = learner.lineup(study)
            held = cross_predict(study, learner.for_folds(), ways, split, n_jobs)
            self.blend = choose_blend(study, held)
        self.table = self.blend.table(study, list(ways))
        weights = self.blend.weights
        needed = {
            way: {s: member for s, member in members.items() if way in weights.get(s, ())}
            for way, members in ways.items()
        }
        strangers = [s for s in (*range(len(study.names)), NEW) if s not in weights]
        needed[_STRANGER] = dict.fromkeys(strangers, UNTOLD if len(weights) > 1 else COMBINED)
        self.panel = Panel(study, learner, needed, np.ones(len(study.y), bool), for_new_rows=True)

    def predict(self, values: Array, source: Array) -> Array:
        """A column of numbers, or one of probabilities for each class."""
        predicted = self.panel.predict(values, source)
        blended = predicted.pop(_STRANGER)
        for s in np.intersect1d(source, list(self.blend.weights)):
            rows = source == s
            blended[rows] = self.blend.mix(s, {way: p[rows] for way, p in predicted.items()})
        if not np.isfinite(blended).all():
            problem = next(iter(self.panel.failures.values()), "Its predictions are not finite.")
            raise ComImpError(f"{self.panel.model_name} failed on these rows. {problem}")
        return blended
