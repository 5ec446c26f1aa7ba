"""Large files take a quicker way, which must give what the careful way gives."""

import numpy as np
import pandas as pd
import pytest

import comimp_nb as ci

ROWS = [f"{n},{n % 90}.5,{'ab'[n % 2]}{n % 7},{n * 7 % 100}" for n in range(9000)]


def text(middle="1,2.5,a,3", end=""):
    return "\n".join(["id,x,group,count", *ROWS[:5000], middle, *ROWS[5000:]]) + f"\n{end}"


@pytest.mark.parametrize(
    ("middle", "name", "value"),
    [
        ("1,2.5,a,3", "count", 3),
        ("007,2.5,a,3", "id", "007"),
        ("0x1F,2.5,a,3", "id", "0x1F"),
        ("123456789012345678901,2.5,a,3", "id", "123456789012345678901"),
        ("1,<0.5,a,3", "x", "<0.5"),
        ("1,?,a,3", "x", None),
        ("1,2.5,a,3.5", "count", 3.5),
        ("1,2.5,a,NA", "count", None),
        ("1,2.5,,3", "group", None),
        ("1,2.5,NA,3", "group", None),
        ("1,2.5, José ,3", "group", "José"),
        ('1,2.5,"two\nlines",3', "group", "two\nlines"),
        ("1,2.5", "count", None),
    ],
)
def test_a_late_surprise(middle, name, value, loaded, cells):
    frame = loaded(text(middle)).frame
    assert len(frame) == 9001
    assert cells(frame.iloc[[5000]])[name] == [value]
    pd.testing.assert_frame_equal(frame, loaded(text(middle), separator=",").frame)


@pytest.mark.parametrize("end", ["Source: the lab\n", ",,,\n\n", "Total,,,\n"])
def test_notes_under_a_large_table(end, loaded):
    pd.testing.assert_frame_equal(loaded(text(end=end)).frame, loaded(text()).frame)


def test_a_late_accent_in_windows_1252(loaded):
    assert loaded(text("1,2.5,José,3").encode("cp1252")).frame["group"][5000] == "José"


@pytest.mark.parametrize("middle", ['1,2.5,a,"3', '1,2.5,"a,3', "1,2.5,a,3,4", "1,2.5,a\0\0,3"])
def test_late_damage_is_refused(middle, loaded):
    with pytest.raises(ci.ComImpError):
        loaded(text(middle))


def test_the_result_can_be_edited(loaded):
    frame = loaded(text()).frame
    frame.loc[0, ["id", "x"]] = -1
    assert frame["x"][0] == frame["id"][0] == -1


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_wide_table(options, loaded):
    values = np.random.default_rng(0).normal(size=(70, 1500)).round(2)
    frame = pd.DataFrame(values).add_prefix("g").assign(g7=range(70), g9="text")
    pd.testing.assert_frame_equal(loaded(frame.to_csv(index=False, **options)).frame, frame)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_table_of_several_blocks(end, loaded):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=9000),
            "n": pd.array(rng.integers(1, 99, 9000), "Int64"),
            "note": [f"row {n}, {'long ' * 200}." for n in range(9000)],
        }
    ).mask(rng.random((9000, 3)) < [0.1, 0.1, 0])
    pd.testing.assert_frame_equal(
        loaded(frame.to_csv(index=False, lineterminator=end)).frame, frame
    )
