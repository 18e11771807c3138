"""CSV and its relatives.

Two libraries' parsers are needed. Arrow cannot pad a short row, give a row's line, or read a quote
after a space. The `csv` module can, but alone it takes eleven times as long to inspect a file of
300,000 rows. So Arrow reads for as long as the file is regular, and the `csv` module after that.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from peakmix.errors import PeakmixError, too_large
from peakmix.formats.cells import Cells, as_text
from peakmix.formats.encoding import find_encoding, not_a_table, open_text
from peakmix.formats.grid import filled_lines, grid_blocks
from peakmix.formats.layout import HEAD_ROWS, Layout, Line, filled_width, find_layout
from peakmix.formats.numbers import parse_number
from peakmix.formats.source import Source, block_rows
from peakmix.formats.terms import Terms

_DELIMITERS = "\t;|, "  # in order of preference: a comma also occurs inside numbers
_CHUNK = 1 << 20
_SNIFFED_CHARACTERS, _LONGEST_LINE = _CHUNK // 4, 64 * _CHUNK
"""Room for the head's rows, and for a clip as a `data:` URI."""
_BLOCK_BYTES = 32 * _CHUNK  # bounds a block whose cells are long
_DICTIONARY = pa.dictionary(pa.int32(), pa.string())
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
csv.field_size_limit(_LONGEST_LINE)


def read_delimited(path: Path, terms: Terms) -> Source:
    """Find the encoding, the delimiter and the header from the file's start."""
    given, limits, encoding = terms.given, terms.limits, find_encoding(path, terms)
    with open_text(path, encoding) as file:
        text = file.read(_SNIFFED_CHARACTERS)
        if len(_CONTROL.findall(text[:4096])) > len(text[:4096]) / 50:
            raise not_a_table()
        delimiter = given.delimiter or _delimiter(text)
        file.seek(0)
        lines = filled_lines(_lines(_bounded_lines(file), delimiter))
        head: list[Line] = []
        for line in islice(lines, HEAD_ROWS + (given.header_row or 0)):
            limits.check_columns(filled_width(line[1]))
            head.append(line)
    layout = find_layout(head, given.header_row)
    found = {"encoding": encoding, "delimiter": delimiter, "header_row": layout.header_line}
    source = Source("csv", conventions=given.model_copy(update=found), warnings=layout.warnings)
    source.names, source.blocks = layout.names, _blocks(path, layout, head, source)
    return source


def _bounded_lines(file: io.TextIOWrapper) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise too_large(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
        yield line


def _lines(text: Iterable[str], delimiter: str, whole_file: bool = True) -> Iterator[Line]:
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        yield from (line.strip(" ") for line in text) if delimiter == " " else text
        ended = True

    reader = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if ended and whole_file:
                raise csv.Error("a quote opens there and is never closed")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise PeakmixError("unreadable_file", f"Line {number} cannot be read: {error}.") from None


def _delimiter(text: str) -> str:
    """The delimiter that cuts the most rows into one same number of cells."""
    if declared := re.match(r"sep=([\t;|,])\s", text):
        return declared[1]
    best, best_share = "\t", 0.5  # where none does, a tab leaves the one column whole
    for delimiter in filter(text.__contains__, _DELIMITERS):
        lines = filled_lines(_lines(io.StringIO(text, ""), delimiter, False))
        rows = [cells for _, cells in islice(lines, HEAD_ROWS)]
        if not rows:
            return delimiter
        width, count = Counter(map(len, rows)).most_common(1)[0]
        share = max(count / len(rows), 0.6 * all(len(row) > 1 for row in rows[len(rows) // 2 :]))
        if width > 1 and share > best_share + 0.05 and not _splits_cells(rows, delimiter):
            best, best_share = delimiter, share
    return best


def _splits_cells(rows: list[list[str]], delimiter: str) -> bool:
    """Whether a space or a comma lies inside the cells of one column: prose, or decimal commas."""
    if delimiter == " ":
        cells = [cell for row in rows[1:] for cell in row]
        return 2 * sum(parse_number(cell, ".") is not None for cell in cells) < len(cells)
    if delimiter == "," and len(rows[0]) == 1:
        return all(parse_number(",".join(row), ",") is not None for row in rows[1:])
    return False


class _IrregularError(Exception):
    """Arrow would misread what comes next."""


def _blocks(
    path: Path, layout: Layout, head: list[Line], source: Source
) -> Iterator[pa.RecordBatch]:
    delivered = 0
    try:
        for block in _arrow_blocks(path, layout, head, source):
            _check_regular(block, layout)
            delivered += block.num_rows
            yield block
    except (pa.ArrowInvalid, UnicodeError, _IrregularError):
        with open_text(path, str(source.conventions.encoding)) as file:
            lines = _lines(_bounded_lines(file), str(source.conventions.delimiter))
            yield from grid_blocks(lines, layout, source, skip=delivered)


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


def _check_regular(block: pa.RecordBatch, layout: Layout) -> None:
    if not block.num_rows:
        return
    last = [column[-1].as_py() for column in block.columns]
    values = [Cells.of(column).values for column in block.columns]
    if (
        layout.is_footer(last)
        or last[-1].endswith(("\n", "\r"))  # an open quote has swallowed the rest
        or any(pc.any(pc.starts_with(cells, ' "')).as_py() for cells in values)
        or all(
            pc.index(cells, name).as_py() >= 0
            for cells, name in zip(values, layout.names, strict=True)
        )
    ):
        raise _IrregularError
