"""The means of a partition, and how alike two partitions are."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import vq

from peakmix.runtime.arrays import Floats, Indexes


def renumbered(labels: Indexes) -> Indexes:
    """With no number unused."""
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


def sums_by(labels: Indexes, points: Floats) -> NDArray[np.float64]:
    """Of each cluster's points."""
    return np.asarray(one_hot(labels).T @ points, np.float64)


def one_hot(labels: Indexes) -> NDArray[np.float32]:
    """A column for each cluster."""
    members = np.zeros((len(labels), labels.max() + 1), np.float32)
    members[np.arange(len(labels)), labels] = 1
    return members


def means_of(labels: Indexes, points: Floats) -> Floats:
    """Of each cluster."""
    return np.asarray(sums_by(labels, points) / np.bincount(labels)[:, None])


def nearest_mean(points: Floats, means: Floats) -> tuple[Indexes, Floats]:
    """Each point's nearest of a few means, and the squared distance to it."""
    nearest, distance = vq(points, means.astype(points.dtype), check_finite=False)
    return nearest.astype(np.intp), distance**2


def overlaps(a: Indexes, b: Indexes) -> Floats:
    """How many points each cluster of `a` shares with each of `b`."""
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
