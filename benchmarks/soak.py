"""Jobs and steady `/assign` traffic, while each part of the service is killed or frozen in turn.

Two workers, on Redis and PostgreSQL. Each fault strikes while jobs run or wait. An upload that
gets no answer is sent again with its idempotency key, as a careful caller would.
"""

import random
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import cycle, product

import httpx
import psutil

from benchmarks.common import arguments, show
from peakmix import Client
from tests.support.data import as_bytes, records
from tests.support.planted import planted
from tests.support.servers import Postgres, Redis
from tests.support.service import Service, start_worker, until

FRAME = planted(rows=400)[0]
LEASE_SECONDS = 5  # so that about half of the freezes outlast one
PARTS = "worker", "training process", "API", "Redis", "PostgreSQL"


def traffic(api, job, answers, done):
    http = Client(api.url, (api.data / "api-key").read_text().strip()).http
    call = {"job_id": job, "records": records(FRAME.head(3))}
    wanted = http.post("/assign", json=call).json()
    while not done.wait(0.05):
        try:
            answer = http.post("/assign", json=call)
        except httpx.TransportError:
            answers["no API"] += 1
        else:
            right = answer.json() == wanted
            answers["right" if right else "WRONG" if answer.is_success else answer.status_code] += 1


def submit(api, number):
    def send():
        headers = {"Idempotency-Key": str(number)}
        answer = api.http.post("/jobs", files={"file": as_bytes(FRAME)}, headers=headers)
        return answer.status_code == 202 and answer.json()["id"]

    return until(send)


def strike(part, how, target, chance):
    if part == "training process":
        trainer = until(target.trainer)
        with suppress(psutil.NoSuchProcess):
            if how == "killed":
                return trainer.kill()
            trainer.suspend()
            time.sleep(chance.uniform(1, 2 * LEASE_SECONDS))
            trainer.resume()
    elif how == "frozen":
        with target.frozen():
            time.sleep(chance.uniform(1, 2 * LEASE_SECONDS))
    else:
        with target.frozen():
            for member in target.family():
                member.kill()
        target.process.wait()
        time.sleep(1)
        target.start()


def main():
    given, chance = arguments(__doc__, data=False, jobs=200, faults=100), random.Random(0)
    answers, faults, done, jobs = Counter(), Counter(), threading.Event(), {}
    with ExitStack() as exits:
        folder = exits.enter_context(tempfile.TemporaryDirectory())
        redis, postgres = exits.enter_context(Redis(folder)), exits.enter_context(Postgres())
        settings = {
            "PEAKMIX_DATABASE_URL": postgres.new_database(),
            "PEAKMIX_BROKER_URL": redis.url,
            "PEAKMIX_LEASE_SECONDS": LEASE_SECONDS,
            "OMP_NUM_THREADS": 1,
        }
        api = exits.enter_context(Service(folder, settings, "api"))
        workers = [exits.enter_context(start_worker(folder, settings)) for _ in range(2)]
        client = api.warm(2).client
        first = client.fit(FRAME)["id"]
        threading.Thread(target=traffic, args=(api, first, answers, done), daemon=True).start()
        exits.callback(done.set)
        kinds = chance.sample(list(product(PARTS, ["killed", "frozen"])), 2 * len(PARTS))
        for at, (part, how) in zip(range(given.faults), cycle(kinds)):
            start, end = (given.jobs * each // given.faults for each in (at, at + 1))
            uploads = threading.Thread(
                target=lambda numbers=range(start, end): jobs.update(
                    {n: submit(api, n) for n in numbers}
                )
            )
            uploads.start()
            time.sleep(chance.uniform(0, 1.2))
            servers = {"API": api, "Redis": redis, "PostgreSQL": postgres}
            strike(part, how, servers.get(part) or chance.choice(workers), chance)
            faults[part, how] += 1
            uploads.join()
            time.sleep(1.5)
            for worker in (each for each in workers if each.process.poll() is not None):
                print("A worker stopped by itself:", worker.output().strip().splitlines()[-1][:300])
                faults["stopped"] += 1
                worker.start()  # as compose would
        until(lambda: api.http.get("/ready").is_success)
        ended = [api.http.get(f"/jobs/{job}?wait=600").json() for job in jobs.values()]
        time.sleep(3 * LEASE_SECONDS)  # for whatever a frozen worker may still do
        done.set()
        good = [job["id"] for job in ended if job["status"] == "succeeded"]
        stored = (list((api.data / "blobs" / "jobs" / job).glob("attempt-*")) for job in good)
        rows = [
            *(
                (f"{part}, killed; frozen", f"{faults[part, 'killed']}; {faults[part, 'frozen']}")
                for part in PARTS
            ),
            (
                "jobs sent; listed; succeeded",
                f"{len(jobs)}; {len(client.jobs(1000)['jobs']) - 1}; {len(good)}",
            ),
            (
                "errors of the others",
                dict(Counter(job["error"]["code"] for job in ended if job["error"])) or "none",
            ),
            (
                "with the same labels",
                sum(client.labels(job).equals(client.labels(first)) for job in good),
            ),
            ("with one stored result", sum(len(each) == 1 for each in stored)),
            ("workers that stopped by themselves", faults["stopped"]),
            ("unchanged after they ended", sum(client.job(job["id"]) == job for job in ended)),
            ("run more than once", sum(job["attempts"] > 1 for job in ended)),
            ("`/assign` calls", "; ".join(f"{kind}: {count:,}" for kind, count in answers.items())),
        ]
    show(["Soak", ""], rows)


if __name__ == "__main__":
    main()
