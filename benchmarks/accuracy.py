"""Fills of real tables cut into three sources: error beside the peers, levels and intervals."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from common import (
    TABLES,
    continuous,
    cut,
    geometric_mean,
    real_table,
    rmse,
    run,
    show,
    stacked,
    timed,
)
from peers import PEERS, warm_up

import comimp_nb as ci

SEEDS = (11, 12, 13)
OURS = ("auto", "gaussian", "mean")
MIXED = ("ames", "mlc_churn", "credit_data", "College", "olive")


def cases() -> Iterator[tuple[str, dict[str, pd.DataFrame], pd.DataFrame]]:
    for name in TABLES:
        table = continuous(real_table(name))
        for seed in SEEDS:
            yield name, *cut((table - table.mean()) / table.std(), seed)


def numbers() -> None:
    warm_up(list(PEERS))
    errors: dict[str, list[float]] = defaultdict(list)
    seconds: dict[str, float] = defaultdict(float)
    for _, sources, truth in cases():
        X = stacked(sources, truth)
        for name in (*OURS, *PEERS):
            if name in PEERS:
                took, filled = timed(partial(PEERS[name], X.copy()))
            else:
                took, merged = timed(partial(ci.combine, sources, imputer=name))
                filled = merged.data[truth.columns]
            errors[name].append(rmse(filled, truth, np.isnan(X)))
            seconds[name] += took / len(SEEDS)
    best = min(geometric_mean(errors[name]) for name in PEERS)
    rows = [
        {
            "Imputer": name,
            "RMSE, s.d.": geometric_mean(found),
            "Against the best peer": geometric_mean(found) / best,
            "Seconds, all tables": seconds[name],
        }
        for name, found in errors.items()
    ]
    show("Continuous columns", sorted(rows, key=lambda row: row["RMSE, s.d."]))


def levels() -> None:
    """The peers get one-hot columns, and the highest score as their answer."""
    rights: dict[str, list[float]] = defaultdict(list)
    for name in MIXED:
        table = real_table(name).iloc[:, :25]
        text = [column for column in table if table[column].dtype.kind not in "iuf"]
        table = table.drop(columns=[column for column in text if table[column].nunique() > 12])
        text = [column for column in text if column in table]
        for seed in SEEDS:
            sources, truth = cut(table.sample(min(len(table), 1500), random_state=seed), seed)
            gappy = pd.concat(sources.values())
            gaps = gappy[text].isna().to_numpy()
            if not gaps.any():
                continue
            fills = {ours: ci.combine(sources, imputer=ours, accept=True).data for ours in OURS}
            for peer in ("datafiller", "KNNImputer", "SoftImpute"):
                fills[peer] = peer_levels(peer, gappy, text)
            for method, filled in fills.items():
                right = filled[text].astype(str).to_numpy() == truth[text].astype(str).to_numpy()
                rights[method].append(float(right[gaps].mean()))
    rows = [{"Imputer": name, "Levels right": np.mean(found)} for name, found in rights.items()]
    show("Categorical columns", rows)


def peer_levels(peer: str, gappy: pd.DataFrame, text: list[str]) -> pd.DataFrame:
    parts = {
        name: pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0)
        if name in text
        else column.astype(float).to_frame()
        for name, column in gappy.items()
    }
    wide = pd.concat(parts, axis=1)
    mean, scale = wide.mean().to_numpy(), wide.std().replace(0, 1).to_numpy()
    wide[:] = PEERS[peer]((wide.to_numpy() - mean) / scale) * scale + mean
    return pd.DataFrame({name: wide[name].idxmax(axis=1) for name in text})


def intervals() -> None:
    covered: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, sources, truth in cases():
        for imputer in ("auto", "gaussian"):
            merged = ci.combine(sources, imputer=imputer)
            low, high = merged.intervals(0.9)
            inside = (low <= truth[low.columns]) & (truth[low.columns] <= high)
            covered[name][imputer].append(inside.to_numpy()[merged.filled.to_numpy()].mean())
    rows = [
        {"Table": name, **{imputer: float(np.mean(shares)) for imputer, shares in found.items()}}
        for name, found in covered.items()
    ]
    show("Share of hidden cells inside their 90% interval", rows)


if __name__ == "__main__":
    run(numbers, levels, intervals)
