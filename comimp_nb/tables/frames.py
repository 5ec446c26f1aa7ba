"""Tables that are already in memory, and the rules for column names that all sources share."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from comimp_nb.errors import listed
from comimp_nb.tables.numbers import to_array
from comimp_nb.tables.table import Reading


def from_memory(source: Any, reading: Reading) -> pd.DataFrame:
    """A DataFrame from pandas, Polars, Arrow or NumPy, sharing the numbers where it can."""
    if isinstance(source, pd.DataFrame):
        return tidy(source, reading)
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[0], np.ndarray):
        return tidy(_from_array(source[0], list(source[1]), reading), reading)
    if isinstance(source, np.ndarray):
        return tidy(_from_array(source, reading.options.names, reading), reading)
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):
        source = source.collect()  # a lazy Polars frame
    if isinstance(source, Mapping):
        return tidy(_converted(pd.DataFrame, source, reading), reading)
    if hasattr(source, "__arrow_c_stream__") and not isinstance(source, pd.Series):
        return from_arrow(_converted(pa.table, source, reading), reading)
    raise reading.error(
        f"a {type(source).__name__} is not a table. Give a file's path, a pandas or Polars "
        "DataFrame, an Arrow table, or a NumPy array with names: (array, names)."
    )


def _converted(convert: Callable[[Any], Any], source: Any, reading: Reading) -> Any:
    try:
        return convert(source)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise reading.error(f"this {type(source).__name__} is not a table: {error}.") from error


def from_arrow(table: pa.Table, reading: Reading) -> pd.DataFrame:
    """Convert without turning integers or booleans that have gaps into floats or objects."""
    check_names(table.column_names, reading)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    for position, kind in enumerate(table.schema.types):
        if plainer := _plainer(kind):
            column = table.column(position)
            if pa.types.is_dictionary(kind):
                column = column.cast(plainer, safe=False)
            table = table.set_column(position, table.field(position).name, column.cast(plainer))
    frame = table.to_pandas(date_as_object=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        nullable = pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
        if nullable and column.null_count and name in frame.columns:
            frame[name] = to_array(column)
    return tidy(frame, reading)


def _plainer(kind: pa.DataType) -> pa.DataType | None:
    """The type to use instead of one that pandas would hold as objects, or not at all."""
    if pa.types.is_decimal(kind):
        whole = pa.int64() if kind.precision <= 18 else pa.string()
        return pa.float64() if kind.scale else whole
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return pa.dictionary(pa.int32(), pa.string(), kind.ordered)
    return pa.float64() if pa.types.is_null(kind) else None


def _from_array(array: np.ndarray, names: Sequence[Any] | None, reading: Reading) -> pd.DataFrame:
    if array.dtype.names and array.ndim == 1:
        return pd.DataFrame(array)
    if names is None:
        raise reading.error(
            "a NumPy array has no column names to line up. Give (array, names), a structured "
            "array or a DataFrame."
        )
    if array.ndim != 2 or array.shape[1] != len(names):
        raise reading.error(
            f"the array has shape {array.shape}, but {len(names)} names. Give rows by columns, "
            "and one name for each column."
        )
    return pd.DataFrame(array, columns=list(names), copy=False).infer_objects()


def tidy(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The same data under text names and a fresh index. The frame given is left as it is."""
    for key, known in (("labels", reading.labels), ("units", reading.units)):
        if isinstance(carried := frame.attrs.get(key), dict):
            known.update({str(name): str(text) for name, text in carried.items()})
    names = [_name(name) for name in frame.columns.tolist()]
    # As pandas calls them, and so as the same file would be read by it.
    names = [name if name.strip() else f"Unnamed: {place}" for place, name in enumerate(names)]
    check_names(names, reading)
    index = frame.index
    frame = frame.copy(deep=False)
    frame.attrs = {}
    frame.columns = pd.Index(names, dtype="str")
    frame.index = pd.RangeIndex(len(frame))
    for level in reversed(range(index.nlevels)):
        _keep_index(frame, index.get_level_values(level), reading)
    if frame.empty:
        raise reading.empty("rows" if frame.shape[1] else "columns")
    return frame


def _name(name: object) -> str:
    if isinstance(name, tuple):
        return " ".join(str(part) for part in name if part != "")
    return str(name)


def _keep_index(frame: pd.DataFrame, level: pd.Index, reading: Reading) -> None:
    """Make a column of an index that says something: one with a name, or of text or dates."""
    if level.name is None and (pd.api.types.is_numeric_dtype(level) or level.empty):
        return
    name = "row_id" if level.name is None else _name(level.name)
    if name in frame.columns and frame[name].array.equals(level.array):
        return
    while name in frame.columns:
        name += "_index"
    frame.insert(0, name, level.array)
    reading.report("index", f"the index was kept as the column {name!r}.", columns=[name])


def check_names(names: Sequence[str], reading: Reading, by_option: bool = False) -> None:
    """Refuse too many columns, or two with one name, which `by_option` the user can rename."""
    reading.check_width(len(names))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        places = [place for place, name in enumerate(names, 1) if name == repeated[0]]
        renaming = f", in the file or with {reading.line('names', ['id', 'age'])}"
        raise reading.error(
            f"column names are repeated: {listed(repeated)} (the first is in columns "
            f"{listed(places)}). Give each column a name of its own{renaming if by_option else '.'}"
        )
