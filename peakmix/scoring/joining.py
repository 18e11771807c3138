"""Labels, with the columns of the table that they are for."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.formats.cells import Cells
from peakmix.formats.source import unique_names
from peakmix.formats.terms import Terms
from peakmix.runtime.progress import silent
from peakmix.tables.raw import RawTable, raw_column, read_raw
from peakmix.tables.reopening import reopen, restyled
from peakmix.tables.schema import Schema

_Parts = Iterator[tuple[pa.Array, pa.RecordBatch, pa.RecordBatch]]
"""Row numbers, with their raw cells and their labels."""


def with_inputs(
    labels: Iterable[pa.RecordBatch], schema: Schema, data: Any, terms: Terms, typed: bool
) -> Iterator[pa.RecordBatch]:
    """`row`, the table's columns, and the results. With `group_by`, each line has its key's.

    The table is read again, as it was for its labels. Its cells are text, as they were written,
    unless plain numbers are to be `typed`. A column gives way if its name is taken.
    """
    with TemporaryDirectory(prefix="peakmix-") as name:
        raw = read_raw(reopen(schema, data, terms, Path(name)), terms.limits, Path(name), silent)
        columns = restyled(schema.roll_up.columns if schema.roll_up else schema.columns, raw)
        given = (each for each in scalars_of(columns) if typed and each.name in raw.evidence)
        plain = {each.name: each for each in given if each.is_plain(raw.evidence[each.name])}
        key = schema.roll_up and schema.roll_up.by.key
        for numbers, block, found in _by_key(raw, labels, key) if key else _by_row(raw, labels):
            results = found.select(found.schema.names[found.schema.get_field_index("cluster") :])
            own = ["row", *results.schema.names]
            names = unique_names([*own, *raw.evidence])[len(own) :]
            cells = [_cells(raw_column(block, name), plain.get(name)) for name in raw.evidence]
            yield pa.record_batch([numbers, *cells, *results.columns], ["row", *names, *own[1:]])


def _cells(raw: pa.Array, plain: Scalar | None) -> pa.Array:
    cells = Cells.of(
        raw.fill_null("") if raw.null_count and pa.types.is_dictionary(raw.type) else raw
    )
    if plain:
        return pa.array(cells.spread(plain.parse(cells.values)), from_pandas=True)
    return cells.text()


def _by_key(raw: RawTable, labels: Iterable[pa.RecordBatch], key: str) -> _Parts:
    whole = pa.concat_batches(list(labels))
    for numbers, block in raw.numbered_blocks():
        keys = Cells.of(raw_column(block, key)).text()
        yield pa.array(numbers), block, whole.take(pc.index_in(keys, whole.column(1)))


def _by_row(raw: RawTable, labels: Iterable[pa.RecordBatch]) -> _Parts:
    """A batch has labels for malformed rows too, whose cells stay blank."""
    blocks = raw.numbered_blocks()
    numbers, block = next(blocks)
    for found in labels:
        while len(found):
            rows = found["row"].to_numpy()
            if rows[0] > numbers[-1] and (later := next(blocks, None)):
                numbers, block = later
            count = int(np.searchsorted(rows, numbers[-1], "right")) or len(rows)
            own, found = found.slice(0, count), found.slice(count)
            yield own["row"], block.take(pc.index_in(own["row"], pa.array(numbers))), own
