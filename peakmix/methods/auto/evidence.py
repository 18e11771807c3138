"""What can be said for and against each candidate partition without knowing any classes."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import special

from peakmix.encoders.components import principal_axes
from peakmix.methods.auto.candidates import HALVED, Candidate
from peakmix.methods.auto.dependence import binned, indicators
from peakmix.methods.auto.marginals import FEW_VALUES
from peakmix.methods.auto.spaces import Name
from peakmix.methods.auto.structure import Structure
from peakmix.peaks.partitions import Partitions
from peakmix.peaks.tree import Tree
from peakmix.runtime.arrays import Floats, Indexes, Mask, Values
from peakmix.runtime.threads import threads

_MOST_ROWS, _PROBES, _MOST_COLUMNS = 1000, 200, 256
"""Bounds on the work. The figures' noise at these sizes is far below their differences."""
_JUDGED: tuple[Name, ...] = ("learned", "standard", "white", "numbers", "thin", "levels")


def weigh_evidence(
    candidates: Sequence[Candidate],
    points: dict[Name, Floats],
    trees: dict[Name, Tree],
    columns: "Columns",
) -> tuple[Floats, Floats]:
    """A row of figures for each candidate, and each pair's adjusted Rand index.

    The first candidate is the scored one.
    """
    labels = np.array([each.labels for each in candidates])
    rows = np.arange(0, labels.shape[1], -(-labels.shape[1] // _MOST_ROWS))
    pool = Partitions(labels[:, rows])
    by_row = np.ascontiguousarray(labels.T, np.int8)

    def seen_in(name: Name) -> list[Floats]:
        inside = (by_row[trees[name].neighbors[rows]] == by_row[rows, None]).mean(axis=(0, 1))
        return [*_apart(points[name][rows], pool), *_cohesion(inside, pool)]

    with threads() as workers:
        agreeing, shared = (
            workers.submit(pool.agreement),
            workers.submit(_shared_with, columns, rows, pool),
        )
        seen = list(chain.from_iterable(workers.map(seen_in, _JUDGED)))
    agreement = agreeing.result()
    alike = (pool.k[:, None] == pool.k) * agreement
    figures = [
        np.log(pool.k),
        pool.entropy,
        pool.entropy / np.log(np.maximum(pool.k, 2)),
        np.log(pool.over(pool.shares, np.minimum) * pool.k),
        pool.over(pool.shares, np.maximum),
        agreement.mean(axis=1),
        alike.sum(axis=1) / (pool.k[:, None] == pool.k).sum(axis=1),
        np.sort(agreement, axis=1)[:, -5:].mean(axis=1),
        agreement[0],
        *shared.result(),
        *seen,
        *_stretched(points["numbers"][rows], pool, 16),
        *_stretched(points["learned"][rows], pool, 8),
    ]
    matrix = np.array(figures, np.float32).T
    relative = (matrix - matrix.mean(axis=0)) / (matrix.std(axis=0) + 0.01)
    table = [np.log(len(labels[0])), np.log(columns.facts.max() + 1), columns.discrete.mean()]
    family = np.array([each.family for each in candidates])
    return (
        np.hstack(
            [
                matrix,
                relative,
                np.tile(table, (len(matrix), 1)),
                np.minimum(pool.k, 4)[:, None] == [2, 3],
                family[:, None] == np.arange(HALVED + 1),
            ],
            dtype=np.float32,
        ),
        agreement,
    )


class Columns:
    """The sample's columns in bins, and which of them have only a few values."""

    def __init__(self, values: Values, categorical: Mask, structure: Structure) -> None:
        some = slice(None, None, -(-values.shape[1] // _MOST_COLUMNS))
        self.bins = binned(values[:, some], categorical[some]) + 1
        self.discrete = (categorical | (structure.distinct <= FEW_VALUES))[some]
        self.facts = np.unique(structure.facts[some], return_inverse=True)[1]


def _shared_with(columns: Columns, rows: Indexes, pool: Partitions) -> list[Floats]:
    """How the information in a partition is spread over the facts. A group shows in several."""
    sizes = columns.bins.max(axis=0) + 1
    slots, starts = indicators(columns.bins[rows], sizes), np.cumsum(sizes) - sizes
    joint, overall = pool.members @ slots / len(rows), slots.mean(axis=0)
    gain = special.xlogy(joint, joint / (pool.shares[:, None] * overall + 1e-12))
    chance = np.outer(pool.k - 1, np.add.reduceat(overall > 0, starts) - 1) / (2 * len(rows))
    by_column = np.maximum(np.add.reduceat(pool.over(gain), starts, axis=1) - chance, 0)
    order = np.argsort(columns.facts, kind="stable")
    firsts = np.flatnonzero(np.diff(columns.facts[order], prepend=-1))
    by_fact = np.maximum.reduceat(by_column[:, order], firsts, axis=1)
    best = np.pad(-np.sort(-by_fact, axis=1), [(0, 0), (0, 2)])
    total, room = by_fact.sum(axis=1), pool.entropy + 0.02
    of_levels = by_column * columns.discrete
    return [
        *(best[:, :3].T / room),
        *_weakest_border(joint / pool.shares[:, None], starts, pool),
        np.log((total + 0.02) / room),
        np.log((total - best[:, 0] + 0.02) / room),
        np.arcsinh(total - pool.entropy),
        by_fact.mean(axis=1),
        total**2 / ((by_fact**2).sum(axis=1) + 1e-6) / by_fact.shape[1],
        of_levels.max(axis=1) / room,
        (by_column - of_levels).max(axis=1) / room,
        of_levels.sum(axis=1) / (by_column.sum(axis=1) + 0.01),
        (of_levels / (np.add.reduceat(special.entr(overall), starts) + 0.02)).max(axis=1),
    ]


def _weakest_border(shares: Floats, starts: Indexes, pool: Partitions) -> list[Floats]:
    """How far the two most alike clusters differ: in all columns, and in all but the best."""
    owner = np.repeat(np.arange(len(pool.k)), pool.k)
    a, b = np.nonzero(np.triu(owner[:, None] == owner, 1))
    roots = np.sqrt(shares)
    apart = -np.log(np.add.reduceat(roots[a] * roots[b], starts, axis=1) + 0.02).clip(max=0)
    least = np.full((2, len(pool.k)), 100.0)
    np.minimum.at(least[0], owner[a], apart.sum(axis=1))
    np.minimum.at(least[1], owner[a], apart.sum(axis=1) - apart.max(axis=1))
    return list(np.log(least + 0.05))


def _apart(points: Floats, pool: Partitions) -> list[Floats]:
    """The silhouette, overall and of the worst cluster, and the variance explained."""
    overall, each = pool.silhouettes(points, _PROBES)
    centered = points - points.mean(axis=0)
    between = pool.over(pool.shares * (pool.means(centered) ** 2).sum(axis=1))
    explained = between / (centered.var(axis=0).sum() + 1e-12)
    rate = -np.log(1.01 - explained) / (pool.entropy + 0.1)
    return [overall, pool.over(each, np.minimum), explained, rate]


def _cohesion(inside: Floats, pool: Partitions) -> list[Floats]:
    """From the share of neighbours that a partition keeps together."""
    chance = pool.over(pool.shares**2)
    return [inside - chance, np.log(0.01 + (1 - inside) / (1.001 - chance))]


def _stretched(points: Floats, pool: Partitions, count: int) -> list[Floats]:
    """What Gaussians of one shape gain over a single one. No linear map alters it."""
    centered = points - points.mean(axis=0)
    white = centered @ principal_axes(centered, count)
    white /= white.std(axis=0) + 1e-12
    means = np.split(pool.means(white) * np.sqrt(pool.shares)[:, None], pool.starts[1:])
    between = np.linalg.eigvalsh(np.array([each.T @ each for each in means])).clip(0, 1) * 0.99
    gain = -0.5 * np.log(1 - between).sum(axis=1)
    weakest = between[np.arange(len(between)), -np.clip(pool.k - 1, 1, white.shape[1])]
    return [
        np.arcsinh(gain - pool.entropy),
        np.log((gain + 0.05) / (pool.entropy + 0.05)),
        weakest,
        between[:, -1],
    ]
