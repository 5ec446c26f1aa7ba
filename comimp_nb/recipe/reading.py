"""How to read one source's file."""

from dataclasses import dataclass
from typing import Any

from comimp_nb.recipe.rules import FLAG, TEXTS, Check, checked, is_count, stated

WHITESPACE = "whitespace"


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader's guesses. An option left at None is worked out from the file.

    docs/files.md describes each. One that does not apply to a file's format is ignored.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    header: bool | None = None
    names: tuple[str, ...] | None = None
    units_row: bool | None = None
    row_numbers: bool | None = None
    gaps: tuple[str, ...] | None = None
    keep_na: tuple[str, ...] | None = None
    text: tuple[str, ...] | None = None
    value_labels: bool | None = None

    def __post_init__(self) -> None:
        for name, value in stated(self).items():
            value = checked(name, value, f"The reading option {name}", _CHECKS)
            object.__setattr__(self, name, value)


def _is_separator(value: Any) -> bool:
    single = isinstance(value, str) and len(value) == 1 and value.isascii()
    return (single and value not in '"\r\n\0') or value == WHITESPACE


def _is_encoding(name: Any) -> bool:
    try:
        "".encode(name)
    except (LookupError, TypeError, ValueError):
        return False
    return True


_CHECKS: dict[str, Check] = {
    "sheet": (
        lambda v: is_count(v) or isinstance(v, str),
        "a sheet's name, or its position from 0",
    ),
    "encoding": (_is_encoding, "a text encoding such as 'cp1252'"),
    "separator": (_is_separator, f"one character or {WHITESPACE!r}"),
    **dict.fromkeys(("skip_rows", "skip_footer"), (is_count, "a number of rows")),
    **dict.fromkeys(("names", "gaps", "keep_na", "text"), TEXTS),
    **dict.fromkeys(("header", "units_row", "row_numbers", "value_labels"), FLAG),
}
