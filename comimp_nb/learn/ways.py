"""The ways to train a model for one source: on its own rows, or on rows pooled somehow."""

from dataclasses import dataclass

import numpy as np

from comimp_nb.learn.study import Study

NEW = -1  #: stands for a source that took no part in training
MOST_LAYOUTS = 8  # past this many different sets of columns, a model for each costs too much
WIDE = 1_000  # columns

Numbers = tuple[int, ...]


@dataclass(frozen=True)
class Member:
    """One model to train. Ways that come to the same member share it."""

    sources: Numbers | None = None  #: whose rows it learns from; None is all
    columns: Numbers | None = None  #: None is every column of the filled table
    apart: bool = False  #: its gaps are filled from its own rows and columns only
    told: bool = True  #: it has an indicator for each source
    centred: bool = False  #: each source's shift from the others is removed
    summed: bool = False  #: it sees only a few weighted sums of the columns


#: way -> source -> the model that predicts that source's rows in that way
Lineup = dict[str, dict[int, Member]]

COMBINED = Member()
UNTOLD = Member(told=False)


def lineup(study: Study, reduced: bool, plain_arrays: bool) -> Lineup:
    """Every way that applies to each source with labelled rows.

    A reduced table no longer has a source's own columns, and a model that reads typed, named
    columns cannot take centred or summed ones.
    """
    held = study.observed > 0
    own = {s: tuple(np.flatnonzero(held[s]).tolist()) for s in study.taught}
    shared = tuple(np.flatnonzero(held[study.taught].all(axis=0)).tolist())
    ways: Lineup = {
        "alone": {s: Member((s,), own[s], apart=True, told=False) for s in own},
        "shared": dict.fromkeys(
            own, COMBINED if len(shared) == held.shape[1] else Member(None, shared, apart=True)
        ),
        "combined": dict.fromkeys(own, COMBINED),
    }
    if plain_arrays:
        ways["centred"] = dict.fromkeys(own, Member(centred=True))
    # On a wide table these models would take a quarter of the time, to differ little from centred.
    wide = held.shape[1] > max(len(study.y), WIDE)
    if not (reduced or wide) and len(set(own.values())) <= MOST_LAYOUTS:
        ways["own columns"] = {
            s: Member(None, None if held[s].all() else own[s], centred=plain_arrays) for s in own
        }
    if plain_arrays:
        ways["summaries"] = dict.fromkeys(own, Member(centred=True, summed=True))
    ways["no features"] = {s: Member((s,), (), told=False) for s in own}
    return ways


def pair(first: int, second: int) -> Member:
    """The combined model with only two sources to learn from."""
    return Member((min(first, second), max(first, second)))
