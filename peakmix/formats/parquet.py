"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from peakmix.errors import PeakmixError
from peakmix.formats.arrow import declared_in, plain_block
from peakmix.formats.source import Source, block_rows
from peakmix.formats.terms import Terms


def read_parquet(path: Path, terms: Terms) -> Source:
    """Limits are checked against the file's own account of itself, before any row is read."""
    source, limits = Source("parquet", conventions=terms.given), terms.limits

    def blocks() -> Iterator[pa.RecordBatch]:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                limits.check_columns(len(file.schema_arrow))
                limits.check_rows(file.metadata.num_rows)
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                limits.check_unpacked(sum(group.total_byte_size for group in groups))
                source.declared = declared_in(file.schema_arrow)
                for block in file.iter_batches(block_rows(file.metadata.num_columns)):
                    source.fraction_read += block.num_rows / file.metadata.num_rows
                    yield plain_block(block)
        except (pa.ArrowException, OSError) as error:
            raise PeakmixError("unreadable_file", f"The Parquet file is damaged: {error}") from None

    source.blocks = blocks()
    return source
