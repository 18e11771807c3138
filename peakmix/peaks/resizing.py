"""Merge and divide clusters until there are so many, and none is too small."""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakmix.peaks.metric import squared_distances
from peakmix.peaks.refine import means_of, nearest_mean
from peakmix.runtime.arrays import Floats, Indexes, Values

_ROUNDS = 8  # of 2-means, for the direction of a division; it settles in a few


def merged(means: Floats, shares: NDArray[Any], most: int, floor: float) -> Indexes:
    """The number that each cluster has once those under the `floor` have joined their nearest.

    Past `most` clusters, the pair that costs least by Ward's measure merges.
    """
    means, shares, groups = means.astype(float), shares.astype(float), np.arange(len(shares))
    while len(shares) > max(most, 1) or (len(shares) > 1 and shares.min() < floor):
        cost = squared_distances(means, means) + np.diag(np.full(len(means), np.inf))
        if shares.min() < floor:
            a = int(shares.argmin())
            b = int(cost[a].argmin())
        else:
            cost = cost / np.add.outer(1 / shares, 1 / shares)
            a, b = divmod(int(cost.argmin()), len(means))
        means[b] += (means[a] - means[b]) * shares[a] / (shares[a] + shares[b] or 1)
        shares[b] += shares[a]
        means, shares = np.delete(means, a, axis=0), np.delete(shares, a)
        groups[groups == a] = b
        groups -= groups > a
    return groups


def divided(
    points: Floats, labels: Indexes, weights: Values, k: int, floor: float
) -> Indexes | None:
    """`k` clusters that each hold the `floor`, or None if no cuts of these points give that.

    Where the given clusters have no room for so many, they are first merged.
    """
    weights, floor = weights / weights.sum(), max(floor, 1e-9)
    means, shares = means_of(labels, points), np.bincount(labels, weights)
    # A cut cannot fall within a row, or among equal rows, so each one to come needs some play.
    plays = (2 * weights.max(), (1 - k * floor) / k, 0) if floor > weights.max() else (0,)
    for play, count in product(plays, range(len(shares), 0, -1)):
        groups = merged(means, shares, count, floor)
        if (found := _divide(points, groups[labels], weights, k, _Room(floor, play))) is not None:
            return found
    return None


class _Room(NamedTuple):
    floor: float
    play: float

    def __call__(self, shares: NDArray[Any]) -> Values:
        """For how many clusters."""
        return np.asarray(np.floor((shares + self.play) / (self.floor + self.play) + 1e-9))


def _divide(
    points: Floats, labels: Indexes, weights: Values, k: int, room_in: _Room
) -> Indexes | None:
    """One cut at a time, wherever it takes most off the scatter."""
    for number in range(labels.max() + 1, k):
        room = room_in(np.bincount(labels, weights))
        if (spare := room.sum() - k) < 0:
            return None
        members = (np.flatnonzero(labels == at) for at in np.flatnonzero(room > 1))
        cuts = [_halve(points, rows, weights, room_in, spare) for rows in members]
        gain, rows = max(cuts, key=lambda cut: cut[0])
        if not gain:
            return None
        labels[rows] = number
    return labels


def _halve(
    points: Floats, rows: Indexes, weights: Values, room_in: _Room, spare: float
) -> tuple[float, Indexes]:
    """The best cut that wastes no more than the `spare` room: its gain, and one side's rows."""
    along = points[rows] @ _direction(points[rows])
    order = np.argsort(along, kind="stable")
    along, own = along[order].astype(float), weights[rows][order]
    along -= np.average(along, weights=own)
    below = np.cumsum(own)[:-1]
    lower, upper = room_in(below), room_in(own.sum() - below)
    allowed = (np.minimum(lower, upper) > 0) & (room_in(own.sum()) - lower - upper <= spare)
    allowed &= np.diff(along) > 1e-6
    gains = allowed * np.cumsum(own * along)[:-1] ** 2
    gains *= 1 / below + 1 / (own.sum() - below).clip(1e-300)
    return (float(gains.max()), rows[order[gains.argmax() + 1 :]]) if len(gains) else (0, rows)


def _direction(points: Floats) -> Floats:
    """From one mean to the other, in 2-means that starts along the first principal axis."""
    centered = points - points.mean(axis=0)
    axis = np.linalg.eigh(centered.T @ centered).eigenvectors[:, -1]
    side = (centered @ (axis * np.sign(axis[np.abs(axis).argmax()])) > 0).astype(np.intp)
    for _ in range(_ROUNDS):
        if not np.ptp(side):
            break
        means = means_of(side, centered)
        axis, side = means[1] - means[0], nearest_mean(centered, means)[0]
    return np.asarray(axis / np.linalg.norm(axis))
