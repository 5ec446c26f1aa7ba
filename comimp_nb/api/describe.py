"""A merge in words: the report, and a summary for the terminal."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from comimp_nb.errors import ComImpError, counted
from comimp_nb.findings import Finding

if TYPE_CHECKING:
    from comimp_nb.api.lazy import LazyMerged
    from comimp_nb.api.merged import Merged
    from comimp_nb.report.content import Report

# A verdict refits everything in each fold, so it is worked out unasked only when that is quick.
_QUICK_IMPUTERS = ("auto", "gaussian", "mean", "soft")
_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS, _MOST_SOURCES = 20_000, 200, 300_000, 10
_MOST_LINES = 8


def report_html(merged: "Merged") -> str:
    """The report as a self-contained page."""
    from comimp_nb.report.html import page

    return page(_report(merged))


def report_fragment(merged: "Merged") -> str:
    """The report, for a notebook."""
    from comimp_nb.report.html import fragment

    return fragment(_report(merged))


def summary(merged: "Merged") -> str:
    """A few lines: the sizes, what was filled, what to look at, and any verdict so far."""
    sizes = [f"{source} ({count:,})" for source, count in _rows(merged).items()]
    filled = merged.filled.to_numpy()
    cells = int(np.count_nonzero(filled))
    lines = [
        f"Combined {counted(len(sizes), 'source')} into {counted(len(merged.X), 'row')} and "
        f"{counted(merged.X.shape[1], 'feature')}: {', '.join(_first(sizes))}.",
        f"Filled {counted(cells, 'cell')} ({cells / max(filled.size, 1):.1%}) with the imputer "
        f"{merged.recipe.imputer!r}.",
    ]
    lines += _to_look_at(merged)
    if merged.evaluation is not None:
        sentences = [f"- {sentence}" for sentence in merged.evaluation.sentences.values()]
        lines += ["", "Did combining help?", *_first(sentences)]
    return "\n".join(map(_wrapped, lines))


def lazy_summary(merged: "LazyMerged") -> str:
    """The size and every finding, since a merge on a cluster has no report to hold them."""
    sample = merged.sample
    size = (
        f"Combined {counted(len(sample.plan.holders), 'source')} into "
        f"{counted(merged.rows, 'row')} and {counted(sample.X.shape[1], 'feature')}."
    )
    return "\n".join([size, *map(_wrapped, _bullets(merged.findings))])


def verdict_text(merged: "Merged") -> str:
    """The latest verdict in full, and the findings that could make it misleading."""
    return "\n".join([str(merged.evaluation), *map(_wrapped, _to_look_at(merged))])


def verdict_is_due(merged: "Merged") -> bool:
    """Whether there is a target but no verdict, and the default one takes only seconds."""
    if merged.y is None or merged.evaluation is not None:
        return False
    rows, columns = len(merged.X), len(merged.plan.columns)
    return (
        rows <= _MOST_ROWS
        and columns <= _MOST_COLUMNS
        and rows * columns <= _MOST_CELLS
        and len(merged.plan.holders) <= _MOST_SOURCES
        and merged.recipe.imputer in _QUICK_IMPUTERS
    )


def _report(merged: "Merged") -> "Report":
    from comimp_nb.report import content
    from comimp_nb.report.coverage import coverage_map
    from comimp_nb.report.methods import methods

    no_verdict = _seek_verdict(merged)
    rows, recovery, filled = _rows(merged), merged.recovery(), merged.filled.to_numpy()
    features = len(merged.encoder.codec.names)
    return content.Report(
        facts=content.facts(merged.X, merged.filled, len(rows)),
        evaluation=merged.evaluation,
        no_verdict=no_verdict,
        findings=merged.findings,
        coverage=coverage_map(merged.coverage),
        filled=content.most_filled(merged.X, merged.filled, recovery),
        filled_count=int(filled.any(axis=0).sum()),
        recovery=content.worst_recoveries(recovery),
        recovery_count=len(recovery),
        methods=methods(rows, features, filled, merged.recipe, merged.evaluation),
    )


def _seek_verdict(merged: "Merged") -> str:
    """Evaluate if that is due and quick. Return the reason if there is still no verdict."""
    if merged.evaluation is not None:
        return ""
    if merged.y is None:
        return "Name a target to learn whether combining improves its prediction."
    if not verdict_is_due(merged):
        return (
            "Not evaluated yet, as it may take a while. Run merged.evaluate() or comimp evaluate."
        )
    try:
        merged.evaluate()
    except ComImpError as error:
        return f"No verdict. {error}"
    return ""


def _rows(merged: "Merged") -> dict[str, int]:
    return merged.source.value_counts(sort=False).to_dict()


def _to_look_at(merged: "Merged") -> list[str]:
    urgent = _bullets(found for found in merged.findings if found.severity != "note")
    return ["", "To look at:", *_first(urgent)] if urgent else []


def _bullets(findings: Iterable[Finding]) -> list[str]:
    return [f"- {found.severity}: {found.message}" for found in findings]


def _first(items: list[str]) -> list[str]:
    rest = [f"and {len(items) - _MOST_LINES:,} more"] if len(items) > _MOST_LINES else []
    return items[:_MOST_LINES] + rest


def _wrapped(line: str) -> str:
    indent = "  " if line.startswith("- ") else ""
    return textwrap.fill(
        line, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
