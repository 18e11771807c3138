"""What is worked out from a model's rows for use elsewhere. It is part of the file format."""

from typing import Literal

from pydantic import BaseModel

from peakmix.encoders.scorecard import Scorecard
from peakmix.errors import Notice
from peakmix.peaks.centers import Centers
from peakmix.runtime.stored import Array, Stored


class StandIn(Stored, frozen=True):
    """A scorecard with centres, which gives nearly the clusters of a model."""

    card: Scorecard
    centers: Centers
    """On whole points. A cluster that the scorecard cannot tell has none."""
    agreed: int = 0
    checked: int = 0
    """Rows that it was not fitted to, and of those, how many it gave the model's cluster."""


class Test(BaseModel, frozen=True):
    """A condition on typed values."""

    column: int
    """Its place among the model's scalar columns."""
    how: Literal["<=", ">", "in", "not in"]
    values: list[float]
    blank: bool = False
    """Whether a missing value meets it."""


class StoredRule(BaseModel, frozen=True):
    """Conditions that mark the cluster at one place of the model."""

    cluster: int
    tests: list[Test]
    coverage: float
    precision: float


class RuleList(Stored, frozen=True):
    """A row takes the cluster of the first rule that it meets, or else `otherwise`."""

    rules: list[StoredRule]
    otherwise: int
    fidelity: float
    rows: int


class MapPoints(Stored, frozen=True):
    """Rows of the sample, with their points in the embedding."""

    points: Array
    rows: Array
    labels: Array
    splits: list[int]


class Takeaway(Stored, frozen=True):
    """What lets a model's file give SQL, rules and a report with no rows."""

    stand_in: StandIn | None = None
    rules: RuleList | None = None
    map: MapPoints | None = None
    warnings: list[Notice] = []
