"""Rows that belong together: those of one person or group, and copies of one row."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from comimp_nb.align.plan import Plan

_COMPARED = 64
# With fewer shared columns, rows that differ in some could be anyone.
_NEAR = 20
# Two rows are copies only if fewer than this many such rows were to be expected by chance.
_CHANCE = 1e-3
_DECIMALS = 9
# Programs differ at a half: NumPy, then spreadsheets, then printf, which sees the exact binary.
_ROUNDINGS: tuple[Callable[[np.ndarray, np.ndarray], np.ndarray], ...] = (
    lambda values, scales: np.rint(values * scales),
    lambda values, scales: np.rint(values * scales * (1 + 1e-14)),
    lambda values, scales: np.rint(values.astype(np.longdouble) * scales).astype(float),
)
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
    return source.astype("category").cat.set_categories(list(plan.holders)).cat.codes.to_numpy()


def compared_columns(plan: Plan, stacked: pd.DataFrame) -> list[str]:
    """The features that rows are compared on: those that most sources have."""
    held = Counter(name for names in plan.holders.values() for name in names)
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
    """A 64-bit hash of each float, in which equal values and all gaps agree.

    Fractions count to seven digits, since a float32 or a workbook does not keep them all.
    """
    with np.errstate(over="ignore"):
        values = np.where(values == np.rint(values), values, values.astype(np.float32))
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= _GOLDEN
    return bits


def copies(values: np.ndarray, codes: np.ndarray) -> list[Copies]:
    """Find the rows that agree on the columns that both their sources have, beyond chance.

    Where a source has fewer decimals, the others are also tried rounded as it may have been.
    """
    found = {each.sources: each for each in _equal_rows(values, codes)}
    scales = _coarsest(values, codes)
    for rounding in _ROUNDINGS if scales.any() else ():
        coarse = np.where(scales > 0, rounding(values, scales) / np.maximum(scales, 1), values)
        across = [each for each in _equal_rows(coarse, codes) if len(set(each.sources)) == 2]
        for each in across:
            if each.sources not in found or len(each.rows) > len(found[each.sources].rows):
                found[each.sources] = each
        if not across:
            break
    return list(found.values())


def _coarsest(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """10 to the fewest decimals that a source gives each column, or 0 if all give the same."""
    needed = []
    for code in range(codes.max(initial=-1) + 1):
        own = values[np.flatnonzero(codes == code)[:200]]
        scaled = own * 10.0 ** np.arange(_DECIMALS)[:, None, None]
        exact = ~(np.abs(scaled - np.rint(scaled)) > 1e-6).any(axis=1)
        decimals = np.where(exact.any(axis=0), exact.argmax(axis=0), _DECIMALS)
        needed.append(np.where(np.isnan(own).all(axis=0), np.nan, decimals))
    fewest, most = np.fmin.reduce(needed), np.fmax.reduce(needed)
    return np.where(fewest < most, 10.0**fewest, 0)


def _equal_rows(values: np.ndarray, codes: np.ndarray) -> Iterator[Copies]:
    search = _Search(values, codes)
    few = len(search.rows) <= 6 and len(values) <= 100_000
    for pair in combinations_with_replacement(range(len(search.rows)), 2):
        shared = search.held[pair[0]] & search.held[pair[1]]
        if shared.sum() < 2:
            continue
        near = few and pair[0] != pair[1] and shared.sum() >= _NEAR
        if found := (search.near(pair, shared) if near else None) or search.exact(pair, shared):
            yield found


class _Search:
    """Row hashes for each pair of sources, over the columns that the two share."""

    def __init__(self, values: np.ndarray, codes: np.ndarray) -> None:
        self.values, self.codes = values, codes
        self.rows = [np.flatnonzero(codes == code) for code in range(codes.max(initial=-1) + 1)]
        self.held = np.array([~np.isnan(values[own]).all(axis=0) for own in self.rows])
        self.hashes = [
            _hashes(values[own]) @ (self.held & has).T
            for own, has in zip(self.rows, self.held, strict=True)
        ]

    @cached_property
    def surprise(self) -> np.ndarray:
        return _surprise(self.values, self.codes)

    def exact(self, pair: tuple[int, int], shared: np.ndarray) -> Copies | None:
        sides = dict([pair, pair[::-1]])
        hashed = np.concatenate([self.hashes[side][:, other] for side, other in sides.items()])
        return self._equal(pair, shared, hashed)

    def near(self, pair: tuple[int, int], shared: np.ndarray) -> Copies | None:
        """The same people recorded twice, with a few columns such as a grade differing.

        Rows that agree on half of the columns show which of the other columns to leave out.
        """
        cells = _hashes(self.values[np.concatenate([self.rows[side] for side in pair])])
        early = shared & (np.cumsum(shared) <= shared.sum() // 2)
        for half in (early, shared & ~early):
            seeds = self._equal(pair, half, cells @ half, least=10)
            if seeds is None or len(seeds.rows) < 10:
                continue
            ours, theirs = (scrambled(self.values[rows]) for rows in (seeds.rows, seeds.originals))
            steady = shared & ((ours == theirs).mean(axis=0) >= 0.9)
            if 0.7 * shared.sum() <= steady.sum() < shared.sum():
                return self._equal(pair, steady, cells @ steady)
        return None

    def _equal(
        self, pair: tuple[int, int], columns: np.ndarray, hashed: np.ndarray, least: int = 1
    ) -> Copies | None:
        if (np.diff(np.sort(hashed)) == 0).sum() < least:
            return None
        both = np.concatenate([self.rows[side] for side in dict.fromkeys(pair)])
        originals = both[_firsts(hashed)]
        repeated = (self.codes[originals] == pair[0]) & (self.codes[both] == pair[1])
        expected = len(both) * np.exp(-(self.surprise[both] @ columns))
        sure = _beyond_chance(expected, repeated & (originals != both))
        return Copies(pair, both[sure], originals[sure], int(columns.sum())) if sure.any() else None


def _hashes(values: np.ndarray) -> np.ndarray:
    """Cell hashes of 46 bits. They add up exactly as floats, so a matrix product hashes rows."""
    salts = np.arange(1, 2 * values.shape[1], 2, dtype=np.uint64) * _GOLDEN
    return (((scrambled(values) + salts) * salts) >> np.uint64(18)).astype(np.float64)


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


def _surprise(values: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Minus the log of how often each cell's value occurs in its column. A gap tells nothing."""
    surprise = np.zeros(values.shape, np.float32, order="F")
    for place, column in enumerate(values.T):
        seen = ~np.isnan(column)
        codes, distinct = pd.factorize(scrambled(column[seen]))[0], pd.unique(column[seen][:2_000])
        counts = np.bincount(codes)
        rarity = seen.sum() / counts
        if _unrounded(distinct):
            rare = counts <= 2
            rarity[rare] = np.maximum(rarity[rare], _odds_against_a_tie(codes, sources[seen]))
        surprise[seen, place] = np.log(rarity)[codes]
    return surprise


def _unrounded(distinct: np.ndarray) -> bool:
    """Whether values lie on no grid, as counts, times and rounded readings do."""
    steps = np.diff(np.sort(distinct[:500]))
    return (distinct % 1 != 0).any() and len(np.unique(steps.round(9))) > max(0.9 * len(steps), 20)


def _odds_against_a_tie(codes: np.ndarray, sources: np.ndarray) -> float:
    """Pairs of rows within a source, for each pair that is equal. Three are granted to chance."""
    rows = np.bincount(sources)
    ties = len(codes) - len(pd.unique(codes * len(rows) + sources))
    return float(rows @ (rows - 1) / 2 / (ties + 3))
