"""Verdicts, pooled models, transfer learning and multiple imputation."""

from comimp_nb.learn.estimators import PooledClassifier, PooledRegressor, Transfer
from comimp_nb.learn.evaluation import Evaluation
from comimp_nb.learn.rubin import pool

__all__ = ["Evaluation", "PooledClassifier", "PooledRegressor", "Transfer", "pool"]
