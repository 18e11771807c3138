"""Groups of a refit that lie where the earlier model had none: new ones, or ones that moved."""

import numpy as np
import scipy  # its parts load on first use
from scipy.spatial.distance import cdist

from peakmix.columns.base.scalar import Scalar
from peakmix.fitting.sizing import labelled
from peakmix.fitting.succession import carried_values
from peakmix.fitting.trained import Trained
from peakmix.methods.auto.continuum import valley_depths
from peakmix.methods.base import Sample
from peakmix.methods.registry import method_of
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.runtime.arrays import Floats, Indexes, Mask, Values

_LEAST_ROWS = 10  # fewer are outliers, and no segment
_APART = 0.7  # the depth of a valley that a long tail, or a pile of amounts, does not leave
_MOVED = 0.7  # of the way to the nearest other cluster; further off, it is another group


def find_arrivals(trained: Trained, options: Options, earlier_k: int, strange: Mask) -> Indexes:
    """Each sampled row's arrival, or -1: a fresh cluster of mostly `strange` rows, well apart."""
    arrivals, sample = np.full(len(strange), -1), trained.sample
    for k in (None, earlier_k + 1, earlier_k + 3):
        if strange[arrivals < 0].sum() < _LEAST_ROWS or (k or 0) > trained.workset.distinct:
            break
        points, labels, _ = labelled(method_of(options).cut(trained.survey, sample, k, 0), sample)
        for place, depth in enumerate(valley_depths(points, labels) if labels.any() else ()):
            own = labels == place
            free = own & (arrivals < 0)
            if depth >= _APART and strange[free].sum() >= max(_LEAST_ROWS, own.sum() / 2):
                arrivals[free] = arrivals.max() + 1
    return arrivals


def with_origins(arrivals: Indexes, earlier: Model, alive: Indexes, sample: Sample) -> Indexes:
    """The same rows by the place of the emptied cluster that they came from, or by a new place."""
    count, k = arrivals.max() + 1, earlier.clusters.k
    places, emptied = k + np.arange(count), np.setdiff1d(np.arange(k), alive)
    if count and len(emptied) and sample.scalars:
        old, new = _typical_points(arrivals, earlier, sample)
        if not len(alive) and count == k > 1:  # all have moved, so only their pattern can tell
            old, new = (
                (each - each.mean(axis=0)) / each.std(axis=0).clip(0.5) for each in (old, new)
            )
        gaps = (cdist(old, old) + np.diag(np.full(k, np.inf))).min(axis=1)
        ways = cdist(old[emptied], new)
        near = ways < _MOVED * gaps[emptied, None]
        pairs = scipy.optimize.linear_sum_assignment(np.where(near, ways, 1e9))
        for a, b in zip(*pairs, strict=True):
            places[b] = emptied[a] if near[a, b] else places[b]
    return np.asarray(np.r_[places, -1][arrivals])


def _typical_points(arrivals: Indexes, earlier: Model, sample: Sample) -> list[Floats]:
    """Of the earlier clusters and of the arrivals, in every column, whatever an embedding heeds."""
    old, parts = carried_values(sample.scalars, earlier.typical, earlier.scalars), []
    for column, values, before in zip(sample.scalars, sample.rows.values.T, old.T, strict=True):
        now = [_typical(column, values[arrivals == at]) for at in range(arrivals.max() + 1)]
        points = column.points(np.r_[before, now])
        if not np.isnan(points).any():
            parts.append(points / (np.sqrt(np.nanvar(column.points(values), axis=0).sum()) or 1))
    return np.split(np.hstack([np.zeros((len(old) + arrivals.max() + 1, 1)), *parts]), [len(old)])


def _typical(column: Scalar, values: Values) -> float:
    if not len(known := values[~np.isnan(values)]):
        return np.nan
    distinct, counts = np.unique(known, return_counts=True)
    return float(np.median(known) if column.ordered else distinct[counts.argmax()])
