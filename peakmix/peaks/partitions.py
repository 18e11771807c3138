"""Many partitions of the same rows, measured all at once by matrix products."""

import numpy as np
import torch

from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Indexes


class Partitions:
    """The clusters of all partitions in one list, in which each partition owns a stretch."""

    def __init__(self, labels: Indexes) -> None:
        count, rows = labels.shape
        width = int(labels.max()) + 1
        cells = labels + width * np.arange(count)[:, None]
        taken = np.bincount(cells.ravel(), minlength=count * width) > 0
        self._cluster = (np.cumsum(taken) - 1)[cells]
        self.k = taken.reshape(count, width).sum(axis=1)
        self.starts = np.cumsum(self.k) - self.k
        self.members = np.zeros((self.k.sum(), rows), np.float32)
        self.members[self._cluster, np.arange(rows)] = 1
        self.sizes = self.members.sum(axis=1)
        self.shares = self.sizes / rows
        self.entropy = -self.over(self.shares * np.log(self.shares))

    def over(self, of_clusters: Floats, how: np.ufunc = np.add) -> Floats:
        """A figure for each partition, from one for each cluster."""
        return np.asarray(how.reduceat(of_clusters, self.starts, axis=0))

    def means(self, points: Floats) -> Floats:
        """Of each cluster."""
        return np.asarray(self.members @ points / self.sizes[:, None])

    def agreement(self) -> Floats:
        """The adjusted Rand index of each pair of partitions."""
        overlaps = (self.members @ self.members.T).astype(np.float64)
        both = self.over(self.over(overlaps * (overlaps - 1)).T)
        own, rows = np.diag(both), self.members.shape[1]
        chance = np.outer(own, own) / (rows * (rows - 1))
        room = (own[:, None] + own) / 2 - chance
        return np.asarray(np.divide(both - chance, room, np.ones_like(room), where=room > 0))

    def silhouettes(self, points: Floats, probes: int) -> tuple[Floats, Floats]:
        """The mean of each partition and of each cluster, over about `probes` rows."""
        rows = np.arange(0, len(points), -(-len(points) // probes))
        tile = Space(points).tile(torch.as_tensor(rows)).clamp_(min=0).sqrt_().float().numpy()
        means = self.members @ tile.T / self.sizes[:, None]
        own = self._cluster[:, rows], np.arange(len(rows))
        within = means[own] * (self.sizes / np.maximum(self.sizes - 1, 1))[own[0]]
        means[own] = 1e9
        between = self.over(means, np.minimum)
        value = (between - within) / np.maximum(np.maximum(between, within), 1e-9)
        totals, counts = (
            np.bincount(own[0].ravel(), w, len(self.sizes)) for w in (value.ravel(), None)
        )
        return value.mean(axis=1), np.where(counts > 0, totals / np.maximum(counts, 1), 1)
