"""PCA imputation (PCAI): impute the gappy columns beside the components of the complete ones."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from comimp_nb.impute import KNNImputer
from comimp_nb.impute.base import moments
from comimp_nb.impute.rows import Array, ArrayRows, Rows
from comimp_nb.merge.components import Components, expanded_names
from comimp_nb.merge.estimator import ComImp
from comimp_nb.merge.filler import Filler, announce
from comimp_nb.merge.onehot import likeliest, one_hot, owners
from comimp_nb.reduce import Form, Projection, check_form, check_keep


class PCAI(ComImp):
    """Speed up any imputer on a table with many complete columns.

    The complete columns are standardised and reduced by PCA. The others are standardised and
    imputed beside those components. The result has the original columns, in their types.

    With no complete column, this is direct imputation: `ComImp(name)` for a name, and for an
    estimator that estimator's own fills. In a new row, a gap in a column that was complete is
    estimated from the components.

    Parameters
    ----------
    imputer : str or scikit-learn imputer, default="auto"
        "auto", "gaussian", "mean", "soft", "knn", "mice", "forest" or "gain".
    reduce : float or int, default=0.95
        The share of the complete columns' variance to keep, or the number of components.
    form : 1, 2 or "auto", default="auto"
        Form 1 decomposes the covariance matrix and form 2 the data; the components are the
        same. "auto" takes form 2 when there are more complete columns than rows.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    imputer_ : the fitted imputer
    n_components_ : int
    loadings_ : DataFrame
        Each component's weights on the standardised complete columns.
    explained_variance_ratio_ : Series
    """

    def __init__(
        self,
        imputer: Any = "auto",
        reduce: float = 0.95,
        form: Form = "auto",
        random_state: Any = 0,
    ) -> None:
        self.imputer = imputer
        self.reduce = reduce
        self.form = form
        self.random_state = random_state

    def partitions(self, X: ArrayLike) -> tuple[Array, Array]:
        """The components of the complete columns, and the other columns filled and standardised.

        Categories come as indicator columns.
        """
        check_is_fitted(self)
        values = self._encoded(self.codec_, self._frame(X, reset=False))
        filler = self._beside()
        scores = filler.scores(one_hot(values, filler.levels))
        filler.fill(values)
        return scores, filler.others(one_hot(values, filler.levels))

    @property
    def n_components_(self) -> int:
        return len(self._beside().projection.loadings)

    def _filler(self) -> Filler:
        return _Beside(self.imputer, self.reduce, self.form, self.random_state)

    def _beside(self) -> "_Beside":
        check_is_fitted(self)
        assert isinstance(self.filler_, _Beside)
        return self.filler_

    def _components(self) -> Components:
        filler = self._beside()
        names = [f"pc{number + 1}" for number in range(self.n_components_)]
        columns = expanded_names(self.codec_)[filler.complete]
        return Components(
            pd.DataFrame(filler.projection.loadings, names, columns),
            pd.Series(filler.projection.explained_variance_ratio, names),
        )


class _Beside(Filler):
    """Algorithm 1 of the PCAI paper, on a `Codec`'s matrix."""

    def __init__(self, imputer: Any, keep: Any, form: Form, seed: Any) -> None:
        super().__init__(imputer, seed=seed)
        check_keep(keep)
        check_form(form)
        self.keep, self.form = keep, form
        self.named = isinstance(imputer, str)

    def _learn(self, rows: Rows) -> None:
        expanded, owner = rows.whole(), owners(self.levels)
        self.complete = ~np.isnan(expanded).any(axis=0)
        self.projection = Projection.fit(
            expanded[:, self.complete], self.keep, self.form, owner[self.complete]
        )
        self.mean, self.scale = moments(expanded[:, ~self.complete])
        reduces = len(self.projection.loadings) > 0
        self.scaled = reduces or (self.named and self.imputer.scaling is not None)
        if reduces and isinstance(self.imputer, KNNImputer):
            # Standardising the components would give the weakest as much say as the first.
            self.imputer.set_params(standardise=False)
        if not self.complete.all():
            rows = ArrayRows(self._table(expanded))
            announce(self.imputer, rows)
            self.imputer.learn_rows(rows)

    def scores(self, expanded: Array) -> Array:
        return self.projection.scores(expanded[:, self.complete])

    def others(self, expanded: Array) -> Array:
        return (expanded[:, ~self.complete] - self.mean) / self.scale

    def fill(self, values: Array) -> None:
        gaps = np.isnan(values)
        expanded = one_hot(values, self.levels)
        filled = expanded.copy(order="K")
        if not self.complete.all():
            table = self._table(expanded)
            self.imputer.fill(table)
            others = table[:, len(self.projection.loadings) :]
            filled[:, ~self.complete] = others * self.scale + self.mean if self.scaled else others
        late = np.ix_(np.isnan(filled).any(axis=1), self.complete)
        filled[late] = self.projection.complete(filled[late])
        np.copyto(values, likeliest(filled, self.levels), where=gaps)
        self.domain.enforce(values, gaps & (self.named or self.domain.whole))

    def _table(self, expanded: Array) -> Array:
        others = self.others(expanded) if self.scaled else expanded[:, ~self.complete]
        return np.hstack([self.scores(expanded), others])
