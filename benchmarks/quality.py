"""Adjusted Rand index on labelled tables and shapes, over HTTP, beside the peers.

The first 2,000 rows of each table. Peakmix gets no column types and never sees the classes; peers
get the documented types. Each table is sent to a service whose chooser was fitted without the
table's family, unless `--shipped` is given. The peers' scores are kept between runs.
"""

import shutil
import tempfile
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score as ari

import peakmix
from benchmarks.chooser import fold_of, left_out_choosers
from benchmarks.common import arguments, mean_and_error, show, upload_to_labels, warm_service
from benchmarks.suites import SUITES, peer_scores, tables
from peakmix.methods.auto.chooser import WEIGHTS

_ANOTHER_SEED_AGREES = 0.8


@contextmanager
def service_with(chooser):
    """A one-thread service, from a copy of the library that holds the given chooser."""
    library = Path(peakmix.__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        if chooser:
            copy = shutil.copytree(library, Path(folder) / library.name)
            (copy / WEIGHTS.relative_to(library)).write_bytes(chooser.to_bytes())
        settings = {"PYTHONPATH": folder, "PYTHONSAFEPATH": 1, "OMP_NUM_THREADS": 1}
        with warm_service(settings) as service:
            yield service


def measure(client, table, seed):
    """One fit, each of its views, and a re-cut to the number of classes."""
    job, labels = upload_to_labels(client, table.frame.assign(label=0), ignore=["label"], seed=seed)
    result = client.clusters(job["id"])

    def recut(**wanted):
        return ari(table.truth, client.labels(client.recut(job["id"], **wanted)["id"])["cluster"])

    found = ari(table.truth, labels)
    return {
        "suite": table.suite,
        "table": table.name,
        "labels": labels,
        "k": result["k"],
        "clear": result["quality"]["verdict"] == "clear",
        "Peakmix": found,
        "best view": max([found, *(recut(view=each["id"]) for each in result["views"][1:])]),
        "Peakmix, told k": recut(k=int(table.truth.max()) + 1),
    }


def measure_all(given, chooser, seeds):
    with service_with(chooser) as service:
        return [
            measure(service.client, table, seed) | peer_scores(table, seed)
            for table in given
            for seed in range(seeds)
        ]


def report(suite, runs, each_table):
    """Means over seeds come first, so that the standard errors are over tables."""
    by_table = runs.groupby("table")
    means = by_table.mean(numeric_only=True).drop(columns="clear")
    if each_table:
        show([suite, *means], means.itertuples())
    rows = [
        [name, mean_and_error(means[name]), mean_and_error(means.Peakmix - means[name])]
        for name in means.drop(columns="k")
    ]
    show([f"{suite}, {len(means)} tables", "mean ARI", "Peakmix's lead"], rows)
    pairs = [
        (ari(a.labels, b.labels), a.clear + b.clear)
        for _, part in by_table
        for a, b in combinations(part.itertuples(), 2)
    ]
    agreement, clear = np.array(pairs or [(np.nan, 0)]).T
    shares = {
        "over 12 clusters": (runs.k > 12).mean(),
        "one cluster": (runs.k == 1).mean(),
        "clear": runs.clear.mean(),
        "of those, another seed agrees": clear @ (agreement >= _ANOTHER_SEED_AGREES) / clear.sum(),
        "ARI between seeds": agreement.mean(),
    }
    show(shares, [shares.values()])


def main():
    given = arguments(__doc__, parts=SUITES, seeds=3, shipped=False, each_table=False)
    chosen = tables(given.data, given.only)
    choosers = [None] * 2 if given.shipped else left_out_choosers(given.data)
    parts = Parallel(-1)(
        delayed(measure_all)(
            [each for each in chosen if fold_of(each.family) % len(choosers) == fold],
            chooser,
            given.seeds,
        )
        for fold, chooser in enumerate(choosers)
    )
    runs = pd.DataFrame(run for part in parts for run in part)
    for suite in given.only:
        report(suite, runs[runs.suite == suite], given.each_table)


if __name__ == "__main__":
    main()
