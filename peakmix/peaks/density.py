"""Exact density peaks (Rodriguez and Laio 2014), in O(N^2) time and O(N) memory."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from peakmix.peaks.space import Space, spans
from peakmix.runtime.arrays import Indexes

Kernel = Literal["gaussian", "cutoff"]
_CUTOFF_ROWS = 3000  # millions of pairs, which fix any quantile of the distances
_TRUSTED = 1000
"""A squared distance this many times the rounding error is good to three digits at the least."""


@dataclass(frozen=True)
class Peaks:
    """Each point's density, and its way up to a denser one."""

    density: NDArray[np.float64]
    delta: NDArray[np.float64]
    """The distance to the parent. The densest point takes the largest of the others."""
    parent: Indexes
    """The nearest denser point, or -1. Of equally dense points, the earlier counts as denser."""

    @property
    def gamma(self) -> NDArray[np.float64]:
        """Density times delta, each as a share of its largest."""
        return np.asarray(_by_largest(self.density) * _by_largest(self.delta))

    def ranked(self) -> Indexes:
        """By falling gamma, the densest first, and with no duplicate of a denser point."""
        order = np.lexsort((-self.delta, -self.gamma, self.parent >= 0))
        apart = (self.delta > 1e-5 * self.delta.max()) | (self.parent < 0)
        return np.asarray(order[apart[order]])

    def basins(self, tops: Indexes) -> Indexes:
        """For each point, which of `tops` it reaches by following parents."""
        up = self.parent.copy()
        up[tops] = tops
        while not np.array_equal(further := up[up], up):
            up = further
        number = np.zeros(len(up), np.intp)
        number[tops] = np.arange(len(tops))
        return number[up]


def _by_largest(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values / (values.max() or 1)


def pair_distances(space: Space) -> NDArray[np.float64]:
    """Between all pairs of points, or of 3,000 evenly spread ones."""
    few = space.take(slice(None, None, math.ceil(len(space) / _CUTOFF_ROWS)), torch.float64)
    above = []
    for rows, tile in few.strips():
        squared = tile.cpu().numpy()
        above.append(squared[np.arange(len(few)) > np.arange(rows.start, rows.stop)[:, None]])
    squared = np.concatenate(above)
    return np.asarray(
        np.sqrt(np.where(squared > max(few.rounding, 1e-11 * squared.max()), squared, 0))
    )


def cutoff_at(distances: NDArray[np.float64], ratio: float) -> float:
    """The distance within which `ratio` of the pairs lie. Duplicates cannot make it zero."""
    if not (apart := distances[distances > 0]).size:
        return 1.0
    position = min(int(ratio * len(distances)), len(distances) - 1)
    return float(np.partition(distances, position)[position] or np.quantile(apart, ratio))


def kernel_density(space: Space, cutoff: float, kernel: Kernel = "gaussian") -> NDArray[np.float64]:
    """Each tile above the diagonal is computed once, and serves its rows and its columns."""
    if cutoff**2 < _TRUSTED * space.rounding:
        space = space.precise()
    total = torch.zeros(len(space), dtype=torch.float64, device=space.device)
    for rows in spans(0, len(space), space.tile_rows):
        for columns in (rows, *spans(rows.stop, len(space), space.tile_columns)):
            tile = space.tile(rows, columns, -1 / cutoff**2)
            # The floor spares exp its slow subnormal results.
            tile = tile.clamp_(-80, 0).exp_() if kernel == "gaussian" else tile.gt_(-1)
            if columns is rows:
                tile.fill_diagonal_(0)
            else:
                total[columns] += tile.sum(0)
            total[rows] += tile.sum(1)
    return total.cpu().numpy()


def find_peaks(
    space: Space, density: NDArray[np.float64], neighbors: Indexes | None = None
) -> Peaks:
    """Link each point to its nearest denser one.

    Given each point's `neighbors`, nearest first, only those with no denser one need a search.
    """
    order = np.argsort(-density, kind="stable")
    ranked, everyone = space.take(order), np.arange(len(space))
    nearest, unlinked = np.zeros_like(order), everyone
    if neighbors is not None:
        ranks = np.argsort(order)[neighbors[order]]
        nearest = ranks[everyone, (ranks < everyone[:, None]).argmax(axis=1)]
        unlinked = np.flatnonzero(nearest >= everyone)
    nearest[unlinked], squared = _nearest_earlier(ranked, unlinked)
    doubtful = unlinked[squared < _TRUSTED * ranked.rounding]
    if len(doubtful):
        nearest[doubtful] = _nearest_earlier(ranked.precise(), doubtful)[0]
    delta, parent = np.empty(len(space)), np.empty_like(order)
    delta[order], parent[order] = ranked.distances(everyone, nearest), order[nearest]
    delta[order[0]], parent[order[0]] = delta.max(), -1
    return Peaks(density, delta, parent)


def _nearest_earlier(space: Space, points: Indexes) -> tuple[Indexes, NDArray[np.float64]]:
    """For ascending `points`, the nearest point that comes before, and the squared distance."""
    index = torch.as_tensor(points, device=space.device)
    nearest = torch.zeros_like(index)
    least = torch.full(index.shape, torch.inf, dtype=torch.float64, device=space.device)
    for part in spans(0, len(points), space.tile_rows):
        rows, best = index[part], least[part]
        for columns in spans(0, points[part.stop - 1], space.tile_columns):
            tile = space.tile(rows, columns)
            if columns.stop > points[part.start]:
                positions = torch.arange(columns.start, columns.stop, device=space.device)
                tile.masked_fill_(positions >= rows[:, None], torch.inf)
            # Finding where a minimum lies costs far more than finding it, and is seldom needed.
            closest = tile.amin(1).double()
            better = (closest < best).nonzero()[:, 0]
            best[better] = closest[better]
            nearest[part][better] = tile[better].argmin(1) + columns.start
    return nearest.cpu().numpy(), least.cpu().numpy()
