"""Re-cuts over HTTP: other views, other sizes, and the names that they keep."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from tests.support.data import QUICK, clusters_of, problem, records
from tests.support.planted import planted, structureless, two_groupings

FRAME, TRUTH = planted(rows=300)


def test_a_view_is_published_by_a_recut_and_kept_by_the_next(client):
    frame, _, by_habits = two_groupings()
    job = client.fit(frame)["id"]
    _, habits, _ = client.clusters(job)["views"]
    other = client.recut(job, view=habits["id"])["id"]
    labels = client.labels(other)["cluster"].to_pylist()
    assert ari(by_habits, labels) >= 0.99
    assert client.clusters(other)["views"][0] == habits | {"clusters": []}
    assert clusters_of(client.assign(records(frame), job_id=other)).tolist() == labels
    assert client.labels(client.recut(other, habits["k"])["id"])["cluster"].to_pylist() == labels
    assert client.labels(client.recut(other, view=0)["id"]) == client.labels(job)


@pytest.mark.parametrize(
    ("body", "words"),
    [({}, "`min_share` or `view`"), ({"view": 2}, "no view 2"), ({"view": "a"}, "view")],
)
def test_a_recut_says_what_it_cannot_do(client, body, words):
    job = client.fit(structureless("blob"))["id"]
    status, _, detail = problem(client.http.post(f"/jobs/{job}/recut", json=body))
    assert (status, words in detail) == (422, True)


@pytest.mark.parametrize("k", [1, 2, 5, 12, 40])
def test_a_recut_gives_what_a_fit_with_that_k_gives(client, k):
    random = np.random.default_rng(0)
    few = pd.DataFrame({"a": random.choice([0, 1, 9, 10], 900), "b": random.choice(12, 900)})
    for frame in (FRAME, few):
        recut = client.recut(client.fit(frame, params=QUICK)["id"], k)
        fitted = client.fit(frame, params=QUICK, k=k)
        assert recut["options"]["k"] == k
        assert client.labels(recut["id"]) == client.labels(fitted["id"])


def test_a_name_outlasts_recuts_for_as_long_as_its_cluster_does(client):
    job = client.fit(planted(4, 400)[0], params=QUICK)["id"]
    for number in range(4):
        client.rename(job, number, f"Mine {number}")
    first = {each["name"]: each["color"] for each in client.clusters(job)["clusters"]}
    for k, kept in ((4, 4), (3, 2), (4, 2)):
        found = client.clusters(job := client.recut(job, k)["id"])["clusters"]
        own = {each["name"]: each["color"] for each in found if each["renamed"]}
        assert (len(own), own.items() <= first.items()) == (kept, True)
        assert len({each["color"] for each in found}) == k
        assert [each["id"] for each in found] == list(range(k))
