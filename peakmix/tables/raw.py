"""The first pass over a table: every cell is kept as it was written, and every column studied."""

import heapq
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.tally import MOST_KEPT
from peakmix.columns.registry import SIGNS
from peakmix.formats.cells import Cells
from peakmix.formats.source import Source, empty_file
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.limits import Limits
from peakmix.runtime.progress import Progress
from peakmix.tables.spool import Spool

_POOLED_CELLS = 4_000_000  # distinct cells held for all columns together: about 100 MB


@dataclass
class RawTable:
    """Blocks of cells on disk, and the evidence on each column."""

    source: Source
    spool: Spool
    evidence: dict[str, Evidence]
    rows: int

    def numbered_blocks(self) -> Iterator[tuple[Indexes, pa.RecordBatch]]:
        """Each block with its rows' numbers, which count from 1 and skip rows left out."""
        start = 0
        for block in self.spool:
            positions = np.arange(start, start + block.num_rows)
            yield positions + 1 + np.searchsorted(self.source.left_out, positions, "right"), block
            start += block.num_rows

    def some_cells(self, name: str, count: int) -> list[str]:
        """A bounded choice of a column's filled cells that does not depend on the order of rows."""
        texts = (Cells.of(raw_column(block, name)).text().to_pylist() for block in self.spool)
        cells = filter(None, chain.from_iterable(texts))
        return heapq.nsmallest(count, cells, key=lambda cell: (zlib.crc32(cell.encode()), cell))


def raw_column(block: pa.RecordBatch, name: str) -> pa.Array:
    """A column of a raw block; blank if the block lacks it, as in JSON Lines it may."""
    at = block.schema.get_field_index(name)
    return block.column(at) if at >= 0 else pa.repeat("", block.num_rows).dictionary_encode()


def read_raw(source: Source, limits: Limits, scratch: Path, progress: Progress) -> RawTable:
    """Read a source to its end."""
    table = RawTable(source, Spool(scratch / "raw"), {}, 0)
    with ThreadPoolExecutor(1) as reader:  # parses the next block while this one is studied
        coming = reader.submit(next, source.blocks, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, source.blocks, None)
            _add(table, block, limits)
            progress("reading", source.fraction_read)
    if not table.rows or not table.evidence:
        raise empty_file(has_header=bool(source.names))
    for evidence in table.evidence.values():
        evidence.finish(table.rows)
    return table


def _add(table: RawTable, block: pa.RecordBatch, limits: Limits) -> None:
    if not block.num_rows:
        return
    table.rows += block.num_rows
    limits.check_rows(table.rows)
    limits.check_columns(len(table.evidence.keys() | set(block.schema.names)))
    capacity = max(MOST_KEPT, min(500_000, _POOLED_CELLS // block.num_columns))
    for name, column in zip(block.schema.names, block.columns, strict=True):
        if name not in table.evidence:
            table.evidence[name] = Evidence(capacity, SIGNS)
        table.evidence[name].add(column)
    table.spool.append(
        pa.record_batch([Cells.of(column).packed() for column in block.columns], block.schema.names)
    )
