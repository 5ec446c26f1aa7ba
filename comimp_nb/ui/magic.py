"""`%comimp` and `%%comimp`."""

from collections import ChainMap
from collections.abc import Mapping
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import (
    Magics,
    line_cell_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)

from comimp_nb import progress
from comimp_nb.errors import ComImpError
from comimp_nb.ui.completion import matcher
from comimp_nb.ui.parser import parse
from comimp_nb.ui.words import check_variable_name, split


@magics_class
class ComImpMagics(Magics):
    shell: InteractiveShell

    @no_var_expand
    @needs_local_scope
    @line_cell_magic
    def comimp(self, line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        """Stack tables whose columns only partly agree, and fill the gaps.

        %comimp
            Open the wizard.
        merged = %comimp clinic 'trial 2.csv' --target relapse
            Merge variables, files or globs, and return the result.
        %%comimp clinic trial --into merged
            The same, with the recipe as the cell's body.
        %comimp suggest ...    %comimp evaluate ...    %comimp demo
            The command line's other commands.

        `%comimp merge --help` lists the options.
        """
        try:
            return self._run(line, cell, ChainMap(local_ns or {}, self.shell.user_ns))
        except ComImpError as error:
            # Only UsageError itself, not a subclass, is shown without a traceback.
            raise UsageError(str(error)) from None

    def _run(self, line: str, cell: str | None, variables: Mapping[str, Any]) -> Any:
        words = split(line, variables)
        if not words and cell is None:
            return self._wizard()
        options = parse(words or ["merge"], magic=True)
        if options.command == "help":
            print(options.text)
            return None
        if options.command == "lab":
            raise ComImpError("`comimp lab` starts a server. Run it in a terminal.")
        if options.into is not None:
            check_variable_name(options.into)
            sources = [word.rpartition("=")[2] for word in getattr(options, "sources", ())]
            if options.into in variables and options.into in sources:
                raise ComImpError(
                    f"--into {options.into} would replace one of the sources. Choose another name."
                )

        from comimp_nb.ui.commands import run

        with progress.shown():
            outcome = run(options, variables, cell)
        if options.into is None:
            if outcome.written:
                print(outcome.receipt)
            return outcome.value
        self.shell.user_ns[options.into] = outcome.value
        print(outcome)
        return None

    def _wizard(self) -> Any:
        if not hasattr(self.shell, "kernel"):
            raise ComImpError(
                "The wizard needs a notebook: try `comimp lab`. Here, name the sources, "
                "as in `merged = %comimp a.csv b.csv`; see `%comimp --help`."
            )
        from comimp_nb.ui.wizard import wizard

        return wizard()


def load_ipython_extension(shell: InteractiveShell) -> None:
    """Register the magics and their tab completion; `%load_ext comimp_nb` calls this."""
    shell.register_magics(ComImpMagics)
    if matcher not in shell.Completer.custom_matchers:
        shell.Completer.custom_matchers.append(matcher)
