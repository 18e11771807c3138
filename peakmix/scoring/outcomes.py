"""The outcome within each cluster, from sums that can be added up block by block."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from peakmix.columns.base.scalar import Scalar
from peakmix.results.outcomes import Estimate, Outcome
from peakmix.runtime.arrays import Indexes, Values

_LEVEL = 0.975  # the upper end of a 95% interval


@dataclass(frozen=True)
class OutcomeReader:
    """With weights, intervals are as wide as for the effective number of rows (Kish 1965)."""

    column: Scalar
    rated: dict[float, str]
    """The values that get a rate each."""
    origin: float
    """Near the mean. Squares are taken from there, or a large mean would cancel the spread."""

    @classmethod
    def of(cls, column: Scalar, values: Values) -> "OutcomeReader":
        """For a training table's values. A number with two values also gets rates."""
        known = values[~np.isnan(values)]
        return cls(column, column.rated(known), float(known.mean()) if len(known) else 0)

    def sums(self, values: Values, labels: Indexes, weights: Values | None, k: int) -> Values:
        """A row for each cluster: five moments, each rate's rows, and each rate's weight."""
        weights = np.ones(len(values)) if weights is None else weights
        known = np.isfinite(values) & (weights > 0)
        values, labels, weights = values[known], labels[known], weights[known]
        offset = values - self.origin
        moments = [None, weights, weights**2, weights * offset, weights * offset**2]
        hits = [values == code for code in self.rated]
        terms = [(labels, each) for each in moments]
        terms += [(labels[hit], None) for hit in hits] + [(labels[h], weights[h]) for h in hits]
        return np.column_stack([np.bincount(own, each, k) for own, each in terms]).astype(float)

    def outcome(self, sums: Values) -> Outcome:
        """From one row of `sums`, or the total of several."""
        count, weight, squares, first, second = sums[:5].tolist()
        effective = weight**2 / squares if squares else 0
        rates = {
            name: _rate(int(rows), hits / (weight or 1), effective)
            for name, rows, hits in zip(self.rated.values(), *sums[5:].reshape(2, -1), strict=True)
        }
        mean = None
        if self.column.continuous:
            mean = self._mean(int(count), first / (weight or 1), second / (weight or 1), effective)
        return Outcome(column=self.column.name, count=int(count), mean=mean, rates=rates or None)

    def _mean(self, count: int, first: float, second: float, effective: float) -> Estimate:
        mean = self.origin + first
        if effective < 1.5:  # all but one row
            return Estimate(value=mean if count else None, count=count, low=None, high=None)
        error = math.sqrt(max(second - first**2, 0) / (effective - 1))
        half = float(special.stdtrit(effective - 1, _LEVEL) * error)
        return Estimate(value=mean, count=count, low=mean - half, high=mean + half)


def _rate(hits: int, rate: float, rows: float) -> Estimate:
    """Wilson's interval. SciPy's takes only whole numbers of rows."""
    if not rows:
        return Estimate(value=None, count=0, low=None, high=None)
    pull, rate = special.ndtri(_LEVEL) ** 2 / rows, min(rate, 1)
    middle = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    low, high = (0 if rate == 0 else middle - half), (1 if rate == 1 else middle + half)
    return Estimate(value=rate, count=hits, low=low, high=high)
