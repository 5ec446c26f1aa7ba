"""A few weighted sums of the columns that follow the outcome: partial least squares.

Every source helps to find the sums, and a model then has little left to learn. Trees gain the
most, since they can only approach such a sum in steps.
"""

import numpy as np

from comimp_nb.impute.base import Array

COUNT = 3  # and one more for each class past two


class Summaries:
    """Learned within sources, so that no sum follows what merely tells the sources apart."""

    def __init__(self, X: Array, outcome: Array, source: Array, weights: Array) -> None:
        self.centre = np.average(X, axis=0, weights=weights)
        Z, left = (_within(values, source, weights) for values in (X, outcome))
        spread = np.linalg.norm(Z, axis=0)
        spread[spread <= 1e-9 * np.abs(self.centre)] = np.inf
        Z /= spread
        count = min(COUNT + max(outcome.shape[1] - 2, 0), X.shape[1])
        directions, sums = np.zeros((X.shape[1], count)), np.zeros((len(X), count))
        for k in range(count):
            vectors, strengths, _ = np.linalg.svd(Z.T @ left, full_matrices=False)
            if strengths[0] <= 1e-8 * np.linalg.norm(left):
                break
            new = Z @ vectors[:, 0]
            known = sums.T @ new
            new -= sums @ known
            length = np.linalg.norm(new)
            directions[:, k] = (vectors[:, 0] - directions @ known) / length
            sums[:, k] = new / length
            left -= np.outer(sums[:, k], sums[:, k] @ left)
        self.directions = directions / spread[:, None]

    def transform(self, X: Array) -> Array:
        """The sums, uncorrelated and of unit variance on the training rows."""
        return X @ self.directions - self.centre @ self.directions


def _within(values: Array, source: Array, weights: Array) -> Array:
    """Less each source's mean, and scaled so that inner products are weighted covariances."""
    present, which = np.unique(source, return_inverse=True)
    member = (source == present[:, None]) * weights
    means = member @ values / member.sum(axis=1, keepdims=True)
    return (values - means[which]) * np.sqrt(weights / weights.sum())[:, None]
