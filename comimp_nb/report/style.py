"""The figures' colours, and how a figure gets into a page of either theme."""

import io
import re
import threading
import warnings
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart, on white or near-black.
BLUE = "#1f83c4"
VERMILION = "#d55e00"
GREY = "#8a8f98"

_SAVING = threading.Lock()  # Matplotlib's settings are global, and the wizard draws in threads


def literal(text: object, width: int = 32) -> str:
    """A user's text as a figure's label: one short line that is never read as mathematics."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    if len(line) > width:
        line = f"{line[: width - 1]}…"
    return line.replace("$", r"\$")


def inline(figure: "Figure") -> Markup:
    """The figure as an <svg> element in which black follows the page's text colour."""
    import matplotlib
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_color("black")  # the user's own Matplotlib style may have made it grey or white
    drawing = io.StringIO()
    settings: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "comimp"}
    with _SAVING, matplotlib.rc_context(settings), warnings.catch_warnings():
        # The browser draws the text, and has fonts that Matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawing, format="svg", transparent=True, metadata=blank)
    svg = drawing.getvalue()
    # Matplotlib's style sheet selects `*`, and would apply to the whole notebook.
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return Markup(re.sub(r"(?<=fill: )#000000|(?<=stroke: )#000000", "currentColor", svg))
