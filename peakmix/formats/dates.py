"""Dates and times in their usual spellings, as seconds since 1970 (or since midnight)."""

import re
from datetime import UTC, datetime, timedelta

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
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

_FLAGS = re.ASCII | re.IGNORECASE
_PARTS = re.compile(f"{_WEEKDAY}(?P<date>{_DATE})(?:(?:t|,? +)(?P<time>{_TIME}))?", _FLAGS)
_CLOCK = re.compile(
    r"(\d+)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?(?: ?([ap])\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?))?",
    _FLAGS,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY_SECONDS = 86_400


def parse_datetime(text: str, day_first: bool) -> float | None:
    """Seconds, if the trimmed cell is a date, a time or both. No zone means UTC."""
    parts = _PARTS.fullmatch(text)
    if parts is None:
        return _seconds(text)
    try:
        day = datetime(*_year_month_day(parts["date"], day_first), tzinfo=UTC)
    except ValueError:
        return None
    return day.timestamp() + (_seconds(parts["time"] or "") or 0)


def spell_datetime(seconds: float) -> str:
    moment = _EPOCH + timedelta(seconds=round(seconds))
    if 0 <= seconds < DAY_SECONDS:
        return moment.strftime("%H:%M:%S")
    return moment.isoformat()[:19].removesuffix("T00:00:00")


def _seconds(text: str) -> float | None:
    clock = _CLOCK.fullmatch(text)
    if clock is None:
        return None
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    zone = int(f"{sign}1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    return (hour * 60 + int(minutes) - zone) * 60 + float(seconds.replace(",", ".") or 0)


def _year_month_day(date: str, day_first: bool) -> tuple[int, int, int]:
    digits = re.findall(r"\d+", date)
    numbers = [int(part) for part in digits]
    if name := re.search(_MONTH, date, _FLAGS):
        month = _MONTHS.index(name[0][:3].lower()) + 1
        day = numbers[0] if len(numbers) > 1 else 1
    elif len(digits[0]) == 4:
        return numbers[0], numbers[1], numbers[2] if len(numbers) > 2 else 1
    else:
        day, month = numbers[:2] if day_first else numbers[1::-1]
    year = numbers[-1]
    if len(digits[-1]) == 2:
        year += 2000 if year < 69 else 1900  # the POSIX rule
    return year, month, day
