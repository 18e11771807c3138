"""A cell as a number, by the conventions stored in its column. Fits and scoring both use this."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from peakmix.formats.cells import ALWAYS_MISSING, MISSING, as_text, fold, spell
from peakmix.formats.dates import parse_datetime
from peakmix.formats.numbers import LARGEST, parse_number, plain_numbers
from peakmix.tables.schema import Column

UNSEEN = -1.0
"""A category that the training file did not have. Known ones count from 0; missing is NaN."""
UNREADABLE = math.inf
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_NUMBER_TYPES = {int, float, type(None)}


def expected(column: Column) -> str:
    """What a cell of this column should have been."""
    return {
        "numeric": "a number",
        "datetime": "an unambiguous date or time",
        "ordinal": "one of its levels",
        "categorical": "a single value",
        "vector": f"a list of {column.width} numbers",
    }.get(column.type, f"a usable {column.type} file")


class CellParser:
    def __init__(self, column: Column) -> None:
        self.column, self.name = column, column.name
        self._numeric = column.type == "numeric"
        absent = ALWAYS_MISSING if column.type == "categorical" else MISSING
        self._known = dict.fromkeys([*absent, *column.missing_codes], math.nan)
        for code, level in enumerate(column.levels):
            self._known[level] = self._known[fold(level)] = float(code)
        codes = [parse_number(code, ".") for code in column.missing_codes]
        self._missing_numbers = [code for code in codes if code is not None]

    def value(self, cell: object) -> float:
        if self._numeric and isinstance(cell, (int, float)) and type(cell) is not bool:
            return self._number(cell)
        if type(cell) in (list, dict):
            return UNREADABLE
        text = cell if type(cell) is str else spell(cell)
        known = self._known.get(text)
        return self._parse(text.strip()) if known is None else known

    def of_objects(self, cells: list[Any]) -> NDArray[np.float64]:
        """The same as `value` on each, with short cuts for plain numbers and repeated strings."""
        kinds = set(map(type, cells))
        if self._numeric and kinds <= _NUMBER_TYPES and not self._missing_numbers:
            with suppress(OverflowError):
                values = np.array(cells, np.float64)
                return np.where(np.abs(values) > LARGEST, UNREADABLE, values)
        if kinds <= {str, type(None)}:
            parsed = {cell: self.value(cell) for cell in set(cells)}
            return np.fromiter(map(parsed.__getitem__, cells), np.float64, len(cells))
        return np.fromiter(map(self.value, cells), np.float64, len(cells))

    def values(self, cells: pa.Array) -> NDArray[np.float64]:
        """The same as `value` on each cell, in bulk."""
        if not self._numeric:
            return self.of_objects(cells.to_pylist())
        if pa.types.is_floating(cells.type):
            values = cells.to_numpy(zero_copy_only=False, writable=True)
            values[np.abs(values) > LARGEST] = math.nan
        else:
            text = as_text(cells)
            values = plain_numbers(text, self.column.decimal)
            if len(rest := np.flatnonzero(np.isnan(values))):
                values[rest] = self.of_objects(text.take(rest).to_pylist())
        if self._missing_numbers:
            values[np.isin(values, self._missing_numbers)] = math.nan
        return np.asarray(values)

    def _number(self, value: float) -> float:
        if value in self._missing_numbers:
            return math.nan
        return UNREADABLE if abs(value) > LARGEST else value

    def _parse(self, text: str) -> float:
        column = self.column
        if self._numeric:
            number = parse_number(text, column.decimal)
            if number is None and not text.isascii():
                number = parse_number(text.translate(_FULL_WIDTH), column.decimal)
            if number is not None:
                return self._number(number)
        if column.type == "datetime":
            moment = parse_datetime(text, bool(column.day_first))
            # With no order settled by the training file, accept only what reads one way.
            if column.day_first is None and (other := parse_datetime(text, True)) != moment:
                moment = other if moment is None else moment if other is None else None
            if moment is not None:
                return moment
        return self._known.get(fold(text), UNSEEN if column.type == "categorical" else UNREADABLE)
