"""Names of rows."""

import re
from typing import ClassVar

import numpy as np
import pyarrow as pa

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column, Embed, written
from peakmix.columns.base.evidence import Evidence
from peakmix.formats.cells import MISSING, Cells, fold
from peakmix.results.table import Role

_MEASURE_NAME = re.compile(
    r"revenue|sales|turnover|income|profit|amount|price|cost|value|total|budget|balance|assets"
    r"|population|volume|salary|spend|gdp|bytes|size|views|market.?cap",
    re.IGNORECASE,
)
_MOST_MEASURED_DIGITS = 15  # all that a float64 holds
_UNLIKELY_REPEATS = 12  # expected by chance; a measure has none of them once in 160,000 columns


class Identifier(Column, frozen=True):
    """Never fitted. Its cells come back with the labels, as they were written."""

    usual_role: ClassVar[Role] = "identifier"

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Serial numbers, or levels too many to be categories."""
        if clues.are_digits and _is_serial(clues):
            return "whole numbers that name rows rather than measure them"
        if clues.are_codes or not clues.are_numbers:
            return _too_many_levels(clues.evidence)
        return None

    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """The cells as written."""
        return {written(self.name): Cells.of(raw).text()}


def _is_serial(clues: Clues) -> bool:
    evidence = clues.evidence
    rows, distinct, widths = evidence.filled, evidence.distinct, evidence.digit_widths
    if clues.named_as_id or min(widths) > _MOST_MEASURED_DIGITS:
        return distinct > 0.5 * rows
    if distinct < rows or rows < 10:
        return False
    span = evidence.high - evidence.low + 1
    if span == rows or rows * (rows - 1) / (2 * span) > _UNLIKELY_REPEATS:
        return True
    if len(widths) > 1 or min(widths) < 8 or _MEASURE_NAME.search(clues.name):
        return False
    return min(widths) >= 10 or span < evidence.low / 10 or _are_even(evidence)


def _are_even(evidence: Evidence) -> bool:
    """Numbers drawn as names are uniform, and measures bunch. Kolmogorov's test, at 1%."""
    values = np.sort([float(cell) for cell in evidence.spellings if cell.isdigit()])
    places = (values - values[0]) / (values[-1] - values[0] or 1)
    return bool(abs(places - np.linspace(0, 1, len(values))).max() < 1.63 / len(values) ** 0.5)


def _too_many_levels(evidence: Evidence) -> str | None:
    spellings, filled = evidence.spellings, evidence.filled
    distinct = evidence.distinct
    if len(spellings) >= distinct:
        distinct = len({fold(cell) for cell in spellings} - MISSING)
    if distinct > max(20, filled / 2) or distinct == filled >= 5:
        return f"{distinct:,} different values in {filled:,} rows"
    common = [n for cell, n in spellings.most_common(100) if fold(cell) not in MISSING]
    if distinct > 400 and sum(common) < filled / 4:
        return f"{distinct:,} different values, none of them common"
    return None
