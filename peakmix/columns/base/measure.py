"""Columns whose values lie on a line."""

from typing import ClassVar

import numpy as np

from peakmix.columns.base.bins import deciles, in_words, quantiles
from peakmix.columns.base.profile import ColumnProfile, Groups
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.base.slots import OneHot, Scaled, Style
from peakmix.results.clusters import Trait
from peakmix.runtime.arrays import Floats, Indexes, Values

_EDGE = 0.002  # the share at each end that is clipped, so that one absurd value makes no trait
_NOTABLE = 0.2  # Cohen's small effect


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

    def mark(self, value: float, above: bool) -> str:
        """A few words for the name of a cluster that lies at `value`, `above` the rest or not."""
        return f"{self.ends[above]} {self.name}"

    def profile(self, values: Values, groups: Groups) -> ColumnProfile:
        """By medians; by means where most rows share one value, such as zero."""
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        ordered, labels, weights = values[order], groups.labels[order], groups.weights[order]
        medians = shown = self._medians(ordered, labels, groups.k)
        low, overall, high = quantiles(ordered, weights, [_EDGE, 0.5, 1 - _EDGE])
        centered = ordered.clip(low, high) - overall
        means, mean, effects, explained = _compare(centered, labels, weights, groups.k)
        by_means = self.continuous and bool((medians == overall)[abs(effects) > _NOTABLE].any())
        if by_means:
            shown, overall = means + overall, mean + overall

        def trait(cluster: int) -> Trait:
            value, whole = self.shown(shown[cluster]), self.shown(float(overall))
            said = f"{'averages ' * by_means}{in_words(value)}, against {in_words(whole)}"
            effect = round(float(effects[cluster]), 3)
            text = f"{self.name} {said}"
            return Trait(column=self.name, value=value, overall=whole, effect=effect, text=text)

        def mark(cluster: int) -> str:
            return self.mark(shown[cluster], bool(effects[cluster] > 0))

        bins = deciles(self.name, ordered, weights, self.shown)
        return ColumnProfile(
            medians, effects, explained, groups.distribution(bins, values), trait, mark
        )

    def _medians(self, ordered: Values, labels: Indexes, k: int) -> Values:
        counts = np.bincount(labels, minlength=k)
        grouped = np.r_[ordered[np.argsort(labels.astype(np.int16), kind="stable")], np.nan]
        starts = np.cumsum(counts) - counts
        lower, upper = (
            grouped[np.where(counts, starts + at, -1)] for at in ((counts - 1) // 2, counts // 2)
        )
        return np.asarray((lower + upper) / 2 if self.continuous else lower)


def _compare(
    values: Values, labels: Indexes, weights: Values, k: int
) -> tuple[Values, float, Values, float]:
    """Each cluster's mean, the whole mean, each cluster's Cohen's d, and the variance explained."""
    size, total, squares = (np.bincount(labels, weights * values**power, k) for power in (0, 1, 2))
    rest, rest_total = np.maximum(size.sum() - size, 1e-12), total.sum() - total
    mean, rest_mean = total / np.maximum(size, 1e-12), rest_total / rest
    whole = total.sum() / max(size.sum(), 1e-12)
    scatter = max(squares.sum() - total.sum() * whole, 1e-300)
    within = np.maximum(squares.sum() - total * mean - rest_total * rest_mean, 0.01 * scatter)
    effects = (mean - rest_mean) / np.sqrt(within / max(size.sum(), 1)) * (size > 0) * (rest > 1e-6)
    explained = float(size @ (mean - whole) ** 2 / scatter)
    return np.where(size > 0, mean, np.nan), whole, effects, explained
