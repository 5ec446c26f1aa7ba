"""Step 6: a variable, files, and code that repeats the merge."""

import os
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any

from IPython import get_ipython

from comimp_nb import limits
from comimp_nb.api.merged import Merged
from comimp_nb.errors import ComImpError
from comimp_nb.ui.outputs import check_outputs
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.browser import DOWNLOAD_BYTES, Copy
from comimp_nb.ui.wizard.code import Code, code
from comimp_nb.ui.wizard.desk import Desk
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.words import check_variable_name

TITLE = "Keep it"
HINT = "The wizard forgets when the kernel stops. The cell and the recipe do not."

_FILES = {"Table": "merged.csv", "Recipe": "merge.toml", "Report": "report.html"}
_MOST_SHOWN = 5_000


def draw(desk: Desk) -> list[kit.Child]:
    merged = desk.state.merged
    if merged is None:
        return []
    files = [part for what in _FILES for part in (_file(desk, merged, what), desk.notice(what))]
    return [
        kit.box(
            "ci-halves",
            _variable(desk, merged),
            kit.card(kit.title("As files"), *files),
        ),
        _repeat(desk),
    ]


def _into(desk: Desk) -> str:
    return desk.view.get("into", "merged")


def _variable(desk: Desk, merged: Merged) -> Node:
    name = _into(desk)

    def rename(typed: str) -> None:
        check_variable_name(typed.strip())
        desk.view["into"] = typed.strip()

    def bind() -> None:
        desk.variables[name] = merged

    held = desk.variables.get(name, desk)
    label = "Bound" if held is merged else "Bind" if held is desk else "Replace"
    return kit.card(
        kit.title("As a variable"),
        kit.box(
            "ci-row ci-inline",
            kit.entry("Variable", name, desk.at("variable", rename), classes="ci-grow"),
            kit.button(label, bind, enabled=held is not merged),
        ),
        desk.notice("variable"),
        kit.html("uses", name),
    )


def _file(desk: Desk, merged: Merged, what: str) -> Node:
    typed = desk.view.get(what, _FILES[what])
    path, opened = Path(typed.strip() or _FILES[what]), desk.state.opened
    label = "Replace" if _exists(path) else "Save"

    def check(path: Path) -> None:
        check_outputs((*merged.inputs, *opened), **{what.lower(): path})

    def save() -> None:
        check(path)
        if label == "Save" and _exists(path):
            raise ComImpError(f"{path} exists now. Replace it, or choose another name.")
        desk.run(
            f"Saving {path.name}", partial(merged.save, path), lambda _: desk.say(f"Saved {path}.")
        )

    def content() -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, path.name)
            check(file)
            merged.save(file)
            size = file.stat().st_size
            limits.check("The download's bytes", size, DOWNLOAD_BYTES, "Save it instead.")
            return file.read_bytes()

    def download() -> None:
        desk.run(f"Preparing {path.name}", content, partial(desk.page.download, path.name))

    return kit.box(
        "ci-row ci-inline ci-file",
        kit.entry(what, typed, desk.sets(what), _FILES[what], "ci-grow", live=True),
        kit.button(label, desk.at(what, save), enabled=not desk.busy),
        kit.button("Download", desk.at(what, download), enabled=not desk.busy),
        key=what,
    )


def _exists(path: Path) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (these take any text)


def _repeat(desk: Desk) -> Node:
    form = desk.view.get("form", "Magic")
    written = code(desk.state, _into(desk), desk.variables)
    text = written.cell if form == "Magic" else written.python
    insert = desk.at("code", partial(_insert, desk, written, text))
    # Copied code needs these as much as inserted code does. Their names are unused.
    desk.variables.update(written.needs)
    _notebook()  # the browser must have made its side of this before the click
    return kit.card(
        kit.row(
            kit.title("As a cell that repeats it"),
            kit.tabs(["Magic", "Python"], form, desk.sets("form")),
            Node(Copy, {"text": text}),
            kit.button("Insert below", insert, "ci-primary"),
        ),
        kit.html("code", text[:_MOST_SHOWN], len(text) > _MOST_SHOWN, list(written.needs)),
        desk.notice("code"),
    )


def _insert(desk: Desk, written: Code, text: str) -> None:
    shell, cells = get_ipython(), [text]
    if text == written.cell and shell and "comimp_nb" not in shell.extension_manager.loaded:
        shell.extension_manager.load_extension("comimp_nb")
        cells.insert(0, "%load_ext comimp_nb")
    for cell in cells:
        _notebook().commands.execute("notebook:insert-cell-below")
        _notebook().commands.execute("notebook:replace-selection", {"text": cell})
    desk.say("Sent to a new cell below. Outside JupyterLab, use Copy.")


@cache
def _notebook() -> Any:
    """JupyterLab's commands. IPython's own `set_next_input` does nothing from a click."""
    from ipylab import JupyterFrontEnd

    return JupyterFrontEnd()
