"""A merge's findings, gathered from each layer."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from comimp_nb.align import inspect
from comimp_nb.errors import counted, listed
from comimp_nb.findings import Finding
from comimp_nb.impute.rows import Array
from comimp_nb.merge.encoder import Encoder
from comimp_nb.merge.estimator import ComImp
from comimp_nb.merge.onehot import owners
from comimp_nb.tables import Table

if TYPE_CHECKING:
    from comimp_nb.api.merged import Merged

_MOST_BLOCKS = 5


def input_findings(
    tables: Mapping[str, Table], encoder: Encoder, others: pd.DataFrame, values: Array
) -> list[Finding]:
    """What the stacked rows show, what was decided about the columns, and how files were read."""
    stacked = encoder.assemble(others, encoder.codec.decode(values))
    return [
        *inspect(stacked, others[encoder.plan.source_column], encoder.plan),
        *encoder.plan.findings,
        *(finding for table in tables.values() for finding in table.findings),
    ]


def fill_findings(merged: "Merged") -> Iterator[Finding]:
    """What was reduced, and how much was filled."""
    yield from reduction_findings(merged.model, merged.encoder.sources)
    filled = merged.filled.to_numpy()
    if cells := int(np.count_nonzero(filled)):
        yield Finding(
            "filled",
            f"Filled {counted(cells, 'cell')} ({cells / filled.size:.1%} of the features) in "
            f"{counted(int(filled.any(axis=0).sum()), 'column')}, "
            f"with the imputer {merged.recipe.imputer!r}.",
        )


def reduction_findings(model: ComImp, sources: list[str]) -> Iterator[Finding]:
    """Name the columns that `reduce` replaced, so that none vanishes unreported."""
    reducer = model.filler_.reducer
    if reducer is None:
        return
    if not reducer.blocks_:
        yield Finding("reduced", "Nothing was reduced: no block of columns is unshared.")
    owner = owners(model.codec_.levels)
    many = len(reducer.blocks_) > _MOST_BLOCKS
    for blocks in [reducer.blocks_] if many else [[block] for block in reducer.blocks_]:
        names = tuple(model.codec_.names[np.unique(owner[np.hstack([b.columns for b in blocks])])])
        holders = tuple(sources[code] for code in sorted({c for b in blocks for c in b.sources}))
        size = sum(len(block.explained_variance_ratio) for block in blocks)
        share = min(block.explained_variance_ratio.sum() for block in blocks)
        result = f"{size:,} of them" if reducer.method == "select" else counted(size, "component")
        yield Finding(
            "reduced",
            f"Reduced {counted(len(names), 'column')} of {listed(holders)} ({listed(names, 3)}) "
            f"to {result}, keeping {'at least ' if many else ''}{share:.0%} of their variance.",
            sources=holders,
            columns=names,
        )
