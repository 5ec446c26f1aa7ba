"""The `comimp` command."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence

from comimp_nb import progress
from comimp_nb.errors import ComImpError
from comimp_nb.ui.parser import parse


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, it is the whole process."""
    if argv is None:
        _spare_the_collector()
        warnings.formatwarning = lambda message, *_, **__: f"comimp: warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may be beyond its encoding
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
        if options.command == "help":
            print(options.text)
            return 0

        from comimp_nb.ui.commands import run

        with progress.shown():
            outcome = run(options)
        print(outcome)
        if options.command == "merge" and not outcome.written:
            print("\nNothing was written. Add -o FILE for the table, or --report FILE.html.")
    except ComImpError as error:
        print(f"comimp: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("comimp: stopped.", file=sys.stderr)
        return 130
    return 0


def _spare_the_collector() -> None:
    """Searching the libraries for garbage, as they load and at exit, is a fifth of a short run."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
