"""How closely SQL and rules follow the model, and how long each export takes. All over HTTP.

A fifth of each corpus table is kept from its fit, as the new rows. The peers are what an analyst
would fit to the labels herself: a logistic regression, and a tree with four leaves to a cluster.
"""

import re
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import peakmix
from benchmarks import peers
from benchmarks.common import arguments, mean_and_error, seconds, show, timed, warm_service
from benchmarks.suites import tables
from peakmix.exports.rules.candidates import meets
from peakmix.fitting.specimens import read_specimens
from peakmix.model.model import Model
from peakmix.scoring.score import score_rows
from tests.support.engines import ENGINES, loaded, run_query
from tests.support.servers import Postgres

K, TIMED = 5, ["customers/marketing.csv", "customers/cdnow_rfm.csv", "large/census_income.csv.gz"]


def labels_of(client, job, frame):
    """Of rows as a batch gives them: -1 where it refuses."""
    found = client.batch_labels(client.batch(frame, job_id=job)["id"])
    return found["cluster"].fill_null(-1).to_numpy()


def by_query(client, job, frame):
    query = client.sql(job, "sqlite", "people")
    return run_query("sqlite", query, frame).iloc[:, -1].fillna(-1).to_numpy(int), query


def rules_on(path, frame):
    """The share of new rows that a downloaded model's rules label as the model does."""
    model = Model.from_bytes(path.read_bytes())
    rows, found = read_specimens(model, frame), model.takeaway.rules
    given = np.full(len(rows.values), found.otherwise)
    for rule in found.rules[::-1]:
        given[np.all([meets(test, rows.values) for test in rule.tests], axis=0)] = rule.cluster
    return np.mean(given == score_rows(model.score, rows).cluster)


def measure(client, table, seed, path):
    frame = table.frame
    new = np.random.default_rng(seed).permutation(len(frame)) % 5 == 0
    job = client.fit(frame[~new], k=K, seed=seed)["id"]
    wanted, (found, query) = labels_of(client, job, frame), by_query(client, job, frame)
    simple = client.simplify(job)["id"]
    rules = client.rules(job)
    listed = [rule for each in rules["clusters"] for rule in each["rules"]]
    client.download_model(job, path)
    matrix, scored = peers.encode(*peers.typed(frame, table.categorical)), new & (wanted >= 0)
    tree = DecisionTreeClassifier(max_leaf_nodes=4 * K, random_state=seed)
    linear = LogisticRegression(C=100, max_iter=1000)
    theirs = [
        each.fit(matrix[~new], wanted[~new]).score(matrix[scored], wanted[scored])
        for each in (linear, tree)
    ]
    exact = by_query(client, simple, frame)[0] == labels_of(client, simple, frame)
    return {
        "SQL, as its comment says": float(re.search(r"([\d.]+)%", query)[1]) / 100,
        "SQL, on new rows": np.mean((found == wanted)[scored]),
        "logistic regression, on new rows": theirs[0],
        "SQL after `simplify`, on all rows": exact.mean(),
        "rules, on the table's rows": rules["fidelity"],
        "rules, on new rows": rules_on(path, frame[new]),
        "tree of 20 leaves, on new rows": theirs[1],
        "rules for each cluster": len(listed) / K,
        "conditions in each rule": np.mean([len(rule["conditions"]) for rule in listed]),
        "query, kB": len(query) / 1000,
    }


def was_tuned_on(table):
    """The scorecard's and the rules' constants were chosen on these families alone."""
    return zlib.crc32(table.family.encode()) % 2 == 0


def agreement(client, chosen, seeds, folder):
    runs = []
    for table in chosen:
        for seed in range(seeds):
            try:
                runs.append({"table": table.name} | measure(client, table, seed, folder / "model"))
            except peakmix.PeakmixError as error:
                print(f"Left out {table.name}: {error.code}")
    means = pd.DataFrame(runs).groupby("table").mean()
    rows = [(name, mean_and_error(each), each.min(), each.max()) for name, each in means.items()]
    show([f"{len(means)} tables", "mean", "least", "most"], rows)


def times(client, path, folder):
    """In order, so the first export pays for the scorecard and the rules."""
    fit, job = timed(
        lambda: client.fit(path, k=K, ignore=["label"] * ("large" in path.parts))["id"]
    )
    calls = {
        "SQL, first": lambda: client.sql(job, "postgres", "people"),
        "SQL, again": lambda: client.sql(job, "sqlite", "people"),
        "rules": lambda: client.rules(job),
        "workbook": lambda: client.report(job, folder / "report.xlsx"),
        "report, with its map": lambda: client.report(job, folder / "report.html"),
        "`simplify`": lambda: client.simplify(job),
        "labels with all columns": lambda: client.labels(job, include="all"),
    }
    found = {"fit": fit} | {name: seconds(call, 1) for name, call in calls.items()}
    with Postgres() as server:
        frame, url = pd.read_csv(path), server.new_database()
        for engine in ENGINES:
            query = f"CREATE TEMPORARY TABLE labelled AS {client.sql(job, engine, 'people')}"
            with loaded(engine, frame, "people", url) as connection:
                found[f"the query in {engine}"] = seconds(
                    lambda c=connection, q=query: c.execute(q), 1
                )
    return found


def main():
    given = arguments(__doc__, ["agreement", "times"], seeds=2, left_out=False)
    with warm_service() as service, tempfile.TemporaryDirectory() as folder:
        if "agreement" in given.only:
            corpus = tables(given.data, ["corpus"])
            chosen = [each for each in corpus if not (given.left_out and was_tuned_on(each))]
            agreement(service.client, chosen, given.seeds, Path(folder))
        if "times" in given.only:
            paths = [given.data / name for name in TIMED[:1] + TIMED]  # the first warms the pool
            found = pd.DataFrame([times(service.client, p, Path(folder)) for p in paths][1:])
            show(["Seconds", *(path.name for path in paths[1:])], found.T.itertuples())


if __name__ == "__main__":
    main()
