"""Kernel ridge regression on a few landmark rows, shrunk by its leave-one-out error."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas
from scipy.spatial.distance import cdist

from comimp_nb.impute.cholesky import inverse_root
from comimp_nb.impute.rows import Array

_PENALTIES = (0.025, 0.18, 1.3)
_JITTER = 1e-3
_WHITENED = 0.15  # the weights of the two extra views of the inputs
_PREDICTED = 0.3
_MOST_STRETCH = 1.3
_CHUNK_CELLS = 2**17  # of one product
_SHARP_CHUNK_CELLS = 2**14  # distances are no quicker in bulk


@dataclass(frozen=True)
class Effort:
    """How much one regression may cost.

    A `sharp` kernel uses city-block distances, which follow steps and kinks better. The other
    is a single matrix product, and some ten times faster.
    """

    landmarks: int
    donors: int
    sharp: bool = False
    dtype: type = np.float64


@dataclass(frozen=True)
class Kernel:
    """The similarity of standardised rows to the landmarks."""

    view: Array
    landmarks: Array
    sharp: bool

    @classmethod
    def fit(cls, Z: Array, slopes: Array, effort: Effort) -> "Kernel":
        """Measure distance on the inputs, their contrasts, and the linear fit `Z @ slopes`."""
        inputs = _tamed(Z)
        covariance = np.atleast_2d(np.cov(inputs, rowvar=False))
        values, vectors = np.linalg.eigh(covariance)
        whiten = vectors / np.sqrt(values + 0.02 * values.mean() + 1e-9) @ vectors.T

        def spread(view: Array) -> Array:
            return np.sqrt(np.abs(((covariance @ view) * view).sum(axis=0))) + 1e-9

        # Inputs that matter to the line count more; the others may still matter to a curve.
        matter = np.linalg.norm(slopes / spread(slopes), axis=1) + 1e-9
        plain = np.diag(np.sqrt((2 * matter / matter.mean() + 1) / 3))
        balance = spread(plain).sum() / spread(slopes).sum()
        view = np.hstack([plain, _WHITENED * whiten, _PREDICTED * balance * slopes])
        chosen = inputs[evenly(len(inputs), effort.landmarks)]
        if effort.sharp:
            view /= 1.13 * spread(view).sum()  # two typical rows are then one unit apart
            return cls(view, chosen @ view, sharp=True)
        # Euclidean distances survive a change to a square view, which is cheaper.
        view = np.linalg.cholesky(view @ view.T) / np.linalg.norm(spread(view))
        points = chosen @ view
        squares = (points**2).sum(axis=1)
        table = np.vstack([-2 * points.T, np.ones_like(squares), 1 + squares])
        return cls(view.astype(effort.dtype), table.astype(effort.dtype), sharp=False)

    def __call__(self, Z: Array) -> Array:
        points = _tamed(Z.astype(self.view.dtype, copy=False)) @ self.view
        if self.sharp:
            apart = cdist(points, self.landmarks, "cityblock")
            return np.exp(np.negative(apart, out=apart), out=apart)
        squares = np.einsum("ij,ij->i", points, points)[:, None]
        apart = np.hstack([points, squares, np.ones_like(squares)]) @ self.landmarks
        return np.reciprocal(apart, out=apart)  # 1 / (1 + squared distance)

    def predict(self, Z: Array, weights: Array) -> Array:
        """Similarities times `weights`."""
        weights = weights.astype(self.view.dtype, copy=False)
        return np.vstack([self(chunk) @ weights for chunk in self._chunks(Z)])

    def table(self, Z: Array) -> Array:
        """All the similarities, in the single precision that `regress` works in."""
        return np.vstack([self(chunk).astype(np.float32) for chunk in self._chunks(Z)])

    def _chunks(self, Z: Array) -> Iterator[Array]:
        """A few rows at a time, so that their similarities stay in the cache."""
        if self.sharp:
            size = _SHARP_CHUNK_CELLS // len(self.landmarks)
        else:
            size = _CHUNK_CELLS // self.landmarks.shape[1]
        return (Z[start : start + size] for start in range(0, len(Z), size))


def regress(similarity: Array, Y: Array) -> tuple[Array, Array]:
    """Weights on the landmarks for each column of `Y`, and the share of its error that is left.

    A column that the kernel cannot predict gets weights of zero.
    """
    fit = _exact if similarity.shape[0] == similarity.shape[1] else _nystrom
    weights, errors = map(np.array, zip(*fit(similarity, Y.astype(np.float32)), strict=True))
    left_out = Y - errors
    agreement = (left_out * Y).sum(axis=1)
    size = (left_out**2).sum(axis=1) + 1e-12
    stretch = np.clip(agreement / size, 0, _MOST_STRETCH)
    gain = stretch * (2 * agreement - stretch * size) / ((Y**2).sum(axis=0) + 1e-12)
    best, columns = gain.argmax(axis=0), np.arange(Y.shape[1])
    return weights[best, :, columns].T * stretch[best, columns], 1 - gain[best, columns]


def _exact(similarity: Array, Y: Array) -> Iterator[tuple[Array, Array]]:
    """Each penalty's weights and leave-one-out errors, when every row is a landmark."""
    for penalty in _PENALTIES:
        root = inverse_root(similarity, penalty)
        weights = root.T @ (root @ Y)
        yield weights, weights / np.einsum("ij,ij->j", root, root)[:, None]
        del root  # before the next is made


def _nystrom(similarity: Array, Y: Array) -> Iterator[tuple[Array, Array]]:
    """The same by Nystrom's approximation: ridge regression on whitened similarities."""
    whiten = inverse_root(similarity[evenly(*similarity.shape)], _JITTER)
    features = blas.strmm(1.0, whiten, similarity.T, lower=True)
    gram = features @ features.T
    for penalty in _PENALTIES:
        root = inverse_root(gram, penalty)
        basis = blas.strmm(1.0, root, features, lower=True)
        along, leverage = basis @ Y, np.einsum("ij,ij->j", basis, basis)[:, None]
        yield whiten.T @ (root.T @ along), (Y - basis.T @ along) / (1 - leverage)


def evenly(count: int, most: int) -> Array:
    """At most `most` positions, spread over `count`."""
    return np.arange(min(count, most)) * count // min(count, most)


def _tamed(Z: Array) -> Array:
    """Pull in long tails, so that one outlier does not set the scale of distance."""
    return Z / np.sqrt(1 + np.abs(Z) * 0.5)
