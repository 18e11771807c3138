"""A two-dimensional map of a sample. It takes seconds, so it is laid out only when asked for."""

import numpy as np

from peakmix.peaks.metric import squared_distances
from peakmix.results.plots import Map, MapPoint
from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored


class MapPoints(Stored, frozen=True):
    """Rows of the sample, with their points in the embedding."""

    points: Array
    rows: Array
    labels: Array
    splits: list[int]

    def lay_out(self) -> Map:
        """Their places in the plane."""
        places = self._places().round(4).tolist()
        return Map(
            points=[
                MapPoint(row=row, x=x, y=y, cluster=cluster)
                for row, (x, y), cluster in zip(
                    self.rows.tolist(), places, self.labels.tolist(), strict=True
                )
            ]
        )

    def _places(self) -> Floats:
        """The points themselves if they fit a plane, and otherwise t-SNE."""
        from sklearn.manifold import TSNE

        points = self.points.astype(np.float64)
        plane = np.pad(points, [(0, 0), (0, 2)])[:, :2]
        if points.shape[1] <= 2 or len(np.unique(points, axis=0)) < 10:
            return plane
        distances = np.sqrt(np.abs(squared_distances(points, points, self.splits)))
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
