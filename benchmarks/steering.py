"""Seconds for each way to steer a fit, over HTTP, on small and large tables. One run each."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import arguments, peak_memory, seconds, show, warm_service
from tests.support.planted import planted

STEERED = {
    "fit": {},
    "`k` 4 to 7, `min_share` 0.1": {"k": [4, 7], "min_share": 0.1},
    "`use` three columns": {"use": ["x0", "x1", "c0"]},
    "`row_weight`": {"row_weight": "w", "ignore": []},
    "`guide`": {"guide": True, "k": 6, "min_share": 0.05},
}


def on_rows(client, rows, path):
    frame, truth = planted(5, rows, shares=[40, 30, 20, 7, 3])
    random, given = np.random.default_rng(0), {"outcome": "lost", "ignore": ["w"]}
    lost = frame.x0 + 4 * random.normal(size=rows) > truth
    frame.assign(w=random.lognormal(size=rows).round(2), lost=lost).to_csv(path, index=False)
    job = client.fit(path, **given)["id"]
    work = {name: lambda o=own: client.fit(path, **given | o) for name, own in STEERED.items()} | {
        "`start_from`": lambda: client.fit(path, start_from=job),
        "re-cut, `min_share` 0.1": lambda: client.recut(job, min_share=0.1),
        "comparison": lambda: client.compare(job, job),
        "batch with outcomes": lambda: client.batch(path, job_id=job),
    }
    client.compare(job, job)  # starts the process that compares
    return {name: seconds(each, 1) for name, each in work.items()}


def by_pandas(path):
    lines = pd.read_csv(path, engine="pyarrow")
    lines["date"] = pd.to_datetime(lines.date.astype(str), format="%Y%m%d")
    both = ["sum", "mean"]
    figures = {"date": ["size", "min", "max"], "number_of_cds": both, "dollar_value": both}
    return lines.groupby("customer_id").agg(figures)


def on_lines(service, lines, copies, path):
    more = (lines.assign(customer_id=lines.customer_id + 100_000 * at) for at in range(copies))
    pd.concat(more).to_csv(path, index=False)
    client, made, by = service.client, {}, {"key": "customer_id", "date": "date"}
    with peak_memory([service.trainer()]) as peak:
        fit = seconds(lambda: made.update(client.fit(path, group_by=by)), 1)
    batch = seconds(lambda: client.batch(path, job_id=made["id"]), 1)
    sizes = f"{len(lines) * copies:,}", f"{made['table']['rows']:,}"
    return [*sizes, fit, peak[0], batch, seconds(lambda: by_pandas(path), 1)]


def main():
    lines = pd.read_csv(arguments(__doc__).data / "customers" / "cdnow_purchases.csv.gz")
    with tempfile.TemporaryDirectory() as folder, warm_service() as service:
        path = Path(folder) / "table.csv"
        rolled = [on_lines(service, lines, copies, path) for copies in (1, 10, 100)]
        table = {f"{n:,} rows": on_rows(service.client, n, path) for n in (2000, 1_000_000)}
    show(["Seconds", *table], pd.DataFrame(table).itertuples())
    show(["Lines", "keys", "fit, s", "its memory, GB", "batch, s", "pandas' roll-up, s"], rolled)


if __name__ == "__main__":
    main()
