"""Adjusted Rand index on labelled tables and shapes, over HTTP, beside the peers.

The first 2,000 rows of each table, seeds 0 to 2. Peakmix gets no column types; peers get the
documented ones. StepMix is slow, and runs with one seed.
 The label column is ignored.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks import peers
from benchmarks.common import (
    arguments,
    read_labelled,
    recut_labels,
    show,
    upload_to_labels,
    warm_service,
)

SEEDS = range(3)


def measure(client, frame, truth, categorical):
    k, found, row = truth.max() + 1, [], []
    frame_typed, categorical = peers.typed(frame, categorical)
    matrix, (numbers, codes) = (
        peers.encode(frame_typed, categorical),
        peers.split(frame_typed, categorical),
    )
    mixtures, bic = peers.stepmix(numbers, codes, sorted({*range(2, 13), k}))
    for seed in SEEDS:
        job, labels = upload_to_labels(
            client, frame.assign(label=truth), ignore=["label"], seed=seed
        )
        found.append(labels)
        results = {
            "Peakmix": labels,
            "k-means, silhouette": peers.kmeans_by_silhouette(matrix, seed=seed, starts=3),
            "StepMix, BIC": mixtures.get(
                min((each for each in bic if each <= 12), key=bic.get, default=0)
            ),
            "Peakmix, told k": recut_labels(client, job, k),
            "k-means, told k": peers.kmeans(matrix, k, seed, starts=10),
            "StepMix, told k": mixtures.get(k),
        }
        row.append(
            {name: np.nan if each is None else ari(truth, each) for name, each in results.items()}
        )
    agreement = np.mean([ari(a, b) for a, b in combinations(found, 2)])
    ks = " ".join(str(each.max() + 1) for each in found)
    return {"classes": k, "k found": ks, **pd.DataFrame(row).mean(), "seeds agree": agreement}


def main():
    given = arguments(__doc__, parts=["tabular", "shapes"])
    with warm_service() as service:
        for suite in given.only:
            paths = sorted((given.data / suite).glob("*.csv"))
            rows = {
                path.stem: measure(
                    service.client, *read_labelled(given.data, f"{suite}/{path.name}", 2000)
                )
                for path in paths
            }
            table = pd.DataFrame(rows.values(), index=list(rows))
            mean = ["**mean**", "", "", *table.iloc[:, 2:].mean()]
            show([suite, *table], [*table.itertuples(), mean])


if __name__ == "__main__":
    main()
