"""A large call of `/assign` is shared between two processes, and no one can tell."""

import json

import pytest

from app.halves import halves, joined
from tests.support.data import QUICK, records
from tests.support.planted import planted

FRAME = planted(rows=6000)[0].assign(customer=[f"C{n}" for n in range(6000)])
RECORDS = records(FRAME)


@pytest.fixture(scope="module")
def job(client):
    return client.fit(FRAME.head(300), params=QUICK)["id"]


@pytest.mark.parametrize("note", ["", '"}, {"' * 20, [{}] * 30], ids=["plain", "text", "nested"])
def test_the_answers_are_those_of_small_calls(client, job, note):
    given = [each | {"note": note} for each in RECORDS]
    given[10], given[-10] = {}, None
    body = json.dumps({"explain": False, "records": given, "job_id": job}).encode()
    assert halves(body)
    answer = client.http.post("/assign", content=body).json()
    small = [client.assign(given[at : at + 1000], job_id=job) for at in range(0, 6000, 1000)]

    def said(each):
        return each.get("cluster"), each.get("error"), each["identifiers"]

    assert answer["job_id"] == job
    assert list(map(said, answer["assignments"])) == [said(each) for part in small for each in part]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (lambda job: json.dumps({"job_id": job, "records": RECORDS * 2}), 413, "12,000 records"),
        (lambda job: json.dumps({"job_id": job, "records": RECORDS})[:-1], 422, "not JSON"),
        (lambda _: json.dumps({"model": "nobody", "records": RECORDS}), 404, "nobody"),
    ],
)
def test_a_refusal_is_that_of_the_whole_call(client, job, body, status, words):
    answer = client.http.post("/assign", content=body(job))
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


def test_answers_of_two_models_are_not_joined():
    answer = b'{"job_id":"%s","assignments":[%d]}'
    assert joined(answer % (b"a", 1), answer % (b"a", 2)) == b'{"job_id":"a","assignments":[1,2]}'
    assert joined(answer % (b"a", 1), answer % (b"b", 2)) is None
