"""How columns depend on each other, read from the contingency table of each pair."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from peakmix.methods.auto.marginals import ALPHA
from peakmix.runtime.arrays import Floats, Indexes, Mask, Values

_MOST_BINS = 16  # of a category; rarer levels share the last
_NULL_ROWS = 20_000  # five times the sample, so that the null's own noise counts for little


def binned(values: Values, categorical: Mask) -> Indexes:
    """Categories by code, numbers by quantile; -1 for a missing number."""
    count = int(np.clip(np.sqrt(len(values) / 12), 2, 6))
    bins = np.full(values.shape, -1)
    for at, column in enumerate(values.T):
        known = ~np.isnan(column)
        if categorical[at]:
            bins[:, at] = np.minimum(np.fmax(column, -1) + 1, _MOST_BINS - 1)
        elif known.any():
            _, index, ties = np.unique(column[known], return_inverse=True, return_counts=True)
            middle = (np.cumsum(ties) - ties / 2) / known.sum()
            bins[known, at] = index if len(ties) <= count else (middle * count).astype(int)[index]
    return bins


def indicators(bins: Indexes, sizes: Indexes) -> NDArray[np.float32]:
    """One slot for each bin of each column, side by side."""
    members = np.zeros((len(bins), sizes.sum() + 1), np.float32)
    np.put_along_axis(members, np.where(bins < 0, -1, bins + np.cumsum(sizes) - sizes), 1, axis=1)
    return members[:, :-1]


def _tables(bins: Indexes, sizes: Indexes) -> tuple[Floats, Floats]:
    """Every pair's contingency table, as blocks of one matrix, and the column of each bin."""
    members = indicators(bins, sizes)
    return (members.T @ members).astype(np.float64), np.repeat(np.eye(len(sizes)), sizes, axis=0)


def _chance(statistic: Floats, freedom: Floats) -> Floats:
    """Of a G statistic so large, under the null."""
    return np.asarray(special.chdtrc(np.maximum(freedom, 1), np.maximum(statistic, 0)))


def significant(chance: Floats, tested: Mask) -> Mask:
    """The tested pairs whose chance is too small for so many tests, by Bonferroni's bound."""
    return np.asarray(tested & (chance * max(1, tested.sum() / 2) < ALPHA))


def _freedom(counts: Floats, owner: Floats) -> Floats:
    levels = (np.diag(counts) > 0) @ owner - 1
    return np.outer(levels, levels)


def chance_of_independence(bins: Indexes) -> tuple[Floats, Floats]:
    """For each pair of columns, the G test's chance, and the information that they share."""
    counts, owner = _tables(bins, np.maximum(bins.max(axis=0) + 1, 1))
    margins = counts @ owner
    totals = owner.T @ margins
    spread = owner.T @ special.xlogy(margins, margins)
    joint = owner.T @ special.xlogy(counts, counts) @ owner
    statistic = 2 * (joint - spread - spread.T + special.xlogy(totals, totals))
    freedom, totals = _freedom(counts, owner), np.maximum(totals, 1)
    # Thinly filled tables run above the chi-squared law; this is Williams's correction, roughly.
    return _chance(statistic / (1 + 2 * freedom / totals), freedom), statistic / (2 * totals)


def chance_against(flag: Mask, bins: Indexes) -> Floats:
    """For each column, the chance of its table with one flag, were the two independent."""
    sizes = np.maximum(bins.max(axis=0, initial=0) + 1, 1)
    counts = np.array([flag, ~flag], np.float32) @ indicators(bins, sizes)
    owner = np.repeat(np.eye(len(sizes)), sizes, axis=0)
    sides, levels = counts @ owner, counts.sum(axis=0)
    expected = (sides / np.maximum(sides.sum(axis=0), 1)) @ owner.T * levels
    statistic = 2 * special.kl_div(counts, expected + 1e-12).sum(axis=0) @ owner
    return _chance(statistic, (levels > 0) @ owner - 1)


def beyond_copula(bins: Indexes, tested: Mask) -> bool:
    """Compare each pair's table with that of Gaussian draws cut into the same bins."""
    random, sizes = np.random.default_rng(0), bins.max(axis=0) + 1
    noise = random.standard_normal((_NULL_ROWS, len(sizes)))
    shares = [
        np.bincount(column[column >= 0], minlength=2) / (column >= 0).sum() for column in bins.T
    ]
    edges = [special.ndtri(np.cumsum(share)[:-1].clip(0, 1)) for share in shares]
    counts, owner = _tables(bins, sizes)
    position = owner * np.concatenate([np.arange(size) for size in sizes])[:, None]
    wanted = latent = _correlation(counts, owner, position)
    for _ in range(6):  # binning weakens a correlation, so the latent one is raised to match
        variance, axes = np.linalg.eigh(latent)
        draws = noise @ (axes * np.sqrt(variance.clip(1e-6)) @ axes.T)
        draws /= draws.std(axis=0)
        drawn = [np.searchsorted(cuts, column) for cuts, column in zip(edges, draws.T, strict=True)]
        expected = _tables(np.minimum(np.array(drawn).T, sizes - 1), sizes)[0]
        found = _correlation(expected, owner, position)
        latent = np.tanh(_stretched(latent) + _stretched(wanted) - _stretched(found))
        np.fill_diagonal(latent, 1)
    scale = owner @ (owner.T @ counts @ owner) @ owner.T / _NULL_ROWS
    expected = (expected + 1) * scale + 0.1
    statistic = 2 * owner.T @ special.kl_div(counts, expected) @ owner
    chance = _chance(statistic / (1 + len(bins) / _NULL_ROWS), _freedom(counts, owner))
    return bool(significant(chance, tested).any())


def _stretched(correlation: Floats) -> Floats:
    return np.asarray(np.arctanh(correlation.clip(-0.999999, 0.999999)))


def _correlation(counts: Floats, owner: Floats, position: Floats) -> Floats:
    """Between the columns' bin numbers, over the rows where both are known."""
    total = np.maximum(owner.T @ counts @ owner, 1)
    mean = position.T @ counts @ owner / total
    variance = (position**2).T @ counts @ owner / total - mean**2
    covariance = position.T @ counts @ position / total - mean * mean.T
    return np.asarray(covariance / np.sqrt(np.maximum(variance * variance.T, 1e-12)))
