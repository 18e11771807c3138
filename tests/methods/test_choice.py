"""Which grouping is published, which others are offered, and how firmly."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import scale

from peakmix import PeakmixError
from tests.support.data import codes, explained, fit
from tests.support.planted import blobs, planted, purchases, structureless, two_groupings


def test_independent_groupings_are_views_and_not_their_product():
    frame, by_spending, by_habits = two_groupings()
    first, second, crossed = (fit(frame, view=view) for view in range(3))
    assert [(view.id, view.k) for view in first.clusters_.views] == [(0, 3), (1, 2), (2, 6)]
    assert [view.id for view in second.clusters_.views] == [1, 0, 2]
    drivers = [{name[:5] for name in view.columns} for view in first.clusters_.views[:2]]
    assert drivers == [{"spend"}, {"habit"}]
    assert ari(by_spending, first.labels_) >= 0.99
    assert ari(by_habits, second.labels_) >= 0.99
    assert ari(by_spending * 2 + by_habits, crossed.labels_) >= 0.99
    assert fit(frame, k=6).labels_.tolist() == crossed.labels_.tolist()


def test_views_differ_and_each_has_the_k_that_it_promised():
    frame = load_iris(as_frame=True).data
    views = fit(frame).clusters_.views
    found = [fit(frame, view=view.id) for view in views]
    assert len(views) > 1
    assert [each.n_clusters_ for each in found] == [view.k for view in views]
    assert max(ari(a.labels_, b.labels_) for a, b in combinations(found, 2)) < 0.8


def test_a_view_that_the_table_lacks_is_refused():
    with pytest.raises(PeakmixError, match=r"no view 2.*: 0\."):
        fit(structureless("blob"), view=2)


def test_groups_along_a_thin_direction_are_found_behind_a_common_size():
    random = np.random.default_rng(4)
    truth, size = random.choice(2, 500), random.normal(0, 6, (500, 1))
    points = size + np.outer(truth, [2, -2, 2, -2, 0]) + random.normal(0, 0.5, (500, 5))
    assert ari(truth, KMeans(2, n_init=10).fit_predict(scale(points))) < 0.1
    assert ari(truth, fit(pd.DataFrame(points.round(2)).add_prefix("x")).labels_) >= 0.95


def test_many_plain_groups_are_all_found():
    frame, truth = planted(k=25, rows=2000, seed=3)
    assert ari(truth, fit(frame).labels_) >= 0.97


def test_the_cells_of_a_few_related_categories_are_not_dozens_of_clusters():
    random = np.random.default_rng(2)
    keen = random.normal(size=(2000, 1))
    answers = (keen + random.normal(0, 1.5, (2000, 6)) > 0).astype(int)
    frame = pd.DataFrame(np.array(["no", "yes"])[answers]).add_prefix("question ")
    assert fit(frame).n_clusters_ <= 12


@pytest.mark.parametrize(
    "frame",
    [
        load_wine(as_frame=True).data,
        load_digits(as_frame=True).data[:600],
        purchases(),
        blobs(4, width=2)[0],
    ],
    ids=["wine", "digits", "continuum", "shapes"],
)
def test_asking_for_the_k_that_was_found_changes_no_label(frame):
    found = fit(frame)
    assert fit(frame, k=found.n_clusters_).labels_.tolist() == found.labels_.tolist()


@pytest.mark.parametrize("k", [3, 6])
def test_a_continuum_is_called_one_and_cut_as_compactly_as_by_k_means(k):
    frame = purchases()
    found, logs = fit(frame, k=k), scale(np.log1p(frame))
    assert ("continuum" in codes(found.warnings_), found.clusters_.quality.verdict) == (
        True,
        "weak",
    )
    peer = KMeans(k, n_init=10, random_state=0).fit_predict(logs)
    assert explained(logs, found.labels_) >= explained(logs, peer) - 0.005


def test_real_groups_of_skewed_amounts_are_no_continuum():
    frame, truth = blobs(3, 2000, 4)
    found = fit((np.exp(frame / 4) * 50).round(2))
    assert (codes(found.warnings_), ari(truth, found.labels_) >= 0.95) == ([], True)


def test_a_forced_split_of_plain_groups_is_not_clear():
    quality = fit(blobs(width=6)[0], k=5).clusters_.quality
    assert (quality.verdict, quality.stability < 0.9) == ("weak", True)
