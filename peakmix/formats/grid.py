"""Blocks from rows of cells, with every row that does not fit accounted for."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

from peakmix.errors import Notice, PeakmixError, listed
from peakmix.formats.layout import Layout
from peakmix.formats.rows import Line, filled_lines, filled_width
from peakmix.formats.source import Source, block_rows


def grid_blocks(
    lines: Iterable[Line], layout: Layout, source: Source, skip: int = 0
) -> Iterator[pa.RecordBatch]:
    """Blocks of strings. `skip` passes over data rows that were already delivered."""
    data = (line for line in filled_lines(lines) if line[0] >= layout.first_line)
    rows = islice(
        _even_rows(layout.footers.without(data, source.warnings), layout, source), skip, None
    )
    while chunk := list(islice(rows, block_rows(len(layout.names)))):
        columns = [pa.array(cells, pa.string()) for cells in zip(*chunk, strict=True)]
        yield pa.record_batch([cells.dictionary_encode() for cells in columns], names=layout.names)


def _even_rows(lines: Iterable[Line], layout: Layout, source: Source) -> Iterator[list[str]]:
    """Pad short rows. Leave out long ones, whose cells cannot be placed, and repeated headers."""
    width, kept = len(layout.names), 0
    short: list[int] = []
    long: list[int] = []
    headers: list[int] = []
    for number, cells in lines:
        if len(cells) > width and filled_width(cells) > width:
            long.append(number)
            source.left_out.append(kept)
        elif layout.header and cells[: len(layout.header)] == layout.header:
            headers.append(number)
        else:
            if len(cells) < width:
                short.append(number)
                cells += [""] * (width - len(cells))
            kept += 1
            yield cells[:width]
    too_many = f"more than {width} cells, on line {listed(long)}"
    remedy = "Put quotes around cells that contain the delimiter."
    if len(long) > max(3, kept // 20):
        raise PeakmixError("ragged_rows", f"{len(long):,} rows have {too_many}. {remedy}")
    for found, code, message in (
        (long, "ragged_rows", f"Left out rows with {too_many}. {remedy}"),
        (short, "ragged_rows", f"Rows with fewer than {width} cells, on line {listed(short)}, "
                               "were read with their last cells blank."),
        (headers, "repeated_header", f"Left out a copy of the header, on line {listed(headers)}."),
    ):  # fmt: skip
        if found:
            source.warnings.append(Notice(code=code, message=message))
