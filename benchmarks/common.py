"""What the benchmarks share: arguments, a warm service, timing and tables."""

import argparse
import io
import json
import os
import platform
import statistics
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from tests.support.service import Service


def arguments(description, parts=(), data=True, **options):
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    for name, default in options.items():
        flag = f"--{name.replace('_', '-')}"
        if default is False:
            parser.add_argument(flag, action="store_true")
        else:
            parser.add_argument(
                flag, type=str if default is None else type(default), default=default
            )
    given = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    return given


@contextmanager
def warm_service(environment=None):
    with tempfile.TemporaryDirectory() as folder, Service(folder, environment) as service:
        yield service.warm()


def upload_to_labels(client, data, **options):
    """The job, and its labels as the CSV download gives them."""
    job = client.fit(
        data.to_csv(index=False).encode() if isinstance(data, pd.DataFrame) else data, **options
    )
    content = client.http.get(f"/jobs/{job['id']}/labels").content
    return job, pd.read_csv(
        io.BytesIO(content), usecols=["cluster"], engine="pyarrow"
    ).cluster.to_numpy()


def recut_labels(client, job, k):
    return np.array(client.labels(client.recut(job["id"], int(k))["id"])["cluster"])


def read_labelled(data, name, rows=None):
    """The cells as written, the true classes, and the documented categorical columns."""
    frame = pd.read_csv(data / name, dtype=str, keep_default_na=False, nrows=rows)
    index = json.loads((data / "index.json").read_text()) if (data / "index.json").exists() else {}
    return (
        frame.drop(columns="label"),
        pd.factorize(frame.label)[0],
        index.get(name, {}).get("categorical"),
    )


def timed(work, repeats=1):
    """The median of the seconds, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def seconds(work, repeats=3):
    return timed(work, repeats)[0]


@contextmanager
def peak_memory(processes):
    """Yields a list that ends up holding the largest sum of the processes' memory, in GB."""
    peak, done = [0.0], threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error):
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in processes) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def mean_and_error(values):
    """The mean with its standard error, leaving out blanks."""
    values = pd.Series(values, dtype=float)
    return f"{values.mean():.3f} ± {values.sem():.3f}"


def show(header, rows):
    """As a Markdown table."""

    def line(cells):
        words = (
            ("" if np.isnan(cell) else f"{cell:.3f}") if isinstance(cell, float) else str(cell)
            for cell in cells
        )
        return "| " + " | ".join(words) + " |"

    print(line(header), "|" + "---|" * len(header), sep="\n", flush=True)
    for row in rows:
        print(line(row), flush=True)
    print()
