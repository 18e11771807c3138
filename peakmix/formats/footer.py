"""Totals and remarks under a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from peakmix.errors import Notice, listed
from peakmix.formats.header import column_of, is_value, number_in
from peakmix.formats.rows import Line

_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt)( of .*| \(.*\))?:?", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|mean)( of .*| \(.*\))?:?", re.IGNORECASE)
_REMARK = re.compile(r"#|(sources?|notes?)\b|\S+\s+\S+\s+\S|[^:]*: |\(?\d+ (rows|records)", re.I)
_MOST_ROWS = 50  # a longer run of such rows is data
_ROUNDING = 0.02  # of a mean, as a footer shows it


@dataclass(frozen=True)
class Footers:
    """What a footer of one table could look like."""

    width: int
    wordy: bool
    """Whether the first column holds phrases, among which a remark would not stand out."""
    first_cells: frozenset[str]
    measure: int | None
    """A column of numbers, by which an average can be checked."""

    @classmethod
    def under(cls, data: list[list[str]], width: int) -> "Footers":
        """For a table that starts with these rows."""
        firsts = column_of(data, 0)
        numbers = (at for at, cell in enumerate(data[0]) if at and number_in(cell) is not None)
        return cls(width, any(map(_REMARK.match, firsts)), frozenset(firsts), next(numbers, None))

    def could_be(self, cells: Sequence[str]) -> bool:
        """Whether a row, were it the last, might be a total or a remark."""
        filled = [(at, cell.strip()) for at, cell in enumerate(cells) if cell.strip()]
        if not filled or self.width < 2 or filled[0][1] in self.first_cells:
            return False
        at, first = filled[0]
        if _TOTAL.fullmatch(first) or _AVERAGE.fullmatch(first):
            return all(is_value(cell) for _, cell in filled[1:])
        if len(filled) == 1 and at == 0:
            return len(cells) == 1 or (not self.wordy and bool(_REMARK.match(first)))
        return False

    def without(self, lines: Iterable[Line], warnings: list[Notice]) -> Iterator[Line]:
        """A word that starts another row too is a level, and so is an average that is none."""
        held: list[Line] = []
        levels, measures = Counter[str](), Counter[str]()
        for line in lines:
            if self.could_be(line[1]):
                levels[_first(line)] += 1
                if len(held) < _MOST_ROWS:
                    held.append(line)
                    continue
            elif self.measure is not None and self.measure < len(line[1]) and len(measures) < 1e6:
                measures[line[1][self.measure]] += 1
            yield from held
            held.clear()
            yield line
        data = [at for at, line in enumerate(held, 1) if self._is_data(line, levels, measures)]
        yield from held[: max(data, default=0)]
        if numbers := [number for number, _ in held[max(data, default=0) :]]:
            message = f"Left out a footer, on line {listed(numbers)}."
            warnings.append(Notice(code="footer_skipped", message=message))

    def _is_data(self, line: Line, levels: Counter[str], measures: Counter[str]) -> bool:
        first, cells = _first(line), line[1]
        if len(cells) < self.width or not all(map(str.strip, cells[: self.width])):
            return False
        if levels[first] > 1:
            return True
        if self.measure is None or not _AVERAGE.fullmatch(first):
            return False
        known = [
            (n, v) for cell, n in measures.items() if (v := number_in(cell.strip())) is not None
        ]
        counts, values = np.array(known or [(1, 0)]).T
        mean, shown = np.average(values, weights=counts), cells[self.measure].strip()
        slack = _ROUNDING * np.average(abs(values - mean), weights=counts) + 0.5 * shown.isdigit()
        return bool(abs((number_in(shown) or 0) - mean) > slack + 0.05)


def _first(line: Line) -> str:
    return next(filter(None, map(str.strip, line[1])))
