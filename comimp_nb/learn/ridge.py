"""Ridge regression in closed form, with the penalty that has the least leave-one-out error."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from comimp_nb.impute.base import Array

PENALTIES = np.logspace(-6, 2, 17)  # times the mean eigenvalue of the Gram matrix
# Where no row holds more than this share of the table's variance, none has much leverage.
SMALL_SHARE = 5e-4


def ridge(Z: Array, Y: Array, weights: Array, groups: Array) -> tuple[Array, Array]:
    """The slopes for centred `Z` and `Y`, and each row's error when its group is left out.

    The slopes are zero unless they predict better than none.
    """
    root, untie = np.sqrt(weights)[:, None], _untier(weights, groups)
    A, B = untie(Z if (weights == 1).all() else Z * root), untie(Y * root)
    wide = A.shape[1] > len(A)
    values, vectors = np.linalg.eigh(A @ A.T if wide else A.T @ A)
    kept = values > 1e-10 * values[-1]
    nothing = np.zeros((Z.shape[1], Y.shape[1])), Y.copy()
    people = np.count_nonzero(np.bincount(groups))
    if people < 4 or not kept.any():
        return nothing
    values, vectors = values[kept, None], vectors[:, kept]
    to_unit = vectors / np.sqrt(values.T)
    along = vectors.T @ B if wide else to_unit.T @ (A.T @ B)
    shrink = values / (values + PENALTIES * values.mean())
    if len(Z) > 10 * len(values) and np.einsum("ij,ij->i", A, A).max() < SMALL_SHARE * values.sum():
        free, errors = _on_average(B, along, shrink)
    else:
        own = untie(root) ** 2 / weights.sum()
        free, errors = _row_by_row(vectors if wide else A @ to_unit, B, along, shrink, own)
    # Leave-one-out is itself noisy on few rows, so near-ties go to the simpler fit.
    choice = np.argmin(errors * (1 + 2 * shrink.sum(axis=0) / people**1.5))
    if errors[choice] >= (B**2).sum():
        return nothing
    fitted = shrink[:, [choice]] * along
    slopes = A.T @ (vectors @ (fitted / values)) if wide else to_unit @ fitted
    return slopes, untie((B - A @ slopes) / free[:, [choice]]) / root


def _untier(weights: Array, groups: Array) -> Callable[[Array], Array]:
    """A reflection that turns each group's rows into one for its mean and contrasts within it.

    It changes no fit, and undoes itself. Leaving out the mean's row then stands for leaving out
    the group, whose other rows would have given the answer away.
    """
    if np.bincount(groups).max() == 1:
        return lambda rows: rows
    normal = np.sqrt(weights / np.bincount(groups, weights)[groups])
    normal[np.unique(groups, return_index=True)[1]] += 1
    normal /= np.sqrt(np.bincount(groups, normal**2))[groups]
    normals = csr_array((normal, (groups, np.arange(len(groups)))))
    return lambda rows: rows - normals.T @ (2 * (normals @ rows))


def _row_by_row(U: Array, B: Array, along: Array, shrink: Array, own: Array) -> tuple[Array, Array]:
    """For each penalty, one less each row's leverage, and the squared leave-one-out error."""
    # The mean was fitted too; without its `own` leverage, wide data would seem fitted perfectly.
    free = np.maximum(1 - own - U**2 @ shrink, 1e-12) / (1 - own)
    left = (B[:, [k]] - U @ (shrink * along[:, [k]]) for k in range(B.shape[1]))
    return free, np.sum([((errors / free) ** 2).sum(axis=0) for errors in left], axis=0)


def _on_average(B: Array, along: Array, shrink: Array) -> tuple[Array, Array]:
    """The same with every row at the mean leverage, which needs no pass over the rows."""
    free = 1 - shrink.sum(axis=0) / (len(B) - 1)
    explained = (along**2).sum(axis=1) @ (shrink * (2 - shrink))
    return free[None], ((B**2).sum() - explained) / free**2
