"""From cells to types."""

import pandas as pd
import pytest

import comimp_nb as ci
from comimp_nb.tables import parse_dates, parse_numbers

APRIL = [pd.Timestamp("2021-04-03"), pd.Timestamp("2021-04-25")]


@pytest.fixture
def column(loaded):
    """Load cells as the column x of a file that has an id beside it."""

    def load_column(written, separator=",", **options):
        quoted = [f'"{cell}"' if separator in cell else cell for cell in written]
        rows = [f"{number + 5}{separator}{cell}\n" for number, cell in enumerate(quoted)]
        return loaded(f"id{separator}x\n{''.join(rows)}", **options)

    return load_column


@pytest.mark.parametrize(
    ("written", "dtype", "values"),
    [
        (["120", "-5", "+3"], "int64", [120, -5, 3]),
        (["120", "", "NA", "?", "."], "Int64", [120, None, None, None, None]),
        (["120.0", "80.0"], "float64", [120.0, 80.0]),
        (["1e-3", ".5", "#DIV/0!"], "float64", [0.001, 0.5, None]),
        (["007", "07"], "str", ["007", "07"]),
        (["1"] * 40 + ["01"], "str", ["1"] * 40 + ["01"]),
        (["9007199254740993", ""], "Int64", [9007199254740993, None]),
        (["12345678901234567890123", "1"], "str", ["12345678901234567890123", "1"]),
        (["0x1F", "12"], "str", ["0x1F", "12"]),
        (["1", "2b"], "str", ["1", "2b"]),
        (["20s", "30s"], "str", ["20s", "30s"]),
        (["4", "<0.5", "8"], "str", ["4", "<0.5", "8"]),
        (["4", "about 12", "8"], "str", ["4", "about 12", "8"]),
        (["5 kg", "7 lb"], "str", ["5 kg", "7 lb"]),
        (["None", "Mild", "NA"], "str", ["None", "Mild", None]),
        (["NA", "DE", "FR"], "str", ["NA", "DE", "FR"]),
        (["YES", "NO", "NA"], "str", ["YES", "NO", None]),
        (["AA", "AG", "NA"], "str", ["AA", "AG", None]),
        (["+", "-"], "str", ["+", "-"]),
        (["1", "None", "2"], "str", ["1", "None", "2"]),
        (["1.5", "None"], "float64", [1.5, None]),
        (["TRUE", "false", ""], "boolean", [True, False, None]),
        (["1,234.5", "12"], "float64", [1234.5, 12]),
        (["1.234,5", "12"], "float64", [1234.5, 12]),
        (["1,234,567", "1,200"], "int64", [1234567, 1200]),
        (["1 234", "1'200", "1\u00a0100"], "int64", [1234, 1200, 1100]),
        (["−2.5", "(3.50)", "4.25-"], "float64", [-2.5, -3.5, -4.25]),
        (["１２．５", "3", "٤٢", "\u200e7\u200b"], "float64", [12.5, 3, 42, 7]),
        (["10²", "5"], "str", ["10²", "5"]),
        (["Mild", "#VALUE!"], "str", ["Mild", None]),
        (["3 Apr 2021", "25/04/2021", "0000-00-00"], "datetime64[us]", [*APRIL, None]),
        (["２０２１年４月３日", "Sunday, April 25, 2021"], "datetime64[us]", APRIL),
        (["2021-03-04", "25/04/2021"], "str", ["2021-03-04", "25/04/2021"]),
        (["1.234", "7.632"], "float64", [1.234, 7.632]),
        (["2021-04-03", "2021-04-25"], "datetime64[us]", APRIL),
        (["3/4/2021", "25/04/2021"], "datetime64[us]", APRIL),
        (["04/03/2021", "04/25/2021"], "datetime64[us]", APRIL),
        (["03APR2021", "25 April 2021"], "datetime64[us]", APRIL),
        (["03/04/2021", "05/04/2021"], "str", ["03/04/2021", "05/04/2021"]),
        (["2021-02-30", "2021-04-25"], "str", ["2021-02-30", "2021-04-25"]),
    ],
)
def test_types(written, dtype, values, column, cells):
    frame = column(written).frame
    assert cells(frame)["x"] == values
    assert str(frame["x"].dtype) == dtype


@pytest.mark.parametrize(
    ("written", "values", "unit"),
    [
        (["1248 CC", "1197 cc"], [1248, 1197], "CC"),
        (["$1,200", "$950"], [1200, 950], "$"),
        (["12%", "7.5 %"], [12, 7.5], "%"),
        (["3,50 €", "12 €"], [3.5, 12], "€"),
    ],
)
def test_a_unit_in_the_cells_is_noted(written, values, unit, column):
    table = column(written)
    assert table.frame["x"].tolist() == values
    assert table.units == {"x": unit}
    assert any(repr(unit) in finding.message for finding in table.findings)


@pytest.mark.parametrize(
    ("written", "separator"),
    [(["1,234", "567"], ","), (["1.234", "567"], ";"), (["1.200", "567"], ","), (["1,234"], "\t")],
)
def test_an_ambiguous_mark_is_asked_about(written, separator, column):
    with pytest.raises(ci.ComImpError, match=r"'x'.*read\.site\.decimal"):
        column(written, separator)
    firsts = [column(written, separator, decimal=mark).frame["x"][0] for mark in ".,"]
    assert max(firsts) == pytest.approx(1000 * min(firsts))


def test_other_columns_prove_the_mark_and_the_order(loaded, cells):
    table = loaded(
        "k;pay;born;seen\n3,9;1.200;25.04.1970;03.04.2021\n4;950;01.01.1980;05.04.2021\n"
    )
    assert cells(table.frame)["pay"] == [1200, 950]
    assert table.frame["seen"][0] == APRIL[0]
    assert (table.options.decimal, table.options.date_order) == (",", "dmy")
    assert {"decimal mark", "date order"} <= {finding.kind for finding in table.findings}


def test_a_stated_order_reads_ambiguous_dates(column):
    assert "date_order" in column(["03/04/2021"]).findings[0].message
    assert column(["03/04/2021"], date_order="dmy").frame["x"][0] == APRIL[0]
    assert column(["04/03/21"], date_order="mdy").frame["x"][0] == APRIL[0]


def test_gaps_and_text_can_be_stated(column, cells):
    assert cells(column(["NA", "DE"], gaps=["NA"]).frame)["x"] == [None, "DE"]
    assert cells(column(["NA", "Mild"], gaps=[]).frame)["x"] == ["NA", "Mild"]
    assert cells(column(["nd", "4"], gaps=["nd"]).frame)["x"] == [None, 4]
    assert cells(column(["1", "2"], text=["x"]).frame)["x"] == ["1", "2"]
    with pytest.raises(ci.ComImpError, match="Did you mean 'id'"):
        column(["1"], text=["idd"])


def test_dates_saved_as_day_numbers_are_pointed_out(loaded):
    assert loaded("visit_date,x\n44259,1\n44300,2\n").findings[0].kind == "day numbers"


def test_parse_numbers_reports_the_odd_cells():
    text = pd.Series(["4 mg", "<0.5", None, "8 mg", "<0.5", "about 12"], index=list("abcdef"))
    numbers = parse_numbers(text)
    assert numbers.odd == {"<0.5": 2, "about 12": 1}
    assert (numbers.count, numbers.unit, numbers.clean) == (2, "mg", False)
    assert numbers.values["d"] == 8


def test_parsers_take_empty_and_categorical_columns():
    for empty in (pd.Series([], dtype="str"), pd.Series([None, None])):
        assert not parse_numbers(empty).clean
        assert parse_dates(empty).values is None
    assert parse_numbers(pd.Series(["1", "2"], dtype="category")).values.tolist() == [1, 2]


def test_times_of_day_and_offsets():
    assert parse_dates(pd.Series(["25/4/2021 3:30 PM"])).values[0].hour == 15
    moment = parse_dates(pd.Series(["2021-04-03T01:00:00+02:00"])).values[0]
    assert moment == pd.Timestamp("2021-04-02 23:00", tz="UTC")


@pytest.mark.parametrize("short", ["03/04/2021", "03/04/21"])
def test_the_options_used_give_the_same_table_again(short, loaded):
    text = f"k;born;seen\n3,9;25/04/1970;{short}\n1.200,5;01/01/1980;{short}\n"
    first = loaded(text)
    pd.testing.assert_frame_equal(loaded(text, **vars(first.options)).frame, first.frame)
