"""Many partitions of one sample: cuts of each space's density tree, polished in several ways."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from peakmix.methods.auto.spaces import Name, Spaces
from peakmix.peaks.mixtures import by_latent_classes, by_means, by_own_shapes, by_shared_shape
from peakmix.peaks.refine import renumbered
from peakmix.peaks.space import Space
from peakmix.peaks.tree import Tree, grow_tree
from peakmix.runtime.arrays import Floats, Indexes

_ALL, _FEW = (2, 3, 4, 5, 6, 7, 8, 10, 12), (2, 3, 4)
"""Each level costs time, and few tables have more groups than these."""
MOST_PROPOSED = _ALL[-1]
_BASINS = 4 * MOST_PROPOSED  # a few for each cluster, so that the merges have a choice
_LEAST_ROWS = 5  # in the average cluster
_DIRECTIONS = 16  # random starts for a halving, beside one along each axis


class Family(NamedTuple):
    """A way to make partitions: cut the tree of one space, and polish the cut in another."""

    tree: Name
    space: Name
    polish: str
    levels: tuple[int, ...] = _ALL


FAMILIES = (
    Family("learned", "learned", "votes"),
    Family("learned", "learned", "means"),
    Family("learned", "learned", "shared shape"),
    Family("learned", "evened", "means"),
    Family("learned", "standard", "classes"),
    Family("learned", "numbers", "shared shape"),
    Family("standard", "standard", "votes"),
    Family("standard", "standard", "means"),
    Family("standard", "ranges", "means"),
    Family("numbers", "numbers", "shared shape"),
    Family("numbers", "numbers", "own shapes"),
    Family("numbers", "standard", "classes", _FEW),
    Family("white", "white", "means"),
    Family("thin", "thin", "shared shape"),
    Family("thin", "thin", "own shapes"),
    Family("sizeless", "sizeless", "means", _FEW),
    Family("levels", "levels", "means", _FEW),
)
"""Picked from 40 for what each adds to the others. The chooser must be refitted if they change."""
SCORED, HALVED = len(FAMILIES), len(FAMILIES) + 1
"""The numbers of two more families: the learned tree's scored level, and `_halvings`."""


@dataclass(frozen=True)
class Candidate:
    """A partition, the number of its family, and the space in which it was made."""

    family: int
    space: Name
    labels: Indexes

    @property
    def heeds_weights(self) -> bool:
        """Whitening, mixtures and spaces of only some columns would undo a user's weights."""
        by_distance = self.family == SCORED or (
            self.family < SCORED and FAMILIES[self.family].polish in ("votes", "means")
        )
        return by_distance and self.space in ("learned", "standard", "ranges")


def tree_spaces(points: dict[Name, Floats]) -> list[list[Name]]:
    """The spaces that need a density tree. Equal ones lie together, and share theirs."""
    groups: list[list[Name]] = []
    for name in dict.fromkeys(family.tree for family in FAMILIES):
        twins = next((g for g in groups if np.array_equal(points[g[0]], points[name])), None)
        if twins is None:
            groups.append(twins := [])
        twins.append(name)
    return groups


def propose(spaces: Spaces, names: list[Name]) -> tuple[Tree, list[Candidate]]:
    """The tree of some equal spaces, and the partitions that start from it.

    Polishing may leave a partition with fewer clusters than its level has.
    """
    points, rows = spaces.points, len(spaces.x)
    tree = grow_tree(Space(points[names[0]]), min(_BASINS, max(4, rows // 3)), by_links=False)
    families = {at: each for at, each in enumerate(FAMILIES) if each.tree in names}
    wanted = max((family.levels for family in families.values()), key=len)
    levels = [k for k in wanted if k in tree.groups and k * _LEAST_ROWS <= rows]
    means = by_means(points[names[0]], [tree.labels(k) for k in levels])

    def polished(family: Family) -> list[Indexes]:
        starts = [each for k, each in zip(levels, means, strict=True) if k in family.levels]
        own = points[family.space]
        match family.polish:
            case "votes":
                return [renumbered(tree.smoothed(k)) for k in levels]
            case "shared shape":
                return by_shared_shape(own, starts)
            case "own shapes":
                return by_own_shapes(own, starts, rounds=12)
            case "classes":
                return by_latent_classes(*spaces.class_terms(), starts)
        return starts if family.space == family.tree else by_means(own, starts)

    found = [
        Candidate(number, family.space, labels)
        for number, family in families.items()
        for labels in polished(family)
    ]
    whitened = [name for name in names if name in ("white", "thin")]
    found += [
        Candidate(HALVED, name, each) for name in whitened for each in _halvings(points[name])
    ]
    return tree, [each for each in found if each.labels.max()]


def _halvings(white: Floats) -> list[Indexes]:
    """The best two different splits of a white space, where a tree is easily led astray."""
    width = white.shape[1]
    random = np.random.default_rng(0).normal(size=(_DIRECTIONS, width))
    axes = np.vstack([np.eye(width), random], dtype=np.float32)
    for _ in range(20):  # 2-means for clusters of equal size, from every start at once
        axes = np.sign(axes @ white.T) @ white
        axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-12
    axes = axes[np.argsort(-np.abs(axes @ white.T).mean(axis=1), kind="stable")]
    picks = [axes[0], *axes[np.abs(axes @ axes[0]) < 0.6][:1]]
    return by_shared_shape(white, [renumbered((white @ axis > 0) * 1) for axis in picks])
