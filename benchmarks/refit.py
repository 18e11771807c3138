"""How many rows keep their cluster's id when a model is refitted on others of the same population.

Over HTTP. Each table is halved at random: one half is fitted, and the other is the next quarter.
k-means works on standardised numbers and one-hot categories, and starts from its old centres.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.model_selection import train_test_split

from benchmarks import peers
from benchmarks.common import arguments, show, upload_to_labels, warm_service
from benchmarks.customers import TABLES
from benchmarks.suites import tables

SEGMENTS = 5


def measure(client, frame, k, seed):
    now, later = train_test_split(frame, test_size=0.5, random_state=seed)
    old = client.fit(now, k=k, seed=seed)["id"]
    before = np.array([each.get("cluster", -1) for each in client.assign(later, job_id=old)])
    job, after = upload_to_labels(client, later, start_from=old)
    matrix = peers.encode(*peers.typed(frame, None))
    means = KMeans(client.clusters(old)["k"], random_state=seed).fit(matrix[now.index])
    again = KMeans(means.n_clusters, init=means.cluster_centers_).fit(matrix[later.index])
    return {
        "with `start_from`": (after == before)[before >= 0].mean(),
        "a new fit": (upload_to_labels(client, later, k=k, seed=seed)[1] == before).mean(),
        "k-means": (again.labels_ == means.predict(matrix[later.index])).mean(),
        "refits with a cluster gone or new": any(
            each["code"].startswith("cluster_") for each in job["warnings"]
        ),
    }


def main():
    given = arguments(__doc__, seeds=3)
    groups = {
        name: [pd.read_csv(given.data / "customers" / f"{name}.csv", dtype=str).drop(columns=key)]
        for name, key in TABLES.items()
    }
    groups["tabular"] = [each.frame for each in tables(given.data, ["tabular"])]
    rows = {}
    with warm_service() as service:
        for name, frames in groups.items():
            for k in (None, SEGMENTS):
                runs = pd.DataFrame(
                    measure(service.client, frame.fillna(""), k, seed)
                    for frame in frames
                    for seed in range(given.seeds)
                )
                worst = {"the worst with `start_from`": runs["with `start_from`"].min()}
                rows[f"{name}, k {f'= {k}' if k else 'found'}"] = dict(runs.mean()) | worst
    table = pd.DataFrame(rows).T
    show(["Share of rows that keep their id", *table], table.itertuples())


if __name__ == "__main__":
    main()
