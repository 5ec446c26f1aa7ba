"""Plain results in, escaped HTML out."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from comimp_nb.errors import counted
from comimp_nb.learn.evaluation import figure
from comimp_nb.report.content import Report, percent
from comimp_nb.report.forest import forest_plot
from comimp_nb.report.style import inline

TEMPLATES = Path(__file__).parent / "templates"


@cache
def templates(*folders: Path) -> jinja2.Environment:
    """The report's templates and those in `folders`. Every value that they show is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: dict[str, Any] = {"counted": counted, "percent": percent, "scores": _scores}
    environment.filters.update(filters, thousands="{:,}".format)
    return environment


def fragment(report: Report) -> str:
    """The report, to go inside a notebook or another page."""
    plot = None if report.evaluation is None else inline(forest_plot(report.evaluation))
    return templates().get_template("report.html.j2").render(report=report, plot=plot)


def page(report: Report) -> str:
    """The report as one file, which loads and runs nothing."""
    return templates().get_template("page.html.j2").render(fragment=Markup(fragment(report)))


def _scores(table: pd.DataFrame) -> Markup:
    flat = table.reset_index() if any(table.index.names) else table
    return Markup(flat.to_html(float_format=figure, na_rep="–", border=0, index=False, escape=True))
