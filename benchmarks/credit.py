"""Decide by the assigned cluster's majority outcome, beside logistic regression. Ten splits."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from benchmarks.common import arguments, show, warm_service
from benchmarks.peers import encoder
from tests.support.data import records


def by_cluster(client, train, test, **options):
    job = client.fit(train, outcome="label", **options)
    rates = [
        each["outcome"]["rates"]
        for each in client.assign(records(test.drop(columns="label")), job_id=job["id"])
    ]
    return np.mean(
        [max(rate, key=lambda name: rate[name]["value"]) for rate in rates] == test.label
    )


def main():
    frame, scores = pd.read_csv(arguments(__doc__).data / "tabular" / "credit.csv"), []
    features = frame.drop(columns="label")
    regression = make_pipeline(
        encoder(features, list(features.select_dtypes(exclude="number"))),
        LogisticRegression(max_iter=1000),
    )
    with warm_service() as service:
        for seed in range(10):
            train, test = train_test_split(
                frame, test_size=0.3, random_state=seed, stratify=frame.label
            )
            scores.append(
                {
                    "the commoner outcome for everyone": (
                        test.label == train.label.mode()[0]
                    ).mean(),
                    "the cluster's majority, k found": by_cluster(service.client, train, test),
                    "the cluster's majority, k = 8": by_cluster(service.client, train, test, k=8),
                    "logistic regression": regression.fit(train, train.label).score(
                        test, test.label
                    ),
                }
            )
    show(
        ["Rule", "accuracy", "deviation"], pd.DataFrame(scores).agg(["mean", "std"]).T.itertuples()
    )


if __name__ == "__main__":
    main()
