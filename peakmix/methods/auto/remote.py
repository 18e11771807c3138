"""The search for small groups far from the rest, which a sample of thousands would miss."""

import numpy as np

from peakmix.columns.base.scalar import scalars_of
from peakmix.encoders.remote import FURTHEST, RemoteGroups
from peakmix.methods.auto.marginals import resolution
from peakmix.peaks.mixtures import by_means
from peakmix.peaks.refine import nearest_mean, renumbered, sums_by
from peakmix.peaks.space import Space
from peakmix.peaks.tree import grow_tree
from peakmix.runtime.arrays import Indexes, Mask, Values
from peakmix.tables.sample import Ranked, evenly, rows_at

_SCAN_ROWS, _SCAN_CELLS = 400_000, 4_000_000  # a twentieth of a second
_MOST_COLUMNS = 64  # a group that is far in a wide table is far in some of these
_LEAST_ROWS = 12
"""A gap as wide as the rows beyond it opens in an exponential tail once in e^rows tables."""
_MOST_SHARE = 0.02  # a larger group has enough rows in the sample to be found there
_ANCHORS, _FAR_ROWS, _SEEDS, _MOST_GROUPS = 16, 1000, 8, 4
"""Bounds on the work: anchors for a dozen groups, and two seeds for each remote one."""
_LEAST_AWAY, _LEAST_GAP = 7, 1.5  # in deviations of the ordinary rows about their anchors
_JOINING = 50  # of each group's rows join the sample, to place its centre and its bounds


def find_remote(ranked: Ranked, sample: Values) -> tuple[RemoteGroups | None, Indexes]:
    """The groups, and the positions of some of their rows. `sample` has the scalar columns."""
    nothing = None, np.zeros(0, np.intp)
    columns = _measures(ranked, sample)
    sample = sample[:, columns]
    sample = sample[~np.isnan(sample).any(axis=1)]
    if not len(columns) or len(sample) < _LEAST_ROWS / _MOST_SHARE:
        return nothing
    groups = _anchored(sample, columns)
    positions = evenly(ranked.order, min(_SCAN_ROWS, _SCAN_CELLS // len(columns)))
    values = rows_at(ranked.blocks, positions, [ranked.features[at] for at in columns]).values
    z = ((values - groups.shift) / groups.scale).clip(-FURTHEST, FURTHEST)
    whole = ~np.isnan(z).any(axis=1)
    scan = _Scan(z[whole], groups.anchors, np.array(list(map(resolution, sample.T))) / groups.scale)
    if not (found := scan.groups()):
        return nothing
    centers, borders, members = zip(*found, strict=True)
    groups = groups.model_copy(update={"centers": np.array(centers), "borders": np.array(borders)})
    return groups, positions[whole][np.concatenate([evenly(each, _JOINING) for each in members])]


def _measures(ranked: Ranked, sample: Values) -> Indexes:
    """Numbers that vary freely. Where most rows share one value, any other is far."""
    found: list[int] = []
    for at, column in enumerate(scalars_of(ranked.features)):
        if column.continuous and column.weight >= 1 and len(found) < _MOST_COLUMNS:
            counts = np.unique(sample[:, at], return_counts=True)[1]
            if len(counts) > 3 and counts.max() < len(sample) / 2:
                found.append(at)
    return np.array(found, np.intp)


def _anchored(sample: Values, columns: Indexes) -> RemoteGroups:
    """With no group yet: typical ordinary rows, and each column's spread about them."""
    low, middle, high = np.quantile(sample, [0.05, 0.5, 0.95], axis=0)
    span = np.where(high > low, high - low, 1)
    z = ((sample - middle) / span).clip(-2, 2).astype(np.float32)
    (cells,) = by_means(z, [renumbered(nearest_mean(z, z[:: len(z) // _ANCHORS])[0])])
    sizes = np.bincount(cells)
    means = sums_by(cells, z) / sizes[:, None]
    spread = np.maximum((z - means[cells]).std(axis=0), 0.01)
    return RemoteGroups(
        columns=columns,
        shift=middle,
        scale=span * spread,
        anchors=means[sizes > _MOST_SHARE * len(z)] / spread,
        centers=np.zeros((0, len(columns))),
        borders=np.zeros(0),
    )


class _Scan:
    """Many rows in scaled units, and how far each lies from its nearest anchor."""

    def __init__(self, z: Values, anchors: Values, units: Values) -> None:
        self._z, self._anchors, self._units = z, anchors, units
        self._distance = nearest_mean(z, anchors)[1]
        self._slack = self._distance - np.einsum("ij,ij->i", z, z)

    def groups(self) -> list[tuple[Values, float, Indexes]]:
        """Each group's centre, border and rows. The furthest go first, so as to hide no other."""
        found: list[tuple[Values, float, Indexes]] = []
        free = np.ones(len(self._z), bool)
        for seed in self._seeds():
            if len(found) < _MOST_GROUPS and (group := self._beyond_a_gap(seed, free)):
                free[group[2]] = False
                found.append(group)
        return found

    def _seeds(self) -> Values:
        """The highest density peaks among the rows furthest out."""
        far = np.flatnonzero(self._distance > _LEAST_AWAY**2)
        points = self._z[far[np.argsort(-self._distance[far], kind="stable")[:_FAR_ROWS]]]
        if len(points) < _LEAST_ROWS:
            return points[:0]
        tree = grow_tree(Space(np.arcsinh(points)), _SEEDS, by_links=False)
        seeds = np.median(points[tree.neighbors[tree.peaks.ranked()[:_SEEDS]]], axis=1)
        return np.asarray(seeds[np.argsort(-nearest_mean(seeds, self._anchors)[1])])

    def _leads(self, center: Values, free: Mask) -> tuple[Indexes, Values, Values]:
        """The rows that are nearly closer to `center` than to any anchor, by how much, and the
        way from its nearest anchor to it."""
        away = center - self._anchors[nearest_mean(center[None], self._anchors)[0][0]]
        lead = self._z @ (2 * center) + (self._slack - center @ center)
        rows = np.flatnonzero(free & (lead > -(away @ away) / 2))
        return rows, lead[rows], away

    def _beyond_a_gap(self, center: Values, free: Mask) -> tuple[Values, float, Indexes] | None:
        """Look for an empty stretch between a seed and the ordinary rows."""
        rows, lead, away = self._leads(center, free)
        if (core := rows[lead > away @ away / 2]).size:  # a seed lies on the far side of its group
            center = np.median(self._z[core], axis=0)
            rows, lead, away = self._leads(center, free)
        counts = np.arange(_LEAST_ROWS, min(int(_MOST_SHARE * len(free)), len(rows) + 1))
        if not len(counts) or away @ away < _LEAST_AWAY**2:
            return None
        falling = np.r_[np.sort(lead)[::-1], np.full(len(counts), -(away @ away) / 2)]
        strays = counts // 50  # on each side, that may lie in the gap
        upper, lower = falling[counts - 1 - strays], falling[counts + strays]
        spread = falling[counts // 4] - falling[3 * counts // 4]
        # A lead grows by twice `away` for each step along it. A rounded column has gaps of its own.
        least = 2 * _LEAST_GAP * np.maximum(np.linalg.norm(away), np.abs(away) @ self._units)
        width = np.where(upper > 0, (upper - lower) / np.maximum(spread, least), 0)
        border = max((upper + lower)[width.argmax()] / 2, upper[width.argmax()] / 100)
        if width.max() < 1 or _is_code(self._z[members := rows[lead > border]], away):
            return None
        return center, float(border), members


def _is_code(members: Values, away: Values) -> bool:
    """Whether the rows are far out only by one repeated value, such as 999 or a cap."""
    at = np.abs(away).argmax()
    low, high = np.quantile(members[:, at], [0.25, 0.75])
    return bool(low == high and away[at] ** 2 > 0.7 * away @ away)
