"""What is written comes back, and is safe to open."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

import comimp_nb as ci
from comimp_nb.tables import write

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "-5"]
FRAME = pd.DataFrame(
    {
        "id": ["007", "07", "7", "0", "1", "2", "3", "4"],
        "long": np.arange(8) + 2**60,
        "level": ["NA", "None", None, "null", "a,b", 'say "x"', " padded ", "two\nlines"],
        "=head": FORMULAS,
        "x": [0.1 + 0.2, -1 / 3, 1e-300, 1e300, np.nan, -5.0, 1.234, 123456789.12345679],
        "n": pd.array([1, -2, None, 4, 5, 6, 7, 8], "Int64"),
        "ok": [True, False] * 4,
        "day": pd.date_range("2021-03-04", periods=8, unit="us"),
        "moment": pd.date_range("2021-03-04", periods=8, freq="90min", unit="us"),
        "markup": ["<r>x</r>", "_x000D_", "é", "http://a", "'", "{=1}", "Total", "Source: x"],
    }
)


@pytest.mark.parametrize("ending", ["csv", "tsv", "csv.gz", "xlsx", "parquet", "feather", "jsonl"])
def test_round_trip(ending, tmp_path):
    write(FRAME, tmp_path / f"t.{ending}")
    pd.testing.assert_frame_equal(ci.read(tmp_path / f"t.{ending}"), FRAME, check_exact=True)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [120.0, 80.0]},
        {"x": [1.5, np.nan, np.nan, 2.5, np.nan]},
        {"x": [1.5, np.nan], "y": ["a", None]},
        {"x": ["NA", "Mild"]},
        {"x": [1.234, 567.0], "y": [np.nan, np.nan]},
        {"2019": [1, 2], "2020": [3, 4]},
        {"x": ["a", "b", "Total"], "y": [1, 2, 3]},
        {"x": ["007", "08"], "y": ["NA", "b"]},
    ],
)
def test_small_tables_survive_csv(columns, tmp_path):
    write(pd.DataFrame(columns), tmp_path / "t.csv")
    pd.testing.assert_frame_equal(ci.read(tmp_path / "t.csv"), pd.DataFrame(columns))


def test_formulas_stay_text_and_negative_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=head": pd.Categorical(FORMULAS), "n": -1.5})
    write(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert all(text.startswith("'") for text, _ in rows)
    assert rows[1][1] == "-1.5"
    write(frame, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert [(c.data_type, c.value) for c in sheet["A"]] == [("s", t) for t in ["=head", *FORMULAS]]
    assert sheet["B2"].value == -1.5


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_unusual_columns_are_written(ending, tmp_path):
    frame = pd.DataFrame(
        {
            "mixed": [1, "a"],
            "bins": pd.cut([1, 9], [0, 5, 10]),
            "zoned": pd.to_datetime(["2021-01-01", "2021-06-01"]).tz_localize("Europe/Paris"),
            "span": pd.to_timedelta([1, 2], "D"),
            "lists": [[1], [2, 3]],
            0: np.float32([0.1, 0.2]),
        }
    )
    write(frame, tmp_path / f"t.{ending}")
    back = ci.read(tmp_path / f"t.{ending}")
    assert back["bins"].tolist() == ["(0, 5]", "(5, 10]"]
    assert back["zoned"].tolist() == frame["zoned"].tolist()
    assert back["0"].astype("float32").tolist() == frame[0].tolist()


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (pd.DataFrame({"x": np.zeros(2**20)}), "t.xlsx", "Rows in t.xlsx"),
        (pd.DataFrame(np.zeros((1, 2**14 + 1))), "t.xlsx", "Columns in t.xlsx"),
        (pd.DataFrame({"x": ["a" * 40_000]}), "t.xlsx", "Characters in row 2"),
        (FRAME, "t.docx", r"\.parquet"),
        (FRAME[["x", "x"]], "t.csv", "repeated"),
    ],
)
def test_refusals_leave_nothing_behind(frame, name, message, tmp_path):
    with pytest.raises(ci.ComImpError, match=message):
        write(frame, tmp_path / name)
    assert not list(tmp_path.iterdir())
