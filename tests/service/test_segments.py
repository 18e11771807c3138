"""Steering and keeping segments, over HTTP."""

import numpy as np
import pytest

from peakmix import PeakmixError
from tests.support.data import QUICK, codes
from tests.support.planted import planted

FRAME, TRUTH = planted(4, 1600, shares=[50, 30, 17, 3])
FRAME["lost"] = np.where(np.arange(1600) % 10 < 2 * TRUTH, "yes", "no")
NOW, LATER = FRAME[:800], FRAME[800:]


@pytest.fixture(scope="module")
def job(client):
    job = client.fit(NOW, outcome="lost", params=QUICK)["id"]
    client.rename(job, 2, "Loyal")
    client.name_model("segments", job)
    return job


def shares(client, job):
    return [each["share"] for each in client.clusters(job["id"])["clusters"]]


def test_a_recut_takes_a_range_and_a_smallest_share(client, job):
    merged = client.recut(job, min_share=0.05)
    assert (len(shares(client, merged)), min(shares(client, merged)) >= 0.05) == (3, True)
    finer = shares(client, client.recut(merged["id"], [5, 7]))
    assert (5 <= len(finer) <= 7, min(finer) >= 0.05) == (True, True)
    with pytest.raises(PeakmixError, match="Lower `k`"):
        client.recut(job, 5, min_share=0.3)


def test_a_refit_keeps_ids_and_names_through_a_gap_and_a_recut(client, job):
    rows = LATER[TRUTH[800:] != 1]
    refit = client.fit(rows, start_from="segments")
    result, labels = client.clusters(refit["id"]), client.labels(refit["id"]).to_pandas()
    assert (refit["options"]["start_from"], refit["options"]["outcome"]) == (job, "lost")
    assert labels.cluster.tolist() == [each["cluster"] for each in client.assign(rows, job_id=job)]
    assert set(labels.name[labels.cluster == 2]) == {"Loyal"}
    assert [each["id"] for each in result["comparison"]["gone"]] == [1]
    assert client.rename(refit["id"], 3, "Few")["size"] == (labels.cluster == 3).sum()
    with pytest.raises(PeakmixError, match="no cluster"):
        client.rename(refit["id"], 1, "Gone")
    for part in ("map", "decision-graph", "distributions"):
        assert client.http.get(f"/jobs/{refit['id']}/{part}").status_code == 200
    finer = client.clusters(client.recut(refit["id"], 4)["id"])["clusters"]
    assert [each["id"] for each in finer] == [0, 2, 3, 4]
    assert finer[1]["name"] == "Loyal"


def test_a_refit_outlives_the_job_that_it_starts_from(client):
    first = client.fit(NOW, params=QUICK)["id"]
    refit = client.submit(LATER, start_from=first)["id"]
    client.delete(first)
    assert client.clusters(client.wait(refit)["id"])["comparison"]["kept"] > 0.99
    with pytest.raises(PeakmixError, match="no job or model"):
        client.submit(LATER, start_from=first)


def test_two_jobs_are_compared_before_a_name_moves(client, job):
    coarse = client.recut(job, 3)["id"]
    found = client.compare(coarse, "segments")
    assert found == client.compare(coarse, job)
    assert (len(found["gone"]), found["rows"]) == (1, 800)
    assert client.compare(job, job)["kept"] == 1
    stranger = client.fit(NOW.add_prefix("other "), params=QUICK)["id"]
    with pytest.raises(PeakmixError, match="share no column"):
        client.compare(stranger, job)


def test_a_batch_gives_each_rate_then_and_now(client, job):
    later = LATER.assign(lost=LATER.lost.mask(TRUTH[800:] == 0, "yes"))
    batch = client.batch(later, model="segments")
    labels, then = client.batch_labels(batch["id"])["cluster"], client.clusters(job)["clusters"]
    for each, cluster in zip(batch["outcomes"], then, strict=True):
        now, own = each["now"]["rates"]["yes"], later.lost[labels.to_numpy() == each["cluster"]]
        assert (each["then"], each["name"]) == (cluster["outcome"], cluster["name"])
        assert now["low"] <= now["value"] == pytest.approx((own == "yes").mean())
    assert client.batch(later.drop(columns="lost"), job_id=job)["outcomes"] is None
    respelt = client.batch(later.assign(lost=later.lost.replace("yes", "maybe")), job_id=job)
    assert "outcomes_left_out" in codes(respelt["warnings"])


def test_batches_are_listed_by_job_and_by_model(client, job):
    other = client.recut(job, 2)["id"]
    made = [client.batch(LATER[:20], job_id=each)["id"] for each in (other, job, other)]

    def listed(*page, **wanted):
        return [each["id"] for each in client.batches(*page, **wanted)["batches"]]

    assert listed(3) == made[::-1]
    assert listed(job_id=other) == [made[2], made[0]]
    assert listed(1, client.batches(1, job_id=other)["next"], job_id=other) == [made[0]]
    assert set(listed(model="segments")) & set(made) == {made[1]}


def test_a_guided_job_can_be_recut(client):
    job = client.fit(FRAME, outcome="lost", guide=True, params=QUICK)["id"]
    assert client.clusters(client.recut(job, 3)["id"])["guide"]["low"] > 0.7
