"""How each interface is asked for each feature.

A feature is a method, and an interface without that method does not offer it. The method prepares
what a user would already have, and returns the work to time.
"""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import cache, cached_property, partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ipywidgets as widgets
from IPython.core.interactiveshell import InteractiveShell
from shapes import Sources
from sklearn.linear_model import Ridge

import comimp_nb as ci
from comimp_nb.tables import write
from comimp_nb.ui.wizard import Wizard

Work = Callable[[], Any]


class Driver:
    def __init__(self, sources: Sources, folder: Path) -> None:
        self.sources, self.folder = sources, folder

    def file(self, name: str) -> Path:
        """A source as a CSV file."""
        path = self.folder / f"{name}.csv"
        if not path.exists():
            write(self.sources[name], path)
        return path


class Python(Driver):
    @cached_property
    def merged(self) -> ci.Merged:
        return self.combine("auto")()

    def read(self) -> Work:
        return partial(ci.read, self.file("site1"))

    def suggest(self) -> Work:
        return partial(ci.suggest, self.sources, target="y")

    def combine(self, imputer: str) -> Work:
        return partial(ci.combine, self.sources, target="y", imputer=imputer, accept=True)

    def transform(self, rows: int | None) -> Work:
        return partial(self.merged.transform, self.sources["site1"].iloc[:rows], "site1")

    def evaluate(self) -> Work:
        return self.merged.evaluate

    def fit(self) -> Work:
        return partial(self.merged.fit, Ridge())

    def draws(self, m: int) -> Work:
        return partial(self.merged.draws, m, columns=list(self.merged.X.columns[:30]))

    def report(self) -> Work:
        # Without a target, or the verdict would be in it at one size and not at the other.
        return partial(ci.combine(self.sources, accept=True).save, self.folder / "report.html")

    def save(self, suffix: str) -> Work:
        return partial(self.merged.save, self.folder / f"merged{suffix}")


class Commands(Driver):
    """A command starts from the sources, so its time includes all the steps before its own."""

    def words(self) -> list[str]:
        raise NotImplementedError

    def run(self, *words: str) -> None:
        raise NotImplementedError

    def command(self, name: str, *options: str) -> Work:
        return partial(self.run, name, *self.words(), "--accept", *options)

    def read(self) -> Work:
        return partial(self.run, "suggest", str(self.file("site1")))

    def suggest(self) -> Work:
        return self.command("suggest", "--target=y")

    def combine(self, imputer: str) -> Work:
        return self.command("merge", "--target=y", f"--imputer={imputer}")

    def evaluate(self) -> Work:
        return self.command("evaluate", "--target=y")

    def report(self) -> Work:
        return self.command("merge", f"--report={self.folder / 'report.html'}")

    def save(self, suffix: str) -> Work:
        return self.command("merge", "--target=y", f"--output={self.folder}/merged{suffix}")


class CommandLine(Commands):
    """A new process each time, on CSV files."""

    def words(self) -> list[str]:
        return [str(self.file(name)) for name in self.sources]

    def run(self, *words: str) -> None:
        command = [sys.executable, "-m", "comimp_nb", *words]
        # pip leaves modules compiled. uv does not, and compiling would triple the start-up.
        compiled = {"PYTHONPYCACHEPREFIX": bytecode().name, "PYTHONDONTWRITEBYTECODE": ""}
        environment = os.environ | compiled
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr)


class Magic(Commands):
    """A cell of an IPython shell, on its variables."""

    def words(self) -> list[str]:
        shell().user_ns.update(self.sources)
        return list(self.sources)

    def run(self, *words: str) -> None:
        run_cell(f"result = %comimp {shlex.join(words)}")


class Clicks(Driver):
    """The wizard in the kernel, from a click until the page that answers it has been sent."""

    def read(self) -> Work:
        wizard, path = ci.wizard(), str(self.file("site1"))
        return lambda: (setattr(control(wizard, "Path"), "value", path), settle(wizard))

    def suggest(self) -> Work:
        return partial(self._opened, "Columns", target="y")

    def combine(self, imputer: str) -> Work:
        return partial(merge, self._ready(target="y", imputer=imputer))

    def evaluate(self) -> Work:
        wizard = self._merged(target="y")
        return lambda: (wizard.desk.perform(wizard.desk.evaluate), settle(wizard))

    def report(self) -> Work:
        return self._saving("Report", "report.html")

    def save(self, suffix: str) -> Work:
        return self._saving("Table", f"merged{suffix}")

    def _opened(self, step: str, **options: Any) -> Wizard:
        wizard = ci.wizard(self.sources, **options)
        control(wizard, step).click()
        settle(wizard)
        return wizard

    def _ready(self, **settings: Any) -> Wizard:
        return self._opened("Fill", recipe=ci.suggest(self.sources, recipe=ci.Recipe(**settings)))

    def _merged(self, **settings: Any) -> Wizard:
        wizard = self._ready(**settings)
        merge(wizard)
        return wizard

    def _saving(self, what: str, name: str) -> Work:
        wizard = self._merged()
        control(wizard, "Keep").click()
        settle(wizard)
        (self.folder / name).unlink(missing_ok=True)
        control(wizard, what).value = str(self.folder / name)
        row = next(box for box in tree(wizard) if control(wizard, what) in children(box))
        return lambda: (control(row, "Save").click(), settle(wizard))


@cache
def bytecode() -> TemporaryDirectory:
    return TemporaryDirectory()


@cache
def shell() -> InteractiveShell:
    made = InteractiveShell.instance()
    made.run_line_magic("load_ext", "comimp_nb")
    return made


def run_cell(cell: str) -> None:
    with redirect_stdout(StringIO()):
        shell().run_cell(cell).raise_error()


def children(widget: widgets.Widget) -> tuple[widgets.Widget, ...]:
    return getattr(widget, "children", ())


def tree(widget: widgets.Widget) -> Iterator[widgets.Widget]:
    yield widget
    for child in children(widget):
        yield from tree(child)


def control(box: widgets.Widget, label: str) -> widgets.Widget:
    """The last control with this label."""
    return [w for w in tree(box) if getattr(w, "description", "").partition(" (")[0] == label][-1]


def settle(wizard: Wizard) -> None:
    """Wait for the wizard, which shows an error where a benchmark must raise it."""
    wizard.wait()
    if wizard.desk.message and wizard.desk.message.bad:
        raise RuntimeError(wizard.desk.message.text)


def merge(wizard: Wizard) -> None:
    """Press Merge and wait for the table, but not for the verdict that follows on a small one."""
    control(wizard, "Merge").click()
    while wizard.merged is None and wizard.desk.busy:
        time.sleep(0.002)
    wizard.desk.perform(lambda: wizard.merged and wizard.desk.cancel())
    settle(wizard)
