"""Keep the original columns that best stand for the rest: greedy column subset selection."""

import numpy as np

from comimp_nb.reduce.pca import NEGLIGIBLE, Array, enough, standardised

# A column with less than this share of its variance unexplained has nothing to add.
SPENT = 1e-7


def select(X: Array, keep: float, owner: Array) -> tuple[Array, Array]:
    """Pick owners one by one, each time the one that explains most of what is left of `X`.

    Returns the owners in the order picked, and the share of the variance that each added.
    """
    standard, mean, scale = standardised(X, owner)
    if len(standard) > standard.shape[1]:
        # Only inner products between columns matter, so a square matrix can replace a tall one.
        values, vectors = np.linalg.eigh(standard.T @ standard)
        standard = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    rest = _Residual(standard)
    # Two columns can explain each other equally well. Let their values decide, not their order.
    nudge = 1 + 1e-7 * np.argsort(np.lexsort((mean, scale))) / len(mean)
    picked: list[int] = []
    shares: list[float] = []
    while not enough(keep, len(picked), sum(shares)):
        gains = rest.gains() * nudge
        best = int(gains.argmax())
        if gains[best] <= NEGLIGIBLE:
            break
        picked.append(owner[best])
        columns = np.flatnonzero(owner == owner[best]).tolist()
        shares.append(sum(rest.remove(column) for column in columns))
    return np.array(picked, dtype=int), np.array(shares)


class _Residual:
    """What the picked columns leave unexplained, kept up to date without ever being formed."""

    def __init__(self, columns: Array) -> None:
        self.columns = columns
        self.gram = columns @ columns.T
        self.total = np.trace(self.gram)
        self.basis = np.empty((0, len(columns)))
        self.size = np.einsum("ij,ij->j", columns, columns)
        self.floor = SPENT * self.size
        self.reach = np.einsum("ij,ij->j", self.gram @ columns, columns)

    def gains(self) -> Array:
        """The share of the variance that each column would explain if picked next."""
        gains = np.zeros_like(self.size)
        return np.divide(
            self.reach, self.size * self.total, out=gains, where=self.size > self.floor
        )

    def remove(self, column: int) -> float:
        """Project a column out of all the others, and return the share that it explained."""
        if self.size[column] <= self.floor[column]:
            return 0.0
        direction = self._outside(self._outside(self.columns[:, column]))  # twice, for accuracy
        direction /= np.linalg.norm(direction)
        pulled = self.gram @ direction
        explained = direction @ pulled
        along = direction @ self.columns
        self.reach += along * (along * explained - 2 * (self._outside(pulled) @ self.columns))
        self.size -= along**2
        self.basis = np.vstack([self.basis, direction])
        return float(explained / self.total)

    def _outside(self, vector: Array) -> Array:
        return vector - (self.basis @ vector) @ self.basis
