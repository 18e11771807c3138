"""The outcome within each cluster, over all of its rows."""

import math

import numpy as np
from scipy import special, stats

from peakmix.columns.base.scalar import Scalar
from peakmix.results.clusters import Estimate, Outcome
from peakmix.runtime.arrays import Indexes, Values


def summarize_outcome(
    column: Scalar, values: Values, labels: Indexes
) -> tuple[Outcome, list[Outcome]]:
    """For the whole table, and for each cluster. A number with two values also gets rates."""
    known = ~np.isnan(values)
    named = column.rated(values[known])

    def summarize(part: Values) -> Outcome:
        rates = {name: _rate(int((part == code).sum()), len(part)) for code, name in named.items()}
        mean = _mean(part) if column.continuous else None
        return Outcome(column=column.name, count=len(part), mean=mean, rates=rates or None)

    each = [summarize(values[known & (labels == cluster)]) for cluster in range(labels.max() + 1)]
    return summarize(values[known]), each


def _rate(hits: int, count: int) -> Estimate:
    if not count:
        return Estimate(value=None, count=0, low=None, high=None)
    rate = hits / count
    low, high = stats.binomtest(hits, count, rate).proportion_ci(method="wilson")
    return Estimate(value=rate, count=hits, low=low, high=high)


def _mean(values: Values) -> Estimate:
    count = len(values)
    mean = float(values.mean()) if count else None
    if mean is None or count < 2:
        return Estimate(value=mean, count=count, low=None, high=None)
    half = float(special.stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count))
    return Estimate(value=mean, count=count, low=mean - half, high=mean + half)
