"""How often a row stays with its cluster in a refit, beside the `probability` that it was given.

A refit has another seed, 80% of the rows and the same k; clusters are then paired one to one. Each
table is scored by weights that were fitted without its family. The weights for all tables, which
`peakmix.scoring.probability` holds, are printed last. The fits are kept between runs.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment, minimize

from benchmarks.chooser import fold_of
from benchmarks.common import arguments, show
from benchmarks.suites import CACHE, SUITES, tables
from peakmix.errors import PeakmixError
from peakmix.fitting.fit import fit, recut
from peakmix.loaded import LoadedModel
from peakmix.options import Options
from peakmix.peaks.refine import overlaps
from peakmix.runtime.context import Context
from peakmix.scoring.probability import chance, circumstances, lead_of

_REFITS, _ROWS_KEPT, _SHRINK = 2, 300, 1e-4


def models(frame, seed, counts):
    """One fit, cut to each of the `counts`; None is the k that it finds."""
    with tempfile.TemporaryDirectory() as folder:
        found = fit(frame, Options(seed=seed), Path(folder), Context()).model
        return [
            recut(found, Options(k=k), Path(folder), Context()).model if k else found
            for k in counts
        ]


@CACHE.cache
def stays(frame):
    """For some rows: their cluster's circumstances, their lead, and how often they stayed."""
    try:
        own = [each for each in models(frame, 0, [None, 3 + frame.size % 6]) if each.clusters.k > 1]
        refits = [
            models(frame.sample(frac=0.8, random_state=seed), seed, [m.clusters.k for m in own])
            for seed in range(1, _REFITS + 1)
        ]
    except PeakmixError:  # too few kinds of row for this k
        return np.zeros((0, 0))
    parts = []
    for model, *others in zip(own, *refits, strict=True):
        answers = [pd.DataFrame(LoadedModel(each).assign(frame)) for each in (model, *others)]
        scored = np.all([each.cluster.notna() for each in answers], axis=0)
        before, *after = (each.cluster[scored].to_numpy(int) for each in answers)
        lead = lead_of(*(answers[0][name][scored].to_numpy() for name in ("distance", "margin")))
        known = circumstances(model.clusters, model.score.embedding.layout)[before]
        rows = np.column_stack([known, lead, np.mean([stayed(before, a) for a in after], axis=0)])
        parts.append(rows[np.random.default_rng(0).integers(len(rows), size=_ROWS_KEPT)])
    return np.vstack(parts)


def stayed(before, after):
    heirs = dict(zip(*linear_sum_assignment(overlaps(before, after), maximize=True), strict=True))
    return np.array([heirs.get(each) for each in before]) == after


def given_by(weights, rows):
    return chance(rows[:, :-2] @ weights.reshape(-1, 3), rows[:, -2])


def fitted(rows):
    def loss(weights):
        given, kept = given_by(weights, rows).clip(1e-9, 1 - 1e-9), rows[:, -1]
        errors = -kept * np.log(given) - (1 - kept) * np.log1p(-given)
        return errors.mean() + _SHRINK * weights[3:] @ weights[3:]

    start = np.pad([2.0, 0, 2], (0, 3 * (rows.shape[1] - 3)))
    return minimize(loss, start, method="L-BFGS-B").x


def main():
    chosen = tables(arguments(__doc__).data, SUITES)
    found = Parallel(-1)(delayed(stays)(each.frame) for each in chosen)
    folds = np.repeat([fold_of(each.family) for each in chosen], list(map(len, found)))
    rows = np.vstack([each for each in found if len(each)])
    given, kept = np.empty(len(rows)), rows[:, -1]
    for fold in set(folds):
        given[folds == fold] = given_by(fitted(rows[folds != fold]), rows[folds == fold])
    bands = pd.cut(given, [0, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 1])
    show(
        ["Given", "share of rows", "mean given", "stayed"],
        (
            [band, len(part) / len(rows), *part.mean()]
            for band, part in pd.DataFrame({"a": given, "b": kept}).groupby(bands, observed=True)
        ),
    )
    print(fitted(rows).reshape(-1, 3).round(2).tolist())


if __name__ == "__main__":
    main()
