"""An outcome among some rows, and how well clusters tell it."""

import math

from pydantic import BaseModel, Field, computed_field

from peakmix.wording import in_words, percent

_INTERVAL = 2 * 1.96  # the width of a 95% interval, in standard errors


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

    def effect(self, overall: "Outcome", value: str | None) -> float:
        """How far a rate or the mean lies from the `overall` one, in standard deviations."""
        own, whole = self.of(value), overall.of(value)
        if own.value is None or whole.value is None or whole.high is None or whole.low is None:
            return 0
        spread = (whole.high - whole.low) / _INTERVAL * math.sqrt(overall.count)
        return round((own.value - whole.value) / spread, 3) if spread else 0

    def said(self, value: str | None) -> str:
        """The rate of one value, or the mean, with its interval. Blank if no row has an outcome."""
        return self.of(value).said(value is not None) if self.count else ""

    def lines(self, overall: "Outcome", chosen: str | None = None) -> list[str]:
        """In words, against the `overall` figures: of the `chosen` value, or of those watched."""
        if not self.count:
            return []
        if not self.rates:
            whole = in_words(overall.of(None).value)
            return [f"{self.column} averages {self.said(None)}, against {whole}"]
        return [
            f"{self.column} is {value} for {self.said(value)}, against "
            + percent(overall.of(value).value or 0)
            for value in (self.watched(overall, 3) if chosen is None else [chosen])
        ]


class Lift(BaseModel):
    """How well guided clusters tell the outcome, each row judged as if it had not guided them."""

    rows: int = Field(description="The rows whose outcome is known.")
    auc: float | None = Field(description="Of ranking them by cluster: 0.5 is chance, 1 perfect.")
    low: float | None = Field(description="The lower end of its 95% interval.")
    high: float | None = Field(description="The upper end.")

    @computed_field(description="The same, in words.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        """Blank if there is no AUC."""
        if self.auc is None:
            return ""
        return (
            f"On rows that did not guide them, the clusters rank the outcome with AUC "
            f"{self.auc:.3f} ({self.low:.3f} to {self.high:.3f}); 0.5 is chance."
        )
