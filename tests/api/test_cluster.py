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


def merge_folders(client, folder, *options, command="merge", output="out"):
    words = [command, folder / "north", folder / "south.csv", "--imputer", "gaussian", *options]
    words += ["--scheduler", client.scheduler.address, "-o", folder / output]
    return main([str(word) for word in words])


def assert_as_from_one_file(folder, north):
    eager = ci.combine({"north": north, "south": folder / "south.csv"}, imputer="gaussian")
    eager.save(folder / "eager.parquet")
    assert_same(pd.read_parquet(folder / "out"), pd.read_parquet(folder / "eager.parquet"))


@pytest.fixture
def north(tmp_path):
    """Rows to put in the folder `north`, which lies beside `south.csv`."""
    sources = hospitals(300)
    (tmp_path / "north").mkdir()
    sources["south"].to_csv(tmp_path / "south.csv", index=False)
    return sources["north"].round(2)


def test_a_folders_csv_files_mean_what_they_would_as_one(client, tmp_path, north, capsys):
    # The first file alone cannot show what any of these columns mean.
    north = north.assign(
        seen=pd.date_range("2020-03-01", periods=200),
        volume=[1.125] * 10 + [1.5, 2.25] * 95,
        region=["NA"] * 10 + ["NA", "EU"] * 95,
        checked=["True", "False"] * 99 + ["unsure"] * 2,
    )
    north.loc[:9, ["b", "c", "d", "outcome"]] = np.nan
    style = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "index": False}
    north[:10].to_csv(tmp_path / "north/1.csv", **style)
    north[:0].to_csv(tmp_path / "north/2.csv", **style)
    north[10:100].to_csv(tmp_path / "north/3.csv", **style)
    north[100:].to_csv(tmp_path / "north/4.csv", index=False)
    (tmp_path / "north/5.csv").touch()
    north.to_csv(tmp_path / "north.csv", index=False)
    assert not merge_folders(client, tmp_path, command="suggest", output="merge.toml")
    assert not merge_folders(client, tmp_path, "--recipe", tmp_path / "merge.toml")
    assert_as_from_one_file(tmp_path, tmp_path / "north.csv")
    assert "(2.csv): passed over" in capsys.readouterr().out


def test_stated_reading_options_survive_the_guesses_of_other_files(client, tmp_path, north):
    north[:100].assign(grade=[1, 2] * 50).to_csv(tmp_path / "north/1.csv", index=False)
    north[100:].assign(grade=["1", "late"] * 50).to_csv(tmp_path / "north/2.csv", index=False)
    (tmp_path / "given.toml").write_text('read.north.text = ["visits"]')
    given = ["--recipe", tmp_path / "given.toml"]
    assert not merge_folders(client, tmp_path, *given, command="suggest", output="merge.toml")
    assert ci.Recipe.load(tmp_path / "merge.toml").reading("north").text == ("visits",)


def test_files_in_different_units_are_converted_to_the_first(client, tmp_path, north):
    weights = 60 + north["visits"]
    north[:100].assign(weight=weights.astype(str) + " kg").to_csv(tmp_path / "north/1.csv")
    north[100:].assign(weight=(weights * 1000).astype(str) + " g").to_csv(tmp_path / "north/2.csv")
    assert not merge_folders(client, tmp_path)
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "out")["weight"][:200], weights)


def test_parquet_files_keep_the_columns_that_the_first_lacks(client, tmp_path, north):
    parts = {"a": north[:100].drop(columns="d"), "b": north[:0], "c": north[100:]}
    for ward, rows in parts.items():
        (tmp_path / f"north/ward={ward}").mkdir()
        rows.to_parquet(tmp_path / f"north/ward={ward}/part.parquet", index=False)
    assert not merge_folders(client, tmp_path)
    merged = pd.read_parquet(tmp_path / "out")
    assert merged["d"][100:200].tolist() == north["d"][100:].tolist()
    assert merged["ward"][:200].tolist() == ["a"] * 100 + ["c"] * 100


def test_a_large_parquet_file_is_cut_at_row_groups(client, tmp_path, north, monkeypatch):
    monkeypatch.setattr("comimp_nb.api.folders._PART_BYTES", 1)
    north = north.set_axis(pd.RangeIndex(1000, 1200, name="patient_id"))
    north.to_parquet(tmp_path / "north/all.parquet", row_group_size=80)
    assert not merge_folders(client, tmp_path)
    assert len(list((tmp_path / "out").iterdir())) == 4
    assert_as_from_one_file(tmp_path, north)


def test_a_damaged_file_in_a_folder_is_named(client, tmp_path, north, capsys):
    north.to_parquet(tmp_path / "north/1.parquet")
    (tmp_path / "north/2.parquet").write_bytes((tmp_path / "north/1.parquet").read_bytes()[:-50])
    assert merge_folders(client, tmp_path) == 2
    assert "2.parquet could not be read" in capsys.readouterr().err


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
