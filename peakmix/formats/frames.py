"""Tables in memory: frames, series, arrays, sparse matrices, and lists of records or of texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from peakmix.errors import PeakmixError
from peakmix.formats import dates
from peakmix.formats.arrow import declared_in, declaring, holds_vectors, plain_block
from peakmix.formats.cells import matches, spell
from peakmix.formats.source import Source, block_rows, flattened, unique_names
from peakmix.formats.terms import Terms
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits

_NOT_A_TABLE = (
    "The data must be a table: a frame, a series, a two-dimensional array, or a list of records "
    "or of texts. Reshape your data: one column of numbers is array.reshape(-1, 1)."
)


@dataclass(frozen=True)
class Positional:
    """A table whose columns, if they have no names of their own, are these."""

    data: Any
    names: Sequence[str]


class _Columns(NamedTuple):
    names: list[str]
    cells: list[Any]
    declared: Mapping[str, ColumnType] = {}


def read_frame(data: Any, terms: Terms) -> Source:
    """Every row of the data becomes a row of a block, even if all its cells are blank."""
    first = next(rest := arrow_blocks(data, terms.limits))
    blocks = map(plain_block, chain([first], rest))
    return Source("frame", blocks, terms.given, declared=declared_in(first.schema))


def arrow_blocks(data: Any, limits: Limits) -> Iterator[pa.RecordBatch]:
    """At least one block, in types that Parquet can hold."""
    for names, cells, declared in _parts(data, limits):
        arrays = [_spelt(each) if (array := _native(each)) is None else array for each in cells]
        if len(set(map(len, arrays))) > 1:
            raise PeakmixError("unreadable_file", "The columns differ in length.")
        whole = pa.record_batch(arrays, unique_names(names), metadata=declaring(declared))
        step = block_rows(len(names))
        yield from (whole.slice(at, step) for at in range(0, len(whole) or 1, step))


def as_records(data: Any) -> Sequence[Any]:
    """A list is of records already. In a column of mixed types, each cell keeps its own."""
    if isinstance(data, list | tuple):
        return data
    records: list[dict[str, Any]] = []
    for names, cells, _ in _parts(data, Limits()):
        lists = [
            _objects(each) if (a := _native(each)) is None else a.to_pylist() for each in cells
        ]
        keys = unique_names(names)
        records += [dict(zip(keys, row, strict=True)) for row in zip(*lists, strict=True)]
    return records


def _parts(data: Any, limits: Limits) -> Iterator[_Columns]:
    """A sparse matrix is made dense a few rows at a time. Anything else is one part."""
    data, names = (data.data, data.names) if isinstance(data, Positional) else (data, None)
    parts: Iterable[Any] = [data]
    if hasattr(data, "tocsr") and data.ndim == 2:
        limits.check_columns(data.shape[1])
        rows, step = data.tocsr(), block_rows(data.shape[1])
        parts = (rows[at : at + step].toarray() for at in range(0, data.shape[0] or 1, step))
    for part in parts:
        columns = _columns(part, limits)
        if names is not None and not any(columns.names):
            if len(columns.names) != len(names):
                raise PeakmixError(
                    "no_known_columns",
                    f"X has {len(columns.names)} features, but PeakMix is expecting {len(names)} "
                    "features as input.",
                )
            columns = columns._replace(names=list(names))
        yield _unnested(columns, limits)


def _columns(data: Any, limits: Limits) -> _Columns:
    if isinstance(data, Mapping):
        if not all(hasattr(each, "__len__") and type(each) is not str for each in data.values()):
            raise PeakmixError("unreadable_file", "One record is no table. Put it in a list.")
        return _Columns(list(map(str, data)), list(data.values()))
    if hasattr(data, "iloc"):
        return _of_pandas(data)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        whole = pa.chunked_array(data if hasattr(data, "__arrow_c_stream__") else [pa.array(data)])
        if not pa.types.is_struct(whole.type):
            return _Columns([getattr(data, "name", "")], [whole])
        return _Columns([each.name for each in whole.type], whole.flatten())
    if isinstance(data, Sequence) and any(isinstance(each, Mapping) for each in data[:1]):
        if not all(isinstance(each, Mapping) for each in data):
            raise PeakmixError("invalid_record", "A record must be an object: {column: value}.")
        return _of_records(data, limits)
    matrix = np.asarray(data, dtype=None if hasattr(data, "dtype") else object)
    if matrix.ndim == 2:
        return _Columns([""] * matrix.shape[1], list(matrix.T))
    if matrix.ndim == 1 and any(isinstance(each, str) for each in matrix):
        return _lone("", matrix)
    raise PeakmixError("unreadable_file", _NOT_A_TABLE)


def _of_records(records: Iterable[Mapping[Any, Any]], limits: Limits) -> _Columns:
    flat = list(map(flattened, records))
    keys = list({key: None for record in flat for key in record})
    limits.check_columns(len(keys))
    return _Columns(list(map(str, keys)), [[each.get(key) for each in flat] for key in keys])


def _unnested(columns: _Columns, limits: Limits) -> _Columns:
    """A column of objects becomes one for each of their keys."""
    names, cells = [], []
    for name, own in zip(columns.names, columns.cells, strict=True):
        inner = _Columns([name], [own])
        if pa.types.is_struct(getattr(own, "type", pa.null())):
            own = own.to_pylist()
        if _holds_objects(own) and dict in map(type, own):
            inner = _of_records(({name: each} if spell(each) else {} for each in own), limits)
        names += inner.names
        cells += inner.cells
    return _Columns(names, cells, columns.declared)


def _holds_objects(cells: Any) -> bool:
    return isinstance(cells, list) or str(getattr(cells, "dtype", "")) == "object"


def _of_pandas(data: Any) -> _Columns:
    """A named index comes first, and identifies the rows."""
    if data.ndim == 1:
        own = _lone("" if data.name is None else str(data.name), data)
    else:
        own = _Columns(list(map(str, data.columns)), [cells for _, cells in data.items()])
    levels = {
        str(name): data.index.get_level_values(at)
        for at, name in enumerate(data.index.names)
        if name is not None and str(name) not in own.names
    }
    index: dict[str, ColumnType] = dict.fromkeys(levels, "identifier")
    return _Columns(
        [*levels, *own.names], [*levels.values(), *own.cells], {**index, **own.declared}
    )


def _lone(name: str, cells: Any) -> _Columns:
    """Varied phrases, given by themselves, are meant as texts however short they are."""
    first = [cell for cell in islice(cells, 1000) if isinstance(cell, str)]
    texts = 2 * len({cell for cell in first if " " in cell.strip()}) > len(first)
    dated = texts and 2 * matches(pa.array(first), dates.PATTERN).sum() > len(first)
    return _Columns([name], [cells], {name or "column_1": "text"} if texts and not dated else {})


def _native(cells: Any) -> pa.Array | None:
    """The cells as Arrow reads them. None if it cannot, or would not keep how they are spelt."""
    if getattr(getattr(cells, "dtype", None), "kind", "") == "c":
        raise PeakmixError("unreadable_file", "Complex data not supported. Give real numbers.")
    if _holds_objects(cells):
        kinds = set(map(type, cells))
        if bool in kinds and float in kinds:  # Arrow would make 1.0 of True
            return None
    try:
        array = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):
        dense = hasattr(cells, "sparse")
        return _native(cells.sparse.to_dense()) if dense else None
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    if pa.types.is_duration(array.type):
        return array.cast(pa.duration("us"), safe=False)
    exotic = pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType)
    return None if exotic and not holds_vectors(array.type) else array


def _objects(cells: Any) -> list[Any]:
    """With NumPy's numbers and arrays as Python's."""
    if isinstance(cells, pa.ChunkedArray):
        return list(cells.to_pylist())
    plain = np.number, np.bool_, np.ndarray
    return [each.tolist() if isinstance(each, plain) else each for each in cells]


def _spelt(cells: Any) -> pa.Array:
    return pa.array([spell(each).encode(errors="replace") for each in _objects(cells)], pa.string())
