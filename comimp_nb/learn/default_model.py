"""The model used when the user names none: ridge regression that bends where the data ask for it.

Three ridge regressions run in turn, each on what the last left over: straight lines, a bent line
for each column, and smooth bumps for interactions. The error with each row or person left out sets
each penalty and drops a stage that does not help, so a dozen rows get little more than a mean. All
is in closed form, which matters because a verdict fits it dozens of times. It keeps no row.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from comimp_nb.impute.base import Array
from comimp_nb.learn.ridge import ridge

KNOTS = (-0.8, 0.0, 0.8)  # in standard deviations
CURVED_COLUMNS = 40
CURVED_ROWS = (30, 10_000)  # fewer cannot show a curve; more would add little
BUMPS = (96, 256)
FEWEST_GROUPS = 4  # with fewer, none can be left out
BLOCK = 1_000  # rows, whose bumps fit in the cache


class _Stages(BaseEstimator):
    """The three stages, for one or several numeric outputs.

    The last `offsets` columns name the source. They shift the prediction and bend nothing.
    """

    def __init__(self, random_state: int = 0, offsets: int = 0) -> None:
        self.random_state = random_state
        self.offsets = offsets

    def _learn(self, X: Array, Y: Array, weights: Array, groups: Array) -> tuple[Array, Array]:
        """Fit. Return the rows that every stage saw, and their leave-one-out predictions."""
        rng = np.random.default_rng(self.random_state)
        Z = self._learn_scale(X, weights)
        self.mean_ = weights @ Y / weights.sum()
        self.lines_, left = ridge(Z, Y - self.mean_, weights, groups)
        self.curves_: list[tuple[str, Array, Array]] = []
        features = X.shape[1] - self.offsets
        # Picking a few columns out of many would fool leave-one-out, unless rows are plentiful.
        enough = CURVED_ROWS[0] if features <= CURVED_COLUMNS else 5 * features
        rows = rng.permutation(len(X))[: CURVED_ROWS[1]]
        left = left[rows]
        if features and groups.max() + 1 >= enough:
            left = self._learn_curves(Z[rows], left, weights[rows], groups[rows], rng)
        return rows, Y[rows] - left

    def _learn_scale(self, X: Array, weights: Array) -> Array:
        low, high = X.min(axis=0), X.max(axis=0)
        # A wild value in a new row counts as no more than somewhat past the training range.
        self.bounds_ = low - (high - low) / 2, high + (high - low) / 2
        self.centre_ = weights @ X / weights.sum()
        Z = X - self.centre_
        spread = np.sqrt(np.einsum("i,ij,ij->j", weights, Z, Z) / weights.sum())
        varies = high - low > 1e-9 * np.abs(self.centre_)
        self.scale_ = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        # Thousands of features must not drown the source's own level.
        self.scale_[X.shape[1] - self.offsets :] *= max(1, np.sqrt(X.shape[1] / 10))
        Z *= self.scale_
        return Z

    def _learn_curves(
        self, Z: Array, left: Array, weights: Array, groups: Array, rng: np.random.Generator
    ) -> Array:
        strength = np.abs(self.lines_).sum(axis=1) + (self.scale_ > 0)
        self.curved_ = np.argsort(-strength[: Z.shape[1] - self.offsets], kind="stable")[
            :CURVED_COLUMNS
        ]
        Z = Z[:, self.curved_]
        # A column of two values has no curve of its own.
        self.bent_ = ((Z.min(axis=0) < Z) & (Z.max(axis=0) > Z)).any(axis=0)
        # Bumps sit midway between random rows: where the data are, without being data.
        count = min(len(Z) // 3, int(np.clip(len(Z) // 40, *BUMPS)))
        self.bumps_ = _tamed(Z[rng.permutation(len(Z))[: 2 * count]]).reshape(2, count, -1).mean(0)
        for stage in ("bends", "bumps"):
            basis = self._basis(stage, Z)
            centre = weights @ basis / weights.sum()
            basis -= centre
            slopes, rest = ridge(basis, left, weights, groups)
            if _clearly_smaller(rest, left, weights, groups):
                self.curves_.append((stage, centre, slopes))
                left = rest
        return left

    def _basis(self, stage: str, Z: Array) -> Array:
        if stage == "bends":
            bent = _tamed(Z[:, self.bent_])
            return np.hstack([Z, *(np.abs(bent - knot) for knot in KNOTS)])
        Z = _tamed(Z)
        # One product gives every squared distance: |z|^2 - 2 z.b + |b|^2.
        rows = np.column_stack([Z, (Z**2).sum(axis=1), np.ones(len(Z))])
        bumps = np.vstack([-2 * self.bumps_.T, np.ones(len(self.bumps_)), (self.bumps_**2).sum(1)])
        basis = rows @ (bumps / -(np.count_nonzero(self.scale_[self.curved_]) or 1))
        return np.exp(basis, out=basis)

    def _scores(self, X: Array) -> Array:
        blocks = []
        for start in range(0, len(X), BLOCK):
            Z = (np.clip(X[start : start + BLOCK], *self.bounds_) - self.centre_) * self.scale_
            scores = self.mean_ + Z @ self.lines_
            for stage, centre, slopes in self.curves_:
                scores += self._basis(stage, Z[:, self.curved_]) @ slopes - centre @ slopes
            blocks.append(scores)
        return np.concatenate(blocks)


class DefaultRegressor(RegressorMixin, _Stages):
    """The default model for a numeric target. It trusts its input: finite float arrays."""

    def fit(
        self, X: Array, y: Array, sample_weight: Array | None = None, groups: Array | None = None
    ) -> Self:
        self._learn(X, y[:, None], *_units(len(X), sample_weight, groups))
        return self

    def predict(self, X: Array) -> Array:
        return self._scores(X)[:, 0]


class DefaultClassifier(ClassifierMixin, _Stages):
    """The default model for classes: the stages on indicators, then a logistic calibration."""

    def fit(
        self, X: Array, y: Array, sample_weight: Array | None = None, groups: Array | None = None
    ) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights, groups = _units(len(X), sample_weight, groups)
        Y = np.eye(len(self.classes_))[codes]
        rows, scores = self._learn(X, Y, weights, groups)
        self.slope_, self.offsets_ = _calibration(
            scores - self.mean_, Y[rows], weights[rows], groups[rows]
        )
        return self

    def predict_proba(self, X: Array) -> Array:
        return softmax(self.slope_ * (self._scores(X) - self.mean_) + self.offsets_, axis=1)

    def predict(self, X: Array) -> Array:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _tamed(Z: Array) -> Array:
    return np.clip(Z, -3, 3)


def _units(rows: int, weights: Array | None, groups: Array | None) -> tuple[Array, Array]:
    """Weights that add up to the number of groups, and the groups numbered from zero."""
    groups = np.arange(rows) if groups is None else pd.factorize(groups)[0]
    if groups.max() + 1 < FEWEST_GROUPS:
        groups = np.arange(rows)
    weights = np.ones(rows) if weights is None else weights
    return weights * ((groups.max() + 1) / weights.sum()), groups


def _clearly_smaller(new: Array, old: Array, weights: Array, groups: Array) -> bool:
    """Whether the errors fell by more than half a standard error."""
    fall = np.bincount(pd.factorize(groups)[0], weights * (old**2 - new**2).sum(axis=1))
    return bool(fall.mean() > 0.5 * fall.std() / np.sqrt(len(fall)))


def _calibration(scores: Array, Y: Array, weights: Array, groups: Array) -> tuple[float, Array]:
    """One slope and each class's offset that turn scores into log odds, by Newton's method."""
    people, classes = weights.sum(), Y.shape[1]
    prior = (weights @ Y + 0.5) / (people + 0.5 * classes)
    # Platt's softened labels keep the slope finite when the classes are separable.
    Y = (Y * people + prior) / (people + 1)
    slope, offsets = 0.0, np.log(prior)
    for _ in range(25):
        P = softmax(slope * scores + offsets, axis=1)
        weighted = P * weights[:, None]
        centred = scores - (P * scores).sum(axis=1, keepdims=True)
        error = (P - Y) * weights[:, None]
        hessian = np.empty((classes + 1, classes + 1))
        hessian[0, 0] = (weighted * centred**2).sum()
        hessian[0, 1:] = hessian[1:, 0] = (weighted * centred).sum(axis=0)
        hessian[1:, 1:] = np.diag(weighted.sum(axis=0)) - weighted.T @ P
        gradient = np.append((error * scores).sum(), error.sum(axis=0))
        step = np.linalg.solve(hessian + 1e-6 * np.eye(classes + 1), gradient)
        step /= max(1.0, np.abs(step).max() / 3)
        slope, offsets = slope - step[0], offsets - step[1:]
        if np.abs(step).max() < 1e-3:
            break
    # Among many features some scores line up with the classes by luck; discount by that much.
    pull = np.bincount(groups, (scores * (Y - prior)).sum(axis=1) * weights)
    trust = max(0.0, 1 - 2 * (pull @ pull) / pull.sum() ** 2) if slope > 0 < pull.sum() else 0.0
    return trust * slope, trust * offsets + (1 - trust) * np.log(prior)
