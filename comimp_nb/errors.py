"""Errors that the user can mend, and the phrases that they share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from comimp_nb.findings import Conflict


class ComImpError(ValueError):
    """Bad input. The message names the cause and the fix."""


class ComImpWarning(UserWarning):
    """Something to know about a call that has no findings to carry it."""


class ConflictError(ComImpError):
    """The sources disagree in ways that only the user can settle; see `conflicts`."""

    def __init__(self, conflicts: Sequence[Conflict]) -> None:
        super().__init__(conflicts)
        self.conflicts = tuple(conflicts)

    def __str__(self) -> str:
        listed = (f"{number}. {conflict}" for number, conflict in enumerate(self.conflicts, 1))
        return "\n\n".join(
            [
                f"The merge stopped on {counted(len(self.conflicts), 'conflict')}.",
                *listed,
                "Add one answer for each to the recipe, or take the likeliest answers with "
                "suggest() or --accept.",
            ]
        )


def counted(count: int, noun: str) -> str:
    """Say '1 row' or '1,200 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], most: int = 6) -> str:
    """Quote a few items and count the rest."""
    return joined([repr(item) if isinstance(item, str) else str(item) for item in items], most)


def joined(phrases: Sequence[str], most: int = 6, separator: str = ", ") -> str:
    """Give a few phrases and count the rest."""
    rest = f" and {len(phrases) - most:,} more" if len(phrases) > most else ""
    return separator.join(phrases[:most]) + rest


def unknown(what: str, name: object, valid: Iterable[str]) -> ComImpError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = {choice.casefold(): choice for choice in valid}
    nearest = get_close_matches(str(name).casefold(), choices, n=1)
    hint = f" Did you mean {choices[nearest[0]]!r}?" if nearest else ""
    options = f" Choose from {listed(choices.values(), 12)}." if choices else ""
    return ComImpError(f"Unknown {what} {name!r}.{hint}{options}")
