"""What the stacked rows show: repeats, leaks, shifts and thin overlap. The cost is bounded."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from comimp_nb.align import repeats
from comimp_nb.align.leaks import exact_sum, giveaways
from comimp_nb.align.plan import Plan
from comimp_nb.align.profile import sample_rows
from comimp_nb.errors import counted, listed
from comimp_nb.findings import Finding
from comimp_nb.recipe import line

_ROWS = 4_000
_COMPARED_ROWS = 20_000
_PATTERNS = 500


@dataclass(frozen=True)
class _Sample:
    """Some rows of each source, as floats. The target, if there is one, is the last column."""

    names: list[str]
    features: int
    leveled: np.ndarray
    blocks: dict[str, np.ndarray]


def inspect(stacked: pd.DataFrame, source: pd.Series, plan: Plan) -> list[Finding]:
    """The findings that need the rows of all sources side by side, before any is filled."""
    codes = repeats.source_codes(source, plan)
    sample = _sample(stacked, codes, plan)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        return [
            *_leaks(sample),
            *_repeats(stacked, codes, plan),
            *_shared_ids(stacked, codes, plan),
            *_overlap(sample),
            *_shifts(sample),
            *_never_together(sample),
        ]


def _sample(stacked: pd.DataFrame, codes: np.ndarray, plan: Plan) -> _Sample:
    places = {name: place for place, name in enumerate(stacked.columns.tolist())}
    names = [n for n, column in plan.columns.items() if column.role == "feature" and n in places]
    features = len(names)
    names += [name for name in [plan.recipe.target] if name and name in places]
    sources = len(plan.holders)
    width, most = 2 * len(names) * sources, max(_ROWS // sources, 200)
    rows = [np.flatnonzero(codes == code) for code in range(sources)]
    rows = [own[sample_rows(len(own), width, most)] for own in rows]
    chosen = np.concatenate(rows)
    if len(chosen) < len(stacked) or (np.diff(chosen) < 0).any():
        stacked = stacked.take(chosen)
    values = repeats.numbers(stacked.take([places[name] for name in names], axis=1))
    blocks = np.split(values, np.cumsum([len(own) for own in rows])[:-1])
    leveled = np.array([plan.columns[name].kind in ("category", "boolean") for name in names], bool)
    return _Sample(names, features, leveled, dict(zip(plan.holders, blocks, strict=True)))


def _leaks(sample: _Sample) -> Iterator[Finding]:
    if sample.features in (0, len(sample.names)):
        return
    leaks: dict[str, list[str]] = {}
    summed = False
    for source, block in sample.blocks.items():
        block = block[~np.isnan(block[:, -1])]
        found = list(giveaways(block[:, :-1], block[:, -1], sample.leveled))
        if not found and len(block) > sample.features and not sample.leveled[-1]:
            # Last first: a remainder that completes a sum follows the parts that were measured.
            found = exact_sum(block[:, :-1], block[:, -1])[::-1]
            summed |= len(found) > 1
        for place in found:
            leaks.setdefault(sample.names[place], []).append(source)
    if leaks:
        sources = tuple(dict.fromkeys(source for found in leaks.values() for source in found))
        yield Finding(
            "leak",
            f"The target {sample.names[-1]!r} can be read almost exactly from {listed(leaks)} (in "
            f"{listed(sources)}){', taken together' * summed}. A feature that is the target in "
            "disguise, or is known only later, leaks it and flatters any model. To set one aside: "
            f"{line(('column', next(iter(leaks)), 'role'), 'carried')}",
            "warning",
            sources,
            tuple(leaks),
        )


def _repeats(stacked: pd.DataFrame, codes: np.ndarray, plan: Plan) -> Iterator[Finding]:
    names, sources = repeats.compared_columns(plan, stacked), list(plan.holders)
    if len(names) < 2 or len(sources) < 2:
        return
    if sampled := len(stacked) > _COMPARED_ROWS:
        rows = _alike_rows(stacked, names)
        stacked, codes = stacked.take(rows), codes[rows]
    found = repeats.copies(repeats.numbers(stacked[names]), codes)
    across = sorted((c for c in found if len(set(c.sources)) == 2), key=lambda c: -len(c.rows))
    if across:
        pairs = [
            f"{'at least ' * sampled}{counted(len(c.rows), 'row')} of {sources[c.sources[1]]!r} "
            f"also in {sources[c.sources[0]]!r} (equal in {c.columns} shared columns)"
            for c in across[:3]
        ]
        more = f", and more in {counted(len(across) - 3, 'other pair')}" if len(across) > 3 else ""
        yield Finding(
            "repeated_rows",
            f"Rows are repeated across sources: {'; '.join(pairs)}{more}. They are all kept, and "
            "copies share a fold in validation, but they add no information.",
            "warning",
            tuple(dict.fromkeys(sources[code] for c in across for code in c.sources)),
        )


def _alike_rows(stacked: pd.DataFrame, names: list[str]) -> np.ndarray:
    """A sample in which a row and its copy stay together, chosen by the hash of one value."""
    probe = stacked.iloc[sample_rows(len(stacked), most=500)][names[:8]]
    values = repeats.numbers(probe)
    variety = [len(np.unique(v[~np.isnan(v)])) * np.mean(~np.isnan(v)) ** 4 for v in values.T]
    column = repeats.numbers(stacked[[names[int(np.argmax(variety))]]])[:, 0]
    bits = repeats.scrambled(column)
    rows = np.flatnonzero(bits < np.uint64(2**64 // len(stacked) * _ROWS))
    return rows[sample_rows(len(rows), most=_COMPARED_ROWS)]


def _shared_ids(stacked: pd.DataFrame, codes: np.ndarray, plan: Plan) -> Iterator[Finding]:
    """Ids, or names such as countries, that turn up in several sources."""
    for name, column in plan.columns.items():
        label = column.role == "carried" and column.kind == "text"
        rule = plan.recipe.columns.get(name)
        if not (label or column.role in ("id", "group")) or (rule and rule.scope):
            continue
        rows = sample_rows(len(stacked), most=_COMPARED_ROWS)
        ids = pd.factorize(stacked[name].array[rows])[0]
        pairs = np.unique((ids * len(plan.holders) + codes[rows])[ids >= 0])
        recurring = int((np.bincount(pairs // len(plan.holders)) > 1).sum())
        unique = len(pairs) > 0.95 * (ids >= 0).sum()
        if not recurring or (label and not (unique and 2 * recurring > ids.max())):
            continue
        lines = [line(("column", name, "role"), "group")] if label else []
        lines.append(line(("column", name, "scope"), "global"))
        yield Finding(
            "shared_ids",
            f"{counted(recurring, 'value')} of {name!r} turn up in more than one source, and are "
            "taken to be different people or things. If they are the same, keep them in one fold "
            f"with: {' and '.join(lines)}",
            "caution" if label else "note",
            columns=(name,),
        )


def _held(sample: _Sample) -> np.ndarray:
    """Source by feature: whether the source has values."""
    blocks = (block[:, : sample.features] for block in sample.blocks.values())
    return np.array([~np.isnan(block).all(axis=0) for block in blocks])


def _overlap(sample: _Sample) -> Iterator[Finding]:
    held = _held(sample)
    shared = (held & (held.sum(axis=0) > 1)).sum(axis=1)
    lacking = held.any(axis=0).sum() - held.sum(axis=1)
    thin = np.flatnonzero((lacking > 0) & ((shared == 0) | (3 * shared < lacking) & (shared < 10)))
    if len(thin) and len(held) > 1:
        sources = [list(sample.blocks)[place] for place in thin]
        told = [
            f"{source!r} shares {counted(int(shared[place]), 'feature')} "
            f"and lacks {lacking[place]:,}"
            for source, place in zip(sources[:4], thin, strict=False)
        ]
        join = " If they describe the same people, you want a join (pandas.merge) and not a stack."
        yield Finding(
            "low_overlap",
            f"The sources overlap too little: {'; '.join(told)}. With so little to fill from, "
            "fills stay near the average, and combining can do harm. Check with evaluate()."
            + ("" if shared.any() else join),
            "warning" if (shared[thin] <= 1).any() else "caution",
            tuple(sources),
        )


def _shifts(sample: _Sample) -> Iterator[Finding]:
    """Sources that differ from the rest by about a standard deviation, or in their levels."""
    blocks = list(sample.blocks.values())
    count = np.array([(~np.isnan(block)).sum(axis=0) for block in blocks])
    mean = np.array([np.nansum(block, axis=0) for block in blocks]) / np.maximum(count, 1)
    squares = sum(np.nansum((b - m) ** 2, axis=0) for b, m in zip(blocks, mean, strict=True))
    others = count.sum(axis=0) - count
    spread = np.sqrt(squares / (count.sum(axis=0) - (count > 0).sum(axis=0)))
    distance = np.abs(mean - ((mean * count).sum(axis=0) - mean * count) / others) / spread
    # A constant such as the survey's year tells the sources apart, but shifts nothing.
    distance[:, ~(spread > 1e-9 * np.abs(mean).max(axis=0))] = 0
    for place in np.flatnonzero(sample.leveled)[:200]:
        distance[:, place] = 2 * _level_distance([block[:, place] for block in blocks])
    chance = np.sqrt(1 / count + 1 / others)
    shifted = (distance > 0.8) & (distance > 5 * chance) & (count >= 10) & (others >= 10)
    if not shifted.any():
        return
    worst = np.argsort(-np.where(shifted, distance, 0).sum(axis=1), kind="stable")
    worst = worst[shifted[worst].any(axis=1)]
    # Of two sources, each is as far from the other; the later one is named.
    worst = worst[:3] if len(blocks) > 2 else np.array([1])
    sources, told = list(sample.blocks), []
    columns: dict[str, None] = {}
    for row in worst:
        places = np.flatnonzero(shifted[row])
        names = [sample.names[place] for place in places[np.argsort(-distance[row, places])]]
        told.append(f"{sources[row]!r} in {listed(names, 4)}")
        columns |= dict.fromkeys(names)
    yield Finding(
        "shift",
        f"Shifted from the other sources: {'; '.join(told)}. If that is a unit or a coding, mend "
        "it in the recipe. If the populations differ, fills borrowed across them are less sure.",
        "caution",
        tuple(sources[row] for row in worst),
        tuple(columns),
    )


def _level_distance(columns: list[np.ndarray]) -> np.ndarray:
    """For each source, the share of its rows that would need another level to match the rest."""
    codes = [column[~np.isnan(column)].astype(int) for column in columns]
    width = max(int(own.max(initial=0)) for own in codes) + 1
    table = np.array([np.bincount(own, minlength=width) for own in codes])
    rest = table.sum(axis=0) - table
    shares = [side / side.sum(axis=1, keepdims=True) for side in (table, rest)]
    chance = 0.4 * np.sqrt(width / table.sum(axis=1) + width / rest.sum(axis=1))
    distance = np.abs(shares[0] - shares[1]).sum(axis=1) / 2 - chance
    return np.nan_to_num(distance) * ((table > 0).sum(axis=1).max() > 1)


def _never_together(sample: _Sample) -> Iterator[Finding]:
    held = _held(sample)
    places = np.flatnonzero(held.any(axis=0) & ~held.all(axis=0))
    keys = np.random.default_rng(0).random(len(held)) @ held[:, places]
    _, firsts, pattern = np.unique(keys, return_index=True, return_inverse=True)
    sizes = np.bincount(pattern)
    common = np.argsort(-sizes, kind="stable")[:_PATTERNS]
    patterns = held[:, places[firsts[common]]].astype(np.float32)
    apart = np.argwhere(np.triu(patterns.T @ patterns == 0))
    if len(apart):
        pairs = int((sizes[common[apart[:, 0]]] * sizes[common[apart[:, 1]]]).sum())
        first, second = ([sample.names[p] for p in places[pattern == k]] for k in common[apart[0]])
        involved = places[np.isin(pattern, common[apart])]
        yield Finding(
            "never_together",
            f"No source has {listed(first, 3)} together with {listed(second, 3)} "
            f"({counted(pairs, 'pair')} of columns never seen together in all). Their link in the "
            "filled table is assumed, through the shared columns, and not learned.",
            "caution",
            columns=tuple(sample.names[place] for place in involved),
        )
