"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from peakmix.errors import PeakmixError
from peakmix.formats.arrow import declared_in, decoded_size, plain_blocks
from peakmix.formats.source import Source, block_rows
from peakmix.formats.terms import Terms
from peakmix.runtime.limits import ROW_BYTES, Limits

_VALUE_BYTES = 4  # the least that a value takes in a block


def read_parquet(path: Path, terms: Terms) -> Source:
    """Limits are checked against the file's own account of itself, before any row is read."""
    source, limits = Source("parquet", conventions=terms.given), terms.limits

    def blocks() -> Iterator[pa.RecordBatch]:
        try:
            plan = pyarrow.parquet.read_metadata(path)
            limits.check_columns(plan.num_columns)
            limits.check_rows(plan.num_rows)
            step, repeating = _survey(plan, limits)
            with pyarrow.parquet.ParquetFile(
                path, metadata=plan, read_dictionary=repeating
            ) as file:
                source.declared, size = declared_in(file.schema_arrow), 0
                for block in file.iter_batches(step):
                    source.fraction_read += block.num_rows / plan.num_rows
                    limits.check_unpacked(size := size + (own := decoded_size(block)))
                    yield from plain_blocks(block, own, limits)
        except (pa.ArrowException, OSError) as error:
            raise PeakmixError("unreadable_file", f"The Parquet file is damaged: {error}") from None

    source.blocks = blocks()
    return source


def _survey(plan: pyarrow.parquet.FileMetaData, limits: Limits) -> tuple[int, list[str]]:
    """The rows to read at once; and the columns of text that must stay dictionaries meanwhile.

    The file gives its size as encoded, where one long text or list may stand for millions.
    """
    repeating, total, widest = dict[str, bool](), 0, 1.0
    for group in map(plan.row_group, range(plan.num_row_groups)):
        chunks = list(map(group.column, range(plan.num_columns)))
        size = sum(
            max(each.total_uncompressed_size, _VALUE_BYTES * each.num_values) for each in chunks
        )
        limits.check_unpacked(total := total + size)
        widest = max(widest, size / max(group.num_rows, 1))
        for each in (each for each in chunks if each.physical_type == "BYTE_ARRAY"):
            plain = each.has_dictionary_page and not any("DELTA" in e for e in each.encodings)
            repeating[each.path_in_schema] = plain and repeating.get(each.path_in_schema, True)
    limits.check_row_bytes(widest)
    step = min(block_rows(plan.num_columns), int(ROW_BYTES // widest))
    return step, [name for name, kept in repeating.items() if kept]
