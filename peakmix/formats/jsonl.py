"""JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from peakmix.errors import PeakmixError
from peakmix.formats.arrow import plain_block
from peakmix.formats.encoding import find_encoding, open_text
from peakmix.formats.frames import arrow_blocks
from peakmix.formats.source import Source
from peakmix.formats.terms import Terms

_BLOCK_ROWS = 20_000  # as Python objects, rows take ten times the room that they do in a block


def read_json_lines(path: Path, terms: Terms) -> Source:
    """Each block is read as a list of records is."""
    encoding = find_encoding(path, terms)

    def blocks() -> Iterator[pa.RecordBatch]:
        with open_text(path, encoding) as file:
            records = _json_records(file)
            while chunk := list(islice(records, _BLOCK_ROWS)):
                yield from map(plain_block, arrow_blocks(chunk, terms.limits))

    return Source("jsonl", blocks(), terms.given.model_copy(update={"encoding": encoding}))


def _json_records(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if not isinstance(record := json.loads(line), dict):
                raise ValueError("it is not an object")
        except (ValueError, RecursionError) as error:
            raise PeakmixError(
                "unreadable_file",
                f"Line {number} is not valid JSON Lines, which has one object on each line: "
                f"{getattr(error, 'msg', error)}.",
            ) from None
        yield record
