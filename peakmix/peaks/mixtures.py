"""Polish a partition by a few rounds of EM, under three notions of what a cluster looks like."""

from collections.abc import Callable

import numpy as np

from peakmix.peaks.refine import one_hot, renumbered
from peakmix.runtime.arrays import Floats, Indexes

_ROUNDS = 14  # the start is a cut of the density tree, which is seldom far off
_FREE_DIMENSIONS = 8  # a covariance for each cluster needs rows in the square of this
_VARIANCE_FLOOR = 0.05  # of a column's variance, so that no cluster collapses on one value
_PRIOR_ROWS = 5  # with the common variance, which steady that of a tiny cluster


def _iterate(labels: Indexes, fit: Callable[[Floats, Floats], Floats], rounds: int) -> Indexes:
    """`fit` turns each cluster's shares of the rows, and its size, into log likelihoods."""
    shares = np.ascontiguousarray(one_hot(labels).T)
    for _ in range(rounds):
        sizes = shares.sum(axis=1, keepdims=True) + np.float32(1e-6)
        shares = fit(shares, sizes) + np.log(sizes)
        shares -= shares.max(axis=0)
        np.exp(np.maximum(shares, -40, out=shares), out=shares)  # spares exp its slow subnormals
        shares /= shares.sum(axis=0)
    return renumbered(shares.argmax(axis=0))


def by_shared_shape(points: Floats, labels: Indexes) -> Indexes:
    """Gaussians with one covariance, which find groups that lie along a thin direction."""
    x = points - points.mean(axis=0)
    total = (x.T @ x).astype(np.float64) / len(x)
    total += (1e-3 * np.trace(total) / len(total) + 1e-12) * np.eye(len(total))

    def fit(shares: Floats, sizes: Floats) -> Floats:
        means = shares @ x / sizes
        within = total - (means * sizes).T @ means / len(x)
        pull = np.linalg.solve(within, means.T).T.astype(np.float32)
        return np.asarray(pull @ x.T - 0.5 * (pull * means).sum(axis=1, keepdims=True))

    return _iterate(labels, fit, _ROUNDS)


def by_own_shapes(points: Floats, labels: Indexes, rounds: int = 8) -> Indexes:
    """Gaussians on the leading components, each shrunk towards their common shape."""
    x = points[:, :_FREE_DIMENSIONS].astype(np.float32)
    width = x.shape[1]
    terms = np.hstack([x, (x[:, :, None] * x[:, None]).reshape(len(x), -1)])

    def fit(shares: Floats, sizes: Floats) -> Floats:
        moments = (shares @ terms).astype(np.float64)
        means = moments[:, :width] / sizes
        scatter = moments[:, width:].reshape(-1, width, width)
        scatter -= sizes[:, :, None] * means[:, :, None] * means[:, None]
        common = scatter.sum(axis=0) / len(x)
        floor = (_VARIANCE_FLOOR * abs(np.trace(common)) / width + 1e-5) * np.eye(width)
        precision = np.linalg.inv((scatter + width * common) / (sizes + width)[:, :, None] + floor)
        pull = (precision @ means[:, :, None])[:, :, 0]
        base = 0.5 * (np.linalg.slogdet(precision)[1] - (pull * means).sum(axis=1))
        weights = np.hstack([pull, -0.5 * precision.reshape(len(sizes), -1)])
        return np.asarray(weights.astype(np.float32) @ terms.T + base[:, None].astype(np.float32))

    return _iterate(labels, fit, rounds)


def by_latent_classes(terms: Floats, numbers: int, labels: Indexes) -> Indexes:
    """Columns that are independent within a cluster.

    `terms` holds that many standardised `numbers`, their squares, and then one-hot levels.
    """
    overall = terms[:, 2 * numbers :].mean(axis=0)

    def fit(shares: Floats, sizes: Floats) -> Floats:
        means, squares, levels = np.split(shares @ terms / sizes, [numbers, 2 * numbers], axis=1)
        scatter = np.maximum(squares - means**2, 0) * sizes
        common = scatter.sum(axis=0) / len(terms)
        variance = (scatter + _PRIOR_ROWS * common) / (sizes + _PRIOR_ROWS) + _VARIANCE_FLOOR
        odds = np.log((levels * sizes + 2 * overall) / (sizes + 2) + 1e-3)
        base = (means**2 / variance + np.log(variance)).sum(axis=1, keepdims=True)
        return np.asarray(np.hstack([means / variance, -0.5 / variance, odds]) @ terms.T - base / 2)

    return _iterate(labels, fit, _ROUNDS)
