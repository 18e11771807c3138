"""A row of a grid of strings, as a text file or a sheet gives it."""

from collections.abc import Iterable, Iterator, Sequence

Line = tuple[int, list[str]]
"""A row's first line number, from 1, and its cells."""
HEAD_ROWS = 200  # far more than any title has, so that most of them are data


def filled_width(cells: Sequence[str]) -> int:
    """Up to the last cell that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def filled_lines(lines: Iterable[Line]) -> Iterator[Line]:
    """Those with anything in a cell."""
    return (line for line in lines if "".join(line[1]).strip())
