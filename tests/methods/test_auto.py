"""The default method, on tables whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from tests.support.data import QUICK, codes, fit
from tests.support.planted import NULLS, planted, structureless


@pytest.mark.parametrize(
    "recipe",
    [
        {"k": 2},
        {"k": 12, "rows": 1000},
        {"k": 2, "shares": [25, 1], "rows": 1000},
        {"k": 4, "noise": 20},
        {"k": 4, "blanks": 0.3},
        {"categories": 0},
        {"numbers": 0, "categories": 8},
        {"numbers": 1, "categories": 0},
        {"rows": 15},
    ],
    ids=str,
)
def test_planted_groups_are_found(recipe):
    frame, truth = planted(**recipe)
    found = fit(frame)
    assert ari(truth, found.labels_) >= 0.95
    assert found.clusters_.quality.verdict == "clear"
    assert found.n_clusters_ not in [each.k for each in found.clusters_.alternatives]


@pytest.mark.parametrize(
    "shape",
    [
        make_moons(400, noise=0.05, random_state=1),
        make_circles(500, noise=0.04, factor=0.5, random_state=1),
    ],
)
def test_curved_groups_are_followed(shape):
    assert ari(shape[1], fit(pd.DataFrame(shape[0], columns=["x", "y"])).labels_) >= 0.95


def test_other_units_leave_the_groups_as_they_were():
    frame, truth = planted()
    assert (
        ari(truth, fit(frame.assign(x0=frame.x0 * 1e6 - 4e9, x1=frame.x1 * -1e-5)).labels_) >= 0.99
    )


def test_coin_flips_and_an_extreme_value_take_no_cluster():
    frame, truth = planted(numbers=2, categories=0)
    frame[["a", "b"]] = np.random.default_rng(5).choice(["yes", "no"], (600, 2))
    frame.loc[0, "x0"] = 1e9
    found = fit(frame)
    assert (found.n_clusters_, ari(truth, found.labels_) >= 0.95) == (3, True)


@pytest.mark.parametrize("kind", NULLS)
def test_one_population_is_one_cluster_unless_k_forces_a_split(kind):
    found = fit(structureless(kind))
    assert (found.n_clusters_, found.clusters_.quality.verdict) == (1, "none")
    assert "Set `k`" in found.warnings_[0].message
    assert fit(structureless(kind), k=3).n_clusters_ == 3


@pytest.mark.parametrize("seed", range(6))
def test_a_blob_with_a_very_thin_direction_is_one_cluster(seed):
    frame = structureless("blob", width=8, seed=seed)
    assert fit(frame.assign(x0=(frame.sum(axis=1) - 0.9 * frame.x0).round(4))).n_clusters_ == 1


def test_clusters_that_restate_a_column_are_called_out():
    plan = np.random.default_rng(0).choice(["basic", "plus"], 300)
    found = fit(
        pd.DataFrame({"plan": plan, "fee": np.where(plan == "plus", "high", "low")}), params=QUICK
    )
    assert codes(found.warnings_) == ["restates_columns"]


def test_k_is_met_even_where_the_telling_column_has_fewer_values():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": random.choice([0, 1, 9, 10], 200), "b": random.choice(list("pqrs"), 200)}
    )
    assert fit(frame, k=12).n_clusters_ == 12


def test_a_weight_lets_a_column_lead():
    frame, _ = planted()
    frame["side"] = np.random.default_rng(3).choice(["left", "right"], 600)
    assert ari(frame.side, fit(frame, k=2, columns={"side": {"weight": 10}}).labels_) == 1


def test_blanks_drop_no_row_and_unusable_columns_say_why():
    frame, truth = planted()
    found = fit(frame.assign(x0=frame.x0.mask(frame.index % 2 == 0), empty=None, same="a"))
    reasons = {
        column.name: column.reason[:5] for column in found.model_.table.columns if not column.used
    }
    assert (ari(truth, found.labels_) >= 0.95, reasons) == (
        True,
        {"empty": "empty", "same": "const"},
    )


@pytest.mark.parametrize("rows", [1, 2])
def test_too_few_rows(rows):
    with pytest.raises(PeakmixError, match=f"Too few rows.*has {rows}"):
        fit("a,b\n" + "\n".join(f"{n}.5,{n}" for n in range(rows)))


def test_columns_that_hold_the_same_values_are_still_ordered_by_content():
    frame, _ = planted(rows=300, categories=0)
    ranks = frame.rank(method="first") // 10
    a, b = (fit(each, k=9, params=QUICK).labels_ for each in (ranks, ranks.iloc[:, ::-1]))
    assert a.tolist() == b.tolist()


def test_a_date_and_notes_change_nothing():
    frame, _ = planted()
    dates = pd.date_range("2024-01-01", periods=600, freq="12h")
    fuller = frame.assign(
        applied=dates, notes=[f"spoke to the applicant about item {n}" for n in range(600)]
    )
    found = fit(fuller, params=QUICK)
    assert found.labels_.tolist() == fit(frame, params=QUICK).labels_.tolist()
    assert not found.model_.stored.featurizers
    later = found.model_.label(fuller.assign(applied=dates + pd.DateOffset(years=1)))
    assert later.equals(found.model_.label(fuller))
    assert "applied" not in [bins.column for bins in found.model_.stored.baseline]
