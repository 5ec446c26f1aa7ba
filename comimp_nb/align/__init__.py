"""Line the sources' columns up: names, types, levels, units, codes and roles."""

from comimp_nb.align.checks import inspect
from comimp_nb.align.plan import Plan
from comimp_nb.align.planning import plan
from comimp_nb.align.repeats import row_groups

__all__ = ["Plan", "inspect", "plan", "row_groups"]
