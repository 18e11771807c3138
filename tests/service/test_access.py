"""Who may call, and how much they may send."""

import gzip
import json
import os
import re
import socket
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from peakmix import Client, PeakmixError
from tests.support import bombs, media
from tests.support.data import APPLICANTS, QUICK, as_bytes
from tests.support.planted import planted
from tests.support.servers import Nginx, program
from tests.support.service import PEAKMIX, Service, until

DATA = as_bytes(planted(rows=100)[0])
PUBLIC = {"/health", "/ready"}
LIMITS = {
    "UPLOAD_BYTES": 1 << 20,
    "UNPACKED_BYTES": 2 << 20,
    "ARCHIVE_FILES": 50,
    "ROWS": 5000,
    "COLUMNS": 20,
    "ASSIGN_RECORDS": 10,
    "ASSIGN_BYTES": 100_000,
    "QUEUED_JOBS": 3,
}


@pytest.mark.parametrize(
    "headers",
    [{"Host": "rebound.example"}, {"Host": "localhost.example"}, {"Origin": "https://other.example"},
     {"Origin": "http://localhost:1"}, {"Origin": "null"}, {"X-Forwarded-For": "203.0.113.1"}],
    ids=str,
)  # fmt: skip
def test_with_no_key_only_this_machine_is_served(service, headers):
    assert service.http.get("/jobs", headers=headers).status_code == 403
    assert service.http.get("/jobs", headers={"Origin": service.url}).status_code == 200


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    settings = {f"PEAKMIX_MAX_{name}": value for name, value in LIMITS.items()}
    settings["PEAKMIX_OPERATOR_WORKSPACE"] = "ops"
    with Service(tmp_path_factory.mktemp("guarded"), settings) as service:
        service.key = service.keys("create", "--workspace", "ours")
        service.ours = Client(service.url, service.key)
        until(lambda: service.http.get("/jobs").status_code == 401)
        yield service.warm()


def test_every_route_needs_a_key_and_hides_other_workspaces(guarded):
    job = guarded.ours.fit(DATA, params=QUICK)["id"]
    guarded.ours.name_model("ours", job)
    ids = {
        "job_id": job,
        "batch_id": guarded.ours.batch(DATA, job_id=job)["id"],
        "name": "ours",
        "cluster": 0,
        "row": 1,
    }
    theirs = Client(guarded.url, guarded.keys("create", "--workspace", "theirs")).http
    requests = {
        "/assign": {"json": {"job_id": job, "records": []}},
        "/batches": {"files": {"file": DATA}, "data": {"job_id": job}},
        "/jobs/{job_id}/comparison": {"params": {"old": job}},
        "/jobs/{job_id}/recut": {"json": {"k": 2}},
        "/jobs/{job_id}/clusters/{cluster}": {"json": {"name": "x"}},
        "/models/{name}": {"json": {"job_id": job}},
    }
    paths = guarded.http.get("/openapi.json").json()["paths"]
    assert len(paths) > 20
    for path, method in [(p, m) for p in sorted(paths.keys() - PUBLIC) for m in paths[p]]:
        url, request = path.format(**ids), requests.get(path, {})
        assert guarded.http.request(method, url, **request).status_code == 401, path
        if "{" in path or (request and method != "get"):
            assert theirs.request(method, url, **request).status_code == 404, path
    assert (theirs.get("/jobs").json()["jobs"], theirs.get("/models").json()["models"]) == ([], [])
    assert theirs.get("/batches", params={"job_id": job}).json()["batches"] == []
    for earlier in (job, "ours"):
        form = {"options": json.dumps({"start_from": earlier})}
        assert theirs.post("/jobs", files={"file": DATA}, data=form).status_code == 404
    assert all(guarded.http.get(path).status_code == 200 for path in [*PUBLIC, "/", "/docs"])


def test_a_revoked_key_stops_working_and_no_key_is_stored_or_logged(guarded):
    key = guarded.keys("create")
    http = Client(guarded.url, key).http
    assert http.get("/jobs").status_code == 200
    guarded.keys("revoke", key.split("_")[1])
    until(lambda: http.get("/jobs").status_code == 401)
    assert re.search(rf"{key.split('_')[1]}\tdefault\t.*revoked", guarded.keys("list"))
    assert not any(
        key.encode() in path.read_bytes()
        for path in [guarded.log, *guarded.data.glob("peakmix.db*")]
    )


def test_the_key_and_the_length_are_checked_before_the_body_is_sent(guarded):
    for authorization, status in (
        ("", b"401"),
        (f"Authorization: Bearer {guarded.key}\r\n", b"413"),
    ):
        with socket.create_connection(("127.0.0.1", httpx.URL(guarded.url).port)) as connection:
            connection.sendall(
                (
                    f"POST /jobs HTTP/1.1\r\nHost: localhost\r\n{authorization}Content-Length: "
                    f"{1 << 40}\r\n\r\n"
                ).encode()
            )
            assert connection.recv(100).split()[1] == status


@pytest.mark.parametrize(
    "data",
    [
        b"a,b\n" + b"1,2\n" * 300_000,
        gzip.compress(b"1,2\n" * 10**7),
        media.zipped({"a.csv": "1,2\n" * 10**6}),
        media.zipped({f"{n}.png": "" for n in range(51)}),
        b"a,b\n" + b"1,2\n" * 5001,
        (b"1," * 30 + b"1\n") * 9,
    ],
    ids=["upload", "gzip", "zip", "files", "rows", "columns"],
)
def test_a_file_past_a_limit_is_refused(guarded, data):
    for send in (guarded.ours.fit, guarded.ours.inspect):
        with pytest.raises(PeakmixError) as caught:
            send(data)
        assert caught.value.code == "limit_exceeded"


def test_a_bomb_is_refused_within_a_cap_on_memory(tmp_path):
    bomb = gzip.compress(b"1,2\n" * 2_500_000) * 400  # 4 GB
    with Service(tmp_path, {"PEAKMIX_MAX_UNPACKED_BYTES": 50 << 20}) as service:
        capped(service, 1 << 30)
        with pytest.raises(PeakmixError, match="unpacks past the limit"):
            service.client.fit(bomb)


def capped(service, room):
    """Each process may grow by so much, once it has done each kind of work."""
    job = service.warm().client.fit(DATA, params=QUICK)["id"]
    service.client.assign([{"x0": 1}] * 9000, job_id=job)
    for process in service.family():
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + room,) * 2)
    return job


def test_tiny_files_that_unfold_are_refused_within_a_cap_under_the_default_limits(tmp_path):
    with Service(tmp_path) as service:
        job = capped(service, 700 << 20)
        for make in bombs.ALL:
            data = make()
            assert len(data) < 1 << 20
            with pytest.raises(PeakmixError) as caught:
                service.client.fit(data)
            assert caught.value.code == "limit_exceeded", make.__name__
        for records in (b"{}," * 20_000_000, b'{"a":[' + b"[]," * 20_000_000 + b"0]},"):
            body = b'{"job_id":"%s","records":[%s{}]}' % (job.encode(), records)
            assert service.http.post("/assign", content=body).status_code == 413


def test_calls_past_a_limit_are_refused_even_when_chunked(guarded):
    http = guarded.ours.http
    assert http.post("/assign", json={"job_id": "x", "records": [{}] * 11}).status_code == 413
    assert http.post("/assign", content=iter([b" " * 60_000] * 2)).status_code == 413
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert (
        http.post(
            "/jobs", content=iter([start, b"1" * (1 << 20), b"1" * 99]), headers=form
        ).status_code
        == 413
    )


def test_the_queue_is_bounded(guarded):
    first = guarded.ours.submit(DATA, params={"steps": 100_000})["id"]
    until(lambda: guarded.ours.job(first)["status"] == "running")
    waiting = [guarded.ours.submit(DATA)["id"] for _ in range(3)]
    with pytest.raises(PeakmixError, match="3 queued jobs"):
        guarded.ours.submit(DATA)
    for job in [*waiting, first]:
        guarded.ours.delete(job)


@pytest.mark.parametrize(("command", "host"), [("serve", "0.0.0.0"), ("api", "127.0.0.1")])
def test_the_first_start_makes_a_private_key_unless_it_serves_one_desk(tmp_path, command, host):
    with Service(tmp_path, command=command, arguments=["--host", host]) as service:
        file = service.data / "api-key"
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert httpx.get(f"{service.url}/jobs").status_code == 401
        assert Client(service.url, file.read_text().strip()).jobs()["jobs"] == []
        assert (str(file) in service.output(), "pm_" in service.output()) == (True, False)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_with_no_key_a_plain_proxy_is_refused_and_a_plain_curl_is_not(service, version):
    if version == "1.1" and os.geteuid():
        pytest.skip("only root can give nginx an account of its own")
    with Nginx(service.url, version) as proxy:
        assert httpx.get(f"{proxy.url}/jobs").json()["code"] == "proxied_request"
    assert subprocess.run([program("curl"), "-fsS", f"{service.url}/jobs"]).returncode == 0


def test_keys_and_webhooks_are_not_made_where_no_service_is(tmp_path):
    for line in (["keys", "create"], ["webhooks", "list"]):
        ended = subprocess.run([PEAKMIX, *line], cwd=tmp_path, capture_output=True, text=True)
        assert (ended.returncode, "No service has its data" in ended.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_metrics_show_a_workspace_its_own_and_the_operator_all(guarded):
    guarded.ours.fit(DATA, params=QUICK)
    for workspace, sees in (("idle", False), ("ops", True)):
        text = (
            Client(guarded.url, guarded.keys("create", "--workspace", workspace))
            .http.get("/metrics")
            .text
        )
        assert ('jobs{status="succeeded"} 0.0' not in text, 'route="/jobs"' in text) == (sees, sees)
    assert 'route="/jobs"' in guarded.ours.http.get("/metrics").text


def test_schemathesis_finds_no_server_error(guarded, tmp_path):
    key = guarded.keys("create", "--workspace", "fuzzed")
    job = Client(guarded.url, key).fit(APPLICANTS, params=QUICK)["id"]
    Client(guarded.url, key).name_model("kept", job)  # so that it cannot be deleted
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\njob_id = "{job}"\n')
    ended = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{guarded.url}/openapi.json",
            "--seed",
            "1",
            "--request-timeout",
            "120",
            "-n",
            "15",
            "--phases",
            "coverage,fuzzing",
            "-H",
            f"Authorization: Bearer {key}",
            "--checks",
            "not_a_server_error,response_schema_conformance",
        ],
        capture_output=True,
        text=True,
        cwd=tmp_path,
    )
    assert ended.returncode == 0, ended.stdout[-6000:]
