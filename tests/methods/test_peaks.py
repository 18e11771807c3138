"""The tiled routines against plain float64 versions."""

from functools import reduce
from itertools import product

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from peakmix.methods.papers.hocfs import adaptive_dropout, metric_root
from peakmix.peaks.density import cutoff_at, find_peaks, kernel_density, pair_distances
from peakmix.peaks.knee import find_knee, split_errors
from peakmix.peaks.placing import place_centers
from peakmix.peaks.refine import agreement
from peakmix.peaks.silhouette import Silhouettes
from peakmix.peaks.space import Space
from tests.support.devices import DEVICES


def plain_peaks(points, density):
    distances, order = cdist(points, points), np.argsort(-density, kind="stable")
    delta, parent = np.zeros(len(points)), np.full(len(points), -1)
    for rank, at in enumerate(order[1:], 1):
        parent[at] = order[distances[at, order[:rank]].argmin()]
        delta[at] = distances[at, parent[at]]
    delta[order[0]] = delta.max()
    return delta, parent


def cloud(kind, rows, width):
    random = np.random.default_rng(rows)
    points = random.normal(size=(rows, width))
    if kind == "far apart":  # tight groups, where float32 would cancel to nothing
        points = points * 1e-3 + random.integers(3, size=(rows, 1)) * 1e3
    return points + (1e4 if kind == "far from zero" else 0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kernel", ["gaussian", "cutoff"])
@pytest.mark.parametrize(
    ("kind", "rows", "width"),
    [
        ("plain", 7, 1),
        ("plain", 513, 2),
        ("plain", 2100, 64),
        ("far from zero", 600, 8),
        ("far apart", 600, 8),
    ],
)
def test_density_delta_and_parents_are_exact(kind, rows, width, kernel, device):
    points = cloud(kind, rows, width)
    space, pairs = Space(points, device=torch.device(device)), np.sort(pdist(points))
    cutoff = pairs[int(0.04 * len(pairs)) :][:2].mean()
    ratio = cdist(points, points) / cutoff
    expected = (np.exp(-(ratio**2)) if kernel == "gaussian" else ratio < 1).sum(axis=1) - 1
    density = kernel_density(space, cutoff, kernel)
    if kernel == "gaussian":
        assert density == pytest.approx(expected, rel=2e-3, abs=1e-9)
    else:  # a pair that lies on the cutoff to within rounding may fall either way
        assert np.abs(density - expected).sum() <= (np.abs(ratio - 1) < 1e-4).sum()
    peaks, (delta, parent) = find_peaks(space, density), plain_peaks(points, density)
    assert peaks.parent.tolist() == parent.tolist()
    assert peaks.delta == pytest.approx(delta)


def test_the_cutoff_is_the_distance_at_the_ratio():
    points = cloud("plain", 300, 4)
    assert cutoff_at(pair_distances(Space(points)), 0.04) == pytest.approx(
        np.sort(pdist(points))[1794]
    )


def test_duplicates_neither_zero_the_cutoff_nor_become_peaks():
    space = Space(np.repeat(cloud("plain", 3, 5), 400, axis=0))
    cutoff = cutoff_at(pair_distances(space), 0.04)
    peaks = find_peaks(space, kernel_density(space, cutoff))
    assert cutoff > 0.1
    assert sorted(peaks.ranked() // 400) == [0, 1, 2]


def test_the_knee_is_where_two_fitted_lines_meet():
    gamma = np.r_[np.linspace(1, 0.5, 6), np.linspace(0.05, 0, 994)]
    x = np.arange(30)
    lines = [
        np.polyval(np.polyfit(x[part], gamma[part], 1), x[part]) - gamma[part]
        for part in (x[:9], x[9:])
    ]
    assert split_errors(gamma[:30])[9] == pytest.approx(
        sum(len(e) * e.std() for e in lines) / 30, abs=1e-7
    )
    assert [(each.points, each.knee) for each in find_knee(gamma, 1000)] == [(64, 6), (20, 6)]


def test_silhouette_and_agreement_match_scikit_learn():
    points = cloud("plain", 200, 3)
    a, b = (points[:, 0] > 0) + (points[:, 1] > 1) * 1, (points[:, 0] > 0.3) * 1
    assert Silhouettes(Space(points), a)(a)[0] == pytest.approx(
        silhouette_score(points, a), abs=1e-3
    )
    assert agreement(a, b) == pytest.approx(adjusted_rand_score(a, b))


@pytest.mark.parametrize("widths", [(4, 3), (3, 4, 2)])
@pytest.mark.parametrize("sigma", [0.7, 2.0])
def test_the_factored_distance_is_the_tensor_distance(widths, sigma):
    features = [np.random.default_rng(at).random((6, width)) for at, width in enumerate(widths)]
    tensors = np.array(
        [reduce(np.multiply.outer, row).ravel() for row in zip(*features, strict=True)]
    )
    places = np.array(list(product(*map(range, widths))))
    metric = np.exp(-cdist(places, places, "sqeuclidean") / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    explicit = [[(x - y) @ metric @ (x - y) for y in tensors] for x in tensors]
    points = np.hstack([part @ metric_root(part.shape[1], sigma, len(widths)) for part in features])
    factored = Space(points, np.cumsum(widths)[:-1].tolist()).precise().tile(slice(None))
    assert factored.numpy() == pytest.approx(np.array(explicit), abs=1e-10)


@pytest.mark.parametrize("layers", range(1, 10))
def test_adaptive_dropout_has_the_three_properties(layers):
    shares = np.array(adaptive_dropout(layers))
    assert (np.diff(shares) < 0).all()
    assert shares[(layers - 1) // 2] == 0.5
    assert ((shares > 0) & (shares < 1)).all()


def test_equal_points_with_other_labels_get_one_centre():
    points = np.repeat(np.eye(3, dtype=np.float32), 30, axis=0)
    labels = np.repeat([0, 1, 2, 3], [30, 10, 20, 30])
    centers = place_centers(points, labels, labels)
    assert centers.k == len(centers.points) == 3
    assert centers.nearest(points).cluster.tolist() == np.repeat([0, 1, 2], 30).tolist()
