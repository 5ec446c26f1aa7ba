"""SPSS, Stata and SAS files, with their labels and declared missing codes."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from comimp_nb.errors import joined, listed
from comimp_nb.tables import frames
from comimp_nb.tables.table import Reading

_INTEGER_TYPES = ("int8", "int16", "int32")
# With fewer of its values labelled, a column is a scale with named ends, or an age with '90+'.
_LABELLED_SHARE = 0.75


def read_statistical(data: bytes, kind: str, reading: Reading) -> pd.DataFrame:
    """Read a file of one of pyreadstat's kinds: sav, por, dta, sas7bdat or xport."""
    reader = getattr(pyreadstat, f"read_{kind}")
    options: dict[str, Any] = {} if kind == "por" else {"encoding": reading.options.encoding}
    _, declared = reader(io.BytesIO(data), metadataonly=True, **options)
    reading.check_width(declared.number_columns)
    cells = (declared.number_rows or 0) * declared.number_columns
    reading.check_memory(40 * cells)
    if kind == "xport":
        _check_complete(data, sum(declared.variable_storage_width.values()), reading)
    if kind == "sav":  # take the codes as they are, to be able to say which became gaps
        options["user_missing"] = True
    frame, meta = reader(io.BytesIO(data), dates_as_pandas_datetime=True, **options)

    reading.labels.update({k: v for k, v in meta.column_names_to_labels.items() if v and v != k})
    columns = {name: _plain(column, meta) for name, column in frame.items()}
    _blank_declared(columns, meta.missing_ranges, reading)
    if reading.options.value_labels is not False:
        _apply_labels(columns, meta.variable_value_labels, reading)
    return frames.tidy(pd.DataFrame(columns), reading)


def _check_complete(data: bytes, row_bytes: int, reading: Reading) -> None:
    """A transport file has no row count, but is whole rows padded with spaces to 80 bytes."""
    start = data.find(b"HEADER RECORD*******OBS") + 80
    left_over = (len(data) - start) % max(row_bytes, 1)
    if len(data) % 80 or data[len(data) - left_over :].strip(b" \0"):
        raise reading.error("the file ends in the middle of a row. Copy or export it again.")


def _plain(column: pd.Series, meta: Any) -> pd.Series:
    """Integers stay integers beside gaps, and empty text is a gap."""
    kind = meta.readstat_variable_types[column.name]
    if kind == "string":
        return column.astype("str").replace("", np.nan)
    if kind in _INTEGER_TYPES and column.dtype.kind in "fO":
        whole = pd.api.types.infer_dtype(column) in ("integer", "floating", "empty", "integer-na")
        return column.astype("Int64") if whole else column
    return column


def _blank_declared(
    columns: dict[str, pd.Series], ranges: dict[str, list[dict[str, Any]]], reading: Reading
) -> None:
    found = {}
    for name, spans in ranges.items():
        column = columns[name]
        missing = np.any([column.between(span["lo"], span["hi"]) for span in spans], axis=0)
        if missing.any():
            found[name] = listed(column[missing].unique().tolist(), 3)
            columns[name] = column.mask(missing)
    if found:
        reading.report(
            "declared missing",
            f"the codes that the file declares missing became gaps in {_examples(found)}.",
            columns=found,
        )


def _apply_labels(
    columns: dict[str, pd.Series], labels: dict[str, dict[Any, str]], reading: Reading
) -> None:
    """Codes become their labels, so that files which number the answers differently agree."""
    applied, partly = [], {}
    for name, meaning in labels.items():
        codes = sorted(columns[name].dropna().unique().tolist()) if name in columns else []
        known = [code for code in codes if str(meaning.get(code, "")).strip()]
        if not known:
            continue
        if len(known) < _LABELLED_SHARE * len(codes):
            partly[name] = f"{_code(known[-1])} = {meaning[known[-1]]}"
            continue
        levels = {code: meaning[code].strip() if code in known else _code(code) for code in codes}
        dtype = pd.CategoricalDtype(list(dict.fromkeys(levels.values())))
        columns[name] = columns[name].map(levels).astype(dtype)
        applied.append(name)
    if applied:
        reading.report(
            "value labels",
            f"replaced the codes in {listed(applied, 3)} by the file's labels. To keep the codes: "
            f"{reading.line('value_labels', False)}",
            columns=applied,
        )
    if partly:
        reading.report(
            "value labels",
            f"only some values have labels in {_examples(partly)}, so the numbers were "
            "kept. If a labelled one means 'no answer', declare it missing in the recipe.",
            "caution",
            partly,
        )


def _examples(details: dict[str, str]) -> str:
    return joined([f"{name!r} ({detail})" for name, detail in details.items()], 3)


def _code(code: object) -> str:
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code)
