"""Which partition to publish of many dimensions, where a merge made early is often regretted."""

import warnings
from collections.abc import Iterator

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
from peakmix.peaks.mixtures import by_means
from peakmix.peaks.refine import means_of, renumbered
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Indexes

_LADDER = *range(2, 15), 16, 18, 20, 23, 26, 30, 35, 40, 48, 56, MOST_FOUND
"""Among many clusters, one more or less changes little."""
_LEAST_ROWS = 5  # in the average cluster
_LEAST_NEIGHBORS = 8  # with fewer, any clump of a small table looks closed
_STARTS = 10  # as k-means is usually run
_THRIFT = 0.2  # the power of k that a level must make up for: topics have subtopics without end


def choose_regrouped(space: Space, k: int | None, within: int = 0) -> Choice:
    """Each level of the density tree competes with the best grouping of its basins at that size.

    `within` so many broad groups, only levels of at least twice as many clusters do.
    """
    tree = tree_for(space, k, least_neighbors=_LEAST_NEIGHBORS)
    if len(tree.groups) == 1 or k == 1:
        return Choice(np.zeros(len(space), np.intp), {})
    silhouettes, k = Silhouettes(space, tree.basins), k and min(k, len(tree.groups))
    rough, clear = survey_levels(tree, silhouettes, MOST_FOUND)
    best = max(rough, key=rough.__getitem__)
    fitting = (each for each in _LADDER if each in rough and each * _LEAST_ROWS <= len(space))
    levels = sorted(each for each in {*fitting, best} if each >= 2 * within) or [best]
    plain = 0 if k or within else plain_level(tree, silhouettes, clear, best)
    levels = [k or plain] if k or plain else levels
    (cells,) = by_means(space.points, [tree.basins], rounds=2)
    starts = [*map(tree.labels, levels), *_regrouped(space.points, cells, levels)]
    found = with_k(by_means(space.points, starts), tree, k)
    pairs = zip(found, silhouettes.of_each(found), strict=True)
    merit = [_merit(each, silhouette, tree.neighbors, within) for each, silhouette in pairs]
    scores = {
        int(each.max()) + 1: own
        for own, each in sorted(zip(merit, found, strict=True), key=lambda pair: pair[0])
    }
    return Choice(most_agreed(found, merit, silhouettes), rough if plain else scores, bool(plain))


def _regrouped(points: Floats, cells: Indexes, levels: list[int]) -> Iterator[Indexes]:
    """k-means on the basins, at each level."""
    from sklearn.cluster import KMeans  # slow to import, and a plain table does without it

    means, sizes = means_of(cells, points), np.bincount(cells)
    for k in levels:
        model = KMeans(min(k, len(sizes)), n_init=_STARTS, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # of basins that coincide
            groups = model.fit_predict(means, sample_weight=sizes)
        yield renumbered(groups[cells])


def _merit(labels: Indexes, silhouette: float, neighbors: Indexes, within: int) -> float:
    """Silhouettes say less in many dimensions, so neighbours count for more than in a table.

    They alone judge a level `within` broad groups, against the chance that such a group leaves.
    """
    modularity, held = cohesion(labels, neighbors)
    if within:
        chance = 1 / evenness(labels) / (labels.max() + 1)
        return max(float(modularity - (within - 1) * chance), 1e-6)
    shape = max(silhouette, 1e-6) * evenness(labels)
    return float(shape**0.5 * modularity * held**2 / (labels.max() + 1) ** _THRIFT)
