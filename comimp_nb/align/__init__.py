"""Line the sources' columns up: names, types, levels, units, codes and roles."""

from comimp_nb.align.checks import inspect
from comimp_nb.align.column import Column
from comimp_nb.align.matching import Proposal
from comimp_nb.align.plan import Plan
from comimp_nb.align.planning import plan
from comimp_nb.align.repeats import row_groups

__all__ = ["Column", "Plan", "Proposal", "inspect", "plan", "row_groups"]
