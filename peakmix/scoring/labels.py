"""Score whole blocks, and write the labels as Parquet and as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from peakmix.formats.source import unique_names
from peakmix.model.model import Scorer
from peakmix.runtime.threads import in_parallel
from peakmix.tables.schema import Column
from peakmix.tables.typed import ROW, Rows, written

_PART_ROWS = 8192
_OWN_NAMES = ["row", "cluster", "distance", "outlier", "error"]
# What a spreadsheet would run, unless it is a plain number.
_FORMULA = r"^[\s]*[=+\-@＝＋－＠]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def score_block(score: Scorer, features: Sequence[Column], block: pa.RecordBatch) -> pa.RecordBatch:
    """The cluster, distance and outlier flag of each row of a typed block."""

    def score_part(start: int) -> pa.RecordBatch:
        scores = score(Rows.of(block.slice(start, _PART_ROWS), features))
        return pa.record_batch(
            {
                "cluster": scores.cluster.astype(np.int32),
                "distance": scores.distance.astype(np.float32),
                "outlier": scores.outlier,
            }
        )

    return pa.concat_batches(in_parallel(score_part, range(0, block.num_rows or 1, _PART_ROWS)))


def label_block(
    block: pa.RecordBatch, identifiers: Sequence[Column], scored: pa.RecordBatch
) -> pa.RecordBatch:
    """Row numbers, identifiers and results. An identifier gives way if its name is taken."""
    names = unique_names([*_OWN_NAMES, *(column.name for column in identifiers)])[len(_OWN_NAMES) :]
    cells = [block[written(column.name)] for column in identifiers]
    return pa.record_batch(
        [block[ROW], *cells, *scored.columns], names=["row", *names, *scored.schema.names]
    )


def write_parquet(blocks: Iterable[pa.RecordBatch], path: Path) -> None:
    first = next(rest := iter(blocks))
    with pyarrow.parquet.ParquetWriter(path, first.schema, use_dictionary=["cluster"]) as writer:
        for block in chain([first], rest):
            writer.write_batch(block)


def as_csv(blocks: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    for at, block in enumerate(blocks):
        if at == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(
                _inert(pa.array(block.schema.names)).to_pylist()
            )
            yield header.getvalue().encode()
        columns = [
            _inert(cells) if pa.types.is_string(cells.type) else cells for cells in block.columns
        ]
        body = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=False, batch_size=16_384)
        pyarrow.csv.write_csv(pa.record_batch(columns, schema=block.schema), body, options)
        yield body.getvalue().to_pybytes()


def _inert(cells: pa.Array) -> pa.Array:
    """A leading apostrophe makes a spreadsheet take a cell as text."""
    runs = pc.match_substring_regex(cells, _FORMULA)
    if not pc.any(runs).as_py():
        return cells
    runs = pc.and_not(runs, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
