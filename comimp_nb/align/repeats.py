"""Rows that belong together: those of one person or group, and copies of one row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from comimp_nb.align.plan import Plan

_COMPARED = 64
# Two rows are copies only if fewer than this many such rows were to be expected by chance.
_CHANCE = 1e-3
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Copies:
    """Rows of one source that equal, pair by pair, rows of another or of the same."""

    sources: tuple[int, int]
    rows: np.ndarray
    originals: np.ndarray
    columns: int


def row_groups(stacked: pd.DataFrame, source: pd.Series, plan: Plan) -> np.ndarray:
    """Number the rows so that those of one person or group, and copies, have the same number."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    codes, every = source_codes(source, plan), np.arange(len(stacked))
    links = [(every[:0], every[:0])]
    for name, column in plan.columns.items():
        if column.role in ("id", "group") and name in stacked:
            ids = pd.factorize(stacked[name])[0]
            known = np.flatnonzero(ids >= 0)
            rule = plan.recipe.columns.get(name)
            if not (rule and rule.scope == "global"):
                ids = ids * len(plan.holders) + codes
            links.append((known, known[_firsts(ids[known])]))
    values = numbers(stacked[compared_columns(plan, stacked)])
    links += [(found.rows, found.originals) for found in copies(values, codes)]
    ends = tuple(np.concatenate(side) for side in zip(*links, strict=True))
    graph = coo_array((np.ones(len(ends[0]), bool), ends), shape=(len(every), len(every)))
    return connected_components(graph, directed=False)[1].astype(np.int64)


def source_codes(source: pd.Series, plan: Plan) -> np.ndarray:
    """Each row's source, as its place among the plan's sources."""
    names = pd.Index(list(plan.holders))
    if isinstance(source.dtype, pd.CategoricalDtype):
        places, found = source.cat.codes.to_numpy(), source.cat.categories
        if found.equals(names):
            return places
    else:
        places, found = pd.factorize(source)
    return names.get_indexer(found)[places]


def compared_columns(plan: Plan, stacked: pd.DataFrame) -> list[str]:
    """The features that rows are compared on: those that most sources have."""
    held: dict[str, int] = {}
    for names in plan.holders.values():
        for name in names:
            held[name] = held.get(name, 0) + 1
    present = set(stacked.columns.tolist())
    features = [n for n, c in plan.columns.items() if c.role == "feature" and n in present]
    return sorted(features, key=lambda name: -held[name])[:_COMPARED]


def numbers(frame: pd.DataFrame) -> np.ndarray:
    """A frame as floats with NaN for gaps, levels being numbered."""
    dtypes = frame.dtypes.tolist()
    worded = [place for place, dtype in enumerate(dtypes) if dtype.kind not in "iufb"]
    if worded:
        frame = frame.copy(deep=False)
    for place in worded:
        codes = pd.factorize(frame.iloc[:, place].array)[0]
        frame.isetitem(place, np.where(codes < 0, np.nan, codes))
    return frame.to_numpy(np.float64)


def scrambled(values: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each float, in which equal values and all gaps agree."""
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= _GOLDEN
    return bits


def copies(values: np.ndarray, codes: np.ndarray) -> Iterator[Copies]:
    """Find the rows that agree on every column that both their sources have, beyond chance."""
    rows = [np.flatnonzero(codes == code) for code in range(codes.max(initial=-1) + 1)]
    held = np.array([~np.isnan(values[own]).all(axis=0) for own in rows])
    salts = np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64) * 2 + 1
    # Hashes of 46 bits add up exactly as floats, so one product hashes a row for every partner.
    hashes = [
        ((scrambled(values[own]) * salts) >> np.uint64(18)).astype(np.float64) @ (held & has).T
        for own, has in zip(rows, held, strict=True)
    ]
    surprise = None
    for first, second in combinations_with_replacement(range(len(rows)), 2):
        shared = held[first] & held[second]
        if shared.sum() < 2:
            continue
        sides = [(first, second), (second, first)][: 1 + (first != second)]
        hashed = np.concatenate([hashes[side][:, other] for side, other in sides])
        if np.diff(np.sort(hashed)).all():
            continue
        both = np.concatenate([rows[side] for side, _ in sides])
        originals = both[_firsts(hashed)]
        repeated = (originals != both) & (codes[originals] == first) & (codes[both] == second)
        if surprise is None:
            surprise = _surprise(values)
        expected = len(both) * np.exp(-(surprise[both] @ shared))
        if (sure := _beyond_chance(expected, repeated)).any():
            yield Copies((first, second), both[sure], originals[sure], int(shared.sum()))


def _beyond_chance(expected: np.ndarray, repeated: np.ndarray) -> np.ndarray:
    """Which repeats are copies, given how many equal rows each row would have by chance."""
    alone = repeated & (expected < _CHANCE / len(expected))
    for limit in (0.1, _CHANCE):
        # Rows that prove little one by one can still repeat far too often together.
        rare = expected < limit
        if (repeated & rare).sum() > 5 + 50 * expected[rare].sum():
            return repeated & rare
    return alone


def _firsts(keys: np.ndarray) -> np.ndarray:
    """For each key, the place where it first occurs."""
    codes = pd.factorize(keys)[0]
    first = np.empty(codes.max(initial=-1) + 1, np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first[codes]


def _surprise(values: np.ndarray) -> np.ndarray:
    """Minus the log of how often each cell's value occurs in its column. A gap tells nothing."""
    surprise = np.zeros(values.shape, np.float32, order="F")
    for place, column in enumerate(values.T):
        codes = pd.factorize(column)[0]
        seen = codes >= 0
        counts = np.bincount(codes[seen])
        surprise[seen, place] = np.log(seen.sum() / counts)[codes[seen]]
    return surprise
