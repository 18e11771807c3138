"""Every accepted job ends exactly once, with the same result, whatever dies."""

import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest
import redis

from models_store.settings import Settings
from models_store.store import Store
from peakmix import PeakmixError
from tests.support.data import QUICK, as_bytes, clusters_of, records
from tests.support.planted import planted
from tests.support.servers import Redis
from tests.support.service import Service, start_worker, until
from worker.broker import TASK, make_celery

FRAME, _ = planted(rows=300)
DATA = as_bytes(FRAME)
SLOW = {"params": {"steps": 900}, "k": 7}
LEASE = {"PEAKMIX_LEASE_SECONDS": 3}


class Stack:
    """A service, embedded or on Redis and PostgreSQL, and the result of a job left in peace."""

    def __init__(self, exits, folder, postgres=None):
        self.folder, self.postgres, self.settings = folder, postgres, dict(LEASE)
        if postgres:
            self.redis = exits.enter_context(Redis(folder))
            self.settings |= {
                "PEAKMIX_DATABASE_URL": postgres.new_database(),
                "PEAKMIX_BROKER_URL": self.redis.url,
            }
        self.api = exits.enter_context(
            Service(folder, self.settings, "api" if postgres else "serve")
        )
        self.host = (
            exits.enter_context(start_worker(folder, self.settings)) if postgres else self.api
        )
        self.client = self.api.warm().client
        self.first = self.client.fit(DATA, **SLOW)["id"]

    def running(self):
        job = self.client.submit(DATA, **SLOW)["id"]
        until(lambda: self.client.job(job)["progress"]["stage"] == "training")
        return job

    def worker(self):
        return self.host.trainer().parent()

    def freeze(self, process):
        """At a moment when it holds no lock on SQLite, which would stop every other process too."""

        def cleanly():
            process.suspend()
            until(lambda: process.status() == psutil.STATUS_STOPPED)
            try:
                for path in self.api.data.glob("*.db"):
                    with closing(sqlite3.connect(path, timeout=0.1)) as database:
                        database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return process.resume()
            return True

        until(cleanly)

    def ends_once(self, job):
        ended = until(lambda: self.client.wait(job))
        assert self.client.labels(job).equals(self.client.labels(self.first))
        until(lambda: len(list((self.api.data / "blobs" / "jobs" / job).glob("attempt-*"))) == 1)
        return ended


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with ExitStack() as exits:
        yield Stack(exits, tmp_path_factory.mktemp("embedded"))


@pytest.fixture(scope="module")
def distributed(tmp_path_factory, postgres):
    with ExitStack() as exits:
        yield Stack(exits, tmp_path_factory.mktemp("distributed"), postgres)


@pytest.fixture(params=["embedded", "distributed"])
def stack(request):
    return request.getfixturevalue(request.param)


def test_a_killed_training_process(stack):
    job = stack.running()
    stack.host.trainer().kill()
    assert stack.ends_once(job)["attempts"] == 2


def test_a_killed_worker(stack):
    job, trainer = stack.running(), stack.host.trainer()
    stack.worker().kill()
    until(lambda: not trainer.is_running() or trainer.status() == psutil.STATUS_ZOMBIE)
    if stack.postgres:
        stack.host.process.wait()
        stack.host.start()
    assert stack.ends_once(job)["attempts"] == 2


def test_a_killed_api_and_then_every_row_keeps_its_label(stack):
    job = stack.running()
    stack.api.kill()
    stack.api.start()
    stack.ends_once(job)
    answers = stack.client.assign(records(FRAME), job_id=stack.first)
    assert clusters_of(answers).tolist() == stack.client.labels(stack.first)["cluster"].to_pylist()


def test_a_frozen_worker_wakes_to_find_its_job_taken(stack):
    with start_worker(stack.folder, stack.settings).wait_for("worker ready") as spare:
        stack.freeze(waiting := psutil.Process(spare.process.pid))
        job, frozen = stack.running(), stack.worker()
        stack.freeze(frozen)
        waiting.resume()
        try:
            ended = stack.client.wait(job)
        finally:
            frozen.resume()
    until(lambda: any(each["job"] == job for each in stack.host.events("job left")))
    assert (stack.ends_once(job), ended["attempts"]) == (ended, 2)


def test_duplicate_messages(stack):
    celery = make_celery(
        Settings(data_dir=stack.api.data, broker_url=stack.settings.get("PEAKMIX_BROKER_URL", ""))
    )
    job = stack.running()
    for _ in range(9):
        celery.send_task(TASK)
    stack.client.fit(DATA, params=QUICK)
    assert stack.ends_once(job)["attempts"] == stack.client.job(stack.first)["attempts"] == 1


def test_redis_loses_its_data_and_scoring_goes_on(distributed):
    stack = distributed
    jobs = [stack.running(), stack.client.submit(DATA, **SLOW)["id"]]
    stack.redis.kill()
    jobs.append(stack.client.submit(DATA, **SLOW)["id"])
    assert "cluster" in stack.client.assign(records(FRAME.head(1)), job_id=stack.first)[0]
    assert stack.api.http.get("/ready").json()["broker"] is False
    stack.redis.start()
    assert [stack.ends_once(job)["attempts"] for job in jobs] == [1, 1, 1]


def test_redis_is_down_as_a_job_ends_and_later_jobs_still_run(distributed):
    stack, job = distributed, distributed.running()
    stack.redis.kill()
    stack.ends_once(job)
    stack.client.fit(DATA, params=QUICK)
    stack.redis.start()
    stack.client.fit(DATA, params=QUICK)
    with redis.Redis.from_url(stack.redis.url) as queue:  # and it hears the doorbell again
        queue.ping()
        make_celery(Settings(broker_url=stack.redis.url)).send_task(TASK)
        until(lambda: not queue.llen("cpu"))


def test_cached_models_score_while_postgresql_is_frozen(distributed):
    stack, http = distributed, distributed.api.http
    few, many = records(FRAME.head(1)), records(FRAME) * 2  # the second goes to a pool
    before = [stack.client.assign(rows, job_id=stack.first) for rows in (few, many)]
    with stack.postgres.frozen(), ThreadPoolExecutor(12) as others:
        waiting = [others.submit(http.get, f"/jobs/{stack.first}") for _ in range(12)]
        while not all(each.done() for each in waiting):
            assert http.get("/health").is_success
            assert [stack.client.assign(rows, job_id=stack.first) for rows in (few, many)] == before
        assert {each.result().status_code for each in waiting} == {503}
    until(lambda: http.get("/ready").is_success)


def test_postgresql_restarts(distributed):
    stack, row = distributed, records(FRAME.head(1))
    stack.client.assign(row, job_id=stack.first)
    job = stack.running()
    stack.postgres.stop()
    assert (
        stack.api.http.get(f"/jobs/{job}").status_code
        == stack.api.http.get("/ready").status_code
        == 503
    )
    assert "cluster" in stack.client.assign(row, job_id=stack.first)[0]
    stack.postgres.start()
    stack.ends_once(job)


def test_a_worker_told_to_stop_gives_its_job_back(distributed):
    stack, job = distributed, distributed.running()
    assert stack.host.stop() == 0
    assert stack.client.job(job)["status"] == "queued"
    assert "cluster" in stack.client.assign(records(FRAME.head(1)), job_id=stack.first)[0]
    stack.host.start()
    stack.ends_once(job)


def test_a_job_that_always_crashes_fails_after_three_attempts(stack):
    job = stack.client.submit(DATA, **SLOW)["id"]
    for attempt in (1, 2, 3):
        until(
            lambda attempt=attempt: (
                stack.client.job(job)["attempts"] == attempt and stack.host.trainer()
            )
        ).kill()
    with pytest.raises(PeakmixError, match="died 3 times"):
        stack.client.wait(job)


def test_a_batch_outlives_a_killed_part_and_holds_its_job(distributed):
    stack, big = distributed, FRAME.iloc[list(range(300)) * 1000]
    job = stack.client.fit(DATA, params=QUICK)["id"]
    batch = stack.api.http.post(
        "/batches", files={"file": big.to_parquet()}, data={"job_id": job}
    ).json()["id"]
    assert stack.api.http.delete(f"/jobs/{job}").status_code == 409
    until(lambda: any(each["kind"] == "part" for each in stack.host.events("job started")))
    stack.host.trainer().kill()
    stack.client.wait(batch, "batches")
    assert (
        stack.client.batch_labels(batch)["cluster"].to_pylist()
        == stack.client.labels(job)["cluster"].to_pylist() * 1000
    )


def test_another_replica_notices_a_moved_name_and_a_deleted_job(distributed):
    stack, call = distributed, {"model": "live", "records": []}
    other = stack.client.fit(DATA, params=QUICK)["id"]
    with Service(stack.folder, stack.settings, "api") as replica:
        for job in (other, stack.first):
            stack.client.name_model("live", job)
            until(lambda job=job: replica.http.post("/assign", json=call).json()["job_id"] == job)
        assert replica.client.assign(records(FRAME.head(1)), job_id=other)
        stack.client.delete(other)
        until(
            lambda: (
                replica.http.post("/assign", json={"job_id": other, "records": []}).status_code
                == 404
            )
        )


def test_replicas_start_and_migrate_at_once(postgres, tmp_path):
    for settings in ({"PEAKMIX_DATABASE_URL": postgres.new_database()}, {}):
        with ThreadPoolExecutor(3) as pool, ExitStack() as exits:
            starts = [pool.submit(Service, tmp_path, settings, "api") for _ in range(3)]
            replicas = [
                exits.enter_context(each.result()) for each in starts if not each.exception()
            ]
            assert [each.client.jobs()["jobs"] for each in replicas] == [[]] * 3


def test_running_out_of_memory_fails_the_job_and_not_the_worker(embedded):
    embedded.client.fit(DATA, params=QUICK)
    trainer = embedded.host.trainer()
    trainer.rlimit(psutil.RLIMIT_AS, (trainer.memory_info().vms + (200 << 20),) * 2)
    with pytest.raises(PeakmixError, match=r"out of memory.*sample_rows"):
        embedded.client.fit(
            DATA, method="dpc-sdae", params={"hidden_units": 4096, "layers": 10, "epochs": 1}
        )
    embedded.ends_once(embedded.running())


def test_cuda_with_no_gpu_worker_is_an_error(embedded):
    if embedded.api.http.get("/ready").json()["gpu_workers"]:
        pytest.skip("there is a GPU")
    with pytest.raises(PeakmixError, match="No worker with a GPU"):
        embedded.client.submit(DATA, device="cuda")


def test_a_gpu_worker_is_waited_for_only_while_it_lives(embedded):
    """This test plays the GPU worker: it says that it is alive, and then falls silent."""
    store, client = Store(Settings(data_dir=embedded.api.data, lease_seconds=3)), embedded.client
    if any(store.leases.live_workers()):
        pytest.skip("there is a GPU")
    jobs = {}
    for device in ("cuda", "auto", "cpu"):
        store.leases.announce("pretend", gpu=True)
        jobs[device] = client.submit(DATA, device=device, params=QUICK)["id"]
    until(
        lambda: store.leases.announce("pretend", gpu=True) or client.job(jobs["cpu"])["finished_at"]
    )
    assert client.job(jobs["auto"])["status"] == client.job(jobs["cuda"])["status"] == "queued"
    assert client.wait(jobs["auto"])["options"]["device"] == "cpu"
    with pytest.raises(PeakmixError, match="No worker with a GPU"):
        client.wait(jobs["cuda"])


def test_the_run_time_limit_and_retention(tmp_path):
    with Service(
        tmp_path, LEASE | {"PEAKMIX_MAX_JOB_SECONDS": 5, "PEAKMIX_RETENTION_SECONDS": 1}
    ) as service:
        client = service.warm().client
        job = client.fit(DATA, params=QUICK)["id"]
        with pytest.raises(PeakmixError, match="limit of 5 seconds"):
            client.fit(DATA, params={"steps": 100_000})
        until(lambda: not [*service.data.rglob("upload"), *service.data.rglob("work")])
        assert (
            clusters_of(client.assign(records(FRAME), job_id=job)).tolist()
            == client.labels(job)["cluster"].to_pylist()
        )
        with pytest.raises(PeakmixError, match="retention"):
            client.recut(job, 2)


@pytest.fixture
def disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if (
        os.geteuid()
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200k", "tmpfs", disk]).returncode
    ):
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "-l", disk], check=True)


def test_a_full_disk_is_a_clear_error_and_leaves_no_half_written_model(tmp_path, disk):
    with Service(tmp_path, {"PEAKMIX_STORAGE_URL": disk}) as service:
        for data in (DATA * 20, DATA):  # the first upload does not fit; nor the second's model
            with pytest.raises(PeakmixError, match="disk is full"):
                service.client.fit(data, params=QUICK)
        assert [path.name for path in disk.rglob("*") if path.is_file()] == ["file"]
        subprocess.run(["mount", "-o", "remount,size=20m", disk], check=True)
        assert service.client.fit(DATA, params=QUICK)["options"]["k"] == 3


def test_a_job_can_be_deleted_from_a_disk_that_the_database_shares(tmp_path, disk):
    subprocess.run(["mount", "-o", "remount,size=9m", disk], check=True)
    (tmp_path / "data").symlink_to(disk)
    with Service(tmp_path, command="api") as service:
        gone, job = (service.client.submit(DATA * 20)["id"] for _ in range(2))
        service.client.delete(gone)  # which leaves the database's log with no room to spare
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(9 << 20))
        service.client.delete(job)
        assert service.client.jobs()["jobs"] == []
