"""Any scikit-learn imputer, held to the contract of ours."""

from typing import Any

import numpy as np
from sklearn.base import clone

from comimp_nb.errors import ComImpError
from comimp_nb.impute.base import BaseImputer
from comimp_nb.impute.rows import Array


class ForeignImputer(BaseImputer):
    """Take only the fills from `imputer`, and keep the empty columns that it would drop."""

    def __init__(self, imputer: Any) -> None:
        self.imputer = imputer

    def learn(self, X: Array) -> None:
        self.seen_ = ~np.isnan(X).all(axis=0)
        self.imputer_ = clone(self.imputer)
        if self.seen_.any():
            self.imputer_.fit(X[:, self.seen_])

    def fill(self, X: Array) -> None:
        X[:, ~self.seen_] = np.nan_to_num(X[:, ~self.seen_])
        gaps = np.isnan(X)
        rows = gaps.any(axis=1)
        if not rows.any():
            return
        cells = np.ix_(rows, self.seen_)
        # Indicator columns, if the imputer adds any, come last.
        fills = np.asarray(self.imputer_.transform(X[cells]), dtype=float)[:, : self.seen_.sum()]
        if fills.shape != gaps[cells].shape or not np.isfinite(fills[gaps[cells]]).all():
            raise ComImpError(
                f"{type(self.imputer).__name__} did not fill every gap. Pass an imputer that "
                "returns all of its columns, complete, or use 'auto'."
            )
        X[cells] = np.where(gaps[cells], fills, X[cells])
