"""Columns whose cell is one of a list of levels."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.base.sql import Sql, SqlCell
from peakmix.columns.base.tally import MOST_KEPT
from peakmix.formats.cells import ALWAYS_MISSING, fold, spell
from peakmix.results.clusters import Value
from peakmix.results.table import ColumnSummary
from peakmix.runtime.arrays import Values

_MOST_SHOWN = 100  # levels in an answer; more would not be read


class Levelled(Scalar, frozen=True):
    """A cell's value is the place of its level."""

    levels: list[str]
    rare_levels: bool = False
    """Whether the file had more than `levels` lists."""

    continuous: ClassVar[bool] = False
    quoting: ClassVar[Mapping[str, Any]] = {"levels": []}

    @classmethod
    def found(cls, clues: Clues, conventions: Conventions) -> dict[str, Any]:
        """The fields, with each level under its commonest spelling, commonest first."""
        evidence, listed = clues.evidence, {fold(spell(each)) for each in clues.given.levels or ()}
        codes = clues.missing_codes + sorted(set(conventions.missing_words(evidence)) - listed)
        absent = ALWAYS_MISSING | set(codes)
        counts: Counter[str] = Counter()
        shown: dict[str, str] = {}
        for cell, count in sorted(evidence.spellings.items(), key=lambda item: (-item[1], item[0])):
            if (key := fold(cell)) not in absent:
                counts[key] += count
                shown.setdefault(key, cell)
        commonest = sorted(counts, key=lambda key: (-counts[key], key))[:MOST_KEPT]
        return {
            "levels": [shown[key] for key in commonest],
            "rare_levels": evidence.distinct > MOST_KEPT,
            "missing": sum(n for marker, n in evidence.markers.items() if marker in absent),
            "missing_codes": codes,
        }

    @property
    def code_count(self) -> int:
        """One for each level."""
        return len(self.levels)

    def spellings(self) -> dict[str, float]:
        """Also each level, as it is shown and folded."""
        places = enumerate(self.levels)
        own = {key: float(place) for place, level in places for key in (level, fold(level))}
        return super().spellings() | own

    def shown(self, value: float) -> Value:
        """The level's name."""
        return self.levels[int(value)] if 0 <= value < math.inf else None

    def sql(self, cell: SqlCell[Sql]) -> Sql:
        """The place of its level."""
        return cell.level(self.known, self.unknown)

    def rated(self, values: Values) -> dict[float, str]:
        """Every level."""
        return dict(enumerate(self.levels[:_MOST_SHOWN]))

    def summary(self) -> ColumnSummary:
        """With a long list of levels cut short."""
        return super().summary().model_copy(update={"levels": self.levels[:_MOST_SHOWN]})
