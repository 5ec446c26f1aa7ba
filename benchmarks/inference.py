"""How often 95% intervals from `draws` and `pool` cover the truth, beside a single fill's.

Usage: python benchmarks/inference.py [RUNS]
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from common import show
from scipy.special import expit

import comimp_nb as ci

DRAWS = 20
SLOPE = 0.5
ROWS = (120, 280)  # the second source lacks x

Rng = np.random.Generator


def normal(z: np.ndarray, rng: Rng) -> np.ndarray:
    return 0.6 * z + 0.8 * rng.standard_normal(len(z))


def simulate(
    rng: Rng,
    make_x: Callable[[np.ndarray, Rng], np.ndarray] = normal,
    binary: bool = False,
    shift: float = 0.0,
    scattered: bool = False,
    bystanders: int = 1,
    noise: float = 1.0,
) -> dict[str, pd.DataFrame]:
    """Two sources in which y depends on x and z, with 70% of x missing."""
    second = np.repeat([False, True], ROWS)
    z = rng.standard_normal(len(second)) + shift * second
    x = make_x(z, rng)
    signal = SLOPE * x + 0.5 * z - 1.5 * shift * second
    y = rng.random(len(z)) < expit(signal) if binary else rng.normal(signal, noise)
    others = {f"w{k}": normal(z, rng) for k in range(bystanders)}
    table = pd.DataFrame({"x": x, "z": z, **others, "y": y})
    if scattered:  # at random, given the outcome
        table["x"] = table["x"].mask(rng.random(len(z)) < expit(1 + (y - y.mean()) / y.std()))
        return {"a": table[~second], "b": table[second]}
    return {"a": table[~second], "b": table[second].drop(columns="x")}


CASES: dict[str, dict[str, Any]] = {
    "normal x": {},
    "little noise in y": {"noise": 0.2},
    "15 more columns": {"bystanders": 15},
    "sources shifted in z and y": {"shift": 1.0},
    "gaps that depend on y": {"scattered": True},
    "yes/no x": {"make_x": lambda z, rng: rng.random(len(z)) < expit(z - 0.5)},
    "count x": {"make_x": lambda z, rng: rng.poisson(np.exp(0.4 * z))},
    "skewed x": {"make_x": lambda z, rng: np.exp(0.6 * normal(z, rng))},
    "yes/no y, logistic": {"binary": True},
}


def analyse(table: pd.DataFrame) -> Any:
    design = np.column_stack([table["x"], table["z"], table["source"] == "b", np.ones(len(table))])
    if table["y"].dtype == bool:
        return sm.Logit(table["y"].to_numpy(float), design.astype(float)).fit(disp=False)
    return sm.OLS(table["y"].to_numpy(), design.astype(float)).fit()


def coverage(name: str, runs: int) -> dict[str, Any]:
    found = []
    for run in range(runs):
        sources = simulate(np.random.default_rng([run, len(name)]), **CASES[name])
        merged = ci.combine(sources, target="y", seed=run)
        slope = ci.pool([analyse(table) for table in merged.draws(DRAWS)]).iloc[0]
        low, high = analyse(merged.data).conf_int()[0]
        found.append(
            (slope.low < SLOPE < slope.high, low < SLOPE < high, slope.estimate, slope.fmi)
        )
    pooled, single, estimate, fmi = np.mean(found, axis=0)
    return {
        "Case": name,
        "Draws cover": f"{pooled:.1%}",
        "One fill covers": f"{single:.1%}",
        "Mean estimate": estimate,
        "Missing information": fmi,
    }


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    title = f"Coverage of a slope of {SLOPE}: {runs} runs of {DRAWS} draws"
    show(title, [coverage(name, runs) for name in CASES])


if __name__ == "__main__":
    main()
