"""The first pass over a file: every cell is kept as it was written, and every column surveyed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from peakmix.formats.cells import Cells
from peakmix.formats.opening import open_source
from peakmix.formats.source import Source, empty_file
from peakmix.formats.structured import read_frame
from peakmix.options import TableOptions
from peakmix.runtime.limits import Limits
from peakmix.runtime.progress import Progress
from peakmix.tables.evidence import Evidence
from peakmix.tables.spool import Spool
from peakmix.tables.tally import MOST_KEPT

_POOLED_CELLS = 4_000_000


@dataclass
class RawTable:
    source: Source
    spool: Spool
    evidence: dict[str, Evidence]
    rows: int

    def numbered_blocks(self) -> Iterator[tuple[np.ndarray[Any, Any], pa.RecordBatch]]:
        """Each block with its rows' numbers, which count from 1 and skip rows left out."""
        start = 0
        for block in self.spool:
            positions = np.arange(start, start + block.num_rows)
            yield positions + 1 + np.searchsorted(self.source.left_out, positions, "right"), block
            start += block.num_rows


def read_raw(
    data: Any, given: TableOptions, limits: Limits, scratch: Path, progress: Progress
) -> RawTable:
    """Read a path or a table in memory."""
    scratch.mkdir(exist_ok=True)
    if isinstance(data, str | Path):
        source = open_source(Path(data), given, limits, scratch)
    else:
        source = read_frame(data, given, limits)
    table = RawTable(source, Spool(scratch / "raw"), {}, 0)
    with ThreadPoolExecutor(1) as reader:  # parses the next block while this one is surveyed
        coming = reader.submit(next, source.blocks, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, source.blocks, None)
            _add(table, block, limits)
            progress("reading", source.fraction_read)
    if not table.rows or not table.evidence:
        raise empty_file()
    for survey in table.evidence.values():
        survey.finish(table.rows)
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
            table.evidence[name] = Evidence(capacity)
        table.evidence[name].add(column)
    table.spool.append(
        pa.record_batch([Cells.of(column).packed() for column in block.columns], block.schema.names)
    )
