"""Rubin's rules: one estimate and interval from an analysis repeated on each imputed table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from comimp_nb.errors import ComImpError, counted, listed
from comimp_nb.impute.base import Array

_USAGE = (
    "Give pool() a list of fitted statsmodels results, a list of (estimates, variances) pairs, "
    "or the estimates and the variances as two lists."
)


def pool(
    results: Iterable[Any],
    variances: Iterable[Any] | None = None,
    *,
    df: float | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Combine the analyses of `merged.draws(m)` by Rubin's rules.

    `results` holds, for each draw, a fitted statsmodels result, an `(estimates, variances)` pair,
    or just the estimates when `variances` is given. Variances are squared standard errors, or a
    covariance matrix. `df` is the degrees of freedom that complete data would have; it is read
    from statsmodels results, and is otherwise infinite.

    Returns a row for each term: `estimate`, `se`, `low`, `high`, `p`, Barnard and Rubin's `df`,
    the fraction of missing information `fmi`, `within_variance` and `between_variance`.
    """
    if not 0 < level < 1:
        raise ComImpError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
    if df is not None and not df > 0:
        raise ComImpError(f"df must be above zero; got {df!r}.")
    analyses = _analyses(results, variances)
    terms, estimates, spreads = _aligned([_read(analysis) for analysis in analyses])
    complete_df = min(map(_complete_df, analyses)) if df is None else df

    m = len(analyses)
    estimate = estimates.mean(axis=0)
    within = spreads.mean(axis=0)
    between = estimates.var(axis=0, ddof=1)
    added = (1 + 1 / m) * between
    se = np.sqrt(within + added)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = np.where(added > 0, added / (within + added), 0.0)
        freedom = _barnard_rubin(share, m, complete_df)
        distance = -np.abs(estimate / se)
    normal = np.isinf(freedom)
    reach = se * np.where(normal, ndtri((1 + level) / 2), stdtrit(freedom, (1 + level) / 2))
    columns = {
        "estimate": estimate,
        "se": se,
        "low": estimate - reach,
        "high": estimate + reach,
        "p": 2 * np.where(normal, ndtr(distance), stdtr(freedom, distance)),
        "df": freedom,
        "fmi": share + (1 - share) * 2 / (freedom + 3),
        "within_variance": within,
        "between_variance": between,
    }
    return pd.DataFrame(columns, index=terms.rename("term"))


def _barnard_rubin(share: Array, m: int, complete_df: float) -> Array:
    """Degrees of freedom, given the share of the variance that is due to the gaps."""
    large_sample = (m - 1) / share**2
    if np.isinf(complete_df):
        return large_sample
    observed = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
    return 1 / (1 / large_sample + 1 / observed)


def _analyses(results: Iterable[Any], variances: Iterable[Any] | None) -> list[Any]:
    analyses = _per_draw(results)
    if variances is not None:
        spreads = _per_draw(variances)
        if len(spreads) != len(analyses):
            raise ComImpError(
                f"Got {counted(len(analyses), 'estimate')} and "
                f"{counted(len(spreads), 'variance')}. Give one of each for every draw."
            )
        analyses = list(zip(analyses, spreads, strict=True))
    if len(analyses) < 2:
        raise ComImpError(
            f"Pooling needs the results of at least 2 draws; got {len(analyses)}. "
            "Analyse each table of merged.draws(20)."
        )
    return analyses


def _per_draw(items: Iterable[Any]) -> list[Any]:
    if isinstance(items, pd.DataFrame):
        return [row for _, row in items.iterrows()]
    if not isinstance(items, Iterable):
        raise ComImpError(f"Cannot pool a single {type(items).__name__}. {_USAGE}")
    return list(items)


def _complete_df(analysis: Any) -> float:
    residual = getattr(analysis, "df_resid", None)
    return float(residual) if residual is not None and residual > 0 else np.inf


def _read(analysis: Any) -> tuple[pd.Series, pd.Series]:
    """One draw's estimates and variances, by term."""
    if hasattr(analysis, "params") and hasattr(analysis, "bse"):
        return _by_term(analysis.params), _by_term(analysis.bse) ** 2
    if not isinstance(analysis, tuple | list) or len(analysis) != 2:
        raise ComImpError(f"Cannot pool results of type {type(analysis).__name__}. {_USAGE}")
    estimates, given = _by_term(analysis[0]), analysis[1]
    if np.shape(given) == (len(estimates),) * 2:
        given = pd.Series(np.diag(given), index=getattr(given, "index", None))
    variances = _by_term(given)
    if len(variances) != len(estimates):
        raise ComImpError(
            f"A draw has {counted(len(estimates), 'estimate')} but "
            f"{counted(len(variances), 'variance')}. Give one variance for each estimate."
        )
    if isinstance(variances.index, pd.RangeIndex):
        variances.index = estimates.index
    elif isinstance(estimates.index, pd.RangeIndex):
        estimates.index = variances.index
    return estimates, variances


def _by_term(numbers: Any) -> pd.Series:
    if isinstance(numbers, pd.DataFrame):  # a multinomial model: a column for each outcome
        numbers = numbers.set_axis(range(numbers.shape[1]), axis=1).stack()
        numbers.index = numbers.index.to_flat_index()
    try:
        named = isinstance(numbers, pd.Series | dict)
        return pd.Series(numbers if named else np.ravel(numbers), dtype=float)
    except (TypeError, ValueError) as error:
        raise ComImpError(f"Estimates and variances must be numbers. {_USAGE}") from error


def _aligned(draws: list[tuple[pd.Series, pd.Series]]) -> tuple[pd.Index, Array, Array]:
    """The terms, and draws x terms arrays of estimates and variances, matched by name."""
    terms = draws[0][0].index
    for number, pair in enumerate(draws, 1):
        for numbers in pair:
            if len(odd := terms.symmetric_difference(numbers.index, sort=False)):
                raise ComImpError(
                    f"Draws 1 and {number} do not have the same terms: {listed(odd)}. "
                    "Fit the same model to every draw."
                )
    estimates = np.array([pair[0].reindex(terms) for pair in draws])
    variances = np.array([pair[1].reindex(terms) for pair in draws])
    unusable = ~np.isfinite(estimates) | ~np.isfinite(variances) | (variances < 0)
    if unusable.any():
        raise ComImpError(
            f"Draw {unusable.any(axis=1).argmax() + 1} has a missing, infinite or negative "
            f"variance or estimate for {listed(terms[unusable.any(axis=0)])}. Check that the "
            "model converged, and that rows without the target were left out."
        )
    return terms, estimates, variances
