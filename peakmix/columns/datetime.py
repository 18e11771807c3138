"""Dates and times."""

import math
import re
from typing import ClassVar, Self

import numpy as np

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.measure import Measure
from peakmix.columns.base.sql import Sql, SqlCell
from peakmix.formats.dates import parse_datetime, spell_datetime
from peakmix.formats.header import number_in
from peakmix.results.clusters import Value

_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(?:(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?)?", re.ASCII)
_NAME = re.compile(r"date|day|month|period|time|yyyy|ym|_dt$|datum", re.IGNORECASE)
_SURE_NAME = re.compile(
    r"(?i:(^|(?<!to)[\W_])(date|datetime|timestamp|at|datum)$|^date[\W_])|[a-z](Date|At)$"
)
_COUNTS = (25_569, 86_400), (0, 1), (0, 0.001)  # a spreadsheet's days; Unix seconds; milliseconds
_YEARS = 3e8, 2.5e9  # 1979 to 2049, in seconds: narrow, so that few measures lie within
_NO_CHANCE = 5  # different numbers that are all valid dates; one in eight of 20xxxx is


class Datetime(Measure, frozen=True):
    """A cell's value is its seconds since 1970, or since midnight."""

    day_first: bool | None
    counted: tuple[float, float] | None = None
    """If its dates are plain numbers: the number for 1970, and the seconds in each further one."""

    held_back: ClassVar[str | None] = (
        "dates or times, which later records would outrun; "
        "left out unless you ask for it (`type` or `use`)"
    )
    ends: ClassVar[tuple[str, str]] = ("early", "late")

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Nine cells in ten."""
        dates = clues.evidence.filled if _counting(clues) else _dates(clues)
        return "dates or times" if dates and dates >= 0.9 * clues.evidence.filled else None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The order of day and month."""
        if counted := _counting(clues):
            return {"day_first": None, "counted": counted}, None
        clues.require("dates", _dates(clues))
        order, doubt = conventions.day_first(clues.name, clues.evidence)
        return {"day_first": order}, doubt

    def restyled(self, evidence: Evidence, conventions: Conventions) -> Self:
        """With the new file's order, if it shows one."""
        order = conventions.shown_order(evidence)
        return self if order is None else self.changed(day_first=order)

    @property
    def expected(self) -> str:
        """A date that reads one way."""
        return "an unambiguous date or time"

    def read(self, text: str) -> float | None:
        """Where the training file settled no order, only what reads one way is accepted."""
        if self.counted and (number := number_in(text)) is not None:
            seconds = (number - self.counted[0]) * self.counted[1]
            return seconds if abs(seconds) < 2 * _YEARS[1] else None
        if _COMPACT.fullmatch(text):
            return _compact(text)
        orders = (False, True) if self.day_first is None else (self.day_first,)
        moments = {parse_datetime(text, order) for order in orders} - {None}
        return moments.pop() if len(moments) == 1 else None

    def shown(self, value: float) -> Value:
        """As in ISO 8601."""
        return spell_datetime(value) if math.isfinite(value) else None

    def sql(self, cell: SqlCell[Sql]) -> Sql:
        """A database's dates are typed, or in ISO 8601."""
        return cell.moment(self.known, self.counted)

    def bounded(self, threshold: str, above: bool) -> str:
        """In time."""
        return f"{'after' if above else 'no later than'} {threshold}"

    def round_between(self, low: float, high: float) -> float:
        """The start of a year, a month, a day, an hour or a minute."""
        last = np.datetime64(math.ceil(high) - 1, "s")
        starts = (last.astype(f"M8[{unit}]").astype("M8[s]").astype(float) for unit in "YMDhm")
        return next((float(start) for start in starts if low <= start), low)


def _dates(clues: Clues) -> float:
    """How many cells are dates. Bare digits, as in `20240131`, count if nearly all are valid."""
    evidence = clues.evidence
    if not clues.are_digits or evidence.high < 190_001 or clues.named_as_id:
        return evidence.count["dates"]
    valid = [n for cell, n in evidence.spellings.items() if _compact(cell) is not None]
    told = clues.given.type or _NAME.search(clues.name)
    filled = sum(n for cell, n in evidence.spellings.items() if cell.isdigit())
    return sum(valid) / filled * evidence.filled if told or len(valid) >= _NO_CHANCE else 0


def _counting(clues: Clues) -> tuple[float, float] | None:
    """Only a name, or the user, can say that plain numbers are dates."""
    if not clues.are_numbers or not (clues.given.type or _SURE_NAME.search(clues.name)):
        return None
    ends = clues.evidence.low, clues.evidence.high
    for zero, step in _COUNTS:
        if all(_YEARS[0] < (end - zero) * step < _YEARS[1] for end in ends):
            return zero, step
    return None


def _compact(digits: str) -> float | None:
    if not (parts := _COMPACT.fullmatch(digits)):
        return None
    year, month, day, *time = parts.groups("00")
    return parse_datetime(f"{year}-{month}-{day if parts[3] else 1} {':'.join(time)}", False)
