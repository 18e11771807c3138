"""The speed targets: Peakmix on a warm service, beside its peers, in one run."""

import gzip
import json
import multiprocessing
import sys
import tempfile
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pyarrow.csv

from benchmarks import peers
from benchmarks.common import arguments, peak_memory, seconds, show, upload_to_labels, warm_service
from benchmarks.load import hammer
from peakmix.fitting.inspection import inspect
from peakmix.options import Options
from peakmix.runtime.context import Context
from tests.support.data import records
from tests.support.planted import planted
from tests.support.servers import Postgres, Redis
from tests.support.service import Process, Service, free_port, start_worker

IGNORE = {"ignore": ["label"]}


def faster(work, ours, peer, theirs, target):
    return work, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{theirs / ours:.1f}x", target


def read(path):
    frame = pd.read_csv(path, engine="pyarrow").drop(columns="label")
    return frame, list(frame.select_dtypes(exclude="number"))


def fit_seconds(service, path, repeats=3):
    def once():
        made.append(upload_to_labels(service.client, path, **IGNORE)[0]["id"])

    made = []
    took = seconds(once, repeats)
    for job in made:
        service.client.delete(job)
    return took


def fits(service, files):
    def sweep(name):
        return seconds(lambda: peers.kmeans_by_silhouette(peers.encode(*read(files[name])), 10), 1)

    def prototypes(name, k, **settings):
        return seconds(
            lambda: peers.kprototypes(*peers.split(*read(files[name])), k, **settings), 1
        )

    ours = fit_seconds(service, files["credit"])
    yield faster(
        "credit, 690 rows", ours, "k-prototypes, defaults (k = 8)", prototypes("credit", 8), "2x"
    )
    yield faster("credit", ours, "the same, told k = 2", prototypes("credit", 2), "")
    ours = fit_seconds(service, files["adult"])
    yield faster(
        "adult, 48,842 rows",
        ours,
        "k-prototypes, one start, k = 4",
        prototypes("adult", 4, n_init=1),
        "20x",
    )
    yield faster("adult", ours, "k-means, k = 2-10 by silhouette", sweep("adult"), "2x")
    with peak_memory(service.family()) as peak:
        ours = fit_seconds(service, files["census_income"])
    work = f"census income, 299,285 rows ({peak[0]:.2f} GB)"
    yield faster(
        work, ours, "k-means, k = 2-10 by silhouette", sweep("census_income"), "8x, under 2 GB"
    )
    once = seconds(lambda: peers.kmeans(peers.encode(*read(files["census_income"])), 8))
    yield faster("census income", ours, "one k-means, k = 8", once, "2x")
    job = service.client.fit(files["census_income"], **IGNORE)
    recut = seconds(lambda: service.client.recut(job["id"], 5))
    yield faster("re-cut of census income", recut, "its fit", ours, "2x")
    tenfold = _tenfold(files["census_income"])
    with peak_memory(service.family()) as peak:
        large = fit_seconds(service, tenfold, 1)
    tenfold.unlink()
    yield (
        f"ten times census income ({peak[0]:.2f} GB)",
        f"{large:.3g} s",
        "our time on census income",
        f"{ours:.3g} s",
        f"{large / ours:.1f}x the time",
        "at most 10x, under 3 GB",
    )


def _tenfold(path):
    frame, random, target = (
        pd.read_csv(path),
        np.random.default_rng(0),
        path.with_name("tenfold.csv"),
    )
    with target.open("wb") as file:
        for copy in range(10):
            moved = {
                name: frame[name] + random.integers(0, 3, len(frame))
                for name in ("age", "weeks_worked", "dividends")
            }
            options = pyarrow.csv.WriteOptions(include_header=not copy, quoting_style="none")
            pyarrow.csv.write_csv(pyarrow.table(frame.assign(**moved)), file, options)
    return target


def reading(service, files):
    path = files["census_income"]
    ours, bare = (
        seconds(lambda: inspect(path, Options(), Context()), 7),
        seconds(lambda: pyarrow.csv.read_csv(path), 7),
    )
    yield (
        "reading and typing census income",
        f"{ours:.3g} s",
        "bare `pyarrow.csv.read_csv`",
        f"{bare:.3g} s",
        f"{ours / bare:.1f}x the time",
        "at most 2.5x",
    )


def _repeat(url, path, content, file, stop):
    with httpx.Client(base_url=url, timeout=120) as http:
        while not stop.is_set():
            if file:
                with file.open("rb") as upload:
                    http.delete(f"/jobs/{http.post(path, files={'file': upload}).json()['id']}")
            else:
                http.post(path, content=content).raise_for_status()


def scoring(service, files):
    job, port, ours = (
        service.client.fit(files["adult"], **IGNORE)["id"],
        free_port(),
        httpx.URL(service.url).port,
    )
    rows = records(read(files["adult"])[0].head(10_000))
    one, many = ({"job_id": job, "records": some} for some in (rows[:1], rows))
    with Process(
        [sys.executable, "-m", "benchmarks.peer_service", files["adult"], port],
        files["adult"].with_name("peer.log"),
    ) as peer:
        peer.wait_for("Uvicorn running")
        for connections in (16, 1):
            mine, empty, piped = (
                len(hammer(*to, one, connections, 4)) / 4
                for to in ((ours, "/assign"), (port, "/empty"), (port, "/assign"))
            )
            work = f"`/assign`, one record, {connections} at a time"
            yield (
                work,
                f"{mine:,.0f} /s",
                "an empty FastAPI route",
                f"{empty:,.0f} /s",
                f"{mine / empty:.0%} of it",
                "50%",
            )
            yield (
                work,
                f"{mine:,.0f} /s",
                "a scikit-learn pipeline",
                f"{piped:,.0f} /s",
                f"{mine / piped:.1f}x",
                "10x",
            )
        mine, piped = (np.median(hammer(to, "/assign", many, 1, 4)) for to in (ours, port))
        yield faster("`/assign`, 10,000 records", mine, "that pipeline", piped, "2x")
    rest, context = (
        np.quantile(hammer(ours, "/assign", one, 1, 4), 0.99),
        multiprocessing.get_context("spawn"),
    )
    for name, load in (
        ("an upload", ("/jobs", None, files["census_income"])),
        ("a large call", ("/assign", json.dumps(many), None)),
    ):
        background = context.Process(
            target=_repeat, args=(service.url, *load, stop := context.Event())
        )
        background.start()
        hammer(ours, "/assign", one, 1, 4)  # while that process starts
        busy = np.quantile(hammer(ours, "/assign", one, 1, 5), 0.99)
        stop.set()
        background.join()
        yield (
            f"`/assign` p99 during {name}",
            f"{busy * 1e3:.2f} ms",
            "p99 at rest",
            f"{rest * 1e3:.2f} ms",
            f"{busy / rest:.1f}x the time",
            "at most 10x",
        )


def batches(_, files):
    """From the end of the reading to the start of the joining, by the workers' own logs."""
    frame, folder, took = (
        planted(5, 1_000_000, numbers=10, categories=8)[0],
        files["adult"].parent,
        [],
    )
    data = frame.to_parquet()
    with ExitStack() as exits:
        redis, postgres = exits.enter_context(Redis(folder)), exits.enter_context(Postgres())
        settings = {
            "PEAKMIX_DATABASE_URL": postgres.new_database(),
            "PEAKMIX_BROKER_URL": redis.url,
            "OMP_NUM_THREADS": 1,
        }
        api, workers = exits.enter_context(Service(folder, settings, "api")), []
        for count in (1, 2):
            workers.append(exits.enter_context(start_worker(folder, settings)))
            job, spans = api.warm(count).client.fit(frame.head(5000))["id"], []
            for _ in range(3):
                batch = api.client.batch(data, job_id=job)["id"]
                events = [
                    each
                    for worker in workers
                    for name in ("job left", "job started")
                    for each in worker.events(name)
                ]
                times = sorted(
                    datetime.fromisoformat(each["time"]) for each in events if each["job"] == batch
                )
                spans.append((times[2] - times[1]).total_seconds())
            took.append(np.median(spans))
    yield faster(
        "scoring a million-row batch, two one-thread workers",
        took[1],
        "one such worker",
        took[0],
        "1.6x",
    )


def main():
    parts = {part.__name__: part for part in (fits, reading, scoring, batches)}
    given = arguments(__doc__, parts=list(parts))
    with tempfile.TemporaryDirectory() as folder, warm_service() as service:
        files = {"credit": given.data / "tabular" / "credit.csv"}
        for name in ("adult", "census_income"):
            files[name] = Path(folder) / f"{name}.csv"
            files[name].write_bytes(
                gzip.decompress((given.data / "large" / f"{name}.csv.gz").read_bytes())
            )
        rows = (row for name in given.only for row in parts[name](service, files))
        show(["Work", "Peakmix", "Against", "Theirs", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
