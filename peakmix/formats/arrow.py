"""Arrow data, whether from Parquet or from memory, as blocks of cells."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from peakmix.formats.cells import as_text
from peakmix.formats.source import block_rows, clean_name, unique_names
from peakmix.options import ColumnType
from peakmix.runtime.limits import ROW_BYTES, Limits

_REASONS: dict[ColumnType, str] = {"identifier": "the table's index", "text": "a list of texts"}
_KEY = b"peakmix"


def declaring(declared: Mapping[str, ColumnType]) -> dict[bytes, bytes]:
    """Metadata for a schema, by which its columns keep their types on the way through Parquet."""
    return {_KEY: json.dumps(declared).encode()}


def declared_in(schema: pa.Schema) -> dict[str, tuple[ColumnType, str]]:
    """The types that `declaring` or pandas noted. Metadata in any other form says nothing."""
    with suppress(ValueError, TypeError, KeyError, AttributeError):
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        types = {name: "identifier" for name in index if isinstance(name, str)}
        types |= json.loads((schema.metadata or {}).get(_KEY, "{}"))
        return {clean_name(n): (kind, _REASONS[kind]) for n, kind in types.items()}  # type: ignore[index,misc]
    return {}


def plain_block(block: pa.RecordBatch) -> pa.RecordBatch:
    """With structs flattened, unique names, and only the kinds of column that a block may hold."""
    table = pa.Table.from_batches([block])
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    names = table.column_names
    kept = [at for at, name in enumerate(names) if not name.startswith("__index_level_")]
    columns = [_plain(table.column(at).combine_chunks()) for at in kept]
    return pa.record_batch(columns, names=unique_names([names[at] for at in kept]))


def decoded_size(block: pa.RecordBatch) -> int:
    """Its bytes once each row has its own copy of any text that a dictionary holds."""
    return sum(map(_decoded_size, block.columns))


def _decoded_size(column: pa.Array) -> int:
    kind = column.type
    if pa.types.is_struct(kind):
        return sum(map(_decoded_size, column.flatten()))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _decoded_size(column.flatten())
    if pa.types.is_dictionary(kind) and not pa.types.is_primitive(kind.value_type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)


def plain_blocks(block: pa.RecordBatch, size: int, limits: Limits) -> Iterator[pa.RecordBatch]:
    """A block whose decoded `size` is large comes in slices."""
    limits.check_row_bytes(size / max(len(block), 1))
    step = max(1, min(block_rows(block.num_columns), len(block) * ROW_BYTES // max(size, 1)))
    return (plain_block(block.slice(at, step)) for at in range(0, len(block), step))


def holds_vectors(kind: pa.DataType) -> bool:
    """Whether it is any kind of list of numbers."""
    inner = getattr(kind, "value_type", pa.null())
    numbers = pa.types.is_floating(inner) or pa.types.is_integer(inner)
    return bool(pa.types.is_nested(kind) and numbers)


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return pc.cast(column, pa.float64(), safe=False)
    if holds_vectors(column.type):
        return pc.cast(column, pa.list_(pa.float32()), safe=False)
    if pa.types.is_duration(column.type):  # as a number, it would be in a unit of Arrow's choice
        return as_text(column.cast(pa.duration("us"), safe=False)).dictionary_encode()
    try:
        text = pc.cast(column, pa.string()).fill_null("")
    except pa.ArrowException:
        text = as_text(column)
    return text.dictionary_encode()
