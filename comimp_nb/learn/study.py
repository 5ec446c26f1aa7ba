"""The stacked sources as plain arrays, and their division into folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from comimp_nb.errors import ComImpError, listed
from comimp_nb.impute.rows import Array, spread

ENOUGH_ROWS = 2_000  # of each source, for its means and slopes


@dataclass(frozen=True)
class Study:
    """Everything that training and scoring need to know about the rows."""

    values: Array  #: rows x features, encoded, with NaN for gaps
    source: Array  #: each row's source, as a position in `names`
    names: tuple[Any, ...]
    y: Array  #: numbers, or positions in `classes`
    classes: Array | None
    weights: Array  #: zero for a row that is never trained on or scored
    groups: Array  #: rows with the same number share a fold

    @cached_property
    def labelled(self) -> Array:
        return self.weights > 0

    @cached_property
    def members(self) -> list[Array]:
        """Each source's labelled rows."""
        return [np.flatnonzero(self.labelled & (self.source == s)) for s in range(len(self.names))]

    @cached_property
    def taught(self) -> list[int]:
        """The sources that have labelled rows."""
        return [s for s, rows in enumerate(self.members) if len(rows)]

    @cached_property
    def observed(self) -> Array:
        """Sources x features: the share of cells that are observed."""
        seen = ~np.isnan(self.values)
        each = (seen[self.source == s] for s in range(len(self.names)))
        return np.array([cells.sum(axis=0) / max(len(cells), 1) for cells in each])

    @property
    def outputs(self) -> int:
        """The width of a matrix of predictions."""
        return 1 if self.classes is None else len(self.classes)

    def training_weights(self, rows: Array) -> Array:
        """Weights with mean 1, so that their scale cannot change one model's penalty and not
        another's. A lone source has no other model, and keeps its weights as given."""
        weights = self.weights[rows]
        return weights / weights.mean() if len(self.names) > 1 else weights

    def take(self, rows: Array) -> Array:
        """A copy of these rows' values, stored by column, as the fills work quickest."""
        return self.values.T.take(rows, axis=1).T

    def outcome(self, rows: Array) -> Array:
        """The target in the shape of predictions: numbers, or an indicator for each class."""
        return self.y[rows, None] if self.classes is None else np.eye(self.outputs)[self.y[rows]]

    def some_of_each(self, rows: Array) -> Array:
        """These rows, in order, thinned out in the sources that have more than enough."""
        if len(rows) <= ENOUGH_ROWS:
            return rows
        source = self.source[rows]
        each = (rows[source == s] for s in np.flatnonzero(np.bincount(source)))
        return np.sort(np.concatenate([own[spread(len(own), ENOUGH_ROWS)] for own in each]))

    def people(self, rows: Array) -> int:
        """How many independent units some rows hold."""
        return int(np.count_nonzero(np.bincount(self.groups[rows])))

    def folds(self, count: int, rng: np.random.Generator) -> Array:
        """Each row's fold. Groups stay whole; each source and class is spread evenly."""
        size = np.bincount(self.source[self.labelled], minlength=len(self.names))
        # A group that spans sources is dealt with the smallest, which most needs an even spread.
        rank = np.argsort(np.argsort(size, kind="stable"))[self.source]
        label = 0 if self.classes is None else self.y
        last = len(self.names) * self.outputs
        stratum = np.full(self.groups.max() + 1, last)
        np.minimum.at(
            stratum, self.groups, np.where(self.labelled, rank * self.outputs + label, last)
        )
        order = np.lexsort((rng.permutation(len(stratum)), -np.bincount(self.groups), stratum))
        fold = np.empty(len(order), int)
        fold[order] = np.arange(len(order)) % count
        return fold[self.groups]


def make_study(
    values: Array,
    source: pd.Categorical,
    target: pd.Series,
    classify: bool,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Study:
    """Encode the target, weights and groups. A row without a target gets weight zero."""
    known = target.notna().to_numpy()
    if not known.any():
        raise ComImpError("No row has a value for the target, so there is nothing to learn.")
    weights = np.ones(len(known)) if weights is None else _checked_weights(weights, known)
    codes, classes = _class_codes(target[known]) if classify else (_numbers(target[known]), None)
    if classes is not None and len(classes) == 1:
        raise ComImpError(f"The target has one value, {listed(classes)}: one class is too few.")
    y = np.zeros(len(known), codes.dtype)
    y[known] = codes
    return Study(
        values=values,
        source=source.codes.astype(int),
        names=tuple(source.categories),
        y=y,
        classes=classes,
        weights=np.where(known, weights, 0.0),
        groups=_copies(values, y) if groups is None else _group_numbers(groups),
    )


def _class_codes(target: pd.Series) -> tuple[Array, Array]:
    codes, found = pd.factorize(target)
    labels = found.tolist()
    mixed = len({isinstance(label, str) for label in labels}) > 1
    order = sorted(range(len(labels)), key=lambda k: str(labels[k]) if mixed else labels[k])
    plain = not any(isinstance(label, str) for label in labels)
    classes = np.array([labels[k] for k in order], dtype=None if plain else object)
    return np.argsort(order)[codes], classes


def _numbers(target: pd.Series) -> Array:
    try:
        numbers = target.to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        raise ComImpError(
            f"A regressor needs a numeric target, but it holds {listed(target.unique())}. "
            "Use a classifier."
        ) from error
    if np.isinf(numbers).any():
        raise ComImpError("The target holds infinity. Make those cells gaps, or drop their rows.")
    return numbers


def _checked_weights(weights: ArrayLike, known: Array) -> Array:
    weights = np.asarray(weights, dtype=float)
    if weights.shape != known.shape:
        raise ComImpError(f"Got weights of shape {weights.shape} for {len(known):,} rows.")
    bad = known & ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise ComImpError(
            f"Weights must be finite and not negative; found {listed(np.unique(weights[bad]))}."
        )
    if not weights[known].any():
        raise ComImpError("Every weight is zero. Give some rows a weight above zero.")
    return weights


def _copies(values: Array, y: Array) -> Array:
    """Number the rows so that exact copies match, unless rows are so plain that most coincide."""
    mix = np.random.default_rng(0).random(values.shape[1])
    keys = np.einsum("ij,j->i", np.nan_to_num(values, nan=np.pi), mix) + 1j * y
    numbers, distinct = pd.factorize(keys)
    return numbers if 4 * len(distinct) > len(y) else np.arange(len(y))


def _group_numbers(groups: ArrayLike) -> Array:
    """Number the groups from zero; a row without one is a group of its own."""
    codes = pd.factorize(np.asarray(groups))[0]
    alone = codes < 0
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes
