"""Things that split rows neatly and are not groups; and small groups that are."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import peakmix
from tests.support.data import clusters_of, fit, records
from tests.support.planted import blobs, distractions, planted, structureless, with_remote

KINDS = list(distractions(np.zeros(50, int)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_distraction_leaves_the_groups_whole(kind):
    seed = KINDS.index(kind)
    frame, truth = planted(seed=seed) if seed % 3 == 0 else blobs(width=2 + seed % 3, seed=seed)
    found = fit(frame.assign(**distractions(truth, seed)[kind]))
    assert (found.n_clusters_, ari(truth, found.labels_) >= 0.95) == (3, True)


@pytest.mark.parametrize("kind", ["a code and its name", "zero in half the rows"])
def test_a_distraction_makes_no_groups_of_one_population(kind):
    frame = structureless("blob").assign(**distractions(np.zeros(600, int))[kind])
    assert fit(frame).n_clusters_ == 1


@pytest.mark.parametrize(("width", "step"), [(1, 1), (2, 1), (2, 5), (3, 0.5)])
def test_rounded_numbers_are_not_a_cluster_for_each_value(width, step):
    frame, truth = blobs(2, 900, width, seed=width)
    found = fit(frame.round() * step + 40)
    assert (found.n_clusters_, ari(truth, found.labels_) >= 0.98) == (2, True)


@pytest.mark.parametrize("k", [2, 3, 4])
def test_a_wide_mode_of_one_column_stays_whole_beside_narrow_ones(k):
    random = np.random.default_rng(k)
    truth = random.choice(k, 900, p=random.dirichlet([8] * k))
    counts = random.poisson(np.array([4, 30, 80, 160])[truth])
    found = fit(pd.DataFrame({"visits": counts, "age": random.integers(18, 80, 900)}))
    assert (found.n_clusters_, ari(truth, found.labels_) >= 0.98) == (k, True)
    assert len(found.clusters_.views) == 1


@pytest.mark.parametrize("apart", [12, 600])
def test_a_small_remote_group_gets_a_cluster_and_one_extreme_value_none(apart, tmp_path):
    frame, truth = with_remote(120_000, apart)
    frame.loc[500, "x0"] = -1e9
    found = fit(frame)
    assert (found.n_clusters_, ari(truth, found.labels_) >= 0.99) == (4, True)
    assert np.flatnonzero(found.labels_ == 3).tolist() == list(range(150))
    found.model_.save(tmp_path / "model")
    some = [*records(frame.iloc[145:155]), {"x1": frame.x1[200]}]
    again = clusters_of(peakmix.load(tmp_path / "model").assign(some))
    assert again[:10].tolist() == found.labels_[145:155].tolist()
    assert again[10] != 3


def test_one_population_and_a_remote_group_are_two_clear_groups():
    frame = structureless("blob", rows=20_000)
    frame.iloc[:30, :2] += 15
    found = fit(frame)
    assert np.flatnonzero(found.labels_).tolist() == list(range(30))
    assert (found.clusters_.quality.verdict, found.warnings_) == ("clear", [])


def test_a_remote_group_counts_in_k_once_there_is_room_for_it():
    frame, truth = with_remote(6000, 40, size=20)
    assert ari(truth, fit(frame, k=4).labels_) >= 0.99
    assert np.bincount(fit(frame, k=5).labels_)[-1] == 20
    assert np.bincount(fit(frame, k=3).labels_).min() > 1000


@pytest.mark.parametrize("tail", ["a code", "a long tail"])
def test_far_values_in_one_column_are_no_remote_group(tail):
    frame, truth = blobs(3, 30_000, 4)
    extra = np.random.default_rng(1).lognormal(0, 1.5, len(frame)).round(2)
    if tail == "a code":
        extra = np.where(np.arange(len(frame)) < 100, 9999, extra.clip(max=5))
    found = fit(pd.concat([frame, pd.Series(extra, name="extra")], axis=1))
    assert (found.n_clusters_, ari(truth, found.labels_) >= 0.99) == (3, True)
