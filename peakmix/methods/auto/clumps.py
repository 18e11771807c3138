"""Signs of groups that no single column or pair shows: gaps and clumps among neighbours."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from peakmix.encoders.components import principal_axes
from peakmix.methods.auto.marginals import ALPHA, lenient_alpha
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Values

LEAST_TESTED = 30
"""No test has power on fewer rows."""
_CLUMP_DIMENSIONS = 6  # beyond these, neighbours lie as far apart as any two rows
_UNEVEN_ROWS, _UNEVEN_COLUMNS, _DRAWS = 1000, 50, 20  # a tenth of a second at the most


def leading_component(values: Values) -> Values:
    """Sorted. Groups that overlap in every column can still lie apart along it."""
    z = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0))
    component = (z @ principal_axes(z, 1)[:, 0]).astype(np.float64)
    # Sums of a few whole numbers fall on a lattice, whose gaps are no valleys.
    return np.sort(component + np.random.default_rng(0).normal(0, 0.15 * component.std(), len(z)))


def is_flat(values: Values) -> bool:
    """Whether the leading component is flatter than a bell, as two overlapping ones are."""
    if values.shape[1] < 2 or len(values) < LEAST_TESTED:
        return False
    from scipy.stats import kurtosistest  # slow to import, and most tables never get here

    return bool(kurtosistest(leading_component(values), alternative="less").pvalue < ALPHA)


def islands(values: Values) -> int:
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


def is_uneven(values: Values) -> bool:
    """Whether, by their ranks, the rows lie otherwise than draws from a Gaussian copula do.

    This sees thin, curved and lopsided shapes in tables too small for the pairs' tables to.
    """
    values = values[~np.isnan(values).any(axis=1)]
    values = values[:: max(1, -(-len(values) // _UNEVEN_ROWS)), :_UNEVEN_COLUMNS]
    rows, width = values.shape
    if width < 2 or rows < max(LEAST_TESTED, 2 * width):
        return False
    random = np.random.default_rng(0)

    def ranks(points: Floats) -> Floats:
        order = np.lexsort((random.random(points.shape), points), axis=0)
        return np.asarray((order.argsort(axis=0) + 0.5) / rows)

    def draw(correlation: Floats, count: int) -> Iterator[Floats]:
        variance, axes = np.linalg.eigh(correlation)
        root = (axes * np.sqrt(variance.clip(1e-8))).T
        return (ranks(random.standard_normal((rows, width)) @ root) for _ in range(count))

    def correlation(ranked: Floats) -> Floats:
        return np.asarray(np.corrcoef(special.ndtri(ranked).T))

    # Ranking thickens a thin direction with noise that is far from Gaussian. The null is made
    # thinner by as much, so that it has the same share of that noise once it is ranked.
    seen = correlation(real := ranks(values))
    variance, axes = np.linalg.eigh(seen)
    again = np.mean([np.linalg.eigvalsh(correlation(each)) for each in draw(seen, 4)], axis=0)
    thinner = axes * (variance - (again - variance).clip(0)) @ axes.T
    null = np.array([_signs(each) for each in draw(thinner, _DRAWS)])
    deviations = -special.stdtrit(_DRAWS - 1, lenient_alpha(rows) / 2)
    bound = null.mean(axis=0) + deviations * null.std(axis=0, ddof=1)
    return bool((_signs(real) > bound + 1e-9).any())


def _signs(ranks: Floats) -> Floats:
    """How close neighbours lie, and Mardia's (1970) skewness and kurtosis of the normal scores."""
    scores = special.ndtri(ranks)
    white = scores @ principal_axes(scores, ranks.shape[1])
    white /= white.std(axis=0)
    few = white[:, :_CLUMP_DIMENSIONS]
    skewness = ((few[:, :, None] * few[:, None]).reshape(len(few), -1).T @ few) ** 2
    closeness = 0.0
    if ranks.shape[1] <= _CLUMP_DIMENSIONS:
        closeness = -np.log(KDTree(ranks).query(ranks, 11)[0][:, 1:]).mean()
    return np.array([closeness, np.cbrt(skewness.sum()), np.log(((white**2).sum(1) ** 2).mean())])
