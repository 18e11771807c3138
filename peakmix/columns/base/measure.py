"""Columns whose values lie on a line."""

from typing import ClassVar

import numpy as np

from peakmix.columns.base.bins import deciles, quantiles
from peakmix.columns.base.profile import NOTABLE, ColumnProfile, Groups
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.base.slots import OneHot, Scaled, Style
from peakmix.results.clusters import HeatRow, Trait
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.wording import told_apart

_EDGE = 0.002  # the share at each end that is clipped, so that one absurd value makes no trait


class Measure(Scalar, frozen=True):
    """Scaled into one slot, and profiled by medians and Cohen's d."""

    ends: ClassVar[tuple[str, str]] = ("low", "high")

    def encoding(self, values: Values, style: Style, most_levels: int) -> Scaled | OneHot:
        """One slot."""
        return Scaled.fit(values, style)

    def points(self, values: Values) -> Floats:
        """The values themselves, with the extremes clipped."""
        known = np.sort(values[~np.isnan(values)])
        edge = int(len(known) * _EDGE)
        return (values.clip(known[edge], known[-1 - edge]) if len(known) else values)[:, None]

    def mark(self, value: float | None, above: bool) -> str:
        """Words for the name of a cluster `above` the rest or not, whose median may show it."""
        return f"{self.ends[above]} {self.name}"

    def profile(self, values: Values, groups: Groups) -> ColumnProfile:
        """By medians; by means where those hide the difference, as when most rows are zero."""
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        ordered, labels, weights = values[order], groups.labels[order], groups.weights[order]
        medians = self._medians(ordered, labels, weights, groups.k)
        low, lower, upper, high = quantiles(ordered, weights, [_EDGE, 0.5, 0.5 + 1e-9, 1 - _EDGE])
        median = (lower + upper) / 2 if self.continuous else lower
        effects, explained = _compare(ordered.clip(low, high) - median, labels, weights, groups.k)
        shown, overall = medians.copy(), np.full(groups.k, median)
        hidden = (np.sign(medians - median) != np.sign(effects)) & (abs(effects) >= NOTABLE)
        if hidden.any() and self.continuous:
            means, overall[hidden] = _means(*groups.every_row(self.name), groups.k)
            shown[hidden] = means[hidden]
            # Where even the true means say otherwise, a few wild values rule, and nothing is said.
            effects[hidden & (np.sign(shown - overall) != np.sign(effects))] = 0

        def trait(cluster: int) -> Trait:
            value, whole = self.shown(shown[cluster]), self.shown(overall[cluster])
            said = "averages " * bool(hidden[cluster]) + ", against ".join(told_apart(value, whole))
            if hidden[cluster] and not self.continuous:
                said = f"leans {self.ends[bool(effects[cluster] > 0)]}, with the median {value}"
            effect, text = round(float(effects[cluster]), 3), f"{self.name} {said}"
            return Trait(column=self.name, value=value, overall=whole, effect=effect, text=text)

        def mark(cluster: int) -> str:
            return self.mark(
                None if hidden[cluster] else shown[cluster], bool(effects[cluster] > 0)
            )

        bins = deciles(self.name, ordered, weights, self.shown)

        def heat() -> list[HeatRow]:
            own, whole = medians, median
            is_flag = self.continuous and bins.edges == [0] and ordered[-1] == 1
            if by_means := is_flag or (self.continuous and hidden.any()):
                own, whole = _means(*groups.every_row(self.name), groups.k)
            row = HeatRow(
                column=self.name,
                level="1" if is_flag else None,
                figure="share" if is_flag else "mean" if by_means else "median",
                fitted=self.used,
                overall=self.shown(whole),
                values=list(map(self.shown, np.where(np.isnan(medians), np.nan, own))),
                effects=effects.round(3).tolist(),
            )
            return [row]

        return ColumnProfile(
            medians, effects, explained, groups.distribution(bins, values), trait, mark, heat
        )

    def _medians(self, ordered: Values, labels: Indexes, weights: Values, k: int) -> Values:
        grouping, sizes = (
            np.argsort(labels.astype(np.int16), kind="stable"),
            np.bincount(labels, weights, k),
        )
        grouped, passed = np.r_[ordered[grouping], np.nan], np.cumsum(weights[grouping])
        middles = np.cumsum(sizes) - sizes / 2
        lower, upper = (
            grouped[np.where(sizes > 0, np.searchsorted(passed, middles + slack * sizes), -1)]
            for slack in (-1e-8, 1e-8)
        )
        return np.asarray((lower + upper) / 2 if self.continuous else lower)


def _compare(values: Values, labels: Indexes, weights: Values, k: int) -> tuple[Values, float]:
    """Each cluster's Cohen's d, and the share of the variance explained."""
    size, total, squares = (np.bincount(labels, weights * values**power, k) for power in (0, 1, 2))
    rest, rest_total = np.maximum(size.sum() - size, 1e-12), total.sum() - total
    mean, rest_mean = total / np.maximum(size, 1e-12), rest_total / rest
    whole = total.sum() / max(size.sum(), 1e-12)
    scatter = max(squares.sum() - total.sum() * whole, 1e-300)
    within = np.maximum(squares.sum() - total * mean - rest_total * rest_mean, 0.01 * scatter)
    effects = (mean - rest_mean) / np.sqrt(within / max(size.sum(), 1)) * (size > 0) * (rest > 1e-6)
    explained = float(size @ (mean - whole) ** 2 / scatter)
    return effects, explained


def _means(values: Values, labels: Indexes, weights: Values, k: int) -> tuple[Values, float]:
    """Of each cluster, and of all."""
    known = ~np.isnan(values)
    sums, counts = (np.bincount(labels[known], w[known], k) for w in (values * weights, weights))
    return sums / np.maximum(counts, 1e-300), float(sums.sum() / counts.sum())
