"""Which partition of a merge tree to publish."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from peakmix.peaks.mixtures import by_means, by_own_shapes
from peakmix.peaks.refine import agreement, one_hot, overlaps, renumbered
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from peakmix.peaks.tree import Tree, grow_tree
from peakmix.runtime.arrays import Indexes

MOST_FOUND = 64  # more would have under 60 rows of the sample each
_BASINS = 128  # two for each cluster that can be found
_SHORTLIST = 6  # levels that are polished; polishing seldom lifts one from further down
_SHARPNESS = 20  # a partition that scores 10% lower gets an eighth of the vote
_CLEAR_SILHOUETTE, _CLEAR_COHESION = 0.45, 0.98  # about those of Gaussians that no longer touch
_RIVAL = 0.7  # of a clear level's silhouette: a finer one with less has cut through groups
_BOND_FLOOR = 0.01  # so that one stray link against none is no gap
_CONVINCING_GAP = 1.5  # below it, the bonds differ as they do within one cloud


@dataclass(frozen=True)
class Choice:
    """A partition, and how the tree's levels scored."""

    labels: Indexes
    scores: dict[int, float]
    """Of each level of the tree; higher is better."""
    clear: bool = False
    """Whether every cluster stands well apart."""


def tree_for(space: Space, k: int | None, by_links: bool = False, least_neighbors: int = 0) -> Tree:
    """With basins enough for `k` clusters. Links alone need larger basins."""
    basins = min(_BASINS, len(space) // (6 if by_links else 3))
    return grow_tree(space, max(basins, 2 * (k or 1)), by_links, least_neighbors)


def choose_level(
    space: Space, k: int | None, shapes: bool = False, most: int = MOST_FOUND
) -> Choice:
    """Grow the density tree, and cut it at `k` or at the best level up to `most`.

    With `shapes`, clusters may be curved.
    """
    tree = tree_for(space, k)
    if len(tree.groups) == 1 or k == 1:
        return Choice(np.zeros(len(space), np.intp), {})
    choice = _choose_by_score(space, tree, k and min(k, len(tree.groups)), most)
    if shapes:
        linked = tree_for(space, k, by_links=True)
        by_gap = _choose_by_gap(linked, k and min(k, len(linked.groups)))
        # Small round groups can hide from a graph whose neighbourhoods are nearly their size.
        if by_gap and not (choice.clear and not k and choice.labels.max() > by_gap.labels.max()):
            return by_gap
    return choice


def _choose_by_gap(tree: Tree, k: int | None) -> Choice | None:
    """Cut where the next merge is far weaker than the last. None if it is nowhere convincing."""
    gaps = {
        level: (tree.bonds[level + 1] + _BOND_FLOOR) / (bond + _BOND_FLOOR)
        for level, bond in tree.bonds.items()
        if level + 1 in tree.bonds and level <= max(MOST_FOUND, k or 0)
    }
    if not gaps or max(gaps.values()) < _CONVINCING_GAP:
        return None
    level = k or max(gaps, key=gaps.__getitem__)
    scores = {level: max(0.0, 1 - 1 / gap) for level, gap in gaps.items()}
    return Choice(with_k([renumbered(tree.smoothed(level))], tree, k)[0], scores)


def _choose_by_score(space: Space, tree: Tree, k: int | None, most: int) -> Choice:
    """Polish the best levels in three ways, and take the partition that the best agree with."""
    silhouettes = Silhouettes(space, tree.basins)
    scores, clear = survey_levels(tree, silhouettes, most)
    levels = [k] if k else sorted(scores, key=lambda level: -scores[level])[:_SHORTLIST]
    if not k and (plain := plain_level(tree, silhouettes, clear, levels[0])):
        levels = [plain]
    found = with_k(_polished(space, tree, levels), tree, k)
    pairs = zip(silhouettes.of_each(found), found, strict=True)
    merit = [_score(silhouette, each, cohesion(each, tree.neighbors)) for silhouette, each in pairs]
    return Choice(most_agreed(found, merit, silhouettes), scores, levels[0] in clear)


def plain_level(tree: Tree, silhouettes: Silhouettes, clear: dict[int, float], best: int) -> int:
    """The level at which every cluster stands apart, so that uneven sizes are no fault; or 0.

    The `best` level may stand instead only if it is finer, and nearly as compact.
    """
    if not clear:
        return 0
    finest = max(level for level in clear if clear[level] >= 0.95 * max(clear.values()))
    rivalled = finest < best and silhouettes(tree.labels(best))[0] >= _RIVAL * clear[finest]
    return 0 if rivalled else finest


def most_agreed(found: list[Indexes], merit: list[float], silhouettes: Silhouettes) -> Indexes:
    """The partition that those of most merit agree with."""
    votes = (np.array(merit) / max(merit)) ** _SHARPNESS
    few = [labels[silhouettes.probes] for labels in found]
    voters = [(vote, labels) for vote, labels in zip(votes, few, strict=True) if vote > 0.01]
    support = [sum(vote * agreement(own, labels) for vote, labels in voters) for own in few]
    return found[int(np.argmax(support + 1e-6 * votes))]


def survey_levels(
    tree: Tree, silhouettes: Silhouettes, most: int
) -> tuple[dict[int, float], dict[int, float]]:
    """Each level's score, and the silhouettes of the levels that are clear."""
    to_basins = silhouettes.sums(tree.basins)
    links = overlaps(
        np.repeat(tree.basins, tree.neighbors.shape[1]), tree.basins[tree.neighbors].ravel()
    )
    scores, clear = {}, {}
    for level in range(2, min(len(tree.groups), most) + 1):
        labels, group = tree.labels(level), tree.groups[level]
        mean, each = silhouettes(labels, to_basins @ one_hot(group))
        inside = links[group[:, None] == group[: links.shape[1]]].sum() / tree.neighbors.size
        scores[level] = _score(mean, labels, held := _above_chance(inside, labels))
        if each.min() >= _CLEAR_SILHOUETTE and held[1] >= _CLEAR_COHESION:
            clear[level] = mean
    return scores, clear


def _polished(space: Space, tree: Tree, levels: list[int]) -> list[Indexes]:
    votes = [renumbered(tree.smoothed(level)) for level in levels]
    means = by_means(space.points, [tree.labels(level) for level in levels])
    return [*chain(*zip(votes, means, by_own_shapes(space.points, means), strict=True))]


def with_k(found: list[Indexes], tree: Tree, k: int | None) -> list[Indexes]:
    """Polishing can empty a cluster, which will not do when k was given."""
    return [labels for labels in found if not k or labels.max() + 1 == k] or [tree.labels(k or 1)]


def cohesion(labels: Indexes, neighbors: Indexes) -> tuple[float, float]:
    """The neighbour graph's modularity, and that as a share of the most that these sizes allow."""
    return _above_chance((labels[neighbors] == labels[:, None]).mean(), labels)


def _above_chance(inside: float, labels: Indexes) -> tuple[float, float]:
    chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
    modularity = max(float(inside - chance), 1e-6)
    return modularity, modularity / max(1 - chance, 1e-6)


def _score(silhouette: float, labels: Indexes, cohesive: tuple[float, float]) -> float:
    """Compact clusters, cut where few neighbours are parted, and of comparable sizes."""
    modularity, held = cohesive
    return float(max(silhouette, 1e-6) * modularity**0.5 * held**2 * evenness(labels))


def evenness(labels: Indexes) -> float:
    """1 for clusters of equal size, and less the more they differ."""
    shares = np.bincount(labels) / len(labels)
    return float(1 / (shares @ shares) / len(shares))
