"""Dates and times."""

import math
from typing import ClassVar, Self

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.measure import Measure
from peakmix.formats.dates import parse_datetime, spell_datetime
from peakmix.results.clusters import Value


class Datetime(Measure, frozen=True):
    """A cell's value is its seconds since 1970, or since midnight."""

    day_first: bool | None

    held_back: ClassVar[str | None] = (
        "dates or times, which later records would outrun; set its type to use it"
    )
    ends: ClassVar[tuple[str, str]] = ("early", "late")

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Nine cells in ten."""
        dates = clues.evidence.count["dates"]
        return "dates or times" if dates and dates >= 0.9 * clues.evidence.filled else None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The order of day and month."""
        clues.require("dates", clues.evidence.count["dates"])
        order, doubt = conventions.day_first(clues.name, clues.evidence)
        return {"day_first": order}, doubt

    def restyled(self, evidence: Evidence, conventions: Conventions) -> Self:
        """With the new file's order, if it shows one."""
        order = conventions.shown_order(evidence)
        return self if order is None else self.changed(day_first=order)

    @property
    def expected(self) -> str:
        """A date that reads one way."""
        return "an unambiguous date or time"

    def read(self, text: str) -> float | None:
        """Where the training file settled no order, only what reads one way is accepted."""
        orders = (False, True) if self.day_first is None else (self.day_first,)
        moments = {parse_datetime(text, order) for order in orders} - {None}
        return moments.pop() if len(moments) == 1 else None

    def shown(self, value: float) -> Value:
        """As in ISO 8601."""
        return spell_datetime(value) if math.isfinite(value) else None
