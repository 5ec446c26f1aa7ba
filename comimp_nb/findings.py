"""What a merge has to say: things it did, things to look at, and things it cannot decide."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Severity = Literal["warning", "caution", "note"]


@dataclass(frozen=True)
class Finding:
    """One thing that was done, or that deserves a look.

    A `warning` may make an analysis wrong, a `caution` limits what the table can show, and a
    `note` records a decision. `kind` is a short, stable name for programs to filter on.
    """

    kind: str
    message: str
    severity: Severity = "note"
    sources: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Answer:
    """One way to settle a conflict: what it means, and the recipe lines that say so."""

    label: str
    lines: str


@dataclass(frozen=True)
class Conflict:
    """A question that stops the merge, because a wrong guess would give wrong numbers.

    The likeliest answer comes first.
    """

    kind: str
    message: str
    column: str
    sources: tuple[str, ...]
    answers: tuple[Answer, ...]

    def __str__(self) -> str:
        lines = [self.message]
        for answer in self.answers:
            lines.append(f"  # {answer.label}")
            lines.extend(f"  {line}" for line in answer.lines.splitlines())
        return "\n".join(lines)


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Drop repeats and put the most important first, otherwise keeping the order."""
    order = get_args(Severity)
    return tuple(sorted(dict.fromkeys(findings), key=lambda found: order.index(found.severity)))
