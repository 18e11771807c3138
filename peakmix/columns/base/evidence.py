"""Evidence about one column, gathered from every block in bounded memory."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from peakmix.columns.base.tally import MOST_KEPT, Commonest, Tally, merged
from peakmix.formats import dates, numbers
from peakmix.formats.cells import MISSING, Cells, as_text, fold, is_vector, matches
from peakmix.formats.header import number_in
from peakmix.formats.numbers import Decimal

_EXTREMES = 8  # at each end: room for a few codes, and for the values beside them
_ITEM = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_LIST = rf"[\[({{]\s*{_ITEM}(?:(?:\s*[,;]\s*|\s+){_ITEM})+\s*[\])}}]"
_MARKS: tuple[Decimal, ...] = (".", ",")


class Sign(NamedTuple):
    """A pattern for whole cells. It is tried only where some cell holds its `clue`."""

    pattern: str
    clue: str


class Evidence:
    """`count` tallies cells by what they could be; its keys are those of the `signs`, and others
    that are set in the `_study` methods.

    Distinct cells are pooled across blocks, so each is studied once, until there are more than
    `capacity`. After that `distinct` is an upper bound.
    """

    def __init__(self, capacity: int, signs: Mapping[str, Sign]) -> None:
        self.count: Counter[str] = Counter()
        self._spellings, self._words = Commonest(), Commonest()
        self.markers: Counter[str] = Counter()
        """Folded spellings that may mean missing, blank included."""
        self.example: dict[str, str] = {}
        self.distinct = 0
        self.low, self.high = math.inf, -math.inf
        self.extremes: Counter[float] = Counter()
        """The lowest few numbers and the highest few, with their counts."""
        self.digit_widths: set[int] = set()
        self.vector_widths: set[int] = set()
        self.spelt_widths: set[int] = set()
        """Of lists of numbers that are written as text."""
        self._capacity, self._signs = capacity, signs
        self._pending: list[Tally] = []

    @property
    def spellings(self) -> Counter[str]:
        """The commonest cells, with their counts."""
        return self._spellings.counts

    @property
    def words(self) -> Counter[str]:
        """Spellings that are neither missing, nor numbers, nor dates."""
        return self._words.counts

    @property
    def filled(self) -> int:
        """How many cells hold something that cannot mean missing."""
        return self.count["cells"] - self.markers.total()

    def add(self, column: pa.Array) -> None:
        """Take in the column's cells of one block."""
        self.count["cells"] += len(column)
        if is_vector(column.type):
            self._study_vectors(column)
        elif pa.types.is_floating(column.type):
            self._add_floats(column.to_numpy(zero_copy_only=False))
        else:
            cells = Cells.of(column)
            self._add_text(as_text(cells.values), cells.counts())

    def finish(self, rows: int) -> None:
        """Study what is pooled. Any of the table's `rows` that lacked the column are blank."""
        self.markers[""] += rows - self.count["cells"]
        self.count["cells"] = rows
        if self._pending:
            self._study(*merged(self._pending))
        self._pending = []
        self.markers = +self.markers

    def discount(self, codes: set[str]) -> None:
        """Count words that the user declared to mean missing as missing."""
        for word in [word for word in self.words if fold(word) in codes] if codes else ():
            cells = self.words.pop(word)
            self.markers[fold(word)] += cells
            self.count.subtract({"word cells": cells, "distinct words": 1})
            self.distinct -= 1

    def _add_floats(self, values: NDArray[np.float64]) -> None:
        known = values[np.abs(values) <= numbers.LARGEST]
        self.markers[""] += (blank := int(np.isnan(values).sum()))
        if len(known) + blank < len(values):  # as in a text file, where they would be words
            huge, counts = np.unique(values[np.abs(values) > numbers.LARGEST], return_counts=True)
            self._add_text(as_text(pa.array(huge)), counts)
        if not len(known):
            return
        if (known == np.round(known)).all() and np.abs(known).max() < 2**53:
            distinct, counts = np.unique(known.astype(np.int64), return_counts=True)
            self._add_text(pc.cast(pa.array(distinct), pa.string()), counts)
            return
        distinct, counts = np.unique(known, return_counts=True)
        self.count.update({".": len(known), ",": len(known)})
        self._study_values(distinct, counts)
        few = slice(MOST_KEPT)
        self._spellings.add(pc.cast(pa.array(distinct[few]), pa.string()), counts[few])
        self.distinct += len(distinct)

    def _add_text(self, strings: pa.Array, counts: NDArray[np.int64]) -> None:
        if len(strings) > MOST_KEPT and self._are_measurements(strings):
            self._study(strings, counts)  # pooling them would cost more than it saves
            return
        self._pending.append((strings, counts))
        if (
            sum(len(part) for part, _ in self._pending) > 2 * self._capacity
            or strings.nbytes > 1 << 23
        ):
            self._pending = [merged(self._pending)]
            pooled = self._pending[0][0]
            if len(pooled) > self._capacity or pooled.nbytes > 1 << 23:
                self._study(*self._pending.pop())

    @staticmethod
    def _are_measurements(strings: pa.Array) -> bool:
        first = strings.slice(0, 50)
        return len(pc.unique(first)) > 45 and matches(first, r"-?\d+\.\d+").mean() > 0.8

    def _study(self, strings: pa.Array, counts: NDArray[np.int64]) -> None:
        self._spellings.add(strings, counts)
        self.distinct += len(strings)
        values = numbers.plain_numbers(strings, ".")
        plain = ~np.isnan(values)
        if plain.all():
            self._study_plain(strings, counts, values)
            return
        if plain.any():
            self._study_plain(strings.filter(plain), counts[plain], values[plain])
        rest = self._without_markers(strings.filter(~plain), counts[~plain])
        for study in (self._without_numbers, self._without_dates):
            rest = study(*rest) if len(rest[0]) else rest
        if len(rest[0]):
            self._study_words(*rest)

    def _study_values(self, values: NDArray[Any], counts: NDArray[np.int64]) -> None:
        self.count["distinct numbers"] += len(values)
        if len(values) > 4 * _EXTREMES:
            low, high = np.partition(values, [_EXTREMES, -_EXTREMES])[[_EXTREMES, -_EXTREMES]]
            ends = (values <= low) | (values >= high)
            values, counts = values[ends], counts[ends]
        for value, count in zip(values.tolist(), counts.tolist(), strict=True):
            self.extremes[value] += count
        kept = sorted(self.extremes)
        for value in kept[_EXTREMES:-_EXTREMES]:
            del self.extremes[value]
        self.low, self.high = kept[0], kept[-1]

    def _study_plain(
        self, strings: pa.Array, counts: NDArray[np.int64], values: NDArray[np.float64]
    ) -> None:
        self._study_values(values, counts)
        digits = pc.ascii_is_decimal(strings).to_numpy(zero_copy_only=False)
        pointed = pc.find_substring(strings, ".").to_numpy() >= 0
        self.count.update({".": int(counts.sum()), ",": int(counts[~pointed].sum())})
        if digits.any():
            widths, whole = pc.binary_length(strings).to_numpy()[digits], values[digits]
            self.digit_widths |= {int(widths.min()), int(widths.max())}
            self.count["digits"] += int(counts[digits].sum())
            size = np.floor(np.log10(np.maximum(whole, 1))) + 1
            self.count["padded"] += int(counts[digits][size < widths].sum())
            self.count["mostly padding"] += int(counts[digits][size <= widths - 3].sum())
        # One number that only a decimal point explains settles it; look at a few before all.
        if pointed.any():
            strings, counts = strings.filter(pointed), counts[pointed]
            if matches(strings.slice(0, 50), numbers.EITHER_WAY["."]).all():
                either = self._note("either .", numbers.EITHER_WAY["."], strings, counts)
                self.count[","] += int(counts[either].sum())

    def _without_markers(self, strings: pa.Array, counts: NDArray[np.int64]) -> Tally:
        keep = np.ones(len(strings), bool)
        short = np.flatnonzero(pc.binary_length(strings).to_numpy() <= 8)
        lowered = pc.utf8_lower(strings.take(short))
        for at in short[pc.is_in(lowered, pa.array(MISSING)).to_numpy(zero_copy_only=False)]:
            self.markers[fold(strings[at].as_py())] += int(counts[at])
            keep[at] = False
        self.distinct -= int((~keep).sum())
        return strings.filter(keep), counts[keep]

    def _without_numbers(self, strings: pa.Array, counts: NDArray[np.int64]) -> Tally:
        found = np.zeros(len(strings), bool)
        for mark in _MARKS:
            found |= self._note(mark, numbers.PATTERN[mark], strings, counts)
        if found.any():
            self._study_dressed(strings.filter(found), counts[found])
            for mark in _MARKS:
                self._note(f"either {mark}", numbers.EITHER_WAY[mark], strings, counts)
        return strings.filter(~found), counts[~found]

    def _study_dressed(self, strings: pa.Array, counts: NDArray[np.int64]) -> None:
        """Of their values, only the size matters here, so either mark will do."""
        self.count["comma"] += pc.any(pc.match_substring(strings, ",")).as_py()
        some = np.argsort(-counts, kind="stable")[:MOST_KEPT]
        read = [number_in(cell) for cell in strings.take(some).to_pylist()]
        self._study_values(np.array([value or 0 for value in read], float), counts[some])
        self.count["distinct numbers"] += len(strings) - len(some)

    def _without_dates(self, strings: pa.Array, counts: NDArray[np.int64]) -> Tally:
        found = self._note("dates", dates.PATTERN, strings, counts)
        if found.any():
            self._note("day first", dates.DAY_FIRST, strings, counts)
            self._note("month first", dates.MONTH_FIRST, strings, counts)
            self._note("either date", dates.EITHER_WAY, strings, counts)
        return strings.filter(~found), counts[~found]

    def _study_words(self, strings: pa.Array, counts: NDArray[np.int64]) -> None:
        self._words.add(strings, counts)
        if pc.any(pc.match_substring_regex(strings, r"^[\[({]")).as_py():
            lists = strings.filter(self._note("lists", _LIST, strings, counts))
            self.spelt_widths |= set(pc.count_substring_regex(lists, _ITEM).unique().to_pylist())
        self.count["distinct words"] += len(strings)
        self.count["word cells"] += int(counts.sum())
        spaces = pc.count_substring(strings, " ").to_numpy()
        self.count["words"] += int((spaces + 1) @ counts)
        self.count["characters"] += int(pc.utf8_length(strings).to_numpy() @ counts)
        clues = {sign.clue for sign in self._signs.values()}
        found = {clue for clue in clues if pc.any(pc.match_substring(strings, clue)).as_py()}
        for name, sign in self._signs.items():
            if sign.clue in found:
                self._note(name, sign.pattern, strings, counts)

    def _study_vectors(self, column: pa.Array) -> None:
        widths = pc.list_value_length(column).fill_null(0).to_numpy()
        self.vector_widths |= set(np.unique(widths[widths > 0]).tolist())
        self.markers[""] += int((widths == 0).sum())

    def _note(
        self, key: str, pattern: str, strings: pa.Array, counts: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        found = matches(strings, pattern)
        if found.any():
            self.count[key] += int(counts[found].sum())
            self.example.setdefault(key, strings[int(found.argmax())].as_py())
        return found
