"""Formats whose cells already have types: Parquet, JSON Lines and data frames."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from peakmix.errors import PeakmixError
from peakmix.formats.cells import as_text, spell
from peakmix.formats.source import Source, block_rows, unique_names
from peakmix.options import TableOptions
from peakmix.runtime.limits import Limits

_JSON_BLOCK_ROWS = 20_000


def read_parquet(path: Path, given: TableOptions, limits: Limits) -> Source:
    source = Source("parquet", conventions=given)

    def blocks() -> Iterator[pa.RecordBatch]:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                limits.check_columns(len(file.schema_arrow))
                limits.check_rows(file.metadata.num_rows)
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                limits.check_unpacked(sum(group.total_byte_size for group in groups))
                names = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
                for block in file.iter_batches(block_rows(len(names)), columns=names):
                    source.fraction_read += block.num_rows / file.metadata.num_rows
                    yield _plain_block(block.schema.names, block.columns)
        except (pa.ArrowException, OSError) as error:
            raise PeakmixError("unreadable_file", f"The Parquet file is damaged: {error}") from None

    source.blocks = blocks()
    return source


def read_json_lines(path: Path, given: TableOptions, limits: Limits) -> Source:
    def blocks() -> Iterator[pa.RecordBatch]:
        with path.open(encoding=given.encoding or "utf-8-sig") as file:
            records = _json_records(file)
            while chunk := list(islice(records, _JSON_BLOCK_ROWS)):
                yield _record_block(chunk, limits)

    return Source("jsonl", blocks(), given)


def read_frame(data: Any, given: TableOptions, limits: Limits) -> Source:
    """A pandas, polars or Arrow table, a list of records, a mapping of columns or an array."""
    if isinstance(data, Sequence) and data and isinstance(data[0], Mapping):
        whole = _record_block(data, limits)
    elif isinstance(data, Mapping):
        whole = _plain_block(list(map(str, data)), list(map(_from_objects, data.values())))
    elif hasattr(data, "iloc"):
        columns = [_from_objects(data.iloc[:, at]) for at in range(data.shape[1])]
        whole = _plain_block(list(map(str, data.columns)), columns)
    elif hasattr(data, "__arrow_c_stream__"):
        table = pa.table(data)
        whole = _plain_block(table.column_names, [part.combine_chunks() for part in table.columns])
    else:
        matrix = np.asarray(data, dtype=None if hasattr(data, "dtype") else object)
        if matrix.ndim != 2:
            raise PeakmixError("unreadable_file", "The data must be a table: rows of columns.")
        whole = _plain_block([""] * matrix.shape[1], list(map(_from_objects, matrix.T)))
    step = block_rows(whole.num_columns)
    return Source("frame", (whole.slice(at, step) for at in range(0, len(whole), step)), given)


def _json_records(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    number = 0
    try:
        for number, line in enumerate(lines, 1):  # noqa: B007
            if line.strip():
                record = json.loads(line)
                if not isinstance(record, dict):
                    raise ValueError("it is not an object")
                yield record
    except (ValueError, RecursionError) as error:
        raise PeakmixError(
            "unreadable_file",
            f"Line {number or 1} is not valid JSON Lines, which is UTF-8 with one object on each "
            f"line: {getattr(error, 'msg', error)}.",
        ) from None


def _record_block(records: Sequence[Mapping[str, Any]], limits: Limits) -> pa.RecordBatch:
    keys = list({key: None for record in records for key in record})
    limits.check_columns(len(keys))
    columns = [_from_objects([record.get(key) for record in records]) for key in keys]
    return _plain_block(list(map(str, keys)), columns)


def _from_objects(values: Any) -> pa.Array:
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        column = pa.array([spell(value).encode(errors="replace") for value in values], pa.string())
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _plain_block(names: list[str], columns: list[pa.Array]) -> pa.RecordBatch:
    return pa.record_batch(list(map(_plain, columns)), names=unique_names(names))


def _plain(column: pa.Array) -> pa.Array:
    """One of the three kinds of column that a block may hold."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return pc.cast(column, pa.float64(), safe=False)
    if hasattr(kind, "value_type") and (
        pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
    ):
        return pc.cast(column, pa.list_(pa.float32()), safe=False)
    try:
        text = pc.cast(column, pa.string()).fill_null("")
    except pa.ArrowException:
        text = as_text(column)
    return text.dictionary_encode()
