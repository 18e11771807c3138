"""Levels that have an order."""

from peakmix.columns.base.bins import in_words
from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.levelled import Levelled
from peakmix.columns.base.measure import Measure
from peakmix.errors import PeakmixError, listed, quoted
from peakmix.formats.cells import MISSING, fold, spell
from peakmix.formats.numbers import parse_number


class Ordinal(Levelled, Measure, frozen=True):
    """Never recognised: the user gives the order, unless the levels are numbers."""

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The levels, lowest first."""
        fields = cls.found(clues, conventions)
        given = [spell(level) for level in clues.given.levels or ()]
        found = [level for level in fields["levels"] if fold(level) not in MISSING]
        if not given:
            return fields | {"levels": _by_number(clues.name, found)}, None
        known = set(map(fold, given))
        if unlisted := [quoted(level) for level in found if fold(level) not in known]:
            raise PeakmixError(
                "invalid_options",
                f"Column {quoted(clues.name)} has values that its `levels` lack: "
                f"{listed(unlisted)}. Add them to `levels` or to `missing`.",
            )
        return fields | {"levels": given}, None

    @property
    def expected(self) -> str:
        """A new level has no place in the order."""
        return "one of its levels"

    def mark(self, value: float, above: bool) -> str:
        """The level by name."""
        return f"{self.name}: {in_words(self.shown(value))}"


def _by_number(name: str, levels: list[str]) -> list[str]:
    values = {level: parse_number(level, ".") for level in levels}
    if None in values.values():
        message = f"Give the order of {quoted(name)} in `levels`. Its values are {listed(levels)}."
        raise PeakmixError("invalid_options", message)
    return sorted(values, key=lambda level: values[level] or 0)
