"""PCAI beside direct imputation on the Parkinson, gene and Fashion-MNIST data. About 5 minutes.

Columns are standardised, the leading ones stay complete, and 20% of the other cells are hidden.
PCAI keeps 95% of the variance, and its time includes the PCA. Direct MICE and missForest skip the
complete columns. Fashion-MNIST is cut to its first 10,000 images. A slow imputer gets a smaller
part, and the "rows", "complete" and "gappy" columns say which.
"""

import numpy as np
from common import data_folder, fashion_mnist, show

from comimp_nb import experiments
from comimp_nb.datasets import papers

NAMES = ("auto", "gaussian", "soft", "knn", "mice", "forest", "gain")
# Rows, complete columns and gappy columns: of each table, and for the slow imputers.
WHOLE = {"Parkinson": (252, 700, 51), "gene": (86, 20_000, 2_283), "Fashion": (10_000, 700, 84)}
PARTS = {
    ("gene", "mice"): (86, 20_000, 50),
    ("gene", "forest"): (86, 20_000, 50),
    ("gene", "gain"): (86, 4_000, 500),
    ("Fashion", "knn"): (4_000, 700, 84),
    ("Fashion", "mice"): (1_500, 700, 10),
    ("Fashion", "forest"): (1_500, 700, 10),
}


def compare(title: str, table: np.ndarray, name: str) -> dict[str, object]:
    rows, complete, gappy = PARTS.get((title, name), WHOLE[title])
    part = papers.Data(table[:rows, : complete + gappy], np.zeros(rows))
    X, truth = experiments.hide(part, np.random.default_rng(0), complete, 0.2)
    scores = experiments.imputation_scores(X, truth.X, [name], 0.95)
    found = {f"{score['method']}, {score['metric']}": score["value"] for score in scores}
    return {
        "imputer": name,
        "rows": rows,
        "complete": complete,
        "gappy": gappy,
        **found,
        "times faster": found["direct, seconds"] / found["PCAI, seconds"],
    }


if __name__ == "__main__":
    tables = {
        "Parkinson": papers.parkinson(data_folder()).X,
        "gene": papers.sarcoma(data_folder()).X,
        "Fashion": fashion_mnist(),
    }
    for title, table in tables.items():
        note = " (the sarcoma table, a stand-in)" if title == "gene" else ""
        show(f"PCAI on {title} data{note}", [compare(title, table, name) for name in NAMES])
