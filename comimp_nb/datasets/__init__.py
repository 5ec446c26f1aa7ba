"""Real example data. `load` works offline."""

from comimp_nb.datasets.examples import DESCRIPTIONS, Example, load

__all__ = ["DESCRIPTIONS", "Example", "load"]
