"""Workspaces side by side: turns, quotas, lists, repeated requests and webhooks."""

import io
import json
import subprocess
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import BaseModel
from standardwebhooks import Webhook

from models_store.database import migrate
from models_store.settings import Settings
from models_store.store import Store
from peakmix import Client, PeakmixError
from peakmix.options import Options
from tests.support.data import QUICK, as_bytes
from tests.support.planted import planted
from tests.support.service import PEAKMIX, Service, until

FRAME = planted(rows=200)[0]


class Result(BaseModel):
    table: str = ""
    warnings: list[str] = ["short"]


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else ""
    store = Store(Settings(data_dir=tmp_path, database_url=url, max_workspace_bytes=1000))
    migrate(store.engine)
    return store


def submit(store, workspace, size=1):
    return store.jobs.submit(workspace, "fit", io.BytesIO(bytes(size)), "name", Options())


def test_workspaces_take_turns_and_each_keeps_its_order(store):
    jobs = [submit(store, workspace).id for workspace in "aaaabbc"]
    order = []
    while job := store.leases.claim(gpu=False):
        store.leases.succeed(job, Result())
        order.append(jobs.index(job.id))
    assert order == [0, 4, 6, 1, 5, 2, 3]


def test_a_workspace_that_holds_a_worker_waits_for_one_that_holds_none(store):
    for workspace in "aabb":
        submit(store, workspace)
    assert store.leases.claim(gpu=False).workspace == "a"
    store.leases.succeed(store.leases.claim(gpu=False), Result())
    assert store.leases.claim(gpu=False).workspace == "b"


def test_the_quota_counts_uploads_and_results_of_one_workspace(store):
    first = submit(store, "a", 400)
    job = store.leases.claim(gpu=False)
    store.blobs.put(f"{job.attempt_prefix}/model", bytes(400))
    store.leases.succeed(job, Result())
    with pytest.raises(PeakmixError, match="quota of 1,000 bytes"):
        submit(store, "a", 300)
    submit(store, "b", 900), submit(store, "a", 200)
    store.jobs.delete("a", first.id, ("fit",))
    submit(store, "a", 800)
    assert store.blobs.size("jobs") == 1900


def test_a_list_reads_no_table(store):
    for _ in range(10):
        submit(store, "a")
        store.leases.succeed(store.leases.claim(gpu=False), Result(table="x" * (1 << 20)))
    tracemalloc.start()
    found = store.jobs.page("a", 1000, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ([job.result for job in found], peak < 1 << 20) == ([{"warnings": ["short"]}] * 10, True)


def test_a_request_that_is_repeated_gets_its_first_answer_after_a_name_has_moved(service, client):
    first, second = (client.fit(FRAME, k=k, params=QUICK)["id"] for k in (2, 3))

    def send(path, **form):
        headers = {"Idempotency-Key": f"moved{path}"}
        return service.http.post(path, files={"file": as_bytes(FRAME)}, data=form, headers=headers)

    def both():
        refit = send("/jobs", options=json.dumps({"start_from": "moving"}))
        return send("/batches", model="moving").json()["id"], refit.json()["id"]

    client.name_model("moving", first)
    before = both()
    client.name_model("moving", second)
    assert both() == before
    assert send("/batches", job_id=second).json()["code"] == "idempotency_key_reused"
    service.http.delete("/models/moving")
    assert both() == before


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((self.server.status, dict(self.headers), body))
        self.send_response(self.server.status)
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


def test_events_are_signed_retried_and_outlive_a_kill(tmp_path):
    receiver = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    receiver.calls, receiver.status = [], 307
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    with receiver, Service(tmp_path, {"PEAKMIX_LEASE_SECONDS": 3}) as service:

        def command(*words):
            line = [PEAKMIX, "webhooks", *words, "--data-dir", service.data]
            return subprocess.run(line, capture_output=True, text=True)

        url = f"http://127.0.0.1:{receiver.server_port}/events"
        assert "24 to 64 bytes" in command("set", url, "--secret", "short").stderr
        secret = command("set", url, "--workspace", "ours").stdout.strip()
        assert command("list").stdout == f"ours\t{url}\n"
        ours, theirs = (
            Client(service.url, service.keys("create", "--workspace", name))
            for name in ("ours", "theirs")
        )
        theirs.fit(FRAME, params=QUICK)
        job = ours.fit(FRAME, params=QUICK)["id"]
        until(lambda: service.events("webhook failed"))
        service.kill()
        receiver.status = 204
        service.start()
        batch = ours.batch(FRAME.assign(x0=FRAME.x0 + 30), job_id=job)["id"]
        failed = ours.submit(FRAME, ignore=["absent"])["id"]
        until(lambda: sum(status == 204 for status, _, _ in receiver.calls) == 4)
        receiver.shutdown()
    events = {
        headers["webhook-id"]: Webhook(secret).verify(body, headers)
        for _, headers, body in receiver.calls
    }
    by_type = {each["type"]: each["data"] for each in events.values()}
    assert len(events) == 4 < len(receiver.calls)
    assert {name: data["id"] for name, data in by_type.items()} == {
        "job.succeeded": job,
        "batch.succeeded": batch,
        "batch.drifted": batch,
        "job.failed": failed,
    }
    assert "the values of x0" in by_type["batch.drifted"]["causes"]
    assert by_type["job.failed"]["error"] == "unknown_column"
