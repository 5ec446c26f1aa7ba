"""Every feature on six shapes of table, and again at ten times the rows."""

import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import cut, peak_memory, run, show, synthetic, timed
from sklearn.linear_model import Ridge

import comimp_nb as ci

Sources = dict[str, pd.DataFrame]
Works = dict[str, Callable[[], Any]]
SHAPES = {
    "tiny": (40, 6),
    "tall": (30_000, 24),
    "wide": (60, 4000),
    "50 sources": (5000, 30),
    "categorical": (3000, 20),
    "60% gaps": (3000, 25),
}


def table(shape: str, times: int) -> Sources:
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


def features(sources: Sources, folder: Path) -> Works:
    first = sources["site1"]
    first.to_csv(folder / "in.csv", index=False)
    merged = ci.combine(sources, target="y", accept=True)
    columns = list(merged.X.columns[:30])

    def report() -> None:
        vars(merged).pop("_recovery", None)
        merged.save(folder / "report.html")

    return {
        "read": partial(ci.read, folder / "in.csv"),
        "suggest": partial(ci.suggest, sources, target="y"),
        **combines(sources, "auto", "gaussian", "mean"),
        "transform, one row": partial(merged.transform, first.iloc[:1], "site1"),
        "transform, many": partial(merged.transform, first, "site1"),
        "evaluate": partial(merged.evaluate, Ridge()),
        "fit": partial(merged.fit, Ridge()),
        "draws(5)": partial(merged.draws, 5, columns=columns),
        "report": report,
        "save .csv": partial(merged.save, folder / "out.csv"),
        "save .parquet": partial(merged.save, folder / "out.parquet"),
    }


def combines(sources: Sources, *imputers: str) -> Works:
    combine = partial(ci.combine, sources, target="y", accept=True)
    return {f"combine, {imputer}": partial(combine, imputer=imputer) for imputer in imputers}


def sweep(works: Callable[[Sources, Path], Works], shapes: list[str], memory: bool) -> None:
    """Each cell reads: seconds at the larger size (times the smaller's time; and memory)."""
    rows: dict[str, dict[str, str]] = {}
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder:
            small, large = (
                {
                    name: (best_time(work), peak_memory(work)[0] if memory else 0)
                    for name, work in works(table(shape, times), Path(folder)).items()
                }
                for times in (1, 10)
            )
        for name, (seconds, peak) in large.items():
            growth = f"{seconds / small[name][0]:.1f}x"
            growth += f"; {peak / small[name][1]:.1f}x" if memory else ""
            rows.setdefault(name, {"Feature": name})[shape] = f"{seconds:.2g} ({growth})"
    show(sweep.__doc__ or "", list(rows.values()))


def best_time(work: Callable[[], Any]) -> float:
    first, _ = timed(work)
    return first if first > 1 else min(first, timed(work, 2)[0])


def main_job() -> None:
    sweep(features, list(SHAPES), memory=True)


def other_imputers() -> None:
    """Without the wide table, on which `mice` announces an hour."""
    shapes = [shape for shape in SHAPES if shape != "wide"]
    sweep(lambda sources, _: combines(sources, "soft", "mice", "gain"), shapes, memory=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run(main_job, other_imputers)
