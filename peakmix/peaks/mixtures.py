"""Polish partitions by a few rounds of EM, under four notions of what a cluster looks like.

Each function takes many partitions of the same rows, so that one matrix product serves them all.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from peakmix.peaks.refine import renumbered
from peakmix.runtime.arrays import Floats, Indexes

_ROUNDS = 14  # the start is a cut of the density tree, which is seldom far off
_FREE_DIMENSIONS = 8  # a covariance for each cluster needs rows in the square of this
_VARIANCE_FLOOR = 0.05  # of a column's variance, so that no cluster collapses on one value
_PRIOR_ROWS = 5  # with the common variance, which steady that of a tiny cluster

_Fit = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From each cluster's mean terms and its size, to the weights of the terms in its log
likelihood, and a constant."""


class _Stack:
    """The clusters of all partitions in one list, in which each partition owns a stretch."""

    def __init__(self, starts: Sequence[Indexes]) -> None:
        counts = [int(labels.max()) + 1 for labels in starts]
        self._starts = starts
        self._spans = [slice(a, b) for a, b in pairwise(np.cumsum([0, *counts]))]
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self.owned = (np.arange(len(counts))[:, None] == self.owner).astype(np.float32)

    def pooled(self, of_clusters: Floats) -> Floats:
        """For each cluster, the sum over its partition."""
        return np.asarray((self.owned @ of_clusters)[self.owner])

    def iterate(self, terms: Floats, fit: _Fit, rounds: int, hard: bool = False) -> list[Indexes]:
        """Rows are shared out among clusters by likelihood or, if `hard`, go to the best."""
        if not self._starts:
            return []
        rows = np.arange(len(terms))
        terms = np.hstack([terms, np.ones((len(rows), 1))], dtype=np.float32)
        across = np.ascontiguousarray(terms.T)
        shares = np.zeros((len(self.owner), len(rows)), np.float32)
        parts = [shares[span] for span in self._spans]
        for part, labels in zip(parts, self._starts, strict=True):
            part[labels, rows] = 1
        for left in reversed(range(rounds)):
            sums = shares @ terms
            sizes = sums[:, -1:] + np.float32(1e-6)
            weights, base = fit(sums[:, :-1] / sizes, sizes)
            prior = np.where(sizes < 0.5, -1e30, 0) if hard else np.log(sizes)
            np.matmul(np.hstack([weights, base + prior], dtype=np.float32), across, out=shares)
            if left:
                _share_out(shares, parts, hard)
        return [renumbered(part.argmax(axis=0)) for part in parts]


def _share_out(scores: Floats, parts: list[Floats], hard: bool) -> None:
    """In place. The `parts` are views of the `scores`, one for each partition."""
    for part in parts:
        if hard:
            np.copyto(part, part == part.max(axis=0))
        else:
            part -= part.max(axis=0)
    if not hard:
        np.exp(scores.clip(-40, 0, out=scores), out=scores)  # spares exp its slow subnormals
        for part in parts:
            part *= 1 / part.sum(axis=0)


def by_means(points: Floats, starts: Sequence[Indexes], rounds: int = 12) -> list[Indexes]:
    """k-means. A cluster that it leaves empty is dropped."""

    def fit(means: Floats, _: Floats) -> tuple[Floats, Floats]:
        return means, -0.5 * (means**2).sum(axis=1, keepdims=True)

    return _Stack(starts).iterate(points - points.mean(axis=0), fit, rounds, hard=True)


def by_shared_shape(points: Floats, starts: Sequence[Indexes]) -> list[Indexes]:
    """Gaussians with one covariance, which find groups that lie along a thin direction."""
    x, stack = points - points.mean(axis=0), _Stack(starts)
    total = (x.T @ x).astype(np.float64) / len(x)
    total += (1e-3 * np.trace(total) / len(total) + 1e-12) * np.eye(len(total))

    def fit(means: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        within = total - (stack.owned[:, None] * (means * sizes).T) @ means / len(x)
        pull = (np.linalg.inv(within)[stack.owner] @ means[:, :, None])[:, :, 0]
        return pull, -0.5 * (pull * means).sum(axis=1, keepdims=True)

    return stack.iterate(x, fit, _ROUNDS)


def by_own_shapes(points: Floats, starts: Sequence[Indexes], rounds: int = 8) -> list[Indexes]:
    """Gaussians on the leading components, each shrunk towards their common shape."""
    x, stack = points[:, :_FREE_DIMENSIONS].astype(np.float32), _Stack(starts)
    width = x.shape[1]
    a, b = np.triu_indices(width)
    product = np.empty((width, width), np.intp)
    product[a, b] = product[b, a] = np.arange(len(a))

    def fit(moments: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        means = moments[:, :width].astype(np.float64)
        scatter = sizes * (moments[:, width:] - means[:, a] * means[:, b])
        common = stack.pooled(scatter) / len(x)
        spread = np.abs(common[:, a == b].mean(axis=1, keepdims=True))
        floor = (_VARIANCE_FLOOR * spread + 1e-5) * (a == b)
        covariance = (scatter + width * common) / (sizes + width) + floor
        precision = np.linalg.inv(covariance[:, product])
        pull = (precision @ means[:, :, None])[:, :, 0]
        base = 0.5 * (np.linalg.slogdet(precision)[1] - (pull * means).sum(axis=1))
        return np.hstack([pull, precision[:, a, b] * np.where(a == b, -0.5, -1)]), base[:, None]

    return stack.iterate(np.hstack([x, x[:, a] * x[:, b]]), fit, rounds)


def by_latent_classes(terms: Floats, numbers: int, starts: Sequence[Indexes]) -> list[Indexes]:
    """Columns that are independent within a cluster.

    `terms` holds that many standardised `numbers`, their squares, and then one-hot levels.
    """
    overall, stack = terms[:, 2 * numbers :].mean(axis=0), _Stack(starts)

    def fit(moments: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        means, squares, levels = np.split(moments, [numbers, 2 * numbers], axis=1)
        scatter = np.maximum(squares - means**2, 0) * sizes
        common = stack.pooled(scatter) / len(terms)
        variance = (scatter + _PRIOR_ROWS * common) / (sizes + _PRIOR_ROWS) + _VARIANCE_FLOOR
        odds = np.log((levels * sizes + 2 * overall) / (sizes + 2) + 1e-3)
        base = (means**2 / variance + np.log(variance)).sum(axis=1, keepdims=True)
        return np.hstack([means / variance, -0.5 / variance, odds]), -base / 2

    return stack.iterate(terms, fit, _ROUNDS)
