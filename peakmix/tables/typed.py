"""The second pass: cells become numbers. Blocks stay on disk, and are read as `Rows`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from peakmix.formats.cells import Cells, as_text, is_vector
from peakmix.runtime.arrays import Floats
from peakmix.tables.parser import UNREADABLE, CellParser
from peakmix.tables.schema import Column

ROW = ""
"""Where a typed block keeps its row numbers. No column of a user's has a blank name."""
LARGEST_COMPONENT = 1e15
"""A vector with anything larger, or with NaN, counts as missing."""
Embedder = Callable[[list[str], NDArray[np.int64]], Floats]
"""Turns a column's cells, given with their row numbers, into vectors; NaN where there is none."""


def written(name: str) -> str:
    """Where a typed block keeps a column's cells as written. No name has a line break."""
    return f"{name}\n"


class Rows(NamedTuple):
    """What a model takes: a number for each scalar column, and a matrix for each other column."""

    values: NDArray[np.float64]
    vectors: list[Floats]

    def take(self, which: Any) -> "Rows":
        return Rows(self.values[which], [matrix[which] for matrix in self.vectors])

    @classmethod
    def of(cls, block: pa.RecordBatch, columns: Sequence[Column]) -> "Rows":
        scalars = [column for column in columns if column.is_scalar]
        values = np.empty((block.num_rows, len(scalars)), order="F")
        for at, column in enumerate(scalars):
            values[:, at] = numbers_of(block, column.name)
        return cls(values, [matrix_of(block, c.name) for c in columns if not c.is_scalar])


def numbers_of(block: pa.RecordBatch, name: str) -> NDArray[np.float64]:
    cells = Cells.of(block[name])
    return cells.spread(cells.values.to_numpy())


def matrix_of(block: pa.RecordBatch, name: str) -> Floats:
    return np.asarray(block[name].flatten().to_numpy().reshape(-1, block[name].type.list_size))


def raw_column(block: pa.RecordBatch, name: str) -> pa.Array:
    """A column of a raw block; blank if the block lacks it, as in JSON Lines it may."""
    at = block.schema.get_field_index(name)
    return block.column(at) if at >= 0 else pa.repeat("", block.num_rows).dictionary_encode()


def type_block(
    block: pa.RecordBatch,
    numbers: NDArray[np.int64],
    columns: Sequence[Column],
    parsers: Mapping[str, CellParser],
    embedders: Mapping[str, Embedder],
) -> pa.RecordBatch:
    """Type the given columns. A cell that cannot be read becomes `UNREADABLE`."""
    typed = {ROW: pa.array(numbers)}
    for column in columns:
        raw = raw_column(block, column.given_as)
        cells = Cells.of(raw)
        if column.is_scalar:
            typed[column.name] = coded(parsers[column.name].values(cells.values), cells.index)
        elif column.type == "vector":
            typed[column.name] = _as_arrow(_vectors(raw, column.width or 0))
        else:
            text = as_text(cells.values)
            text = typed[written(column.name)] = (
                text if cells.index is None else text.take(cells.index)
            )
            if column.name in embedders:
                typed[column.name] = _as_arrow(embedders[column.name](text.to_pylist(), numbers))
    return pa.record_batch(typed)


def coded(values: NDArray[np.float64], index: NDArray[Any] | None) -> pa.Array:
    return Cells(pa.array(values), index).packed()


def _as_arrow(matrix: Floats) -> pa.Array:
    flat = pa.array(matrix.astype(np.float32, copy=False).ravel())
    return pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])


def _vectors(raw: pa.Array, width: int) -> Floats:
    matrix = np.full((len(raw), width), np.nan, np.float32)
    if not is_vector(raw.type):
        cells = Cells.of(raw)
        matrix[cells.spread(np.array(as_text(cells.values)) != "")] = UNREADABLE
        return matrix
    lengths = raw.value_lengths().fill_null(0).to_numpy()
    flat = raw.filter(lengths == width).flatten().to_numpy(zero_copy_only=False)
    matrix[lengths == width] = flat.reshape(-1, width)
    matrix[~(np.abs(matrix) < LARGEST_COMPONENT).all(axis=1)] = np.nan
    matrix[(lengths != width) & (lengths > 0)] = UNREADABLE
    return matrix
