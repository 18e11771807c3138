"""Many partitions of one sample: cuts of each space's density tree, polished in several ways."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from peakmix.methods.auto.spaces import Name, Spaces
from peakmix.peaks.mixtures import by_latent_classes, by_own_shapes, by_shared_shape
from peakmix.peaks.refine import by_means, renumbered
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


def grow_trees(points: dict[Name, Floats]) -> dict[Name, Tree]:
    """A density tree for each space that needs one. Equal spaces share theirs."""
    trees: dict[Name, Tree] = {}
    for name in dict.fromkeys(family.tree for family in FAMILIES):
        twin = next((each for each in trees if np.array_equal(points[each], points[name])), None)
        basins = min(_BASINS, max(4, len(points[name]) // 3))
        trees[name] = trees[twin] if twin else grow_tree(Space(points[name]), basins, False)
    return trees


def propose(spaces: Spaces, trees: dict[Name, Tree]) -> list[Candidate]:
    """Each family's partition at each level. Polishing may leave one with fewer clusters."""
    points, (terms, numbers) = spaces.points, spaces.class_terms()

    @cache
    def means(name: Name, k: int) -> Indexes:
        return by_means(points[name], trees[name].labels(k))

    def polished(family: Family, k: int) -> Indexes:
        start, own = means(family.tree, k), points[family.space]
        match family.polish:
            case "votes":
                return renumbered(trees[family.tree].smoothed(k))
            case "shared shape":
                return by_shared_shape(own, start)
            case "own shapes":
                return by_own_shapes(own, start, rounds=12)
            case "classes":
                return by_latent_classes(terms, numbers, start)
        return start if family.space == family.tree else by_means(own, start)

    found = [
        Candidate(number, family.space, polished(family, k))
        for number, family in enumerate(FAMILIES)
        for k in family.levels
        if k in trees[family.tree].groups and k * _LEAST_ROWS <= len(terms)
    ]
    whitened: tuple[Name, ...] = ("white", "thin")
    found += [
        Candidate(HALVED, name, each) for name in whitened for each in _halvings(points[name])
    ]
    return [each for each in found if each.labels.max()]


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
    return [by_shared_shape(white, renumbered((white @ axis > 0) * 1)) for axis in picks]
