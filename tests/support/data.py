"""Short cuts for writing tables and reading them back."""

import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from peakmix import PeakMix
from peakmix.fitting.inspection import inspect
from peakmix.options import parse_options
from peakmix.runtime.context import Context
from peakmix.tables.reading import read_for_fit
from peakmix.tables.typed import numbers_of

ROOT = Path(__file__).parents[2]
APPLICANTS = ROOT / "examples" / "applicants.csv"
QUICK = {"steps": 60}


def as_bytes(data):
    if isinstance(data, pd.DataFrame):
        data = data.to_csv(index=False)
    return data.encode() if isinstance(data, str) else data


def on_file(data, action):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "upload").write_bytes(as_bytes(data))
        return action(path)


def look(data, **options):
    """The inspection, with its columns by name."""
    found = on_file(data, lambda path: inspect(path, parse_options(options), Context()))
    return found, {column.name: column for column in found.columns}


def values(data, **options):
    """The typed values of the columns that a fit would use."""

    def read(path):
        table = read_for_fit(
            path, parse_options(options), path.parent / "typed", path.parent, Context()
        )
        return {
            column.name: [
                column.shown(v)
                for block in table.blocks
                for v in numbers_of(block, column.name).tolist()
            ]
            for column in table.schema.with_role("feature")
        }

    return on_file(data, read)


def fit(data, **options):
    return on_file(data, PeakMix(**options).fit)


def codes(warnings):
    return [each["code"] if isinstance(each, dict) else each.code for each in warnings]


def records(frame):
    return json.loads(frame.to_json(orient="records", double_precision=15))


def labels_csv(http, path):
    return pd.read_csv(
        io.BytesIO(http.get(f"{path}/labels").raise_for_status().content),
        dtype=str,
        keep_default_na=False,
    )


def clusters_of(answers):
    return np.array([answer["cluster"] for answer in answers])


def explained(points, labels):
    """The share of the variance that lies between the clusters."""
    within = points - pd.DataFrame(points).groupby(labels).transform("mean").to_numpy()
    return 1 - (within**2).sum() / (points**2).sum()


def problem(answer):
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == answer.status_code
    return answer.status_code, answer.json()["code"], answer.json()["detail"]
