"""missForest (Stekhoven and Bühlmann 2012), on scikit-learn's extremely randomised trees."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from comimp_nb.impute.base import Array
from comimp_nb.impute.chained import ChainedImputer, Regression
from comimp_nb.impute.settings import check_settings

LEAF_ROWS = 3
# Every forest of every round is kept for new rows, so on tall tables the leaves grow.
MOST_LEAVES = 500
MOST_CANDIDATES = 50
# Past this many gappy columns, those with the same gaps begin to share their trees.
MOST_FORESTS = 30


class ForestImputer(ChainedImputer):
    """Fill each column with a forest on the others, in rounds.

    The fitted imputer keeps no rows, but each leaf holds the mean of as few as three.

    Parameters
    ----------
    n_estimators : int, default=30
        Trees per forest.
    max_iter : int, default=2
        The rounds to run.
    sample_posterior : bool, default=True
        Whether to add residual noise to the fills while learning, which keeps the chain stable.
        The final fills have none. The original missForest has False.
    skip_complete : bool or None, default=None
        Whether to skip columns without gaps; a later gap in one then gets its mean. None skips
        them if there are more than 30.
    max_rows : int, default=5_000
        A taller table is sampled, so that each column is observed about this many times.
    random_state : int, RandomState or None, default=0
        Seeds the sample and the trees.
    """

    _most_outputs = 8

    def __init__(
        self,
        n_estimators: int = 30,
        max_iter: int = 2,
        sample_posterior: bool = True,
        skip_complete: bool | None = None,
        max_rows: int = 5_000,
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_iter = max_iter
        self.sample_posterior = sample_posterior
        self.skip_complete = skip_complete
        self.max_rows = max_rows
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        check_settings(self, counts=["n_estimators"])

    def _regression(self, X: Array, Y: Array, seed: int) -> Regression:
        forest = ExtraTreesRegressor(
            self.n_estimators,
            max_features=min(_candidates(len(self.mean_)), X.shape[1]),
            min_samples_leaf=max(LEAF_ROWS, len(X) // MOST_LEAVES),
            random_state=seed,
        )
        return forest.fit(X, Y if Y.shape[1] > 1 else Y[:, 0])

    def _most_targets(self, gappy_columns: int) -> int:
        return max(-(-gappy_columns // MOST_FORESTS), 1)

    def _model_seconds(self, rows: int, predictors: int, outputs: int) -> float:
        splits = min(rows, self.max_rows) * _candidates(predictors) * (5e-8 + 4e-9 * outputs)
        return self.n_estimators * (7e-4 + splits + 3e-8 * rows)

    def _model_bytes(self, rows: int, predictors: int, outputs: int) -> float:
        leaves = min(rows / LEAF_ROWS, MOST_LEAVES)
        return self.n_estimators * (2_000 + leaves * (90 + 10 * outputs))


def _candidates(columns: int) -> int:
    """How many columns a split may choose from."""
    return max(min(columns // 2, MOST_CANDIDATES), int(np.sqrt(columns)), 1)
