"""Which partition to publish of many dimensions, where a merge made early is often regretted."""

import warnings

import numpy as np

from peakmix.peaks.levels import (
    MOST_FOUND,
    Choice,
    cohesion,
    evenness,
    most_agreed,
    plain_level,
    survey_levels,
    tree_for,
    with_k,
)
from peakmix.peaks.refine import by_means, means_of, renumbered
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Indexes

_LADDER = *range(2, 15), 16, 18, 20, 23, 26, 30, 35, 40, 48, 56, MOST_FOUND
"""Among many clusters, one more or less changes little."""
_LEAST_ROWS = 5  # in the average cluster
_STARTS = 10  # each groups the basins, and not the rows, so they cost little
_THRIFT = 0.2  # the power of k that a level must make up for: topics have subtopics without end


def choose_regrouped(space: Space, k: int | None, finer_than: int = 0) -> Choice:
    """Each level of the density tree competes with the best grouping of its basins at that size.

    A search for a level `finer_than` another has no leaning towards few clusters.
    """
    tree = tree_for(space, k)
    if len(tree.groups) == 1 or k == 1:
        return Choice(np.zeros(len(space), np.intp), {})
    silhouettes, k = Silhouettes(space, tree.basins), k and min(k, len(tree.groups))
    rough, clear = survey_levels(tree, silhouettes, MOST_FOUND)
    best = max(rough, key=rough.__getitem__)
    fitting = (each for each in _LADDER if each in rough and each * _LEAST_ROWS <= len(space))
    levels = sorted(each for each in {*fitting, best} if each > finer_than) or [best]
    plain = 0 if k or finer_than else plain_level(tree, silhouettes, clear, best)
    levels = [k or plain] if k or plain else levels
    cells = by_means(space.points, tree.basins, rounds=2)
    found = [by_means(space.points, tree.labels(level)) for level in levels]
    found = with_k(found + [_regrouped(space.points, cells, level) for level in levels], tree, k)
    thrift = 0 if finer_than else _THRIFT
    merit = [_merit(silhouettes(each)[0], each, tree.neighbors, thrift) for each in found]
    scores = {
        int(each.max()) + 1: own
        for own, each in sorted(zip(merit, found, strict=True), key=lambda pair: pair[0])
    }
    return Choice(most_agreed(found, merit, silhouettes), rough if plain else scores, bool(plain))


def _regrouped(points: Floats, cells: Indexes, k: int) -> Indexes:
    """k-means on the basins, and from there on the rows."""
    from sklearn.cluster import KMeans  # slow to import, and a plain table does without it

    model = KMeans(min(k, cells.max() + 1), n_init=_STARTS, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # of basins that coincide
        groups = model.fit_predict(means_of(cells, points), sample_weight=np.bincount(cells))
    return by_means(points, renumbered(groups[cells]))


def _merit(silhouette: float, labels: Indexes, neighbors: Indexes, thrift: float) -> float:
    """Silhouettes say less in many dimensions, so neighbours count for more than in a table."""
    modularity, held = cohesion(labels, neighbors)
    shape = max(silhouette, 1e-6) * evenness(labels)
    return float(shape**0.5 * modularity * held**2 / (labels.max() + 1) ** thrift)
