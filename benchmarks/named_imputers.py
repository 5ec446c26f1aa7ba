"""The papers' five imputers beside the column mean, through `combine`, on the real tables."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from common import TABLES, continuous, cut, geometric_mean, real_table, show, timed

import comimp_nb as ci

NAMES = ("mean", "soft", "knn", "mice", "forest", "gain")


def measure(table: pd.DataFrame, name: str, seed: int) -> tuple[float, float]:
    """The RMSE of the fills in standard deviations, and the seconds."""
    sources, truth = cut(table, seed)
    seconds, merged = timed(partial(ci.combine, sources, imputer=name))
    columns = merged.X.columns
    errors = ((merged.X - truth[columns]) / truth[columns].std()).to_numpy(float)
    return float(np.sqrt(np.mean(errors[merged.filled.to_numpy()] ** 2))), seconds


if __name__ == "__main__":
    seeds = [int(seed) for seed in sys.argv[1:]] or [0, 1]
    rows, seconds = [], dict.fromkeys(NAMES, 0.0)
    for title in TABLES:
        table = continuous(real_table(title))
        row = {"table": title}
        for name in NAMES:
            row[name], spent = np.mean([measure(table, name, seed) for seed in seeds], axis=0)
            seconds[name] += spent
        rows.append(row)
    means = {name: geometric_mean(row[name] for row in rows) for name in NAMES}
    worse = {name: sum(row[name] > row["mean"] for row in rows) for name in NAMES}
    show(
        f"RMSE in s.d. of whole missing columns, over {len(seeds)} cuts into three sources",
        [
            *rows,
            {"table": "geometric mean", **means},
            {"table": "tables worse than the mean (target: 0)", **worse},
            {"table": "seconds, all tables", **seconds},
        ],
    )
