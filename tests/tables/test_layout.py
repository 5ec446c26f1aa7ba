"""Finding the table: separators, titles, headers, units, notes and totals."""

import pytest

import comimp_nb as ci
from comimp_nb.recipe import ReadOptions

HEADER = "name,age,weight\n"
ROWS = "Ann,50,61.5\nBo Li,61,80.25\nCy,47,70.5\nDi,38,55.75\n"
PLAIN = HEADER + ROWS
TABLE = {
    "name": ["Ann", "Bo Li", "Cy", "Di"],
    "age": [50, 61, 47, 38],
    "weight": [61.5, 80.25, 70.5, 55.75],
}
SAVINGS = {
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "padded": PLAIN.replace(",", " , "),
    "spaces": PLAIN.replace("Bo Li", '"Bo Li"').replace(",", "   "),
    "all quoted": "".join(f'"{line}"\n' for line in PLAIN.replace(",", '","').splitlines()),
    "windows": PLAIN.replace("\n", "\r\n"),
    "doubled returns": PLAIN.replace("\n", "\r\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "excel hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "title": "Clinic visits\n" + PLAIN,
    "padded title": "Clinic visits,,\n,,\n" + PLAIN,
    "title with commas": "Visits, by site, by year, final\n\n" + PLAIN,
    "preamble": "Study,ABC\nExported,2024-01-31\nRows,4\n\n" + PLAIN,
    "comments": "# from the lab, unchecked, do not share\n# version 2\n" + PLAIN,
    "group row": ",measured,\n" + PLAIN,
    "units": HEADER + ",years,(kg)\n" + ROWS,
    "rule": HEADER + "---,---,---\n" + ROWS,
    "totals": PLAIN + "Total,196,268\n",
    "bare totals": PLAIN + ",196,268\n",
    "summaries": PLAIN + ",,\nMean,49,67\nTotal:,196,268\n",
    "notes": PLAIN + "\nSource: the clinic, March, unchecked, by hand\n* estimated\n",
    "totals and note": PLAIN + "Total,196,268\nNote: rounded,,\n",
    "subtotals": PLAIN.replace("Cy", "A Total,111,141.75\nCy")
    + "B Total,85,126.25\nTotal,196,268\n",
    "numpy header": "# " + PLAIN,
    "row count": PLAIN + "(4 rows)\n",
    "empty rows": HEADER + "\n" + ROWS.replace("Cy", ",,\n\nCy") + ",,\n,,\n",
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "trailing separator on rows": HEADER + ROWS.replace("\n", ",\n"),
    "margin": "," + PLAIN.replace("\n", "\n,"),
    "repeated header": PLAIN.replace("Cy", HEADER + "Cy"),
    "pandas index": "," + HEADER + "".join(f"{n},{r}\n" for n, r in enumerate(ROWS.splitlines())),
    "r row names": HEADER + "".join(f"{n},{r}\n" for n, r in enumerate(ROWS.splitlines(), 1)),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_each_way_of_saving_gives_the_clean_table(saving, loaded, cells):
    assert cells(loaded(SAVINGS[saving]).frame) == TABLE


def test_a_clean_file_gives_no_findings(loaded):
    table = loaded(PLAIN)
    assert table.findings == ()
    assert table.options == ReadOptions()


@pytest.mark.parametrize("saving", ["semicolons", "title", "units", "totals", "pandas index"])
def test_a_guess_names_a_recipe_line_that_overrides_it(saving, loaded):
    (finding,) = loaded(SAVINGS[saving]).findings
    line = finding.message[finding.message.index("read.site.") :]
    assert ci.Recipe.from_toml(line).reading("site") != ReadOptions()


def test_options_override_the_guesses(loaded):
    assert len(loaded(SAVINGS["totals"], skip_footer=0).frame) == 5
    assert len(loaded(PLAIN, skip_footer=1).frame) == 3
    assert len(loaded(SAVINGS["units"], units_row=False).frame) == 5
    assert len(loaded(PLAIN, header=False).frame) == 5
    assert list(loaded(PLAIN, skip_rows=1, header=True).frame) == ["Ann", "50", "61.5"]
    assert list(loaded(SAVINGS["pandas index"], row_numbers=False).frame) == ["row_id", *TABLE]
    assert list(loaded(PLAIN, separator=";").frame) == ["name,age,weight"]


def test_a_second_header_of_questions_becomes_labels(loaded):
    table = loaded(
        "id,q1,q2\nRespondent,How old are you?,How tall?\n1,50,170\n2,61,181\n3,40,160\n"
    )
    assert table.frame["q1"].tolist() == [50, 61, 40]
    assert table.labels["q2"] == "How tall?"


def test_units_are_kept(loaded):
    assert loaded(SAVINGS["units"]).units == {"age": "years", "weight": "kg"}


@pytest.mark.parametrize(
    "row",
    [
        "Ed,,",
        "Ed Wu,,",
        "Ed,NA,NA",
        "Total,52,71.5",
        "Max,61,70",
        "Ed,refused,",
        "Ed,m,",
        "Ed,<18,?",
        ",9,",
    ],
)
@pytest.mark.parametrize("place", ["first", "last"])
def test_an_odd_row_of_data_is_never_dropped(row, place, loaded):
    text = f"{HEADER}{row}\n{ROWS}" if place == "first" else f"{PLAIN}{row}\n"
    frame = loaded(text).frame
    assert list(frame) == list(TABLE)
    assert len(frame) == 5


def test_a_total_that_does_not_add_up_is_kept_with_a_warning(loaded):
    assert [f.severity for f in loaded(PLAIN + "Total,52,71.5\n").findings] == ["warning"]


@pytest.mark.parametrize(
    "text",
    [ROWS, "Ed,,\n" + ROWS, "1,2,3\n4,9,1\n7,7,2\n", "Ed,?,?\n" + ROWS, "a,x\nb,y\na,y\nb,x\n"],
)
def test_a_file_without_a_header_keeps_its_first_row(text, loaded):
    table = loaded(text)
    assert table.frame.columns[0] == "column_1"
    assert len(table.frame) == text.count("\n")
    assert "read.site.names" in table.findings[0].message


def test_names_for_a_file_without_a_header(loaded, cells):
    table = loaded(ROWS, names=list(TABLE))
    assert cells(table.frame) == TABLE
    assert table.findings == ()
    assert cells(loaded("a,b,c\n" + ROWS, names=list(TABLE)).frame) == TABLE
    with pytest.raises(ci.ComImpError, match=r"2 names.*3 columns"):
        loaded(ROWS, names=["a", "b"])


@pytest.mark.parametrize(
    "header", ["country,2019,2020", "0,1,2", "id,1,2", ",age,weight", "name,,weight", "a,b,3"]
)
def test_unusual_headers_are_headers(header, loaded):
    first = ["7", "3", "9"] if header[0] in "0ia" else ["x", "y", "z"]
    text = header + "\n" + "".join(f"{cell},{n}.5,{n * n}\n" for n, cell in enumerate(first, 3))
    assert loaded(text).frame.shape == (3, 3)


def test_row_names_that_say_something_are_kept(loaded, cells):
    assert cells(loaded('"","x"\n"s1",1\n"s2",2\n').frame) == {"row_id": ["s1", "s2"], "x": [1, 2]}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("k\n4.1\n3.9\n", [4.1, 3.9]),
        ("k\n4,1\n3,9\n", [4.1, 3.9]),
        ("full name\nAnn Lee\nBo Li\n", ["Ann Lee", "Bo Li"]),
        ("name\nLee, Ann\nLi, Bo\n", ["Lee, Ann", "Li, Bo"]),
        ("engine size\n1248 CC\n1197 CC\n", [1248, 1197]),
        ("visit\nweek 1\nweek 2\n", ["week 1", "week 2"]),
        ("4.1\n3.9\n", [4.1, 3.9]),
    ],
)
def test_one_column(text, values, loaded, cells):
    assert list(cells(loaded(text).frame).values()) == [values]


def test_irregular_tabs_are_white_space_but_regular_ones_mark_gaps(loaded, cells):
    assert loaded("1.5\t2\t3\n4.5\t\t5\t6\n7.5\t8\t1\n").frame.shape == (3, 3)
    assert cells(loaded("a\tb\tc\n1\t\t3\n4\t5\t6\n").frame)["b"] == [None, 5]


def test_a_short_row_is_padded_with_a_warning(loaded, cells):
    table = loaded(PLAIN.replace("47,70.5", "47"))
    assert cells(table.frame)["weight"][2] is None
    assert "data row 3" in table.findings[0].message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("Bo Li", "Li, Bo"), "data row 2 has 4 cells"),
        (PLAIN.replace("Cy", '"Cy'), "line 4 is not closed"),
        (PLAIN + "Ed,4", "cut short"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "data row 2 has 2 cells"),
        ("bp,bp\n120,80\n", r"site\.csv.*'bp'"),
        ("", "empty"),
        ("\n ,\n", "empty"),
        (HEADER, "no rows"),
    ],
)
def test_what_cannot_be_placed_is_refused(text, message, loaded):
    with pytest.raises(ci.ComImpError, match=message):
        loaded(text)


@pytest.mark.parametrize("units", ["", "years,kg\n"])
def test_names_that_look_like_units_under_a_title(units, loaded, cells):
    table = loaded(f"Study 1\n\nage,w\n{units}50,70\n60,80\n")
    assert cells(table.frame) == {"age": [50, 60], "w": [70, 80]}


def test_empty_rows_at_the_end_are_reported_but_blank_lines_are_not(loaded):
    assert [f.kind for f in loaded("a,b\n1,2\n3,4\n,\n").findings] == ["empty rows"]
    assert not loaded("a,b\n1,2\n3,4\n\n\n").findings


def test_the_words_of_a_title_do_not_make_spaces_the_separator(loaded, cells):
    table = loaded("Study export\n\ndose\tn\n1\t5\n2\t6\n3\t7\n\nSource: the archive\n", "a.txt")
    assert cells(table.frame) == {"dose": [1, 2, 3], "n": [5, 6, 7]}
