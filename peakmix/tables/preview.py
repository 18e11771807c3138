"""Each column's first cells as they were read, and its range."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import Column
from peakmix.columns.base.scalar import Scalar
from peakmix.formats.cells import Cells
from peakmix.results.table import ColumnPreview
from peakmix.runtime.arrays import Values
from peakmix.tables.raw import RawTable, raw_column
from peakmix.wording import Value

_ROWS, _CHARACTERS = 8, 80  # enough to see a shifted header or a wrong decimal mark


def previews(
    columns: Sequence[Column], raw: RawTable, typed: Iterable[pa.RecordBatch] = ()
) -> list[ColumnPreview]:
    """Of the columns that the user gave. Those that the `typed` blocks lack are read here."""
    given = [column for column in columns if not column.source]
    ends: dict[str, list[float]] = {
        column.name: [] for column in given if isinstance(column, Scalar) and column.continuous
    }
    unread = {c.name: c for c in given if c.name in ends and isinstance(c, Scalar)}
    for block in typed:
        for name in ends.keys() & block.schema.names:
            ends[name] += _ends(Cells.of(block[name]).values.to_numpy())
            unread.pop(name, None)
    for block in raw.spool if unread else ():
        for name, column in unread.items():
            ends[name] += _ends(column.parse(Cells.of(raw_column(block, name)).values))
    first = next(iter(raw.spool)).slice(0, _ROWS)
    return [_preview(c, raw_column(first, c.name), ends.get(c.name, [])) for c in given]


def _ends(values: Values) -> list[float]:
    known = values[np.isfinite(values)]
    return [known.min(), known.max()] if len(known) else []


def _preview(column: Column, raw: pa.Array, ends: list[float]) -> ColumnPreview:
    cells: list[Value] = [
        None if cell in (None, "") else cell if isinstance(cell, float) else str(cell)[:_CHARACTERS]
        for cell in raw.to_pylist()
    ]
    if not isinstance(column, Scalar):
        return ColumnPreview(name=column.name, first=cells, range=None)
    values = column.parse_objects(raw.to_pylist()).tolist()
    return ColumnPreview(
        name=column.name,
        first=[
            None
            if not np.isfinite(value)
            else cell
            if (read := column.shown(value)) is None
            else read
            for cell, value in zip(cells, values, strict=True)
        ],
        range=(column.shown(min(ends)), column.shown(max(ends))) if ends else None,
    )
