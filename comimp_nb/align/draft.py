"""The sources as a recipe makes them look. Planning adds decisions until none is left."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from comimp_nb.align import naming, units
from comimp_nb.align.company import Company
from comimp_nb.align.convert import Step
from comimp_nb.align.profile import Profile, profile_column, profile_numbers
from comimp_nb.align.roles import names_a_code
from comimp_nb.align.spelling import token
from comimp_nb.errors import ComImpError
from comimp_nb.findings import Answer
from comimp_nb.recipe import ColumnRule, Recipe, SourceRule, line
from comimp_nb.tables import Table

Path = tuple[str, ...]
_NO_RULE, _NO_COLUMN_RULE, _NO_STEP = SourceRule(), ColumnRule(), Step()


class Draft:
    """The tables, the recipe so far, and profiles of the columns under that recipe."""

    def __init__(self, tables: Mapping[str, Table], recipe: Recipe) -> None:
        self.tables = tables
        self.recipe = naming.resolve_sources(recipe, tables)
        self._raw = {source: profile_numbers(source, t.frame) for source, t in tables.items()}
        self._profiles: dict[tuple[str, str], tuple[object, Profile]] = {}
        #: Columns such as "5 hours", "10 or more hours", whose numbers are levels like the rest.
        self.worded: set[str] = set()
        self._batch: tuple[dict[Path, Any], dict[Path, str]] | None = None
        self.company = Company()
        self.regroup()

    def regroup(self) -> None:
        """Work out which columns go together, after a change of names."""
        members = naming.gather(self.recipe, self.tables)
        recipe, members = naming.resolve_target(self.recipe, members)
        self.recipe = naming.resolve_columns(recipe, members)
        self.members = {name: held for name, held in members.items() if not self.column(name).drop}
        if self.recipe.target is not None and self.recipe.target not in self.members:
            raise ComImpError(f"The recipe drops its own target, {self.recipe.target!r}.")
        self._combined: dict[str, dict[str, str]] = {source: {} for source in self.tables}
        renamed: dict[Path, str] = {}
        for name, owners in members.items():
            for source, own in owners.items():
                self._combined[source][own] = name
                if own != name and self.rule(source, own).name != name:
                    renamed["source", source, own, "name"] = name
        self.decide(renamed, "the same name, spelled another way")

    def decide(self, keys: Mapping[Path, Any], reasons: Mapping[Path, str] | str) -> None:
        """Write keys into the recipe, with a reason for each or one for all."""
        if isinstance(reasons, str):
            reasons = dict.fromkeys(keys, reasons)
        if self._batch is not None:
            self._batch[0].update(keys)
            self._batch[1].update(reasons)
        elif keys:
            self.recipe = self.recipe.with_keys(keys, reasons)

    @contextmanager
    def batched(self) -> Iterator[None]:
        """Hold decisions back and write them together, since each write copies the recipe."""
        batch = self._batch = {}, {}
        yield
        self._batch = None
        self.decide(*batch)

    def combined(self, source: str, own: str) -> str | None:
        """The combined name of a source's column, unless it is dropped."""
        name = self._combined[source].get(own)
        return name if name in self.members else None

    @property
    def holders(self) -> dict[str, tuple[str, ...]]:
        """Each source's combined columns, in its own order."""
        return {
            source: tuple(
                name
                for name in map(self._combined[source].get, table.frame.columns.tolist())
                if name in self.members
            )
            for source, table in self.tables.items()
        }

    def rule(self, source: str, own: str) -> SourceRule:
        rules = self.recipe.sources.get(source)
        return rules.get(own, _NO_RULE) if rules else _NO_RULE

    def rule_of(self, profile: Profile) -> SourceRule:
        return self.rule(profile.source, profile.name)

    def real(self, profile: Profile) -> set[str]:
        """The values that the recipe says are meant as written."""
        return set(map(token, self.rule_of(profile).real or ()))

    def column(self, name: str) -> ColumnRule:
        return self.recipe.columns.get(name, _NO_COLUMN_RULE)

    def profiles(self, name: str) -> list[Profile]:
        """The profiles of a combined column in the sources that have values for it."""
        profiles = [self.profile(source, own) for source, own in self.members[name].items()]
        return [profile for profile in profiles if profile.form != "empty"]

    def profile(self, source: str, own: str) -> Profile:
        step, raw = self.step(source, own), self._raw[source].get(own)
        if raw and (step is _NO_STEP or not step.alters):
            return raw
        name, table = self._combined[source][own], self.tables[source]
        kind = self.column(name).kind
        as_written = own in (table.options.text or ()) or name in self.worded or names_a_code(name)
        unstated = "never" if kind or as_written else "unless codes"
        parse = "always" if kind in ("float", "integer") else unstated
        known = self._profiles.get((source, own))
        if known is None or known[0] != (step, parse):
            profile = profile_column(source, own, table.frame[own], step, parse)
            known = self._profiles[source, own] = (step, parse), profile
        return known[1]

    def step(self, source: str, own: str) -> Step:
        """What the recipe does to one source's column."""
        name, decimal = self._combined[source][own], self.tables[source].options.decimal
        if own not in self.recipe.sources.get(source, ()) and name not in self.recipe.columns:
            return Step(decimal=decimal) if decimal else _NO_STEP
        rule, column = self.rule(source, own), self.column(name)
        gaps = dict.fromkeys(map(token, (*(rule.missing or ()), *(column.missing or ()))))
        factor, offset = rule.factor or 1.0, rule.offset or 0.0
        if rule.factor is None and rule.offset is None and rule.unit and column.unit:
            factor, offset = units.conversion(rule.unit, column.unit, name) or (1.0, 0.0)
        # A word that means missing does so when `recode` makes it too; a number may not.
        recode = (rule.recode or {}).items()
        changes = {old: None if new in gaps else new for old, new in recode} | gaps
        closed, first = rule.closed or "right", bool(rule.first_number)
        written = decimal, first, rule.dates, rule.digits
        return Step(changes, factor, offset, rule.bins, closed, rule.unit, *written)

    def unit(self, profile: Profile) -> str | None:
        """The unit that a source declares for a column: in the recipe, cells, file or header."""
        stated = self.rule_of(profile).unit
        if stated is not None:
            return stated or None
        return (
            (profile.parsed.unit if profile.parsed else None)
            or self.tables[profile.source].units.get(profile.name)
            or units.split_unit(profile.name)[1]
        )

    def final_unit(self, profile: Profile) -> str | None:
        """The declared unit, unless a factor has made it another."""
        unit = self.unit(profile)
        return None if unit and self.step(profile.source, profile.name).computes else unit

    def read_from_text(self) -> list[Profile]:
        """The columns whose text was all numbers."""
        profiles = (profile for _, profile in self._profiles.values())
        read = (profile for profile in profiles if profile.parsed and not profile.odd)
        return [profile for profile in read if self.combined(profile.source, profile.name)]

    def recoding(self, profile: Profile, changes: Mapping[str, Any]) -> dict[Path, Any]:
        """The `recode` key that makes `changes` on top of those already made."""
        made = self.rule_of(profile).recode or {}
        composed = {old: changes.get(token(new), new) for old, new in made.items()}
        fresh = {old: new for old, new in changes.items() if old not in made}
        return {path(profile, "recode"): composed | fresh}

    def adding(self, profile: Profile, key: str, values: list[Any]) -> dict[Path, Any]:
        """The `missing` or `real` key with more values in it."""
        listed = getattr(self.rule_of(profile), key) or ()
        return {path(profile, key): list(dict.fromkeys([*listed, *values]))}

    def as_written(self, name: str) -> Answer:
        """The answer that converts nothing. Text is carried; a target must have classes."""
        kind = "category" if name == self.recipe.target else "text"
        return answer(f"Keep every value as written, as {kind}", {("column", name, "kind"): kind})

    def apart(self, name: str, profiles: list[Profile]) -> Answer:
        """The answer that gives these sources' values a column of their own."""
        fresh = f"{name}_{profiles[0].source}"
        while fresh in self.members:
            fresh += "_"
        keys: dict[Path, Any] = {path(profile, "name"): fresh for profile in profiles}
        if name == self.recipe.target:
            keys["column", fresh, "role"] = "carried"
        return answer(f"They are different things: keep them apart, as {fresh!r}", keys)


def path(profile: Profile, key: str) -> Path:
    return ("source", profile.source, profile.name, key)


def answer(label: str, keys: Mapping[Path, Any]) -> Answer:
    return Answer(label, "\n".join(line(where, value) for where, value in keys.items()))
