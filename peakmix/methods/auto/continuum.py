"""Rows that form one continuum have no borders to find. The best cut is then the most compact."""

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.methods.auto.marginals import FEW_VALUES, mostly_amounts
from peakmix.methods.auto.spaces import fit_inputs, linear_space
from peakmix.methods.auto.structure import Structure
from peakmix.methods.base import Sample
from peakmix.peaks.metric import squared_distances
from peakmix.peaks.partitions import Partitions
from peakmix.peaks.refine import means_of, renumbered
from peakmix.runtime.arrays import Floats, Indexes, Values

_LEAST_ROWS, _LEAST_ROWS_OF_AMOUNTS = 500, 1000  # among fewer, real groups too often pass
_MOST_NAMED = 1 / 3  # of the columns may be categories, which divide rows by themselves
_SHALLOW, _SHALLOW_IN_AMOUNTS = 0.15, 0.7
"""Two equal Gaussians leave such valleys at 2.7 and at 4.5 deviations apart. Amounts pile up at
their floor, and that alone carves a valley of middling depth."""
_SMOOTHING = 0.4  # of the clusters' own spread: more would fill a real valley
_FEW_ROWS = 2  # a valley between a handful of rows is chance
_COMPONENTS = 64  # all of a usual table, so that the cut is k-means on its own columns
_STARTS, _START_CLUSTERS = 10, 120  # fewer starts for a large k, where they differ little
_WEIGHED, _WEIGHED_ROWS = range(2, 9), 1000
"""A continuum's silhouette only falls with k, and is steady on so many rows."""


def is_continuum(sample: Sample, structure: Structure, points: Floats, labels: Indexes) -> bool:
    """Whether the rows are measures, and thin out between no cluster and its neighbour."""
    named = sample.categorical | (structure.distinct <= FEW_VALUES)
    if len(labels) < _LEAST_ROWS or named[structure.lead].mean() > _MOST_NAMED:
        return False
    piled = len(labels) >= _LEAST_ROWS_OF_AMOUNTS and _amounts(sample)
    return bool(valley_depths(points, labels).max() < (_SHALLOW_IN_AMOUNTS if piled else _SHALLOW))


def _amounts(sample: Sample) -> bool:
    return mostly_amounts(sample.rows.values[:, ~sample.categorical])


def valley_depths(points: Floats, labels: Indexes) -> Floats:
    """From 0 to 1: by how much the density falls on the way from each cluster to its nearest."""
    means = means_of(labels, points)
    apart = squared_distances(means, means) + np.diag(np.full(len(means), np.inf))
    way, depths = np.linspace(-0.25, 1.25, 31)[:, None], []
    for a, b in enumerate(apart.argmin(axis=1)):
        pair, step = (labels == a) | (labels == b), means[b] - means[a]
        along = (points[pair] - means[a]) @ step / (step @ step + 1e-12)
        spread = (along - (labels[pair] == b)).std() + 1e-3
        density = np.exp(-0.5 * ((along - way) / (_SMOOTHING * spread)) ** 2).sum(axis=1)
        rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
        depths.append(((rim - density) / (rim + _FEW_ROWS)).max())
    return np.array(depths)


def compact_space(sample: Sample) -> Embedding:
    """Every column, standardised. A table that is mostly of amounts is taken in logarithms."""
    each_alone = np.arange(len(sample.scalars))
    inputs = fit_inputs(sample, each_alone, "logs" if _amounts(sample) else "standard")
    x = inputs(sample.rows)
    return linear_space(inputs, x, np.ones(x.shape[1]), count=_COMPONENTS)


def compact_cut(
    points: Floats, k: int, weights: Values | None = None, most_starts: int = _STARTS
) -> Indexes:
    """k-means, into as many of the `k` clusters as there are distinct points."""
    from sklearn.cluster import KMeans  # half a second to import, and seldom needed

    distinct, index = np.unique(points.astype(np.float64).round(5), axis=0, return_inverse=True)
    counts = np.bincount(index, weights)
    starts = int(np.clip(_START_CLUSTERS // k, 1, most_starts))
    means = KMeans(min(k, len(distinct)), n_init=starts, random_state=0)
    return renumbered(means.fit(distinct, sample_weight=counts).labels_[index])


def compact_scores(points: Floats) -> dict[int, float]:
    """The silhouette of the compact cut at each small k."""
    few = points[:: -(-len(points) // _WEIGHED_ROWS)]
    cuts = Partitions(np.array([compact_cut(few, k, most_starts=2) for k in _WEIGHED]))
    return dict(zip(_WEIGHED, cuts.silhouettes(few, 500)[0].tolist(), strict=True))
