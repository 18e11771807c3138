"""The bounds past which a row is unlike the training rows."""

from collections.abc import Sequence

import numpy as np

from peakmix.columns.base.scalar import Scalar
from peakmix.formats.cells import Cells
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.tables.spool import Spool

_SLACK = 0.5  # a long tail seldom gets so far in new rows, and a slip of the unit does


def distance_bounds(labels: Indexes, distances: Floats) -> tuple[Floats, Floats]:
    """Each cluster's percentiles, and the distance that about 1% of fresh members would pass."""
    groups = [distances[labels == cluster] for cluster in range(labels.max() + 1)]
    percentiles = np.array([np.percentile(group, np.arange(101)) for group in groups])
    reach = np.array([np.quantile(group, 0.992, method="weibull") for group in groups])
    # The furthest of n members is passed by 1 in n + 1, so a small cluster needs more room.
    reach *= np.maximum(125 / np.bincount(labels), 1) ** 0.2
    return percentiles, reach * 1.001 + max(1e-4, 0.01 * float(distances.mean()))


def value_bounds(blocks: Spool, scalars: Sequence[Scalar]) -> tuple[Values, Values]:
    """The range of each scalar column, widened by half of itself. Categories have none."""
    low, high = np.full((2, len(scalars)), np.nan)
    for block in blocks:
        for at, column in enumerate(scalars):
            if column.continuous:
                values = Cells.of(block[column.name]).values.to_numpy()
                low[at] = np.fmin.reduce(values, initial=low[at])
                high[at] = np.fmax.reduce(values, initial=high[at])
    slack = _SLACK * (high - low)
    return np.nan_to_num(low - slack, nan=-np.inf), np.nan_to_num(high + slack, nan=np.inf)
