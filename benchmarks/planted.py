"""Generated tables whose answer is known, over HTTP. The seeds were not used in development."""

import numpy as np
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.common import arguments, show, upload_to_labels, warm_service
from tests.support.planted import NULLS, blobs, distractions, planted, structureless, with_remote

RECIPES = {
    **{f"k = {k}": {"k": k, "rows": max(1000, 80 * k)} for k in (2, 5, 10, 20, 50)},
    "sizes 25:1": {"k": 2, "shares": [25, 1], "rows": 2000},
    "sizes 25:5:1:1": {"k": 4, "shares": [25, 5, 1, 1], "rows": 2000},
    "20 noise columns": {"k": 4, "noise": 20, "rows": 1000},
    "30% blanks": {"k": 4, "blanks": 0.3, "rows": 1000},
    "two numbers and one category": {"k": 4, "numbers": 2, "categories": 1},
}
ROUNDED = "all numbers made whole"
RARE = {
    "0.5% of a million rows": lambda: planted(4, 1_000_000, seed=100, shares=[100, 60, 39, 1]),
    "150 of 120,000 rows, 12 deviations off": lambda: with_remote(120_000, 12, seed=100),
}


def recovered(client, recipe):
    tables = (planted(seed=seed, **recipe) for seed in range(100, 105))
    scores = [ari(truth, upload_to_labels(client, frame)[1]) for frame, truth in tables]
    return np.mean(scores), min(scores)


def rare_segment(client, frame, truth):
    labels = upload_to_labels(client, frame.to_parquet())[1]
    found = labels == np.bincount(labels[truth == 3]).argmax()
    return (truth[found] == 3).mean(), found[truth == 3].mean()


def distracted(client, kind):
    scores = []
    for seed in range(100, 110):
        make = planted if seed % 2 else blobs
        frame, truth = make(2 + seed % 4, [200, 600, 3000][seed % 3], seed=seed)
        frame = (
            frame.round() if kind == ROUNDED else frame.assign(**distractions(truth, seed)[kind])
        )
        scores.append(ari(truth, upload_to_labels(client, frame)[1]))
    return np.mean(scores), min(scores)


def single_clusters(client, kind):
    sizes = [(rows, width) for rows in (200, 1000, 5000, 500, 2000) for width in (2, 3, 8, 20)]
    tables = (structureless(kind, *size, seed=100 + at) for at, size in enumerate(sizes))
    return (
        f"{sum(upload_to_labels(client, frame)[1].max() == 0 for frame in tables)} of {len(sizes)}"
    )


def main():
    arguments(__doc__, data=False)
    with warm_service() as service:
        client = service.client
        show(
            ["Planted, 5 draws", "mean ARI", "worst"],
            ((name, *recovered(client, each)) for name, each in RECIPES.items()),
        )
        show(
            ["Planted, and beside them, 10 draws", "mean ARI", "worst"],
            ((kind, *distracted(client, kind)) for kind in [ROUNDED, *distractions(np.zeros(9))]),
        )
        show(
            ["Rare segment", "precision", "recall"],
            ((name, *rare_segment(client, *make())) for name, make in RARE.items()),
        )
        show(
            ["No structure", "one cluster"],
            ((kind, single_clusters(client, kind)) for kind in NULLS),
        )


if __name__ == "__main__":
    main()
