"""Whether the other sources tie the features to the outcome the way this one does.

A flexible model can half learn its way around a source whose outcome is reversed, and then looks
only a little worse than training alone. This direct check sees the reversal on far fewer rows.
"""

import numpy as np

from comimp_nb.impute.base import Array
from comimp_nb.learn.study import Study
from comimp_nb.merge.onehot import one_hot


def agreement(study: Study, levels: Array) -> Array:
    """For each labelled row, its outcome times what the other sources' slopes make of its features.

    Both are measured from the source's mean. NaN marks the rows that were not used.
    """
    used = {s: study.some_of_each(study.members[s]) for s in study.taught}
    parts = {
        s: (_standardised(one_hot(study.values[rows], levels)), _standardised(study.outcome(rows)))
        for s, rows in used.items()
    }
    slopes = {s: Z.T @ Y * (len(study.members[s]) / len(Y)) for s, (Z, Y) in parts.items()}
    total = sum(slopes.values())
    products = np.full(len(study.y), np.nan)
    for s, (Z, Y) in parts.items():
        products[used[s]] = (Z @ (total - slopes[s]) * Y).sum(axis=1)
    return products


def standard_score(products: Array, people: int) -> float:
    """How many standard errors above zero the agreement of these people's rows lies."""
    products = products[~np.isnan(products)]
    if len(products) < 5 or not (spread := products.std()):
        return 0.0
    return float(products.mean() / spread * np.sqrt(min(len(products), people)))


def _standardised(X: Array) -> Array:
    """Zero in the gaps, and in a column that does not vary."""
    seen = ~np.isnan(X)
    mean = X.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
    Z = np.where(seen, X - mean, 0.0)
    spread = np.sqrt((Z**2).mean(axis=0))
    return Z / np.where(spread > 1e-9 * np.abs(mean), spread, np.inf)
