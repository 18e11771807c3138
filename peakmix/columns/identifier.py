"""Names of rows."""

from typing import ClassVar

import pyarrow as pa

from peakmix.columns.base.clues import ID_NAME, Clues
from peakmix.columns.base.column import Column, Embed, written
from peakmix.columns.base.evidence import Evidence
from peakmix.formats.cells import MISSING, Cells, fold
from peakmix.results.table import Role

_MOST_MEASURED_DIGITS = 15  # all that a float64 holds
_UNLIKELY_REPEATS = 12  # expected by chance; a measure has none of them once in 160,000 columns


class Identifier(Column, frozen=True):
    """Never fitted. Its cells come back with the labels, as they were written."""

    usual_role: ClassVar[Role] = "identifier"

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Serial numbers, or levels too many to be categories."""
        if clues.are_digits and _is_serial(clues.name, clues.evidence):
            return "whole numbers that name rows rather than measure them"
        if clues.are_codes or not clues.are_numbers:
            return _too_many_levels(clues.evidence)
        return None

    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """The cells as written."""
        return {written(self.name): Cells.of(raw).text()}


def _is_serial(name: str, evidence: Evidence) -> bool:
    rows, distinct, widths = evidence.filled, evidence.distinct, evidence.digit_widths
    if ID_NAME.search(name) and distinct > 0.5 * rows:
        return True
    if min(widths) > _MOST_MEASURED_DIGITS:
        return distinct > 0.5 * rows
    if distinct < rows or rows < 10:
        return False
    span = evidence.high - evidence.low + 1
    one_width = len(widths) == 1 and min(widths) >= 8
    return span == rows or rows * (rows - 1) / (2 * span) > _UNLIKELY_REPEATS or one_width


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
