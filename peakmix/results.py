"""What a fit and an assignment report. These are also the bodies of the HTTP answers."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from peakmix.errors import Notice

Value = float | str | None


class Alternative(BaseModel):
    k: int
    score: float = Field(description="Higher is better; comparable within one job only.")


class Quality(BaseModel):
    silhouette: float = Field(description="From -1 to 1, in the embedding.")
    stability: float = Field(
        description="From 0 to 1: how well other trainings give the clusters back."
    )
    verdict: Literal["clear", "weak", "none"]


class Trait(BaseModel):
    column: str
    value: Value = Field(description="The cluster's median, or the category in question.")
    overall: Value = Field(description="The whole table's median, or its commonest category.")
    share: float | None = Field(None, description="Of the cluster's rows, in that category.")
    overall_share: float | None = None
    effect: float = Field(description="Cohen's d, or h for shares, against all other rows.")
    text: str


class Estimate(BaseModel):
    value: float | None
    count: int = Field(description="The rows with this value; for a mean, the rows averaged.")
    low: float | None = Field(description="The 95% interval: Wilson's for rates, t for means.")
    high: float | None


class Outcome(BaseModel):
    column: str
    count: int = Field(description="The rows whose outcome is known.")
    mean: Estimate | None = Field(None, description="For a numeric outcome.")
    rates: dict[str, Estimate] | None = Field(None, description="For each value of any other.")


class Cluster(BaseModel):
    id: int
    name: str
    size: int
    share: float
    center: dict[str, Value] = Field(description="Each column's median, or its commonest value.")
    traits: list[Trait] = Field(description="What sets it apart, strongest first.")
    words: list[str] = Field([], description="Words that set its texts apart.")
    examples: list[int] = Field(description="The numbers of its most typical rows, from 1.")
    silhouette: float
    stability: float
    outcome: Outcome | None = None


class Influence(BaseModel):
    column: str
    influence: float = Field(description="The share of its variation that the clusters explain.")


class View(BaseModel):
    """One way to group the rows. A table often holds several."""

    id: int = Field(description="Pass it as `view` to a re-cut, to publish this grouping.")
    k: int = Field(description="Its number of clusters.")
    columns: list[str] = Field(description="Up to five columns that drive it, strongest first.")

    @classmethod
    def of(cls, number: int, k: int, influence: list[Influence]) -> "View":
        """Names the columns with at least a third of the strongest one's influence."""
        least = max((each.influence for each in influence), default=0) / 3
        columns = [each.column for each in influence[:5] if k > 1 and each.influence >= least]
        return cls(id=number, k=k, columns=columns)


class Clusters(BaseModel):
    k: int
    alternatives: list[Alternative] = Field(description="Other values of k worth a look.")
    scores: list[Alternative] = Field(description="Every value of k that was weighed.")
    quality: Quality
    influence: list[Influence] = Field(description="The columns of the fit, strongest first.")
    outcome: Outcome | None = Field(None, description="Over the whole table.")
    clusters: list[Cluster]
    views: list[View] = Field([], description="Up to three different groupings, this one first.")

    @model_validator(mode="after")
    def _at_least_its_own_view(self) -> Self:
        """Results that were stored in format 1 list none."""
        self.views = self.views or [View.of(0, self.k, self.influence)]
        return self

    def renamed(self, names: Mapping[int, str]) -> "Clusters":
        clusters = [
            each.model_copy(update={"name": names.get(each.id, each.name)})
            for each in self.clusters
        ]
        return self.model_copy(update={"clusters": clusters})


class Bins(BaseModel):
    """A column's bins, and the share of the table in each. The last bin holds missing values."""

    column: str
    bins: list[str]
    edges: list[float] | None = Field(description="Between the bins of a numeric column.")
    overall: list[float]


class Distribution(Bins):
    clusters: list[list[float]] = Field(description="The same shares within each cluster.")


class Distributions(BaseModel):
    columns: list[Distribution]


class UnusableFile(BaseModel):
    row: int = Field(description="0 for a file that belongs to no record.")
    column: str
    file: str
    reason: str


class KneeRound(BaseModel):
    points: int = Field(description="How many of the largest gamma values were fitted.")
    knee: int
    error: float


class GraphPoint(BaseModel):
    row: int
    density: float
    delta: float
    gamma: float
    cluster: int
    center: bool = Field(description="Whether it is its cluster's highest peak.")


class DecisionGraph(BaseModel):
    points: list[GraphPoint] = Field(description="By falling gamma; at most 2,000.")
    centers: list[int] = Field(description="The row number of each cluster's highest peak.")
    knee_rounds: list[KneeRound] = Field(description="Each round of the L-method, where it ran.")


class MapPoint(BaseModel):
    row: int
    x: float
    y: float
    cluster: int


class Map(BaseModel):
    points: list[MapPoint]


class Reason(BaseModel):
    column: str
    value: Any
    runner_up_value: Value = Field(description="What is typical of the runner-up.")
    effect: float = Field(description="How far the margin would fall with that value instead.")


class Assignment(BaseModel):
    cluster: int
    name: str
    distance: float = Field(description="To the cluster's nearest centre, in the embedding.")
    percentile: int = Field(description="The share of the cluster's members that lie nearer, in %.")
    runner_up: int | None
    margin: float | None = Field(description="How much further away the runner-up is.")
    outlier: bool
    warnings: list[Notice]
    identifiers: dict[str, Any]
    outcome: Outcome | None = None
    reasons: list[Reason] | None = None


class Refusal(BaseModel):
    """Stands in for a record that could not be scored."""

    error: Notice
    identifiers: dict[str, Any]


class Shift(BaseModel):
    column: str
    psi: float


class Drift(BaseModel):
    drifted: bool
    psi: float = Field(description="The population stability index of the clusters' shares.")
    shares: list[float] = Field(description="Of each cluster, in the batch.")
    columns: list[Shift] = Field(description="The most shifted columns of the fit.")


class Move(BaseModel):
    old: int
    new: int = Field(description="The new cluster that takes the most of the old one's rows.")
    share: float = Field(description="Of the old cluster's rows, that go to it.")
