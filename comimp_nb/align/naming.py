"""Certain matches, and the check that every name and level in a recipe exists."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from rapidfuzz.distance import OSA

from comimp_nb.align import convert
from comimp_nb.align.spelling import key, level_key, number, token
from comimp_nb.align.units import split_unit
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.recipe import Recipe, SourceRule, line
from comimp_nb.recipe.rules import stated
from comimp_nb.tables import Table

#: {combined name: {source: its own name}}
Members = dict[str, dict[str, str]]
_FILLS = {"fill", "keep_gaps"}


def resolve_sources(recipe: Recipe, tables: Mapping[str, Table]) -> Recipe:
    """Point the recipe's rules at the sources' columns as they are spelled now."""
    for source in (*recipe.reads, *recipe.sources):
        # Leaving out one of a saved recipe's sources is no typo, unless another takes its place.
        left_out = source in recipe.found and tables.keys() <= recipe.found.keys()
        if source not in tables and not left_out:
            raise ComImpError(
                f"{unknown('source in the recipe:', source, tables)} "
                "Give the source under the recipe's name for it, or change the recipe."
            )
    sources = {}
    for source in tables:
        names = tables[source].frame.columns
        rules: dict[str, SourceRule] = {}
        for own, rule in recipe.sources.get(source, {}).items():
            spelled = own if own in names else _only(own, names)
            # A fixed fill may name a combined column that this source lacks.
            if spelled is None and not stated(rule).keys() <= _FILLS:
                raise unknown(f"column of {source!r} in the recipe:", own, names)
            _lay(rules, spelled or own, rule)
        sources[source] = rules
    return replace(recipe, sources={source: rules for source, rules in sources.items() if rules})


def _only(name: str, names: Iterable[str]) -> str | None:
    """The one name that differs from `name` only in its spelling."""
    wanted = key(name)
    found = [other for other in names if key(other) == wanted]
    return found[0] if len(found) == 1 else None


def check_values(recipe: Recipe, tables: Mapping[str, Table]) -> None:
    """Refuse a `recode` or `missing` of a value that is absent but very like one that is there."""
    for source, rules in recipe.sources.items():
        frame = tables[source].frame
        for own, rule in rules.items():
            named = [*(rule.recode or ()), *map(token, rule.missing or ())]
            words = [value for value in named if number(value) is None]
            if not words or own not in frame or not convert.is_text(frame[own].dtype):
                continue
            held = {token(value) for value in convert.distinct(convert.typed(frame[own]))[1]}
            held |= {value.strip() for value in held}
            # Later data may well lack a level. Only one with an unclaimed twin is a typo.
            unclaimed = held - {*named, *map(token, (rule.recode or {}).values())}
            for value in words:
                if value not in held and (twins := _twins(value, unclaimed)):
                    raise ComImpError(f"In {source!r}, {own!r}: {unknown('value', value, twins)}")


def _twins(value: str, others: set[str]) -> list[str]:
    spelled, slips = level_key(value), int(len(value) > 3 and value.isalpha())
    return sorted(o for o in others if OSA.distance(spelled, level_key(o)) <= slips)


def _lay(rules: dict[str, Any], name: str, rule: Any) -> None:
    rules[name] = replace(rules[name], **stated(rule)) if name in rules else rule


def gather(recipe: Recipe, tables: Mapping[str, Table]) -> Members:
    """Group the sources' columns by stated name, then by name up to spelling and declared unit."""
    kept = {source: _kept(recipe, source, table) for source, table in tables.items()}
    given = dict.fromkeys(name for names in kept.values() for name in names.values() if name)
    free = dict.fromkeys(own for names in kept.values() for own in names if not names[own])
    combined = _combined_names([*given, *free], given, kept, tables)
    members: Members = {}
    for source, names in kept.items():
        for own, name in names.items():
            name = name or combined[own]
            if (other := members.setdefault(name, {}).setdefault(source, own)) != own:
                raise ComImpError(
                    f"{source!r} has both {other!r} and {own!r}, and the recipe would call both "
                    f"{name!r}. Give one another name, or leave it out:\n"
                    f"  {line(('source', source, other if names[own] else own, 'drop'), True)}"
                )
    return members


def _kept(recipe: Recipe, source: str, table: Table) -> dict[str, str | None]:
    """A source's columns that are not dropped, each with the name that the recipe gives it."""
    names: dict[str, str | None] = dict.fromkeys(table.frame.columns.tolist())
    for own, rule in recipe.sources.get(source, {}).items():
        if rule.drop:
            del names[own]
        elif rule.name:
            names[own] = rule.name
    return names


def _combined_names(
    names: list[str],
    given: Mapping[str, None],
    kept: Mapping[str, Mapping[str, str | None]],
    tables: Mapping[str, Table],
) -> dict[str, str]:
    """Map each name to the first one that it certainly equals."""
    plain = {name: key(name) for name in names}
    in_units = {own for table in tables.values() for own in table.units}
    stems = {}
    for name in plain:
        stem, unit = split_unit(name)
        stems[name] = key(stem) + "[]" if unit or name in in_units else plain[name]
    # weight_kg and weightkg are one spelling, so they must get one stem.
    with_unit = {plain[name]: stem for name, stem in stems.items() if stem.endswith("[]")}
    keys = {name: with_unit.get(plain[name], stems[name]) for name in plain}
    if len(set(keys.values())) < len(keys):
        # Where one source has two names with a key, tell them apart by ever finer spellings.
        caseless = {name: f"~{name.strip().casefold()}" for name in plain}
        for finer in (plain, caseless, {name: f"={name.strip()}" for name in plain}, {}):
            clashing = _clashes(keys, kept)
            keys |= {name: finer.get(name, f"=={name}") for name in keys if keys[name] in clashing}
    first: dict[str, str] = {}
    combined = {name: first.setdefault(keys[name], name) for name in keys}
    # Trimming must not turn one name into another.
    trimmed = {
        name: name if name in given or combined.get(name.strip(), name) != name else name.strip()
        for name in first.values()
    }
    taken = Counter(trimmed.values())
    trimmed = {name: new if new and taken[new] == 1 else name for name, new in trimmed.items()}
    return {name: name if name in given else trimmed[combined[name]] for name in keys}


def _clashes(keys: Mapping[str, str], kept: Mapping[str, Mapping[str, str | None]]) -> set[str]:
    """The keys that two columns of one source have, which therefore prove nothing."""
    clashing: set[str] = set()
    for names in kept.values():
        used = Counter(keys[name or own] for own, name in names.items())
        clashing.update(found for found, count in used.items() if count > 1)
    return clashing


def find(name: str, members: Members) -> str | None:
    """The combined column that a user means: by its name, or by a source's name for it."""
    if name in members:
        return name
    for spelled in (str, key):
        wanted = spelled(name)
        found = [
            combined
            for combined, owners in members.items()
            if any(spelled(other) == wanted for other in {combined, *owners.values()})
        ]
        if len(found) == 1:
            return found[0]
    return None


def every_name(members: Members) -> list[str]:
    return [*members, *(own for owners in members.values() for own in owners.values())]


def resolve_target(recipe: Recipe, members: Members) -> tuple[Recipe, Members]:
    """Find the target, and call its column what the user typed."""
    marked = [name for name, rule in recipe.columns.items() if rule.role == "target"]
    typed = recipe.target or next(iter(marked), None)
    if typed is None:
        return recipe, members
    found = find(typed, members)
    if found is None:
        raise unknown("target", typed, every_name(members))
    if others := [name for name in marked if find(name, members) != found]:
        raise ComImpError(
            f"There can be one target, but it is both {typed!r} and {others[0]!r}. "
            f"Give {others[0]!r} another role in the recipe."
        )
    if found != typed:
        members = {typed if name == found else name: owners for name, owners in members.items()}
        columns = {typed if name == found else name: rule for name, rule in recipe.columns.items()}
        recipe = replace(recipe, columns=columns)
    return replace(recipe, target=typed), members


def resolve_columns(recipe: Recipe, members: Members) -> Recipe:
    """Point the recipe's `column` rules at the combined columns as they are called now."""
    columns: dict[str, Any] = {}
    known = {own for names in recipe.found.values() for own in names}
    for name, rule in recipe.columns.items():
        if found := find(name, members):
            _lay(columns, found, rule)
        elif name not in known and name not in recipe.matches:
            raise unknown("column in the recipe:", name, every_name(members))
    return replace(recipe, columns=columns)
