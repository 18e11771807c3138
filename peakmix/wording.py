"""Figures as people read them, for traits, the page, reports, notebooks and the command."""

import math
import re
from functools import lru_cache

Value = float | str | None
"""A cell in the user's units."""
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def in_words(value: Value, digits: int = 3) -> str:
    """With at least so many digits. Under 10,000 it may be a year, and has no thousands mark."""
    if not isinstance(value, float):
        return "missing" if value is None else value
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    places = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:{',' if abs(value) >= 10_000 else ''}.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def told_apart(one: Value, other: Value) -> tuple[str, str]:
    """In words, with as many digits as it takes for them to differ."""
    tries = ((in_words(one, digits), in_words(other, digits)) for digits in range(3, 13))
    return next((pair for pair in tries if pair[0] != pair[1]), (in_words(one), in_words(other)))


def percentages(*shares: float, least: int = 0) -> list[str]:
    """With enough decimals for them to differ, and for none to pass as all or nothing."""
    for places in range(least, 5):
        rounded = [round(100 * float(share), places) for share in shares]
        exact = (
            abs(100 * s - r) < 1e-9 for s, r in zip(shares, rounded, strict=True) if r in (0, 100)
        )
        if len(set(rounded)) == len(shares) and all(exact):
            break
    return [f"{each:g}%" for each in rounded]


@lru_cache(maxsize=1 << 14)
def percent(share: float) -> str:
    """With a decimal under 10%."""
    return percentages(share, least=share < 0.1)[0]


def count(number: int) -> str:
    """With thousands marks."""
    return f"{number:,}"


def counted(number: int, thing: str) -> str:
    """As in `1 row` and `1,200 rows`."""
    return f"{count(number)} {thing}{'s' * (number != 1)}"


def either(words: list[str], last: str = "or") -> str:
    """As in `a, b or c`."""
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def printable(text: str) -> str:
    """A cell may hold control codes, which a terminal would obey and XML forbids."""
    return _CONTROLS.sub("?", text)


def figure(value: Value, share: bool) -> str:
    """For a cell of a table, which is blank if there is no value."""
    if share and isinstance(value, float):
        return percent(value)
    return "" if value is None else in_words(value)
