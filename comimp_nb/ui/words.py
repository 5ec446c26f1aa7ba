"""Split a magic's line into words as a shell would, and look up the variables in it."""

import io
import keyword
import os
import re
import shlex
from collections.abc import Mapping
from numbers import Number
from typing import Any

from comimp_nb.errors import ComImpError, unknown

_VARIABLE = re.compile(r"\$(\w+)|\{(\w+)\}")


def split(line: str, variables: Mapping[str, Any]) -> list[str]:
    """The words of a line, without its comment. `shlex.join` is the inverse.

    An unquoted `$name` or `{name}` stands for the variable, and stays one word.
    """
    stream = io.StringIO(line)
    lexer = shlex.shlex(stream, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""  # shlex would also cut `lot#2.csv`
    if os.sep == "\\":
        lexer.escape = ""
    words = []
    while not line[(start := stream.tell()) :].lstrip(lexer.whitespace).startswith("#"):
        try:
            word = lexer.get_token()
        except ValueError as error:
            raise ComImpError(f"{error} in {line[start:].strip()!r}. Quote the word.") from None
        if word is None:
            break
        variable = _VARIABLE.fullmatch(line[start : stream.tell()].strip(lexer.whitespace))
        words.append(_expand(variable[1] or variable[2], variables) if variable else word)
    return words


def check_variable_name(name: str) -> None:
    """Refuse a name that Python could not use."""
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ComImpError(f"{name!r} cannot name a variable. Try one like 'merged'.")


def public(variables: Mapping[str, Any]) -> list[str]:
    """The names that the user gave, without IPython's own."""
    return [name for name in list(variables) if name[:1] != "_" and name not in ("In", "Out")]


def table_names(variables: Mapping[str, Any]) -> list[str]:
    """Those of them that hold a pandas or Polars frame, or an Arrow table."""
    return [name for name in public(variables) if _is_table(type(variables.get(name)))]


def _is_table(kind: type) -> bool:
    # By name, so that asking does not import the libraries.
    names = {ancestor.__name__ for ancestor in kind.__mro__}
    return "DataFrame" in names or ("Table" in names and kind.__module__.startswith("pyarrow"))


def _expand(name: str, variables: Mapping[str, Any]) -> str:
    if name not in variables:
        raise unknown("variable", name, public(variables))
    value = variables[name]
    # Frames, recipes and estimators keep their name, and are looked up where they are used.
    return str(value) if isinstance(value, str | os.PathLike | Number) else name
