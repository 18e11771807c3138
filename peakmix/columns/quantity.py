"""Numbers with a unit, a suffix of scale or a bound: `25.3 kg`, `€20.5K`, `<0.5`, `80+`."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

import pyarrow as pa

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence, Sign
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.numeric import Numeric
from peakmix.formats.cells import LONGEST_VALUE
from peakmix.formats.header import number_in
from peakmix.formats.numbers import CURRENCY, parse_number
from peakmix.options import ColumnType
from peakmix.runtime.arrays import Values

_BOUND = r"(?:[<>]=?|[≤≥~≈]|ca?\.|about|approx\.?|under|over|less than|more than) ?"
_UNIT = r"(?:[a-zµμ°º²³/]|[а-я])+(?:[23]|\.| [a-z]+)?"
_NUMBER = rf"[-+−]?(?:{CURRENCY} ?)?[-+−]?(?:\d(?:[\d.,'’ ]*\d)?|[.,]\d+)(?: ?(?:%|{CURRENCY}))?"
_PATTERN = rf"(?:{_BOUND})?({_NUMBER})\+? ?({_UNIT})?(?: ?{CURRENCY})?\+?"
_PARTS = re.compile(_PATTERN, re.IGNORECASE)
_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "mio": 1e6, "million": 1e6, "thousand": 1e3}
_SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9}
_FAMILIES: tuple[dict[str, float], ...] = (
    {"mg": 1e-3, "g": 1, "gram": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1},
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600,
     "hour": 3600, "d": 86_400, "day": 86_400, "week": 604_800, "month": 2_629_800,
     "yr": 31_557_600, "year": 31_557_600},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"w": 1, "kw": 1e3},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6},
)  # fmt: skip
_READ = 0.9  # of the cells, as for plain numbers; the rest are strays
_FEW = 10  # distinct cells, up to which they are answers on a scale, such as `3+`


class Quantity(Numeric, frozen=True):
    """A bound counts as its number. Other units of the same kind become the column's own."""

    unit: str
    """The commonest, which a bare number has too. If it is blank, `k` and `M` are scales."""

    signs: ClassVar[Mapping[str, Sign]] = {"quantities": Sign(_PATTERN, clue="")}
    serves: ClassVar[ColumnType | None] = "numeric"
    quoting: ClassVar[Mapping[str, Any]] = {"unit": ""}

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Nearly all cells are numbers or such quantities, of one kind."""
        evidence, count = clues.evidence, clues.evidence.count
        plain = evidence.filled - count["word cells"] - count["dates"]
        few = evidence.distinct <= _FEW and not clues.given.type
        if not count["quantities"] or plain + count["quantities"] < _READ * evidence.filled or few:
            return None
        unit, parts = _unit(evidence), _parts(evidence)
        read = sum(
            n for number, own, n in parts if _factor(own, unit) and number_in(number) is not None
        )
        share = read / evidence.words.total() * count["word cells"]
        if not read or plain + share < _READ * evidence.filled:
            return None
        return f"numbers in {unit}" if unit else "numbers, some with a bound or a suffix"

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The unit, and the decimal mark that the numbers show without it."""
        bare = [number for number, _, _ in _parts(clues.evidence)]
        bare += [cell for cell in clues.evidence.spellings if cell not in clues.evidence.words]
        numbers = Evidence(len(bare), {})
        numbers.add(pa.array(bare, pa.string()))
        numbers.finish(len(bare))
        mark, doubt = conventions.decimal(clues.name, numbers)
        return {"decimal": mark, "unit": _unit(clues.evidence)}, doubt

    def carried(self, other: Scalar, values: Values) -> Values:
        """From the other's unit."""
        unit = other.unit if isinstance(other, Quantity) else self.unit
        return super().carried(other, values) * (_factor(unit, self.unit) or 1)

    @property
    def expected(self) -> str:
        """In a unit that can become its own."""
        return f"a number in {self.unit}" if self.unit else "a number"

    def bounded(self, threshold: str, above: bool) -> str:
        """With the unit."""
        return super().bounded(f"{threshold} {self.unit}".strip(), above)

    def read(self, text: str) -> float | None:
        """In the column's unit."""
        if (plain := super().read(text)) is not None or not (parts := _split(text)):
            return plain
        number, factor = parse_number(parts[0], self.decimal), _factor(parts[1], self.unit)
        return None if number is None or not factor else number * factor


def _split(cell: str) -> tuple[str, str] | None:
    """The number, and the unit in the singular."""
    if len(cell) > LONGEST_VALUE or not (parts := _PARTS.fullmatch(" ".join(cell.split()))):
        return None
    unit = (parts[2] or "").lower().removesuffix(".")
    return parts[1], unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit


def _parts(evidence: Evidence) -> list[tuple[str, str, int]]:
    return [(*parts, n) for cell, n in evidence.words.items() if (parts := _split(cell))]


def _unit(evidence: Evidence) -> str:
    """One that most cells have. Letters that are no known unit, glued to digits, make a code."""
    units: Counter[str] = Counter()
    for _, unit, count in _parts(evidence):
        units[unit] += count
    named = set(units) - {""}
    money = any(re.search(CURRENCY, cell) for cell in evidence.words)
    if not named or (named <= _SCALES.keys() and (money or named != {"m"})):
        return ""
    unit = max(sorted(named), key=units.__getitem__)
    spaced = 2 * sum(n for cell, n in evidence.words.items() if " " in cell) > units[unit]
    is_unit = spaced or not unit.isalpha() or any(unit in family for family in _FAMILIES)
    return unit if is_unit and 2 * evidence.count["quantities"] > evidence.filled else ""


def _factor(unit: str, own: str) -> float | None:
    if unit in ("", own):
        return 1
    if not own:
        return _SCALES.get(unit)
    return next((each[unit] / each[own] for each in _FAMILIES if {unit, own} <= each.keys()), None)
