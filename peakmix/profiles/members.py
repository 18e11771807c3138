"""A bounded sample of each cluster's members, from which it is described."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import written
from peakmix.columns.base.embedded import embedded_of
from peakmix.columns.base.modality import modalities_of
from peakmix.columns.base.profile import Groups
from peakmix.columns.base.scalar import scalars_of
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.tables.sample import evenly, take_rows
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, whole_column
from peakmix.tables.weights import drawn_by

_MOST_ROWS, _MOST_CELLS, _LEAST_EACH = 40_000, 800_000, 200
"""Bounds on the work, at which a median or a share is right to about 1%."""
_VECTOR_CELLS = 100  # what a vector costs, in scalars
_KEPT_OPEN = 64  # blocks. A wide one takes milliseconds to open, and a megabyte to hold
_EXAMPLES = 6  # a row of thumbnails


@dataclass(frozen=True)
class Members(Groups):
    """Typed rows, in the order of their clusters."""

    rows: Indexes
    """How many each cluster has, in the table."""
    table: Schema
    block: pa.RecordBatch
    examples: list[Indexes]
    """For each cluster, where in `block` the members nearest to its centres are."""

    @classmethod
    def draw(
        cls,
        table: Schema,
        blocks: Spool,
        order: Indexes,
        labels: Indexes,
        distances: Floats,
        weights: Values | None,
    ) -> "Members":
        """Evenly from each cluster, in the rows' hash `order`."""
        columns = table.with_role("feature", "describe")
        weights = np.ones(len(labels)) if weights is None else weights
        order, sizes = order[weights[order] > 0], np.bincount(labels, weights).astype(float)
        width = len(scalars_of(columns)) + _VECTOR_CELLS * len(modalities_of(columns))
        room = min(_MOST_ROWS, _MOST_CELLS // width)
        each = len(labels) if len(labels) <= room else max(_LEAST_EACH, room // len(sizes))
        by_cluster = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
        parts = np.split(by_cluster, np.cumsum(np.bincount(labels[order]))[:-1])
        drawn = [_some(rows, weights, each) for rows in parts]
        picks, stands_for = [rows for rows, _ in drawn], np.concatenate([w for _, w in drawn])
        counts = np.array(list(map(len, picks)))
        names = [column.name for column in (*scalars_of(columns), *modalities_of(columns))]
        names += [written(column.name) for column in embedded_of(columns)]
        examples = [
            start + np.argsort(distances[rows], kind="stable")[:_EXAMPLES]
            for start, rows in zip(np.cumsum(counts) - counts, picks, strict=True)
        ]
        block = take_rows(blocks, np.concatenate(picks), names)
        own = np.repeat(np.arange(len(sizes)), counts)
        opened = list(blocks) if len(blocks) <= _KEPT_OPEN else blocks

        def every_row(name: str) -> tuple[Values, Indexes, Values]:
            return whole_column(opened, name), labels, weights

        return cls(own, stands_for, sizes, every_row, np.bincount(labels), table, block, examples)

    def row_numbers(self, positions: Indexes) -> list[int]:
        """Of some members, in the file."""
        return list(self.block[ROW].take(positions).to_pylist())


def _some(rows: Indexes, weights: Values, size: int) -> tuple[Indexes, Values]:
    """Up to `size` of a cluster's rows, heavy ones first, and the weight that each stands for."""
    own = weights[rows]
    if len(rows) <= size or not np.ptp(own):
        rows = evenly(rows, size)
        stands_for = weights[rows]
    else:
        rows, stands_for = drawn_by(rows, own, own * size / own.sum())
    return rows, stands_for * (own.sum() / stands_for.sum())
