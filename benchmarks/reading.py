"""`read` and `write` beside pandas, on tall, wide and tiny tables."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from common import show, timed

import comimp_nb as ci
from comimp_nb.tables import write

RNG = np.random.default_rng(0)


def measurements(rows: int, columns: int, decimals: int = 4) -> pd.DataFrame:
    values = RNG.normal(50, 20, (rows, columns)).round(decimals)
    return pd.DataFrame(values, columns=[f"x{number}" for number in range(columns)])


def cohort(rows: int) -> pd.DataFrame:
    """Floats with gaps, counts, levels and an id."""
    table = measurements(rows, 12).mask(RNG.random((rows, 12)) < 0.05)
    for number in range(4):
        table[f"count{number}"] = RNG.poisson(10 ** (number + 0.5), rows)
    table["sex"] = RNG.choice(["female", "male"], rows)
    table["site"] = RNG.choice(["north", "south", "east", "west"], rows)
    table["id"] = "p" + table.index.astype("str")
    return table


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "mixed types", cohort(780_000)
    yield "floats at full precision", measurements(270_000, 20, decimals=15)
    yield "small integers", pd.DataFrame(RNG.integers(0, 200, (720_000, 40))).add_prefix("x")
    yield "wide", measurements(600, 20_500)
    yield "tiny", cohort(200)


def cpu_seconds(read: Callable[[Path], Any], path: Path) -> float:
    """The least time over all threads of three runs. Both readers use several."""
    times = []
    for _ in range(3):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def reading(folder: Path) -> Iterator[dict[str, Any]]:
    path = folder / "table.csv"
    for name, table in tables():
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        with path.open("wb") as file:
            file.write(f"{','.join(table.columns)}\n".encode())
            pyarrow.csv.write_csv(pa.Table.from_pandas(table), file, options)
        ours, frame = timed(partial(ci.read, path), repeats=3)
        theirs, expected = timed(partial(pd.read_csv, path), repeats=3)
        pd.testing.assert_frame_equal(frame.iloc[:, :50], expected.iloc[:, :50])
        yield {
            "table": f"{name}, {len(table):,} x {table.shape[1]:,}",
            "MB": path.stat().st_size / 1e6,
            "read (s)": ours,
            "pandas.read_csv (s)": theirs,
            "times as fast": theirs / ours,
            "by CPU time": cpu_seconds(pd.read_csv, path) / cpu_seconds(ci.read, path),
        }


def writing(folder: Path) -> Iterator[dict[str, Any]]:
    table = measurements(1_000_000, 50)
    # pandas takes about a minute to write it all as CSV, so that pair is timed on a tenth.
    for ending, rows in (("parquet", 1_000_000), ("csv", 100_000), ("csv", 1_000_000)):
        part, path = table.head(rows), folder / f"written.{ending}"
        row = {
            "table": f"{rows:,} x 50, {ending}",
            "write (s)": timed(partial(write, part, path))[0],
        }
        if (ending, rows) != ("csv", 1_000_000):
            row["pandas (s)"] = timed(partial(getattr(part, f"to_{ending}"), path, index=False))[0]
        yield row


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        show(f"Reading a clean CSV, beside pandas {pd.__version__}", list(reading(Path(folder))))
        show("Writing", list(writing(Path(folder))))


if __name__ == "__main__":
    main()
