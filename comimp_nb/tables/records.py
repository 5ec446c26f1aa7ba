"""Formats that carry their own types: Parquet, Feather and JSON Lines."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from comimp_nb.tables import frames
from comimp_nb.tables.columns import typed
from comimp_nb.tables.style import Style
from comimp_nb.tables.table import Reading

_BYTES_PER_CELL = 20
_NOT_SPACE = re.compile(r"\S")


def read_parquet(data: bytes, reading: Reading) -> pd.DataFrame:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.py_buffer(data), page_checksum_verification=True)
    _check_size(file.metadata.num_rows, file.schema_arrow, reading)
    return _from_file(file.read(), reading)


def read_parquet_folder(folder: Path, reading: Reading) -> pd.DataFrame:
    """Read the parts in the order of their numbers, with the columns that any of them has."""
    import pyarrow.dataset as ds

    found = ds.dataset(
        folder,
        format=ds.ParquetFileFormat(page_checksum_verification=True),
        partitioning=ds.HivePartitioning.discover(infer_dictionary=True),
    )
    parts = sorted(found.get_fragments(), key=lambda part: _padded(part.path))
    schemas = [found.schema, *(part.physical_schema for part in parts)]
    try:
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowTypeError as error:
        raise reading.error(f"the parts disagree ({error}). Give each as a source.") from error
    _check_size(sum(part.count_rows() for part in parts), schema, reading)
    table = ds.FileSystemDataset(parts, schema, found.format, found.filesystem).to_table()
    return _from_file(table, reading)


def _padded(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path)


def _check_size(rows: int, schema: pa.Schema, reading: Reading) -> None:
    frames.check_names(schema.names, reading)
    reading.check_memory(rows * len(schema) * _BYTES_PER_CELL)


def read_feather(data: bytes, reading: Reading) -> pd.DataFrame:
    file = pa.ipc.open_file(data)
    batches, size = [], 0
    for number in range(file.num_record_batches):
        batches.append(file.get_batch(number))
        size += batches[-1].get_total_buffer_size()
        reading.check_memory(2 * size)
    table = pa.Table.from_batches(batches, file.schema)
    table.validate(full=True)  # damaged offsets would crash the process later
    return _from_file(table, reading)


def _from_file(table: pa.Table, reading: Reading) -> pd.DataFrame:
    index = [name for name in table.column_names if name == "__null_dask_index__"]
    return frames.from_arrow(table.drop_columns(index), reading)


def read_json(data: bytes, reading: Reading) -> pd.DataFrame:
    """Read one object per line, or one array of objects. Nested keys are joined with dots."""
    reading.check_memory(15 * len(data))
    records = _records(data, reading)
    cells: dict[str, list[str | None]] = {}
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise reading.error(
                f"record {row + 1} is not a JSON object with a key for each column."
            )
        for name, cell in _flat(record):
            if name not in cells:
                reading.check_width(len(cells) + 1)
                reading.check_memory(40 * len(records) * len(cells))
                cells[name] = [None] * len(records)
            cells[name][row] = cell
    if not cells:
        raise reading.empty()
    columns = {name: pa.chunked_array([column], pa.string()) for name, column in cells.items()}
    return frames.tidy(
        typed(columns, Style(exact=True, points=True, meant=lambda word: True), reading), reading
    )


def _records(data: bytes, reading: Reading) -> list[Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            frames.check_names([name for name, _ in pairs], reading)
        return record

    # Numbers stay text until their column is typed, so that a long id keeps its digits.
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=unique
    )
    text = data.decode()
    records, place = [], 0
    try:
        while start := _NOT_SPACE.search(text, place):
            record, place = decoder.raw_decode(text, start.start())
            records.append(record)
    except json.JSONDecodeError as error:
        raise reading.error(
            f"line {error.lineno} is not valid JSON ({error.msg}). Mend it, or if the file was "
            "cut short, export it again."
        ) from error
    only = records[0] if len(records) == 1 else None
    if isinstance(only, dict) and any(isinstance(value, list) for value in only.values()):
        raise reading.error("this JSON is not a list of rows. Export one object for each row.")
    if isinstance(only, dict) and all(isinstance(value, dict) for value in only.values()):
        raise reading.error("this JSON is keyed by column or row. Export one object for each row.")
    return only if isinstance(only, list) else records


def _flat(record: dict[str, Any], prefix: str = "") -> list[tuple[str, str | None]]:
    cells: list[tuple[str, str | None]] = []
    for key, value in record.items():
        if isinstance(value, dict):
            cells += _flat(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, str):
            cells.append((prefix + key, value or None))
        else:
            cells.append((prefix + key, json.dumps(value, ensure_ascii=False)))
    return cells
