"""A table several times the workers' memory, merged on a local cluster through the command line."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow.dataset
from common import show, synthetic
from distributed import LocalCluster

WORKERS, WORKER_BYTES = 2, 600 * 2**20
ROWS, COLUMNS = 100_000, 50


def write_sources(folder: Path, parts: int) -> list[Path]:
    """Two folders of Parquet files, each without a fifth of the columns."""
    table = synthetic(ROWS, COLUMNS)
    rng = np.random.default_rng(0)
    for name, columns in (("north", table.columns[10:]), ("south", table.columns[:-10])):
        (folder / name).mkdir()
        for part in range(parts // 2):
            rows = table[columns] + 0.1 * rng.standard_normal((ROWS, len(columns)))
            rows.to_parquet(folder / name / f"{part}.parquet", use_dictionary=False)
    return [folder / "north", folder / "south"]


def merge(address: str, parts: int) -> dict:
    with tempfile.TemporaryDirectory() as name:
        output = Path(name, "merged")
        sources = write_sources(Path(name), parts)
        options = ["--imputer", "gaussian", "--scheduler", address, "-o", output]
        start, peak = time.perf_counter(), 0
        client = psutil.Popen(
            [sys.executable, "-m", "comimp_nb", "merge", *sources, *options],
            stdout=subprocess.DEVNULL,
        )
        while client.poll() is None:
            peak = max(peak, client.memory_info().rss)
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        rows = pyarrow.dataset.dataset(output).count_rows()
    size = 8 * rows * COLUMNS
    return {
        "Rows": f"{rows:,}",
        "Table, GB": size / 2**30,
        "Times the workers' memory": size / (WORKERS * WORKER_BYTES),
        "Seconds": seconds,
        "Client's peak, MB": peak / 2**20,
    }


if __name__ == "__main__":
    options = {"threads_per_worker": 1, "memory_limit": WORKER_BYTES, "dashboard_address": None}
    with LocalCluster(n_workers=WORKERS, host="127.0.0.1", **options) as cluster:
        rows = [merge(cluster.scheduler_address, parts) for parts in (10, 100)]
    show(f"{WORKERS} workers of {WORKER_BYTES // 2**20} MB", rows)
