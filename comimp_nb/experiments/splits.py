"""Cut a complete table into sources that lack columns, and into training and test rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn.preprocessing import StandardScaler

from comimp_nb.datasets.papers import Data
from comimp_nb.errors import ComImpError
from comimp_nb.experiments.repeats import Score
from comimp_nb.impute.base import Array

Metric = Callable[[Array, Array], float]


@dataclass(frozen=True, eq=False)
class Split:
    """Stacked rows with NaN where a source lacks a column. Sources are numbered from 0."""

    X: Array
    y: Array
    source: Array
    test: Array
    #: Sources by columns: whether the source has the column.
    held: Array
    groups: Array | None = None

    @classmethod
    def lacking(
        cls, data: Data, source: Array, test: Array, lacks: Sequence[Iterable[int]]
    ) -> Self:
        """Take from each source the columns that `lacks` numbers for it."""
        held = np.ones((len(lacks), data.X.shape[1]), dtype=bool)
        for number, columns in enumerate(map(list, lacks)):
            if len(columns) >= held.shape[1]:
                raise ComImpError(
                    f"D{number + 1} cannot lack {len(columns):,} columns: the table has only "
                    f"{held.shape[1]:,}."
                )
            held[number, columns] = False
        return cls(np.where(held[source], data.X, np.nan), data.y, source, test, held, data.groups)

    @property
    def train(self) -> Array:
        return ~self.test

    def own(self, source: int) -> Self:
        """One source's rows and columns."""
        rows, columns = self.source == source, self.held[source]
        X, held = self.X[np.ix_(rows, columns)], self.held[:, columns]
        return type(self)(X, self.y[rows], self.source[rows], self.test[rows], held)

    def with_gaps(self, rate: float, rng: np.random.Generator) -> Self:
        """Hide cells drawn with replacement, so that a share `1 - exp(-rate)` goes."""
        X = self.X.copy()
        cells = np.flatnonzero(~np.isnan(X))
        X.flat[rng.choice(cells, round(rate * len(cells)))] = np.nan
        return replace(self, X=X)

    def scores(self, method: str, predicted: Array, metric: Metric) -> list[Score]:
        """Score predictions of the test rows within each source."""
        y, source = self.y[self.test], self.source[self.test]
        return [
            {
                "source": f"D{number + 1}",
                "method": method,
                "value": metric(y[source == number], predicted[source == number]),
            }
            for number in np.unique(source)
        ]


def cut(
    data: Data,
    rng: np.random.Generator,
    shares: Sequence[float],
    lacks: Sequence[Iterable[int]],
    test: float = 0.5,
    exact: bool = True,
) -> Split:
    """Deal the rows to sources by `shares`, and a share `test` of each source to its test set.

    With `exact=False` each row draws its part independently, so the sizes vary. Rows of one group
    stay together.
    """
    labels = np.arange(len(data.X)) if data.groups is None else data.groups
    units, unit = np.unique(labels, return_inverse=True)
    count = len(units)
    if exact:
        part = np.repeat(np.arange(2 * len(shares)), _sizes(count, shares, test))
        part = part[rng.permutation(count)][unit]
    else:
        edges = np.cumsum(np.outer(shares, [1 - test, test]))
        part = np.searchsorted(edges[:-1], rng.random(count)[unit], side="right")
    return Split.lacking(data, part // 2, part % 2 == 1, lacks)


def _sizes(count: int, shares: Sequence[float], test: float) -> Array:
    """Each source's training and test size. As in `train_test_split`, an odd row goes last."""
    sources = np.diff((np.cumsum(shares) * count + 1e-9).astype(int), prepend=0)
    training = (sources * (1 - test) + 1e-9).astype(int)
    return np.column_stack([training, sources - training]).ravel()


def hide(
    data: Data, rng: np.random.Generator, complete: int, rate: float, rows: int = 0
) -> tuple[Array, Data]:
    """Standardise, and hide a share `rate` of the cells after the first `complete` columns.

    Returns the gappy table and the truth, shuffled, and cut to `rows` rows unless that is 0.
    """
    if not (0 <= complete < data.X.shape[1] and 0 < rate < 1):
        raise ComImpError(
            f"Cannot keep {complete:,} of {data.X.shape[1]:,} columns complete and hide {rate} of "
            "the rest. Keep fewer than all, and give a rate between 0 and 1."
        )
    order = rng.permutation(len(data.X))[: rows or None]
    truth = StandardScaler().fit_transform(data.X[order])
    X = truth.copy()
    X[:, complete:][rng.random(X[:, complete:].shape) < rate] = np.nan
    return X, Data(truth, data.y[order])
