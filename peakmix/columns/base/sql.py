"""What a column type may ask of a cell in a database."""

from collections.abc import Collection, Mapping
from typing import Protocol, TypeVar

Sql = TypeVar("Sql", covariant=True)


class SqlCell(Protocol[Sql]):
    """Each method gives the expression for the cell's typed value. `known` are the `spellings`."""

    def number(self, known: Mapping[str, float], codes: Collection[float] = ()) -> Sql:
        """A plain number, unless it is among the `codes` for missing."""

    def moment(self, known: Mapping[str, float], counted: tuple[float, float] | None) -> Sql:
        """Seconds, from a date or a time; or from a number, if they are `counted`."""

    def level(self, known: Mapping[str, float], unknown: float) -> Sql:
        """Looked up, whatever its case and spacing."""

    def tick(self, known: Mapping[str, float], choice: str, separator: str) -> Sql:
        """1 if the cell's list holds the choice, and otherwise 0."""
