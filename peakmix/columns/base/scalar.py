"""Columns whose cell becomes one number."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import UNREADABLE, Column, Embed
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.profile import ColumnProfile, Groups
from peakmix.columns.base.rounding import roundest
from peakmix.columns.base.slots import OneHot, Scaled, Style
from peakmix.columns.base.sql import Sql, SqlCell
from peakmix.errors import PeakmixError, quoted
from peakmix.formats.cells import MISSING, Cells, fold, spell
from peakmix.results.clusters import Value
from peakmix.runtime.arrays import Floats, Values


class Scalar(Column, frozen=True):
    """`value` is the one parser. The bulk forms are short cuts that must agree with it."""

    summarisable: ClassVar[bool] = True
    absent: ClassVar[frozenset[str]] = MISSING
    """Spellings that mean missing in any column of this type."""
    unknown: ClassVar[float] = UNREADABLE
    """The value of any other cell that cannot be read."""
    ordered: ClassVar[bool] = True
    """Whether the order of its values means something."""
    continuous: ClassVar[bool] = True
    """Whether its values are amounts, which have a range and a mean, and not places in a list."""

    @property
    def code_count(self) -> int:
        """How many places its list has, if its values are places in one."""
        return 0

    def read(self, text: str) -> float | None:
        """The value of a trimmed cell that is not among the `known`."""
        return None

    @abstractmethod
    def shown(self, value: float) -> Value:
        """A value in the user's units."""

    @abstractmethod
    def encoding(self, values: Values, style: Style, most_levels: int) -> Scaled | OneHot:
        """How it enters a network, fitted to a sample's values."""

    @abstractmethod
    def profile(self, values: Values, groups: Groups) -> ColumnProfile:
        """How it differs between the clusters."""

    @abstractmethod
    def points(self, values: Values) -> Floats:
        """A row for each value, such that their variance is the column's variation."""

    def rated(self, values: Values) -> dict[float, str]:
        """As an outcome: the values that get a rate each, and their names."""
        return {}

    def sql(self, cell: SqlCell[Sql]) -> Sql:
        """Its `value`, as a database works it out."""
        message = f"No query can read {quoted(self.name)}, whose type is {self.type}."
        raise PeakmixError("needs_encoder", message)

    def is_plain(self, evidence: Evidence) -> bool:
        """Whether its values say all that these cells do."""
        return False

    def bounded(self, threshold: str, above: bool) -> str:
        """Words for a rule: that a value is above a threshold, or that it is not."""
        return f"{'over' if above else 'at most'} {threshold}"

    def round_between(self, low: float, high: float) -> float:
        """The value that people would choose from `low` up to, but without, `high`."""
        return roundest(low, high)

    def spellings(self) -> dict[str, float]:
        """Cells whose values are looked up and not read."""
        return dict.fromkeys([*self.absent, *self.missing_codes], math.nan)

    @cached_property
    def known(self) -> dict[str, float]:
        """The `spellings`, made once."""
        return self.spellings()

    def value(self, cell: object) -> float:
        """Any cell as a number."""
        text = cell if type(cell) is str else spell(cell)
        found = self.known.get(text)
        if found is None and self.missing_codes:
            found = self.known.get(fold(text))
        if found is None:
            found = self.read(text.strip())
        return self.known.get(fold(text), self.unknown) if found is None else found

    def parse_objects(self, cells: Sequence[Any]) -> Values:
        """The `value` of each, with a repeated string read once."""
        with suppress(TypeError):  # a list is no member of a set
            if set(map(type, distinct := set(cells))) <= {str, type(None)}:
                parsed = {cell: self.value(cell) for cell in distinct}
                return np.fromiter(map(parsed.__getitem__, cells), np.float64, len(cells))
        return np.fromiter(map(self.value, cells), np.float64, len(cells))

    def carried(self, other: "Scalar", values: Values) -> Values:
        """The values of another model's column of this name, as this one would read them."""
        if self.continuous and other.type == self.type:
            return values
        distinct, index = np.unique(values, return_inverse=True)
        return self.parse_objects(list(map(other.shown, distinct.tolist())))[index]

    def parse(self, cells: pa.Array) -> Values:
        """The `value` of each cell of a block."""
        return self.parse_objects(cells.to_pylist())

    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """Each distinct cell is parsed once."""
        cells = Cells.of(raw)
        return {self.name: Cells(pa.array(self.parse(cells.values)), cells.index).packed()}


def scalars_of(columns: Iterable[Column]) -> list[Scalar]:
    """Those whose cell is one number."""
    return [column for column in columns if isinstance(column, Scalar)]
