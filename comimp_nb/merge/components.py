"""Names and loadings of the components that `reduce` makes."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from comimp_nb.merge.codec import Codec
from comimp_nb.merge.onehot import owners
from comimp_nb.reduce import BlockReducer


class Components(NamedTuple):
    loadings: pd.DataFrame
    explained: pd.Series


def component_names(reducer: BlockReducer, sources: Sequence[str], taken: pd.Index) -> list[str]:
    """Names such as `clinic_pc1`, or `clinic+trial_pc1` for a block that two sources hold."""
    names = []
    for number, block in enumerate(reducer.blocks_, 1):
        stem = "+".join(sorted(sources[c] for c in block.sources)) if sources else f"block{number}"
        for component in range(1, block.n_components + 1):
            name = f"{stem}_pc{component}"
            while name in taken:
                name += "_"
            names.append(name)
    return names


def describe_components(
    reducer: BlockReducer | None, sources: Sequence[str], codec: Codec
) -> Components:
    """Loadings and explained variance, under the columns' own names."""
    if reducer is None or not reducer.blocks_:
        return Components(pd.DataFrame(), pd.Series(dtype=float))
    expanded = expanded_names(codec)
    loadings = pd.concat(
        [pd.DataFrame(block.loadings, columns=expanded[block.columns]) for block in reducer.blocks_]
    )
    loadings = loadings.fillna(0.0).set_axis(component_names(reducer, sources, codec.names))
    selected = [codec.names[column] for block in reducer.blocks_ for column in block.selected]
    shares = [share for block in reducer.blocks_ for share in block.explained_variance_ratio]
    return Components(loadings, pd.Series(shares, index=selected or loadings.index))


def expanded_names(codec: Codec) -> pd.Index:
    """The names of the one-hot columns, such as `grade=2`."""
    names = list(codec.names[owners(codec.levels)])
    for column, levels in codec.categories.items():
        if len(levels) > 2:
            start = names.index(codec.names[column])
            names[start : start + len(levels)] = [f"{names[start]}={level}" for level in levels]
    return pd.Index(names)
