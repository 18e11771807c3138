"""Place centres so that the nearest one gives back a partition of any shape."""

import numpy as np

from peakmix.peaks.centers import Centers
from peakmix.peaks.metric import squared_distances
from peakmix.peaks.refine import means_of, nearest_mean, renumbered
from peakmix.runtime.arrays import Floats, Indexes

_KEPT = 0.99  # the last hundredth lies on the borders, where the labels are chance
SLIGHT = 0.002
"""A share of the points that is not worth a change of space."""
_ROUNDS = 8  # each may double the centres
_SAME_PLACE = 1e-5  # in a space of unit spread, ten times what float32 rounding leaves
_FLOOR = 0.01  # of the mean variance, so that a direction with no spread is not stretched for ever


def straightened(points: Floats, labels: Indexes) -> Floats | None:
    """A linear map that makes the clusters round, if their means then give more of them back."""
    means = means_of(labels, points)
    variance, axes = np.linalg.eigh(np.atleast_2d(np.cov((points - means[labels]).T, bias=True)))
    turn = axes / np.sqrt(variance.clip(0) + _FLOOR * points.var(axis=0).mean() + 1e-12)
    turn /= np.sqrt((points @ turn).var(axis=0).sum()) or 1
    gain = kept_by_means(points @ turn, labels) - kept_by_means(points, labels)
    return np.asarray(turn, np.float32) if gain > SLIGHT else None


def kept_by_means(points: Floats, labels: Indexes) -> float:
    """The share of the points that lie nearest to their own cluster's mean."""
    means = means_of(labels, points)
    return float((nearest_mean(points, means)[0] == labels).mean())


def place_centers(points: Floats, labels: Indexes, basins: Indexes) -> Centers:
    """Start from each cluster's mean. While points stray, give those of each basin a centre."""
    cells, sizes = labels, np.bincount(labels)
    for attempt in range(_ROUNDS):
        _, firsts, cells, counts = np.unique_all(cells)
        means, owners = means_of(cells, points), labels[firsts]
        strays = Centers.of(means, owners, []).nearest(points).cluster != labels
        if (np.bincount(labels, strays) <= (1 - _KEPT) * sizes).all():
            break
        # Each stray that is given a centre of its own costs the border some of its smoothness.
        if (
            attempt
            and strays.mean() <= 1 - _KEPT
            and (np.bincount(labels, strays) < sizes / 4).all()
        ):
            break
        cells = cells * 2 + strays if attempt else labels * (basins.max() + 1) + basins
    return _distinct(means, owners, counts)


def _distinct(means: Floats, owners: Indexes, counts: Indexes) -> Centers:
    """Of centres in one place, that of the most points. Rounding would choose among them."""
    order = np.argsort(-counts, kind="stable")
    precise = means[order].astype(np.float64)
    hidden = np.tril(squared_distances(precise, precise) < _SAME_PLACE**2, -1).any(axis=1)
    kept = np.sort(order[~hidden])
    return Centers.of(means[kept], renumbered(owners[kept]), [])
