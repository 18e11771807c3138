"""How much each column has to do with a grouping."""

from collections.abc import Mapping

import numpy as np

from peakmix.peaks.refine import one_hot
from peakmix.results.clusters import Influence
from peakmix.runtime.arrays import Floats, Indexes, Values


def explained_share(matrix: Floats, labels: Indexes, weights: Values) -> float | None:
    """The share of the variance that lies between the clusters, among rows that are not NaN."""
    if not (present := ~np.isnan(matrix[:, 0])).any():
        return None
    matrix, labels, weights = matrix[present], labels[present], weights[present]
    centered = matrix - np.average(matrix, axis=0, weights=weights)
    sums = (one_hot(labels).T * weights) @ centered
    between = ((sums**2).sum(axis=1) / np.maximum(np.bincount(labels, weights), 1e-12)).sum()
    return float(between / (weights @ (centered**2).sum(axis=1) or 1))


def by_influence(shares: Mapping[str, float | None]) -> list[Influence]:
    """The columns whose share is known, strongest first."""
    known = {name.replace("\t", " "): share for name, share in shares.items() if share is not None}
    ranked = sorted(known, key=lambda name: -known[name])
    return [Influence(column=name, influence=round(known[name], 4)) for name in ranked]
