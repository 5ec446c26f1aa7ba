"""Refusals under a real memory cap, and interruptions of the real command."""

import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's memory cap")

CAPPED = """
import resource, numpy as np, pandas as pd, psutil, comimp_nb as ci
rng = np.random.default_rng(0)
def table(rows, names):
    return pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)
sources = {sources}
ci.combine([table(20, ["a", "b"])])
cap = psutil.Process().memory_info().vms + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
try:
    ci.combine(sources, imputer={imputer!r})
except ci.ComImpError as error:
    print(error)
"""


@linux_only
@pytest.mark.parametrize(
    ("sources", "imputer", "fix"),
    [
        ("[table(400_000, ['x0']), table(50, [f'x{j}' for j in range(500)])]", "auto", "Dask"),
        ("[table(2600, [f'x{j}' for j in range(2500)])]", "gaussian", "reduce="),
        ("[table(400_000, [f'x{j}' for j in range(40)])]", "soft", "Dask"),
    ],
)
def test_work_that_would_not_fit_is_refused(sources, imputer, fix):
    script = CAPPED.format(sources=sources, imputer=imputer)
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "GB of memory" in done.stdout
    assert fix in done.stdout


def test_too_many_columns_are_refused():
    with pytest.raises(ci.ComImpError, match="200,000"):
        ci.combine([pd.DataFrame(np.zeros((1, 200_001)))])


@linux_only
def test_ctrl_c_while_writing_keeps_the_earlier_output(tmp_path):
    values = np.random.default_rng(0).normal(size=(30_000, 20))
    pd.DataFrame(values).add_prefix("x").to_parquet(tmp_path / "in.parquet")
    (tmp_path / "out.xlsx").write_text("earlier")
    words = [sys.executable, "-m", "comimp_nb", "merge", "in.parquet", "-o", "out.xlsx"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as command:
        while not list(tmp_path.glob(".comimp-*")) and command.poll() is None:
            time.sleep(0.02)
        time.sleep(0.2)
        command.send_signal(signal.SIGINT)
        errors = command.communicate()[1]
    assert command.returncode != 0
    assert "Traceback" not in errors
    assert (tmp_path / "out.xlsx").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.parquet", "out.xlsx"]
