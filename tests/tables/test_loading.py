"""Paths, tables in memory, and real files."""

import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import comimp_nb as ci
from comimp_nb.tables import load


def test_a_frame_is_neither_copied_nor_changed():
    frame = pd.DataFrame(np.ones((3, 2)), index=[7, 7, 9])
    table = load(frame, "site")
    assert list(table.frame) == ["0", "1"]
    assert table.frame.index.equals(pd.RangeIndex(3))
    assert np.shares_memory(table.frame["0"].to_numpy(), frame[0].to_numpy())
    assert (list(frame), list(frame.index)) == ([0, 1], [7, 7, 9])


def test_a_meaningful_index_becomes_a_column(tmp_path):
    frame = pd.DataFrame({"pid": [5, 6], "visit": [1, 1], "x": [0.5, 1.5]})
    frame.set_index("pid").to_parquet(tmp_path / "t.parquet")
    indexed = [frame.set_index(["pid", "visit"]), frame.set_index("pid", drop=False)]
    for source in (*indexed, tmp_path / "t.parquet"):
        pd.testing.assert_frame_equal(load(source, "site").frame, frame)
    assert load(frame.set_axis(["a", "b"]), "site").frame["row_id"].tolist() == ["a", "b"]


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch])
def test_polars_and_arrow_keep_types_beside_gaps(make, cells):
    columns = {"id": [2**60 + 1, None], "ok": [True, None], "name": ["a", None], "x": [0.5, None]}
    frame = load(make(columns), "site").frame
    assert cells(frame) == columns
    assert frame.dtypes.astype(str).tolist() == ["Int64", "boolean", "str", "float64"]


def test_a_databases_decimals_become_numbers():
    frame = load(pa.table({"n": [Decimal(7)], "x": [Decimal("1.50")]}), "site").frame
    assert frame.dtypes.astype(str).tolist() == ["int64", "float64"]


def test_polars_levels_become_categories():
    frame = pl.DataFrame({"g": pl.Series(["b", None, "a"], dtype=pl.Enum(["b", "a"]))})
    assert load(frame, "site").frame["g"].cat.categories.tolist() == ["b", "a"]


def test_numpy_with_names(cells):
    records = np.array([(1, 2.5)], dtype=[("a", int), ("b", float)])
    for source in (records, (np.array([[1, 2.5]]), ["a", "b"])):
        assert cells(load(source, "site").frame) == {"a": [1], "b": [2.5]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.ones((2, 2)), "no column names"),
        ((np.ones((2, 2)), ["a"]), "one name for each"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "repeated: '1'"),
        (pa.table([[1], [2]], names=["a", "a"]), "repeated: 'a'"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame(), "no columns"),
        ({"a": [1], "b": [1, 2]}, "not a table"),
        (None, "not a table"),
        (pd.Series([1]), "not a table"),
        ("nowhere/site.csv", "There is no file"),
        ("https://data.invalid/site.csv", "web address"),
    ],
)
def test_bad_sources(source, message):
    with pytest.raises(ci.ComImpError, match=message):
        load(source, "site")


def test_bad_paths_and_options(tmp_path, loaded):
    loaded("a\n1\n", "clinic.csv")
    with pytest.raises(ci.ComImpError, match=r"Did you mean 'clinic\.csv'"):
        ci.read(tmp_path / "clinc.csv")
    with pytest.raises(ci.ComImpError, match="not a file"):
        ci.read(tmp_path)
    with pytest.raises(ci.ComImpError, match="Did you mean 'separator'"):
        ci.read(tmp_path / "clinic.csv", seperator=";")
    with pytest.raises(ci.ComImpError, match="number of rows"):
        ci.read(tmp_path / "clinic.csv", skip_rows=-1)
    with pytest.raises(ci.ComImpError, match="web page"):
        loaded("<!DOCTYPE html><p>Sign in")


def test_read_warns_of_doubtful_guesses_and_keeps_units(tmp_path):
    (tmp_path / "t.csv").write_text("id,w\n1,70 kg\n2,80 kg\nTotal,150\n")
    with pytest.warns(UserWarning, match="skip_footer=0"):
        frame = ci.read(tmp_path / "t.csv")
    assert load(frame[frame["w"] > 75], "site").units == {"w": "kg"}


@pytest.mark.skipif("COMIMP_DATA" not in os.environ, reason="needs the folder of real data")
@pytest.mark.parametrize(
    ("name", "shape", "numeric"),
    [
        ("seeds/seeds_dataset.txt", (210, 8), 8),
        ("heart/processed.switzerland.data", (123, 14), 14),
        ("happiness/2018.csv", (156, 9), 8),
        ("cardekho/Car details v3.csv", (8128, 13), 6),
        ("liver/hcvdat0.csv", (615, 13), 11),
        ("nhanes/alcohol-2017.XPT", (8965, 10), 10),
        ("student/student-mat.csv", (395, 33), 16),
        ("parkinson/pd_speech_subject_means.csv.gz", (252, 752), 751),
        ("formats/deaths.xlsx", (10, 6), 1),
        ("formats/titanic3.xls", (1309, 14), 7),
        ("formats/electric.sav", (240, 13), 9),
        ("formats/iris.dta", (150, 5), 4),
        ("formats/iris.sas7bdat", (150, 5), 4),
    ],
)
def test_real_files(name, shape, numeric):
    frame = load(Path(os.environ["COMIMP_DATA"], name), "site").frame
    assert frame.shape == shape
    assert frame.select_dtypes("number").shape[1] == numeric
