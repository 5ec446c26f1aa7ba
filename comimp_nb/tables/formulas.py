"""Text that a spreadsheet would run as a formula is written to CSV behind an apostrophe."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that already starts with apostrophes gets one more, so that reading can undo it exactly.
_FORMULA = r"'*(?:[\t\r\n]|\s*[-=+@＝＋－＠])"


def escape(text: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(text, f"^{_FORMULA}")
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def unescape(text: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    escaped = pc.match_substring_regex(text, f"^'{_FORMULA}")
    return pc.if_else(escaped, pc.utf8_slice_codeunits(text, 1), text)
