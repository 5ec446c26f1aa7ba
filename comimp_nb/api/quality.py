"""How far the fills of a merge can be trusted: recovery, comparisons, intervals and drivers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from comimp_nb.api.working import working_on
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.impute import IMPUTERS, GaussianImputer, make_imputer
from comimp_nb.impute.groups import workload
from comimp_nb.impute.rows import Array
from comimp_nb.merge.components import expanded_names
from comimp_nb.merge.onehot import owners
from comimp_nb.merge.trial import Hiding, sample_rows
from comimp_nb.progress import steps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from comimp_nb.api.merged import Merged

_FEWEST_HIDDEN = 5
_PATIENCE = 60  # seconds that an imputer may be expected to take in a default comparison


class Intervals(NamedTuple):
    """Bounds on each cell. For an observed cell both are its value."""

    low: pd.DataFrame
    high: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Comparison:
    """A `table` of imputers, best first.

    `error` is the root mean squared error of numbers in standard deviations, `accuracy` the share
    of levels that are right, and `seconds` the time on the rows that were tried.
    """

    table: pd.DataFrame
    skipped: tuple[str, ...] = ()

    def plot(self) -> "Figure":
        """Error against time."""
        from comimp_nb.report.comparison import comparison_plot

        return comparison_plot(self.table)

    def __repr__(self) -> str:
        slow = f"\nLeft out as too slow here: {', '.join(self.skipped)}." if self.skipped else ""
        return f"{self.table.dropna(axis=1, how='all').round(3)}{slow}"


def recovery(merged: "Merged") -> pd.DataFrame:
    """A row for each source and column with fills."""
    with _hiding(merged) as hiding:
        trial = hiding.trial(merged.model.imputer)
    sources, columns = (_fill_counts(merged) > 0).nonzero()
    cells = sources, columns
    enough = (trial.hidden[cells] >= _FEWEST_HIDDEN) & (trial.baseline[cells] > 0)
    return pd.DataFrame(
        {
            "source": np.array(merged.encoder.sources)[sources],
            "column": merged.model.codec_out_.names[columns],
            "metric": np.where(merged.model.codec_out_.levels[columns], "errors avoided", "R2"),
            "score": 1 - trial.loss[cells] / np.where(enough, trial.baseline[cells], np.nan),
            "rows": trial.hidden[cells].astype(int),
        }
    )


def compare(merged: "Merged", imputers: Iterable[Any] | None) -> Comparison:
    """Try each imputer on the same hidden cells."""
    counts = _fill_counts(merged)
    if not counts.any():
        raise ComImpError("No cell was filled, so there are no gap patterns to compare on.")
    with _hiding(merged) as hiding:
        return _compared(hiding, imputers, counts)


def _compared(hiding: Hiding, imputers: Iterable[Any] | None, counts: Array) -> Comparison:
    levels, skipped = hiding.levels, []
    if imputers is None:
        size = len(hiding.values), *workload(np.isnan(hiding.values)[:, owners(levels)])
        skipped = [name for name in IMPUTERS if make_imputer(name).seconds(*size) > _PATIENCE]
        imputers = [name for name in IMPUTERS if name not in skipped]
    chosen = [imputers] if isinstance(imputers, str) else list(imputers)
    for imputer in chosen:
        make_imputer(imputer)

    rows = {}
    for imputer in steps(chosen, "Comparing imputers"):
        trial = hiding.trial(imputer)
        if not trial.hidden.any():
            raise ComImpError("There are too few known cells to hide. Compare on more rows.")
        # Each source and column counts as much as it has real gaps.
        weights = np.where(trial.hidden > 0, counts, 0)
        loss = weights * trial.loss / np.maximum(trial.hidden, 1)
        numbers, wrong = (
            loss[:, kind].sum() / (weights[:, kind].sum() or np.nan)
            for kind in (levels == 0, levels > 0)
        )
        rows[str(imputer)] = np.sqrt(numbers), 1 - wrong, trial.seconds
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["error", "accuracy", "seconds"])
    table = table.rename_axis("imputer").sort_values(["error", "accuracy"], ascending=[True, False])
    return Comparison(table, tuple(skipped))


def intervals(merged: "Merged", level: float) -> Intervals:
    """Intervals around the fills, cut to each column's observed range.

    The model gives each cell's width. Real errors are seldom Gaussian, so all widths are then
    scaled until they cover `level` of the known cells that a trial hides.
    """
    if not 0 < level < 1:
        raise ComImpError(f"level must be between 0 and 1, such as 0.9, not {level!r}.")
    _gaussian(merged, "Intervals")
    codec, filler = merged.model.codec_out_, merged.model.filler_
    domain, numbers = filler.domain, codec.levels == 0
    with _hiding(merged) as hiding:
        surprises = hiding.surprises(merged.model.imputer)
    if len(surprises) * (1 - level) >= _FEWEST_HIDDEN:
        width = np.quantile(surprises, level)
    else:
        width = NormalDist().inv_cdf((1 + level) / 2)
    values = merged.unfilled()
    gaps, half = np.isnan(values), width * filler.conditional_sd(values)
    merged.encoder.fill(merged.model, values, merged.codes)
    bounds = []
    for bound in (values - half, values + half):
        domain.enforce(bound, gaps)
        bound[np.isnan(values)] = np.nan
        bounds.append(pd.DataFrame(bound[:, numbers], columns=codec.names[numbers], copy=False))
    return Intervals(*bounds)


def drivers(merged: "Merged", column: str, source: str | None, row: int | None) -> pd.Series:
    """The standardised slopes of one column's fill on what its rows have."""
    imputer, codec = _gaussian(merged, "Drivers"), merged.model.codec_out_
    if column not in codec.names:
        raise unknown("feature", column, codec.names)
    position = codec.names.get_loc(column)
    if source is not None and source not in merged.encoder.sources:
        raise unknown("source", source, merged.encoder.sources)
    filled = merged.filled[column].to_numpy()
    if row is not None:
        filled = filled & (np.arange(len(filled)) == row)
    elif source is not None:
        filled = filled & (merged.codes == merged.encoder.sources.index(source))
    if not filled.any():
        raise ComImpError(f"No cell of {column!r} was filled there. See `filled` for where.")
    owner = owners(codec.levels)
    seen = ~np.isnan(merged.unfilled(np.flatnonzero(filled)[:1000]))
    observed = (seen.mean(axis=0) >= 0.5)[owner] & (owner != position)
    slopes = [imputer.coefficients(j, observed) for j in np.flatnonzero(owner == position).tolist()]
    # Among several levels a direction has no meaning, only a strength.
    weights = slopes[0] if len(slopes) == 1 else np.sqrt(np.mean(np.square(slopes), axis=0))
    found = pd.Series(weights, expanded_names(codec), name=column)[observed]
    return found.sort_values(key=abs, ascending=False)


def _gaussian(merged: "Merged", what: str) -> GaussianImputer:
    if not isinstance(merged.model.imputer_, GaussianImputer):
        raise ComImpError(
            f"{what} come from the Gaussian model, but this table was filled with "
            f"{merged.recipe.imputer!r}. Combine with imputer='auto' or 'gaussian'."
        )
    return merged.model.imputer_


def _fill_counts(merged: "Merged") -> Array:
    """Filled cells, as sources x columns."""
    filled = merged.filled.to_numpy()
    return np.array([filled[start:stop].sum(axis=0) for start, stop in pairwise(merged.edges)])


@contextmanager
def _hiding(merged: "Merged") -> Iterator[Hiding]:
    """A sample of the rows to run trials on."""
    codec, seed = merged.model.codec_out_, merged.recipe.seed
    rows = sample_rows(merged.codes, len(codec.names), seed)
    with working_on(len(rows) * len(codec.names)):
        yield Hiding(merged.unfilled(rows), codec.levels, codec.whole, merged.codes[rows], seed)
