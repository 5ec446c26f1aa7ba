"""How well `suggest` matches renamed columns, beside Valentine's matchers, and what it costs."""

import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, r_table, show, timed
from matching_pairs import ASIDE, LATER, TUNING
from matching_splits import ROWS, Case, Pairs, spelling, splits

import comimp_nb as ci


def table(name: str, half: int) -> pd.DataFrame:
    """Some rows of a table. Two editions of one data set get different halves of its rows."""
    rows = r_table(*name.split(":")) if ":" in name else ci.read(data_folder() / name)
    if ":" in name and len(rows) > 60:
        rows = rows[np.random.default_rng(0).permutation(len(rows)) % 2 == half]
    return rows.sample(min(len(rows), ROWS), random_state=0).reset_index(drop=True)


def case(first: str, second: str, labels: str) -> Case:
    def pairs(sign: str) -> Pairs:
        return {(a, b) for a, _, b in (p.partition(sign) for p in labels.split(", ")) if b}

    return table(first, 0), table(second, 1), pairs("="), pairs("~")


def ours(first: pd.DataFrame, second: pd.DataFrame) -> Pairs:
    """The matches proposed, including those that a conflict then keeps apart."""
    from comimp_nb.align import plan
    from comimp_nb.tables import load

    planned = plan({"a": load(first, "a"), "b": load(second, "b")}, ci.Recipe())
    matches = planned.recipe.matches
    return {(matches[found.combined]["a"], found.name) for found in planned.proposals}


def peers() -> dict[str, Callable[[pd.DataFrame, pd.DataFrame], dict[tuple[str, str], float]]]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
    from valentine import algorithms, valentine_match
    from valentine.algorithms.coma.similarity import tfidf

    # Coma would download NLTK's stop words; scikit-learn's keep the benchmark offline.
    tfidf._english_stopwords = lambda: ENGLISH_STOP_WORDS

    def scores(matcher: object, first: pd.DataFrame, second: pd.DataFrame) -> dict:
        found = valentine_match([first, second], matcher, ["a", "b"])
        return {(pair.source_column, pair.target_column): score for pair, score in found.items()}

    matchers = {
        "Coma": algorithms.Coma(),
        "Coma with values": algorithms.Coma(use_instances=True),
        "Jaccard": algorithms.JaccardDistanceMatcher(),
        "Similarity flooding": algorithms.SimilarityFlooding(),
    }
    return {name: partial(scores, matcher) for name, matcher in matchers.items()}


def one_to_one(scores: dict[tuple[str, str], float], least: float) -> Pairs:
    chosen: Pairs = set()
    for (first, second), score in sorted(scores.items(), key=lambda item: -item[1]):
        if score >= least and all(first != a and second != b for a, b in chosen):
            chosen.add((first, second))
    return chosen


def quality(cases: list[Case], found: list[Pairs]) -> dict[str, float]:
    """Precision and recall on the renamed columns: names equal but for spelling do not count."""
    right = proposed = 0
    for (_, _, truth, doubtful), pairs in zip(cases, found, strict=True):
        renamed = {(a, b) for a, b in pairs - doubtful if spelling(a) != spelling(b)}
        right, proposed = right + len(renamed & truth), proposed + len(renamed)
    wanted = sum(len(truth) for _, _, truth, _ in cases)
    return {
        "precision": right / max(proposed, 1),
        "recall": right / wanted,
        "F1": 2 * right / (proposed + wanted),
    }


def accuracy(title: str, cases: list[Case]) -> None:
    rows = [{"matcher": "comimp-nb", **quality(cases, [ours(a, b) for a, b, _, _ in cases])}]
    for name, match in peers().items():
        scores = [match(first, second) for first, second, _, _ in cases]
        # Each peer gets the threshold that suits it best on these very pairs.
        tried = (
            quality(cases, [one_to_one(one, least) for one in scores])
            for least in np.linspace(0.01, 0.95, 48)
        )
        rows.append({"matcher": f"Valentine: {name}", **max(tried, key=lambda row: row["F1"])})
    renamed = sum(len(truth) for _, _, truth, _ in cases)
    show(f"{title}: {len(cases)} pairs of tables, {renamed} renamed columns", rows)


def accuracies(aside: bool) -> None:
    use = "Kept aside" if aside else "Used in tuning"
    listed = {"two editions": TUNING}
    if aside:
        listed = {"two editions": ASIDE, "two editions, found later": LATER}
    for name, entries in listed.items():
        accuracy(f"{use}, {name}", [case(*entry) for entry in entries])
    kinds = splits(aside)
    unchanged = kinds.pop("none renamed")
    for name, cases in kinds.items():
        accuracy(f"{use}, split and renamed by {name}", cases)
    wrong = sum(len(ours(first, second)) for first, second, _, _ in unchanged)
    show(f"{use}, split with no column renamed", [{"pairs": len(unchanged), "matches": wrong}])


def named_sources(count: int, rows: int, columns: int) -> list[pd.DataFrame]:
    """Sources that each lack a tenth of the columns, and write another tenth in their own way."""
    rng = np.random.default_rng(0)
    parts = ["".join(rng.choice(list("bdklmnprstaeiou"), 6)) for _ in range(columns // 3 + 40)]
    names = [f"{parts[j // 3]}_{parts[-1 - j % 37]}" for j in range(columns)]
    scales = rng.lognormal(2, 1, columns)
    sources = []
    for number in range(count):
        fate = rng.random(columns)
        own = [f"{n}_level" if f > 0.9 and number else n for n, f in zip(names, fate, strict=True)]
        values = (rng.normal(5, 1, (rows, columns)) * scales).round(2)
        sources.append(pd.DataFrame(values, columns=own).loc[:, fate > 0.1])
    return sources


def speed() -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"site{number}.csv") for number in range(10)]
        for path, frame in zip(paths, named_sources(10, 1_000, 200), strict=True):
            frame.to_csv(path, index=False)
        read, _ = timed(lambda: [pd.read_csv(path) for path in paths], 3)
        suggest, _ = timed(lambda: ci.suggest(paths), 3)
    row = {"pandas.read_csv (s)": read, "suggest, reading included (s)": suggest}
    show("Ten CSV files of 1,000 x 200", [{**row, "ratio": suggest / read}])
    rows = []
    for columns in (2_000, 20_000):
        seconds, _ = timed(partial(ci.suggest, named_sources(2, 100, columns)))
        rows.append({"columns": columns, "suggest (s)": seconds})
    show("Two wide sources of 100 rows", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if "speed" not in sys.argv:
        accuracies(aside="tuning" not in sys.argv)
    speed()
