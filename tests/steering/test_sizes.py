"""A range of k, a smallest share, chosen columns and weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from tests.support.data import QUICK, codes, fit
from tests.support.planted import blobs, planted, purchases, two_groupings, with_remote

TABLES = {
    "uneven": planted(4, shares=[60, 30, 8, 2])[0],
    "continuum": purchases(1200),
    "remote": with_remote(1500, 30, size=20)[0],
}


def shares(found):
    return np.bincount(found.labels_) / len(found.labels_)


@pytest.mark.parametrize(("k", "expected"), [([2, 7], 4), ([5, 7], 5), ([2, 3], 3)])
def test_a_range_holds_the_true_k_or_the_nearest(k, expected):
    frame, truth = planted(4)
    found = fit(frame, k=k, params=QUICK)
    assert found.n_clusters_ == expected
    assert expected != 4 or ari(truth, found.labels_) > 0.98


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("k", "least"), [(None, 0.05), ([4, 7], 0.05), (6, 0.14)])
def test_no_cluster_is_under_the_smallest_share(table, k, least):
    found = fit(TABLES[table], k=k, min_share=least, params=QUICK)
    low, high = np.broadcast_to(k or [2, 20], 2)
    assert low <= found.n_clusters_ <= high
    assert shares(found).min() >= least
    assert (found.predict(TABLES[table]) == found.labels_).all()


def test_a_small_cluster_joins_another_whole_and_the_rest_stay():
    frame, truth = planted(4, shares=[60, 30, 8, 2])
    labels = fit(frame, min_share=0.05, params=QUICK).labels_
    assert ari(truth[truth < 3], labels[truth < 3]) > 0.99
    assert len(set(labels[truth == 3])) == 1


@pytest.mark.parametrize("method", ["dpc-sdae", "hocfs"])
def test_the_papers_methods_obey_too(method):
    settings = {"epochs": 2, "fine_tune_epochs": 2}
    found = fit(TABLES["uneven"], method=method, k=[4, 5], min_share=0.1, params=settings)
    assert (found.n_clusters_ in (4, 5), shares(found).min() >= 0.1) == (True, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"k": [7, 4]}, "lowest first"),
        ({"k": [4, 7], "min_share": 0.3}, "Lower `k` to 3"),
        ({"guide": True}, "needs an `outcome`"),
        ({"guide": True, "outcome": "c0", "method": "hocfs"}, "`auto` only"),
        ({"use": ["x0"], "ignore": ["x0"]}, "Take it out of one"),
        ({"use": ["x0"], "row_weight": "x0"}, "Take it out of one"),
        ({"use": ["x00"]}, "x0"),
        ({"row_weight": "c0"}, "c0"),
        ({"group_by": {"date": "c0"}}, "key"),
    ],
)
def test_a_bad_combination_says_what_to_change(options, words):
    with pytest.raises(PeakmixError, match=words):
        fit(TABLES["uneven"], **options)


def test_a_share_that_no_cut_can_give_is_refused():
    frame = pd.DataFrame({"plan": ["basic"] * 95 + ["pro"] * 5, "paid": [0] * 95 + [9] * 5})
    with pytest.raises(PeakmixError, match="Lower `k` or `min_share`"):
        fit(frame, k=2, min_share=0.2)


def test_other_columns_divide_kinds_of_row_that_are_too_uneven():
    kind = np.repeat([0, 1, 2], [300, 280, 20])
    frame = pd.DataFrame(
        {"plan": np.array(["a", "b", "c"])[kind], "paid": np.array([0, 9, 30])[kind]}
    )
    frame["age"] = np.random.default_rng(0).normal(40, 9, 600).round(1)
    assert shares(fit(frame, k=3, min_share=0.1, params=QUICK)).min() >= 0.1


def test_groups_that_are_all_too_small_are_not_called_one_population():
    found = fit(planted(2, shares=[9, 1])[0], min_share=0.48, params=QUICK)
    assert (found.n_clusters_, codes(found.warnings_)) == (1, ["min_share_unmet"])


def test_only_the_columns_in_use_are_fitted_and_the_rest_are_profiled():
    frame, _, by_habits = two_groupings()
    habits = [name for name in frame if name.startswith("habit")]
    found = fit(frame.assign(name=[f"C{n}" for n in range(len(frame))]), use=habits)
    assert ari(by_habits, found.labels_) > 0.98
    assert set(found.clusters_.clusters[0].center) == set(frame)
    assert {each.column for each in found.clusters_.influence} == set(habits)
    assert (found.predict(frame[habits]) == found.labels_).all()


def test_weights_count_in_shares_profiles_and_rates_but_not_in_sizes():
    frame, truth = blobs(2, 600)
    random = np.random.default_rng(0)
    heavy = random.random(600) < 0.3
    frame["bought"] = np.where(heavy, "yes", "no")
    frame["age"] = np.where(heavy, 60, 20) + random.integers(5, size=600)
    frame["w"] = np.where(heavy, 6, 1) * np.where(truth, 3, 1)
    found = fit(frame, row_weight="w", outcome="bought", describe=["age"], params=QUICK)
    assert ari(truth, found.labels_) == 1
    assert "w" not in found.model_.stored.feature_names
    for cluster in found.clusters_.clusters:
        own = frame[found.labels_ == cluster.id]
        rate = cluster.outcome.rates["yes"]
        assert (cluster.size, cluster.center["age"] >= 60) == (len(own), True)
        assert cluster.share == pytest.approx(own.w.sum() / frame.w.sum())
        assert rate.value == pytest.approx(np.average(own.bought == "yes", weights=own.w))
        assert rate.high - rate.low > 3.92 * (rate.value * (1 - rate.value) / len(own)) ** 0.5


def test_weights_shape_the_fit_as_repeated_rows_would():
    frame = purchases(2000)
    weights = np.where(frame.orders > 4, 12, 1)
    repeated = fit(frame.loc[frame.index.repeat(weights)], k=3).predict(frame)
    weighted, plain = fit(frame.assign(w=weights), row_weight="w", k=3), fit(frame, k=3)
    assert ari(repeated, weighted.labels_) > ari(repeated, plain.labels_) + 0.2


def test_equal_weights_change_nothing_and_zero_keeps_a_row_out():
    frame, truth = planted(3)
    plain = fit(frame, params=QUICK).labels_
    assert (fit(frame.assign(w=2.5), row_weight="w", params=QUICK).labels_ == plain).all()
    found = fit(frame.assign(w=(truth > 0) * 1), row_weight="w", params=QUICK)
    assert (found.n_clusters_, len(found.labels_)) == (2, len(frame))


@pytest.mark.parametrize("bad", [-1, -999, np.nan, "n/a"])
def test_a_weight_that_cannot_be_used_is_refused_by_its_row(bad):
    frame = planted(3)[0].assign(w=pd.Series([1.5] * 600, dtype=object))
    frame.loc[6, "w"] = bad
    with pytest.raises(PeakmixError, match="row 7"):
        fit(frame, row_weight="w")
