"""The DPC-SDAE paper's experiments under its own protocol, over HTTP.

Incomplete rows are dropped, Adult is cut to 10,000, and every method gets the documented types.
"""

from collections import defaultdict

import numpy as np
from sklearn.metrics import rand_score

from benchmarks import baselines, peers
from benchmarks.common import (
    arguments,
    read_labelled,
    recut_labels,
    show,
    upload_to_labels,
    warm_service,
)

LARGE = {"dropout": 0.1, "learning_rate": 0.03}
SETS = {
    "iris": {}, "vote": {}, "credit": {}, "dermatology": {},
    "abalone": LARGE | {"hidden_units": 10}, "adult": LARGE | {"hidden_units": 55},
}  # fmt: skip
SWEEPS = {
    "dropout": [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
    "learning_rate": [0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1],
    "hidden_units": [5, 10, 20, 46, 70, 100],
    "neighbor_ratio": [0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06],
    "layers": [1, 2, 3, 4, 6, 8, 10],
}


def load(data, name):
    frame, truth, categorical = read_labelled(data, f"tabular/{name}.csv")
    rows = np.flatnonzero((frame != "").all(axis=1))[:10_000]
    columns = {each: {"type": "categorical"} for each in categorical}
    return frame.iloc[rows], np.unique(truth[rows], return_inverse=True)[1], columns


def prototypes(numbers, codes, k, seed):
    """From k random rows. The library's own random start fails on Abalone."""
    distinct = np.unique(np.hstack([numbers, codes]), axis=0, return_index=True)[1]
    rows = np.random.default_rng(seed).choice(distinct, k, replace=False)
    start = [numbers[rows], codes[rows]] if numbers.size and codes.size else "random"
    return peers.kprototypes(numbers, codes, k, seed, n_init=1, init=start)


def compare(client, data, name, seeds):
    frame, truth, columns = load(data, name)
    k, found = truth.max() + 1, defaultdict(list)
    numbers, codes = peers.split(*peers.typed(frame, list(columns)))
    numbers = (numbers - numbers.min(axis=0)) / np.ptp(numbers, axis=0)
    found["DPC-M"].append(baselines.dpc_m(numbers, codes, k))
    for seed in range(min(seeds, 5) if SETS[name] else seeds):
        for method, params in (("dpc-sdae", SETS[name]), ("auto", {})):
            job, labels = upload_to_labels(
                client, frame, method=method, params=params, columns=columns, seed=seed
            )
            found[f"{method}, k found"].append(labels)
            found[f"{method}, k given"].append(recut_labels(client, job, k))
        found["k-prototypes"].append(prototypes(numbers, codes, k, seed))
        found["OCIL"].append(baselines.ocil(numbers, codes, k, seed))
    return truth, found


def spread(measure, truth, runs):
    scores = [measure(truth, labels) for labels in runs]
    return f"{np.mean(scores):.3f} ± {np.std(scores):.3f}"


def table(client, given):
    results = {name: compare(client, given.data, name, given.seeds) for name in SETS}
    methods = sorted(results["iris"][1], key=str.lower)
    for title, measure in (("Accuracy", baselines.accuracy), ("Rand index", rand_score)):
        show(
            [title, *SETS],
            (
                [m, *(spread(measure, truth, runs[m]) for truth, runs in results.values())]
                for m in methods
            ),
        )
    counts = {
        m: [[each.max() + 1 for each in runs[m]] for _, runs in results.values()]
        for m in methods
        if "found" in m
    }
    show(
        ["Clusters", *SETS], ([m, *(f"{min(ks)} to {max(ks)}" for ks in counts[m])] for m in counts)
    )


def variational(client, given):
    """Accuracy with k given, of the same stack with a variational code."""
    kinds = {"denoising": {}} | {
        f"variational, `kl_weight` {weight}": {"autoencoder": "variational", "kl_weight": weight}
        for weight in (0.001, 0.01, 0.1)
    }

    def scores(name, params):
        frame, truth, columns = load(given.data, name)
        options = {"params": SETS[name] | params, "columns": columns, "k": int(truth.max()) + 1}
        runs = [
            upload_to_labels(client, frame, method="dpc-sdae", seed=seed, **options)[1]
            for seed in range(min(given.seeds, 2 if SETS[name] else 5))
        ]
        return spread(baselines.accuracy, truth, runs)

    show(["Accuracy", *SETS], ([n, *(scores(s, own) for s in SETS)] for n, own in kinds.items()))


def sweeps(client, given):
    from matplotlib.figure import Figure

    frame, truth, columns = load(given.data, "credit")
    figure = Figure((15, 3), layout="constrained")
    for axis, (name, settings) in zip(
        figure.subplots(1, 5, sharey=True), SWEEPS.items(), strict=True
    ):
        runs = [
            [
                upload_to_labels(
                    client,
                    frame,
                    method="dpc-sdae",
                    k=2,
                    params={name: value},
                    columns=columns,
                    seed=seed,
                )[1]
                for seed in range(3)
            ]
            for value in settings
        ]
        for label, measure in (("accuracy", baselines.accuracy), ("Rand index", rand_score)):
            scores = np.array([[measure(truth, labels) for labels in each] for each in runs])
            axis.errorbar(
                settings,
                scores.mean(axis=1),
                scores.std(axis=1),
                marker="o",
                capsize=3,
                label=label,
            )
        axis.set_xlabel(name)
    axis.legend()
    figure.savefig(given.figure, dpi=80)


def main():
    given = arguments(
        __doc__,
        parts=["table", "sweeps", "variational"],
        seeds=30,
        figure="docs/dpc-sdae-sweeps.png",
    )
    with warm_service() as service:
        for part in given.only:
            {"table": table, "sweeps": sweeps, "variational": variational}[part](
                service.client, given
            )


if __name__ == "__main__":
    main()
