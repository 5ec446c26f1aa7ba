"""Text to numbers: decimal commas, thousands marks, currencies, units and words for a gap."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SPREADSHEET_ERRORS = ("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?")
# Lower case. Among numbers none of these can be an answer.
NUMBER_GAPS = (
    *("", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "<na>", "null", "(null)", "none", "missing"),
    *("?", ".", "..", "...", "-", "--", "---", "–", "—", "\\n"),
    *("#na", "#nv", *map(str.lower, SPREADSHEET_ERRORS)),
)

# Units that are safe to take off a number with no space between: "70kg", but not "2b" or "30s".
JOINED_UNITS = (
    r"%|‰|°[cf]?|[kmµμun]?g|lbs?|oz|[kcmµμn]m|ft|[mdµμc]l|cc|mmhg|bpm|b?hp|kw|kcal|kpa|k?hz|rpm"
    r"|[kmgt]b|ms|sec|mins?|hrs?|yrs?|mph|kmpl|[a-zµμ]+/[a-zµμ]+[23²³]?"
)

CURRENCY = r"[$€£¥₹]|US\$|USD|EUR|GBP|CHF|INR|Rs\.?"
# Latin, Greek, Cyrillic and East Asian. The class of all letters takes milliseconds to compile.
_LETTERS = "A-Za-zµºÀ-ÖØ-öø-ӿΩ぀-힣"
_CELL = (
    rf"^(?P<open>\()?(?P<sign>[-+])?(?P<currency>{CURRENCY})? ?(?P<inner>-)?"
    r"(?P<digits>[0-9](?:[0-9.,' ]*[0-9])?\.?|[.,][0-9]+)(?P<power>[eE][-+]?[0-9]+)?"
    rf"(?P<space> *)(?P<unit>[{_LETTERS}%‰°$€£¥₹][{_LETTERS}0-9²³%°/^.]{{0,13}})?"
    r"(?P<after>-)?(?P<close>\))?$"
)
_SPELLINGS = {
    ".": r"^(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?$",
    ",": r"^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$",
}
# Characters that are typed or pasted for plain ones, and those that cannot be seen.
_LOOK_ALIKES: dict[int, str | int] = {
    **{ord(c): " " for c in "\u00a0\u202f\u2009"},
    **{ord(c): "" for c in "\u200b\u200e\u200f\u202a\u202c\u202d\u2060\ufeff"},
    **str.maketrans("−–’٫", "--'."),
    **{0xFEE0 + code: chr(code) for code in range(33, 127)},  # full-width
    **{ord(zero) + digit: str(digit) for zero in "٠۰०০๐" for digit in range(10)},
}
_LOOK_ALIKE = f"[{''.join(map(chr, _LOOK_ALIKES))}]"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A text column read as numbers.

    `values` is int64, Int64 or float64, with a gap wherever no number was read, so use it only
    if `clean`, or once the `odd` cells are settled. `odd` counts each cell that is neither a
    number nor a gap, commonest first; `count` is how many cells are numbers. `gaps` lists the
    words that were taken for gaps. `decimal` is the mark that the cells prove, if they do.
    `ambiguous` holds cells such as '1,234' that either mark would explain; until `decimal` is
    given they are odd, but for a plain '1.234'. `codes` says that the digits are identifiers: they
    have leading zeros or are too long for a number.
    """

    values: pd.Series
    count: int
    odd: dict[str, int]
    unit: str | None
    gaps: tuple[str, ...]
    decimal: str | None
    ambiguous: tuple[str, ...]
    codes: bool

    @property
    def clean(self) -> bool:
        """Whether the column is numbers and gaps, and nothing else."""
        return self.count > 0 and not self.odd and not self.codes


def parse_numbers(
    text: pd.Series, decimal: str | None = None, gaps: tuple[str, ...] | None = None
) -> Numbers:
    """Read text as numbers, and say what did not fit.

    `decimal` settles cells that could be read either way; `gaps` replaces the usual gap words.
    """
    position, distinct = distinct_cells(text)
    counts = np.bincount(position[position >= 0], minlength=len(distinct))
    cells = pc.utf8_trim_whitespace(distinct)
    parts = _split(cells)
    unit, fits = _common_unit(parts, counts)

    spelt = {mark: fits & matches(parts["digits"], rule) for mark, rule in _SPELLINGS.items()}
    either = spelt["."] & spelt[","] & matches(parts["digits"], "[.,]")
    proven = _proven_mark(spelt, counts)
    mark = proven or decimal or ("." if unit in ("$", "£", "₹") else None)
    ambiguous = either & (mark is None)
    valid = spelt[mark or "."]
    if mark is None:
        valid = valid & ~(either & matches(parts["digits"], ","))
    elif mark == "," != decimal and not (valid & ~either & matches(parts["digits"], r"\.")).any():
        # Beside 3,9 a cell 1.234 may be a slip of the finger, unless one like 1.234,5 is there too.
        ambiguous = either & matches(parts["digits"], r"\.")
        valid = valid & ~ambiguous

    plain = _plain(parts, valid, mark or ".")
    values = pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    infinite = matches(cells, r"(?i)^[-+]?inf(inity)?$")
    values[infinite] = np.where(matches(cells, "^-"), -np.inf, np.inf)[infinite]
    gap = _gaps(cells, values, unit, gaps)
    valid = (valid | infinite) & ~gap
    values[~valid] = np.nan

    whole = not (infinite.any() or matches(plain, "[.eE]").any())
    too_long = whole and bool((np.abs(values) >= 2.0**63).any())
    # An id such as 12E345 passes for a number, but not for a finite one.
    overflows = bool((np.isinf(values) & ~infinite).any())
    padded = bool(matches(plain, r"^0(\d+$|\d\d\.)").any())
    exact = pc.cast(plain, pa.int64()) if whole and not too_long else pa.array(values)
    rows = pa.array(position, mask=~np.append(valid, False)[position])
    odd = np.flatnonzero(~valid & ~gap)
    odd = odd[np.argsort(-counts[odd], kind="stable")]
    return Numbers(
        values=pd.Series(to_array(exact.take(rows)), index=text.index, name=text.name),
        count=int(counts[valid].sum()),
        odd=dict(zip(distinct.take(odd).to_pylist(), counts[odd].tolist(), strict=True)),
        unit=unit,
        gaps=tuple(filter(None, pc.unique(cells.filter(gap)).to_pylist())),
        decimal=proven,
        ambiguous=tuple(cells.filter(ambiguous)[:20].to_pylist()),
        codes=padded or too_long or overflows,
    )


def distinct_cells(text: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Each row's place among the distinct cells (-1 for a gap), and those cells."""
    column = pa.table({"text": text.astype("str")}).column(0).cast(pa.string())
    encoded = column.combine_chunks().dictionary_encode()
    return pc.fill_null(encoded.indices, -1).to_numpy(), encoded.dictionary


def plain_text(cell: str) -> str:
    """A cell with ordinary digits and signs, to be tried as a number or a date."""
    return cell if cell.isascii() else cell.translate(_LOOK_ALIKES).strip()


def plain_cells(cells: pa.Array) -> pa.Array:
    """`plain_text` of each cell."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    odd = matches(cells, _LOOK_ALIKE)
    plain = pa.array(map(plain_text, cells.filter(odd).to_pylist()), cells.type)
    return pc.replace_with_mask(cells, pa.array(odd), plain)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells hold the pattern. A null holds none."""
    found = pc.fill_null(pc.match_substring_regex(cells, pattern), False)
    return found.to_numpy(zero_copy_only=False)


def to_array(column: pa.Array) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Arrow numbers or booleans for pandas, nullable only where NumPy has no way to hold a gap."""
    if column.null_count and not pa.types.is_floating(column.type):
        dtype = pd.BooleanDtype() if pa.types.is_boolean(column.type) else pd.Int64Dtype()
        return dtype.__from_arrow__(column)
    return np.require(column.to_numpy(zero_copy_only=False), requirements="W")


def _split(cells: pa.Array) -> dict[str, pa.Array]:
    """The named parts of `_CELL`; null where a cell has another shape."""
    cells = plain_cells(cells)
    # Taking cells apart is slow, and most are bare digits.
    bare = matches(cells, r"^[0-9]([0-9.,]*[0-9])?$")
    found = pc.extract_regex(cells.filter(~bare), _CELL)
    back = pa.array(np.cumsum(~bare) - 1, mask=bare)
    return {
        field.name: pc.if_else(bare, cells if field.name == "digits" else "", part.take(back))
        for field, part in zip(found.type, found.flatten(), strict=True)
    }


def _common_unit(parts: dict[str, pa.Array], counts: np.ndarray) -> tuple[str | None, np.ndarray]:
    """The unit that the column is written in, and which cells agree with it."""
    opened, closed = _has(parts["open"]), _has(parts["close"])
    trailing = _has(parts["after"])
    signs = opened.astype(int) + _has(parts["sign"]) + _has(parts["inner"]) + trailing
    shaped = _has(parts["digits"]) & (opened == closed) & (signs <= 1)
    # Accountants write a loss as (1.50) or 1.50-, but a bare "(1)" or "2-" is more often a code.
    shaped &= ~(opened | trailing) | _has(parts["currency"]) | matches(parts["digits"], "[.,]")
    written = pc.binary_join_element_wise(parts["currency"], parts["unit"], "")
    marked = _has(written)
    bare = shaped & ~marked
    if not marked.any():
        return None, bare
    joined = matches(written, rf"(?i)^({JOINED_UNITS}|{CURRENCY})$")
    marked &= shaped & (joined | _has(parts["space"]))
    tally: Counter[str] = Counter()
    for spelling, count in zip(written.filter(marked).to_pylist(), counts[marked], strict=True):
        tally[spelling] += count
    if not tally:
        return None, bare
    unit = tally.most_common(1)[0][0]
    # A capital M turns milli into mega, so only longer units are compared without case.
    same = marked & matches(written, f"{'(?i)' if len(unit) > 1 else ''}^{re.escape(unit)}$")
    if counts[same].sum() < counts[bare].sum() and not re.fullmatch(CURRENCY, unit):
        return None, bare
    if unit == "%":  # beside 12%, a bare 0.5 could be a half or half a percent
        bare &= matches(parts["digits"], r"^[0.,]+$")
    return unit, same | bare


def _has(part: pa.Array) -> np.ndarray:
    return pc.fill_null(pc.binary_length(part), 0).to_numpy() > 0


def _proven_mark(spelt: dict[str, np.ndarray], counts: np.ndarray) -> str | None:
    points = counts[spelt["."] & ~spelt[","]].sum()
    commas = counts[spelt[","] & ~spelt["."]].sum()
    if points == commas == 0:
        return None
    return "," if commas > points else "."


def _plain(parts: dict[str, pa.Array], valid: np.ndarray, mark: str) -> pa.Array:
    """The valid cells as a program would write them."""
    digits = parts["digits"]
    for grouping in ".,' ".replace(mark, ""):
        digits = pc.replace_substring(digits, grouping, "")
    negative = matches(parts["sign"], "-") | _has(parts["inner"])
    negative |= _has(parts["open"]) | _has(parts["after"])
    pieces = pc.if_else(negative, "-", ""), pc.replace_substring(digits, ",", "."), parts["power"]
    return pc.if_else(valid, pc.binary_join_element_wise(*pieces, ""), None)


def _gaps(
    cells: pa.Array, values: np.ndarray, unit: str | None, stated: tuple[str, ...] | None
) -> np.ndarray:
    if stated is not None:
        return pc.is_in(cells, pa.array(["", *stated])).to_numpy(zero_copy_only=False)
    words = {*NUMBER_GAPS, (unit or "").lower()}
    seen = values[np.isfinite(values)]
    # Beside 1, 2 and 3, "None" is how people write 0.
    if seen.size and seen.min() == 1 and seen.max() <= 20 and (seen % 1 == 0).all():
        words.remove("none")
    return pc.is_in(pc.utf8_lower(cells), pa.array(words)).to_numpy(zero_copy_only=False)
