"""A two-dimensional map of a sample. It takes seconds, so it is laid out only when asked for."""

from collections.abc import Sequence

import numpy as np

from peakmix.model.takeaway import MapPoints
from peakmix.peaks.metric import squared_distances
from peakmix.results.plots import Map, MapPoint
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.tables.sample import stratified

_POINTS = 1500  # as many as a plot can show apart


def map_points(
    points: Floats, splits: Sequence[int], rows: Indexes, labels: Indexes, ids: Indexes
) -> MapPoints:
    """Some of each cluster."""
    shown = stratified(labels, _POINTS, least=3)
    return MapPoints(
        points=points[shown], rows=rows[shown], labels=ids[labels[shown]], splits=list(splits)
    )


def lay_out(found: MapPoints) -> Map:
    """Their places in the plane."""
    places = _places(found).round(4).tolist()
    each = zip(found.rows.tolist(), places, found.labels.tolist(), strict=True)
    return Map(points=[MapPoint(row=row, x=x, y=y, cluster=label) for row, (x, y), label in each])


def _places(found: MapPoints) -> Floats:
    """The points themselves if they fit a plane, and otherwise t-SNE."""
    from sklearn.manifold import TSNE

    points = found.points.astype(np.float64)
    plane = np.pad(points, [(0, 0), (0, 2)])[:, :2]
    if points.shape[1] <= 2 or len(np.unique(points, axis=0)) < 10:
        return plane
    distances = np.sqrt(np.abs(squared_distances(points, points, found.splits)))
    start = (plane - plane.mean(axis=0)) / (plane.std() or 1) * 1e-4
    perplexity = min(30, (len(points) - 1) / 3)
    tsne = TSNE(
        perplexity=perplexity,
        max_iter=400,
        metric="precomputed",
        init=start,
        angle=0.8,
        random_state=0,
    )
    return np.asarray(tsne.fit_transform(distances), np.float64)
