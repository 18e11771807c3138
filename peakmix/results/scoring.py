"""What is said of new records and batches."""

from typing import Any

from pydantic import BaseModel, Field, computed_field

from peakmix.errors import Notice
from peakmix.results.clusters import Value
from peakmix.results.outcomes import Outcome


class Reason(BaseModel):
    """A column that keeps a record out of the runner-up."""

    column: str = Field(description="The column's name.")
    value: Any = Field(description="The record's own. Null for text, media and vectors.")
    runner_up_value: Value = Field(description="What is typical of the runner-up.")
    text: str = Field(description="The reason as a phrase, with the runner-up's name.")
    effect: float = Field(description="How far the margin would fall with that value instead.")


class Assignment(BaseModel):
    """A record's cluster."""

    cluster: int = Field(description="The id of the cluster with the nearest centre.")
    name: str = Field(description="That cluster's name.")
    probability: float = Field(description="That a refit would leave the record in this cluster.")
    distance: float = Field(description="To the cluster's nearest centre, in the embedding.")
    percentile: int = Field(description="The share of the cluster's members that lie nearer, in %.")
    runner_up: int | None = Field(description="The next nearest cluster, if there is another.")
    runner_up_name: str | None = Field(None, description="With `explain`: that cluster's name.")
    margin: float | None = Field(description="How much further away the runner-up is.")
    outlier: bool = Field(description="Whether it is unlike the rows that the model learnt from.")
    warnings: list[Notice] = Field(description="What was odd about the record.")
    identifiers: dict[str, Any] = Field(description="Its identifier columns, as they were sent.")
    outcome: Outcome | None = Field(None, description="Among the cluster's members.")
    reasons: list[Reason] | None = Field(None, description="With `explain`; strongest first.")


class Refusal(BaseModel):
    """Stands in for a record that could not be scored."""

    error: Notice = Field(description="Why not.")
    identifiers: dict[str, Any] = Field(description="Its identifier columns, as they were sent.")


class Shift(BaseModel):
    """How far one column has moved."""

    column: str = Field(description="The column's name.")
    psi: float = Field(description="The population stability index of its bins.")


class Drift(BaseModel):
    """Whether a batch still looks like the training table."""

    drifted: bool = Field(description="Whether anything has moved by more than chance would.")
    causes: list[str] = Field([], description="What has: up to ten things, in a few words each.")
    outliers: float | None = Field(None, description="The share of the scored rows that are.")
    psi: float = Field(description="The population stability index of the clusters' shares.")
    shares: list[float] = Field(description="Of the batch's rows, by cluster, in order of id.")
    columns: list[Shift] = Field(description="The most shifted columns of the fit.")


class ThenAndNow(BaseModel):
    """A cluster's outcome in the training table, and in a batch."""

    cluster: int = Field(description="Its id.")
    name: str = Field(description="Its name when the batch was scored.")
    then: Outcome = Field(description="As in the job's clusters.")
    now: Outcome = Field(description="Among the batch's rows.")

    @computed_field(description="For each value, or `mean`: then and now, in words.")  # type: ignore[prop-decorator]
    @property
    def texts(self) -> dict[str, list[str]]:
        """With their intervals."""
        values: list[str | None] = [*self.then.rates] if self.then.rates else [None]
        return {v or "mean": [self.then.said(v), self.now.said(v)] for v in values}
