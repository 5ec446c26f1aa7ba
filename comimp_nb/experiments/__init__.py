"""What the experiment notebooks share, and `reproduce`, which runs them."""

from comimp_nb.experiments.comimp import CLASSIFIERS, added_scores, paper_scores
from comimp_nb.experiments.pcai import imputation_scores, pic_scores
from comimp_nb.experiments.regression import (
    misplaced_bracket,
    regression_scores,
    simulate,
    theorem_sides,
)
from comimp_nb.experiments.repeats import labelled, repeat
from comimp_nb.experiments.results import plot, published, save, show, summarise
from comimp_nb.experiments.running import NAMES, reproduce
from comimp_nb.experiments.splits import Split, cut, hide
from comimp_nb.experiments.transfer import added_transfer_scores, transfer_scores

__all__ = [
    "CLASSIFIERS",
    "NAMES",
    "Split",
    "added_scores",
    "added_transfer_scores",
    "cut",
    "hide",
    "imputation_scores",
    "labelled",
    "misplaced_bracket",
    "paper_scores",
    "pic_scores",
    "plot",
    "published",
    "regression_scores",
    "repeat",
    "reproduce",
    "save",
    "show",
    "simulate",
    "summarise",
    "theorem_sides",
    "transfer_scores",
]
