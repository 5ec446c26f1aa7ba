"""The merge wizard: six steps from files to a table, a verdict and a cell that repeats it."""

from comimp_nb.ui.wizard.app import Wizard, wizard
from comimp_nb.ui.wizard.state import State

__all__ = ["State", "Wizard", "wizard"]
