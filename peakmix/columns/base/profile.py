"""How one column differs between the clusters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from peakmix.columns.base.bins import Bins
from peakmix.results.clusters import HeatRow, Trait
from peakmix.results.plots import Distribution
from peakmix.runtime.arrays import Indexes, Values

NOTABLE = 0.2  # Cohen's small effect: the least that makes a trait


@dataclass(frozen=True)
class ColumnProfile:
    """Each array has an entry for each cluster, and each function takes a cluster's id."""

    typical: Values
    """The median, or the commonest level."""
    effects: Values
    """Against all other rows."""
    explained: float
    """The share of the column's variation that lies between the clusters."""
    distribution: Distribution
    trait: Callable[[int], Trait]
    mark: Callable[[int], str]
    """A few words for the cluster's name."""
    heat: Callable[[], list[HeatRow]]
    """Its rows of the heat table."""


@dataclass(frozen=True)
class Groups:
    """The clusters of some rows that stand for a table."""

    labels: Indexes
    weights: Values
    """How much of the table's weight each stands for. With no weights, a row weighs 1."""
    sizes: Values
    """The weight of each cluster, in the table."""
    every_row: Callable[[str], tuple[Values, Indexes, Values]]
    """A column's values, clusters and weights in the whole table, for what a sample would miss."""

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.sizes)

    def counts(self, codes: Indexes, width: int) -> Values:
        """How many of each cluster's rows have each code."""
        counts = np.bincount(self.labels * width + codes, self.weights, self.k * width)
        return np.asarray(counts, np.float64).reshape(self.k, width)

    def distribution(self, bins: Bins, values: Values) -> Distribution:
        """The share of each cluster, and of the table, in each bin."""
        counts = self.counts(bins.of(values), len(bins.bins))
        return Distribution(
            **dict(bins),
            overall=(counts.sum(axis=0) / counts.sum()).round(6).tolist(),
            clusters=(counts / self.sizes[:, None]).round(4).tolist(),
        )
