"""JSON Lines, and JSON that holds one list of records."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from peakmix.errors import PeakmixError, listed, too_large
from peakmix.formats.arrow import plain_block
from peakmix.formats.encoding import find_encoding, open_text
from peakmix.formats.frames import arrow_blocks, read_frame
from peakmix.formats.source import Source, block_rows, empty_file, flattened
from peakmix.formats.terms import Terms
from peakmix.runtime.limits import ROW_BYTES, Limits

_BLOCK_ROWS = 20_000  # as Python objects, rows take ten times the room that they do in a block
_BLOCK_BYTES = 8 << 20
_LEAST_BYTES = 4.5  # for each object or list, on average. Parsed, an empty one takes 64


def read_json(path: Path, terms: Terms) -> Source:
    """The records are read as a list of them in memory is."""
    encoding = find_encoding(path, terms)
    conventions = terms.given.model_copy(update={"encoding": encoding})
    with open_text(path, encoding) as file:
        first, *more = islice(filter(str.strip, _lines(file)), 2)
    first = first.strip()
    if first[0] not in "[{" or (more and first[0] + first[-1] == "{}"):
        source = Source("jsonl", _line_blocks(path, encoding, terms.limits), conventions)
        return source.decoded(path, terms)
    terms.limits.check_whole(path.stat().st_size, "A JSON file", "JSON Lines")
    with open_text(path, encoding) as file:
        table = _table_in(_parse(file.read(), 1))
    if isinstance(table, list) and all(isinstance(each, dict) for each in table):
        source = Source("json", _blocks(((each, 0) for each in table), terms.limits), conventions)
    else:
        source = replace(read_frame(table, terms), format="json", conventions=conventions)
    return source.decoded(path, terms)


def _line_blocks(path: Path, encoding: str, limits: Limits) -> Iterator[pa.RecordBatch]:
    with open_text(path, encoding) as file:
        lines = ((at, line) for at, line in enumerate(_lines(file), 1) if line.strip())
        yield from _blocks(((_record(line, at, limits), len(line)) for at, line in lines), limits)


def _lines(file: TextIO) -> Iterator[str]:
    """One that is too long comes in parts, the first of which shows that."""
    return iter(partial(file.readline, ROW_BYTES + 1), "")


def _blocks(
    sized: Iterable[tuple[dict[str, Any], int]], limits: Limits
) -> Iterator[pa.RecordBatch]:
    """Every row of a block gets every key of the others, so many keys make for short blocks."""
    chunk, keys, size = list[Mapping[str, Any]](), set[str](), 0
    for record, length in sized:
        chunk.append(flat := flattened(record))
        keys.update(flat)
        if (
            len(chunk) >= min(_BLOCK_ROWS, block_rows(len(keys)))
            or (size := size + length) > _BLOCK_BYTES
        ):
            yield from map(plain_block, arrow_blocks(chunk, limits))
            chunk, keys, size = [], set(), 0
    yield from map(plain_block, arrow_blocks(chunk, limits)) if chunk else ()


def _record(line: str, number: int, limits: Limits) -> dict[str, Any]:
    limits.check_row_bytes(len(line))
    if not isinstance(record := _parse(line.rstrip(), number), dict):
        message = f"Line {number} is not an object, as each line of JSON Lines must be."
        raise PeakmixError("unreadable_file", message)
    return record


def _parse(text: str, first_line: int) -> Any:
    if len(text) > _BLOCK_BYTES // 8 and _LEAST_BYTES * (text.count("{") + text.count("[")) > len(
        text
    ):
        raise too_large(f"The JSON on line {first_line} is nearly all empty objects and lists.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line, cause = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise PeakmixError("unreadable_file", f"Line {line} is not valid JSON: {cause}.") from None


def _table_in(document: Any) -> Any:
    """A list; the one list of records that an object wraps; or an object of columns."""
    if isinstance(document, list):
        if not document:
            raise empty_file()
        return document
    lists = {
        key: each
        for key, each in flattened(document).items()
        if isinstance(each, list) and each and isinstance(each[0], dict)
    }
    if len(lists) > 1:
        message = f"The JSON holds several lists of records: {listed(list(lists))}. Keep one."
        raise PeakmixError("several_tables", message)
    if lists:
        return lists.popitem()[1]
    if document.keys() >= {"columns", "data"} or not any(
        all(isinstance(each, kind) for each in document.values()) for kind in (list, dict)
    ):
        if not any(
            isinstance(each, list) and list in map(type, each) for each in document.values()
        ):
            return [document]
        message = "The JSON holds no list of records. Save it as one, or as CSV."
        raise PeakmixError("unreadable_file", message)
    columns = document.values()
    if all(isinstance(each, list) for each in columns):
        return document if len(set(map(len, columns))) == 1 else [document]
    rows = dict.fromkeys(key for each in columns for key in each)
    if len(rows) < len(columns):  # the outer keys name the rows
        return [{"key": key, **each} for key, each in document.items()]
    return {name: [each.get(row) for row in rows] for name, each in document.items()}
