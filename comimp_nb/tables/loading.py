"""Any source in, one Table out."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from comimp_nb.recipe.reading import ReadOptions
from comimp_nb.tables import frames
from comimp_nb.tables.table import Reading, Table


def load(source: Any, name: str, options: ReadOptions | None = None) -> Table:
    """Load a source."""
    reading = Reading(name, options or ReadOptions())
    if isinstance(source, str | os.PathLike):
        reading.path = Path(source)
        source = (pd.read_parquet if reading.path.suffix == ".parquet" else pd.read_csv)(source)
    return reading.table(frames.from_memory(source, reading))


def read(path: Any, **options: Any) -> pd.DataFrame:
    """Read one file."""
    return load(path, "file", ReadOptions(**options)).frame
