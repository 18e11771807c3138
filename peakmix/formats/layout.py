"""Where the table lies in a grid of cells: what is above it, its header, and its first row."""

import re
from collections import Counter
from dataclasses import dataclass

from peakmix.errors import Notice, PeakmixError, listed
from peakmix.formats.footer import Footers
from peakmix.formats.header import (
    column_of,
    fit_of,
    is_header,
    is_value,
    joined_names,
    names_are_levels,
    resembles,
)
from peakmix.formats.rows import Line, filled_width
from peakmix.formats.source import Source, empty_file, unique_names
from peakmix.options import TableOptions

_MOST_NOTES, _MOST_EXTRA = 20, 3  # lines above the header, and under it
_RULE = re.compile(r"[-=_:+|–— ]*")
_ROW_NAMES = re.compile(r"|Unnamed: 0|\.\.\.1")  # as R, pandas and readr head them
_Rows = list[list[str]]


@dataclass(frozen=True)
class Layout:
    """The names of the columns, and which lines are data."""

    names: list[str]
    header_line: int
    """0 when there is no header."""
    first_line: int
    """Where the data starts."""
    header: list[str] | None
    """A row with these cells is the header again. None if data could look the same."""
    footers: Footers
    has_row_names: bool
    warnings: list[Notice]

    def source(self, form: str, conventions: TableOptions) -> Source:
        """One that is yet to be given its blocks."""
        conventions = conventions.model_copy(update={"header_row": self.header_line})
        source = Source(form, conventions=conventions, names=self.names, warnings=self.warnings)
        if self.has_row_names:
            source.declared = {self.names[0]: ("identifier", "the names of the rows")}
        return source


def find_layout(head: list[Line], header_row: int | None) -> Layout:
    """Settle the layout from the first rows that are not blank."""
    if not head:
        raise empty_file()
    numbers, rows = [n for n, _ in head], [[cell.strip() for cell in cells] for _, cells in head]
    start = _header_index(head, rows) if header_row is None else _line_index(head, header_row)
    top, below = rows[start], rows[start + 1 :]
    joined = joined_names(top, below[0], below[1:]) if header_row != 0 and len(below) > 3 else None
    named = bool(joined) or (is_header(top, below) if header_row is None else header_row > 0)
    after_header = start + named + bool(joined)
    first = after_header + (_extra_lines(rows[after_header:]) if named else 0)
    if not (body := rows[first:]):
        raise empty_file(has_header=True)
    top = joined or (top if named else [])
    if start and top:
        top[0] = top[0].removeprefix("# ")
    width, firsts = _width(top, body), column_of(body, 0)
    row_names = len(set(firsts)) == len(body) > 2 and not any("." in cell for cell in firsts[:9])
    if row_names and len(top) == width - 1 and {len(row) for row in body} == {width}:
        top = ["", *top]
    names = unique_names((top + [""] * width)[:width])
    return Layout(
        names=names,
        header_line=numbers[start] if named else 0,
        first_line=numbers[first],
        header=top if named and width > 1 and not names_are_levels(top, body) else None,
        footers=Footers.under(body[:-3] or body[:1], width),
        has_row_names=row_names and width > 1 and bool(top and _ROW_NAMES.fullmatch(top[0])),
        warnings=_warnings(numbers, start, after_header, first, header_row is None),
    )


def _warnings(numbers: list[int], start: int, end: int, first: int, found: bool) -> list[Notice]:
    """The header runs from `start` to `end`, and the data from `first`."""
    warnings = []
    if start and found:
        lines = listed(numbers[:start])
        message = f"Skipped a title above the table, on line {lines}. See table.header_row."
        warnings.append(Notice(code="title_skipped", message=message))
    if start == end and found:
        message = (
            "The first row looks like data, so the columns are column_1, column_2 and so on. "
            f"If it is a header, set table.header_row to {numbers[start]}."
        )
        warnings.append(Notice(code="no_header", message=message))
    if end < first:
        message = f"Skipped line {listed(numbers[end:first])}: more of the header, and no data."
        warnings.append(Notice(code="units_skipped", message=message))
    return warnings


def _header_index(head: list[Line], rows: _Rows) -> int:
    """Past any title, and past notes that are as wide as the table."""
    start = _table_start(head)
    for at in range(max(start - 1, 0), min(start, len(rows) - 4)):
        if head[at + 1][0] == head[at][0] + 1 and joined_names(
            rows[at], rows[start], rows[start + 1 :]
        ):
            return at
    for at in range(start + 1, min(start + _MOST_NOTES, len(rows) - 3)):
        cells = rows[at][: filled_width(rows[at])]
        apart = head[at][0] > head[at - 1][0] + 1 or any(c.endswith(":") for c in rows[at - 1])
        if not apart or len(set(filter(None, cells))) < len(cells) or any(map(is_value, cells)):
            continue
        if fit_of(cells, rows[at + 1 :]).is_foreign and not any(c.endswith(":") for c in cells):
            notes = (fit_of(row, rows[at + 1 :]) for row in rows[start:at])
            return start if any(each.value and not each.word_over_values for each in notes) else at
    return start


def _extra_lines(rows: _Rows) -> int:
    """How many lines under the header hold a rule, units, questions or an export's own codes."""
    extra = 0
    for at, row in enumerate(rows[: min(_MOST_EXTRA, len(rows) - 1)]):
        if any(cell.startswith('{"ImportId"') for cell in row):
            extra = at + 1
        elif (
            extra == at
            and all(map(_RULE.fullmatch, row))
            and (len(rows[-1]) > 1 or len(row[0]) > 2)
        ):
            extra += 1
        elif extra == at and len(rows) > at + 3:
            body = rows[max(at + 1, min(_MOST_EXTRA, len(rows) - 4)) :]
            extra += fit_of(row, body).is_foreign and not resembles(row, body)
    return extra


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
        banner = 2 * filled <= below and not any(map(is_value, cells + head[at + 1][1]))
        if not (comment or narrow or banner):
            return at
    return 0


def _width(top: list[str], body: list[list[str]]) -> int:
    """The header's reach, or further where most rows have cells and some of those are filled."""
    length = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    reach = max((filled_width(row) for row in body if len(row) == length), default=0)
    return max(filled_width(top), reach)
