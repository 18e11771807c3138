"""How each column is read: decided once, stored with the model, and open to inspection."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field

from peakmix.formats.numbers import Decimal
from peakmix.options import ColumnType, TableOptions

Role = Literal["feature", "describe", "outcome", "identifier", "unused"]
SCALAR_TYPES = ("numeric", "categorical", "ordinal", "datetime")
FILE_TYPES = ("image", "audio", "video")


class ColumnSummary(BaseModel, frozen=True):
    name: str
    type: ColumnType
    used: bool = Field(description="Whether the column enters the fit.")
    role: Role
    reason: str = Field(description="Why it has this type, or why it is left out.")
    missing: int = Field(description="How many rows have no value.")
    weight: float = 1
    levels: list[str] = Field([], description="Categories, commonest first; or the ordinal order.")
    missing_codes: list[str] = Field([], description="Spellings that mean missing in this column.")
    decimal: Decimal = "."
    day_first: bool | None = Field(None, description="Null when no date needed it.")
    width: int | None = Field(None, description="The length of a vector.")


class Column(ColumnSummary, frozen=True):
    rare_levels: bool = False
    """Whether the file had more categories than `levels` lists."""
    source: str | None = None
    """For a video's sound track, which is fitted as a column of its own: the video's column."""

    @property
    def given_as(self) -> str:
        """The name under which the user gives its cells."""
        return self.source or self.name

    @property
    def is_media(self) -> bool:
        """Whether a featurizer makes its cells into vectors."""
        return self.type in (*FILE_TYPES, "text")

    @property
    def is_scalar(self) -> bool:
        """Whether a cell becomes one number."""
        return self.type in SCALAR_TYPES


class TableSummary(BaseModel, frozen=True):
    rows: int
    format: str
    conventions: TableOptions = Field(description="How the file was found to be written.")
    columns: list[ColumnSummary]


class Schema(BaseModel, frozen=True):
    rows: int
    format: str
    conventions: TableOptions
    columns: list[Column]

    def with_role(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def named(self, names: Iterable[str]) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]

    def summary(self) -> TableSummary:
        """The schema as users see it, with long lists of categories cut short."""
        table = self.model_dump()
        table["columns"] = [column for column in table["columns"] if not column["source"]]
        for column in table["columns"]:
            column["levels"] = column["levels"][:100]
        return TableSummary.model_validate(table)
