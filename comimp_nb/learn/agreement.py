"""Whether the other sources tie the features to the outcome the way this one does.

A flexible model can half learn its way around a source whose outcome is reversed, and then looks
only a little worse than training alone. This direct check sees the reversal on far fewer rows.
"""

import numpy as np

from comimp_nb.impute.base import Array
from comimp_nb.learn.study import Study
from comimp_nb.merge.onehot import one_hot


class Agreement:
    """Each labelled row's outcome times what the other sources' slopes make of its features.

    Both are measured from the source's mean.
    """

    def __init__(self, study: Study, levels: Array) -> None:
        self.study = study
        used = {s: study.some_of_each(study.members[s]) for s in study.taught}
        parts = {
            s: (_standardised(one_hot(study.values[r], levels)), _standardised(study.outcome(r)))
            for s, r in used.items()
        }
        slopes = np.array([Z.T @ Y / len(Y) for Z, Y in parts.values()])
        sizes = np.array([len(study.members[s]) for s in used])
        self.products = np.full(len(study.y), np.nan)
        #: The variance of a source's mean product that is due to chance in the others' slopes.
        self.their_noise = np.zeros(len(study.names))
        for place, (s, (Z, Y)) in enumerate(parts.items()):
            with_each = np.einsum("nso,no->ns", np.tensordot(Z, slopes, (1, 1)), Y)
            with_each[:, place] = 0
            self.products[used[s]] = with_each @ sizes
            people = study.people(used[s])
            self.their_noise[study.taught] += with_each.var(axis=0) * sizes[place] ** 2 / people

    def score(self, source: int, rows: Array) -> float:
        """How many standard errors above zero the agreement of some of a source's rows lies."""
        rows = rows[~np.isnan(self.products[rows])]
        products = self.products[rows]
        if len(rows) < 5 or not (variance := products.var() / self.study.people(rows)):
            return 0.0
        return float(products.mean() / np.sqrt(variance + self.their_noise[source]))


def _standardised(X: Array) -> Array:
    """Zero in the gaps, and in a column that does not vary."""
    seen = ~np.isnan(X)
    mean = X.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    Z = np.where(seen, X - mean, 0.0)
    spread = np.sqrt((Z**2).mean(axis=0))
    return Z / np.where(spread > 1e-9 * np.abs(mean), spread, np.inf)
