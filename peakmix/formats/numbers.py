"""Numbers as people write them."""

import math
import re
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from peakmix.formats.cells import LONGEST_VALUE, matches

Decimal = Literal[".", ","]

_SPACE = "[ \u00a0\u202f\u2009]"
CURRENCY = r"(?:(?:US|R|C|A|NZ|HK)?\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr\.?|zł)"
_SIGN = "[-+−]"
_NOT_A_DIGIT = re.compile(f"{CURRENCY}|{_SPACE}|['’%()+\\-−]", re.IGNORECASE)
_EXPONENT = re.compile(r"(?<=[\d.,])e[-+]?\d+", re.IGNORECASE)
_PLAIN = {".": r"-?\d+(?:\.\d+)?", ",": r"-?\d+(?:,\d+)?"}
LARGEST = 1e150
"""Beyond this, a square overflows."""


def _dressed(digits: str) -> str:
    """Digits with any sign, currency or percent mark, or an accountant's parentheses."""
    before = f"{_SIGN}?(?:{CURRENCY}{_SPACE}*{_SIGN}?)?"
    after = f"(?:{_SPACE}?(?:%|{CURRENCY}))?"
    bracketed = f"(?:{CURRENCY}{_SPACE}*)?"
    return (
        f"{before}(?:{digits}){after}|{bracketed}\\({bracketed}(?:{digits}){after}\\)|(?:{digits})-"
    )


def _pattern(point: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}|{_SPACE}|['’])\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    digits = rf"(?:(?:\d+|{grouped}|{lakhs})(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?"
    return f"{_dressed(digits)}|{CURRENCY}{_SPACE}*-|-{_SPACE}*{CURRENCY}"


PATTERN: dict[Decimal, str] = {".": _pattern(r"\.", ","), ",": _pattern(",", r"\.")}
EITHER_WAY: dict[Decimal, str] = {
    ".": _dressed(r"[1-9]\d{0,2}\.\d{3}"),
    ",": _dressed(r"[1-9]\d{0,2},\d{3}"),
}
"""By the mark that they contain, numbers that read differently under the two conventions."""
_MATCH = {mark: re.compile(pattern, re.ASCII | re.I).fullmatch for mark, pattern in PATTERN.items()}


def parse_number(text: str, decimal: Decimal) -> float | None:
    """The value of a trimmed cell, if it is a number. `12%` is 12."""
    if len(text) > LONGEST_VALUE or not _MATCH[decimal](text):
        return None
    exponent = _EXPONENT.search(text)
    mantissa = _EXPONENT.sub("", text) if exponent else text
    digits = _NOT_A_DIGIT.sub("", mantissa).replace("," if decimal == "." else ".", "")
    if not digits:  # an accountant's zero
        return 0.0
    value = float(digits.replace(",", ".") + (exponent[0] if exponent else ""))
    if value > LARGEST:
        return None
    return -value if "-" in mantissa or "−" in mantissa or "(" in mantissa else value


def plain_numbers(strings: pa.Array, decimal: Decimal) -> NDArray[np.float64]:
    """In bulk, the values of cells with nothing but digits and a decimal mark; NaN for the rest."""
    if decimal == ".":
        try:
            values = np.array(pc.cast(strings, pa.float64()))
            return np.where(np.abs(values) <= LARGEST, values, math.nan)
        except pa.ArrowInvalid:
            pass
    plain = matches(strings, _PLAIN[decimal])
    values = np.full(len(strings), math.nan)
    if plain.any():
        digits = strings.filter(plain)
        digits = digits if decimal == "." else pc.replace_substring(digits, ",", ".")
        values[plain] = pc.cast(digits, pa.float64()).to_numpy()
    return np.where(np.abs(values) <= LARGEST, values, math.nan)
