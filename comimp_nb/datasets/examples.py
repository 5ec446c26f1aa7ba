"""The bundled cohorts, each with a yes/no outcome derived from its survival times."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from comimp_nb.errors import unknown
from comimp_nb.recipe import Recipe

DESCRIPTIONS = {
    "breast": "Breast cancer in a German trial and the Rotterdam tumour bank. "
    "The target is recurrence or death within three years.",
    "lung": "Advanced lung cancer in a North Central Cancer Treatment Group study and a "
    "Veterans' Administration trial. The target is death within 180 days.",
}
_DATA = Path(__file__).parent / "data"
_BREAST_RECIPE = """
target = "relapse"
source.gbsg.size.bins = { "<=20" = 20, "20-50" = 50, ">50" = inf }
"""
_LUNG_RECIPE = """
target = "died"
source.veteran.karno.name = "ph.karno"
"""


@dataclass(frozen=True, eq=False)
class Example:
    """Sources that belong together, and a recipe that lines them up.

    `combine(example.sources, target=example.target, recipe=example.recipe)` merges them.
    """

    sources: dict[str, pd.DataFrame]
    target: str
    recipe: Recipe
    description: str


def load(name: str) -> Example:
    """Load "breast" or "lung". Every call returns fresh frames."""
    if name not in _EXAMPLES:
        raise unknown("example", name, _EXAMPLES)
    return _EXAMPLES[name]()


def _breast() -> Example:
    gbsg = pd.read_csv(_DATA / "breast" / "gbsg.csv")
    bank = pd.read_csv(_DATA / "breast" / "rotterdam.csv")
    # As Royston and Altman did, count a death after the last check for recurrence as an event.
    bank["rfstime"] = bank["rtime"].where(bank["recur"] == 1, bank["dtime"])
    bank["status"] = bank["recur"] | bank["death"]
    bank = bank.drop(columns=["rtime", "recur", "dtime", "death"])
    cohorts = {"gbsg": gbsg, "rotterdam": bank}
    return Example(
        {name: _outcome(rows, "relapse", "rfstime", 3 * 365.25) for name, rows in cohorts.items()},
        "relapse",
        Recipe.from_toml(_BREAST_RECIPE),
        DESCRIPTIONS["breast"],
    )


def _lung() -> Example:
    ncctg = pd.read_csv(_DATA / "lung" / "lung.csv")
    ncctg["status"] -= 1  # this cohort codes death as 2
    cohorts = {"ncctg": ncctg, "veteran": pd.read_csv(_DATA / "lung" / "veteran.csv")}
    return Example(
        {name: _outcome(rows, "died", "time", 180) for name, rows in cohorts.items()},
        "died",
        Recipe.from_toml(_LUNG_RECIPE),
        DESCRIPTIONS["lung"],
    )


def _outcome(rows: pd.DataFrame, target: str, time: str, days: float) -> pd.DataFrame:
    """Replace time and status by 'event within `days`', leaving out people lost before then."""
    event = (rows["status"] == 1) & (rows[time] <= days)
    known = event | (rows[time] >= days)
    rows = rows.drop(columns=[time, "status"]).assign(**{target: event.astype("int64")})
    return rows[known].reset_index(drop=True)


_EXAMPLES = {"breast": _breast, "lung": _lung}
