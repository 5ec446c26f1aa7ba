"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Callable
from functools import partial

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from comimp_nb.errors import counted, listed, unknown
from comimp_nb.tables import grid, xlsx
from comimp_nb.tables.header import HEAD_ROWS, find_header
from comimp_nb.tables.style import Style
from comimp_nb.tables.table import Reading

_BYTES_PER_CELL = 150
_XLS_COLUMNS = 256
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_ABOUT = re.compile(
    r"(?i)read ?me|notes?|about|info|cover|contents|instructions|legend|code ?book|meta ?data"
    r"|(data )?dictionary"
)


def read_workbook(data: bytes, reading: Reading) -> pd.DataFrame:
    """Read one sheet. Its cells go through the same steps as those of a text file."""
    package = xlsx.Package(data)
    package.check_extent(reading)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    merges = "content.xml" not in package.names  # calamine cannot list an OpenDocument file's
    open_sheet = partial(book.get_sheet_by_name, load_merged_cells=merges)
    if reading.options.sheet is None:
        sheet = _likeliest_sheet(book, open_sheet, reading)
    else:
        sheet = open_sheet(_sheet_name(reading.options.sheet, book.sheet_names, reading))
    if not package.names and sheet.end and sheet.end[1] >= _XLS_COLUMNS:
        raise reading.error("a cell lies outside the sheet, so the file is damaged. Copy it again.")
    rows, typed_points = _rows(sheet, merges, reading)
    exact = package.is_our_own()
    style = Style(exact=exact, points=exact or not typed_points, meant=lambda word: exact)
    header = find_header(rows[: HEAD_ROWS + (reading.options.skip_rows or 0)], reading, exact)
    columns = grid.to_columns(rows[header.start :], len(rows[0]), reading)
    end = grid.table_end(columns, style, reading)
    for row, cell in package.uncalculated(book.sheet_names.index(sheet.name)).items():
        if header.start <= row < header.start + end:
            raise reading.error(
                f"the formula in cell {cell} has no saved result. Open the workbook in Excel or "
                "LibreOffice and save it again."
            )
    return grid.to_frame(columns, end, header, style, reading)


def _sheet_name(wanted: str | int, names: list[str], reading: Reading) -> str:
    if isinstance(wanted, int) and wanted < len(names):
        return names[wanted]
    if str(wanted) not in names:
        raise reading.error(str(unknown("sheet", wanted, names)))
    return str(wanted)


def _likeliest_sheet(
    book: CalamineWorkbook, open_sheet: Callable[[str], CalamineSheet], reading: Reading
) -> CalamineSheet:
    """The first visible sheet that holds a table and is not named as a description."""
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    names = sorted(visible or book.sheet_names, key=lambda name: bool(_ABOUT.fullmatch(name)))
    opened = []
    for name in names:
        opened.append(open_sheet(name))
        if opened[-1].height > 1 and opened[-1].width > 1:
            break
    sheet = max(opened, key=lambda each: (each.height > 1, each.width > 1, each.height))
    empty = {each.name for each in opened if not each.height}
    if others := [name for name in names if name != sheet.name and name not in empty]:
        reading.remember(sheet=sheet.name)
        reading.report(
            "sheet",
            f"read the sheet {sheet.name!r}, and not {listed(others)}. To choose: "
            f"{reading.line('sheet', others[0])}",
            "caution",
        )
    return sheet


def _rows(sheet: CalamineSheet, merges: bool, reading: Reading) -> tuple[list[list[str]], bool]:
    """The cells as text, and whether one like 1.234 was text already, and so may be thousands."""
    if sheet.end is None:
        raise reading.error(f"the sheet {sheet.name!r} is empty: it has no rows.")
    size = (sheet.end[0] + 1) * (sheet.end[1] + 1)
    reading.check_memory(size * _BYTES_PER_CELL)
    cells = sheet.to_python(skip_empty_area=False)
    rows = [[cell if type(cell) is str else _text(cell) for cell in row] for row in cells]
    # A cell merged down over several rows speaks for each, but is stored in the first alone.
    merged = sheet.merged_cell_ranges if merges else []
    tall = [(a, b) for a, b in merged if a[1] == b[1] < len(rows[0])]
    for (top, column), (bottom, _) in tall:
        for row in rows[top + 1 : bottom + 1]:
            row[column] = rows[top][column]
    if tall:
        said = counted(len(tall), "merged cell")
        reading.report("merged cells", f"copied {said} into each of the rows that they span.")
    texts = (cell for row in cells[:1000] for cell in row if type(cell) is str)
    return rows, any(map(_GROUPED.fullmatch, texts))


def _text(cell: object) -> str:
    """A cell as text that reads back exactly. A workbook does not tell 120 from 120.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    return str(cell)
