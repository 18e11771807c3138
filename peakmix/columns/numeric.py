"""Numbers."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.codes import find_codes
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.measure import Measure
from peakmix.columns.base.sql import Sql, SqlCell
from peakmix.errors import Notice, listed, quoted
from peakmix.formats.cells import as_text, spell
from peakmix.formats.numbers import LARGEST, Decimal, parse_number, plain_numbers
from peakmix.results.clusters import Value
from peakmix.runtime.arrays import Values

_NUMBERS = int, float, np.integer
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}


class Numeric(Measure, frozen=True):
    """Numbers as people write them. An infinite one is no number, and is read as the word `inf`."""

    decimal: Decimal

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Numbers, but for a few stray words."""
        return "numbers" if clues.are_numbers else None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The decimal mark, and any codes for missing unless the user has listed them."""
        clues.require("numbers", clues.evidence.count["."] + clues.evidence.count[","])
        mark, doubt = conventions.decimal(clues.name, clues.evidence)
        fields: dict[str, Any] = {"decimal": mark}
        if clues.given.missing is None:
            fields["missing_codes"] = list(map(spell, find_codes(clues.evidence)))
        return fields, doubt

    def remarks(self, clues: Clues) -> list[Notice]:
        """Which codes were found, and how to have them count as numbers."""
        if clues.given.missing is not None or not self.missing_codes or self.role == "unused":
            return []
        option = json.dumps({"columns": {self.name: {"missing": []}}}, ensure_ascii=False)
        message = (
            f"In column {quoted(self.name)}, {listed(self.missing_codes)} lies far outside the "
            f"other values, and counts as missing. To keep it, empty its `missing` (`{option}`)."
        )
        return [Notice(code="missing_code", message=message)]

    def restyled(self, evidence: Evidence, conventions: Conventions) -> Self:
        """With the new file's decimal mark, if it shows one."""
        mark = conventions.shown_decimal(evidence) or self.decimal
        return self if mark == self.decimal else self.changed(decimal=mark)

    @property
    def expected(self) -> str:
        """A number."""
        return "a number"

    @cached_property
    def _missing_numbers(self) -> list[float]:
        codes = (parse_number(code, ".") for code in self.missing_codes)
        return [code for code in codes if code is not None]

    def read(self, text: str) -> float | None:
        """By the column's decimal mark."""
        number = parse_number(text, self.decimal)
        if number is None and not text.isascii():
            number = parse_number(text.translate(_FULL_WIDTH), self.decimal)
        return math.nan if number in self._missing_numbers else number

    def value(self, cell: object) -> float:
        """A cell that is a number already owes nothing to the decimal mark."""
        if isinstance(cell, _NUMBERS) and type(cell) is not bool and -LARGEST <= cell <= LARGEST:
            return math.nan if cell in self._missing_numbers else float(cell)
        return super().value(cell)

    def parse_objects(self, cells: Sequence[Any]) -> Values:
        """In bulk, where all are numbers."""
        if set(map(type, cells)) <= {int, float, type(None)}:
            with suppress(OverflowError):
                return self._checked(np.array(cells, np.float64))
        return super().parse_objects(cells)

    def parse(self, cells: pa.Array) -> Values:
        """In bulk, but for cells that are more than digits and a mark."""
        if pa.types.is_floating(cells.type):
            return self._checked(cells.to_numpy(zero_copy_only=False, writable=True))
        text = as_text(cells)
        values = self._checked(plain_numbers(text, self.decimal))
        if len(rest := np.flatnonzero(np.isnan(values))):
            values[rest] = self.parse_objects(text.take(rest).to_pylist())
        return values

    def _checked(self, values: Values) -> Values:
        if (huge := np.abs(values) > LARGEST).any():
            values[huge] = list(map(self.value, values[huge].tolist()))
        if self._missing_numbers:
            values[np.isin(values, self._missing_numbers)] = math.nan
        return values

    def shown(self, value: float) -> Value:
        """Without the noise of the last digits."""
        return float(f"{value:.12g}") if math.isfinite(value) else None

    def sql(self, cell: SqlCell[Sql]) -> Sql:
        """A database's numbers are plain ones, in the column's unit."""
        return cell.number(self.known, self._missing_numbers)

    def is_plain(self, evidence: Evidence) -> bool:
        """With no unit, word or code among the numbers."""
        return not (evidence.count["word cells"] or evidence.count["dates"] or self.missing_codes)

    def rated(self, values: Values) -> dict[float, str]:
        """Both values of a flag."""
        distinct = np.unique(values).tolist()
        return {value: spell(value) for value in distinct} if len(distinct) <= 2 else {}
