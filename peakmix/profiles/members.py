"""A bounded sample of each cluster's members, from which it is described."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from peakmix.runtime.arrays import Floats, Indexes
from peakmix.tables.sample import evenly, take_rows
from peakmix.tables.schema import Column, Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, written

_MOST_ROWS, _MOST_CELLS, _LEAST_EACH = 40_000, 800_000, 200
_EXAMPLES = 6


@dataclass(frozen=True)
class Members:
    table: Schema
    block: pa.RecordBatch
    labels: Indexes
    """Ascending."""
    weights: NDArray[np.float64]
    """How many rows of the table each stands for."""
    sizes: Indexes
    examples: list[Indexes]
    """For each cluster, where in `block` the members nearest to its centres are."""

    @classmethod
    def draw(
        cls,
        table: Schema,
        blocks: Spool,
        order: Indexes,
        labels: NDArray[np.int32],
        distances: Floats,
    ) -> "Members":
        columns = table.with_role("feature", "describe")
        sizes = np.bincount(labels)
        room = min(_MOST_ROWS, _MOST_CELLS // sum(1 if c.is_scalar else 100 for c in columns))
        each = len(labels) if len(labels) <= room else max(_LEAST_EACH, room // len(sizes))
        by_cluster = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
        picks = [evenly(rows, each) for rows in np.split(by_cluster, np.cumsum(sizes)[:-1])]
        counts = np.array(list(map(len, picks)))
        names = [column.name for column in columns]
        names += [written(column.name) for column in columns if column.is_media]
        examples = [
            start + np.argsort(distances[rows], kind="stable")[:_EXAMPLES]
            for start, rows in zip(np.cumsum(counts) - counts, picks, strict=True)
        ]
        block = take_rows(blocks, np.concatenate(picks), names)
        own = np.repeat(np.arange(len(sizes)), counts)
        return cls(table, block, own, (sizes / counts)[own], sizes, examples)

    @property
    def k(self) -> int:
        return len(self.sizes)

    def row_numbers(self, positions: Indexes) -> list[int]:
        return list(self.block[ROW].take(positions).to_pylist())

    def examples_by_column(self) -> list[tuple[int, Column, int, str]]:
        """The examples' media and texts: the column's place, the column, the row and the cell."""
        positions = np.concatenate(self.examples)
        return [
            (place, column, row, cell)
            for place, column in enumerate(self.table.columns)
            if column.used and column.is_media and not column.source
            for row, cell in zip(
                self.row_numbers(positions),
                self.block[written(column.name)].take(positions).to_pylist(),
                strict=True,
            )
            if cell
        ]
