"""Where the table lies in a grid of cells: the title above it, its header, its footer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from peakmix.errors import Notice, PeakmixError, listed
from peakmix.formats.cells import MISSING, fold
from peakmix.formats.dates import parse_datetime
from peakmix.formats.numbers import parse_number
from peakmix.formats.source import empty_file, unique_names

Line = tuple[int, list[str]]
"""A row's first line number, from 1, and its cells."""

HEAD_ROWS = 200  # far more than any title has, so that most of them are data
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|average|mean)( of .*| \(.*\))?:?", re.IGNORECASE
)
_REMARK = re.compile(r"#|(sources?|notes?)\b|.*\S\s+\S+\s+\S|.*: |\(?\d+ (rows|records)", re.I)


@dataclass(frozen=True)
class Layout:
    """The names of the columns, and which lines are data."""

    names: list[str]
    header_line: int
    """0 when there is no header."""
    first_line: int
    """Where the data starts."""
    wordy: list[bool]
    """For each column, whether it holds phrases, among which a remark would not stand out."""
    first_cells: frozenset[str]
    warnings: list[Notice]

    def is_footer(self, cells: Sequence[str]) -> bool:
        """Whether a row at the end of the table is a total or a remark, and not data."""
        filled = [(at, cell.strip()) for at, cell in enumerate(cells) if cell.strip()]
        if not filled or len(self.names) < 2 or filled[0][1] in self.first_cells:
            return False
        at, first = filled[0]
        if _SUMMARY.fullmatch(first):
            return all(_is_value(cell) for _, cell in filled[1:])
        if len(filled) == 1 and at == 0:
            return len(cells) == 1 or (not self.wordy[0] and bool(_REMARK.match(first)))
        return False


def filled_width(cells: Sequence[str]) -> int:
    """Up to the last cell that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def find_layout(head: list[Line], header_row: int | None) -> Layout:
    """Settle the layout from the first rows that are not blank."""
    if not head:
        raise empty_file()
    start = _table_start(head) if header_row is None else _line_index(head, header_row)
    top, *body = [[cell.strip() for cell in cells] for _, cells in head[start:]]
    has_header = _is_header(top, body) if header_row is None else header_row > 0
    width = _width(top, body)
    if not has_header:
        body, top = [top, *body], []
    if not body:
        raise empty_file()
    warnings = []
    if start and header_row is None:
        lines = listed([number for number, _ in head[:start]])
        message = f"Skipped a title above the table, on line {lines}. See table.header_row."
        warnings.append(Notice(code="title_skipped", message=message))
    if not has_header and header_row is None:
        message = (
            "The first row looks like data, so the columns are column_1, column_2 and so on. "
            f"If it is a header, set table.header_row to {head[start][0]}."
        )
        warnings.append(Notice(code="no_header", message=message))
    first = start + has_header
    if has_header and len(body) > 3 and _is_units(body[0], body[1:]):
        message = (
            f"Skipped line {head[first][0]}, which has words where the rows below have numbers."
        )
        warnings.append(Notice(code="units_skipped", message=message))
        body, first = body[1:], first + 1
    if start and top:
        top[0] = top[0].removeprefix("# ")
    data = body[:-3] or body[:1]
    return Layout(
        names=unique_names((top + [""] * width)[:width]),
        header_line=head[start][0] if has_header else 0,
        first_line=head[first][0],
        wordy=[any(_REMARK.match(cell) for cell in _column(data, at)) for at in range(width)],
        first_cells=frozenset(_column(data, 0)),
        warnings=warnings,
    )


def _line_index(head: list[Line], header_row: int) -> int:
    numbers = [number for number, _ in head]
    if header_row and header_row not in numbers:
        raise PeakmixError(
            "invalid_options",
            f"table.header_row is {header_row}, but no row starts on that line among the first "
            f"{len(head)} rows.",
        )
    return numbers.index(header_row) if header_row else 0


def _table_start(head: list[Line]) -> int:
    """The first row that reaches most of the way across the table and is no comment."""
    reach = [filled_width(cells) for _, cells in head]
    usual = sorted(reach)[len(reach) // 2]
    length = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
    for at, (_, cells) in enumerate(head[:-1]):
        filled = sum(bool(cell.strip()) for cell in cells)
        comment = cells[0].startswith("#") and len(cells) != length
        narrow = 2 * reach[at] <= usual or (reach[at] < usual and len(cells) < length - 1)
        below = sum(bool(cell.strip()) for cell in head[at + 1][1])
        banner = 2 * filled <= below and not any(map(_is_value, cells + head[at + 1][1]))
        if not (comment or narrow or banner):
            return at
    return 0


def _width(top: list[str], body: list[list[str]]) -> int:
    """The header's reach, or further where most rows have cells and some of those are filled."""
    length = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    reach = max((filled_width(row) for row in body if len(row) == length), default=0)
    return max(filled_width(top), reach)


def _column(rows: list[list[str]], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at]]


def _number(cell: str) -> float | None:
    value = parse_number(cell, ".")
    return parse_number(cell, ",") if value is None else value


def _is_value(cell: str) -> bool:
    cell = cell.strip()
    return _number(cell) is not None or any(
        parse_datetime(cell, day_first) is not None for day_first in (True, False)
    )


def _is_header(top: list[str], body: list[list[str]]) -> bool:
    """Each column votes on whether its first cell is like the cells below."""
    if not body:
        return True
    labelled_by_numbers = _is_scale(top) and not _is_scale(body[0])
    votes = 0.0
    for at, cell in enumerate(top[:200]):
        cells = _column(body, at)
        keys = {other: fold(other) for other in set(cells)}
        below = [keys[other] for other in cells if keys[other] not in MISSING]
        if fold(cell) in MISSING or not below:
            continue
        few = Counter(below[:30])
        if sum(count for other, count in few.items() if _is_value(other)) > 0.7 * few.total():
            votes += 1 if not _is_value(cell) or labelled_by_numbers else -1
        elif fold(cell) in below:
            votes -= 1
        else:
            # A new word says little in a column where new words keep coming.
            singles = sum(count == 1 for count in Counter(below).values())
            votes += 1 - singles / len(below)
    return votes >= 0


def _is_units(row: list[str], below: list[list[str]]) -> bool:
    """A second line of the header: no number at all, and words above several columns of them."""
    if any(map(_is_value, row)):
        return False
    words = [at for at, cell in enumerate(row[:200]) if fold(cell) not in MISSING]
    columns = (_column(below[:20], at) for at in words)
    return sum(bool(cells) and all(map(_is_value, cells)) for cells in columns) >= 2


def _is_scale(row: list[str]) -> bool:
    """Whether a row's numbers run in order, as years, positions or wavelengths do."""
    numbers = [value for value in map(_number, row) if value is not None]
    steps = [after - before for before, after in pairwise(numbers)]
    if not numbers or not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    years = all(value.is_integer() and 1900 <= value <= 2100 for value in numbers)
    positions = numbers[0] in (0, 1) and set(steps) == {1}
    return (years and len(numbers) > 1) or positions or len(numbers) >= 8
