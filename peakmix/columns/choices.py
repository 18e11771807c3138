"""Sets of choices, as a survey's "tick all that apply" gives them: `Bus, Tram`, `2,6`, `a;b`."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column, Embed, Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.base.slots import OneHot, Scaled, Style
from peakmix.columns.base.sql import Sql, SqlCell
from peakmix.columns.categorical import Categorical
from peakmix.formats.cells import ALWAYS_MISSING, fold
from peakmix.runtime.arrays import Values

_SEPARATORS = ",;|"
_MOST_CHOICES = 64  # as many levels as a category has told apart
_CODES = re.compile(r"[1-9]\d?(?:,[1-9]\d?)*")


class Choices(Column, frozen=True):
    """It enters the fit as one `Tick` for each choice."""

    separator: str
    levels: list[str]
    """The choices, commonest first."""

    summarisable: ClassVar[bool] = True
    quoting: ClassVar[Mapping[str, Any]] = {"levels": []}

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> Column:
        """Its ticks are stored under its type."""
        return Tick(**fields) if "choice" in fields else cls(**fields)

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """A few items in many sets. Unlike the parts of `Town, State`, they have no fixed place."""
        evidence = clues.evidence
        if clues.is_outcome or not (evidence.count["word cells"] or evidence.count["comma"]):
            return None
        sets = _sets(evidence, separator := _separator(evidence))
        several = [items for items in sets if len(items) > 1]
        if len(several) < 3 or 10 * sum(map(sets.__getitem__, several)) < sets.total():
            return None
        firsts, laters = {items[0] for items in sets}, {e for items in several for e in items[1:]}
        choices = _choices(sets)
        common = sum(n for _, n in choices.most_common(_MOST_CHOICES)) >= 0.9 * choices.total()
        free = 2 * len(firsts & laters) >= min(len(firsts | laters), _MOST_CHOICES)
        distinct = 20 * sum(len(set(items)) < len(items) for items in several) <= len(several)
        if not (common and free and distinct and len(sets) > sum(n > 1 for n in choices.values())):
            return None
        decimal = separator == "," and evidence.count[","] >= 0.9 * evidence.filled
        return None if decimal and not _are_codes(sets, firsts, laters) else "sets of choices"

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The separator, and the choices that more than one row has."""
        evidence, separator = clues.evidence, _separator(clues.evidence)
        counts, shown = _choices(_sets(evidence, separator)), dict[str, str]()
        for cell in sorted(evidence.spellings, key=lambda cell: (-evidence.spellings[cell], cell)):
            shown = {fold(item): item for item in _items(cell, separator)} | shown
        ranked = sorted(counts, key=lambda key: (-counts[key], key))[:_MOST_CHOICES]
        levels = [
            shown[key] for key in ranked if counts[key] > 1 and key not in clues.missing_codes
        ]
        return {"separator": separator, "levels": levels}, None

    def is_constant(self, evidence: Evidence) -> bool:
        """Also if no choice recurs."""
        return not self.levels or super().is_constant(evidence)

    def companions(self) -> list[Column]:
        """Named as `travel: Bus`."""
        shared = self.model_dump() | {"source": self.name, "levels": ["no", "yes"]}
        return [
            Tick(**shared | {"name": f"{self.name}: {choice}"}, choice=choice, among=self.levels)
            for choice in self.levels
        ]

    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """Its ticks read the cells."""
        return {}


class Tick(Categorical, frozen=True):
    """Whether a set holds one choice. A set with none of those that it is `among` is unseen."""

    separator: str
    choice: str
    among: list[str]

    def spellings(self) -> dict[str, float]:
        """Only those that mean missing: a cell that reads `yes` is a choice of that name."""
        return Scalar.spellings(self)

    @cached_property
    def _keys(self) -> tuple[str, frozenset[str]]:
        return fold(self.choice), frozenset(map(fold, self.among))

    def read(self, text: str) -> float | None:
        """1 or 0."""
        if fold(text) in self.known:
            return None
        (own, among), chosen = self._keys, _chosen(text, self.separator)
        return None if chosen and among.isdisjoint(chosen) else float(own in chosen)

    def sql(self, cell: SqlCell[Sql]) -> Sql:
        """An unseen set gives 0, which the fit does not tell from it."""
        return cell.tick(self.known, self.choice, self.separator)

    def carried(self, other: Scalar, values: Values) -> Values:
        """A tick of the same name means the same."""
        return values

    def encoding(self, values: Values, style: Style, most_levels: int) -> Scaled | OneHot:
        """Blank counts as `no`. A level of its own in every tick would outweigh the answers."""
        slots = OneHot.fit(np.fmax(values, 0), 2, most_levels, style)
        slots.slots[:2] = slots.slots[2]
        return slots


def _items(cell: str, separator: str) -> list[str]:
    """Also of a list, as JSON or Python spells one."""
    listed = cell[:1] + cell[-1:] in ("[]", "{}")
    parts = (cell[1:-1] if listed else cell).split(separator)
    return list(filter(None, (part.strip(" '\"" if listed else None) for part in parts)))


@lru_cache(maxsize=1 << 14)
def _chosen(cell: str, separator: str) -> tuple[str, ...]:
    return tuple(map(fold, _items(cell, separator)))


def _separator(evidence: Evidence) -> str:
    """The rarer marks come first, since a choice's own words may hold a comma."""
    cells = {mark: sum(mark in cell for cell in evidence.spellings) for mark in _SEPARATORS}
    return next(mark for mark in reversed(_SEPARATORS) if 3 * cells[mark] >= max(cells.values()))


def _sets(evidence: Evidence, separator: str) -> Counter[tuple[str, ...]]:
    sets: Counter[tuple[str, ...]] = Counter()
    if any(separator in cell for cell in evidence.spellings):
        for cell, count in evidence.spellings.items():
            if fold(cell) not in ALWAYS_MISSING and (items := _chosen(cell, separator)):
                sets[items] += count
    return sets


def _choices(sets: Counter[tuple[str, ...]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for items, count in sets.items():
        counts.update(dict.fromkeys(items, count))
    return counts


def _are_codes(sets: Counter[tuple[str, ...]], firsts: set[str], laters: set[str]) -> bool:
    """`2,6` may be a decimal. Codes rise; or each may come first, and none comes twice."""
    several = [items for items in sets if len(items) > 1]
    if len(several) < 5 or not all(_CODES.fullmatch(",".join(items)) for items in sets):
        return False
    if any(len(set(items)) < len(items) for items in several):
        return False
    rising = all(list(items) == sorted(items, key=int) for items in several)
    return (rising and len(laters - firsts) <= 2) or (laters <= firsts and sets.total() >= 50)
