"""The answer to "did combining help?", as plain data."""

from dataclasses import dataclass

import pandas as pd

from comimp_nb.learn.gain import LEVEL
from comimp_nb.learn.metrics import METRICS

COLUMNS = ("alone", "shared", "combined", "gain", "low", "high", "verdict")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Each source's held-out score when trained alone, on shared columns, and combined.

    A positive `gain` always means that combining is better. No row of data is kept.
    """

    table: pd.DataFrame  #: a row for each source; see `COLUMNS`
    sentences: dict[str, str]  #: each source's verdict in words
    rows: dict[str, int]  #: how many of each source's rows were scored
    ways: pd.DataFrame  #: the score of every way of training, and of their blend, `pooled`
    weights: pd.DataFrame  #: the weight that `fit` gives each way
    pairs: pd.DataFrame | None  #: the gain for each `source` from adding one `other`
    left_out: pd.DataFrame | None  #: each source predicted from the others only
    target: str
    task: str
    model: str
    imputer: str
    metric: str
    folds: int
    repeats: int
    seed: int
    grouped: bool
    weighted: bool
    level: float = LEVEL

    @property
    def metric_label(self) -> str:
        return METRICS[self.metric].label

    @property
    def higher_is_better(self) -> bool:
        return METRICS[self.metric].higher_is_better

    @property
    def caption(self) -> str:
        direction = "higher" if self.higher_is_better else "lower"
        return (
            f"Held-out {self.metric_label} ({direction} is better) and the gain from combining, "
            f"with its {self.level:.0%} interval."
        )

    @property
    def method(self) -> str:
        """What was run, in sentences for a paper's methods."""
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        strata = "source" if self.task == "regression" else "source and class"
        together = ", with related and repeated rows kept in one fold" if self.grouped else ""
        weighted = " Rows were weighted in training and scoring." if self.weighted else ""
        return (
            f"We predicted {self.target} with {self.model} and compared training on each source "
            f"alone with training on the combined table, with the source as a predictor, by "
            f"{self.metric_label} within each source ({sum(self.rows.values()):,} rows in all). "
            f"Validation was {self.folds}-fold cross-validation{repeated} (seed {self.seed}), "
            f"stratified by {strata}{together}. The {self.imputer} imputer was refitted in each "
            f"fold without the target.{weighted} Intervals are {self.level:.0%} t intervals on the "
            "paired differences, widened for the variance of training."
        )

    @property
    def details(self) -> dict[str, pd.DataFrame]:
        """The tables that were asked for beyond the main one, by title."""
        tables = {"Adding one other source": self.pairs, "Left out entirely": self.left_out}
        return {title: table for title, table in tables.items() if table is not None}

    def __repr__(self) -> str:
        parts = [f"{self.caption}\n{_text(self.table)}", "\n".join(self.sentences.values())]
        parts += [f"{title}\n{_text(table)}" for title, table in self.details.items()]
        return "\n\n".join(parts)


def figure(number: float) -> str:
    """A score to three digits, or in full from thousands to millions."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e7 else f"{number:#.3g}".rstrip(".")


def _text(table: pd.DataFrame) -> str:
    return table.to_string(float_format=figure, na_rep="-")
