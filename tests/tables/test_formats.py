"""Encodings, archives, workbooks, statistical files and typed formats."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import comimp_nb as ci
from comimp_nb import limits
from comimp_nb.tables import load, write

TEXT = "name,dose\nJosé,1.5\nµ €,2\n"
TABLE = {"name": ["José", "µ €"], "dose": [1.5, 2]}


def zipped(data, names=("inner.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


def repacked(data, old=b"", new=b""):
    """An archive without compression, and with some bytes of its parts replaced."""
    whole, buffer = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, whole.read(name).replace(old, new))
    return buffer.getvalue()


def workbook(merged=None, **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(encoding, loaded, cells):
    assert cells(loaded(TEXT.encode(encoding)).frame) == TABLE


def test_a_stated_encoding(loaded):
    assert loaded("city,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").frame["city"][0] == "Łódź"
    with pytest.raises(ci.ComImpError, match="not valid utf-8"):
        loaded(TEXT.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_whatever_the_name(pack, loaded, cells):
    assert cells(loaded(pack(TEXT.encode())).frame) == TABLE


def test_an_archive_of_several_files_is_refused(loaded):
    with pytest.raises(ci.ComImpError, match=r"'a\.csv', 'b\.csv'"):
        loaded(zipped(TEXT, ["a.csv", "b.csv"]), "two.zip")


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_the_expanded_size_is_limited(pack, loaded, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 10_000)
    with pytest.raises(ci.ComImpError, match=r"Expanded bytes.*limit of 10,000"):
        loaded(pack(b"a,b\n" + b"1,2\n" * 10_000))


def test_columns_and_memory_are_limited(loaded, tmp_path, monkeypatch):
    with pytest.raises(ci.ComImpError, match="limit of 200,000"):
        loaded("a," * limits.COLUMNS + "a\n1\n")
    monkeypatch.setenv("MEM_LIMIT", str(2**30))
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(ci.ComImpError, match=r"memory.*Dask"):
        ci.read(tmp_path / "huge.csv")


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ci.ComImpError, match="stray cells"):
        ci.read(tmp_path / "far.xlsx")


def test_a_far_cell_in_an_opendocument_sheet_is_refused(tmp_path, loaded, monkeypatch):
    pd.DataFrame(TABLE).to_excel(tmp_path / "t.ods", index=False, engine="odf")
    far = (
        b'<table:table-row table:number-rows-repeated="90000"><table:table-cell/></table:table-row>'
        b'<table:table-row><table:table-cell table:number-columns-repeated="1000"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    data = repacked((tmp_path / "t.ods").read_bytes(), b"</table:table>", far + b"</table:table>")
    monkeypatch.setenv("MEM_LIMIT", str(2**30))
    with pytest.raises(ci.ComImpError, match="stray cells"):
        loaded(data, "t.ods")


def test_sheets(loaded, cells):
    rows = [["Visits"], [], ["id", "x"], ["007", 1.234], ["8", 2], ["Total", 3.234]]
    data = workbook(readme=[["a", "b"], ["c", "d"]], blank=[], first=rows, second=[["y"], [1]])
    table = loaded(data, "book.xlsx")
    assert cells(table.frame) == {"id": ["007", "8"], "x": [1.234, 2]}
    assert table.options.sheet == "first"
    assert 'read.site.sheet = "second"' in table.findings[0].message
    for sheet in ("second", 3):
        assert list(loaded(data, "book.xlsx", sheet=sheet).frame) == ["y"]
    with pytest.raises(ci.ComImpError, match="Did you mean 'second'"):
        loaded(data, "book.xlsx", sheet="secnd")


def test_a_merged_cell_speaks_for_each_of_its_rows(loaded):
    data = workbook("A2:A3", s=[["site", "x"], ["north", 1], [None, 2], ["south", 3]])
    assert loaded(data, "book.xlsx").frame["site"].tolist() == ["north", "north", "south"]


def test_a_formula_without_a_result_is_not_a_gap(loaded):
    with pytest.raises(ci.ComImpError, match="cell B3"):
        loaded(workbook(s=[["a", "b"], [1, 2], [3, "=A3*2"]]), "book.xlsx")


def test_the_zero_that_a_script_stores_for_a_formula_is_no_result(tmp_path):
    frame = pd.DataFrame({"a": [1, 3], "b": ["=A2*2", "=A3*2"]})
    frame.to_excel(tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    with pytest.raises(ci.ComImpError, match="cell B2"):
        ci.read(tmp_path / "t.xlsx")


def test_a_changed_byte_in_a_workbook_is_refused(loaded):
    data = repacked(workbook(s=[["a"], ["Anna"]]))
    with pytest.raises(ci.ComImpError, match="damaged"):
        loaded(data.replace(b"Anna", b"Anne"), "t.xlsx")


def test_opendocument(tmp_path, cells):
    pd.DataFrame(TABLE).to_excel(tmp_path / "t.ods", index=False, engine="odf")
    assert cells(ci.read(tmp_path / "t.ods")) == TABLE


def test_json_lines_keep_their_digits_and_words(loaded, cells):
    lines = '{"id": 9007199254740993, "c": "NA", "v": {"x": 1.0}}\n\n{"c": null, "ok": true}\n'
    assert cells(loaded(lines, "t.jsonl").frame) == {
        "id": [9007199254740993, None],
        "c": ["NA", None],
        "v.x": [1.0, None],
        "ok": [None, True],
    }
    assert cells(loaded('[{"a": 1},\n {"a": 2}]', "t.json").frame) == {"a": [1, 2]}


def test_parquet_parts_keep_their_order_and_every_column(tmp_path):
    for number in range(12):
        columns = {"a": [number + 0.5], "b": "late"} if number > 9 else {"a": [number]}
        pd.DataFrame(columns).to_parquet(tmp_path / f"part.{number}.parquet")
    table = ci.read(tmp_path)
    assert table.a.tolist() == [*range(10), 10.5, 11.5]
    assert table.b.count() == 2
    pd.DataFrame({"a": ["twelve"]}).to_parquet(tmp_path / "part.12.parquet")
    with pytest.raises(ci.ComImpError, match="parts disagree"):
        ci.read(tmp_path)


def test_a_parquet_folder_that_is_split_by_a_column(tmp_path):
    pd.DataFrame({"x": [1, 2], "site": ["a", "b"]}).to_parquet(tmp_path, partition_cols=["site"])
    assert ci.read(tmp_path).to_dict("list") == {"x": [1, 2], "site": ["a", "b"]}


def test_stata_files_that_number_the_answers_differently_agree(tmp_path):
    for codes, labels in (([1, 2], {1: "yes", 2: "no"}), ([2, 1], {1: "no", 2: "yes"})):
        frame, path = pd.DataFrame({"smokes": codes}), tmp_path / "t.dta"
        pyreadstat.write_dta(frame, path, variable_value_labels={"smokes": labels})
        assert ci.read(path)["smokes"].tolist() == ["yes", "no"]
        assert ci.read(path, value_labels=False)["smokes"].tolist() == codes


def test_spss_labels_and_declared_missing_codes(tmp_path, cells):
    pyreadstat.write_sav(
        pd.DataFrame({"age": [30, 999, 50, 90], "arm": ["a", "", "b", "a"]}),
        tmp_path / "t.sav",
        column_labels={"age": "Age at entry"},
        variable_value_labels={"age": {90: "90 or more", 999: "refused"}},
        missing_ranges={"age": [999]},
    )
    table = load(tmp_path / "t.sav", "site")
    assert cells(table.frame) == {"age": [30, None, 50, 90], "arm": ["a", None, "b", "a"]}
    assert "999" in table.findings[0].message
    with pytest.warns(UserWarning, match="90 or more"):
        frame = ci.read(tmp_path / "t.sav")
    assert load(frame, "site").labels == table.labels == {"age": "Age at entry"}


def test_a_zero_in_a_sas_transport_file_is_zero(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"x": [0.0, 1.5]}), tmp_path / "t.xpt")
    assert ci.read(tmp_path / "t.xpt")["x"].tolist() == [0.0, 1.5]


WRITERS = {
    **dict.fromkeys(["xlsx", "parquet", "feather", "jsonl", "csv.gz", "csv.bz2", "csv.xz"], write),
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_a_truncated_or_overwritten_file_is_refused(ending, tmp_path, loaded):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    WRITERS[ending](frame, tmp_path / f"whole.{ending}")
    data = (tmp_path / f"whole.{ending}").read_bytes()
    assert loaded(data, f"t.{ending}").frame.shape == frame.shape
    noise = np.random.default_rng(0).bytes(len(data))
    for damaged in (data[:9], data[: len(data) // 2 + 1], data[:-203], data[:20] + noise, noise):
        with pytest.raises(ci.ComImpError, match=rf"t\.{ending}"):
            loaded(damaged, f"t.{ending}")
