"""How well six guided clusters rank held-out rows by their outcome, beside a tree of six leaves.

Over HTTP, on the corpus tables whose label is an outcome. 70% of the rows are fitted. The rest are
ranked by the rate that is reported for their cluster or leaf. With several classes, the AUC is the
mean of each against the rest.
"""

import json

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks import peers
from benchmarks.common import arguments, mean_and_error, show, warm_service
from benchmarks.suites import tables

K, MIN_SHARE = 6, 0.05


def auc(truth, rates):
    """`rates` has a column for each class."""
    classes = [each for each in rates if 0 < (truth == each).mean() < 1]
    return np.mean([roc_auc_score(truth == each, rates[each]) for each in classes])


def by_clusters(client, train, test, **options):
    job = client.fit(train, outcome="label", k=K, min_share=MIN_SHARE, **options)
    result = client.clusters(job["id"])
    rates = pd.DataFrame(
        {name: rate["value"] or 0 for name, rate in (each["outcome"]["rates"] or {}).items()}
        for each in result["clusters"]
    )
    answers = client.assign(test.drop(columns="label"), job_id=job["id"])
    places = [each.get("cluster", 0) for each in answers]
    return auc(test.label.to_numpy(), rates.iloc[places]), result


def measure(client, table, seed):
    frame = table.frame.assign(label=np.char.add("class ", table.truth.astype(str)))
    train, test = train_test_split(frame, test_size=0.3, random_state=seed)
    matrix = peers.encode(*peers.typed(table.frame, table.categorical))
    scores = {"table": table.name}
    for name, least in {"tree": 1, "tree, leaves of 5%": MIN_SHARE}.items():
        tree = DecisionTreeClassifier(max_leaf_nodes=K, min_samples_leaf=least, random_state=seed)
        rates = tree.fit(matrix[train.index], train.label).predict_proba(matrix[test.index])
        scores[name] = auc(test.label.to_numpy(), pd.DataFrame(rates, columns=tree.classes_))
    scores["not guided"] = by_clusters(client, train, test, seed=seed)[0]
    scores["guided"], result = by_clusters(client, train, test, seed=seed, guide=True)
    scores["guided, as the job reports it"] = result["guide"]["auc"]
    shuffled = train.assign(label=train.label.sample(frac=1, random_state=seed).to_numpy())
    lift = by_clusters(client, shuffled, test, seed=seed, guide=True)[1]["guide"]
    scores["shuffled outcome, as the job reports it"] = lift["auc"]
    return scores | {"described": np.mean([bool(each["traits"]) for each in result["clusters"]])}


def measure_all(given, seeds):
    with warm_service({"OMP_NUM_THREADS": 1}) as service:
        return [measure(service.client, table, seed) for table in given for seed in range(seeds)]


def main():
    given = arguments(__doc__, seeds=2)
    index = json.loads((given.data / "corpus" / "index.json").read_text())
    names = {each["name"] for each in index if not each["natural"]}
    chosen = [each for each in tables(given.data, ["corpus"]) if each.name in names]
    parts = Parallel(-1)(delayed(measure_all)(chosen[at::2], given.seeds) for at in range(2))
    means = pd.DataFrame(run for part in parts for run in part).groupby("table").mean()
    described = means.pop("described").mean()
    show(
        [f"{len(means)} tables", "mean AUC", "above the tree"],
        ([n, mean_and_error(means[n]), mean_and_error(means[n] - means.tree)] for n in means),
    )
    print(f"{described:.1%} of the guided clusters have a trait.")


if __name__ == "__main__":
    main()
