"""What is done the quick way, against the plain way or a library's."""

from functools import partial
from itertools import chain, pairwise

import numpy as np
import pytest
import torch
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from peakmix.encoders.components import principal_axes
from peakmix.encoders.descent import DESCENTS
from peakmix.encoders.passes import Code, Pass
from peakmix.methods.auto.marginals import ranks_of
from peakmix.peaks import mixtures
from peakmix.peaks.density import find_peaks
from peakmix.peaks.refine import agreement
from peakmix.peaks.space import Space
from peakmix.peaks.tree import _merge, grow_tree

RANDOM = np.random.default_rng(0)
POINTS = (RANDOM.normal(size=(600, 6)) + 2 * RANDOM.normal(size=(4, 6)).repeat(150, 0)).astype("f")


@pytest.mark.parametrize("activation", ["relu", "sigmoid"])
@pytest.mark.parametrize("variational", [False, True])
def test_gradients_are_those_of_autograd(activation, variational):
    draw = partial(torch.randn, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    layers = [(draw(2, a, b), draw(2, 1, b)) for a, b in pairwise([5, 4, 3, 5])]
    x, slope, dropout = draw(2, 7, 5), draw(2, 7, 5), {0: (draw(2, 7, 4) > 0) * 2.0}
    code = Code(1, (draw(2, 4, 3) / 4, draw(2, 1, 3)), draw(2, 7, 3), 0.3) if variational else None
    found = Pass(x, layers, activation, dropout, code).gradients(slope.clone())

    weights = [each.requires_grad_() for each in chain(*layers, code.spread if code else ())]
    activate, loss = getattr(torch, activation), 0
    below = activate(x @ weights[0] + weights[1]) * dropout[0]
    middle = below @ weights[2] + weights[3]
    if code:
        log_variance = below @ weights[6] + weights[7]
        loss = 0.3 * (middle**2 + log_variance.exp() - log_variance - 1).sum() / 2
        middle = middle + (log_variance / 2).exp() * code.noise
    output = activate(middle) @ weights[4] + weights[5]
    loss += (slope * (output if activation == "relu" else activate(output))).sum()
    torch.testing.assert_close(found, list(torch.autograd.grad(loss, weights)))


@pytest.mark.parametrize(
    ("name", "optimizer"), [("adamw", torch.optim.AdamW), ("adagrad", torch.optim.Adagrad)]
)
def test_steps_are_those_of_the_optimizers(name, optimizer):
    ours, theirs = torch.arange(4.0), torch.arange(4.0)
    descend = DESCENTS[name]([ours], 0.1, 1e-8, 0.01)
    plain = optimizer([theirs], lr=0.1, eps=1e-8, weight_decay=0.01)
    for _ in range(5):
        descend([ours.cos()], 0.3)  # where the cycle is at its top
        theirs.grad = theirs.cos()
        plain.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(
    "polish",
    [
        partial(mixtures.by_means, POINTS),
        partial(mixtures.by_shared_shape, POINTS),
        partial(mixtures.by_own_shapes, POINTS),
        partial(mixtures.by_latent_classes, np.hstack([POINTS, POINTS**2, POINTS > 0]), 6),
    ],
)
def test_partitions_are_polished_together_as_each_is_alone(polish):
    starts = [np.arange(600) * k // 600 for k in (2, 3, 7)]
    together, alone = polish(starts), [polish([each])[0] for each in starts]
    assert min(map(agreement, together, alone)) > 0.99
    assert max(map(agreement, together, starts)) < 1
    assert polish([]) == []


def test_means_move_as_in_scikit_learn():
    start = np.arange(600) // 120
    means = [POINTS[start == at].mean(axis=0) for at in range(5)]
    theirs = KMeans(5, init=means, n_init=1, max_iter=11, tol=0).fit_predict(POINTS)
    assert mixtures.by_means(POINTS, [start])[0].tolist() == theirs.tolist()


def test_neighbours_lead_to_the_parents_that_a_search_finds():
    peaks = grow_tree(Space(POINTS), 40, by_links=False).peaks
    assert peaks.parent.tolist() == find_peaks(Space(POINTS), peaks.density).parent.tolist()


def test_basins_with_no_links_merge_as_by_ward():
    points = POINTS[::15].astype(float)
    groups, _ = _merge(np.eye(40), np.ones(40, int), points.copy(), by_links=False)
    theirs = cut_tree(ward(points))
    assert [agreement(groups[40 - at], theirs[:, at]) for at in range(1, 39)] == [1] * 38


def test_ranks_and_leading_axes_are_those_of_the_libraries():
    column = np.array([3, 1, np.nan, 3, 7, 3, 1])
    np.testing.assert_array_equal(ranks_of(column), rankdata(column, nan_policy="omit"))
    wide = np.random.default_rng(0).normal(size=(300, 200)) * 0.9 ** np.arange(200)
    wide -= wide.mean(axis=0)
    theirs = PCA(8, svd_solver="full").fit(wide).components_
    np.testing.assert_allclose(principal_axes(wide, 8).T, theirs, atol=1e-3)


@pytest.mark.parametrize("copies", [1, 3, 700])
def test_neighbours_are_the_nearest(copies):
    points = np.random.default_rng(0).normal(size=(2100 // copies, 5)).repeat(copies, axis=0)
    index, distances = Space(points).neighbors(6)
    apart = cdist(points, points) + np.diag(np.full(len(points), np.inf))
    np.testing.assert_allclose(distances, np.sort(apart)[:, :6], atol=1e-3)
    np.testing.assert_allclose(distances, np.take_along_axis(apart, index, 1), atol=1e-3)
