"""The clusters of a fit, in words and figures."""

from typing import Literal, Self

from pydantic import (
    BaseModel,
    Field,
    ValidationInfo,
    computed_field,
    field_validator,
    model_validator,
)

from peakmix import palette
from peakmix.results.comparison import Comparison
from peakmix.results.outcomes import Lift, Outcome
from peakmix.wording import Value as Value
from peakmix.wording import counted, figure, percent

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


class Cluster(BaseModel):
    """One cluster's profile."""

    id: int = Field(description="From 0, by falling size; with `start_from`, as before.")
    name: str = Field(description="Made from its traits, until it is renamed.")
    renamed: bool = Field(False, description="Whether a user gave it that name.")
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
    mark: int = Field(
        default_factory=lambda given: given.get("id", 0),
        description="Its place in the palette, which it keeps through re-cuts and refits.",
    )

    @field_validator("mark", mode="before")
    @classmethod
    def _own_number(cls, mark: int | None, given: ValidationInfo) -> int:
        """Before format 4, a cluster's id was its mark."""
        return int(given.data["id"]) if mark is None else mark

    @computed_field(description="That of its mark, as in CSS.")  # type: ignore[prop-decorator]
    @property
    def color(self) -> str:
        """As in `#0072b2`."""
        return palette.color(self.mark)

    @computed_field(description="Tells apart marks of one colour; from 0.")  # type: ignore[prop-decorator]
    @property
    def shape(self) -> int:
        """For a map's dots."""
        return palette.shape(self.mark)

    @property
    def title(self) -> str:
        """Its id and its name."""
        return f"{self.id} · {self.name}"

    @computed_field(description="Its share, as a percentage.")  # type: ignore[prop-decorator]
    @property
    def share_text(self) -> str:
        """As in `25%`."""
        return percent(self.share)

    @computed_field(description="Its size, in words.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        """For under its name."""
        return f"{counted(self.size, 'row')}, {self.share_text}."

    @computed_field(description="Its stability, in words.")  # type: ignore[prop-decorator]
    @property
    def details(self) -> str:
        """For those who ask."""
        return f"Stability {self.stability:.2f}."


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

    @computed_field(description="What the row is called.")  # type: ignore[prop-decorator]
    @property
    def label(self) -> str:
        """The column, with the category."""
        return self.column if self.level is None else f"{self.column}: {self.level}"

    @computed_field(description="`overall` and then the `values`, in words.")  # type: ignore[prop-decorator]
    @property
    def texts(self) -> list[str]:
        """For the table's cells."""
        return [figure(value, self.figure == "share") for value in (self.overall, *self.values)]

    @computed_field(description="The `effects`, as CSS colours.")  # type: ignore[prop-decorator]
    @property
    def shades(self) -> list[str | None]:
        """For the table's cells."""
        return list(map(palette.shade, self.effects))


class Influence(BaseModel):
    """How much a column has to do with the clusters."""

    column: str = Field(description="The column's name.")
    influence: float = Field(description="The share of its variation that the clusters explain.")

    @computed_field(description="The same, in words.")  # type: ignore[prop-decorator]
    @property
    def text(self) -> str:
        """For after the column's name."""
        return f"{percent(self.influence)} explained by the clusters"


class Sketch(BaseModel):
    """A cluster of a view, as far as a sample shows it."""

    name: str = Field(description="What marks it, among the view's `columns`.")
    share: float = Field(description="Of the rows.")


class View(BaseModel):
    """One way to group the rows. A table often holds several."""

    id: int = Field(description="Pass it as `view` to a re-cut, to publish this grouping.")
    k: int = Field(description="Its number of clusters.")
    columns: list[str] = Field(description="Up to five columns that drive it, strongest first.")
    clusters: list[Sketch] = Field([], description="Of a view not published: its largest ones.")

    @classmethod
    def of(cls, number: int, k: int, influence: list[Influence]) -> "View":
        """Names the columns with at least a third of the strongest one's influence."""
        least = max((each.influence for each in influence), default=0) / 3
        columns = [each.column for each in influence[:5] if k > 1 and each.influence >= least]
        return cls(id=number, k=k, columns=columns)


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
    outcome_value: str | None = Field(None, description="The one that was asked for, if any.")
    outcome_row: HeatRow | None = Field(None, description="The outcome, as a row of `heat`.")

    @computed_field(description="The verdict, in words.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        """For the top of a page."""
        rows = counted(sum(each.size for each in self.clusters), "row")
        return f"{counted(self.k, 'cluster')} in {rows}. {_VERDICTS[self.quality.verdict]}"

    @computed_field(description="The figures behind the verdict, in words.")  # type: ignore[prop-decorator]
    @property
    def details(self) -> str:
        """One cluster has none."""
        said = f"Silhouette {self.quality.silhouette:.2f}, stability {self.quality.stability:.2f}."
        return said * (self.k > 1)

    @property
    def names(self) -> dict[int, str]:
        """By id."""
        return {cluster.id: cluster.name for cluster in self.clusters}

    @model_validator(mode="after")
    def _completed(self) -> Self:
        """Results that were stored in format 1 have no views and no heat table."""
        self.views = self.views or [View.of(0, self.k, self.influence)]
        self.heat = self.heat or self._heat_of_centers()
        return self.showing(self.outcome_value)

    def showing(self, value: str | None) -> Self:
        """Itself, with `outcome_lines` that speak of this value of the outcome."""
        self.outcome_value = value
        for each in self.clusters:
            own = each.outcome
            each.outcome_lines = own.lines(self.outcome, value) if own and self.outcome else []
        if (whole := self.outcome) and whole.count:
            level = next(iter(whole.watched(whole, 1)), None) if value is None else value
            owns = [each.outcome or whole for each in self.clusters]
            self.outcome_row = HeatRow(
                column=whole.column,
                level=level,
                figure="mean" if level is None else "share",
                fitted=False,
                overall=whole.of(level).value,
                values=[own.of(level).value for own in owns],
                effects=[own.effect(whole, level) for own in owns],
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
