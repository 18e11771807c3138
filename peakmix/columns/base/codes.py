"""Numbers that stand for "no value": -999, -200, 9999."""

import re
from itertools import product, takewhile

from peakmix.columns.base.evidence import Evidence
from peakmix.formats.cells import spell

_NINES = re.compile(r"9+[6-9]?(?:\.9+)?|8{3,}|7{3,}")
_ROUND = re.compile(r"[1-9]0{2,}")
_LEAST_ROWS, _LEAST_VALUES = 3, 4
"""A code recurs, and what is left without it must have a range to be far from."""
_MOST_CODES = 4  # at one end, as in -6 to -9 for kinds of non-response
_FAR = 2
"""Times the range of the rest. A cap on a long tail lies nearer than that to the tail's end."""


def find_codes(evidence: Evidence) -> list[float]:
    """Values at either end that look like codes, recur, and lie far outside all the others."""
    values = sorted(evidence.extremes)
    lows = list(takewhile(_looks_like_one, values[:_MOST_CODES]))
    highs = list(takewhile(_looks_like_one, values[::-1][:_MOST_CODES]))
    # A value that only looks like a code, such as an age of 99, belongs to the rest.
    for low, high in sorted(product(range(len(lows) + 1), range(len(highs) + 1)), key=sum)[:0:-1]:
        codes, rest = lows[:low] + highs[:high], values[low : len(values) - high]
        if (
            len(rest) >= _LEAST_VALUES
            and all(_is_far(code, rest[0], rest[-1]) for code in codes)
            and sum(evidence.extremes[code] for code in codes) >= _LEAST_ROWS
            and max(evidence.extremes[code] for code in codes) > 1
        ):
            return codes
    return []


def _looks_like_one(value: float) -> bool:
    digits = spell(abs(value))
    if value < 0:
        return bool(_NINES.fullmatch(digits) or _ROUND.fullmatch(digits)) or value in (-7, -8)
    return value > 90 and bool(_NINES.fullmatch(digits))


def _is_far(code: float, low: float, high: float) -> bool:
    """Below a column that is never negative, -99 and lower are far whatever its range."""
    return (code <= -99 and low >= 0) or max(low - code, code - high) > _FAR * (high - low)
