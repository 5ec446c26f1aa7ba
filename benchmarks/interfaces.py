"""What the magics and the wizard add to `combine`, and what a click costs on a wide table.

A click is timed in the kernel, from the press until the page's update has been sent. A decision
is shown at once and lined up in the background; that wait has a row of its own.
"""

import time
from collections.abc import Callable
from itertools import count
from statistics import median

import numpy as np
import pandas as pd
from common import run, show, timed
from drivers import control, merge, run_cell, settle, shell

import comimp_nb as ci
from comimp_nb.api.describe import report_html

REPEATS = 7


def sources(rows: int, columns: int, parts: int = 3) -> dict[str, pd.DataFrame]:
    """Sources that each lack a third of the columns."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns))
    values += rng.normal(size=values.shape)
    table = pd.DataFrame(values).add_prefix("gene_")
    third = np.arange(columns) % 3
    return {f"site{n}": table.iloc[n::parts, third != n % 3].copy() for n in range(parts)}


def overhead() -> None:
    tables = sources(100_000, 40)
    shell().user_ns.update(tables)
    names = " ".join(tables)
    wizard = ci.wizard(tables)
    settle(wizard)

    def through_wizard() -> float:
        control(wizard, "Fill").click()
        # A change of setting discards the last result.
        for seed in ("1", "0"):
            control(wizard, "Random seed").value = seed
        return timed(lambda: merge(wizard))[0]

    cell = f"%%comimp {names} --into merged\nseed = 0"
    ways: dict[str, Callable[[], float]] = {
        "combine": lambda: timed(lambda: ci.combine(tables))[0],
        "%comimp": lambda: timed(lambda: run_cell(f"merged = %comimp {names}"))[0],
        "%%comimp": lambda: timed(lambda: run_cell(cell))[0],
        "wizard, until the result is shown": through_wizard,
    }
    rounds = [[way() for way in ways.values()] for _ in range(REPEATS)]
    best = np.min(rounds, axis=0).tolist()
    rows = [
        {"through": name, "seconds": seconds, "added": f"{seconds / best[0] - 1:+.1%}"}
        for name, seconds in zip(ways, best, strict=True)
    ]
    show("Merging 100,000 x 40 (target: at most 10% added)", rows)


def click_times(columns: int) -> dict[str, float]:
    wizard = ci.wizard(sources(300, columns))
    wizard.wait()
    turn = count()

    def press(*labels: str) -> Callable[[], None]:
        return lambda: control(wizard, labels[next(turn) % len(labels)]).click()

    def put(label: str, *values: str) -> Callable[[], None]:
        return lambda: setattr(control(wizard, label), "value", values[next(turn) % len(values)])

    def measure(act: Callable[[], None], whole: bool = False) -> float:
        nonlocal turn
        turn, times = count(), []
        for _ in range(REPEATS + 1):
            start = time.perf_counter()
            act()
            answered = time.perf_counter()
            wizard.wait()
            times.append((time.perf_counter() if whole else answered) - start)
        return 1000 * median(times)

    times = {"change step": measure(press("Values", "Columns"))}
    times["turn the grid's page"] = measure(press("Next", "Previous"))
    times["search"] = measure(put("Search", "gene_1", ""))
    times["open a column"] = measure(press(wizard.state.lined.names[0]))
    times["set a role"] = measure(put("Role", "carried", "feature"))
    times["(its lining up, in the background)"] = measure(put("Role", "carried", "feature"), True)
    press("Result")()
    wizard.wait()
    times["page through the result"] = measure(press("Next", "Previous"))
    return times


def clicks() -> None:
    narrow, wide = click_times(20), click_times(20_000)
    rows = [
        {"click": name, "20": narrow[name], "20,000": ms, "ratio": ms / narrow[name]}
        for name, ms in wide.items()
    ]
    show("Milliseconds for a click, by number of columns (target: a ratio of at most 3)", rows)


def reports() -> None:
    rows = []
    for shape in ((2_000, 20, 3), (100_000, 40, 3), (300, 20_000, 3), (5_000, 200, 50)):
        merged = ci.combine(sources(*shape))
        seconds, page = timed(lambda merged=merged: report_html(merged))
        size = dict(zip(("rows", "columns", "sources"), map("{:,}".format, shape), strict=True))
        rows.append({**size, "seconds": seconds, "kB": len(page) // 1000})
    show("The report, with its recovery scores and no verdict", rows)


if __name__ == "__main__":
    run(overhead, clicks, reports)
