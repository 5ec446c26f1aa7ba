"""Every feature through each interface that offers it, on six shapes and at ten times the rows."""

import tempfile
import time
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from common import peak_memory, show, timed
from drivers import Clicks, CommandLine, Driver, Magic, Python, Work
from shapes import SHAPES, table

import comimp_nb as ci
from comimp_nb.impute import IMPUTERS, make_imputer
from comimp_nb.impute.groups import workload
from comimp_nb.merge.onehot import owners

# Each is a driver's method, and its arguments.
WORKS: dict[str, tuple[Any, ...]] = {
    "read": ("read",),
    "suggest": ("suggest",),
    **{f"combine, {imputer}": ("combine", imputer) for imputer in IMPUTERS},
    "transform, one row": ("transform", 1),
    "transform, many": ("transform", None),
    "evaluate": ("evaluate",),
    "fit": ("fit",),
    "draws(5)": ("draws", 5),
    "report": ("report",),
    "save .csv": ("save", ".csv"),
    "save .parquet": ("save", ".parquet"),
}
# An imputer is the same code behind every interface, so only Python times them all.
OTHER_IMPUTERS = {f"combine, {name}" for name in IMPUTERS.keys() - {"auto", "gaussian"}}


def prepared(driver: Driver, name: str) -> Work:
    method, *arguments = WORKS[name]
    return getattr(driver, method)(*arguments)


def seconds(prepare: Callable[[], Work]) -> float:
    """The best of three runs, or of fewer if they take half a second."""
    start, times = time.perf_counter(), []
    while not times or (len(times) < 3 and time.perf_counter() - start < 0.5):
        times.append(timed(prepare())[0])
    return min(times)


def megabytes(prepare: Callable[[], Work]) -> float:
    return peak_memory(prepare())[0] / 2**20


PARTS: dict[str, tuple[str, type[Driver], Callable[[Callable[[], Work]], float]]] = {
    "python": ("Python, seconds", Python, seconds),
    "memory": ("Python, peak MB", Python, megabytes),
    "command": ("Command line, seconds", CommandLine, seconds),
    "magic": ("Magic, seconds", Magic, seconds),
    "wizard": ("Wizard, seconds", Clicks, seconds),
}


def estimates(driver: Driver) -> dict[str, float]:
    """The seconds that each imputer itself expects to take."""
    merged = ci.combine(driver.sources, target="y", imputer="mean", accept=True)
    owner = owners(merged.model.codec_.levels)
    size = len(merged.X), *workload(merged.filled.to_numpy()[:, owner])
    return {f"combine, {name}": make_imputer(name).seconds(*size) for name in IMPUTERS}


def rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def sweep(part: str, options: Namespace) -> None:
    title, kind, measure = PARTS[part]
    rows = {
        name: {"Feature": name}
        for name, (method, *_) in WORKS.items()
        if hasattr(kind, method)
        and name.startswith(tuple(options.features))
        and (part == "python" or name not in OTHER_IMPUTERS)
    }
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        for name in rows:  # once untimed, for the imports
            prepared(kind(table("tiny", 1), Path(folder)), name)()
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            drivers = kind(table(shape, 1), Path(one)), kind(table(shape, 10), Path(other))
            expected = [estimates(driver) for driver in drivers] if part == "python" else [{}, {}]
            for name, row in rows.items():
                small, large = (partial(prepared, driver, name) for driver in drivers)
                if expected[1].get(name, 0) <= options.patience:
                    before, after = measure(small), measure(large)
                    row[shape] = f"{rounded(after)} ({after / before:.1f}x)"
                    continue
                row[shape] = f"skipped, expects {rounded(expected[1][name])}"
                if expected[0][name] <= options.patience / 3:
                    row[shape] += f" ({rounded(measure(small))} at 1x)"
    show(f"{title} at ten times the rows (and growth)", list(rows.values()))
    print(f"\nThis part took {time.perf_counter() - start:.0f} s.")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--features", nargs="+", default=WORKS, help="the starts of their names")
    parser.add_argument(
        "--patience",
        type=float,
        default=30,
        help="skip an imputer that expects to take more seconds (default: %(default)s)",
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in options.parts:
        sweep(part, options)


if __name__ == "__main__":
    main()
