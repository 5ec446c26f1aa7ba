"""TOML text: one `dotted.key = value` a line, whatever the users' names contain."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from comimp_nb.errors import ComImpError

_BARE = re.compile(r"[A-Za-z0-9_-]+")


def line(path: Sequence[str], value: object) -> str:
    """One correctly quoted recipe line.

    `line(("source", "trial 2", "Gender", "name"), "sex")` gives
    `source."trial 2".Gender.name = "sex"`.
    """
    return f"{dotted(path)} = {_literal(value)}"


def dotted(path: Sequence[str]) -> str:
    return ".".join(part if _BARE.fullmatch(part) else _quoted(part) for part in path)


def comment(text: str) -> str:
    """A comment that stays one line, so that no text in it can become a key."""
    return f"# {_printable(text)}"


def parse(text: str) -> dict[str, Any]:
    """Read TOML, quoting the line at fault if there is one."""
    text = text.removeprefix("\ufeff")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ComImpError("The recipe is nested too deeply to be a recipe.") from None
    except ValueError as error:
        where = re.search(r"at line (\d+)", str(error))
        culprit = text.split("\n")[int(where[1]) - 1] if where else text.rsplit("\n", 1)[-1]
        fix = 'Put text, and names with spaces or dots, in "double quotes".'
        if str(error).startswith("Cannot"):
            fix = "This key is set twice: keep one of the two lines."
        elif re.search("[\u00a0\u200b“”‘’]", culprit):
            fix = "Retype the line: it has a curly quote or a special space, as pasted text may."
        raise ComImpError(
            f"The recipe is not valid TOML: {error}.\n  {_printable(culprit[:200])}\n{fix}"
        ) from None


def _literal(value: object) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Integral):
        return str(int(value))
    if isinstance(value, Real):
        return repr(float(value))
    if isinstance(value, Mapping):
        pairs = ", ".join(line([str(key)], item) for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_literal, value))}]"
    raise ComImpError(f"A recipe holds only text, numbers, true and false, not {value!r}.")


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{_printable(escaped)}"'


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _escape(c) for c in text)


def _escape(character: str) -> str:
    short = {"\t": "\\t", "\n": "\\n", "\r": "\\r"}
    code = ord(character)
    return short.get(character) or (f"\\u{code:04x}" if code < 2**16 else f"\\U{code:08x}")
