"""Stored centres, and the search for a point's nearest cluster."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakmix.peaks.metric import squared_distances
from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored


class Nearest(NamedTuple):
    """Each point's two nearest clusters."""

    cluster: NDArray[np.intp]
    distance: Floats
    runner_up: NDArray[np.intp]
    runner_up_distance: Floats
    """Infinite when there is only one cluster."""

    @classmethod
    def of(cls, distances: Floats) -> "Nearest":
        """From each point's distance to each cluster."""
        rows, cluster, others = (
            np.arange(len(distances)),
            distances.argmin(axis=1),
            distances.copy(),
        )
        others[rows, cluster] = np.inf
        runner_up = others.argmin(axis=1)
        return cls(cluster, distances[rows, cluster], runner_up, others[rows, runner_up])


class Centers(Stored, frozen=True):
    """A cluster owns one or more centres. They are kept in the order of their owners."""

    points: Array
    owner: Array
    splits: list[int] = []

    @classmethod
    def of(cls, points: Floats, owner: NDArray[np.integer[Any]], splits: list[int]) -> "Centers":
        """From centres in any order."""
        order = np.argsort(owner, kind="stable")
        return cls(points=points[order].astype(np.float32), owner=owner[order], splits=splits)

    @property
    def k(self) -> int:
        """The number of clusters."""
        return int(self.owner[-1]) + 1

    def only(self, clusters: NDArray[np.intp]) -> "Centers":
        """Those of some clusters, which are given in rising order and numbered anew."""
        kept = np.isin(self.owner, clusters)
        return self.of(self.points[kept], np.searchsorted(clusters, self.owner[kept]), self.splits)

    @cached_property
    def _firsts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.owner, np.arange(self.k))

    @cached_property
    def _precise(self) -> Floats:
        return self.points.astype(np.float64)  # float32 would cancel near a centre

    def distances(self, points: Floats) -> Floats:
        """From each point to the nearest centre of each cluster."""
        squared = squared_distances(points.astype(np.float64), self._precise, self.splits)
        if len(self._firsts) < len(self.owner):
            squared = np.minimum.reduceat(squared, self._firsts, axis=1)
        return np.asarray(np.sqrt(np.abs(squared, out=squared), out=squared))

    def nearest(self, points: Floats) -> Nearest:
        """Each point's two nearest clusters."""
        return Nearest.of(self.distances(points))
