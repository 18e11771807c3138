"""Ways to polish a partition, and to tell how alike two partitions are."""

import numpy as np

from peakmix.peaks.tree import sums_by
from peakmix.runtime.arrays import Floats, Indexes


def renumbered(labels: Indexes) -> Indexes:
    """With no number unused."""
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


def nearest_mean(points: Floats, means: Floats) -> tuple[Indexes, Floats]:
    """Each point's nearest of a few means, and the squared distance to it."""
    means = means.astype(points.dtype)
    excess = (means**2).sum(axis=1)[:, None] - 2 * means @ points.T
    return excess.argmin(axis=0), excess.min(axis=0) + np.einsum("ij,ij->i", points, points)


def by_means(points: Floats, labels: Indexes, rounds: int = 12) -> Indexes:
    """Lloyd's iteration."""
    for _ in range(rounds):
        means = (sums_by(labels, points) / np.bincount(labels)[:, None]).astype(np.float32)
        moved = renumbered(((means**2).sum(axis=1) - 2 * points @ means.T).argmin(axis=1))
        if np.array_equal(moved, labels):
            break
        labels = moved
    return labels


def overlaps(a: Indexes, b: Indexes) -> Floats:
    shape = a.max() + 1, b.max() + 1
    return np.bincount(a * shape[1] + b, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def agreement(a: Indexes, b: Indexes) -> float:
    """The adjusted Rand index."""
    table = overlaps(a, b)
    both, in_a, in_b, pairs = (
        (counts * (counts - 1)).sum() for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    chance = in_a * in_b / pairs
    room = (in_a + in_b) / 2 - chance
    return float((both - chance) / room) if room > 0 else 1.0
