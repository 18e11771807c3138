"""The second pass: cells become numbers. Blocks stay on disk, and are read as `Rows`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import Column
from peakmix.columns.base.modality import modalities_of
from peakmix.columns.base.scalar import scalars_of
from peakmix.formats.cells import Cells
from peakmix.runtime.arrays import Floats, Values
from peakmix.tables.embedder import Embedder
from peakmix.tables.raw import RawTable, raw_column

ROW = ""
"""Where a typed block keeps its row numbers. No column of a user's has a blank name."""


class Rows(NamedTuple):
    """What a model takes: a number for each scalar column, and a matrix for each other column."""

    values: Values
    vectors: list[Floats]

    def take(self, which: Any) -> "Rows":
        """Some of the rows, by any index of NumPy's."""
        return Rows(self.values[which], [matrix[which] for matrix in self.vectors])

    @classmethod
    def of(cls, block: pa.RecordBatch, columns: Sequence[Column]) -> "Rows":
        """From a typed block."""
        scalars = scalars_of(columns)
        values = np.empty((block.num_rows, len(scalars)), order="F")
        for at, column in enumerate(scalars):
            values[:, at] = numbers_of(block, column.name)
        return cls(values, [matrix_of(block, column.name) for column in modalities_of(columns)])


def numbers_of(block: pa.RecordBatch, name: str) -> Values:
    """A scalar column of a typed block."""
    cells = Cells.of(block[name])
    return cells.spread(cells.values.to_numpy())


def whole_column(blocks: Iterable[pa.RecordBatch], name: str) -> Values:
    """A scalar column of a typed table."""
    return np.concatenate([numbers_of(block, name) for block in blocks])


def matrix_of(block: pa.RecordBatch, name: str) -> Floats:
    """A column of vectors of a typed block."""
    return np.asarray(block[name].flatten().to_numpy().reshape(-1, block[name].type.list_size))


def typed_blocks(
    raw: RawTable, columns: Sequence[Column], embedder: Embedder
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Each raw block, and its typed form, in which a cell that cannot be read is `UNREADABLE`."""
    for numbers, block in raw.numbered_blocks():
        typed, embed = {ROW: pa.array(numbers)}, partial(embedder, numbers)
        for column in columns:
            typed |= column.typed(raw_column(block, column.given_as), embed)
        yield block, pa.record_batch(typed)
