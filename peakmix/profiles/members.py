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
from peakmix.tables.typed import ROW, numbers_of

_MOST_ROWS, _MOST_CELLS, _LEAST_EACH = 40_000, 800_000, 200
"""Bounds on the work, at which a median or a share is right to about 1%."""
_VECTOR_CELLS = 100  # what a vector costs, in scalars
_EXAMPLES = 6  # a row of thumbnails


@dataclass(frozen=True)
class Members(Groups):
    """Typed rows, in the order of their clusters."""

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
    ) -> "Members":
        """Evenly from each cluster, in the rows' hash `order`."""
        columns = table.with_role("feature", "describe")
        sizes = np.bincount(labels)
        width = len(scalars_of(columns)) + _VECTOR_CELLS * len(modalities_of(columns))
        room = min(_MOST_ROWS, _MOST_CELLS // width)
        each = len(labels) if len(labels) <= room else max(_LEAST_EACH, room // len(sizes))
        by_cluster = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
        picks = [evenly(rows, each) for rows in np.split(by_cluster, np.cumsum(sizes)[:-1])]
        counts = np.array(list(map(len, picks)))
        names = [column.name for column in (*scalars_of(columns), *modalities_of(columns))]
        names += [written(column.name) for column in embedded_of(columns)]
        examples = [
            start + np.argsort(distances[rows], kind="stable")[:_EXAMPLES]
            for start, rows in zip(np.cumsum(counts) - counts, picks, strict=True)
        ]
        block = take_rows(blocks, np.concatenate(picks), names)
        own = np.repeat(np.arange(len(sizes)), counts)

        def every_row(name: str) -> tuple[Values, Indexes]:
            return np.concatenate([numbers_of(each, name) for each in blocks]), labels

        return cls(own, (sizes / counts)[own], sizes, every_row, table, block, examples)

    def row_numbers(self, positions: Indexes) -> list[int]:
        """Of some members, in the file."""
        return list(self.block[ROW].take(positions).to_pylist())
