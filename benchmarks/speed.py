"""Speed: Peakmix on a warm service, beside its peers, in one run."""

import compileall
import gzip
import json
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pyarrow.csv

from benchmarks.common import arguments, peak_memory, seconds, show, warm_service
from benchmarks.load import hammer
from benchmarks.script import cluster_file
from peakmix.fitting.inspection import inspect
from peakmix.options import Options
from peakmix.runtime.context import Context
from tests.support.data import ROOT, records
from tests.support.planted import planted
from tests.support.servers import Postgres, Redis
from tests.support.service import PEAKMIX, Process, Service, free_port, start_worker

IGNORE = {"ignore": ["label"]}


def faster(work, ours, peer, theirs):
    return work, f"{ours:.3g} s", peer, f"{theirs:.3g} s", f"{theirs / ours:.2f}x the speed"


def slower(work, ours, base, theirs):
    return work, f"{ours:.3g} s", base, f"{theirs:.3g} s", f"{ours / theirs:.1f}x the time"


def in_turns(*works, rounds=7):
    """The median seconds of each. They take turns, so that a slow minute slows them all."""
    return np.median([[seconds(work, 1) for work in works] for _ in range(rounds)], axis=0)


def read(path):
    frame = pd.read_csv(path, engine="pyarrow").drop(columns="label")
    return frame, list(frame.select_dtypes(exclude="number"))


def fits(service, files):
    client, made, took = service.client, [], {}

    def fit(path):
        made.append(client.fit(path, seed=len(made), **IGNORE)["id"])
        path.with_name("ours").write_bytes(client.http.get(f"/jobs/{made[-1]}/labels").content)

    def script(path):
        cluster_file(path, path.with_name("theirs"), seed=len(made), **IGNORE)

    files = files | {"ten times census income": _tenfold(files["census_income"])}
    for name, path in files.items():
        with peak_memory(service.family()) as peak:
            fit(path)
        rounds = 3 if path.stem == "tenfold" else 7
        took[name], theirs = in_turns(partial(fit, path), partial(script, path), rounds=rounds)
        table = client.job(made[-1])["table"]
        size = f"{table['rows']:,} x {len(table['columns']) - 1} ({peak[0]:.1f} GB)"
        yield faster(f"{name.replace('_', ' ')}, {size}", took[name], "the script", theirs)
        if name == "census_income":
            recut = seconds(lambda: made.append(client.recut(made[0], 5)["id"]))
            yield faster("its re-cut", recut, "its fit", took[name])
        while made:
            client.delete(made.pop())


def command(_, files):
    def run(*words):
        return partial(subprocess.run, words, check=True, capture_output=True)

    for package in ("peakmix", "app"):  # as pip has done for an installed one
        compileall.compile_dir(ROOT / package, quiet=1)
    for name in ("credit", "adult"):
        few = files[name].with_name("few.csv")
        few.write_text("".join(files[name].read_text().splitlines(keepends=True)[:501]))
        fit = run(PEAKMIX, "fit", few, "--ignore", "label", "--model", few.with_name("model"))
        ours, bare = in_turns(fit, run(sys.executable, "-c", "import torch"))
        yield slower(f"`peakmix fit` on 500 rows of {name}", ours, "a bare `import torch`", bare)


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
    ours, bare = in_turns(
        lambda: inspect(path, Options(), Context()), lambda: pyarrow.csv.read_csv(path)
    )
    yield slower("reading and typing census income", ours, "`pyarrow.csv.read_csv`", bare)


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
            work = f"`/assign`, one record, {connections} connection{'s' * (connections > 1)}"
            yield (
                work,
                f"{mine:,.0f} /s",
                "an empty FastAPI route",
                f"{empty:,.0f} /s",
                f"{mine / empty:.2f}x the speed",
            )
            yield (
                work,
                f"{mine:,.0f} /s",
                "a scikit-learn pipeline",
                f"{piped:,.0f} /s",
                f"{mine / piped:.0f}x the speed",
            )
        turns = [[hammer(to, "/assign", many, 1, 1) for to in (ours, port)] for _ in range(5)]
        mine, piped = (np.median(np.concatenate(each)) for each in zip(*turns, strict=True))
        yield faster("`/assign`, 10,000 records", mine, "that pipeline", piped)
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
    )


def main():
    parts = {part.__name__: part for part in (fits, command, reading, scoring, batches)}
    given = arguments(__doc__, parts=list(parts))
    with tempfile.TemporaryDirectory() as folder, warm_service() as service:
        files = {"credit": Path(shutil.copy(given.data / "tabular" / "credit.csv", folder))}
        for name in ("adult", "census_income"):
            files[name] = Path(folder) / f"{name}.csv"
            files[name].write_bytes(
                gzip.decompress((given.data / "large" / f"{name}.csv.gz").read_bytes())
            )
        rows = (row for name in given.only for row in parts[name](service, files))
        show(["Work", "Peakmix", "Against", "Theirs", "Ratio"], rows)


if __name__ == "__main__":
    main()
