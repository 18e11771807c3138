"""Whether a row of cells names the columns, is like the rows below it, or is neither."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from peakmix.formats.cells import MISSING, fold
from peakmix.formats.dates import parse_datetime
from peakmix.formats.numbers import parse_number

_COLUMNS_ASKED = 200  # of a wide table; more would not change the vote
_ROWS_ASKED = 30
_FILLER = frozenset(["response", "open-ended response"])  # SurveyMonkey's, under a question
_NEGATION = re.compile(r"^(?:non|not|no|un|without|never)[-_ ]?|[-_ ]?(?:free|less)$")
_INFINITE = re.compile(r"[-+−]?(?:inf(?:inity)?|∞)", re.IGNORECASE)
_SENTENCE_END = tuple(".!。！")


def number_in(cell: str) -> float | None:
    """By either decimal mark."""
    value = parse_number(cell, ".")
    return parse_number(cell, ",") if value is None else value


def is_value(cell: str) -> bool:
    """Whether it is a number or a date."""
    cell = cell.strip()
    return number_in(cell) is not None or any(
        parse_datetime(cell, day_first) is not None for day_first in (True, False)
    )


def column_of(rows: list[list[str]], at: int) -> list[str]:
    """The cells that are not blank."""
    return [row[at] for row in rows if at < len(row) and row[at]]


class Fit(NamedTuple):
    """In how many columns a row's cell is each of these."""

    word_over_values: int
    value: int
    new_level: int
    """A word that never recurs, in a column whose words all do."""
    level: int

    @property
    def is_foreign(self) -> bool:
        """Whether the row cannot be data."""
        strange = self.word_over_values >= 2 or self.word_over_values + self.new_level >= 3
        return strange and not self.value and self.level <= self.word_over_values


def fit_of(row: list[str], body: list[list[str]]) -> Fit:
    """How a row sits above the `body`. Ticks, which repeat their own name, say nothing."""
    found: Counter[str] = Counter()
    for cell, below in _pairs(row, body):
        counts = Counter(below)
        if _are_values(below):
            found["value" if is_value(cell) else "word_over_values"] += 1
        elif fold(cell) in counts:
            found["level"] += len(counts) > 1
        elif len(below) >= 10 * len(counts) and min(counts.values()) > 1:
            found["new_level"] += 1
    return Fit(*(found[name] for name in Fit._fields))


def resembles(row: list[str], body: list[list[str]]) -> bool:
    """Whether any cell is a value, or but for its digits is like one below it. Ticks aside."""
    return any(is_value(cell) or _INFINITE.fullmatch(cell) for cell in row) or any(
        len(set(below)) > 1 and _shape(fold(cell)) in map(_shape, below)
        for cell, below in _pairs(row, body)
    )


def is_header(top: list[str], body: list[list[str]]) -> bool:
    """Each column votes on whether its first cell is like the cells below."""
    if not body:
        return True
    labelled_by_numbers = _is_scale(top) and not _is_scale(body[0])
    of_values, of_words = [], []
    for cell, below in _pairs(top, body):
        if _are_values(below):
            of_values.append(1 if not is_value(cell) or labelled_by_numbers else -1)
        else:
            of_words.append(_vote_of_words(cell, below, alone=len(top) == 1))
    # Names may also be levels, but words over every column of numbers are no data.
    return (bool(of_values) and min(of_values) > 0) or sum(of_values) + sum(of_words) >= 0


def names_are_levels(top: list[str], body: list[list[str]]) -> bool:
    """Whether a row of data could be the very same as the header."""
    others = [row for row in body if row != top]
    return all(cell in column_of(others, at) for at, cell in enumerate(top))


def joined_names(top: list[str], second: list[str], body: list[list[str]]) -> list[str] | None:
    """The names, if the first line spans groups of columns and the second tells them apart."""
    width = max(len(top), len(second))
    top, second = ((row + [""] * width)[:width] for row in (top, second))
    pairs = list(zip(top, second, strict=True))
    fills_gaps = any(part and not group for group, part in pairs[1:])
    whole_alone = all(second) and len(set(second)) == width
    if not fills_gaps or whole_alone or sum(map(bool, top)) < 2 or any(map(is_value, top)):
        return None
    fit = fit_of(second, body)
    if fit.value or fit.level or not fit.word_over_values + fit.new_level:
        return None
    groups: Iterator[str] = accumulate(top, lambda last, own: own or last)
    parts = ("" if fold(part) in _FILLER else part for part in second)
    return [" - ".join(filter(None, pair)) for pair in zip(groups, parts, strict=True)]


def _pairs(row: list[str], body: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each filled cell, with the folded cells below it."""
    for at, cell in enumerate(row[:_COLUMNS_ASKED]):
        cells = column_of(body, at)
        keys = {other: fold(other) for other in set(cells)}
        below = [keys[other] for other in cells if keys[other] not in MISSING]
        if below and fold(cell) not in MISSING:
            yield cell, below


def _shape(key: str) -> str:
    return re.sub(r"\d+", "0", key)


def _are_values(below: list[str]) -> bool:
    few = Counter(below[:_ROWS_ASKED])
    return sum(count for cell, count in few.items() if is_value(cell)) > 0.7 * few.total()


def _vote_of_words(cell: str, below: list[str], alone: bool) -> float:
    counts, key = Counter(below), fold(cell)
    if key in counts:
        # `garden` over `garden` and `no garden`, or over ticks, names the column.
        return 0.5 if all(key in (each, _NEGATION.sub("", each)) for each in counts) else -1
    lengths = sorted(map(len, below))
    as_long = len(key) >= max(lengths[len(lengths) // 10] / 2, 20 if key.isascii() else 8)
    sentences = 2 * sum(each.endswith(_SENTENCE_END) for each in below) > len(below)
    if key.endswith(_SENTENCE_END) and sentences and (as_long or alone):
        return -0.5
    phrase = as_long and (key.count(" ") >= 3 or not key.isascii()) and key[-1] not in "?:"
    if alone and phrase and not sentences:
        return -0.5
    # A new word says little in a column where new words keep coming.
    return 1 - sum(count == 1 for count in counts.values()) / len(below)


def _is_scale(row: list[str]) -> bool:
    """Whether a row's numbers run in order, as years, positions or wavelengths do."""
    numbers = [value for value in map(number_in, row) if value is not None]
    steps = [after - before for before, after in pairwise(numbers)]
    if not numbers or not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    years = all(value.is_integer() and 1900 <= value <= 2100 for value in numbers)
    positions = numbers[0] in (0, 1) and set(steps) == {1}
    return (years and len(numbers) > 1) or positions or len(numbers) >= 8
