"""The clusters of a fit, in words and figures."""

from typing import Literal, Self

from pydantic import BaseModel, Field, computed_field, model_validator

from peakmix.wording import Value as Value
from peakmix.wording import counted, in_words, percent

_VERDICTS = {
    "clear": "The groups are clear.",
    "weak": "The groups overlap, or could as well be drawn otherwise: take their borders as "
    "approximate.",
    "none": "No distinct groups were found.",
}
_HEAT_COLUMNS = 30


class Alternative(BaseModel):
    """A number of clusters that was weighed."""

    k: int = Field(description="The number of clusters.")
    score: float = Field(description="Higher is better; comparable within one job only.")


class Quality(BaseModel):
    """How far the clusters can be trusted."""

    silhouette: float = Field(description="From -1 to 1, in the embedding.")
    stability: float = Field(
        description="From 0 to 1: how well other trainings give the clusters back."
    )
    verdict: Literal["clear", "weak", "none"] = Field(
        description="`clear`: apart and stable. `weak`: overlapping or not. `none`: one population."
    )


class Trait(BaseModel):
    """One way in which a cluster differs from the other rows."""

    column: str = Field(description="The column's name.")
    value: Value = Field(description="The cluster's median, or the category in question.")
    overall: Value = Field(description="The whole table's median, or its commonest category.")
    share: float | None = Field(None, description="Of the cluster's rows, in that category.")
    overall_share: float | None = Field(None, description="Of all rows, in that category.")
    effect: float = Field(description="Cohen's d, or h for shares, against all other rows.")
    text: str = Field(description="The trait as a phrase.")


class Estimate(BaseModel):
    """A rate or a mean, with its 95% interval: Wilson's for a rate, Student's for a mean."""

    value: float | None = Field(description="Null if no row has a known outcome.")
    count: int = Field(description="The rows with this value; for a mean, the rows averaged.")
    low: float | None = Field(description="The interval's lower end.")
    high: float | None = Field(description="The interval's upper end.")

    def said(self, is_rate: bool) -> str:
        """With its interval, as in `31% (27% to 36%)`."""
        show = percent if is_rate else in_words
        value, *ends = (
            show(end) for end in (self.value or 0.0, self.low, self.high) if end is not None
        )
        return f"{value} ({' to '.join(ends)})" if ends else value


class Outcome(BaseModel):
    """The outcome column among some rows."""

    column: str = Field(description="The column's name.")
    count: int = Field(description="The rows whose outcome is known.")
    mean: Estimate | None = Field(None, description="For a numeric outcome.")
    rates: dict[str, Estimate] | None = Field(None, description="For each value of any other.")

    def of(self, value: str | None) -> Estimate:
        """The rate of one value; or with none, the mean."""
        found = self.mean if value is None else (self.rates or {}).get(value)
        return found or Estimate(value=None, count=0, low=None, high=None)

    def watched(self, overall: "Outcome", most: int) -> list[str]:
        """Its commonest values. Of two, the rarer one overall is the one that people watch."""
        if len(values := list(self.rates or ())) == 2:
            return [min(values[::-1], key=lambda value: overall.of(value).value or 0)]
        return sorted(values, key=lambda value: -(self.of(value).value or 0))[:most]

    def lines(self, overall: "Outcome") -> list[str]:
        """In words, against the `overall` figures."""
        if not self.count:
            return []
        if not self.rates:
            whole = in_words(overall.of(None).value)
            return [f"{self.column} averages {self.of(None).said(False)}, against {whole}"]
        return [
            f"{self.column} is {value} for {self.of(value).said(True)}, against "
            + percent(overall.of(value).value or 0)
            for value in self.watched(overall, 3)
        ]


class Cluster(BaseModel):
    """One cluster's profile."""

    id: int = Field(description="From 0, by falling size; with `start_from`, as before.")
    name: str = Field(description="Made from its traits, until it is renamed.")
    size: int = Field(description="Its number of rows.")
    share: float = Field(description="Of the table's rows, by weight if they have any.")
    center: dict[str, Value] = Field(description="Each column's median, or its commonest value.")
    traits: list[Trait] = Field(description="What sets it apart, strongest first.")
    words: list[str] = Field([], description="Words that set its texts apart.")
    examples: list[int] = Field(description="The numbers of its most typical rows, from 1.")
    silhouette: float = Field(description="The mean over its rows, from -1 to 1.")
    stability: float = Field(description="From 0 to 1: how well other trainings give it back.")
    outcome: Outcome | None = Field(None, description="Among its rows.")
    outcome_lines: list[str] = Field([], description="The outcome in words, against all rows.")

    @property
    def title(self) -> str:
        """Its id and its name."""
        return f"{self.id} · {self.name}"

    @computed_field(description="Its share, as a percentage.")  # type: ignore[prop-decorator]
    @property
    def share_text(self) -> str:
        """As in `25%`."""
        return percent(self.share)

    @computed_field(description="Its size and stability, in words.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        """For under its name."""
        return f"{counted(self.size, 'row')}, {self.share_text}. Stability {self.stability:.2f}."


class HeatRow(BaseModel):
    """One figure, cluster by cluster."""

    column: str = Field(description="The column's name.")
    level: str | None = Field(None, description="For a share, the category that is counted.")
    figure: Literal["median", "mean", "share", "typical"] = Field(
        description="Means stand where medians would hide the difference."
    )
    fitted: bool = Field(description="Whether the column enters the fit.")
    overall: Value = Field(description="Over all rows.")
    values: list[Value] = Field(description="For each cluster, in order of id.")
    effects: list[float] = Field(description="For each: Cohen's d, or h, against all other rows.")

    @property
    def label(self) -> str:
        """The column, with the category."""
        return self.column if self.level is None else f"{self.column}: {self.level}"


class Influence(BaseModel):
    """How much a column has to do with the clusters."""

    column: str = Field(description="The column's name.")
    influence: float = Field(description="The share of its variation that the clusters explain.")

    @computed_field(description="The same, in words.")  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """For after the column's name."""
        return f"{percent(self.influence)} explained by the clusters"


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


class Move(BaseModel):
    """Rows of an old model's cluster that a new model puts in one of its own."""

    old: int = Field(description="The old cluster's id.")
    new: int = Field(description="The new cluster's id.")
    share: float = Field(description="Of the old cluster's rows, that go to it.")


class Named(BaseModel):
    """A cluster, by id and name."""

    id: int = Field(description="Its id.")
    name: str = Field(description="Its name.")


class Comparison(BaseModel):
    """What an old model and a new one make of the same rows."""

    rows: int = Field(description="How many were compared; a sample, of a large table.")
    kept: float = Field(description="The share of them that get the same id from both.")
    moves: list[Move] = Field(description="The old-to-new table: by old id, largest share first.")
    appeared: list[Named] = Field(description="New clusters that continue no old one.")
    gone: list[Named] = Field(description="Old clusters that no new one continues.")

    @computed_field(description="How many of the rows get another id.")  # type: ignore[prop-decorator]
    @property
    def moved(self) -> int:
        """Those that are not `kept`."""
        return round(self.rows * (1 - self.kept))


class Lift(BaseModel):
    """How well guided clusters tell the outcome, each row judged as if it had not guided them."""

    rows: int = Field(description="The rows whose outcome is known.")
    auc: float | None = Field(description="Of ranking them by cluster: 0.5 is chance, 1 perfect.")
    low: float | None = Field(description="The lower end of its 95% interval.")
    high: float | None = Field(description="The upper end.")

    @property
    def summary(self) -> str:
        """In words."""
        if self.auc is None:
            return ""
        return (
            f"On rows that did not guide them, the clusters rank the outcome with AUC "
            f"{self.auc:.3f} ({self.low:.3f} to {self.high:.3f}); 0.5 is chance."
        )


class Clusters(BaseModel):
    """All that a fit found."""

    k: int = Field(description="The number of clusters.")
    alternatives: list[Alternative] = Field(description="Other values of k worth a look.")
    scores: list[Alternative] = Field(description="Every value of k that was weighed.")
    quality: Quality = Field(description="Of the clusters as a whole.")
    influence: list[Influence] = Field(description="The columns of the fit, strongest first.")
    outcome: Outcome | None = Field(None, description="Over the whole table.")
    clusters: list[Cluster] = Field(description="In the order of their ids.")
    views: list[View] = Field([], description="Up to three different groupings, this one first.")
    comparison: Comparison | None = Field(None, description="With `start_from`: old against new.")
    guide: Lift | None = Field(None, description="With `guide`: how well the clusters tell it.")
    heat: list[HeatRow] = Field([], description="The most telling columns, cluster by cluster.")

    @computed_field(description="The verdict, in words.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        """For the top of a page."""
        quality, rows = self.quality, counted(sum(each.size for each in self.clusters), "row")
        figures = f" Silhouette {quality.silhouette:.2f}, stability {quality.stability:.2f}."
        said = f"{counted(self.k, 'cluster')} in {rows}. {_VERDICTS[quality.verdict]}"
        return said + figures * (self.k > 1)

    @property
    def names(self) -> dict[int, str]:
        """By id."""
        return {cluster.id: cluster.name for cluster in self.clusters}

    @model_validator(mode="after")
    def _completed(self) -> Self:
        """Results that were stored in format 1 have no views and no heat table."""
        self.views = self.views or [View.of(0, self.k, self.influence)]
        self.heat = self.heat or self._heat_of_centers()
        for each in self.clusters:
            each.outcome_lines = (
                each.outcome.lines(self.outcome) if each.outcome and self.outcome else []
            )
        return self

    def _heat_of_centers(self) -> list[HeatRow]:
        effects = [{t.column: t.effect for t in c.traits if t.share is None} for c in self.clusters]
        return [
            HeatRow(
                column=each.column,
                figure="typical",
                fitted=True,
                overall=None,
                values=[cluster.center[each.column] for cluster in self.clusters],
                effects=[own.get(each.column, 0) for own in effects],
            )
            for each in self.influence[:_HEAT_COLUMNS]
            if each.column in self.clusters[0].center
        ]
