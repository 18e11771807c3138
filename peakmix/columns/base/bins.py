"""A column cut into a few bins, for plots and for measuring drift."""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel

from peakmix.results.clusters import Value
from peakmix.runtime.arrays import Indexes, Values
from peakmix.wording import in_words

BINS = 10  # as the population stability index is usually taken


class Bins(BaseModel, frozen=True):
    """The last bin holds missing values. With no edges, the one before it holds rarer levels."""

    column: str
    bins: list[str]
    edges: list[float] | None

    def of(self, values: Values) -> Indexes:
        """Each value's bin."""
        last = len(self.bins) - 1
        if self.edges is None:
            found = np.where((values >= 0) & (values < last - 1), values, last - 1)
        else:
            found = np.searchsorted(self.edges, values)
        return np.where(np.isfinite(values), found, last).astype(np.intp)


def quantiles(ordered: Values, weights: Values, shares: Values | list[float]) -> Values:
    """Values that occur in the data. `ordered` is ascending."""
    if not len(ordered):
        return np.full(len(shares), np.nan)
    total = np.cumsum(weights)
    return np.asarray(ordered[np.searchsorted(total, total[-1] * np.asarray(shares) * (1 - 1e-12))])


def deciles(name: str, ordered: Values, weights: Values, shown: Callable[[float], Value]) -> Bins:
    """Bins of equal weight, or one for each of a few values."""
    tops = distinct = ordered[np.r_[True, np.diff(ordered) > 0]] if len(ordered) else ordered
    if len(distinct) > BINS:
        tops = np.unique(quantiles(ordered, weights, np.arange(1, BINS + 1) / BINS))
    edges = tops[:-1]
    bottoms = distinct[np.r_[0, np.searchsorted(distinct, edges, "right")]] if len(tops) else tops
    names = [
        " to ".join(dict.fromkeys(in_words(shown(end)) for end in ends))
        for ends in zip(bottoms.tolist(), tops.tolist(), strict=True)
    ]
    return Bins(column=name, bins=[*(names or ["any"]), "(missing)"], edges=edges.tolist())
