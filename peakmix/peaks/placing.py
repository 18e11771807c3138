"""Place centres so that the nearest one gives back a partition of any shape."""

import numpy as np

from peakmix.peaks.centers import Centers
from peakmix.peaks.tree import sums_by
from peakmix.tables.typed import Floats, Indexes

_KEPT = 0.99
_ROUNDS = 8


def place_centers(points: Floats, labels: Indexes, basins: Indexes) -> Centers:
    """Start from each cluster's mean. While points stray, give those of each basin a centre."""
    cells, sizes = labels, np.bincount(labels)
    for attempt in range(_ROUNDS):
        firsts, cells = np.unique(cells, return_index=True, return_inverse=True)[1:]
        means = sums_by(cells, points) / np.bincount(cells)[:, None]
        centers = Centers.of(means, labels[firsts], [])
        strays = centers.nearest(points).cluster != labels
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
    return centers
