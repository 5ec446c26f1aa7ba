"""Step 5: the table, the findings and the verdict."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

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
_MOST_SUSPECTS = 3


def draw(desk: Desk) -> list[kit.Child]:
    result = desk.state.result
    if result is None:
        return []
    merged = result.merged
    sections = [
        kit.stack(kit.title("Did combining help?"), *_verdict(desk, merged), key="verdict"),
        kit.stack(
            kit.title("Findings"),
            kit.html("findings", merged.findings),
            kit.row(*_remedies(desk, merged)),
            key="findings",
        ),
    ]
    if merged.findings and merged.findings[0].severity == "warning":
        sections.reverse()  # what can make the verdict wrong is read, and mended, first
    return [kit.html("facts", result.facts), *sections, _table(desk, result)]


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

    def button(label: str, names: Iterable[str], **rule: str) -> Node:
        keys = {("column", name, key): rule[key] for name in names for key in rule}
        return kit.button(label, desk.does(State.setting, keys), "ci-accent", key=label)

    for found in takewhile(lambda found: found.severity != "note", merged.findings):
        if found.kind == "leak":
            # One at a time: where columns add up to the target, most of them are sound features.
            for name in found.columns[:_MOST_SUSPECTS]:
                yield button(f"Stop predicting from {name!r}", [name], role="carried")
        elif found.kind == "shared_ids":
            label = f"Keep each {listed(found.columns, 2)} in one fold"
            yield button(label, found.columns, role="group", scope="global")


def _table(desk: Desk, result: Result) -> Node:
    """Some rows of each source, so that each one's fills are in view."""
    merged = result.merged
    spans, more_sources = desk.paged("spans", list(pairwise(merged.edges)), _ROWS, "Sources")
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
