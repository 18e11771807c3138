"""Feather, which is Arrow's own file format."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from peakmix.errors import PeakmixError
from peakmix.formats.arrow import declared_in, decoded_size, plain_blocks
from peakmix.formats.source import Source
from peakmix.formats.terms import Terms


def read_feather(path: Path, terms: Terms) -> Source:
    """Batch by batch, as it was written."""
    source = Source("feather", conventions=terms.given)

    def blocks() -> Iterator[pa.RecordBatch]:
        try:
            file, size = pa.ipc.open_file(pa.memory_map(str(path))), 0
            terms.limits.check_columns(len(file.schema))
            source.declared = declared_in(file.schema)
            for at in range(file.num_record_batches):
                (batch := file.get_batch(at)).validate(full=True)
                terms.limits.check_unpacked(size := size + (own := decoded_size(batch)))
                source.fraction_read = (at + 1) / file.num_record_batches
                yield from plain_blocks(batch, own, terms.limits)
        except (pa.ArrowException, OSError) as error:
            raise PeakmixError("unreadable_file", f"The Feather file is damaged: {error}") from None

    source.blocks = blocks()
    return source
