import re

import numpy as np
import pytest
from scipy import stats

from tests.support.data import fit, records
from tests.support.planted import planted

FRAME, TRUTH = planted(rows=900, numbers=3, categories=2, noise=6)
RANDOM = np.random.default_rng(9)
FRAME["defaulted"] = (RANDOM.random(900) < np.array([0.05, 0.2, 0.5])[TRUTH]).astype(int)
FRAME["region"] = np.array(["north", "south", "south"])[TRUTH]


@pytest.fixture(scope="module")
def fitted():
    return fit(FRAME, outcome="defaulted", describe=["region"])


def test_the_top_traits_and_influences_are_the_planted_columns(fitted):
    result = fitted.clusters_
    assert {each.column for each in result.influence[:5]} == {"x0", "x1", "x2", "c0", "c1"}
    assert not any(
        trait.column.startswith("noise") for each in result.clusters for trait in each.traits[:4]
    )
    assert len({each.name for each in result.clusters}) == result.k == 3


def test_centres_and_traits_are_in_the_users_units(fitted):
    for cluster in fitted.clusters_.clusters:
        members = FRAME[fitted.labels_ == cluster.id]
        assert cluster.center["x0"] == pytest.approx(members.x0.median())
        assert cluster.center["c0"] == members.c0.mode()[0]
        assert set(fitted.labels_[np.array(cluster.examples) - 1]) == {cluster.id}
        trait = next(trait for trait in cluster.traits if trait.column == "c0")
        assert trait.share == pytest.approx((members.c0 == trait.value).mean(), abs=1e-4)
        assert trait.overall_share == pytest.approx((FRAME.c0 == trait.value).mean(), abs=1e-4)


def test_outcome_and_described_columns_stay_out_of_the_fit(fitted):
    assert fit(FRAME, ignore=["defaulted", "region"]).model_.stored.percentiles == pytest.approx(
        fitted.model_.stored.percentiles
    )
    assert {each.center["region"] for each in fitted.clusters_.clusters} == {"north", "south"}
    answers = fitted.model_.assign(records(FRAME.head(50)), explain=True)
    assert not {reason["column"] for each in answers for reason in each["reasons"]} & {
        "region",
        "defaulted",
    }


def test_outcomes_come_with_counts_and_intervals(fitted):
    for cluster in fitted.clusters_.clusters:
        known, rate, mean = (
            FRAME.defaulted[fitted.labels_ == cluster.id],
            cluster.outcome.rates["1"],
            cluster.outcome.mean,
        )
        assert (rate.count, rate.value, cluster.outcome.count) == (
            known.sum(),
            known.mean(),
            len(known),
        )
        assert (rate.low, rate.high) == pytest.approx(
            stats.binomtest(known.sum(), len(known)).proportion_ci(method="wilson")
        )
        assert (mean.low, mean.high) == pytest.approx(
            stats.ttest_1samp(known, 0).confidence_interval()
        )


def test_one_absurd_value_neither_makes_a_trait_nor_hides_one():
    frame = FRAME.drop(columns=["defaulted", "region"])
    frame.loc[0, "x0"] = 1e9
    assert "x0" in [each.column for each in fit(frame).clusters_.influence[:5]]


def test_a_large_tables_overall_figures_count_each_cluster_by_its_size():
    frame, truth = planted(k=2, rows=100_000, numbers=3, categories=0, shares=[9, 1])
    found = fit(frame.assign(kind=np.array(["usual", "rare"])[truth]), describe=["kind"])
    (trait,) = (each for each in found.clusters_.clusters[1].traits if each.column == "kind")
    assert (trait.share, trait.overall_share) == pytest.approx((1, 0.1), abs=0.01)


def test_a_mean_is_the_true_one_however_long_the_tail():
    frame, truth = planted(k=2, rows=60_000, numbers=3, categories=0)
    claims = (RANDOM.random(60_000) < 0.02 + 0.25 * truth) * RANDOM.integers(100, 900, 60_000)
    claims[np.flatnonzero(truth)[:5]] = 10**8
    found = fit(frame.assign(claims=claims), describe=["claims"])
    for cluster in found.clusters_.clusters:
        (trait,) = (each for each in cluster.traits if each.column == "claims")
        mean = claims[found.labels_ == cluster.id].mean()
        assert (trait.value, trait.overall) == pytest.approx((mean, claims.mean()))
        assert "averages" in trait.text


def test_traits_show_a_difference_and_agree_with_the_names():
    extra = {
        "purity": 100 + TRUTH / 50 + RANDOM.normal(0, 0.002, 900),
        "built": 1750 + 40 * TRUTH + RANDOM.integers(9, size=900),
        "rare": np.where(RANDOM.random(900) < 0.3 * (TRUTH == 0), "yes", "no"),
    }
    clusters = fit(FRAME[["x0", "x1", "x2"]].assign(**extra)).clusters_.clusters
    for cluster in clusters:
        for trait in cluster.traits:
            said, against = re.findall(r"[-\d.,]*\d", trait.text.removeprefix(trait.column))
            assert (said != against, "," in said) == (True, False)
            if trait.share is None:
                assert (trait.value > trait.overall) == (trait.effect > 0)
                assert f"{'low' if trait.effect > 0 else 'high'} {trait.column}" not in cluster.name
    assert {"purity", "built"} <= {trait.column for each in clusters for trait in each.traits}
