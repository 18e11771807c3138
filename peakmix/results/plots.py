"""The data behind each plot."""

from pydantic import BaseModel, Field, computed_field

from peakmix.wording import percent


class Distribution(BaseModel):
    """A column's values in bins."""

    column: str = Field(description="The column's name.")
    bins: list[str] = Field(description="Each bin's label. The last holds missing values.")
    edges: list[float] | None = Field(description="Between the bins of a numeric column.")
    overall: list[float] = Field(description="The share of the table in each bin.")
    clusters: list[list[float]] = Field(description="The same within each cluster, in order of id.")

    @computed_field(description="`clusters`, as percentages.")  # type: ignore[prop-decorator]
    @property
    def texts(self) -> list[list[str]]:
        """For beside the bars."""
        return [list(map(percent, shares)) for shares in self.clusters]


class Distributions(BaseModel):
    """Of every column that is profiled."""

    columns: list[Distribution] = Field(description="In the order of the file.")


class KneeRound(BaseModel):
    """One round of the L-method, which fits two lines to the falling gamma values."""

    points: int = Field(description="How many of the largest gamma values were fitted.")
    knee: int = Field(description="The number of points on the steep line.")
    error: float = Field(description="The two lines' weighted root mean squared error.")


class GraphPoint(BaseModel):
    """A row in the decision graph."""

    row: int = Field(description="Its number, from 1.")
    density: float = Field(description="How crowded its neighbourhood is.")
    delta: float = Field(description="The distance to the nearest row of higher density.")
    gamma: float = Field(description="Density times delta. Peaks have the largest.")
    cluster: int = Field(description="Its cluster's id.")
    center: bool = Field(description="Whether it is its cluster's highest peak.")


class DecisionGraph(BaseModel):
    """The plot from which density peaks are read."""

    points: list[GraphPoint] = Field(description="By falling gamma; at most 2,000.")
    centers: list[int] = Field(description="The row number of each cluster's highest peak.")
    knee_rounds: list[KneeRound] = Field(description="Each round of the L-method, where it ran.")


class MapPoint(BaseModel):
    """A row on the map. The axes have no unit."""

    row: int = Field(description="Its number, from 1.")
    x: float = Field(description="Its place across.")
    y: float = Field(description="Its place upwards.")
    cluster: int = Field(description="Its cluster's id.")


class Map(BaseModel):
    """Rows that are alike lie near each other."""

    points: list[MapPoint] = Field(description="About 1,500, and some of every cluster.")
