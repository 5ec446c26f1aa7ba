"""The pooled model: for each source, a weighted blend of the ways to train."""

import numpy as np
import pandas as pd

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import Array
from comimp_nb.learn.crossval import cross_predict, draw_folds
from comimp_nb.learn.panel import Learner, Panel
from comimp_nb.learn.study import Study
from comimp_nb.learn.ways import COMBINED, NEW, UNTOLD, Lineup
from comimp_nb.learn.weights import source_weights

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
        chosen = {s: {"combined": 1.0} for s in study.taught}
        if len(study.names) > 1 and split[0, study.labelled].max() > 0:
            ways = learner.lineup(study)
            held = cross_predict(study, learner, ways, split, n_jobs)
            chosen = {s: source_weights(study, held, s) for s in study.taught}
        self.table = pd.DataFrame(
            list(chosen.values()),
            pd.Index([study.names[s] for s in chosen], name="source"),
            list(ways),
            float,
        ).fillna(0.0)
        strangers = [s for s in (*range(len(study.names)), NEW) if s not in chosen]
        ways[_STRANGER] = dict.fromkeys(strangers, UNTOLD if len(chosen) > 1 else COMBINED)
        self.weights = chosen | {s: {_STRANGER: 1.0} for s in strangers}
        needed = {
            way: {s: member for s, member in members.items() if self.weights[s].get(way)}
            for way, members in ways.items()
        }
        self.panel = Panel(study, learner, needed, np.ones(len(study.y), bool), for_new_rows=True)

    def predict(self, values: Array, source: Array) -> Array:
        """A column of numbers, or one of probabilities for each class."""
        predicted = self.panel.predict(values, source)
        blended = np.zeros((len(values), self.outputs))
        for s in np.unique(source):
            rows = source == s
            for way, weight in self.weights[s].items():
                if weight:
                    blended[rows] += weight * predicted[way][rows]
        if not np.isfinite(blended).all():
            problem = next(iter(self.panel.failures.values()), "Its predictions are not finite.")
            raise ComImpError(f"{self.panel.model_name} failed on these rows. {problem}")
        return blended
