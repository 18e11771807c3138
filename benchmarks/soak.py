"""Jobs and steady `/assign` traffic through two workers on Redis, with random kills."""

import random
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import datetime

import psutil

from benchmarks.common import arguments, show
from peakmix import Client
from tests.support.data import as_bytes, records
from tests.support.planted import planted
from tests.support.servers import Postgres, Redis
from tests.support.service import Service, start_worker

FRAME = planted(rows=400)[0]
_LONGEST_SECONDS = 1800


def traffic(url, job, statuses, done):
    http, call = Client(url).http, {"job_id": job, "records": records(FRAME.head(3))}
    deadline = time.monotonic() + _LONGEST_SECONDS
    while not done.wait(0.02) and time.monotonic() < deadline:
        statuses[http.post("/assign", json=call).status_code] += 1


def kill_at_random(workers, kills, done):
    chance = random.Random(0)
    while not done.wait(chance.uniform(8, 20)):
        worker, whole = chance.choice(workers), chance.random() < 0.5
        if whole:
            worker.kill()
            worker.start()
        elif trainer := worker.trainer():
            with suppress(psutil.Error):
                trainer.kill()
        kills["worker" if whole else "training process"] += 1


def duration(job):
    started, finished = (
        datetime.fromisoformat(job[name]) for name in ("started_at", "finished_at")
    )
    return (finished - started).total_seconds()


def main():
    given, data = arguments(__doc__, data=False, jobs=200), as_bytes(FRAME)
    statuses, kills, done, memory, ended = Counter(), Counter(), threading.Event(), [], []
    with ExitStack() as exits:
        folder = exits.enter_context(tempfile.TemporaryDirectory())
        redis, postgres = exits.enter_context(Redis(folder)), exits.enter_context(Postgres())
        settings = {
            "PEAKMIX_DATABASE_URL": postgres.new_database(),
            "PEAKMIX_BROKER_URL": redis.url,
            "OMP_NUM_THREADS": 1,
        }
        api = exits.enter_context(Service(folder, settings, "api"))
        workers = [exits.enter_context(start_worker(folder, settings)) for _ in range(2)]
        client = api.warm(2).client
        first = client.fit(data)["id"]
        threads = [
            threading.Thread(target=traffic, args=(api.url, first, statuses, done)),
            threading.Thread(target=kill_at_random, args=(workers, kills, done)),
        ]
        exits.callback(lambda: [done.set(), *(thread.join() for thread in threads)])
        for thread in threads:
            thread.start()
        for at, job in enumerate([client.submit(data)["id"] for _ in range(given.jobs)]):
            ended.append(client.wait(job))
            if at % (given.jobs // 4) == given.jobs // 4 - 1:
                memory.append(
                    [
                        api.family()[0].memory_info().rss,
                        max(each.memory_info().rss for w in workers for each in w.family()),
                    ]
                )
        done.set()
        same = sum(client.labels(job["id"]).equals(client.labels(first)) for job in ended)
        single = sum(
            len(list((api.data / "blobs" / "jobs" / job["id"]).glob("attempt-*"))) == 1
            for job in ended
        )
        unchanged = sum(client.job(job["id"]) == job for job in ended)
    retried = [job for job in ended if job["attempts"] > 1]
    show(
        ["Soak, default settings", ""],
        [
            ("jobs succeeded", f"{len(ended)} of {given.jobs}"),
            (
                "with the same labels; one stored result; ended once",
                f"{same}; {single}; {unchanged}",
            ),
            ("kills", "; ".join(f"{name}: {count}" for name, count in kills.items())),
            ("jobs run again", len(retried)),
            (
                "the longest of those, first start to end, s",
                max(map(duration, retried), default=0.0),
            ),
            (
                "`/assign` answers by status",
                "; ".join(f"{status}: {count:,}" for status, count in statuses.items()),
            ),
            ("API memory at each quarter, MB", [each[0] >> 20 for each in memory]),
            ("largest worker process, MB", [each[1] >> 20 for each in memory]),
        ],
    )


if __name__ == "__main__":
    main()
