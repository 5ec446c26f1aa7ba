"""Everything that the user has chosen in the wizard, and what follows from it. No widgets.

A state never changes: each choice returns a new one, so an error or a cancelled job loses nothing
and undoing is going back. Choices only collect recipe keys, and are instant at any size. The slow
methods, which call the library, are `lined_up`, `combined` and `compared`.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, Self

import numpy as np

from comimp_nb import datasets
from comimp_nb.api.combine import combine
from comimp_nb.api.merged import Merged
from comimp_nb.api.quality import Comparison
from comimp_nb.api.sources import RecipeLike, Sources, named, settled
from comimp_nb.errors import ComImpError
from comimp_nb.progress import steps
from comimp_nb.recipe import ColumnRule, Recipe
from comimp_nb.recipe.rules import stated
from comimp_nb.report.content import facts
from comimp_nb.tables import Table
from comimp_nb.ui.wizard.lineup import Lineup, Source
from comimp_nb.ui.wizard.opened import following, leaving_out
from comimp_nb.ui.wizard.questions import MATCH, Keys, Question, questions, renaming

LEFT_OUT = "left out"


@dataclass(frozen=True)
class Decision:
    """Recipe keys that the user set: by hand, or by taking option `choice` of a question."""

    keys: Keys
    question: Question | None = None
    choice: int | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """A merge, and what a page needs of it that would be slow to find on each click."""

    merged: Merged
    facts: dict[str, str]
    #: Places in `merged.data`: the source, the target, filled features, other features, the rest.
    order: list[int]

    @classmethod
    def of(cls, merged: Merged) -> "Result":
        names = merged.data.columns
        leading = names.isin([merged.plan.source_column, merged.recipe.target])
        filled = names.isin(merged.X.columns[merged.filled.to_numpy().any(axis=0)])
        order = np.lexsort([~names.isin(merged.X.columns), ~filled, ~leading]).tolist()
        return cls(merged, facts(merged.X, merged.filled, len(merged.plan.holders)), order)


@dataclass(frozen=True, eq=False)
class State:
    sources: tuple[Source, ...] = ()
    base: Recipe = field(default_factory=Recipe)  #: an opened recipe, and the settings of the fill
    opened: tuple[Path, ...] = ()  #: that recipe's file, which is an input like any other
    removed: frozenset[str] = frozenset()  #: `base` keeps their rules, in case they come back
    decisions: tuple[Decision, ...] = ()

    #: Whether the fields below predate the choices above.
    stale: bool = False
    tables: dict[str, Table] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    lineup: Lineup | None = None
    problem: str = ""  #: why the columns cannot be lined up
    questions: tuple[Question, ...] = ()
    result: Result | None = None
    comparison: Comparison | None = None

    # Sources

    def adding(self, sources: Sources, example: str | None = None) -> Self:
        """Add sources, given as to `combine`. A name that is taken gets a number."""
        added = {source.name: source for source in self.sources}
        for name, value in named(sources).items():
            fresh = _fresh(name, added)
            added[fresh] = Source(fresh, value, (example, name) if example else None)
        return self._changed(sources=tuple(added.values()))

    def with_example(self, name: str) -> Self:
        """Start again from a bundled example, with its matches and conflicts left to decide."""
        example = datasets.load(name)
        return type(self)().adding(example.sources, name).with_target(example.target)

    def without(self, name: str) -> Self:
        sources = tuple(source for source in self.sources if source.name != name)
        return self._changed(sources=sources, removed=self.removed | {name})

    def renaming(self, old: str, new: str) -> Self:
        if not new or (new != old and any(source.name == new for source in self.sources)):
            raise ComImpError("Give each source a name of its own.")
        asked = {question: question.renaming(old, new) for question in self.questions}
        decisions = [
            Decision(renaming(d.keys, old, new), d.question and asked[d.question], d.choice)
            for d in self.decisions
        ]
        return self._changed(
            sources=tuple(replace(s, name=new) if s.name == old else s for s in self.sources),
            base=following(self.base, old, new),
            removed=self.removed | {old},
            decisions=tuple(decisions),
            questions=tuple(asked.values()),
        )

    def opening(self, recipe: RecipeLike, target: str | None = None) -> Self:
        """Take a recipe, or a saved one, in place of the decisions so far."""
        opened = (Path(recipe).absolute(),) if isinstance(recipe, str | os.PathLike) else ()
        base = settled(recipe, target=target)
        return self._changed(
            base=base, opened=opened, removed=frozenset(), decisions=(), questions=()
        )

    # Decisions

    @cached_property
    def recipe(self) -> Recipe:
        """What the user has decided, as a recipe."""
        keys = {path: value for decision in self.decisions for path, value in decision.keys.items()}
        gone = self.removed - {source.name for source in self.sources}
        return leaving_out(self.base, gone).with_keys(keys)

    def setting(self, keys: Keys) -> Self:
        """Set recipe keys by hand."""
        return self._deciding([Decision(keys)])

    def filling(self, **settings: Any) -> Self:
        """Set the imputer, reduction or seed, which leave the columns as they are."""
        same = settings.keys() == {"imputer"}
        base = replace(self.base, **settings)
        return replace(self, base=base, result=None, comparison=self.comparison if same else None)

    def with_target(self, name: str | None) -> Self:
        unset: Keys = {("column", name, key): None for key in ("role", "drop") if name}
        return self.setting({("target",): name, **unset})

    def with_role(self, name: str, role: str) -> Self:
        """Give a combined column one of the recipe's roles, or `LEFT_OUT`."""
        if role == "target":
            return self.with_target(name)
        keys: Keys = {("column", name, "drop"): role == LEFT_OUT or None}
        keys["column", name, "role"] = None if role == LEFT_OUT else role
        return self.setting(keys | ({("target",): None} if name == self.recipe.target else {}))

    def role(self, name: str) -> str:
        rule = self.recipe.columns.get(name)
        if name == self.recipe.target:
            return "target"
        if rule and (rule.drop or rule.role):
            return LEFT_OUT if rule.drop else str(rule.role)
        column = self.lined.plan.columns.get(name)
        return "feature" if column is None or column.role == "target" else column.role

    def joining(self, name: str, other: str) -> Self:
        """Match two combined columns by hand, under the first one's name or the target's."""
        if other == self.recipe.target:
            name, other = other, name
        return self.setting(self._naming(other, name))

    def splitting(self, name: str, source: str) -> Self:
        """Give one source's part of a combined column a column of its own."""
        own = self.lined.members[name][source]
        fresh = _fresh(own if own.strip() != name else f"{name}_{source}", self.lined.members)
        return self.setting({("source", source, own, "name"): fresh})

    def calling(self, name: str, new: str) -> Self:
        """Rename a combined column."""
        if not new or (new != name and new in self.lined.members):
            raise ComImpError("Give each column a name of its own. To join two, use 'Same as'.")
        keys = self._naming(name, new)
        for key, value in stated(self.recipe.columns.get(name, ColumnRule())).items():
            keys |= {("column", name, key): None, ("column", new, key): value}
        if name == self.recipe.target:
            keys["target",] = new
        return self._changed(decisions=(*self.decisions, Decision(keys)))

    def answering(self, asked: Iterable[Question], choice: int) -> Self:
        """Take the same option of each question, in place of any earlier answer."""
        return self._deciding([Decision(q.options[choice][1], q, choice) for q in asked])

    @cached_property
    def choices(self) -> dict[Question, int | None]:
        return {d.question: d.choice for d in self.decisions if d.question}

    @cached_property
    def matches(self) -> list[Question]:
        return [question for question in self.questions if question.kind == MATCH]

    @cached_property
    def conflicts(self) -> list[Question]:
        return [question for question in self.questions if question.kind != MATCH]

    def unanswered(self, asked: Iterable[Question]) -> list[Question]:
        return [question for question in asked if question not in self.choices]

    @property
    def ready(self) -> bool:
        """Whether nothing is known to stand in the way of the merge."""
        blocked = self.stale or self.unreadable or self.problem
        return not blocked and self.lineup is not None and not self.lineup.plan.conflicts

    # Slow work

    def lined_up(self) -> Self:
        """Read the sources and plan. Bad input ends up in `unreadable` or `problem`."""
        tables, unreadable = {}, {}
        for source in steps(self.sources, "Reading"):
            try:
                tables[source.name] = source.table(self.recipe.reading(source.name))
            except ComImpError as error:
                unreadable[source.name] = str(error)
        state = replace(self, stale=False, tables=tables, unreadable=unreadable, problem="")
        if unreadable or not tables:
            return replace(state, lineup=None)
        state = replace(state, decisions=_applicable(self.decisions, tables, self.base))
        try:
            lineup = Lineup.make(tables, state.recipe)
        except ComImpError as error:
            return replace(state, problem=str(error))

        # Questions keep their places, so that nothing moves from under the pointer.
        opened = {question.topic: question for question in questions(lineup.plan, lineup.members)}
        answered = {question.topic for question in state.choices}
        kept = [q for q in self.questions if q.topic in opened or q.topic in answered]
        known = {question.topic for question in kept}
        fresh = [question for topic, question in opened.items() if topic not in known]
        return replace(state, lineup=lineup, questions=(*kept, *fresh))

    def combined(self) -> Self:
        return replace(self, result=Result.of(combine(self.tables, recipe=self.recipe)))

    def compared(self) -> Self:
        """Compare the imputers. That needs the stacked table only, so any fill will do."""
        merged = self.merged or combine(self.tables, recipe=self.recipe, imputer="mean")
        return replace(self, comparison=merged.compare_imputers())

    @property
    def lined(self) -> Lineup:
        """`lineup`, for callers that cannot do without it."""
        if self.lineup is None:
            raise ComImpError("The columns are not lined up yet. Add sources that can be read.")
        return self.lineup

    @property
    def merged(self) -> Merged | None:
        return None if self.result is None else self.result.merged

    def _changed(self, **fields: Any) -> Self:
        return replace(self, **fields, stale=True, result=None, comparison=None)

    def _naming(self, name: str, new: str) -> Keys:
        owners = self.lined.members[name]
        return {("source", source, own, "name"): new for source, own in owners.items()}

    def _deciding(self, new: list[Decision]) -> Self:
        keys = {path: value for decision in new for path, value in decision.keys.items()}
        self.base.with_keys(keys)  # refuses a bad value now, beside the control that gave it
        answered = {decision.question for decision in new}
        by_values = any(question and question.kind != MATCH for question in answered)

        def stands(question: Question | None) -> bool:
            if question is None:
                return True
            # A factor that was right for one pairing of columns is wrong for another.
            moved = question.kind != MATCH and not by_values and question.touches(keys)
            return question not in answered and not moved

        return self._changed(decisions=(*(d for d in self.decisions if stands(d.question)), *new))


def _applicable(
    decisions: tuple[Decision, ...], tables: dict[str, Table], base: Recipe
) -> tuple[Decision, ...]:
    """Forget decisions about columns that are gone, as after removing or rereading a source."""

    def held(source: str, own: str) -> bool:
        return source in tables and own in tables[source].frame.columns

    def applies(path: tuple[str, ...], value: Any) -> bool:
        match path:
            case ("read", source, _):
                return source in tables
            case ("source", source, own, _):
                return held(source, own)
            case ("column", name, _):
                return name.strip() in names
        return path != ("target",) or value is None or value.strip() in names

    names = {own.strip() for table in tables.values() for own in table.frame.columns.tolist()}
    names |= {name.strip() for name in base.matches}
    keys = {path: value for decision in decisions for path, value in decision.keys.items()}
    names |= {v.strip() for p, v in keys.items() if v and p[3:] == ("name",) and held(*p[1:3])}
    kept = (
        replace(decision, keys={p: v for p, v in decision.keys.items() if applies(p, v)})
        for decision in decisions
        if decision.question is None or all(held(*o) for o in decision.question.owners.items())
    )
    return tuple(decision for decision in kept if decision.keys)


def _fresh(name: str, taken: dict[str, Any]) -> str:
    numbered = (f"{name}_{number}" for number in count(2))
    return next(fresh for fresh in chain([name], numbered) if fresh not in taken)
