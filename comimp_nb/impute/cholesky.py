"""Inverses of positive definite matrices, in a quarter of the arithmetic of a general one."""

import numpy as np
from scipy.linalg import lapack

from comimp_nb.impute.rows import Array


def inverse_root(matrix: Array, ridge: float = 0.0) -> Array:
    """The lower triangle W for which W'W is the inverse of `matrix` plus a ridge."""
    single = matrix.dtype == np.float32
    factor, invert = (lapack.spotrf, lapack.strtri) if single else (lapack.dpotrf, lapack.dtrtri)
    work = matrix.copy()
    work.flat[:: len(work) + 1] += ridge
    lower, _ = factor(work.T, lower=True, overwrite_a=True)
    return invert(lower, lower=True, overwrite_c=True)[0]
