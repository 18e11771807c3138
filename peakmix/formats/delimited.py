"""CSV and its relatives.

Two libraries' parsers are needed. Arrow cannot pad a short row, give a row's line, or read a quote
after a space. The `csv` module can, but alone it takes eleven times as long to inspect a file of
300,000 rows. So Arrow reads for as long as the file is regular, and the `csv` module after that.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from peakmix.errors import Notice, listed
from peakmix.formats.cells import Cells, as_text
from peakmix.formats.encoding import find_encoding, not_a_table, open_text
from peakmix.formats.grid import grid_blocks
from peakmix.formats.layout import Layout, find_layout
from peakmix.formats.lines import (
    aligned_cuts,
    bounded_lines,
    cut_lines,
    find_delimiter,
    split_lines,
)
from peakmix.formats.rows import HEAD_ROWS, Line, filled_lines, filled_width
from peakmix.formats.source import Source, block_rows
from peakmix.formats.terms import Terms

_CHUNK = 1 << 20
_SNIFFED_CHARACTERS = _CHUNK // 4  # room for the head's rows
_LONG_CELL = 10  # lines; among cells of one line, so long a one may be a stray quote's doing
_BLOCK_BYTES = 32 * _CHUNK  # bounds a block whose cells are long
_Split = Callable[[Iterable[str]], Iterator[Line]]
_DICTIONARY = pa.dictionary(pa.int32(), pa.string())
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def read_delimited(path: Path, terms: Terms) -> Source:
    """Find the encoding, the delimiter and the header from the file's start."""
    given, limits, encoding = terms.given, terms.limits, find_encoding(path, terms)
    with open_text(path, encoding) as file:
        text = file.read(_SNIFFED_CHARACTERS)
        if len(_CONTROL.findall(text[:4096])) > len(text[:4096]) / 50:
            raise not_a_table()
        delimiter = given.delimiter or find_delimiter(text)
        split: _Split = partial(split_lines, delimiter=delimiter)
        if (delimiter == " " or delimiter not in text) and (cuts := aligned_cuts(text)):
            delimiter, split = " ", partial(cut_lines, cuts=cuts)
        file.seek(0)
        head: list[Line] = []
        lines = filled_lines(split(bounded_lines(file)))
        for line in islice(lines, HEAD_ROWS + (given.header_row or 0)):
            limits.check_columns(filled_width(line[1]))
            head.append(line)
    layout = find_layout(head, given.header_row)
    found = {"encoding": encoding, "delimiter": delimiter}
    source = layout.source("csv", given.model_copy(update=found))
    source.blocks = _blocks(path, layout, head, source, split)
    return source.decoded(path, terms)


def _blocks(
    path: Path, layout: Layout, head: list[Line], source: Source, split: _Split
) -> Iterator[pa.RecordBatch]:
    delivered = 0
    try:
        for block in _arrow_blocks(path, layout, head, source):
            _check_regular(block, layout, str(source.conventions.delimiter))
            delivered += block.num_rows
            yield block
    except (pa.ArrowInvalid, UnicodeError, _IrregularError):
        with open_text(path, str(source.conventions.encoding)) as file:
            lines = _noting_long_cells(split(bounded_lines(file)), source)
            yield from grid_blocks(lines, layout, source, skip=delivered)


def _noting_long_cells(lines: Iterable[Line], source: Source) -> Iterator[Line]:
    """A stray quote that could not be told from a real one is at least pointed out."""
    long, several, rows = [], 0, 0
    for rows, (number, cells) in enumerate(lines, 1):  # noqa: B007
        breaks = "".join(cells).count("\n")
        several += bool(breaks)
        long += [f"{number} to {number + breaks}"] * (breaks >= _LONG_CELL)
        yield number, cells
    if long and several < max(2, rows / 20):
        message = f"Lines {listed(long)} lie within quotes, and were read as one row."
        source.warnings.append(Notice(code="long_cell", message=message))


class _IrregularError(Exception):
    """Arrow would misread what comes next."""


def _arrow_blocks(
    path: Path, layout: Layout, head: list[Line], source: Source
) -> Iterator[pa.RecordBatch]:
    width, size = len(layout.names), path.stat().st_size
    rows = [cells for number, cells in head if number >= layout.first_line]
    if source.conventions.delimiter == " " or {len(cells) for cells in rows} != {width}:
        raise _IrregularError
    # A dictionary pays only where cells repeat.
    repeats = [len(set(cells)) < 0.9 * len(rows) for cells in zip(*rows, strict=True)]
    types = {
        n: _DICTIONARY if r else pa.string() for n, r in zip(layout.names, repeats, strict=True)
    }
    with pa.OSFile(str(path)) as file:
        reader = pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(
                column_names=layout.names,
                skip_rows=layout.first_line - 1,
                encoding=source.conventions.encoding,
                block_size=max(2 * _CHUNK, width * 4096),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=source.conventions.delimiter, newlines_in_values=True
            ),
            pyarrow.csv.ConvertOptions(column_types=types),
        )
        while parts := list(_take_block(reader, block_rows(width))):
            source.fraction_read = file.tell() / size
            for block in pa.Table.from_batches(parts).combine_chunks().to_batches():
                yield _without_blank_rows(block)


def _take_block(parts: Iterator[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    room = _BLOCK_BYTES
    while rows > 0 and room > 0 and (part := next(parts, None)) is not None:
        rows, room = rows - part.num_rows, room - part.get_total_buffer_size()
        yield part


def _without_blank_rows(block: pa.RecordBatch) -> pa.RecordBatch:
    blank = np.ones(block.num_rows, bool)
    for cells in map(Cells.of, block.columns):
        blank &= cells.spread(pc.binary_length(as_text(cells.values)).to_numpy() == 0)
        if not blank.any():
            return block
    return block.filter(~blank)


def _check_regular(block: pa.RecordBatch, layout: Layout, delimiter: str) -> None:
    if not block.num_rows:
        return
    last = [column[-1].as_py() for column in block.columns]
    values = [Cells.of(column).values for column in block.columns]
    header = zip(values, layout.header or (), strict=False)
    if (
        layout.footers.could_be(last)
        or last[-1].endswith(("\n", "\r"))  # an open quote has swallowed the rest
        or any(_is_misquoted(cells, delimiter, len(values)) for cells in values)
        or (layout.header and all(pc.index(cells, name).as_py() >= 0 for cells, name in header))
    ):
        raise _IrregularError


def _is_misquoted(cells: pa.Array, delimiter: str, width: int) -> bool:
    """Whether a cell has a quote after a space, or enough of a row in it to have swallowed one."""
    text = cells.buffers()[2].to_pybytes() if cells.buffers()[2] else b""
    if b' "' in text and pc.any(pc.starts_with(cells, ' "')).as_py():
        return True
    if b"\n" not in text and b"\r" not in text:
        return False
    broken = cells.filter(pc.match_substring_regex(cells, r"[\r\n]"))
    return bool((pc.count_substring(broken, delimiter).to_numpy() >= width - 1).any())
