"""How far the clusters can be trusted."""

from dataclasses import dataclass

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.methods.base import Cut, Sample
from peakmix.peaks.mixtures import by_means
from peakmix.peaks.refine import overlaps, renumbered
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from peakmix.peaks.tree import grow_tree
from peakmix.results.clusters import Quality
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.tables.sample import stratified

_DRAWS, _DRAW_ROWS, _MOST_ROWS = 4, 600, 2500
"""Bounds on the work, so that judging takes a small part of a fit."""
_CLEAR_SILHOUETTE, _CLEAR_STABILITY = 0.4, 0.93
"""At 0.35 and 0.9, another seed disagreed with one `clear` result in eight."""
_CLEAR_SHAPES = 0.8  # no seed moves these, and a subsample thins the links that hold them together


@dataclass(frozen=True)
class Assessment:
    """The quality of the whole, and of each cluster."""

    quality: Quality
    silhouettes: Floats
    stabilities: Floats


def assess(cut: Cut, sample: Sample, space: Space, labels: Indexes) -> Assessment:
    """Judge the `labels` of the sample, whose points in the cut's embedding are `space`."""
    layout = cut.embedding.layout
    k = labels.max() + 1
    if k == 1:
        return Assessment(
            Quality(silhouette=0, stability=1, verdict="none"), np.zeros(1), np.ones(1)
        )
    rows = stratified(labels, _MOST_ROWS, least=20)
    silhouettes = Silhouettes(space.take(rows), labels[rows], probes=500)(labels[rows])[1]
    stabilities = _stabilities(cut.embedding, sample, space, labels)
    ordinary = labels[sample.remote_group() < 0]
    if cut.rivals:
        held = np.mean([_jaccard(ordinary[r >= 0], r[r >= 0], k) for r in cut.rivals], axis=0)
        stabilities = np.minimum(stabilities, np.where(held > 0, held, 1))
    silhouette, stability = (
        np.average(each, weights=np.bincount(labels)) for each in (silhouettes, stabilities)
    )
    clear = stability >= _CLEAR_STABILITY and silhouette >= _CLEAR_SILHOUETTE
    if layout == "shapes":  # a curved cluster can be distinct and still have a low silhouette
        clear = stability >= _CLEAR_SHAPES
    quality = Quality(
        silhouette=round(silhouette, 4),
        stability=round(stability, 4),
        verdict="none"
        if layout == "none"
        else "clear"
        if clear and layout != "continuum"
        else "weak",
    )
    return Assessment(quality, silhouettes.round(4), stabilities.round(4))


def _stabilities(embedding: Embedding, sample: Sample, space: Space, labels: Indexes) -> Floats:
    """Cluster subsamples anew, each as seen by other networks that were trained apart."""
    k, random = labels.max() + 1, np.random.default_rng(0)
    shapes = embedding.layout == "shapes"
    size = min(max(_DRAW_ROWS * (1 + shapes), 20 * k), int(0.8 * len(labels)))
    total = np.zeros(k)
    for draw in range(_DRAWS):
        rows = stratified(labels, size, least=4, random=random)
        points = embedding.by_half(sample.rows.take(rows), draw)
        tree = grow_tree(Space(points, space.splits, space.device), max(40, 2 * k), by_links=shapes)
        found = tree.labels(min(k, len(tree.groups)))
        found = renumbered(found if shapes or space.splits else by_means(points, [found])[0])
        total += _jaccard(labels[rows], found, k)
    return total / _DRAWS


def _jaccard(labels: Indexes, other: Indexes, k: int) -> Floats:
    """Each of the `k` clusters' best overlap with a cluster of `other` (Hennig 2007)."""
    both = overlaps(labels, other.astype(np.intp))
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return np.pad((both / np.maximum(either, 1)).max(axis=1), (0, k - len(both)))
