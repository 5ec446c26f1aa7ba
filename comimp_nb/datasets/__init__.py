"""Real example data. `load` works offline."""

from comimp_nb.datasets.examples import NAMES, Example, load

__all__ = ["NAMES", "Example", "load"]
