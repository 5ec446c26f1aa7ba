"""A folder of Parquet or CSV files, as a source that comes in parts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
from dask.delayed import Delayed, delayed
from dask.utils import natural_sort_key

from comimp_nb.errors import ComImpError, listed

_PARQUET = {".parquet", ".pq"}
DELIMITED = {".csv", ".tsv"}
_PART_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Folder:
    """Each of `files` is read by itself, so one may have columns or types that another lacks."""

    path: Path
    files: list[Path]

    @classmethod
    def at(cls, path: Path) -> Self:
        """A folder's tables, in natural order; or the one file."""
        if not path.exists():
            raise ComImpError(f"There is no file or folder {str(path)!r}.")
        if not path.is_dir():
            return cls(path.parent, [path])
        visible = [
            file
            for file in path.rglob("*")
            if file.is_file()
            and not any(p.startswith((".", "_")) for p in file.relative_to(path).parts)
        ]
        kinds = [
            found
            for endings in (_PARQUET, DELIMITED)
            if (found := [file for file in visible if endings & set(map(str.lower, file.suffixes))])
        ]
        if len(kinds) != 1:
            raise ComImpError(
                f"The folder {str(path)!r} must hold Parquet files or CSV files, and not both. "
                f"It holds {listed(file.name for file in visible) or 'nothing'}."
            )
        return cls(path, sorted(kinds[0], key=lambda file: natural_sort_key(str(file))))

    def to_delayed(self) -> list[Delayed]:
        """A part for each run of Parquet row groups, and for each other file."""
        if self.files[0].suffix.lower() not in _PARQUET:
            return [delayed(file, traverse=False) for file in self.files]
        with _reading(self.files[0]):
            dataset = ds.dataset(
                list(map(str, self.files)),
                format=ds.ParquetFileFormat(page_checksum_verification=True),
                partitioning=ds.HivePartitioning.discover(infer_dictionary=True),
                partition_base_dir=str(self.path),
            )
        parts = (part for file in dataset.get_fragments() for part in _parts(file, dataset.schema))
        return [delayed(part, traverse=False) for part in parts]


@dataclass(frozen=True)
class RowGroups:
    """Part of a Parquet file, from its row number `start`."""

    piece: ds.ParquetFileFragment
    schema: pa.Schema
    start: int

    def read(self) -> pa.Table:
        names = [name for name in self.schema.names if name != "__null_dask_index__"]
        with _reading(self.piece.path):
            table = self.piece.to_table(self.schema, names, use_threads=False)
        # pandas stores consecutive ids as a range, which Arrow drops from part of a file.
        for index in (self.schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and index["name"] not in (None, *names):
                ids = index["start"] + index["step"] * (self.start + np.arange(len(table)))
                table = table.add_column(0, str(index["name"]), pa.array(ids))
        return table


def _parts(file: ds.ParquetFileFragment, shared: pa.Schema) -> Iterator[RowGroups]:
    with _reading(file.path):
        schema, groups = file.physical_schema, file.row_groups
    for name in ds.get_partition_keys(file.partition_expression):  # from a folder like year=2020
        if name not in schema.names:
            schema = schema.append(shared.field(name))
    starts = np.cumsum([0, *(group.num_rows for group in groups)])
    runs = np.cumsum([0, *(group.total_byte_size for group in groups)])[:-1] // _PART_BYTES
    for run in np.unique(runs) if starts[-1] else ():
        numbers = np.flatnonzero(runs == run).tolist()
        yield RowGroups(file.subset(row_group_ids=numbers), schema, int(starts[numbers[0]]))


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise ComImpError(
            f"{path} could not be read ({error}). It may be damaged: copy or export it again."
        ) from error
