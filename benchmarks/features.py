"""Every feature through every interface, in seconds, on shapes that nothing was tuned on."""

import json
import subprocess
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import arguments, seconds, show, warm_service
from peakmix import PeakMix, PeakmixWarning
from tests.support import media
from tests.support.data import records
from tests.support.planted import planted
from tests.support.service import PEAKMIX


def shapes():
    """A name, the table, a suffix, and options."""
    random, base = np.random.default_rng(0), planted(5, 100_000)[0]
    yield "500 x 10", base.head(500), ".csv", {}
    yield "100,000 x 10", base, ".csv", {}
    yield "1,000,000 x 10", planted(5, 1_000_000)[0], ".csv", {}
    yield "3,000 x 2,000", planted(5, 3000, numbers=1900, categories=100)[0], ".csv", {}
    levels = {
        f"m{at}": pd.Series(random.zipf(1.3, len(base)) % 5000).map("v{}".format)
        for at in range(10)
    }
    yield "100,000 x 20, thousands of levels", base.assign(**levels), ".csv", {}
    yield "500,000 x 10, 50 distinct rows", base.iloc[random.integers(50, size=500_000)], ".csv", {}
    yield "30,000 x 10, xlsx", base.head(30_000), ".xlsx", {}
    texts = [" ".join(media.sentence(at % 3, random) for _ in range(150)) for at in range(600)]
    yield (
        "600 texts of 2,000 words, raw",
        pd.DataFrame({"text": texts}),
        ".csv",
        {"features": "raw"},
    )


def measure(client, frame, path, options):
    def time(work):
        return seconds(work, 1)

    def command(*words):
        return partial(subprocess.run, [PEAKMIX, *words], check=True, capture_output=True)

    (frame.to_excel if path.suffix == ".xlsx" else frame.to_csv)(path, index=False)
    few, made, estimator, model = (
        records(frame.head(100)),
        {},
        PeakMix(**options),
        path.with_name("model"),
    )
    row = {"inspect": time(lambda: client.inspect(path, **options))}
    row["fit"] = time(lambda: made.update(client.fit(path, **options)))
    brief = {"epochs": 5, "fine_tune_epochs": 5}
    for method in ("dpc-sdae", "hocfs"):
        row[f"fit, {method}, 5 epochs"] = time(
            lambda method=method: client.fit(path, method=method, params=brief, **options)
        )
    job = made["id"]
    client.assign(few, job_id=job, explain=True)  # loads the model
    url, plain, report = f"/jobs/{job}", "text" not in frame, path.with_name("report.html")
    outcome = {"outcome": frame.columns[0], "guide": True}
    calls = {
        "re-cut": lambda: client.recut(job, 3),
        "refit": lambda: client.fit(path, start_from=job),
        "fit, guided": plain and (lambda: client.fit(path, **outcome)),
        "labels": lambda: client.http.get(f"{url}/labels").raise_for_status(),
        "labels, all columns": lambda: client.labels(job, include="all"),
        "assign 100": lambda: client.assign(few, job_id=job),
        "assign 100, reasons": lambda: client.assign(few, job_id=job, explain=True),
        "batch": lambda: client.batch(path, job_id=job),
        "map": lambda: client.http.get(f"{url}/map").raise_for_status(),
        "SQL and rules": plain and (lambda: client.sql(job, "postgres", "t")),
        "report": lambda: client.report(job, report),
        "simplify": plain and (lambda: client.simplify(job)),
        "estimator fit": lambda: estimator.fit(frame),
        "estimator predict": lambda: estimator.predict(frame),
        "estimator SQL": plain and (lambda: estimator.sql("postgres", "t")),
        "command fit": command("fit", path, "--model", model, "--options", json.dumps(options)),
        "command assign": command("assign", model, path),
        "command sql": plain and command("sql", model, "--dialect", "postgres", "--table", "t"),
        "command report": command("report", model, "-o", report),
    }
    return row | {name: time(call) for name, call in calls.items() if call}


def main():
    arguments(__doc__, data=False)
    warnings.simplefilter("ignore", PeakmixWarning)
    PeakMix().fit(planted()[0])
    with tempfile.TemporaryDirectory() as folder, warm_service() as service:
        service.client.inspect(b"a\n1\n2")
        table = {
            name: measure(service.client, frame, Path(folder) / f"table{suffix}", options)
            for name, frame, suffix, options in shapes()
        }
    show(
        ["Seconds", *table],
        (
            [feature, *("" if np.isnan(each) else f"{each:.2f}" for each in row)]
            for feature, *row in pd.DataFrame(table).itertuples()
        ),
    )


if __name__ == "__main__":
    main()
