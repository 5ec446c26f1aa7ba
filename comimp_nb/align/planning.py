"""From tables and a recipe to a plan: decide what is certain, propose the rest, or stop."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from comimp_nb import limits, progress
from comimp_nb.align import (
    cells,
    codes,
    coding,
    fills,
    kinds,
    levels,
    mangled,
    naming,
    notes,
    roles,
    scales,
)
from comimp_nb.align.column import Column
from comimp_nb.align.conforming import Route
from comimp_nb.align.convert import Step
from comimp_nb.align.draft import Draft, Path, path
from comimp_nb.align.matching import Proposal, proposals
from comimp_nb.align.overlap import no_overlap
from comimp_nb.align.plan import Plan
from comimp_nb.align.profile import Profile
from comimp_nb.errors import ComImpError, listed
from comimp_nb.findings import Answer, Conflict, ranked
from comimp_nb.recipe import ColumnRule, ReadOptions, Recipe
from comimp_nb.recipe.recipe import keys_of
from comimp_nb.tables import Table
from comimp_nb.tables.cells import is_gap

# An answer can uncover a conflict, as when text becomes numbers in another unit, but not forever.
_ROUNDS = 8
_BUNDLE = 30
_MODELLED = ("feature", "target")


def plan(tables: Mapping[str, Table], recipe: Recipe, accept: bool = False) -> Plan:
    """Decide how the sources' columns line up. With `accept`, take whatever is likely too.

    Bad input raises `ComImpError`; conflicts are returned in the plan.
    """
    draft = Draft(tables, recipe)
    limits.check("The combined columns", len(draft.members), limits.COLUMNS, "Drop some first.")
    naming.check_values(draft.recipe, tables)
    likely = proposals(draft)
    if accept and likely:
        reasons = {one.path: f"likely ({one.confidence:.2f}): {one.reason}" for one in likely}
        draft.decide({one.path: one.combined for one in likely}, reasons)
        draft.regroup()
        likely = ()
    review = _Review(draft, likely)
    for _ in range(_ROUNDS):
        if not (accept and (questions := [*review.conflicts, *review.optional])):
            break
        _take_first_answers(draft, questions)
        review = _Review(draft, likely)
    return review.plan()


def _take_first_answers(draft: Draft, conflicts: Sequence[Conflict]) -> None:
    """Answer one conflict a column, since its other conflicts may depend on that answer."""
    keys: dict[Path, Any] = {}
    reasons: dict[Path, str] = {}
    first: dict[str, str] = {}
    for conflict in conflicts:
        if first.setdefault(conflict.column, conflict.kind) == conflict.kind:
            answered = keys_of(conflict.answers[0].lines)
            keys |= answered
            reasons[next(iter(answered))] = f"the likeliest answer. {conflict.message}"
    draft.decide(keys, reasons)
    if any(where[-1] == "name" for where in keys):
        draft.regroup()


class _Review:
    """One pass over the combined columns, which writes the certain decisions into the draft."""

    def __init__(self, draft: Draft, likely: tuple[Proposal, ...]) -> None:
        self.draft, self.likely = draft, likely
        self.conflicts: list[Conflict] = []
        self.columns: dict[str, Column] = {}
        self.empty: list[str] = []
        self.inferred: dict[str, str] = {}
        self.optional: list[Conflict] = []
        self._padding: dict[str, Conflict] = {}
        self._numbers: dict[str, list[Profile]] = {}
        self._measured: dict[str, list[Profile]] = {}
        # Blanks go, then levels are respelled; those that become 0 and 1 may then have a unit.
        for _ in range(3):
            before = draft.recipe
            draft.worded.clear()
            with draft.batched():
                for name in draft.members:
                    self._decide_certain(name)
            if draft.recipe is before:
                break
        for name in progress.steps(draft.members, "Lining up columns"):
            self.columns[name] = self._column(name)
        # Codes come first: once they are gaps, a column's other conflicts may look different.
        coded = {found.column: found for found in codes.missing_codes(draft, self._numbers)}
        mixed = [one for one in scales.mixed_units(draft, self._numbers) if one.column not in coded]
        self.conflicts = [*coded.values(), *self.conflicts, *mixed]
        self.conflicts += scales.hidden_units(draft, self._measured)
        self.conflicts = _without_repeats(
            [*no_overlap(draft, self.columns, likely), *self.conflicts]
        )

    def _decide_certain(self, name: str) -> None:
        draft = self.draft
        profiles = draft.profiles(name)
        if any(profile.numeric for profile in profiles):
            for blank in [profile for profile in profiles if _only_gap_words(profile)]:
                keys = draft.adding(blank, "missing", list(blank.counts))
                draft.decide(keys, "words for a gap, in a column of numbers")
                profiles.remove(blank)
        if all(profile.numeric for profile in profiles):
            if conflict := scales.declared_units(draft, name, profiles):
                self.conflicts.append(conflict)
            return
        if conflict := mangled.lost_zeros(draft, name, profiles):
            self._padding[name] = conflict
        if _numbers_are_levels(draft, profiles) and not cells.odd_cells(draft, name, profiles):
            draft.worded.add(name)
            profiles = draft.profiles(name)
        if draft.column(name).kind == "text" or self._role(name, profiles)[0] not in _MODELLED:
            return
        if blanks := [profile for profile in profiles if _has_blanks(profile)]:
            for blank in blanks:
                draft.decide(draft.adding(blank, "missing", [""]), "blank text is a gap")
            return  # the next pass sees the levels that are left
        changes = levels.respellings(profiles, draft.column(name).levels or ())
        for profile in profiles:
            if profile.source in changes:
                keys = draft.recoding(profile, changes[profile.source])
                known = draft.recipe.reasons.get(path(profile, "recode"))
                draft.decide(keys, known or "the same levels, spelled alike")

    def _role(self, name: str, profiles: Sequence[Profile]) -> tuple[str, str]:
        rule = self.draft.column(name)
        if name == self.draft.recipe.target:
            return "target", ""
        if rule.role:
            return rule.role, ""
        if rule.kind in ("text", "date"):
            return "carried", ""
        if rule.kind or rule.levels or not profiles:
            return "feature", ""
        return roles.infer(name, profiles)

    def _column(self, name: str) -> Column:
        draft = self.draft
        profiles, rule = draft.profiles(name), draft.column(name)
        role, reason = self._role(name, profiles)
        if not profiles:
            self.empty.append(name)
        may_measure = role in _MODELLED or reason == roles.TOO_MANY
        if name in self._padding:
            self.conflicts.append(self._padding[name])
            return kinds.describe(name, profiles, ColumnRule(), "carried", None)
        if may_measure and (conflict := cells.odd_cells(draft, name, profiles)):
            self.conflicts.append(conflict)
            role, reason = (role, "") if role in _MODELLED else ("feature", "")
            profiles = [profile.numbers or profile for profile in profiles]
            profiles = [profile for profile in profiles if profile.form != "empty"]
        elif reason == roles.TOO_MANY and _hides_a_measurement(profiles):
            self.conflicts += coding.coding_conflicts(draft, name, profiles)
        elif role == "carried":
            self.conflicts += mangled.unread_dates(draft, name, profiles)
        elif role == "target":
            self.conflicts += codes.no_answers(draft, name, profiles)
        if reason:
            self.inferred[name] = reason
        if role in _MODELLED and profiles:
            profiles = self._compare(name, profiles)
        unit = rule.unit or next(filter(None, map(draft.final_unit, profiles)), None)
        return kinds.describe(name, profiles, rule, role, unit)

    def _compare(self, name: str, profiles: list[Profile]) -> list[Profile]:
        """Look for conflicts in one column, and return the profiles that decide its type."""
        draft = self.draft
        numbers = [profile for profile in profiles if profile.numeric]
        self._numbers[name] = numbers
        if len(profiles) == 1:
            return profiles
        if conflicts := coding.coding_conflicts(draft, name, profiles):
            self.conflicts += conflicts
            # Until it is settled, a number against classes has no levels to list.
            return [p for p in profiles if not p.numeric] or profiles
        if len(numbers) == len(profiles):
            if not draft.column(name).levels and draft.column(name).kind != "category":
                self._measured[name] = profiles
        elif question := coding.likely_levels(draft, name, profiles):
            self.optional.append(question)
        return profiles

    def plan(self) -> Plan:
        draft, columns = self.draft, self.columns
        if not columns:
            raise ComImpError("The recipe drops every column. Keep at least one.")
        roles_found: dict[Path, str] = {
            ("column", name, "role"): columns[name].role for name in self.inferred
        }
        draft.decide(roles_found, {where: self.inferred[where[1]] for where in roles_found})
        fixed, left = fills.stated_fills(draft, columns)
        findings = notes.of_plan(draft, columns, self.likely, self.optional)
        source_column = "source"
        while source_column in columns:
            source_column += "_name"
        return Plan(
            _completed(draft),
            columns,
            draft.holders,
            ranked([*notes.absences(draft, self.empty), *findings]),
            _bundled(self.conflicts),
            self.likely,
            tuple(self.optional),
            source_column,
            fixed,
            left,
            {source: _routes(draft, source) for source in draft.tables},
            {source: table.units for source, table in draft.tables.items()},
        )


def _only_gap_words(profile: Profile) -> bool:
    words = profile.counts if profile.textual else {}
    return bool(words) and all(is_gap(word.strip()) for word in words)


def _has_blanks(profile: Profile) -> bool:
    return profile.textual and any(not level.strip() for level in profile.counts)


def _hides_a_measurement(profiles: Sequence[Profile]) -> bool:
    """Whether one source's measurements would be set aside for another's text, such as 120/80."""
    # Numbers that never repeat may be ids, unless the text starts with numbers too, as 21k does.
    amounts = any(p.numeric for p in profiles) and any(p.textual and p.parsed for p in profiles)
    measured = amounts or any(profile.measured for profile in profiles)
    return measured and not any(p.textual and p.numbers and p.numbers.numeric for p in profiles)


def _numbers_are_levels(draft: Draft, profiles: Sequence[Profile]) -> bool:
    """Whether text that read as numbers in one source is among another source's levels."""
    read = [profile for profile in profiles if profile.numeric and profile.parsed]
    known = [level for profile in profiles if profile.textual for level in profile.counts]
    return any(draft.tables[p.source].frame[p.name].isin(known).any() for p in read)


def _without_repeats(conflicts: list[Conflict]) -> list[Conflict]:
    """Drop a conflict whose likeliest answer an earlier one gives, so that lines never repeat."""
    first: dict[str, Conflict] = {}
    for conflict in conflicts:
        first.setdefault(conflict.answers[0].lines, conflict)
    return list(first.values())


def _bundled(conflicts: list[Conflict]) -> tuple[Conflict, ...]:
    """Ask one question where the same one arises in very many columns."""
    alike = defaultdict(list)
    for conflict in conflicts:
        alike[conflict.kind, *(one.label[:7] for one in conflict.answers)].append(conflict)
    bundles = []
    for first, *rest in alike.values():
        if len(rest) < _BUNDLE:
            bundles += [first, *rest]
            continue
        answers = (
            Answer(f"{same[0].label}, and likewise the others", "\n".join(a.lines for a in same))
            for same in zip(first.answers, *(other.answers for other in rest), strict=True)
        )
        message = f"{first.message} The like holds for {listed(other.column for other in rest)}."
        sources = tuple(dict.fromkeys(s for other in (first, *rest) for s in other.sources))
        bundles.append(replace(first, message=message, sources=sources, answers=tuple(answers)))
    return tuple(bundles)


def _completed(draft: Draft) -> Recipe:
    options = {
        source: table.options if table.path else draft.recipe.reading(source)
        for source, table in draft.tables.items()
    }
    return replace(
        draft.recipe,
        reads={source: used for source, used in options.items() if used != ReadOptions()},
        found={source: tuple(t.frame.columns.tolist()) for source, t in draft.tables.items()},
    )


def _routes(draft: Draft, source: str) -> dict[str, Route]:
    routes: dict[str, Route] = {}
    parsed = {p.name: p.parsed for p in draft.read_from_text() if p.source == source}
    for own in draft.tables[source].frame.columns.tolist():
        name = draft.combined(source, own)
        if name is None:
            routes[own] = None, Step()
            continue
        step = draft.step(source, own)
        if read := parsed.get(own):
            decimal = read.decimal or step.decimal
            step = replace(step, parses=True, unit=step.unit or read.unit, decimal=decimal)
        if name != own or step.alters or step.parses or step.decimal:
            routes[own] = name, step
    return routes
