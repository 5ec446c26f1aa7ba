"""Step 5: the table, the findings and the verdict."""

from itertools import pairwise

import numpy as np

from comimp_nb.api.merged import Merged
from comimp_nb.errors import listed
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk, plotted
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import State
from comimp_nb.ui.wizard.steps.preview import preview

TITLE = "Check the result"
HINT = "Go back to any step to change it."

_ROWS = 9


def draw(desk: Desk) -> list[kit.Child]:
    state = desk.state
    merged = state.result
    return [
        kit.html("facts", state.facts),
        kit.stack(kit.title("Did combining help?"), *_verdict(desk, merged), key="verdict"),
        kit.stack(
            kit.title("Findings"),
            kit.html("findings", merged.findings),
            _leaks(desk, merged),
            key="findings",
        ),
        _table(desk, merged),
    ]


def _verdict(desk: Desk, merged: Merged) -> list[kit.Child]:
    if merged.evaluation is not None:
        return [kit.html("verdict", merged.evaluation, plotted(merged.evaluation))]
    if merged.y is None:
        choose = desk.does(State.with_target)
        picker = desk.picker("Target", desk.state.lined.names, None, choose, "None")
        hint = kit.text("Choose what you want to predict, to find out.", "ci-muted")
        return [kit.box("ci-row ci-inline", picker, hint)]
    if desk.busy:
        return [kit.text("Training on each source alone, and combined…", "ci-muted")]
    return [desk.notice("verdict"), kit.row(kit.button("Find out", desk.evaluate, "ci-accent"))]


def _leaks(desk: Desk, merged: Merged) -> Node | None:
    names = [name for found in merged.findings if found.kind == "leak" for name in found.columns]
    if not names:
        return None
    aside = desk.does(State.setting, {("column", name, "role"): "carried" for name in names})
    return kit.row(kit.button(f"Stop using {listed(names, 3)} to predict", aside, "ci-accent"))


def _table(desk: Desk, merged: Merged) -> Node:
    """Some rows of each source, so that each one's fills are in view."""
    sources = len(merged.plan.holders)
    edges = np.searchsorted(merged.codes, np.arange(sources + 1, dtype=merged.codes.dtype)).tolist()
    spans, more_sources = desk.paged("spans", list(pairwise(edges)), _ROWS, "Sources")
    longest = max(stop - start for start, stop in spans)
    offsets, more_rows = desk.paged("rows", range(longest), _ROWS // len(spans), "Rows")
    rows = [start + n for start, stop in spans for n in offsets if start + n < stop]
    return kit.stack(
        kit.row(kit.title("Table"), kit.html("filled_key"), more_sources, more_rows),
        preview(desk, "result", merged.data, rows, merged.filled),
        key="table",
    )
