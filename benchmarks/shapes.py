"""Six shapes of table, each cut into sources that lack some columns."""

import numpy as np
import pandas as pd
from common import cut, synthetic

Sources = dict[str, pd.DataFrame]
SHAPES = {
    "tiny": (40, 6),
    "tall": (30_000, 24),
    "wide": (60, 4000),
    "50 sources": (5000, 30),
    "categorical": (3000, 20),
    "60% gaps": (3000, 25),
}


def table(shape: str, times: int) -> Sources:
    """The sources of a shape, with `times` its rows. Their target is "y"."""
    rows, columns = SHAPES[shape]
    rng = np.random.default_rng(5)
    truth = synthetic(rows * times, columns + 1, seed=5)
    outcome = truth.pop(f"x{columns}")
    if shape == "categorical":
        for number, name in enumerate(truth.columns[3:]):
            classes = pd.qcut(truth[name], 2 + number % 7, labels=False)
            truth[name] = np.array(list("pqrstuvw"))[classes]
    if shape == "60% gaps":
        truth = truth.mask(rng.random(truth.shape) < 0.6)
    shares = [0.02] * 50 if shape == "50 sources" else (0.6, 0.3, 0.1)
    sources, _ = cut(truth, 5, shares)
    outcome = outcome.to_numpy()[np.random.default_rng(5).permutation(len(truth))]
    return {name: frame.assign(y=outcome[frame.index]) for name, frame in sources.items()}
