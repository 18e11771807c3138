"""Clusters that differ in an outcome, and how sure an assignment is."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from peakmix import PeakmixError
from tests.support.data import QUICK, codes, fit
from tests.support.planted import blobs, planted, purchases, structureless

GUIDED = {"outcome": "lost", "guide": True, "k": 6, "min_share": 0.05, "params": QUICK}


def applicants(rows=3000):
    """Three plain groups that say nothing of the risk, which lies at both ends of `debt`."""
    frame, random = planted(3, rows, noise=4)[0], np.random.default_rng(5)
    frame["debt"], frame["late"] = random.normal(size=rows).round(2), random.poisson(1, rows)
    risk = 1.5 * frame.debt.abs() + frame.late - 3
    return frame.assign(lost=random.random(rows) < 1 / (1 + np.exp(-risk))), risk


def test_guided_clusters_rank_new_rows_nearly_as_the_true_risk_does():
    frame, risk = applicants()
    found, later = fit(frame[:1500], **GUIDED), frame[1500:]
    clusters = found.clusters_.clusters
    rates = np.array([each.outcome.rates["True"].value for each in clusters])
    auc = roc_auc_score(later.lost, rates[found.predict(later.drop(columns="lost"))])
    assert auc > roc_auc_score(later.lost, risk[1500:]) - 0.03
    assert found.clusters_.guide.auc == pytest.approx(auc, abs=0.04)
    assert found.clusters_.influence[0].column == "late"
    assert clusters[rates.argmax()].traits[0].column in ("debt", "late")
    assert min(each.share for each in clusters) >= 0.05


@pytest.mark.parametrize(("width", "copies"), [(2, 1), (150, 1), (40, 3)])
def test_a_random_outcome_shows_no_lift_in_a_fit_or_in_its_refit(width, copies):
    frame = structureless("blob", 500, width)
    frame["lost"] = np.random.default_rng(2).random(500) < 0.4
    frame = pd.concat([frame] * copies)
    first = fit(frame, **GUIDED)
    for found in (first, fit(frame, start_from=first.model_)):
        rates = [each.outcome.rates["True"].value for each in found.clusters_.clusters]
        assert found.clusters_.guide.auc < 0.57  # chance alone has a deviation of 0.033
        assert np.std(np.array(rates)[found.labels_]) < 0.08
        assert "no_lift" in codes(found.warnings_)


def test_copies_of_rows_do_not_narrow_the_interval_of_the_lift():
    frame = applicants(400)[0]
    once, thrice = (fit(pd.concat([frame] * n), **GUIDED).clusters_.guide for n in (1, 3))
    assert thrice.high - thrice.low == pytest.approx(once.high - once.low, rel=0.15)


@pytest.mark.parametrize("kind", ["amount", "classes", "partly blank"])
def test_other_kinds_of_outcome(kind):
    frame, risk = applicants(1000)
    frame["lost"] = {
        "amount": np.exp(risk).round(2),
        "classes": pd.qcut(risk, 3, labels=["calm", "wary", "grim"]),
        "partly blank": frame.lost.astype(object).mask(frame.index % 3 == 0),
    }[kind]
    found = fit(frame, **GUIDED | {"k": None})
    lift = found.clusters_.guide
    assert lift.auc - (lift.auc - lift.low) / np.sqrt(2) > 0.7  # Hanley and McNeil's own bound
    assert lift.auc > 0.73
    assert "no_lift" not in codes(found.warnings_)
    assert found.clusters_.guide.rows == frame.lost.count()


def test_described_columns_and_the_order_of_rows_play_no_part():
    frame = applicants(600)[0]
    plain = fit(frame, **GUIDED).labels_
    leaky = frame.assign(written_off=frame.lost * 100)[::-1]
    assert (fit(leaky, describe=["written_off"], **GUIDED).labels_[::-1] == plain).all()


def test_an_outcome_that_cannot_guide_is_refused():
    with pytest.raises(PeakmixError, match="Leave out `guide`"):
        fit(applicants(100)[0].assign(lost=["yes", "no"] * 5 + [None] * 90), **GUIDED)


def test_probability_is_high_within_plain_groups_and_low_between_them():
    frame, truth = blobs(2, 600, 5)
    model = fit(frame, params=QUICK).model_
    low, high = (frame[truth == group].mean() for group in (0, 1))
    way = pd.DataFrame([low + step * (high - low) for step in np.linspace(0, 1, 400)])
    given = [each["probability"] for each in model.assign(way)]
    assert min(given[0], given[-1]) > 0.95 > 0.8 > min(given)
    assert model.label(way)["probability"].to_pylist() == pytest.approx(given, abs=0.002)
    assert fit(frame, k=1, params=QUICK).model_.assign(way[:1])[0]["probability"] == 1


def test_probability_tells_which_rows_stay_in_a_refit():
    frame = purchases(1500)
    first = fit(frame, k=5)
    given, stayed = first.model_.label(frame)["probability"].to_numpy(), []
    for seed in range(1, 4):
        other = fit(frame.sample(frac=0.8, random_state=seed), k=5, seed=seed).predict(frame)
        stayed.append(pd.crosstab(first.labels_, other).idxmax(axis=1)[first.labels_] == other)
    stayed = np.mean(stayed, axis=0)
    assert given.mean() == pytest.approx(stayed.mean(), abs=0.2)  # one table, three refits
    assert stayed[given < np.quantile(given, 0.1)].mean() < stayed.mean() - 0.1
