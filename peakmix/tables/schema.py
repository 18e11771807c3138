"""How each column is read: decided once, stored with the model, and open to inspection."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from peakmix.columns.base.column import Column
from peakmix.columns.registry import AnyColumn
from peakmix.options import GroupBy, TableOptions
from peakmix.results.table import ColumnSummary, Lines, Role, TableSummary


class Figure(BaseModel, frozen=True):
    """A column that is made from the lines of each key."""

    name: str
    how: Literal["count", "sum", "mean", "share", "same", "recency", "tenure"]
    of: str
    """The column of the lines."""
    level: float = 0
    """For a share, the value that is counted."""


class RollUp(BaseModel, frozen=True):
    """The recipe by which lines become rows."""

    by: GroupBy
    columns: list[AnyColumn]
    """Of the lines."""
    figures: list[Figure]
    lines: int
    as_of: str | None = None
    """The day to which recency and tenure counted, as in ISO 8601."""


class Schema(BaseModel, frozen=True):
    """A training table's columns, in the order of its file."""

    rows: int
    format: str
    conventions: TableOptions
    encoding_sample: str | None = None
    columns: list[AnyColumn]
    roll_up: RollUp | None = None

    def with_role(self, *roles: Role) -> list[Column]:
        """The columns that have any of these roles."""
        return [column for column in self.columns if column.role in roles]

    def named(self, names: Iterable[str]) -> list[Column]:
        """The columns of these names, in that order."""
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]

    @cached_property
    def in_file(self) -> list[str]:
        """The names of the columns that the file itself had."""
        columns = self.roll_up.columns if self.roll_up else self.columns
        return [column.name for column in columns if not column.source]

    @cached_property
    def needed_in_file(self) -> frozenset[str]:
        """Those of them from which the columns of the fit come."""
        used = frozenset(column.given_as for column in self.with_role("feature"))
        if not self.roll_up:
            return used
        given_as = {column.name: column.given_as for column in self.roll_up.columns}
        sources = (given_as[each.of] for each in self.roll_up.figures if each.name in used)
        return frozenset([self.roll_up.by.key, *sources])

    def discreet(self) -> "Schema":
        """As a model keeps it: with no cell of a column that is left out."""
        lines = self.roll_up
        if lines:
            lines = lines.model_copy(update={"columns": [c.discreet() for c in lines.columns]})
        columns = [column.discreet() for column in self.columns]
        return self.model_copy(
            update={"columns": columns, "roll_up": lines, "encoding_sample": None}
        )

    def summary(self) -> TableSummary:
        """As users see it."""
        made, lines = self.roll_up, None
        if made:
            lines = Lines(count=made.lines, as_of=made.as_of, columns=_summaries(made.columns))
        return TableSummary(**dict(self) | {"columns": _summaries(self.columns)}, lines=lines)


def _summaries(columns: Iterable[Column]) -> list[ColumnSummary]:
    """Of the columns that the user gave."""
    return [column.summary() for column in columns if not column.source]
