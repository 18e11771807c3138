"""Workbooks. Their cells go through the same header and typing code as a CSV's."""

import re
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from peakmix.errors import Notice, PeakmixError, listed, quoted, too_large
from peakmix.formats.cells import spell
from peakmix.formats.grid import grid_blocks
from peakmix.formats.layout import find_layout
from peakmix.formats.rows import HEAD_ROWS, Line, filled_lines
from peakmix.formats.source import Source, empty_file
from peakmix.formats.terms import Terms
from peakmix.runtime.limits import Limits

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>/]{0,150}>')
_BYTES_PER_CELL = 128  # of memory, once the sheet is loaded and its cells are spelt
_SHARED, _TEXT_END = re.compile(rb' t="s"[^>]{0,99}><v>(\d{1,9})<'), re.compile(rb"</si>")
_ALWAYS, _SPARSEST = 256 << 20, 50  # bytes that any sheet may take; cells for each filled one


def read_excel(path: Path, terms: Terms) -> Source:
    """One sheet of a workbook."""
    given = terms.given
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
            sheet, warnings = _choose_sheet(book, terms)
    except CalamineError as error:
        raise PeakmixError("unreadable_file", f"The workbook cannot be read: {error}.") from None
    terms.limits.check_columns(sheet.width)
    head = list(islice(filled_lines(_lines(sheet)), HEAD_ROWS + (given.header_row or 0)))
    layout = find_layout(head, given.header_row)
    source = layout.source("xlsx", given.model_copy(update={"sheet": sheet.name}))
    source.warnings, source.sheets = warnings + layout.warnings, book.sheet_names
    source.blocks = grid_blocks(_lines(sheet), layout, source)
    return source


def check_extent(sheets: Iterable[IO[bytes]], texts: Iterable[IO[bytes]], limits: Limits) -> None:
    """A sheet is loaded as a dense grid, with a copy of its text in each cell that shares one.

    So one far-off cell, or one long text, in a tiny file could fill memory.
    """
    ends = [at for part in texts for at in _ends_of_texts(part)]
    lengths = np.diff([0, *ends, ends[-1] if ends else 0])
    for sheet in sheets:
        letters, digits, filled, spelt = b"", b"", 0, 0
        for chunk in _chunks(sheet):
            found = _FILLED_CELL.findall(chunk)
            columns, rows = map(set, zip((letters, digits), *found, strict=True))
            letters, digits = (
                max(each, key=lambda text: (len(text), text)) for each in (columns, rows)
            )
            filled += len(found)
            if lengths.max() > _BYTES_PER_CELL:
                spelt += lengths.take(list(map(int, _SHARED.findall(chunk))), mode="clip").sum()
        width = reduce(lambda number, letter: 26 * number + letter - 64, letters, 0)
        size = width * int(digits or 0) * _BYTES_PER_CELL
        room = min(limits.max_unpacked_bytes, _ALWAYS + _SPARSEST * _BYTES_PER_CELL * filled)
        if size > room:
            raise too_large(
                f"A sheet reaches to column {letters.decode()} and row {digits.decode()}, which is "
                "past the limit. Clear any stray cells, or save it as CSV."
            )
        if spelt > room + lengths.sum():
            raise too_large("A sheet repeats long texts past the limit. Save it as CSV.")


def _chunks(part: IO[bytes]) -> Iterator[bytes]:
    """Of XML, cut between two rows where that can be done."""
    rest = b""
    while chunk := part.read(1 << 22):
        whole, end, rest = (rest + chunk).rpartition(b"row>")
        if not end:
            whole, rest = rest, rest[-200:]
        yield whole
    yield rest


def _ends_of_texts(part: IO[bytes]) -> Iterator[int]:
    passed, tail = 0, b""
    while chunk := part.read(1 << 22):
        yield from (passed - len(tail) + each.end() for each in _TEXT_END.finditer(tail + chunk))
        passed, tail = passed + len(chunk), chunk[-4:]


def _choose_sheet(book: CalamineWorkbook, terms: Terms) -> tuple[CalamineSheet, list[Notice]]:
    """The sheet asked for; or else the usual one; or the visible one with the most cells."""
    names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
    if (wanted := terms.given.sheet) is not None:
        if isinstance(wanted, int) and 1 <= wanted <= len(names):
            wanted = names[wanted - 1]
        if wanted not in names:
            message = f"There is no sheet {quoted(wanted)}. The sheets are {listed(names)}."
            raise PeakmixError("invalid_options", message)
        return load(str(wanted)), []
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(load, visible) if sheet.height]
    if not sheets:
        raise empty_file()
    usual = terms.usual.sheet
    chosen = max(sheets, key=lambda sheet: (sheet.name == usual, sheet.height * sheet.width))
    which = "the same sheet as the fit" if chosen.name == usual else "the largest sheet"
    message = (
        f"Read {which}, {quoted(chosen.name)}, of {listed(visible)}. "
        "Set table.sheet to read another."
    )
    return chosen, [Notice(code="sheet_chosen", message=message)] if len(sheets) > 1 else []


def _lines(sheet: CalamineSheet) -> Iterator[Line]:
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        yield number, list(map(spell, row))
