"""How one column differs between the clusters."""

from dataclasses import dataclass

import numpy as np

from peakmix.profiles.bins import bin_numbers, in_user_units, in_words, make_bins, quantiles
from peakmix.profiles.members import Members
from peakmix.results import Distribution, Trait
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.tables.schema import Column
from peakmix.tables.typed import numbers_of


@dataclass(frozen=True)
class ColumnProfile:
    column: Column
    typical: Values
    """Each cluster's median or commonest code."""
    effects: Values
    """For each cluster, against all other rows."""
    values: Values
    overall: float
    """What a trait shows for each cluster, and for the whole table."""
    shares: tuple[Values, Values] | None
    """Of the category in `values`: within each cluster, and in the whole table."""
    explained: float
    distribution: Distribution
    by_means: bool = False

    def trait(self, cluster: int) -> Trait:
        name = self.column.name
        value, overall = (
            in_user_units(self.column, v) for v in (self.values[cluster], self.overall)
        )
        trait = Trait(
            column=name,
            value=value,
            overall=overall,
            effect=round(float(self.effects[cluster]), 3),
            text=(
                f"{name} {'averages ' * self.by_means}{in_words(value)}, against "
                f"{in_words(overall)}"
            ),
        )
        if self.shares:
            trait.share, trait.overall_share = (round(float(s[cluster]), 4) for s in self.shares)
            trait.text = (
                f"{name} is {in_words(value)} for {trait.share:.0%}, against "
                f"{trait.overall_share:.0%}"
            )
        return trait

    def label(self, cluster: int) -> str:
        """A few words for a cluster's name."""
        if self.shares or self.column.levels:
            return (
                f"{self.column.name}: {in_words(in_user_units(self.column, self.values[cluster]))}"
            )
        low, high = ("early", "late") if self.column.type == "datetime" else ("low", "high")
        return f"{high if self.effects[cluster] > 0 else low} {self.column.name}"


def profile_column(column: Column, members: Members) -> ColumnProfile:
    values = numbers_of(members.block, column.name)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    bins = make_bins(column, values[order], members.weights[order])
    counts = _by_cluster(members, bin_numbers(bins, values), len(bins.bins))
    distribution = Distribution(
        **dict(bins) | {"overall": (counts.sum(axis=0) / counts.sum()).round(6).tolist()},
        clusters=(counts / members.sizes[:, None]).round(4).tolist(),
    )
    if column.type == "categorical":
        return _profile_levels(column, values, members, distribution)
    return _profile_numbers(column, values[order], order, members, distribution)


def explained_share(matrix: Floats, labels: Indexes, weights: Values) -> float:
    """The share of the rows' variance that lies between the clusters."""
    centered = matrix - np.average(matrix, axis=0, weights=weights)
    sums = np.zeros((labels.max() + 1, matrix.shape[1]))
    np.add.at(sums, labels, centered * weights[:, None])
    between = ((sums**2).sum(axis=1) / np.maximum(np.bincount(labels, weights), 1e-12)).sum()
    return float(between / (weights @ (centered**2).sum(axis=1) or 1))


def _by_cluster(members: Members, codes: Indexes, width: int) -> Values:
    cells = members.labels * width + codes
    counts = np.bincount(cells, members.weights, members.k * width)
    return np.asarray(counts, np.float64).reshape(members.k, width)


def _profile_levels(
    column: Column, values: Values, members: Members, distribution: Distribution
) -> ColumnProfile:
    codes = np.r_[np.nan, -1, np.arange(len(column.levels))]
    counts = _by_cluster(members, np.fmax(values, -2).astype(np.intp) + 2, len(codes))
    sizes, totals = members.sizes[:, None], counts.sum(axis=0)
    inside, whole = counts / sizes, totals / totals.sum()
    outside = (totals - counts) / np.maximum(totals.sum() - sizes, 1)
    effects = 2 * (np.arcsin(np.sqrt(inside.clip(0, 1))) - np.arcsin(np.sqrt(outside.clip(0, 1))))
    effects[:, 1] = 0  # rare categories are pooled, and have no name
    best = np.arange(members.k), effects.argmax(axis=1)
    counts[:, 1] = 0
    explained = (sizes * (inside - whole) ** 2).sum() / totals.sum() / max(1 - whole @ whole, 1e-12)
    return ColumnProfile(
        column, codes[counts.argmax(axis=1)], effects[best], codes[best[1]],
        float(codes[counts.sum(axis=0).argmax()]), (inside[best], whole[best[1]]), float(explained),
        distribution,
    )  # fmt: skip


def _profile_numbers(
    column: Column, ordered: Values, order: Indexes, members: Members, distribution: Distribution
) -> ColumnProfile:
    labels, weights, k = members.labels[order], members.weights[order], members.k
    counts = np.bincount(labels, minlength=k)
    grouped = np.r_[ordered[np.argsort(labels.astype(np.int16), kind="stable")], np.nan]
    starts = np.cumsum(counts) - counts
    lower, upper = (
        grouped[np.where(counts, starts + at, -1)] for at in ((counts - 1) // 2, counts // 2)
    )
    medians = lower if column.levels else (lower + upper) / 2
    low, overall, high = quantiles(ordered, weights, [0.002, 0.5, 0.998])
    centered = ordered.clip(low, high) - overall  # one absurd value must not make a trait
    size, total, squares = (
        np.bincount(labels, weights * centered**power, k) for power in (0, 1, 2)
    )
    rest, rest_total = np.maximum(size.sum() - size, 1e-12), total.sum() - total
    mean, rest_mean = total / np.maximum(size, 1e-12), rest_total / rest
    whole_mean = total.sum() / max(size.sum(), 1e-12)
    scatter = max(squares.sum() - total.sum() * whole_mean, 1e-300)
    within = np.maximum(squares.sum() - total * mean - rest_total * rest_mean, 0.01 * scatter)
    effects = (mean - rest_mean) / np.sqrt(within / max(size.sum(), 1)) * (size > 0) * (rest > 1e-6)
    shown = medians
    by_means = bool((medians == overall)[np.abs(effects) > 0.2].any()) and not column.levels
    if by_means:
        # Mostly one value, such as zero: only the means show the difference.
        shown, overall = np.where(size > 0, mean + overall, np.nan), whole_mean + overall
    explained = float(size @ (mean - whole_mean) ** 2 / scatter)
    return ColumnProfile(
        column, medians, effects, shown, float(overall), None, explained, distribution, by_means
    )
