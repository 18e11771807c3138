"""How a file was read."""

from typing import Literal

from pydantic import BaseModel, Field

from peakmix.errors import Notice
from peakmix.options import ColumnType, TableOptions
from peakmix.wording import Value

Role = Literal["feature", "describe", "outcome", "weight", "identifier", "unused"]


class ColumnSummary(BaseModel, frozen=True):
    """How one column was read."""

    name: str = Field(description="From the header, made unique.")
    type: ColumnType = Field(description="As recognised, or as set in the options.")
    used: bool = Field(description="Whether the column enters the fit.")
    role: Role = Field(description="What is done with it.")
    reason: str = Field(description="Why it has this type, or why it is left out.")
    missing: int = Field(description="How many rows have no value.")
    weight: float = Field(1, description="As set in the options.")
    levels: list[str] = Field([], description="Categories, commonest first; or the ordinal order.")
    missing_codes: list[str] = Field([], description="Spellings that mean missing in this column.")
    decimal: Literal[".", ","] = Field(".", description="The decimal mark of its numbers.")
    day_first: bool | None = Field(None, description="Null when no date needed it.")
    width: int | None = Field(None, description="The length of a vector.")


class Lines(BaseModel, frozen=True):
    """How the lines of a file were read, before `group_by` rolled them up."""

    count: int = Field(description="Lines of data.")
    as_of: str | None = Field(description="The day to which recency and tenure count.")
    columns: list[ColumnSummary] = Field(description="In the order of the file.")


class TableSummary(BaseModel, frozen=True):
    """How a table was read."""

    rows: int = Field(description="Rows of data; with `group_by`, keys.")
    format: str = Field(description="Such as `csv`, `xlsx`, `parquet`, `json` or `zip`.")
    conventions: TableOptions = Field(description="How the file was found to be written.")
    encoding_sample: str | None = Field(
        None, description="If the file is not UTF-8, some of its words as they were read."
    )
    columns: list[ColumnSummary] = Field(description="In the order of the file.")
    lines: Lines | None = Field(None, description="With `group_by`: the file itself.")


class ColumnPreview(BaseModel, frozen=True):
    """What a column holds, once it is read."""

    name: str = Field(description="The column's name.")
    first: list[Value] = Field(description="Its first cells. Null is missing.")
    range: tuple[Value, Value] | None = Field(description="Of amounts: the least and the most.")


class Inspection(TableSummary, frozen=True):
    """How a fit would read a table."""

    warnings: list[Notice] = Field(description="Among them, anything that would stop a fit.")
    obstacles: list[Notice] = Field(description="Those of the warnings that would.")
    sheets: list[str] = Field(description="Of a workbook: all that it has.")
    preview: list[ColumnPreview] = Field(description="For each of the `columns`.")
    lines_preview: list[ColumnPreview] = Field(description="For each column of the `lines`.")


class UnusableFile(BaseModel):
    """A media file that was left out."""

    row: int = Field(description="0 for a file that belongs to no record.")
    column: str = Field(description="The column that names it.")
    file: str = Field(description="Its name, or the start of its `data:` URI.")
    reason: str = Field(description="What is wrong with it.")
