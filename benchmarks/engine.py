"""The engine's speed and memory beside its peers: tall, scattered, images, wide and one row."""

from functools import partial

import numpy as np
import pandas as pd
from common import cut, fashion_mnist, peak_memory, rmse, run, show, stacked, synthetic, timed
from peers import PEERS, warm_up
from sklearn.impute import IterativeImputer

import comimp_nb as ci

FOUR = (0.4, 0.3, 0.2, 0.1)


def concat_fillna(sources: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(sources.values(), ignore_index=True)
    return table.fillna(table.mean())


def tall() -> None:
    warm_up(["datafiller"])
    rows = []
    for shape in ((300_000, 40), (1_000_000, 50)):
        sources, truth = cut(synthetic(*shape), 1, FOUR)
        X = stacked(sources, truth)
        gaps = np.isnan(X)
        peer, filled = timed(partial(PEERS["datafiller"], X))
        label = {"Table": f"{shape[0]:,} x {shape[1]}"}
        rows.append(
            label | {"Method": "datafiller", "Seconds": peer, "RMSE": rmse(filled, truth, gaps)}
        )
        floor, _ = timed(partial(concat_fillna, sources), 3)
        rows.append(label | {"Method": "concat, fillna", "Seconds": floor})
        for imputer in ("gaussian", "auto"):
            work = partial(ci.combine, sources, imputer=imputer)
            took, _ = timed(work, 3)
            peak, merged = peak_memory(work)
            rows.append(
                label
                | {
                    "Method": imputer,
                    "Seconds": took,
                    "RMSE": rmse(merged.X[truth.columns], truth, gaps),
                    "Times datafiller's speed": peer / took,
                    "Times the time of concat": took / floor,
                    "Peak memory / result": peak / merged.data.memory_usage().sum(),
                }
            )
    show("Four sources, each without 30% of the columns", rows)


def scattered() -> None:
    warm_up(list(PEERS))
    sources, truth = cut(synthetic(8000, 40), 1)
    rng = np.random.default_rng(1)
    sources = {name: frame.mask(rng.random(frame.shape) < 0.1) for name, frame in sources.items()}
    X = stacked(sources, truth)
    rows = []
    for imputer in ("auto", "gaussian"):
        took, merged = timed(partial(ci.combine, sources, imputer=imputer), 3)
        error = rmse(merged.X[truth.columns], truth, np.isnan(X))
        rows.append({"Method": imputer, "Seconds": took, "RMSE": error})
    for name, peer in PEERS.items():
        quick = name in ("SoftImpute", "IterativeImputer")
        took, filled = timed(partial(peer, X), 3 if quick else 1)
        rows.append({"Method": name, "Seconds": took, "RMSE": rmse(filled, truth, np.isnan(X))})
    show("8,000 x 40, absent columns and 10% scattered gaps", rows)


def images() -> None:
    warm_up(["SoftImpute"])
    truth = fashion_mnist()
    gaps = np.random.default_rng(0).random(truth.shape) < 0.2
    X = np.where(gaps, np.nan, truth)
    rows = []
    for name, fill in (
        ("ComImp()", ci.ComImp().fit_transform),
        ("SoftImpute", PEERS["SoftImpute"]),
    ):
        took, filled = timed(partial(fill, X))
        rows.append({"Method": name, "Seconds": took, "RMSE": rmse(filled, truth, gaps)})
    show("Fashion-MNIST, 70,000 x 784, 20% gaps", rows)


def wide() -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(800, 20)) @ rng.normal(size=(20, 20_500)) / np.sqrt(20)
    truth = pd.DataFrame(values + rng.normal(size=values.shape)).add_prefix("gene_")
    sources = {
        "first": truth.iloc[:560, 10_000:].copy(),
        "second": truth.iloc[560:, :-10_000].copy(),
    }
    svd, _ = timed(partial(np.linalg.svd, truth.to_numpy(), full_matrices=False), 2)
    rows: list[dict] = [{"Work": "one thin SVD", "Seconds": svd}]
    for reduce in (None, 0.95):
        work = partial(ci.combine, sources, reduce=reduce)
        took, _ = timed(work, 2)
        peak, _ = peak_memory(work)
        label = f"combine(reduce={reduce})"
        rows.append({"Work": label, "Seconds": took, "SVDs": took / svd, "Peak GB": peak / 2**30})
    show("800 x 20,500, with 10,000 columns absent from each source", rows)


def one_row() -> None:
    sources, truth = cut(synthetic(5000, 30), 1)
    merged, X = ci.combine(sources), stacked(sources, truth)
    peer = IterativeImputer(random_state=0).fit(X)
    works = {
        "merged.transform": partial(merged.transform, sources["site1"].iloc[:1], source="site1"),
        "IterativeImputer.transform": partial(peer.transform, X[:1]),
    }
    rows = [{"Work": name, "ms": 1000 * timed(work, 200)[0]} for name, work in works.items()]
    show("One new row of 30 columns", rows)


if __name__ == "__main__":
    run(tall, scattered, images, wide, one_row)
