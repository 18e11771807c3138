"""Lengths of time: `25:10:00`, `1h 30m`, `2 days 03:00:00`, `PT1H30M`."""

import re
from collections.abc import Mapping
from typing import ClassVar, Self

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence, Sign
from peakmix.columns.numeric import Numeric
from peakmix.formats.cells import LONGEST_VALUE, MISSING, fold
from peakmix.options import ColumnType

_AMOUNT = r"(\d{1,9}(?:[.,]\d+)?) ?"
_CLOCK = r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?"
_WORDS = (
    rf"p?(?:{_AMOUNT}d(?:ays?)?,? ?)?t?(?:{_AMOUNT}h(?:ours?|rs?)?,? ?)?"
    rf"(?:{_AMOUNT}m(?:in(?:ute)?s?)?,? ?)?(?:{_AMOUNT}s(?:ec(?:ond)?s?)?)?"
)
_PATTERN = rf"(-)?(?:{_WORDS}|(?:(\d{{1,6}}) days?,? \+?)?{_CLOCK})"
_PARTS = re.compile(_PATTERN, re.ASCII | re.IGNORECASE)
_NAME = re.compile(
    r"duration|elapsed|length|spent|taken|hold|wait|talk|handl|delay|latency|dwell|pace|\blap"
    r"|(run|play|watch|screen|down|up|response|session|finish|total|avg|average)[ _]?time|dauer",
    re.IGNORECASE,
)
_READ = 0.9  # of the cells, as for plain numbers; the rest are strays
_DAY, _HOUR, _MINUTE = 86_400, 3600, 60


class Duration(Numeric, frozen=True):
    """A cell's value is its seconds, and a bare number is that already."""

    hours_first: bool
    """Whether `1:30` is an hour and a half, and not a minute and a half."""

    signs: ClassVar[Mapping[str, Sign]] = {"durations": Sign(_PATTERN, clue="")}
    serves: ClassVar[ColumnType | None] = "numeric"

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Times of day look the same, but never pass 24 hours, nor all lie just after midnight."""
        evidence, count = clues.evidence, clues.evidence.count
        if not evidence.filled or count["durations"] + count["dates"] < _READ * evidence.filled:
            return None
        filled = [cell for cell in evidence.spellings if fold(cell) not in MISSING]
        if 2 * sum(map(bool, map(_match, filled[:20]))) < len(filled[:20]):
            return None
        found = list(filter(None, map(_match, filled)))
        clocks = [int(parts[7]) for parts in found if parts[7]]
        compound = any(parts[6] or sum(map(bool, parts.groups()[1:5])) > 1 for parts in found)
        early = len(clocks) > 5 and 10 * clocks.count(0) >= 6 * len(clocks)
        long = 20 * sum(first > 24 for first in clocks) > len(clocks) or count["durations"] > 2
        said = clues.given.type or _NAME.search(clues.name)
        lasts = compound or (clocks and (early or long or said))
        return "durations, in seconds" if lasts and len(found) >= _READ * len(filled) else None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """Two parts are minutes and seconds, unless the name speaks of hours."""
        hours = bool(re.search(r"hours?|hrs|hh?:mm", clues.name, re.IGNORECASE))
        return {"decimal": ".", "hours_first": hours}, None

    def restyled(self, evidence: Evidence, conventions: Conventions) -> Self:
        """Either decimal mark is read."""
        return self

    @property
    def expected(self) -> str:
        """In any of the forms."""
        return "a duration"

    def bounded(self, threshold: str, above: bool) -> str:
        """With the unit."""
        return super().bounded(f"{threshold} seconds", above)

    def read(self, text: str) -> float | None:
        """In seconds."""
        if not (parts := _match(text)):
            return super().read(text)
        days, hours, minutes, seconds, whole_days, first, second, third, fraction = (
            float(part.replace(",", ".")) for part in parts.groups("0")[1:]
        )
        clock = first * _HOUR + second * _MINUTE + third
        if not (parts[9] or parts[6] or self.hours_first):
            clock /= _MINUTE
        rest = days * _DAY + hours * _HOUR + minutes * _MINUTE + seconds + clock + fraction
        if parts[1] and parts[6]:  # Python and pandas write -1 s as `-1 day, 23:59:59`
            return rest - whole_days * _DAY
        return (rest + whole_days * _DAY) * (-1 if parts[1] else 1)


def _match(cell: str) -> re.Match[str] | None:
    parts = _PARTS.fullmatch(cell) if len(cell) <= LONGEST_VALUE else None
    return parts if parts and any(parts.groups()[1:]) else None
