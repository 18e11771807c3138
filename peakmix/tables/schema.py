"""How each column is read: decided once, stored with the model, and open to inspection."""

from collections.abc import Iterable

from pydantic import BaseModel

from peakmix.columns.base.column import Column
from peakmix.columns.registry import AnyColumn
from peakmix.options import TableOptions
from peakmix.results.table import Role, TableSummary


class Schema(BaseModel, frozen=True):
    """A training table's columns, in the order of its file."""

    rows: int
    format: str
    conventions: TableOptions
    encoding_sample: str | None = None
    columns: list[AnyColumn]

    def with_role(self, *roles: Role) -> list[Column]:
        """The columns that have any of these roles."""
        return [column for column in self.columns if column.role in roles]

    def named(self, names: Iterable[str]) -> list[Column]:
        """The columns of these names, in that order."""
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]

    def summary(self) -> TableSummary:
        """As users see it: the columns that they gave."""
        columns = [column.summary() for column in self.columns if not column.source]
        return TableSummary(**dict(self) | {"columns": columns})
