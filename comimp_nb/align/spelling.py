"""When two names, or two values, are the same but for their spelling."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache
from numbers import Integral, Real

import numpy as np

# Punctuation that carries meaning survives: q1_1 is not q11, CD4+ is not CD4-, <5 is not >5.
_NOISE = re.compile(r"(?P<between>(?<=\d)[\W_]+(?=\d))|(?P<sign>^-(?=\d)|-$|[+%<>=≤≥#$€£])|[\W_]")
_PLAIN = re.compile(r"[a-z]*[ _.]?[a-z0-9]+")
_WORD = re.compile(r"\d+|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+|[%#]")


def key(text: str) -> str:
    """What is left of a name without its letter case, spaces and punctuation."""
    text = text.casefold()
    if _PLAIN.fullmatch(text):
        return text.replace("_", "").replace(" ", "").replace(".", "")
    text = unicodedata.normalize("NFKC", text).strip()
    return _NOISE.sub(_meaningful, text) or text


def level_key(text: str) -> str:
    """As `key`, but 1.5 is not 1-5, and ++ is not --."""
    marks = re.findall(r"(?<=\d)\s*([^\w\s])\s*(?=\d)", text.replace("–", "-"))
    return key(text) + "".join(marks) if any(map(str.isalnum, text)) else text.strip()


def _meaningful(found: re.Match[str]) -> str:
    return "_" + re.sub(r"[^+%<>=]", "", found[0]) if found["between"] else found["sign"] or ""


@lru_cache(maxsize=2**16)
def words(name: str) -> tuple[str, ...]:
    """The words of a name in lower case and without accents: sepalLength2 has three."""
    letters = unicodedata.normalize("NFKD", name)
    bare = name if name.isascii() else "".join(c for c in letters if not unicodedata.combining(c))
    return tuple(word.lower() for word in _WORD.findall(bare))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def token(value: object) -> str:
    """A value as a recipe's `recode` spells it, so that 1, 1.0 and "1" are one value."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer()):
        return str(int(value))  # type: ignore[call-overload]
    return str(value)


def number(text: str) -> int | float | None:
    """The number whose token is `text`, if there is one."""
    try:
        value = int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        return None
    return value if abs(value) < np.inf else None
