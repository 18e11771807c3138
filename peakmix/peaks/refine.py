"""Ways to polish a partition, and to tell how alike two partitions are."""

import numpy as np

from peakmix.peaks.tree import one_hot, sums_by
from peakmix.tables.typed import Floats, Indexes

_MIXTURE_DIMENSIONS = 8


def renumbered(labels: Indexes) -> Indexes:
    """With no number unused."""
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


def by_means(points: Floats, labels: Indexes, rounds: int = 12) -> Indexes:
    """Lloyd's iteration."""
    for _ in range(rounds):
        means = (sums_by(labels, points) / np.bincount(labels)[:, None]).astype(np.float32)
        moved = renumbered(((means**2).sum(axis=1) - 2 * points @ means.T).argmin(axis=1))
        if np.array_equal(moved, labels):
            break
        labels = moved
    return labels


def by_mixture(points: Floats, labels: Indexes, rounds: int = 8) -> Indexes:
    """EM for Gaussians on the leading components, each shrunk towards their common shape."""
    x = points[:, :_MIXTURE_DIMENSIONS].astype(np.float64)
    width = x.shape[1]
    squares = (x[:, :, None] * x[:, None]).reshape(len(x), -1)
    shares = one_hot(labels).astype(np.float64)
    for _ in range(rounds):
        sizes = shares.sum(axis=0) + 1e-6
        means = shares.T @ x / sizes[:, None]
        scatter = (shares.T @ squares).reshape(-1, width, width)
        scatter -= sizes[:, None, None] * means[:, :, None] * means[:, None]
        common = scatter.sum(axis=0) / len(x)
        floor = (0.05 * np.trace(common) / width + 1e-9) * np.eye(width)
        precision = np.linalg.inv(
            (scatter + width * common) / (sizes + width)[:, None, None] + floor
        )
        pull = (precision @ means[:, :, None])[:, :, 0]
        fit = x @ pull.T - 0.5 * squares @ precision.reshape(len(sizes), -1).T
        fit += np.log(sizes) + 0.5 * (np.linalg.slogdet(precision)[1] - (pull * means).sum(axis=1))
        shares = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -50))
        shares /= shares.sum(axis=1, keepdims=True)
    return renumbered(shares.argmax(axis=1))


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
