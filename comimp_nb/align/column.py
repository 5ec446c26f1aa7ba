"""What a combined column is."""

from dataclasses import dataclass
from typing import Any

from comimp_nb.recipe.rules import Value


@dataclass(frozen=True)
class Column:
    """A combined column. `dtype` is its pandas dtype when it has no gaps."""

    role: str
    kind: str
    dtype: Any
    levels: tuple[Value, ...] = ()
    ordered: bool = False
    unit: str | None = None
