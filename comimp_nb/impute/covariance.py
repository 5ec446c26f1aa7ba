"""The Gaussian's parameters from each group's Gram matrix, at a cost that ignores the rows.

Columns are standardised and a column of ones comes last, so one matrix of second moments holds
both the means and the covariances.

Plain EM crawls when a column is seen in a small share of the rows. So the model is fitted as a
chain of ridge regressions, from the best-observed columns to the worst, each on the groups that
hold its columns. EM is left to fill in only the predictors that those groups lack.
"""

from dataclasses import dataclass

import numpy as np

from comimp_nb.impute.groups import alike_columns
from comimp_nb.impute.rows import Array

_RIDGES = np.geomspace(1e-4, 1e4, 33)
_TOLERANCE = 1e-3
_MOMENTUM = 0.65
_FLOPS = 2e10  # what the rounds of one fit may cost, beyond the first few


@dataclass(frozen=True)
class Gram:
    """The sums of products of one group's rows, over the `columns` that it holds."""

    columns: Array
    sums: Array

    @property
    def rows(self) -> float:
        return float(self.sums[-1, -1])


@dataclass(frozen=True)
class _Link:
    """One regression of the chain."""

    targets: Array
    predictors: Array
    groups: Array


def pairwise(sums: Array, counts: Array) -> Array:
    """A first estimate, from the rows in which each pair of columns is seen together."""
    moments = sums / (counts + 2.0)
    np.fill_diagonal(moments, 1.0)
    values, vectors = np.linalg.eigh(moments)
    # How far below zero the spectrum reaches measures its noise.
    floor = max(-values[0], 1e-3)
    return (vectors * np.maximum(values, floor)) @ vectors.T


def choose_ridge(grams: list[Gram], wanted: Array) -> float:
    """The prior, in rows, under which the `wanted` columns are best predicted from the others.

    The error is estimated by generalised cross-validation, which needs only the Gram matrices.
    """
    loss = np.zeros(len(_RIDGES))
    for gram in grams:
        if gram.rows < 3 or len(gram.columns) < 3:
            continue
        totals = gram.sums[-1, :-1]
        values, vectors = np.linalg.eigh(gram.sums[:-1, :-1] - np.outer(totals, totals / gram.rows))
        values = np.maximum(values, 0.0)[:, None]
        weights, inverse = vectors**2, 1 / (values + _RIDGES)
        diagonal = weights @ inverse
        residual = weights @ (values * inverse**2) / diagonal**2
        used = len(values) - _RIDGES * (inverse.sum(axis=0) - weights @ inverse**2 / diagonal)
        loss += wanted[gram.columns[:-1]] @ (residual / np.maximum(1 - used / gram.rows, 1e-9) ** 2)
    return float(_RIDGES[loss.argmin()]) if loss.any() else 1.0


def estimate(grams: list[Gram], start: Array, ridge: float) -> Array:
    """The second moments of all columns, by EM from `start`."""
    size = len(start)
    chain = _chain(grams, start)
    rounds = int(np.clip(_FLOPS / (size**3 * (4 * len(grams) + len(chain))), 3, 40))
    moments = start
    for _ in range(rounds):
        expected = np.array([_expected(gram, moments) for gram in grams])
        previous, moments = moments, _fit_chain(chain, expected, ridge)
        if len(grams) == 1 or np.abs(moments - previous).max() < _TOLERANCE:
            break
    return moments


def onward(before: Array, now: Array) -> Array:
    """Carry a round's change further, which cuts the rounds that EM needs to about a third.

    It goes by ratios and not by differences, so that the moments stay positive definite.
    """
    root = np.linalg.cholesky(now)
    whiten = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(whiten @ before @ whiten.T)
    root = root @ vectors * np.clip(values, 0.5, 2) ** (-_MOMENTUM / 2)
    return root @ root.T


def _chain(grams: list[Gram], moments: Array) -> list[_Link]:
    size = len(moments)
    held = np.zeros((len(grams), size), dtype=bool)
    for row, gram in zip(held, grams, strict=True):
        row[gram.columns] = True
    seen = np.array([gram.rows for gram in grams]) @ held
    tiers = [tier for tier in alike_columns(held[:, :-1]) if seen[tier[0]]]
    # Ties go by content, not position, so that the order of the sources does not matter.
    tiers.sort(key=lambda tier: (-seen[tier[0]], -np.abs(moments[tier]).sum().round(8)))
    most = max(int(_FLOPS / 10 / (size**2 * (size + 10 * len(grams)))), 8)
    if len(tiers) > most:
        tiers = np.array_split(np.concatenate(tiers), most)

    chain = []
    earlier = np.array([size - 1])
    for tier in tiers:
        groups = np.flatnonzero(held[:, tier].any(axis=1))
        # Columns never seen together get no link beyond what the others carry.
        chain.append(_Link(tier, earlier[held[np.ix_(groups, earlier)].any(axis=0)], groups))
        earlier = np.concatenate([earlier, tier])
    return chain


def _expected(gram: Gram, moments: Array) -> Array:
    """The Gram matrix that a group would be expected to have if it held every column."""
    held = moments[gram.columns]
    slopes = np.linalg.solve(held[:, gram.columns], held)
    return slopes.T @ (gram.sums @ slopes - gram.rows * held) + gram.rows * moments


def _fit_chain(chain: list[_Link], expected: Array, ridge: float) -> Array:
    moments = np.eye(expected.shape[1])
    for link in chain:
        sums = expected[link.groups].sum(axis=0)
        sums.flat[: -1 : len(sums) + 1] += ridge
        predictors, targets = sums[link.predictors], link.targets
        slopes = np.linalg.solve(predictors[:, link.predictors], predictors[:, targets])
        residual = sums[targets][:, targets] - predictors[:, targets].T @ slopes
        across = slopes.T @ moments[link.predictors]
        across[:, targets] = across[:, link.predictors] @ slopes + residual / (sums[-1, -1] + ridge)
        moments[targets] = across
        moments[:, targets] = across.T
    return moments
