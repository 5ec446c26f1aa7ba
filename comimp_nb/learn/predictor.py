"""A fitted model that takes raw rows, as a source's own files have them."""

import re
import warnings
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from comimp_nb.errors import ComImpError, ComImpWarning, listed, unknown
from comimp_nb.impute.base import Array
from comimp_nb.learn.pooled import Pooled
from comimp_nb.learn.stacked import per_row
from comimp_nb.learn.transfer import Tuned
from comimp_nb.merge.encoder import Encoder


class Predictor:
    """What `Merged.fit` returns. It holds the recipe and the models, but not the table.

    `source` says whose names, units and codes the rows use, and whose model predicts them; it may
    be one name for each row. Without it, the rows use the combined names, and come from a new
    source unless they have the merged table's source column.
    """

    def __init__(self, encoder: Encoder, classes: Array | None, model: Pooled | Tuned) -> None:
        self._encoder, self._model = encoder, model
        if classes is not None:
            self.classes_ = classes
        if isinstance(model, Pooled):
            self.weights_ = model.table

    def predict(self, rows: Any, source: Any = None) -> Array:
        """The likeliest class of each row, or its number."""
        predicted = self._predicted(rows, source)
        if hasattr(self, "classes_"):
            return self.classes_[predicted.argmax(axis=1)]
        return predicted[:, 0]

    def predict_proba(self, rows: Any, source: Any = None) -> Array:
        """The probability of each of `classes_`."""
        if not hasattr(self, "classes_"):
            raise ComImpError("This model predicts numbers, not classes. Use predict().")
        return self._predicted(rows, source)

    def _predicted(self, rows: Any, source: Any) -> Array:
        if np.ndim(source):
            return self._predicted_by_row(rows, source)
        encoder, column = self._encoder, self._encoder.plan.source_column
        if source is None and isinstance(rows, pd.DataFrame) and column in rows.columns:
            values, _ = encoder.encode_raw(rows.drop(columns=column), None)
            codes = pd.Index(encoder.sources).get_indexer(np.asarray(rows[column], dtype=object))
            encoder.apply_fixed_fills(values, codes)
        else:
            known = self._known(source)
            values, _ = encoder.encode_raw(rows, known)
            codes = encoder.codes(known, len(values))
        return self._model.predict(values, codes)

    def _predicted_by_row(self, rows: Any, source: Any) -> Array:
        if not isinstance(rows, pd.DataFrame):
            raise ComImpError("With a source for each row, the rows must be a DataFrame.")
        codes, names = pd.factorize(per_row(source, len(rows)))
        predicted = np.empty((len(rows), self._model.outputs))
        for code in np.unique(codes):
            mine = codes == code
            # In a stack of raw tables, each source's rows are empty in the others' columns.
            own = rows[mine].dropna(axis=1, how="all")
            predicted[mine] = self._predicted(own, names[code] if code >= 0 else None)
        return predicted

    def _known(self, source: Any) -> str | None:
        """A source's name; None for a new one. A slip of the keys is not a new source."""
        sources = self._encoder.sources
        if source is None or str(source) in sources:
            return None if source is None else str(source)
        name = str(source).casefold()
        alike = [s.casefold() for s in sources if _numbering(s) == _numbering(name)]
        if get_close_matches(name, alike, cutoff=0.7):
            raise ComImpError(f"{unknown('source', source, sources)} For a new one, pass None.")
        warnings.warn(
            f"{source!r} is not one of the sources {listed(sources)}. It is taken for a new one "
            "that uses the combined names and units.",
            ComImpWarning,
            stacklevel=4,
        )
        return None

    def __repr__(self) -> str:
        title = f"Predictor of {self._encoder.plan.recipe.target!r}"
        if not hasattr(self, "weights_"):
            return f"{title}, fine-tuned for {listed(self._encoder.sources)}"
        return f"{title}, with these weights:\n{self.weights_.round(2).to_string()}"


def _numbering(name: str) -> list[str]:
    """The digits and lone letters that tell site 3 from site 4, and site_a from site_b."""
    return re.findall(r"\d+|(?<![a-z])[a-z]$", name.casefold())
