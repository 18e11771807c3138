"""The labelled tables, and what the peers score on them. Peers' scores are kept between runs."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks import peers
from benchmarks.common import read_labelled

SUITES = ["corpus", "tabular", "shapes"]
ROWS = 2000
CACHE = Memory(Path(__file__).parents[1] / ".cache", verbose=0)


@dataclass(frozen=True)
class Labelled:
    """A table's cells as written, and its classes apart from them."""

    name: str
    suite: str
    family: str
    frame: pd.DataFrame
    truth: np.ndarray
    categorical: list[str] | None


def tables(data, suites):
    """The first rows of each table. One that the index gives no family is a family of its own."""
    index = data / "corpus" / "index.json"
    listed = json.loads(index.read_text()) if index.exists() else []
    families = {each["name"]: each["family"] for each in listed}
    return [
        Labelled(
            path.stem,
            suite,
            families.get(path.stem, path.stem),
            *read_labelled(data, f"{suite}/{path.name}", ROWS),
        )
        for suite in suites
        for path in sorted((data / suite).glob("*.csv"))
    ]


def peer_scores(table, seed):
    """Each peer's ARI. StepMix is slow and HDBSCAN has no seed, so they run with one."""
    given = table.frame, table.categorical, table.truth
    return _kmeans(*given, seed) | _stepmix(*given) | _hdbscan(*given)


@CACHE.cache
def _kmeans(frame, categorical, truth, seed):
    matrix = peers.encode(*peers.typed(frame, categorical))
    return {
        **{
            f"k-means, k to {most}": ari(truth, peers.kmeans_by_silhouette(matrix, most, seed, 3))
            for most in (10, 20)
        },
        "k-means, told k": ari(truth, peers.kmeans(matrix, truth.max() + 1, seed, starts=10)),
    }


@CACHE.cache
def _stepmix(frame, categorical, truth):
    k, tried = truth.max() + 1, range(2, 13)
    labels, bic = peers.stepmix(*peers.split(*peers.typed(frame, categorical)), {*tried, k})
    best = min((each for each in bic if each in tried), key=bic.get, default=None)
    return {
        name: ari(truth, labels[level]) if level in labels else np.nan
        for name, level in {"StepMix": best, "StepMix, told k": k}.items()
    }


@CACHE.cache
def _hdbscan(frame, categorical, truth):
    return {"HDBSCAN": ari(truth, peers.hdbscan(peers.encode(*peers.typed(frame, categorical))))}
