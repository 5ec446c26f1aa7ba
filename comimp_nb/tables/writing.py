"""Tables out: whole or not at all, never over an input, and so that `read` gives them back."""

import bz2
import gzip
import json
import lzma
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from comimp_nb import limits, progress
from comimp_nb.atomic import PathLike, atomic_path
from comimp_nb.errors import ComImpError, listed
from comimp_nb.tables import formulas, xlsx

_CELLS_AT_ONCE = 1_000_000
_NOT_EXCEL = "Write .csv or .parquet instead."
_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=4),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def write(frame: pd.DataFrame, path: PathLike, protected: Iterable[PathLike] = ()) -> None:
    """Write a frame, without its index, in the format that the path's ending names."""
    writer = _WRITERS[check_format(path)]
    frame = frame.set_axis([str(name) for name in frame.columns], axis="columns")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise ComImpError(f"Cannot write {path}: rename the repeated columns {listed(repeated)}.")
    with atomic_path(path, protected) as temporary:
        writer(_arrow(frame), temporary)


def check_format(path: PathLike) -> str:
    """The format that `write` would use, or a refusal. Call it before long work."""
    name = Path(path).name.lower()
    for ending in _WRITERS:
        if name.endswith(ending):
            return ending
    raise ComImpError(
        f"Cannot tell how to write {path}. End the name with .csv, .tsv, .parquet, .feather, "
        ".jsonl or .xlsx; text formats may add .gz, .bz2 or .xz."
    )


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """Arrow wants one type to a column, so a column of mixed or unusual objects becomes text."""
    frame = frame.copy(deep=False)
    for name, column in frame.select_dtypes(["object", "category"], exclude="str").items():
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        kind = pd.api.types.infer_dtype(column.cat.categories if categorical else column)
        if kind in ("mixed", "mixed-integer", "interval", "period"):
            frame[name] = column.astype("str")
    return pa.Table.from_pandas(frame, preserve_index=False)


def _parquet(table: pa.Table, path: Path) -> None:
    import pyarrow.parquet

    # Trying a dictionary on measurements costs more time than all the rest.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    pyarrow.parquet.write_table(table, path, use_dictionary=repeating, write_page_checksum=True)


def _feather(table: pa.Table, path: Path) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(str(path), table.schema, options=options) as file:
        file.write_table(table)


def _open(path: Path) -> IO[bytes]:
    return _COMPRESSORS.get(path.suffix.lower(), open)(path, "wb")


def _batches(table: pa.Table) -> Iterator[pa.Table]:
    rows = max(_CELLS_AT_ONCE // max(table.num_columns, 1), 500)
    for start in progress.steps(range(0, table.num_rows, rows), "Writing"):
        yield table.slice(start, rows)


def _json_lines(table: pa.Table, path: Path) -> None:
    with _open(path) as file:
        for batch in _batches(table):
            rows = (json.dumps(row, ensure_ascii=False, default=str) for row in batch.to_pylist())
            file.write("".join(f"{row}\n" for row in rows).encode())


def _delimited(table: pa.Table, path: Path, separator: str) -> None:
    header = formulas.escape(pa.array(table.column_names, pa.string())).to_pylist()
    quoted = ('"{}"'.format(name.replace('"', '""')) for name in header)
    # Whole floats would lose their point, and come back as integers.
    pointed = [_is_whole_float(column) for column in table.columns]
    pending: deque[Future[pa.Buffer]] = deque()
    with _open(path) as file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        file.write(f"{separator.join(quoted)}\n".encode())
        for batch in _batches(table):
            pending.append(pool.submit(_lines, batch, pointed, separator))
            if len(pending) > pa.cpu_count():
                file.write(pending.popleft().result())
        for lines in pending:
            file.write(lines.result())


def _is_whole_float(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_floating(column.type):
        return False
    for part in (column[:100], column):
        values = part.to_numpy()
        if (np.isfinite(values) & (values != np.rint(values))).any() or (abs(values) > 1e15).any():
            return False
    return True


def _lines(batch: pa.Table, pointed: list[bool], separator: str) -> pa.Buffer:
    columns = [_cells(*pair) for pair in zip(batch.columns, pointed, strict=True)]
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator)
    pyarrow.csv.write_csv(pa.table(columns, names=batch.column_names), sink, options)
    return sink.getvalue()


def _cells(column: pa.ChunkedArray, pointed: bool) -> pa.ChunkedArray:
    """A column as it should be printed. Arrow quotes text, and nothing else."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pointed:
        return column.cast(pa.int64()).cast(pa.decimal128(20, 1))
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return formulas.escape(column)
    if pa.types.is_duration(column.type):
        return formulas.escape(pa.array(column.to_pandas().astype("str")))
    if pa.types.is_timestamp(column.type):
        if pc.all(pc.equal(pc.floor_temporal(column, unit="second"), column)).as_py():
            column = column.cast(pa.timestamp("s", column.type.tz))
        midnight = pc.all(pc.equal(pc.floor_temporal(column, unit="day"), column)).as_py()
        if midnight and column.type.tz is None:
            return column.cast(pa.date32())
    return column


def _workbook(table: pa.Table, path: Path) -> None:
    import xlsxwriter

    limits.check(f"Rows in {path.name}", table.num_rows, 1_048_575, _NOT_EXCEL)
    limits.check(f"Columns in {path.name}", table.num_columns, 16_384, _NOT_EXCEL)
    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    book = xlsxwriter.Workbook(path, options)
    book.set_properties({"author": xlsx.AUTHOR})
    sheet = book.add_worksheet("data")
    sheet.freeze_panes(1, 0)
    writers = [_cell_writer(book, sheet, column) for column in table.columns]
    for position, name in enumerate(table.column_names):
        _write_text(sheet, 0, position, name)
    row = 0
    for batch in _batches(table):
        for values in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            row += 1
            for position, value in enumerate(values):
                if value is not None:
                    writers[position](row, position, value)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _cell_writer(book: Any, sheet: Any, column: pa.ChunkedArray) -> Callable[..., Any]:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_boolean(kind):
        return sheet.write_boolean
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return partial(_write_number, sheet)
    if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None):
        days = pa.types.is_date(_cells(column, False).type)
        style = book.add_format({"num_format": "yyyy-mm-dd" if days else "yyyy-mm-dd hh:mm:ss"})
        return partial(_write_date, sheet, style)
    return partial(_write_text, sheet)


class _AllDigits(float):
    """xlsxwriter prints 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self).upper()


def _write_number(sheet: Any, row: int, column: int, value: float) -> None:
    # Excel keeps 15 digits, which would change a long id, and it has no infinity.
    if abs(value) == np.inf or (isinstance(value, int) and abs(value) >= 10**15):
        _write_text(sheet, row, column, value)
    else:
        sheet.write_number(row, column, value if isinstance(value, int) else _AllDigits(value))


def _write_date(sheet: Any, style: Any, row: int, column: int, value: Any) -> None:
    if value.year <= 1900:  # before Excel's calendar is right
        _write_text(sheet, row, column, value)
    else:
        sheet.write_datetime(row, column, value, style)


def _write_text(sheet: Any, row: int, column: int, value: object) -> None:
    text = str(value)
    if len(text) > sheet.xls_strmax:
        what = f"Characters in row {row + 1}, column {column + 1} of the workbook"
        limits.check(what, len(text), sheet.xls_strmax, _NOT_EXCEL)
    if text.startswith("<r>") and text.endswith("</r>"):
        # xlsxwriter would take this for its own markup and pass it on unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


_TEXT_WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {
    ".csv": partial(_delimited, separator=","),
    ".tsv": partial(_delimited, separator="\t"),
    ".jsonl": _json_lines,
}
_WRITERS = {
    ".parquet": _parquet,
    ".feather": _feather,
    ".xlsx": _workbook,
    **{kind + end: writer for kind, writer in _TEXT_WRITERS.items() for end in ("", *_COMPRESSORS)},
}
