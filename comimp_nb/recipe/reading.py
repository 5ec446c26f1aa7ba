"""How to read one source's file."""

import codecs
from dataclasses import dataclass, fields
from typing import Any

from comimp_nb.errors import ComImpError, listed

WHITESPACE = "whitespace"

_CHOICES = {"decimal": (".", ","), "date_order": ("dmy", "mdy", "ymd")}
_LISTS = ("names", "gaps", "keep_na", "text")
_COUNTS = ("skip_rows", "skip_footer")
_SWITCHES = ("header", "units_row", "row_numbers", "value_labels")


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
        for name, value in self.stated().items():
            if expected := _expectation(name, value):
                raise ComImpError(f"The reading option {name} must be {expected}, not {value!r}.")
            if name in _LISTS:
                object.__setattr__(self, name, tuple(value))

    def stated(self) -> dict[str, Any]:
        """The options that are not left to the reader."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


def _expectation(name: str, value: Any) -> str | None:
    """What the option should have been, or None if the value is valid."""
    count = type(value) is int and value >= 0
    text = isinstance(value, str)
    if name in _CHOICES:
        valid, expected = value in _CHOICES[name], f"one of {listed(_CHOICES[name])}"
    elif name in _LISTS:
        valid = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        expected = "a list of texts"
    elif name in _COUNTS:
        valid, expected = count, "a number of rows"
    elif name in _SWITCHES:
        valid, expected = isinstance(value, bool), "true or false"
    elif name == "sheet":
        valid, expected = count or text, "a sheet's name, or its position from 0"
    elif name == "separator":
        single = text and len(value) == 1 and value.isascii() and value not in '"\r\n\0'
        valid, expected = single or value == WHITESPACE, f"one character or {WHITESPACE!r}"
    else:
        valid, expected = text and _is_encoding(value), "a text encoding such as 'cp1252'"
    return None if valid else expected


def _is_encoding(name: str) -> bool:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, ValueError):
        return False
    return True
