"""What every column type can do."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self

import pyarrow as pa
from pydantic import BaseModel

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence, Sign
from peakmix.errors import Notice
from peakmix.options import ColumnType
from peakmix.results.table import ColumnSummary, Role
from peakmix.runtime.arrays import Floats

UNREADABLE = math.inf
"""What a cell that cannot be read is parsed into. A missing one is NaN."""
Embed = Callable[[str, list[str]], Floats]
"""Turns the cells of a named text or media column into vectors."""
Settled = tuple[dict[str, Any], Notice | None]
"""The fields that say how a column is read, and a doubt if any is only a guess."""


def written(name: str) -> str:
    """Where a typed block keeps a column's cells as written. No name has a line break."""
    return f"{name}\n"


class Column(BaseModel, frozen=True):
    """How one column is read. It is stored with the model, so its fields are part of the format."""

    name: str
    type: ColumnType
    role: Role = "feature"
    reason: str
    missing: int
    weight: float = 1
    missing_codes: list[str] = []
    source: str | None = None
    """For a column that is made from the cells of another, such as a sound track: that other."""

    signs: ClassVar[Mapping[str, Sign]] = {}
    """Patterns that `recognize` needs to have counted, among cells that are words."""
    usual_role: ClassVar[Role] = "feature"
    serves: ClassVar[ColumnType | None] = None
    """A broader type for which it stands in, if the user sets that for cells that it recognises."""
    summarisable: ClassVar[bool] = False
    """Whether it can be profiled with no part in the fit."""
    held_back: ClassVar[str | None] = None
    """Why a column of this type stays out of the fit unless the user sets its type."""
    preview_type: ClassVar[str | None] = None
    """The media type of an example's preview, if there is one."""
    quoting: ClassVar[Mapping[str, Any]] = {}
    """Fields of this type that quote cells, each with the value that says nothing."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "Column":
        """From the fields that a model holds."""
        return cls(**fields)

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Why the column is of this type. None if it is not."""
        return None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """Decide the fields that are particular to this type."""
        return {}, None

    @abstractmethod
    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """What a typed block keeps of a raw block's cells, by the names that it has there."""

    @property
    def used(self) -> bool:
        """Whether it enters the fit."""
        return self.role == "feature"

    @property
    def given_as(self) -> str:
        """The name under which the user gives its cells."""
        return self.source or self.name

    @property
    def expected(self) -> str:
        """What an unreadable cell should have been."""
        return "a single value"

    @property
    def lacked(self) -> str:
        """What the training file did with a value that is new to the model."""
        return "never had"

    def remarks(self, clues: Clues) -> list[Notice]:
        """What the user must be told of how it is read, or of why it is not."""
        return []

    def is_constant(self, evidence: Evidence) -> bool:
        """Whether all rows are alike in it."""
        return evidence.distinct < 2

    def admitted(self, used: Sequence["Column"]) -> str | None:
        """Why a column that was held back joins those `used` after all."""
        return None

    def companions(self) -> list["Column"]:
        """Further columns that the fit makes from the same cells."""
        return []

    def restyled(self, evidence: Evidence, conventions: Conventions) -> Self:
        """For a new file, which may write its cells otherwise than the training file did."""
        return self

    def following(self, earlier: Self) -> Self:
        """For a refit: read as the earlier fit read it, so that its values mean what they did."""
        codes = list(dict.fromkeys(earlier.missing_codes + self.missing_codes))
        return earlier.changed(weight=self.weight, missing=self.missing, missing_codes=codes)

    def changed(self, **fields: Any) -> Self:
        """A copy. `model_copy` would carry over what was cached from the old fields."""
        return type(self)(**self.model_dump() | fields)

    def discreet(self) -> Self:
        """With nothing of its cells, if it is not used for anything."""
        return self.changed(missing_codes=[], **self.quoting) if self.role == "unused" else self

    def summary(self) -> ColumnSummary:
        """As users see it."""
        return ColumnSummary.model_validate(self, from_attributes=True)
