"""The result of `combine`."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from comimp_nb import progress
from comimp_nb.align import Plan
from comimp_nb.api import describe, quality
from comimp_nb.api.working import training_on, working_on
from comimp_nb.atomic import atomic_path
from comimp_nb.findings import Finding
from comimp_nb.impute.rows import Array
from comimp_nb.merge.encoder import Encoder
from comimp_nb.merge.estimator import ComImp
from comimp_nb.recipe import Recipe
from comimp_nb.tables import write

if TYPE_CHECKING:
    from comimp_nb.learn import Evaluation
    from comimp_nb.learn.predictor import Predictor

NOT_TABLES = (".html", ".htm", ".toml")  #: the endings of the report and the recipe


class Merged:
    """One complete table, and the record of how it was made. In a notebook it shows its report.

    Attributes
    ----------
    data : DataFrame
        The source, carried columns, features and target, with rows in the order given.
    X, y, source : DataFrame, Series or None, Series
        The features, the target (never filled) and each row's source.
    filled : DataFrame
        True where a cell of `X` was filled.
    findings : tuple of Finding
        What was done and what to look at, most important first.
    recipe : Recipe
        Every decision, enough to repeat the merge.
    model : ComImp
        The fitted transformer, with the `loadings_` and `explained_variance_ratio_` of `reduce`.
    """

    def __init__(
        self,
        encoder: Encoder,
        model: ComImp,
        others: pd.DataFrame,
        values: Array,
        given: Array,
        inputs: tuple[Path, ...],
    ) -> None:
        """Fill `values`, in place unless they are reduced. `given` marks the sources' own gaps."""
        self.encoder, self.model, self.inputs = encoder, model, inputs
        self.findings: tuple[Finding, ...] = ()
        self.evaluation: Evaluation | None = None
        self._others, self._given = others, given

        reduced = model.filler_.reduced(values)
        self._unreduced = None if reduced is values else values
        untouched = reduced is values and not self.plan.fixed_fills
        self._gaps = given if untouched else np.isnan(reduced)
        unfilled = encoder.fill(model, reduced, self.codes)
        if untouched:
            filled = given.copy(order="K")
        else:
            kept = model.filler_.kept
            filled = np.hstack([given[:, kept], self._gaps[:, len(kept) :]])
        filled[:, unfilled] &= ~np.isnan(reduced[:, unfilled])

        # The public frames are copy-on-write views, so editing one cannot corrupt the others.
        self._X = model.codec_out_.decode(reduced)
        self.X = self._X.copy(deep=False)
        self.data = self.assemble(self._X)
        self.filled = pd.DataFrame(filled, columns=self.X.columns, copy=False)
        self.source = others[self.plan.source_column]
        self.y = None if self.recipe.target is None else others[self.recipe.target]

    @property
    def recipe(self) -> Recipe:
        return self.plan.recipe

    @property
    def plan(self) -> Plan:
        return self.encoder.plan

    @property
    def codes(self) -> Array:
        """Each row's source, as its position among the sources."""
        return self.encoder.codes_of(self._others)

    @property
    def edges(self) -> list[int]:
        """The row at which each source starts, and then the number of rows."""
        starts = np.arange(len(self.encoder.sources) + 1, dtype=self.codes.dtype)
        return np.searchsorted(self.codes, starts).tolist()

    @property
    def features(self) -> pd.DataFrame:
        """The features, lined up and stacked, before any model filled or reduced them."""
        return self.encoder.codec.decode(self.values())

    @property
    def stacked(self) -> pd.DataFrame:
        """The whole table, likewise."""
        return self.assemble(self.features)

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """The share of each source's rows that has each column; NaN where it lacks the column."""
        edges = self.edges
        others = self._others[self.encoder.others].isna().to_numpy()
        names = pd.Index([*self.encoder.codec.names, *self.encoder.others])
        shares = np.empty((len(edges) - 1, len(names)))
        for row, source in enumerate(self.encoder.sources):
            rows = slice(edges[row], edges[row + 1])
            gaps = np.concatenate([self._given[rows].mean(axis=0), others[rows].mean(axis=0)])
            shares[row] = np.where(names.isin(self.plan.holders[source]), 1 - gaps, np.nan)
        return pd.DataFrame(shares, self.encoder.sources, names)[list(self.plan.columns)]

    def transform(self, rows: Any, source: str | None = None) -> pd.DataFrame:
        """Make new raw rows like `X`, with the fitted recipe and imputer.

        `source` says whose names, units and codes the rows use. Differences from the training
        rows, such as a new level, are reported as warnings.
        """
        with progress.shown():
            values, index = self.encoder.encode_raw(rows, source)
            values = self.model.filler_.reduced(values)
            self.encoder.fill(self.model, values, self.encoder.codes(source, len(values)))
        return self.model.codec_out_.decode(values, index)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table (.csv, .tsv, .parquet, .xlsx), the report (.html) or the recipe (.toml).

        The file appears whole or not at all, and never replaces an input.
        """
        suffix = Path(path).suffix.lower()
        if suffix not in NOT_TABLES:
            write(self.data, path, self.inputs)
            return
        with atomic_path(path, self.inputs) as temporary:
            text = self.recipe.to_toml() if suffix == ".toml" else describe.report_html(self)
            temporary.write_text(text, encoding="utf-8")

    def recovery(self) -> pd.DataFrame:
        """How well each source's gaps in each column can be recovered, by hiding known cells.

        `score` is the share of the error of the column's mean (or commonest level) that the fill
        removes: 1 is perfect, 0 is no better, NaN means too few known cells to tell.
        """
        return self._recovery.copy()

    def compare_imputers(self, imputers: Iterable[Any] | None = None) -> "quality.Comparison":
        """Error and time of each imputer on this data, hiding known cells in its gap patterns."""
        return quality.compare(self, imputers)

    def intervals(self, level: float = 0.9) -> "quality.Intervals":
        """`low` and `high` bounds for the numeric columns of `X`, from the Gaussian model."""
        return quality.intervals(self, level)

    def drivers(self, column: str, source: str | None = None, row: int | None = None) -> pd.Series:
        """The observed columns behind the fills of `column`, in one source or in one row.

        Each value is how far the linear fill moves, in standard deviations, per standard
        deviation of that column. The strongest come first.
        """
        return quality.drivers(self, column, source, row)

    def evaluate(
        self,
        model: Any = None,
        metric: str | None = None,
        *,
        folds: int = 5,
        repeats: int = 1,
        pairs: bool = False,
        left_out: bool = False,
        imputer: Any = None,
        seed: int | None = None,
        n_jobs: int | None = None,
    ) -> "Evaluation":
        """Did combining help? Score each source's held-out rows alone, shared and combined.

        Parameters
        ----------
        model : scikit-learn classifier or regressor, optional
            The default is a ridge regression that bends where the data ask for it.
        metric : str, optional
            For classes "brier" (the default), "log_loss", "auc", "accuracy" or
            "balanced_accuracy"; for numbers "mse" (the default), "rmse", "mae" or "r2".
        pairs, left_out : bool
            Also measure what each other source adds, and how each would fare as a new one.
        imputer : str or scikit-learn imputer, optional
            Refitted in each fold. By default the merge's, with "gaussian" standing in for "auto".
        seed : int, optional
            By default the recipe's.
        n_jobs : int, optional
            The joblib workers that run the folds.
        """
        from comimp_nb.api import learning  # slow to import, and a plain merge does without it

        with training_on(*self._given.shape):
            self.evaluation = learning.evaluate(
                self,
                model,
                metric,
                imputer,
                seed,
                folds=folds,
                repeats=repeats,
                pairs=pairs,
                left_out=left_out,
                n_jobs=n_jobs,
            )
        return self.evaluation

    def fit(
        self,
        model: Any = None,
        *,
        folds: int = 5,
        repeats: int = 1,
        seed: int | None = None,
        n_jobs: int | None = None,
    ) -> "Predictor":
        """Train `model` alone and pooled, and blend the results for each source by held-out loss.

        The arguments are those of `evaluate`. A `Transfer` is trained on all rows and fine-tuned
        on each source instead.
        """
        from comimp_nb.api import learning

        with training_on(*self._given.shape):
            return learning.fit(self, model, folds, repeats, seed, n_jobs)

    def draws(
        self, m: int = 20, *, columns: list[str] | None = None, seed: int | None = None
    ) -> list[pd.DataFrame]:
        """`m` tables like `data`, whose gaps are drawn with all their uncertainty, for `pool`.

        The target informs the draws and is never filled. `columns` keeps only those features, which
        is how to draw from a wide table. An integer or boolean target with gaps comes as floats.
        """
        from comimp_nb.api import learning

        with working_on(self._given.size):
            return learning.draws(self, m, columns, seed)

    def assemble(self, X: pd.DataFrame) -> pd.DataFrame:
        """A table like `data`, around other features."""
        return self.encoder.assemble(self._others, X)

    def values(self) -> Array:
        """`features` as a float matrix with gaps."""
        return self.unfilled() if self._unreduced is None else self._unreduced.copy()

    def unfilled(self, rows: Array | slice = slice(None)) -> Array:
        """Rows of `X` as a float matrix, with the gaps that the model filled open again."""
        values = self.model.codec_out_.encode(self._X.iloc[rows])
        np.copyto(values, np.nan, where=self._gaps[rows])
        return values

    @cached_property
    def _recovery(self) -> pd.DataFrame:
        return quality.recovery(self)

    def __repr__(self) -> str:
        return describe.summary(self)

    def _repr_html_(self) -> str:
        return describe.report_fragment(self)
