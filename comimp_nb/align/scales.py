"""Columns that sources measure in different units, whether they say so or not."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from comimp_nb.align import units
from comimp_nb.align.draft import Draft, Path, answer, path
from comimp_nb.align.profile import Profile
from comimp_nb.align.spelling import number, token
from comimp_nb.errors import listed
from comimp_nb.findings import Conflict

_POWERS = [10.0**power for power in range(1, 10)]
_COMMON = {2.20462262185: "kg and lb", 2.54: "in and cm", 12.0: "", 60.0: "", 365.25: ""}
# Among this many shared columns a few will differ by a round factor through chance alone.
_WIDE = 200
_MEASURED = "no known unit"


@dataclass(frozen=True)
class Rescaling:
    """A change of unit that would make one column look like another.

    It is `firm` if it holds even for populations that differ, and `faint` if it is believable
    only once the two sources are known to use different units elsewhere.
    """

    factor: float
    offset: float = 0.0
    meaning: str = ""
    firm: bool = False
    faint: bool = False


def declared_units(draft: Draft, name: str, profiles: Sequence[Profile]) -> Conflict | None:
    """Record the conversions between declared units, or return the conflict if one is unknown."""
    declared = {profile: unit for profile in profiles if (unit := draft.unit(profile))}
    open_ = {p: unit for p, unit in declared.items() if not _stated(draft, p)}
    if not open_:
        return None
    wanted = draft.column(name).unit or next(iter(open_.values()))
    keys: dict[Path, str] = {}
    reasons: dict[Path, str] = {}
    strangers = []
    for profile, unit in open_.items():
        change = units.conversion(unit, wanted, name)
        if change is None:
            strangers.append(profile)
        elif change != (1, 0) and draft.rule_of(profile).unit is None:
            keys[path(profile, "unit")] = unit
            reasons[path(profile, "unit")] = f"as declared; to {wanted}: {formula(*change)}"
    if draft.column(name).unit is None and len(set(map(units.usual, open_.values()))) > 1:
        keys["column", name, "unit"] = wanted
    draft.decide(keys, reasons)
    if not strangers:
        return None
    places = "; ".join(f"{declared[p]} in {p.source!r}" for p in strangers)
    factors = {path(profile, "factor"): 1 for profile in strangers}
    return Conflict(
        "unit",
        f"{name!r} is in {wanted}, but {places}, and no factor between them is known.",
        name,
        tuple(profile.source for profile in strangers),
        (
            draft.apart(name, strangers),
            answer(f"Convert to {wanted}: put the factor in place of 1", factors),
        ),
    )


def _stated(draft: Draft, profile: Profile) -> bool:
    rule = draft.rule_of(profile)
    return rule.factor is not None or rule.offset is not None


def formula(factor: float, offset: float) -> str:
    return f"times {factor:.6g}" + (f", plus {offset:.6g}" if offset else "")


def rescaling(name: str, ours: Profile, theirs: Profile) -> Rescaling | None:
    """The change of unit, if any, that would turn our values into theirs."""
    coded = max(ours.distinct, theirs.distinct) < 3 and ours.whole and theirs.whole
    if min(ours.sized, theirs.sized) < 2 or coded:
        return None
    shift = theirs.size - ours.size
    spread, error = _noise(ours, theirs)
    if abs(shift) < max(5 * error, 1.2 * spread, 0.35):
        return None
    known = units.quantity(name)
    if known and known.units and (named := _named(name, known, ours, theirs, spread, error)):
        return named
    if min(ours.distinct, theirs.distinct) < 3 or abs(shift) < 3 * spread:
        return None
    # Three or four values of a skewed column can lie anywhere.
    if min(ours.sized, theirs.sized) < 8 and abs(shift) < max(12 * error, math.log(50)):
        return None
    if min(ours.low, theirs.low) >= 0 and _percent_and_share(ours, theirs) and abs(shift) > 3.5:
        return Rescaling(100.0 if shift > 0 else 0.01, meaning="shares and percentages", firm=True)
    return _unnamed(shift, error, _alike(ours, theirs), vetted=bool(known and known.units))


def _noise(ours: Profile, theirs: Profile) -> tuple[float, float]:
    """The spread of two columns' logs, and the standard error of the gap between their medians."""
    # No spread is taken as 0: two constants a factor apart prove nothing.
    spread = max(math.hypot(ours.spread, theirs.spread) / math.sqrt(2), 0.02)
    return spread, 1.25 * spread * math.sqrt(1 / ours.sized + 1 / theirs.sized)


def _percent_and_share(first: Profile, second: Profile) -> bool:
    share, percent = sorted((first, second), key=lambda profile: profile.high)
    return share.high <= 1 < 5 < percent.high <= 100 and not share.whole


def _alike(ours: Profile, theirs: Profile) -> float:
    """How far apart the two relative spreads are, beyond chance. A unit leaves them the same."""
    ratio = abs(math.log((ours.spread + 0.01) / (theirs.spread + 0.01)))
    return ratio - 2 * math.sqrt(1 / ours.sized + 1 / theirs.sized)


def _named(
    name: str, known: units.Quantity, ours: Profile, theirs: Profile, spread: float, error: float
) -> Rescaling | None:
    """The conversion, of those usual for a well-known quantity, that joins the two medians."""
    middle, wanted = math.exp(ours.size), math.exp(theirs.size)
    misses = [
        (abs(math.log(moved / wanted)), factor, offset, meaning)
        for factor, offset, meaning in units.usual_conversions(name)
        if (moved := middle * factor + offset) > 0
    ]
    if not misses:
        return None
    miss, factor, offset, meaning = min(misses)
    size = abs(math.log(factor))
    if size < math.log(50) and max(middle, wanted) < known.ceiling:
        # Children beside adults. Only a value that no one could have would prove a unit.
        beyond = max(ours.sample[int(0.9 * ours.count)], theirs.sample[int(0.9 * theirs.count)])
        if beyond < 1.25 * known.ceiling:
            return None
    if not offset and _alike(ours, theirs) > 0.8:
        return None
    if known.vague:
        tight = miss < 0.08 * size + min(2 * error, 0.25) and _alike(ours, theirs) < 0.25
        found = Rescaling(factor, offset, meaning, firm=size > 4)
        return found if tight and size > 2.5 * spread else None
    if miss < min(0.13 * size + 2 * error + 0.05, 0.4 * size) or (offset and miss < 0.25):
        return Rescaling(factor, offset, meaning, firm=size > 2.2)
    if size > 2.2 and miss < 0.36 * size:
        return Rescaling(factor, offset, meaning, faint=size < 3.5)
    return None


def _unnamed(shift: float, error: float, unlike: float, vetted: bool) -> Rescaling | None:
    """A round or common factor for a `shift` in logs. A `vetted` quantity had its own tried."""

    def towards(factor: float) -> float:
        return factor if shift > 0 else float(f"{1 / factor:.12g}")

    size, error = abs(shift), min(error, 0.1)
    power = min(_POWERS, key=lambda power: abs(math.log(power) - size))
    miss = abs(math.log(power) - size)
    # Laboratory factors such as 88 lie near 100, so that one must fit closely.
    slack = 0.06 if power == 100 else 0.08 * math.log(power)
    if power >= 100 and unlike < 0.5 and miss < slack + 2 * error:
        return Rescaling(towards(power), firm=power >= 1e4 or (unlike < 0.1 and miss < 0.1))
    if vetted or unlike > 0.1:
        return None
    if power == 10 and miss < 0.1 + 2 * error:
        return Rescaling(towards(power))
    for factor, meaning in _COMMON.items():
        if abs(math.log(factor) - size) < 0.01 + 2 * error < 0.03 * factor:
            return Rescaling(towards(factor), meaning=meaning)
    if size > math.log(15):
        return Rescaling(towards(float(f"{math.exp(size):.2g}")), meaning=_MEASURED)
    return None


def hidden_units(draft: Draft, columns: Mapping[str, Sequence[Profile]]) -> list[Conflict]:
    """Conflicts for probable changes of unit, unless the population seems to differ instead."""
    suspects = []
    differing: set[frozenset[str]] = set()
    converting: set[frozenset[str]] = set()
    for name, profiles in columns.items():
        usual = _reference(draft, profiles)
        for profile in profiles:
            if profile is usual:
                continue
            pair = frozenset((profile.source, usual.source))
            if _stated(draft, profile) or (_stated(draft, usual) and len(profiles) == 2):
                converting.add(pair)
            elif abs(profile.size - usual.size) < 0.05 or all(map(draft.unit, (profile, usual))):
                continue
            elif change := rescaling(name, profile, usual) or _of_percent(draft, profile, usual):
                suspects.append((name, profile, usual, change, pair))
            elif name != draft.recipe.target and _shifted(profile, usual):
                differing.add(pair)
    converting.update(pair for *_, change, pair in suspects if change.firm)
    by_chance = len(columns) > _WIDE and len(suspects) < 0.05 * len(columns)
    return [
        _conflict(draft, name, profile, usual, change)
        for name, profile, usual, change, pair in suspects
        if (change.firm or pair in converting or not (change.faint or pair in differing))
        and not (by_chance and not units.quantity(name) and 1e-5 < change.factor < 1e5)
    ]


def mixed_units(draft: Draft, columns: Mapping[str, Sequence[Profile]]) -> Iterator[Conflict]:
    """Conflicts for some of a source's cells in another unit: a height of 1.66 among 170s."""
    for name, profiles in columns.items():
        for profile in profiles:
            found = _strays(name, profile) if 0 < 2 * profile.low < profile.high else None
            # Under a factor, the values seen here are not those that `recode` would meet.
            if not found or draft.step(profile.source, profile.name).computes:
                continue
            real = draft.real(profile)
            if strays := [value for value in found[0] if token(value) not in real]:
                yield _mixed(draft, name, profile, strays, found[1])


def _strays(name: str, profile: Profile) -> tuple[list[float], Rescaling] | None:
    """The values beyond a wide break, and the usual conversion that puts them among the rest."""
    known = units.quantity(name)
    if profile.count < 20 or not known or not (known.never_zero or "°c" in known.units):
        return None
    values = np.concatenate([[profile.low], profile.sample, [profile.high]])
    cut = int(np.argmax(values[1:] / values[:-1])) + 1
    few, most = sorted((values[:cut], values[cut:]), key=len)
    gap, middle = values[cut] / values[cut - 1], np.median(few)
    least, greatest = np.quantile(most, [0.05, 0.95])
    if not known.never_zero and greatest > 1.2 * least:
        return None  # the weather, and not a body's temperature
    for factor, offset, meaning in units.usual_conversions(name):
        moved = middle * factor + offset
        if least <= moved <= greatest and gap**2 > max(4, moved / middle, middle / moved):
            low = (profile.series < math.sqrt(values[cut] * values[cut - 1])).fillna(False)
            strays = profile.series[low == (few[0] < most[0])].dropna().unique().tolist()
            return sorted(strays), Rescaling(factor, offset, meaning)
    return None


def _mixed(
    draft: Draft, name: str, profile: Profile, strays: list[float], change: Rescaling
) -> Conflict:
    moved = {token(v): number(f"{v * change.factor + change.offset:.6g}") for v in strays}
    answers = (
        answer(f"Convert those values ({change.meaning})", draft.recoding(profile, moved)),
        answer("These are real values", draft.adding(profile, "real", strays)),
    )
    message = (
        f"Some values of {name!r} in {profile.source!r} seem to be in another unit than the rest: "
        f"{listed(strays, 4)}."
    )
    return Conflict("unit", message, name, (profile.source,), answers)


def _of_percent(draft: Draft, ours: Profile, theirs: Profile) -> Rescaling | None:
    """Declared percentages beside shares, which shows in however few rows."""
    larger = max(ours, theirs, key=lambda profile: profile.high)
    if _percent_and_share(ours, theirs) and units.usual(draft.unit(larger) or "") == "%":
        return Rescaling(0.01 if larger is ours else 100.0, meaning="shares and %", firm=True)
    return None


def _reference(draft: Draft, profiles: Sequence[Profile]) -> Profile:
    """The source whose unit the others should take: the first, unless most disagree with it."""
    if len(profiles) == 2:
        return profiles[0]
    middle = sorted(profile.size for profile in profiles if profile.sized)
    typical = middle[len(middle) // 2] if middle else 0.0
    near = [p for p in profiles if abs(p.size - typical) < max(0.3, p.spread)]
    return (near if 2 * len(near) > len(profiles) else profiles)[0]


def _shifted(ours: Profile, theirs: Profile) -> bool:
    """Whether a measurement differs so much that these are different kinds of people."""
    if min(ours.distinct, theirs.distinct) < 6:
        return False
    spread, error = _noise(ours, theirs)
    return abs(ours.size - theirs.size) > max(1.5 * spread, 4 * error)


def _conflict(
    draft: Draft, name: str, profile: Profile, usual: Profile, change: Rescaling
) -> Conflict:
    ours, theirs = (float(f"{math.exp(p.size):.3g}") for p in (profile, usual))
    keys = {path(profile, "factor"): number(token(change.factor))}
    if change.offset:
        keys[path(profile, "offset")] = number(token(change.offset))
    meaning = f" ({change.meaning})" if change.meaning else ""
    apart = f"a factor of {float(f'{max(change.factor, 1 / change.factor):.4g}'):,.10g}"
    answers = [
        answer(f"Convert {profile.source!r}: {formula(change.factor, change.offset)}", keys),
        answer("The unit is the same, and the difference real", {path(profile, "factor"): 1}),
    ]
    # A factor that only the medians suggest would invent values, so it is never the likeliest.
    answers.insert(0 if change.meaning == _MEASURED else 2, draft.apart(name, [profile]))
    message = (
        f"{name!r} seems to be in different units: a typical value is {theirs:,.10g} in "
        f"{usual.source!r} and {ours:,.10g} in {profile.source!r}, which {apart}{meaning} "
        "would explain."
    )
    return Conflict("unit", message, name, (usual.source, profile.source), tuple(answers))
