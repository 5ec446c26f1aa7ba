"""Step 5: the table, the findings and the verdict."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

import numpy as np

from comimp_nb.api.merged import Merged
from comimp_nb.errors import listed
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk, plotted
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import Result, State
from comimp_nb.ui.wizard.steps.preview import preview

TITLE = "Check the result"
HINT = "Go back to any step to change it."

_ROWS = 10


def draw(desk: Desk) -> list[kit.Child]:
    result = desk.state.result
    if result is None:
        return []
    merged = result.merged
    return [
        kit.html("facts", result.facts),
        kit.stack(kit.title("Did combining help?"), *_verdict(desk, merged), key="verdict"),
        kit.stack(
            kit.title("Findings"),
            kit.html("findings", merged.findings),
            kit.row(*_remedies(desk, merged)),
            key="findings",
        ),
        _table(desk, result),
    ]


def _verdict(desk: Desk, merged: Merged) -> list[kit.Child]:
    if merged.evaluation is not None:
        return [kit.html("verdict", merged.evaluation, plotted(merged.evaluation), merged.findings)]
    if merged.y is None:
        choose = desk.does(State.with_target)
        picker = desk.picker("Target", desk.state.lined.names, None, choose, "None")
        hint = kit.text("Choose what you want to predict, to find out.", "ci-muted")
        return [kit.box("ci-row ci-inline", picker, hint)]
    if desk.busy:
        return [kit.text("Training on each source alone, and combined…", "ci-muted")]
    return [desk.notice("verdict"), kit.row(kit.button("Find out", desk.evaluate, "ci-accent"))]


def _remedies(desk: Desk, merged: Merged) -> Iterator[Node]:
    """A button for each finding whose message would have the user edit the recipe."""
    for found in takewhile(lambda found: found.severity != "note", merged.findings):
        names = listed(found.columns, 2)
        if found.kind == "leak":
            label, rule = f"Stop predicting from {names}", {"role": "carried"}
        elif found.kind == "shared_ids":
            label, rule = f"Keep each {names} in one fold", {"role": "group", "scope": "global"}
        else:
            continue
        keys = {("column", name, key): rule[key] for name in found.columns for key in rule}
        yield kit.button(label, desk.does(State.setting, keys), "ci-accent", key=label)


def _table(desk: Desk, result: Result) -> Node:
    """Some rows of each source, so that each one's fills are in view."""
    merged = result.merged
    sources = len(merged.plan.holders)
    edges = np.searchsorted(merged.codes, np.arange(sources + 1, dtype=merged.codes.dtype)).tolist()
    spans, more_sources = desk.paged("spans", list(pairwise(edges)), _ROWS, "Sources")
    longest = max(stop - start for start, stop in spans)
    offsets, more_rows = desk.paged(
        "rows", range(longest), _ROWS // len(spans), "Each source's rows"
    )
    rows = [start + n for start, stop in spans for n in offsets if start + n < stop]
    return kit.stack(
        kit.row(kit.title("Table"), kit.html("filled_key"), more_sources, more_rows),
        preview(desk, "result", merged.data, rows, merged.filled, result.order),
        key="table",
    )
