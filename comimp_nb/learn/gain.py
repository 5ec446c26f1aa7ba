"""The gain of one way of training over another on the same rows, with its interval."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from comimp_nb.impute.base import Array
from comimp_nb.learn.metrics import Metric
from comimp_nb.learn.study import Study

LEVEL = 0.95
# Each row is scored once but also trains the other folds' models. At worst that doubles the
# variance of a difference between two models, and the spread of the rows' scores does not show it.
# This factor keeps a false `better` under 5% even then; the full 2 would miss more real gains.
TRAINING_VARIANCE = 1.5
# Rows that every fold trains on nudge all the scores alike, however many are scored. Counting
# that as noise, as this share of the loss, keeps a trifle from being called a gain.
NUDGE = 0.004


@dataclass(frozen=True)
class Gain:
    """A positive gain is always an improvement. NaN means that it could not be measured."""

    gain: float = np.nan
    low: float = np.nan
    high: float = np.nan
    #: The loss is borne out by other evidence, whatever the interval allows.
    confirmed: bool = False

    @property
    def verdict(self) -> str:
        if self.high < 0 or self.confirmed:
            return "worse"
        return "better" if self.low > 0 else "unclear"


class Judge:
    """Scores predictions (repeats x rows x outputs) for one source's labelled rows."""

    def __init__(self, study: Study, source: int, metric: Metric) -> None:
        rows = study.members[source]
        self.metric, self.y = metric, study.y[rows]
        self.weights = study.weights[rows] / study.weights[rows].sum()
        self.groups = np.unique(study.groups[rows], return_inverse=True)[1]
        #: Uneven weights and group sizes count for fewer independent rows.
        self.effective = 1 / (np.bincount(self.groups, self.weights) ** 2).sum()

    def score(self, predicted: Array) -> float:
        return self._scored(predicted)[0]

    def gain(self, new: Array, old: Array, guess: Array) -> Gain:
        """How much better `new` is than `old`.

        With useless features, more rows still make a model less wrong, which is no reason to
        combine anything. So unless `new` also beats `guess`, which uses no feature, and its own
        average, the interval is stretched down to zero.
        """
        found = self._compare(new, old, (1 + LEVEL) / 2, TRAINING_VARIANCE)
        average = np.broadcast_to((self.weights @ new)[:, None], new.shape)
        featureless = (self._compare(new, flat, LEVEL, 1) for flat in (guess, average))
        if found.low > 0 and any(gain.low <= 0 for gain in featureless):
            return replace(found, low=0.0)
        return found

    def _compare(self, new: Array, old: Array, quantile: float, inflation: float) -> Gain:
        (after, moves), (before, moved) = self._scored(new), self._scored(old)
        gain = after - before if self.metric.higher_is_better else before - after
        if self.effective < 2:
            return Gain(gain)
        spread = (np.bincount(self.groups, moves - moved) ** 2).sum()
        variance = inflation * spread * self.effective / (self.effective - 1)
        variance += (NUDGE * (before - self.metric.best)) ** 2
        reach = float(stdtrit(self.effective - 1, quantile) * np.sqrt(variance))
        return Gain(gain, gain - reach, gain + reach)

    def _scored(self, predicted: Array) -> tuple[float, Array]:
        each = [self.metric.score(self.y, repeat, self.weights) for repeat in predicted]
        scores, influences = zip(*each, strict=True)
        return float(np.mean(scores)), np.mean(influences, axis=0)
