"""Whether a table holds groups at all, and in which columns.

The null is one population: columns with one mode each, categories independent of everything, and
numbers tied together by no more than a Gaussian copula. Four things speak against it: a column
with a valley, a pair of columns that the null does not explain, a gap that no neighbour crosses,
and neighbours that lie too close. Each test allows for the number of columns.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from peakmix.encoders.components import principal_axes
from peakmix.encoders.embedding import Layout
from peakmix.peaks.space import Space
from peakmix.tables.typed import Floats

Mask = NDArray[np.bool_]
_ALPHA = 0.003
_MOST_TESTED, _LEAST_TESTED = 256, 30
_MOST_BINS = 16
_NULL_ROWS = 20_000
_CONTINUOUS_VALUES = 15
_SHAPE_DIMENSIONS = 3


@dataclass(frozen=True)
class Structure:
    layout: Layout
    learned: bool
    """Whether columns predict each other, which is what the autoencoder learns from."""
    direct: Mask
    """Columns that count as they are."""


def find_structure(values: NDArray[np.float64], categorical: Mask) -> Structure:
    width = values.shape[1]
    nothing, everything = np.zeros(width, bool), np.ones(width, bool)
    if width > _MOST_TESTED:
        return Structure("groups", True, nothing)
    columns = [np.sort(column[~np.isnan(column)]) for column in values.T]
    distinct = np.array([np.count_nonzero(np.diff(known)) + 1 for known in columns])
    if width == 1 and (categorical[0] or distinct[0] in (2, 3)):
        return Structure("groups", False, everything)
    continuous = ~categorical & (distinct >= min(_CONTINUOUS_VALUES, max(3, len(values) // 3)))
    pairs = zip(columns, categorical, strict=True)
    valleys = np.array([not named and _has_valley(known, width) for known, named in pairs])
    bins = _binned(values, categorical)
    dependent = _dependent(bins)
    flags = categorical | (distinct <= 2)
    grouped = dependent.any() and (
        (dependent & (flags | valleys)).any()
        or _has_valley(_leading_component(values[:, dependent]), 1)
        or _beyond_copula(values[:, dependent], bins[:, dependent])
    )
    telling = valleys | (dependent & grouped)
    if not grouped or telling.sum() <= _SHAPE_DIMENSIONS:
        # Columns that say nothing one by one, or in pairs, may still do so together.
        more = _islands(values[:, continuous]) > _islands(values[:, telling & continuous])
        if more or (not telling.any() and _is_clumped(values[:, continuous])):
            telling |= continuous
    if not telling.any():  # no test has power on a handful of rows, so those are just clustered
        return Structure("groups" if len(values) < _LEAST_TESTED else "none", False, everything)
    if (telling <= continuous).all() and continuous.sum() == 2:
        telling = continuous
    plain = (telling <= continuous).all() and np.isnan(values[:, telling]).mean() < 0.01
    if plain and telling.sum() <= _SHAPE_DIMENSIONS:
        return Structure("shapes" if telling.sum() > 1 else "groups", False, telling)
    return Structure(
        "groups",
        bool(grouped),
        telling & ~dependent if grouped else telling,
    )


def _has_valley(known: NDArray[np.float64], tests: int) -> bool:
    """Whether some stretch of a sorted column holds far fewer values than one on each side."""
    inner = known[4:-4]
    steps = np.diff(inner)
    if np.count_nonzero(steps) < 1:
        return False
    # Bins are whole multiples of the column's resolution, or rounding would carve valleys.
    unit = np.median(steps[steps > 0]) if np.count_nonzero(steps) > 64 else steps[steps > 0].min()
    size = unit * np.ceil((inner[-1] - inner[0]) / unit / 48)
    counts = np.bincount(((inner - inner[0] + unit / 2) / size).astype(int))
    for width in (1, 2, 4, 8):
        windows = np.convolve(counts, np.ones(width, int))[width - 1 :]
        if len(windows) <= 2 * width:
            break
        left = np.maximum.accumulate(windows)[: -2 * width]
        right = np.maximum.accumulate(windows[::-1])[::-1][2 * width :]
        valley, rim = windows[width:-width], np.minimum(left, right)
        chance = special.bdtr(valley, valley + rim, 0.5)
        if ((chance < _ALPHA / 30 / tests) & (valley < 0.6 * rim)).any():
            return True
    return False


def _leading_component(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Sorted. Groups that overlap in every column can still lie apart along it."""
    z = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    component = (z @ principal_axes(z, 1)[:, 0]).astype(np.float64)
    # Sums of a few whole numbers fall on a lattice, whose gaps are no valleys.
    return np.sort(component + np.random.default_rng(0).normal(0, 0.15 * component.std(), len(z)))


def _binned(values: NDArray[np.float64], categorical: Mask) -> NDArray[np.intp]:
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


def _tables(bins: NDArray[np.intp], sizes: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """Every pair's contingency table, as blocks of one matrix, and the column of each bin."""
    members = np.zeros((len(bins), sizes.sum() + 1), np.float32)
    np.put_along_axis(members, np.where(bins < 0, -1, bins + np.cumsum(sizes) - sizes), 1, axis=1)
    counts = (members.T @ members)[:-1, :-1].astype(np.float64)
    return counts, np.repeat(np.eye(len(sizes)), sizes, axis=0)


def _rejected(statistic: Floats, freedom: Floats) -> Mask:
    """Which columns are in a pair whose G statistic is too large, by Bonferroni's bound."""
    chance = special.chdtrc(np.maximum(freedom, 1), np.maximum(statistic, 0))
    np.fill_diagonal(chance, 1)
    return np.asarray((chance * max(1, len(chance) * (len(chance) - 1) / 2) < _ALPHA).any(axis=1))


def _freedom(counts: Floats, owner: Floats) -> Floats:
    levels = (np.diag(counts) > 0) @ owner - 1
    return np.outer(levels, levels)


def _dependent(bins: NDArray[np.intp]) -> Mask:
    counts, owner = _tables(bins, np.maximum(bins.max(axis=0) + 1, 1))
    margins = counts @ owner
    totals = owner.T @ margins
    spread = owner.T @ special.xlogy(margins, margins)
    joint = owner.T @ special.xlogy(counts, counts) @ owner
    statistic = 2 * (joint - spread - spread.T + special.xlogy(totals, totals))
    # Thinly filled tables run above the chi-squared law; this is Williams's correction, roughly.
    freedom = _freedom(counts, owner)
    return _rejected(statistic / (1 + 2 * freedom / np.maximum(totals, 1)), freedom)


def _beyond_copula(values: NDArray[np.float64], bins: NDArray[np.intp]) -> bool:
    """Compare each pair's table with that of Gaussian draws cut into the same bins."""
    if values.shape[1] < 2:
        return False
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
    return bool(_rejected(statistic / (1 + len(bins) / _NULL_ROWS), _freedom(counts, owner)).any())


def _stretched(correlation: Floats) -> Floats:
    return np.asarray(np.arctanh(correlation.clip(-0.999999, 0.999999)))


def _correlation(counts: Floats, owner: Floats, position: Floats) -> Floats:
    """Between the columns' bin numbers, over the rows where both are known."""
    total = np.maximum(owner.T @ counts @ owner, 1)
    mean = position.T @ counts @ owner / total
    variance = (position**2).T @ counts @ owner / total - mean**2
    covariance = position.T @ counts @ position / total - mean * mean.T
    return np.asarray(covariance / np.sqrt(np.maximum(variance * variance.T, 1e-12)))


def _islands(values: NDArray[np.float64]) -> int:
    """Into how many parts the graph of nearest neighbours falls."""
    points = np.unique(values[~np.isnan(values).any(axis=1)], axis=0) if values.size else values[:0]
    if len(points) < 6:
        return 1
    scaled = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-300)
    count = int(np.clip(len(points) // 5, 2, 8 if points.shape[1] > 1 else 16))
    neighbors, _ = Space(scaled).neighbors(count)
    starts = np.arange(0, neighbors.size + 1, count)
    graph = sparse.csr_array(
        (np.ones(neighbors.size), neighbors.ravel(), starts), (len(points),) * 2
    )
    return int(connected_components(graph, directed=False)[0])


def _is_clumped(values: NDArray[np.float64]) -> bool:
    """Whether, by their ranks, a few columns' rows lie closer together than the null's do.

    This sees thin and curved shapes in tables that are too small for the pairs' tables to.
    """
    values = values[~np.isnan(values).any(axis=1)][:1000]
    rows, width = values.shape
    if not 2 <= width <= 2 * _SHAPE_DIMENSIONS or rows < _LEAST_TESTED:
        return False
    random = np.random.default_rng(0)

    def ranks(points: Floats) -> Floats:
        order = np.lexsort((random.random(points.shape), points), axis=0)
        return np.asarray((order.argsort(axis=0) + 0.5) / rows)

    def spacing(points: Floats) -> float:
        return float(np.log(KDTree(points).query(points, 11)[0][:, 1:]).mean())

    real = ranks(values)
    correlation = np.corrcoef(special.ndtri(real).T)
    draws = random.multivariate_normal(
        np.zeros(width), correlation, (20, rows), check_valid="ignore"
    )
    null = np.array([spacing(ranks(draw)) for draw in draws])
    return bool(spacing(real) < null.mean() + special.stdtrit(19, _ALPHA) * null.std(ddof=1))
