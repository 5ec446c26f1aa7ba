"""What saving through a spreadsheet does to a column: dates become numbers, codes lose zeros."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from comimp_nb.align import convert
from comimp_nb.align.draft import Draft, Path, answer, path
from comimp_nb.align.profile import CODES, Profile
from comimp_nb.align.roles import names_a_code
from comimp_nb.align.spelling import token
from comimp_nb.align.units import quantity
from comimp_nb.errors import listed
from comimp_nb.findings import Answer, Conflict
from comimp_nb.recipe.rules import DAY_ZERO

# The ways tried. Excel's two calendars lie four years apart, which no comparison could show.
_WAYS = {
    None: "as they stand",
    "dmy": "as day, month, year",
    "mdy": "as month, day, year",
    "ymd": "as year, month, day",
    "excel": "as a spreadsheet's day numbers",
    "sas": "as SAS or Stata day numbers",
    "r": "as days since 1970",
}
# How far outside another source's dates a reading may fall.
_MARGIN = pd.Timedelta(days=15 * 365)


def unread_dates(draft: Draft, name: str, profiles: Sequence[Profile]) -> list[Conflict]:
    """A conflict for each source whose cells would turn the others' dates into text."""
    dated = [profile for profile in profiles if profile.dated]
    if not dated or draft.column(name).kind or all(p.dated and p.textual for p in profiles):
        return []
    read = {p: convert.as_dates(p.series, None) if p.dated else None for p in profiles}
    usual = next((profile for profile in dated if read[profile] is not None), dated[0])
    conflicts = []
    for profile in (p for p in profiles if read[p] is None and p is not usual):
        readings = _readings(draft, profile, read[usual])
        if readings or not profile.dated:
            shown = listed(map(token, profile.series.dropna().unique()[:3]))
            message = (
                f"{name!r} holds dates in {usual.source!r}, but {shown} in {profile.source!r}."
            )
            answers = (*readings, draft.as_written(name), draft.apart(name, [profile]))
            sources = usual.source, profile.source
            conflicts.append(Conflict("dates", message, name, sources, answers))
    return conflicts


def _readings(draft: Draft, profile: Profile, usual: pd.Series | None) -> list[Answer]:
    """The ways to read a column that give dates near the usual ones, the nearest first."""
    if usual is None or usual.dtype.kind != "M" or usual.dt.tz:
        return []
    cells = convert.as_text(profile.series.dropna().drop_duplicates())
    words = cells[~cells.str.contains(r"\d")].tolist()
    cells = cells[~cells.isin(words)]
    found: dict[str | None, pd.Series] = {}
    for way in _WAYS if len(words) <= CODES else ():
        dates = convert.as_dates(cells, way)
        if dates is None or dates.dt.tz or any(map(dates.equals, found.values())):
            continue
        if way in DAY_ZERO and (dates - pd.Timestamp(DAY_ZERO[way])).abs().max().days < 3_000:
            continue  # ages and years
        if usual.min() - _MARGIN <= dates.min() and dates.max() <= usual.max() + _MARGIN:
            found[way] = dates
    if {"dmy", "mdy"} <= found.keys():
        return []  # the order of day and month is never guessed
    gaps = draft.adding(profile, "missing", words) if words else {}
    answers = []
    for way in sorted(found, key=lambda way: (found[way] - usual.median()).abs().median()):
        keys: dict[Path, Any] = {path(profile, "dates"): way} if way else {}
        label = f"Read them {_WAYS[way]}" + (f", and {listed(words)} as gaps" if words else "")
        answers.append(answer(label, keys | gaps))
    return answers


def lost_zeros(draft: Draft, name: str, profiles: Sequence[Profile]) -> Conflict | None:
    """Pad 2139 beside another source's 02139, or ask if the digits could be amounts."""
    numbers = [profile for profile in profiles if profile.numeric]
    texts = [profile for profile in profiles if not profile.numeric]
    widths = {len(cell) if cell.isdecimal() else 0 for p in texts for cell in p.sample}
    width = widths.pop() if numbers and len(widths) == 1 else 0
    if not 1 < width <= 18 or draft.column(name).kind in ("float", "integer"):
        return None
    if not all(p.whole and p.low >= 0 and p.high < 10**width for p in numbers):
        return None
    if not any(convert.as_text(p.series).str.startswith("0").any() for p in texts):
        return None
    keys = {path(profile, "digits"): width for profile in numbers}
    if names_a_code(name) or all(profile.distinct <= CODES for profile in numbers):
        draft.decide(keys, "codes that have lost their leading zeros")
        return None
    answers = [
        answer(f"They are codes: write them all with {width} digits", keys),
        answer("They are amounts: read them all as numbers", {("column", name, "kind"): "integer"}),
    ]
    return Conflict(
        "coding",
        f"{name!r} has leading zeros in {texts[0].source!r} ({listed(texts[0].sample[:3])}), but "
        f"is plain numbers in {listed(profile.source for profile in numbers)}.",
        name,
        tuple(profile.source for profile in profiles),
        tuple(answers[::-1] if quantity(name) else answers),
    )
