"""Kernel ridge regression on a few landmark rows, shrunk by its leave-one-out error."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from comimp_nb.impute.rows import Array

_PENALTIES = np.array([0.02, 0.1, 0.5, 2.5])
_WHITENED = 0.25  # the weights of the two extra views of the inputs
_PREDICTED = 0.3
_MOST_STRETCH = 1.3
_CHUNK_CELLS = 2**17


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

        plain = np.eye(len(whiten))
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
            return np.exp(-cdist(points, self.landmarks, "cityblock"))
        squares = np.einsum("ij,ij->i", points, points)[:, None]
        apart = np.hstack([points, squares, np.ones_like(squares)]) @ self.landmarks
        return np.reciprocal(apart, out=apart)  # 1 / (1 + squared distance)

    def predict(self, Z: Array, weights: Array) -> Array:
        """Similarities times `weights`, in chunks that stay in the cache."""
        size = max(_CHUNK_CELLS // len(weights), 1)
        weights = weights.astype(self.view.dtype, copy=False)
        return np.vstack([self(Z[at : at + size]) @ weights for at in range(0, len(Z), size)])


def regress(similarity: Array, Y: Array) -> tuple[Array, Array]:
    """Weights on the landmarks for each column of `Y`, and the share of its error that is left.

    A column that the kernel cannot predict gets weights of zero.
    """
    rows, landmarks = similarity.shape
    similarity = similarity.astype(float, copy=False)
    if rows == landmarks:
        values, basis = np.linalg.eigh(similarity)
        values = np.maximum(values, 1e-8)
        to_weights = basis / values
    else:  # Nystrom's approximation, rotated so that its features are orthonormal too
        inner = similarity[evenly(rows, landmarks)] + 1e-3 * np.eye(landmarks)
        root = solve_triangular(cholesky(inner), np.eye(landmarks))
        values, vectors = np.linalg.eigh(root.T @ (similarity.T @ similarity) @ root)
        values = np.maximum(values, 1e-8)
        to_weights = root @ vectors / np.sqrt(values)
        basis = similarity @ to_weights

    shrink = values / (values + _PENALTIES[:, None])
    fitted = shrink[:, :, None] * (basis.T @ Y)
    leverage = (shrink @ (basis**2).T)[:, :, None]
    left_out = Y - (Y - basis @ fitted) / (1 - leverage)
    agreement = (left_out * Y).sum(axis=1)
    size = (left_out**2).sum(axis=1) + 1e-12
    stretch = np.clip(agreement / size, 0, _MOST_STRETCH)
    gain = stretch * (2 * agreement - stretch * size) / ((Y**2).sum(axis=0) + 1e-12)
    best, columns = gain.argmax(axis=0), np.arange(Y.shape[1])
    weights = to_weights @ fitted[best, :, columns].T * stretch[best, columns]
    return weights, 1 - gain[best, columns]


def evenly(count: int, most: int) -> Array:
    """At most `most` positions, spread over `count`."""
    return np.arange(min(count, most)) * count // min(count, most)


def _tamed(Z: Array) -> Array:
    """Pull in long tails, so that one outlier does not set the scale of distance."""
    return Z / np.sqrt(1 + np.abs(Z) * 0.5)
