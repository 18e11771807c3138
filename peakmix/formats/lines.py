"""Lines of text as rows of cells, by a delimiter or by their alignment."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from peakmix.errors import PeakmixError, too_large
from peakmix.formats.header import is_value
from peakmix.formats.numbers import parse_number
from peakmix.formats.rows import HEAD_ROWS, Line, filled_lines

LONGEST_LINE = 64 << 20  # room for a clip as a `data:` URI
_DELIMITERS = "\t;|, "  # in order of preference: a comma also occurs inside numbers
_LOOKED_AHEAD = 2  # whole rows in a row do not arise by chance inside a quoted cell
csv.field_size_limit(LONGEST_LINE)


def bounded_lines(file: io.TextIOWrapper) -> Iterator[str]:
    """A file's lines, none past the limit."""
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise too_large(f"A line is longer than the limit of {LONGEST_LINE:,} characters.")
        yield line


def split_lines(text: Iterable[str], delimiter: str, whole_file: bool = True) -> Iterator[Line]:
    """As the `csv` module does, but a stray quote stays in its cell and swallows no rows."""
    rest = (line.strip(" ") for line in text) if delimiter == " " else iter(text)
    ahead: deque[str] = deque()
    before: list[str] = []
    starts_row, ended = True, False

    def feed() -> Iterator[str]:
        nonlocal starts_row, ended
        while (line := ahead.popleft() if ahead else next(rest, None)) is not None:
            if starts_row and '"' in line and _is_left_open(line, delimiter):
                ahead.extend(islice(rest, _LOOKED_AHEAD - len(ahead)))
                if _are_rows([line, *ahead], before, delimiter):
                    line = _requoted(line, delimiter)
            starts_row = False
            yield line
        ended = True

    reader, number = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if ended and whole_file:
                raise csv.Error("a quote opens there and is never closed")
            before = list(cells) or before
            yield number, cells
            number, starts_row = reader.line_num + 1, True
    except csv.Error as error:
        raise PeakmixError("unreadable_file", f"Line {number} cannot be read: {error}.") from None


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _is_left_open(line: str, delimiter: str) -> bool:
    return _cells(line, delimiter)[-1].endswith(("\n", "\r"))


def _requoted(line: str, delimiter: str) -> str:
    """With the quote that opens its last cell taken as a character of that cell."""
    *closed, opened = _cells(line, delimiter)
    cells = [*closed, *('"' + opened.rstrip("\r\n")).split(delimiter)]
    csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_ALL).writerow(cells)
    return out.getvalue()


def _are_rows(lines: list[str], before: list[str], delimiter: str) -> bool:
    """Whether a line with an open quote, and those after it, are each a row like the one before."""
    rows = [_cells(_requoted(lines[0], delimiter), delimiter)]
    rows += [_cells(line, delimiter) for line in lines[1:] if line.strip()]
    if len(rows) < 2 or any(len(row) != len(before) for row in rows):
        return False
    if len(before) == 1:  # no writer of CSV would have left the comma unquoted
        return "," in before[0] and not any('"' in line for line in lines[1:])
    valued = [all(map(is_value, cells)) for cells in zip(*rows, strict=True)]
    return any(valued) or (len(rows) > _LOOKED_AHEAD and '"' not in lines[1])


def find_delimiter(text: str) -> str:
    """The delimiter that cuts the most rows into one same number of cells."""
    if declared := re.match(r"sep=([\t;|,])\s", text):
        return declared[1]
    best, best_share = "\t", 0.5  # where none does, a tab leaves the one column whole
    for delimiter in filter(text.__contains__, _DELIMITERS):
        lines = filled_lines(split_lines(io.StringIO(text, ""), delimiter, False))
        rows = [cells for _, cells in islice(lines, HEAD_ROWS)]
        if not rows:
            return delimiter
        width, count = Counter(map(len, rows)).most_common(1)[0]
        share = max(count / len(rows), 0.6 * all(len(row) > 1 for row in rows[len(rows) // 2 :]))
        if width > 1 and share > best_share + 0.05 and not _splits_cells(rows, delimiter, text):
            best, best_share = delimiter, share
    return best


def _splits_cells(rows: list[list[str]], delimiter: str, text: str) -> bool:
    """Whether a space or a comma lies inside the cells of one column: prose, or decimal commas."""
    cells = [cell for row in rows[1:] for cell in row]
    if delimiter == " ":
        quoted_names = re.match(r'"[^"\n]*" "', text)
        return not quoted_names and 2 * sum(parse_number(c, ".") is not None for c in cells) < len(
            cells
        )
    if delimiter != ",":
        return False
    if len(rows[0]) == 1 and all(parse_number(",".join(row), ",") is not None for row in rows[1:]):
        return True
    # Prose has a space after each comma, and sentences that run on past it.
    spaced = text.count(", ") > 0.9 * text.count(",")
    runs_on = sum(len(row) > 1 and row[-1][-1:] in ".!?" and " " in row[0] for row in rows)
    wordy = sum(cell.count(" ") for cell in cells) >= 2 * len(cells)
    return spaced and (2 * runs_on > len(rows) or (wordy and len(set(map(len, rows))) > 2))


def aligned_cuts(text: str) -> list[int]:
    """Where the columns start, if they are aligned by spaces and cells hold spaces too."""
    lines = [line.rstrip() for line in text.splitlines()[:HEAD_ROWS] if line.strip()]
    lines = lines[:-1] if len(text) > 1 << 16 else lines  # the last may be cut short
    uneven = len({len(line.split()) for line in lines}) > 1
    if len(lines) < 5 or not uneven or not all("  " in line for line in lines[:5]):
        return []
    width = max(map(len, lines))
    inked = "".join(
        "x" if set(each) != {" "} else " "
        for each in zip(*(n.ljust(width) for n in lines), strict=True)
    )
    spans = [found.span() for found in re.finditer("x+", inked)]
    # A stretch with no name is part of the next column, unless it holds the names of the rows.
    named = [span for span in spans if lines[0][slice(*span)].strip()]
    if spans[0] not in named and all(line[slice(*spans[0])].strip() for line in lines[1:]):
        named.insert(0, spans[0])
    return [0, *(end for _, end in named[:-1])] if len(named) > 1 else []


def cut_lines(text: Iterable[str], cuts: list[int]) -> Iterator[Line]:
    """By the places that `aligned_cuts` found."""
    for number, line in enumerate(text, 1):
        if any(line[at - 1 : at].strip() and line[at : at + 1].strip() for at in cuts[1:]):
            message = f"The columns are aligned by spaces, but line {number} breaks out of them."
            raise PeakmixError("unreadable_file", f"{message} Save the table as CSV.")
        yield number, [line[start:end].strip() for start, end in pairwise([*cuts, None])]
