"""Levels that have an order."""

import math
from typing import Self

import numpy as np

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import UNREADABLE, Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.levelled import Levelled
from peakmix.columns.base.measure import Measure
from peakmix.columns.base.scales import NO_ANSWER, scale_of
from peakmix.columns.base.sql import Sql, SqlCell
from peakmix.errors import PeakmixError, listed, quoted
from peakmix.formats.cells import MISSING, fold, spell
from peakmix.formats.numbers import parse_number


class Ordinal(Levelled, Measure, frozen=True):
    """The order is the user's, that of an answer scale's words, or that of numbers."""

    on_scale: bool = False
    """Whether the order is that of a known scale's words."""

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Three words or more of one scale, such as `agree` and `strongly agree`."""
        evidence = clues.evidence
        if not 3 <= evidence.distinct <= 50 or evidence.count["word cells"] < evidence.filled:
            return None
        words = set(map(fold, evidence.words)) - NO_ANSWER
        return "answers on a scale" if len(words) >= 3 and scale_of(words) else None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The levels, lowest first."""
        fields = cls.found(clues, conventions)
        given = [spell(level) for level in clues.given.levels or ()]
        found = [level for level in fields["levels"] if fold(level) not in MISSING]
        answers = [level for level in found if fold(level) not in NO_ANSWER]
        if not given and (scale := scale_of(map(fold, answers))):
            codes = fields["missing_codes"] + sorted(NO_ANSWER & set(map(fold, found)))
            levels = sorted(answers, key=lambda level: (scale[fold(level)], level))
            return fields | {"levels": levels, "missing_codes": codes, "on_scale": True}, None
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

    def following(self, earlier: Self) -> Self:
        """With its own order, if it has a level that the earlier one has no place for."""
        placed = all(earlier.value(level) != UNREADABLE for level in self.levels)
        return super().following(earlier) if placed else self

    @property
    def expected(self) -> str:
        """A new level has no place in the order."""
        return "one of its levels"

    def read(self, text: str) -> float | None:
        """A word of its scale that the training file lacked takes the place of the nearest."""
        keys, word = list(map(fold, self.levels)), fold(text)
        if not self.on_scale or word in self.known or not (scale := scale_of(keys)):
            return None
        if word not in scale:
            return math.nan if word in NO_ANSWER else None
        return float(np.argmin([abs(scale[key] - scale[word]) for key in keys]))

    def sql(self, cell: SqlCell[Sql]) -> Sql:
        """With the other words of its scale."""
        scale = scale_of(map(fold, self.levels)) if self.on_scale else None
        words = {word: self.value(word) for word in (*scale, *NO_ANSWER)} if scale else {}
        return cell.level(words | self.known, self.unknown)

    def bounded(self, threshold: str, above: bool) -> str:
        """In its order."""
        return f"is above {threshold}" if above else f"is {threshold} or lower"

    def mark(self, value: float | None, above: bool) -> str:
        """The level by name."""
        return super().mark(value, above) if value is None else f"{self.name}: {self.shown(value)}"


def _by_number(name: str, levels: list[str]) -> list[str]:
    values = {level: parse_number(level, ".") for level in levels}
    if None in values.values():
        message = f"Give the order of {quoted(name)} in `levels`. Its values are {listed(levels)}."
        raise PeakmixError("invalid_options", message)
    return sorted(values, key=lambda level: values[level] or 0)
