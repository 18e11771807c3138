"""Dates and times in their usual spellings, as seconds since 1970 (or since midnight).

dateutil reads them. The patterns only say which cells are worth asking it about: it would make a
date of `5` or `may`, and takes 17 s for a million cells, which Arrow matches in a fraction of one.
"""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from peakmix.formats.cells import LONGEST_VALUE

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:\d{4}|\d\d)"
_UP_TO_12 = r"(?:0?[1-9]|1[0-2])"
_OVER_12 = r"(?:1[3-9]|2\d|3[01])"
_UP_TO_31 = f"(?:{_UP_TO_12}|{_OVER_12})"
_TIME = (
    r"(?:[01]?\d|2[0-4])(?::[0-5]\d(?::[0-6]\d(?:[.,]\d+)?)?|\.[0-5]\d\.[0-5]\d)"
    r"(?: ?[ap]\.?m\.?)?(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?"
)
_THEN_TIME = f"(?:(?:t|,? +){_TIME})?"
_DATE = "|".join(
    [
        rf"\d{{4}}[-/.]{_UP_TO_12}[-/.]{_UP_TO_31}",
        rf"{_UP_TO_31}[-/.]{_UP_TO_31}[-/.]{_YEAR}",
        rf"{_DAY}\.?[-/ ]?{_MONTH}[-/, ]*{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}",
        rf"{_MONTH}[- ]\d{{4}}",
        r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])",
    ]
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"

PATTERN = f"{_WEEKDAY}(?:{_DATE}){_THEN_TIME}|{_TIME}"
DAY_FIRST = (
    rf"{_WEEKDAY}(?:{_OVER_12}[-/.]\d\d?[-/.]{_YEAR}|\d\d?\.{_UP_TO_12}\.\d{{4}}){_THEN_TIME}"
)
"""Dates that show the day to come first. Dots between the parts are never American."""
MONTH_FIRST = rf"{_WEEKDAY}\d\d?[-/.]{_OVER_12}[-/.]{_YEAR}{_THEN_TIME}"
EITHER_WAY = rf"{_WEEKDAY}{_UP_TO_12}[-/.]{_UP_TO_12}[-/.]{_YEAR}{_THEN_TIME}"


_PARTS = re.compile(
    f"{_WEEKDAY}(?P<date>{_DATE})(?:(?:t|,? +)(?P<time>{_TIME}))?|(?P<alone>{_TIME})",
    re.ASCII | re.IGNORECASE,
)
_IN_DOUBT = re.compile(r"(\d\d?)[-/.]\d")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_SECONDS = 86_400


class _Posix(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """The default goes by today's date, and a stored model must read alike in any year."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


_PARSER = parser.parser(_Posix())


def parse_datetime(text: str, day_first: bool) -> float | None:
    """Seconds, if the trimmed cell is a date, a time or both. No zone means UTC."""
    if len(text) > LONGEST_VALUE or not (parts := _PARTS.fullmatch(text)):
        return None
    date, time = parts["date"], parts["time"] or parts["alone"]
    try:
        return (_midnight(date, day_first) if date else 0) + (_seconds(time) if time else 0)
    except ValueError:
        return None


def spell_datetime(seconds: float) -> str:
    """In ISO 8601, without a date or a time that says nothing."""
    moment = _EPOCH + timedelta(seconds=round(seconds))
    if 0 <= seconds < _DAY_SECONDS:
        return moment.strftime("%H:%M:%S")
    return moment.isoformat()[:19].removesuffix("T00:00:00")


@lru_cache(maxsize=1 << 16)
def _midnight(date: str, day_first: bool) -> float:
    first = _IN_DOUBT.match(date)
    parts = "-".join(re.findall(rf"\d+|{_MONTH}", date.lower())).replace(".", "")
    day = _PARSER.parse(parts, _EPOCH, dayfirst=bool(first and day_first))
    if first and int(first[1]) != (day.day if day_first else day.month):
        raise ValueError("dateutil fell back on the other order")
    return day.timestamp()


@lru_cache(maxsize=_DAY_SECONDS)
def _seconds(time: str) -> float:
    """dateutil does not know `12.30.00` or `24:00`, and takes the `m` of `p.m.` for a zone."""
    time = re.sub(r"^(\d+)\.(\d\d)\.", r"\1:\2:", time.lower()).replace(",", ".")
    time = re.sub(r"(?<=[apm])\.|z|utc|gmt", "", time)
    if time.startswith("24:"):
        return _DAY_SECONDS + _seconds(f"00{time[2:]}")
    return _PARSER.parse(time, _EPOCH).timestamp()
