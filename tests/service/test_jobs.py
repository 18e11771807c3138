"""The main job, over HTTP, on the embedded default."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import peakmix
from peakmix import PeakmixError
from tests.support.data import (
    APPLICANTS,
    QUICK,
    as_bytes,
    clusters_of,
    codes,
    labels_csv,
    problem,
    records,
)
from tests.support.planted import planted
from tests.support.service import until

FRAME, TRUTH = planted(rows=300)
DATA = as_bytes(FRAME)
ENDLESS = {"steps": 100_000}


@pytest.fixture(scope="module")
def job(client):
    return client.fit(APPLICANTS, outcome="defaulted")


def test_a_job_tells_what_it_read_and_what_it_chose(client, job):
    assert (job["progress"]["fraction"], job["error"], job["table"]["rows"]) == (1, None, 1200)
    assert (job["options"]["k"], job["options"]["table"]["delimiter"]) == (4, ",")
    assert job["options"]["device"] != "auto"
    found = client.inspect(APPLICANTS, outcome="defaulted")
    assert found == found | job["table"] | {"warnings": [], "obstacles": []}
    assert (found["preview"][1]["first"][:2], job["asked"]) == ([37, 41], {"outcome": "defaulted"})


def test_labels_come_in_input_order_and_match_assign_and_the_export(client, job, tmp_path):
    labels, rows = labels_csv(client.http, f"/jobs/{job['id']}"), records(pd.read_csv(APPLICANTS))
    assert list(labels) == [
        "row",
        "applicant_id",
        "cluster",
        "distance",
        "outlier",
        "name",
        "probability",
    ]
    assert labels.applicant_id.tolist() == [row["applicant_id"] for row in rows]
    answers = client.assign(rows, job_id=job["id"], explain=True)
    assert clusters_of(answers).tolist() == labels.cluster.astype(int).tolist()
    client.download_model(job["id"], tmp_path / "model")
    assert (
        clusters_of(peakmix.load(tmp_path / "model").assign(rows)).tolist()
        == clusters_of(answers).tolist()
    )
    (alone,) = client.assign(rows[:1], job_id=job["id"])
    assert alone["outcome"] == client.clusters(job["id"])["clusters"][alone["cluster"]]["outcome"]


def test_calls_that_arrive_together_get_their_own_answers(client, job):
    rows = records(pd.read_csv(APPLICANTS, nrows=200))
    with ThreadPoolExecutor(16) as pool:
        answers = list(
            pool.map(
                lambda at: client.assign(rows[at : at + 2], job_id=job["id"]), range(0, 200, 2)
            )
        )
    assert [each["identifiers"]["applicant_id"] for pair in answers for each in pair] == [
        row["applicant_id"] for row in rows
    ]


def test_plots(client, job):
    graph, drawn, spread = (
        client.http.get(f"/jobs/{job['id']}/{name}").json()
        for name in ("decision-graph", "map", "distributions")
    )
    labels = client.labels(job["id"])["cluster"].to_pylist()
    assert [labels[row - 1] for row in graph["centers"]] == [0, 1, 2, 3]
    assert graph["points"][0]["gamma"] == 1
    assert all(labels[point["row"] - 1] == point["cluster"] for point in drawn["points"])
    assert np.sum(spread["columns"][0]["clusters"], axis=1) == pytest.approx(1, abs=1e-3)


def test_the_papers_method_shows_each_round_of_its_knee_search(client):
    job = client.fit(DATA, method="dpc-sdae", params={"epochs": 20})
    graph = client.http.get(f"/jobs/{job['id']}/decision-graph").json()
    assert graph["knee_rounds"][-1]["knee"] == job["options"]["k"] == len(graph["centers"])
    assert [point["center"] for point in graph["points"]].index(False) == job["options"]["k"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("{", "JSON"),
        ('{"ignor": []}', "'ignore'"),
        ('{"k": 0}', "k:"),
        ('{"k": NaN}', "k:"),
        ("[]", "object"),
        ('{"params": {"step": 5}}', "'steps'"),
        ('{"table": {"encoding": "rot13"}}', "encoding"),
    ],
)
def test_bad_options_are_refused_at_once(client, options, words):
    status, code, detail = problem(
        client.http.post("/jobs", files={"file": DATA}, data={"options": options})
    )
    assert (status, code, words in detail) == (422, "invalid_options", True)


@pytest.mark.parametrize(
    ("data", "options", "code", "words"),
    [
        (b"", {}, "empty_file", "empty"),
        (bytes(range(256)) * 9, {}, "unreadable_file", "binary"),
        (DATA, {"ignore": list(FRAME)}, "no_usable_columns", "ignored"),
        (APPLICANTS, {"ignore": ["incme"]}, "unknown_column", "Did you mean 'income'"),
        (DATA, {"k": 400}, "k_too_large", "400.*300"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_ends_with_its_cause(client, data, options, code, words):
    with pytest.raises(PeakmixError, match=words) as caught:
        client.fit(data, **options)
    assert caught.value.code == code


def test_a_type_override_wins(client):
    job = client.fit(APPLICANTS, columns={"late_payments": {"type": "categorical"}}, params=QUICK)
    assert isinstance(client.clusters(job["id"])["clusters"][0]["center"]["late_payments"], str)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 422),
        (b"{", 422),
        (b"\xff", 422),
        (b'{"records": []}', 422),
        (b'{"job_id": "x", "records": 5}', 422),
        (b'{"job_id": "x", "records": [{}]}', 404),
        (b'{"model": "\\u0000", "records": []}', 404),
    ],
)
def test_bad_calls_get_problem_documents(client, body, status):
    assert problem(client.http.post("/assign", content=body))[0] == status


def test_assign_takes_only_post(client):
    assert problem(client.http.get("/assign"))[:2] == (405, "method_not_allowed")


def test_nan_is_missing_and_no_content_type_is_needed(client, job):
    body = json.dumps(
        {
            "job_id": job["id"],
            "records": [{"age": 30, "income": value} for value in (float("nan"), None)],
        }
    )
    first, second = client.http.post("/assign", content=body).json()["assignments"]
    assert first == second
    assert (
        client.http.post("/assign", json={"job_id": job["id"], "records": []}).json()["assignments"]
        == []
    )


def test_a_running_job_shows_progress_and_can_be_cancelled(client):
    job = client.submit(DATA, params=ENDLESS)
    until(lambda: client.job(job["id"])["progress"]["stage"] == "training")
    assert problem(client.http.get(f"/jobs/{job['id']}/clusters"))[:2] == (409, "not_finished")
    assert client.cancel(job["id"])["status"] == "cancelled"
    after = client.fit(DATA, params=QUICK)
    assert problem(client.http.post(f"/jobs/{after['id']}/cancel"))[0] == 409


def test_jobs_are_listed_newest_first_in_pages(client):
    made = [client.fit(DATA, params=QUICK)["id"] for _ in range(3)][::-1]
    first = client.jobs(limit=2)
    assert [job["id"] for job in first["jobs"] + client.jobs(1, first["next"])["jobs"]] == made


def test_an_idempotency_key_gives_one_job(client):
    def send(data):
        return client.http.post("/jobs", files={"file": data}, headers={"Idempotency-Key": "once"})

    assert client.wait(send(DATA).json()["id"])["id"] == send(DATA).json()["id"]
    assert problem(send(DATA + b"\n"))[1] == "idempotency_key_reused"


def test_delete_removes_everything_but_recuts_live_on(service, client):
    job = client.fit(DATA, params=QUICK)
    client.assign(records(FRAME.head(1)), job_id=job["id"])
    recut = client.http.post(f"/jobs/{job['id']}/recut", json={"k": 5}).json()
    client.delete(job["id"])
    with pytest.raises(PeakmixError, match="no job"):
        client.assign(records(FRAME.head(1)), job_id=job["id"])
    assert client.wait(recut["id"])["options"]["k"] == 5
    until(lambda: not (service.data / "blobs" / "jobs" / job["id"]).exists())
    again = client.recut(recut["id"], 2)
    assert (
        clusters_of(client.assign(records(FRAME), job_id=again["id"])).tolist()
        == client.labels(again["id"])["cluster"].to_pylist()
    )


def test_a_new_name_shows_everywhere(client, tmp_path):
    job, row = client.fit(DATA, params=QUICK)["id"], records(FRAME.head(1))
    cluster = client.assign(row, job_id=job)[0]["cluster"]
    assert client.rename(job, cluster, "Prime")["name"] == "Prime"
    client.download_model(job, tmp_path / "model")
    assert (
        client.assign(row, job_id=job)[0]["name"]
        == peakmix.load(tmp_path / "model").assign(row)[0]["name"]
        == "Prime"
    )
    assert problem(client.http.patch(f"/jobs/{job}/clusters/9", json={"name": "x"}))[0] == 404
    with pytest.raises(PeakmixError, match="already called 'Prime'"):
        client.rename(job, (cluster + 1) % 3, "prime")
    batch = client.batch(DATA, job_id=job)["id"]
    client.rename(job, cluster, "=Best")
    assert (
        client.labels(job)["name"][0].as_py()
        == client.batch_labels(batch)["name"][0].as_py()
        == "=Best"
    )
    assert labels_csv(client.http, f"/jobs/{job}").name[0] == "'=Best"
    client.delete(job)
    assert problem(client.http.get(f"/batches/{batch}/labels"))[0] == 404


def test_an_unknown_query_parameter_is_refused(client, job):
    for call, path in (("GET", f"/jobs/{job['id']}/model"), ("GET", "/jobs"), ("POST", "/assign")):
        answer = client.http.request(call, f"{path}?format=sql")
        assert (answer.status_code, "'format'" in answer.json()["detail"]) == (422, True)
    assert client.http.get("/?from=mail").status_code == 200


def test_a_model_name_switches_maps_clusters_and_rolls_back(client):
    old = client.fit(DATA, params=QUICK)["id"]
    new = client.fit(
        as_bytes(FRAME.iloc[np.argsort(TRUTH[0] != TRUTH, kind="stable")[60:]]), params=QUICK
    )["id"]
    assert client.name_model("risk", old)["mapping"] == []
    before, switch = (
        clusters_of(client.assign(records(FRAME), model="risk")),
        client.name_model("risk", new),
    )
    moves = np.array([move["new"] for move in switch["mapping"]])
    assert (
        moves[before].tolist() == clusters_of(client.assign(records(FRAME), model="risk")).tolist()
    )
    assert problem(client.http.delete(f"/jobs/{new}"))[:2] == (409, "job_in_use")
    back = client.name_model("risk", switch["previous_job_id"])
    assert [version["job_id"] for version in back["history"]] == [old, new, old]
    client.http.delete("/models/risk").raise_for_status()
    assert (
        problem(client.http.post("/assign", json={"model": "risk", "records": []}))[1]
        == "model_not_found"
    )


def test_formulas_stay_text_in_csv_and_exact_in_parquet(client):
    cells = ["=1+1", "@SUM(A1)", "-5", "007", 'a "b", c', *(f"N{n}" for n in range(295))]
    job = client.fit(
        as_bytes(FRAME.assign(**{"=who": cells, "cluster": cells[::-1]})), params=QUICK
    )["id"]
    labels = labels_csv(client.http, f"/jobs/{job}")
    assert list(labels)[:4] == ["row", "'=who", "cluster_2", "cluster"]
    assert labels["'=who"][:5].tolist() == ["'=1+1", "'@SUM(A1)", "-5", "007", 'a "b", c']
    assert client.labels(job)["=who"].to_pylist() == cells


def test_a_large_table_with_many_levels_is_labelled_whole_and_fans_out_as_a_batch(client):
    frame, _ = planted(rows=260_000, numbers=4, categories=2, shares=[120, 79, 1])
    frame["postcode"] = pd.Series(np.random.default_rng(0).integers(18_000, size=len(frame))).map(
        "{:05}".format
    )
    job = client.fit(data := as_bytes(frame))
    labels = client.labels(job["id"])
    assert (job["options"]["k"], labels["postcode"].to_pylist() == frame.postcode.tolist()) == (
        3,
        True,
    )
    batch = client.batch(data, job_id=job["id"])
    assert (batch["attempts"], batch["rows"], batch["drift"]["drifted"]) == (2, 260_000, False)
    names = ["row", "postcode", "cluster"]
    assert client.batch_labels(batch["id"]).select(names).equals(labels.select(names))


def test_batches_take_any_format_report_drift_and_refuse_single_rows(client):
    frame, truth = planted(rows=3000)
    job, fresh = client.fit(as_bytes(frame[:1500]))["id"], frame[1500:]
    fresh.to_excel(book := io.BytesIO(), index=False, engine="xlsxwriter")
    for data in (
        book.getvalue(),
        fresh.head(30),
        fresh.to_csv(sep=";", decimal=",", index=False).encode(),
    ):
        batch = client.batch(data, job_id=job)
        assert (batch["drift"]["drifted"], batch["refused"]) == (False, 0)
    drift = client.batch(fresh.assign(x2=fresh.x2 + 3), job_id=job)["drift"]
    assert (drift["drifted"], drift["columns"][0]["column"]) == (True, "x2")
    assert client.batch(fresh[truth[1500:] > 0], job_id=job)["drift"]["psi"] > 1
    batch = client.batch(
        as_bytes(fresh.head(3).drop(columns="c0").assign(x0=[1, "abc", 2])),
        job_id=job,
        optional=["c0"],
    )
    labels = client.batch_labels(batch["id"]).to_pylist()
    assert [(row["cluster"] is None, row["error"]) for row in labels] == [
        (False, None),
        (True, "Column 'x0' is not a number."),
        (False, None),
    ]
    assert codes(batch["warnings"]) == ["missing_column", "rows_refused"]
    for data, words in ((fresh.drop(columns="c0"), "lacks 'c0'"), (fresh.assign(x0="a"), "Row 1")):
        with pytest.raises(PeakmixError, match=words):
            client.batch(data, job_id=job)
    client.http.delete(f"/batches/{batch['id']}").raise_for_status()
    assert problem(client.http.get(f"/batches/{batch['id']}"))[1] == "batch_not_found"


def test_the_service_reports_on_itself_and_logs_no_values(service, client, job):
    client.assign([{"age": "private-word"}], job_id=job["id"])
    client.http.post("/assign", json={"job_id": "private-word", "records": []})
    assert (
        client.http.get("/ready").json()["status"]
        == client.http.get("/health").json()["status"]
        == "ok"
    )
    assert (
        'peakmix_request_seconds_count{method="POST",route="/assign",status="200"}'
        in client.http.get("/metrics").text
    )
    assert "//" not in client.http.get("/docs").text
    assert "private-word" not in service.output()
    assert all(json.loads(line)["level"] for line in service.output().splitlines())


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"k": 3, "use": ["flag"]}, "k_too_large"),
        ({"ignore": ["flag", "size"]}, "no_usable_columns"),
        ({"row_weight": "size"}, "invalid_weights"),
        ({"outcome": "flag", "guide": True}, "too_few_rows"),
    ],
)
def test_an_inspection_foretells_what_stops_a_fit(client, options, code):
    frame = pd.DataFrame({"flag": ["a", "b"] * 10, "size": np.linspace(-1, 1, 20)})
    (obstacle,) = client.inspect(frame, **options)["obstacles"]
    with pytest.raises(PeakmixError) as caught:
        client.fit(frame, **options)
    assert (obstacle["code"], obstacle["message"]) == (code, caught.value.message)
