"""Tab completion on a line that calls the magic."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from IPython import get_ipython
from IPython.core.completer import (
    CompletionContext,
    SimpleCompletion,
    SimpleMatcherResult,
    context_matcher,
)

from comimp_nb.ui.parser import COMMANDS, IMPUTERS, REDUCE_METHODS, command_parser
from comimp_nb.ui.words import table_names

_CALL = re.compile(r"\s*(?:[\w.]+\s*=\s*)?%%?comimp\s(.*)")
_MOST = 200


@context_matcher(identifier="comimp")
def matcher(context: CompletionContext) -> SimpleMatcherResult:
    """Offer commands, tables, options and their values. IPython itself offers files."""
    call = _CALL.fullmatch(context.text_until_cursor)
    shell = get_ipython()
    if call is None or shell is None:
        return {"completions": []}
    *before, word = re.split(r"\s+", call[1].lstrip())
    choices, complete = _choices(before, word, shell.user_ns)
    found = [choice for choice in choices if choice.startswith(word)][:_MOST]
    return {
        "completions": [SimpleCompletion(choice, type="param") for choice in found],
        "matched_fragment": word,
        "suppress": complete and bool(found),
    }


def _choices(
    before: list[str], word: str, variables: Mapping[str, Any]
) -> tuple[Iterable[str], bool]:
    """What may come next, and whether that is all that may."""
    command = before[0] if before and before[0] in COMMANDS else "merge"
    option = before[-1] if before else ""
    if word.startswith("-"):
        return command_parser(command, magic=True).flags, True
    if option == "--imputer":
        return IMPUTERS, True
    if option == "--reduce-method":
        return REDUCE_METHODS, True
    if option in ("-t", "--target"):
        frames = [variables.get(name.rpartition("=")[2]) for name in before]
        names = (str(name) for frame in frames for name in getattr(frame, "columns", ()))
        return [shlex.quote(name) for name in dict.fromkeys(names)], True
    tables = table_names(variables)
    return (tables if before else [*COMMANDS, *tables]), False
