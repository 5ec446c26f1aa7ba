"""Merges on a real local cluster of worker processes."""

import os
import signal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import comimp_nb as ci
from comimp_nb.ui.cli import main

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


def hospitals(rows=900, gaps=0.0):
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=rows)
    table = pd.DataFrame({name: hidden + rng.normal(size=rows) for name in "abcd"})
    table = table.mask(rng.random(table.shape) < gaps)
    table["visits"] = rng.poisson(np.exp(2 + hidden / 2))
    table["stage"] = np.array(["early", "middle", "late"])[np.digitize(hidden, [-0.5, 0.5])]
    table["outcome"] = hidden + rng.normal(size=rows)
    cut = rows * 2 // 3
    return {
        "north": table.iloc[:cut].drop(columns=["a", "stage"]),
        "south": table.iloc[cut:].drop(columns=["d", "visits"]),
    }


def partitioned(sources):
    return {name: dd.from_pandas(frame, npartitions=3) for name, frame in sources.items()}


def assert_same(lazy, eager):
    pd.testing.assert_frame_equal(lazy, eager, check_exact=False, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("rows", "gaps"), [(900, 0.0), (900, 0.15), (70_000, 0.05)])
def test_gaussian_matches_the_fills_in_memory(client, rows, gaps):
    sources = hospitals(rows, gaps)
    eager = ci.combine(sources, target="outcome", imputer="gaussian")
    lazy = ci.combine(partitioned(sources), target="outcome", imputer="gaussian")
    assert all(isinstance(frame, dd.DataFrame) for frame in (lazy.data, lazy.X, lazy.filled))
    assert_same(lazy.data.compute(), eager.data)
    assert_same(lazy.filled.compute(), eager.filled)
    assert lazy.X.dtypes.equals(eager.X.dtypes)
    assert lazy.recipe == eager.recipe
    new = sources["south"].head(3)
    assert_same(lazy.transform(new, "south"), eager.transform(new, "south"))


def test_what_is_fitted_on_a_sample_says_so(client):
    sources = hospitals(60_000)
    sources["north"] = dd.from_pandas(sources["north"], npartitions=2)
    lazy = ci.combine(sources, target="outcome")
    (finding,) = [finding for finding in lazy.findings if finding.kind == "sampled"]
    assert "60,000" in finding.message
    assert "curvature" in finding.message
    assert len(lazy.sample.data) < 60_000
    with pytest.raises(ci.ComImpError, match="sample"):
        lazy.evaluate()


def test_a_level_and_a_gap_outside_the_sample_survive(client):
    sources = hospitals(90_000)
    sources["south"].loc[89_001, "stage"] = "unstaged"
    sources["south"]["outcome"] = pd.array(np.arange(30_000) % 2, dtype="Int64")
    sources["south"].loc[89_002, "outcome"] = pd.NA
    sources["north"]["outcome"] = np.arange(60_000) % 2
    data = ci.combine(partitioned(sources), target="outcome", imputer="mean").data.compute()
    assert data.loc[89_001, "stage"] == "unstaged"
    assert data["outcome"].isna().sum() == 1


def test_a_conflict_stops_a_lazy_merge_and_suggest_settles_it(client):
    sources = hospitals()
    sources["north"].loc[[5, 400, 410], "visits"] = 9999
    with pytest.raises(ci.ConflictError, match="9999"):
        ci.combine(partitioned(sources))
    recipe = ci.suggest(partitioned(sources))
    assert ci.combine(partitioned(sources), recipe=recipe).X["visits"].max().compute() < 9999


@pytest.mark.parametrize("scheduler", ["address", "local"])
def test_command_line_goes_from_folders_to_parquet(client, tmp_path, scheduler):
    sources = hospitals()
    lazy = partitioned(sources)
    lazy["north"].to_parquet(tmp_path / "north", write_index=False)
    lazy["south"].to_csv(str(tmp_path / "south" / "wave-*.csv"), index=False, sep=";")
    address = client.scheduler.address if scheduler == "address" else "local"
    words = ["merge", tmp_path / "north", tmp_path / "south", "--target", "outcome"]
    words += ["--imputer", "gaussian", "--scheduler", address, "-o", tmp_path / "out"]
    assert not main([str(word) for word in words])
    eager = ci.combine(sources, target="outcome", imputer="gaussian")
    assert len(list((tmp_path / "out").iterdir())) == 6
    assert_same(pd.read_parquet(tmp_path / "out"), eager.data)


def test_a_lazy_result_never_replaces_its_input(client, tmp_path):
    sources = partitioned(hospitals())
    sources["north"].to_parquet(tmp_path / "north")
    sources["north"] = dd.read_parquet(tmp_path / "north")
    with pytest.raises(ci.ComImpError, match="input"):
        ci.combine(sources).save(tmp_path / "north")


def test_folds_run_on_the_cluster(client):
    merged = ci.combine(hospitals(300), target="outcome")
    with distributed.get_task_stream(client) as stream, joblib.parallel_config(backend="dask"):
        remote = merged.evaluate(Ridge(), n_jobs=-1).table
    assert stream.data
    pd.testing.assert_frame_equal(remote, merged.evaluate(Ridge()).table)


def test_a_killed_worker_costs_only_time(client, tmp_path):
    def kill_once(frame, fuse):
        try:
            Path(fuse).unlink()
        except FileNotFoundError:
            pass
        else:
            os.kill(os.getpid(), signal.SIGKILL)
        return frame

    sources = hospitals()
    fuse = tmp_path / "fuse"
    lazy = partitioned(sources)
    lazy["south"] = lazy["south"].map_partitions(kill_once, str(fuse), meta=lazy["south"]._meta)
    fuse.touch()
    merged = ci.combine(lazy, target="outcome", imputer="gaussian")
    assert not fuse.exists()
    fuse.touch()
    merged.save(tmp_path / "out")
    assert not fuse.exists()
    eager = ci.combine(sources, target="outcome", imputer="gaussian")
    assert_same(pd.read_parquet(tmp_path / "out"), eager.data)
