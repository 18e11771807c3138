"""How far the clusters can be trusted."""

from dataclasses import dataclass

import numpy as np

from peakmix.encoders.embedding import Layout
from peakmix.peaks.refine import by_means, overlaps, renumbered
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from peakmix.peaks.tree import grow_tree
from peakmix.results import Quality
from peakmix.tables.typed import Floats, Indexes

_DRAWS, _DRAW_ROWS, _MOST_ROWS = 4, 600, 2500
_CLEAR_SILHOUETTE, _CLEAR_STABILITY = 0.35, 0.8


@dataclass(frozen=True)
class Assessment:
    quality: Quality
    silhouettes: Floats
    stabilities: Floats


def assess(space: Space, labels: Indexes, layout: Layout) -> Assessment:
    k = labels.max() + 1
    if k == 1:
        return Assessment(
            Quality(silhouette=0, stability=1, verdict="none"), np.zeros(1), np.ones(1)
        )
    rows = stratified(labels, _MOST_ROWS, least=20)
    silhouettes = Silhouettes(space.take(rows), labels[rows], probes=500)(labels[rows])[1]
    stabilities = _stabilities(space, labels, layout)
    silhouette, stability = (
        np.average(each, weights=np.bincount(labels)) for each in (silhouettes, stabilities)
    )
    # A curved cluster can be perfectly distinct and still have a low silhouette.
    clear = stability >= _CLEAR_STABILITY and (
        silhouette >= _CLEAR_SILHOUETTE or layout == "shapes"
    )
    quality = Quality(
        silhouette=round(silhouette, 4),
        stability=round(stability, 4),
        verdict="none" if layout == "none" else "clear" if clear else "weak",
    )
    return Assessment(quality, silhouettes.round(4), stabilities.round(4))


def stratified(
    labels: Indexes, size: int, least: int, random: np.random.Generator | None = None
) -> Indexes:
    """About `size` positions, from each cluster by its size but no fewer than `least`."""
    picks = []
    for cluster in range(labels.max() + 1):
        rows = np.flatnonzero(labels == cluster)
        rows = rows if random is None else random.permutation(rows)
        picks.append(rows[: max(least, round(len(rows) * size / len(labels)))])
    return np.sort(np.concatenate(picks))


def _stabilities(space: Space, labels: Indexes, layout: Layout) -> Floats:
    """Cluster subsamples anew, and take each cluster's best Jaccard overlap (Hennig 2007)."""
    k, random = labels.max() + 1, np.random.default_rng(0)
    shapes = layout == "shapes"
    size = min(max(_DRAW_ROWS * (1 + shapes), 20 * k), int(0.8 * len(labels)))
    total = np.zeros(k)
    for _ in range(_DRAWS):
        rows = stratified(labels, size, least=4, random=random)
        part = space.take(rows)
        tree = grow_tree(part, max(40, 2 * k), by_links=shapes)
        found = tree.labels(min(k, len(tree.groups)))
        found = renumbered(found if shapes or space.splits else by_means(part.points, found))
        both = overlaps(labels[rows], found)
        total += (both / (both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both)).max(axis=1)
    return total / _DRAWS
