"""Where the tutorial and experiment notebooks are."""

from pathlib import Path


def folder() -> Path:
    """The folder that holds `tutorials/` and `experiments/`, in a wheel or in a checkout."""
    here = Path(__file__).resolve().parent
    shipped = here / "shipped"
    return shipped if (shipped / "experiments").is_dir() else here.parents[1] / "notebooks"
