"""What two models make of the same rows."""

from pydantic import BaseModel, Field, computed_field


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
