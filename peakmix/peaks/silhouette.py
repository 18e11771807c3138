"""Silhouettes (Rousseeuw 1987) of many partitions of the same points."""

from collections.abc import Sequence

import numpy as np
import torch

from peakmix.peaks.refine import one_hot
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Indexes

_MOST_CELLS = 8_000_000  # of the distances held: 32 MB


class Silhouettes:
    """Measured at a bounded number of probe points, against all points."""

    def __init__(self, space: Space, strata: Indexes, probes: int = 1000) -> None:
        """Every stratum gets probes, so that a small one is never passed over."""
        step = max(1, -(-len(space) // min(probes, _MOST_CELLS // len(space) + 1)))
        by_stratum = np.argsort(strata, kind="stable")
        self.probes = np.union1d(by_stratum[::step], np.unique(strata, return_index=True)[1])
        taken = strata[self.probes]
        self._weight = np.bincount(strata)[taken] / np.bincount(taken)[taken]
        tile = space.tile(torch.as_tensor(self.probes, device=space.device))
        self._distances = tile.sub_(space.rounding).clamp_(min=0).sqrt_().cpu().numpy()

    def sums(self, labels: Indexes) -> Floats:
        """From each probe to all the members of each cluster."""
        return np.asarray(self._distances @ one_hot(labels))

    def of_each(self, partitions: Sequence[Indexes]) -> list[float]:
        """The mean of each partition, in one pass over the distances."""
        members = [one_hot(labels) for labels in partitions]
        ends = np.cumsum([each.shape[1] for each in members])[:-1]
        sums = np.split(self._distances @ np.hstack(members), ends, axis=1)
        return [self(labels, own)[0] for labels, own in zip(partitions, sums, strict=True)]

    def __call__(self, labels: Indexes, sums: Floats | None = None) -> tuple[float, Floats]:
        """The mean over all points, and over each cluster."""
        sizes, own = np.bincount(labels), labels[self.probes]
        if len(sizes) < 2:
            return 0.0, np.zeros(1)
        sums = self.sums(labels) if sums is None else sums
        mine = np.arange(len(own)), own
        within = sums[mine] / np.maximum(sizes[own] - 1, 1)
        means = np.where(sizes > 0, sums / np.maximum(sizes, 1), np.inf)
        means[mine] = np.inf
        between = means.min(axis=1)
        value = (
            (between - within) / np.maximum(np.maximum(between, within), 1e-12) * (sizes[own] > 1)
        )
        totals = np.bincount(own, value * self._weight, len(sizes))
        weights = np.bincount(own, self._weight, len(sizes))
        return float(totals.sum() / weights.sum()), totals / np.maximum(weights, 1e-12)
