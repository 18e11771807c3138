"""Basins around density peaks, the links between them, and the order in which they merge."""

from dataclasses import dataclass

import numpy as np

from peakmix.peaks.density import Peaks, find_peaks
from peakmix.peaks.metric import squared_distances
from peakmix.peaks.refine import sums_by
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Indexes

_NEIGHBORS = {False: (4, 10), True: (8, 30)}
"""The fewest and the most, which grow with the root of N. Links alone need more of them."""
_LINK_FLOOR = 0.01  # so that, among basins with no link, the nearest merge first
_ONE_WAY_LINK = 0.1  # small, but enough to tie an outlier to its nearest shape


@dataclass(frozen=True)
class Tree:
    """The basins of a space's density peaks, and every level of their merging."""

    peaks: Peaks
    neighbors: Indexes
    basins: Indexes
    groups: dict[int, Indexes]
    """For each number of clusters, the cluster of each basin."""
    bonds: dict[int, float]
    """For each number of clusters, the share of links between the two that merge next."""

    def labels(self, k: int) -> Indexes:
        """Each point's cluster at the level of `k` clusters."""
        return self.groups[k][self.basins]

    def smoothed(self, k: int) -> Indexes:
        """A level's labels after three rounds in which each point's neighbours vote."""
        labels = self.labels(k)
        for _ in range(3):
            around = labels[self.neighbors]
            border = np.flatnonzero((around != labels[:, None]).any(axis=1))
            cells = around[border] + k * np.arange(len(border))[:, None]
            votes = np.bincount(cells.ravel(), minlength=k * len(border)).reshape(-1, k) * 2
            votes[np.arange(len(border)), labels[border]] += 1
            labels[border] = votes.argmax(axis=1)
        return labels


def grow_tree(space: Space, basins: int, by_links: bool, least_neighbors: int = 0) -> Tree:
    """Merge by Ward's cost eased by links, or `by_links` alone, which follows any shape."""
    wanted = int(np.clip(round(0.55 * len(space) ** 0.5), *_NEIGHBORS[by_links]))
    neighbors, distances = space.neighbors(
        max(1, min(max(wanted, least_neighbors), len(space) // 5))
    )
    spacing = distances.mean(axis=1, dtype=np.float64)
    peaks = find_peaks(space, 1 / (spacing + 0.01 * spacing.mean() + 1e-12), neighbors)
    tops = peaks.ranked()[:basins]
    basin, count = peaks.basins(tops), len(tops)
    strength = np.ones(neighbors.shape)
    if by_links:  # a sparse arm reaches into a dense one that does not reach back
        reach = distances[:, -1]
        strength[distances > reach[neighbors] * 1.0001] = _ONE_WAY_LINK
    pairs = (basin[:, None] * count + basin[neighbors]).ravel()
    links = np.bincount(pairs, strength.ravel(), count**2).astype(float).reshape(count, count)
    groups, bonds = _merge(links, np.bincount(basin), sums_by(basin, space.points), by_links)
    return Tree(peaks, neighbors, basin, groups, bonds)


def _merge(
    links: Floats, sizes: Indexes, sums: Floats, by_links: bool
) -> tuple[dict[int, Indexes], dict[int, float]]:
    """A merge changes only the costs of the merged cluster, so the others are kept."""
    count, means = len(sizes), sums / sizes[:, None]
    thin, totals = 1 / sizes, links.sum(axis=1)
    ward = squared_distances(means, means) / (thin[:, None] + thin)
    tie_break = 1e-9 / (ward.max() or 1)

    def cost_of(ward: Floats, share: Floats) -> Floats:
        return tie_break * ward - share if by_links else ward / (_LINK_FLOOR + share)

    shares = links / totals[:, None] + links.T / totals
    cost, gone = cost_of(ward, shares), np.zeros(count)
    np.fill_diagonal(cost, np.inf)
    group = np.arange(count)
    groups, bonds = {count: group}, {}
    for k in range(count, 1, -1):
        keep, drop = sorted(divmod(int(cost.argmin()), count))
        bonds[k] = float(links[keep, drop] / totals[keep] + links[drop, keep] / totals[drop])
        means[keep] += (means[drop] - means[keep]) * (sizes[drop] / (sizes[keep] + sizes[drop]))
        for table in (sizes, totals, links, links.T):
            table[keep] += table[drop]
        thin[keep], gone[drop], gaps = 1 / sizes[keep], np.inf, means - means[keep]
        share = links[keep] / totals[keep] + links[:, keep] / totals
        cost[keep] = cost[:, keep] = (
            cost_of(np.vecdot(gaps, gaps) / (thin + thin[keep]), share) + gone
        )
        cost[drop] = cost[:, drop] = cost[keep, keep] = np.inf
        kept, dropped = group[keep], group[drop]
        group = groups[k - 1] = np.where(group == dropped, kept, group - (group > dropped))
    return groups, bonds
