"""Unlabelled customer tables, over HTTP: what is found, how firmly, and how compact a cut is."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import scale

from benchmarks import peers
from benchmarks.common import arguments, recut_labels, show, upload_to_labels, warm_service
from tests.support.data import explained

TABLES = {"cdnow_rfm": "customer_id", "card_usage": "CUST_ID", "marketing": "ID"}
SEEDS, SEGMENTS = range(3), 5


def measure(client, path, key):
    """The variance is that of the numbers as an analyst would scale them: log(1 + x), then z."""
    numbers = pd.read_csv(path).drop(columns=key).select_dtypes("number").dropna(axis=1, how="all")
    logs = scale(np.log1p(numbers.fillna(numbers.median())))
    runs = [upload_to_labels(client, path, seed=seed) for seed in SEEDS]
    (job, labels), *others = runs
    result = client.clusters(job["id"])
    return {
        "k of each view": ", ".join(str(view["k"]) for view in result["views"]),
        "verdict": ", ".join([result["quality"]["verdict"], *(w["code"] for w in job["warnings"])]),
        "ARI with other seeds": np.mean([ari(labels, each) for _, each in others]),
        f"variance explained at k = {SEGMENTS}": np.mean(
            [explained(logs, recut_labels(client, each, SEGMENTS)) for each, _ in runs]
        ),
        "by k-means": np.mean(
            [explained(logs, peers.kmeans(logs, SEGMENTS, seed, starts=10)) for seed in SEEDS]
        ),
    }


def main():
    folder = arguments(__doc__).data / "customers"
    with warm_service() as service:
        rows = [
            measure(service.client, folder / f"{name}.csv", key) for name, key in TABLES.items()
        ]
    table = pd.DataFrame(rows, index=list(TABLES))
    show(["Table", *table], table.itertuples())


if __name__ == "__main__":
    main()
