"""`group_by`: purchases become customers, in a fit and in scoring alike."""

import numpy as np
import pandas as pd
import pytest

from peakmix import PeakmixError
from peakmix.tables import rollup
from tests.support.data import QUICK, codes, fit, look, values

BY = {"key": "customer", "date": "day"}
SMALL = """customer,day,amount,channel,age,order
007,2024-01-01,10.5,web,30,A1
7,2024-01-05,4,shop,41,A2
007,2024-03-01,-2.5,shop,30,A3
x,2024-03-11,,web,52,A4
007,2024-02-01,,web,30,A5
7,2024-01-05,6,web,41,A6
"""


def lines(count=3000, customers=300):
    random = np.random.default_rng(0)
    who = random.integers(customers, size=count)
    return pd.DataFrame(
        {
            "customer": np.char.add("C", who.astype(str)),
            "day": np.datetime64("2024-01-01") + random.integers(100 + 200 * (who % 2)),
            "amount": (random.lognormal(3, 0.3, count) * (1 + 4 * (who % 2))).round(2),
            "channel": random.choice(["web", "shop", "phone"], count),
            "left": np.where(who % 4 == 0, "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def fitted():
    return fit(lines(), group_by=BY, outcome="left", params=QUICK)


def test_the_figures_of_each_key():
    assert values(SMALL, group_by=BY) == {
        "count": [3, 2, 1],
        "recency_days": [10, 66, 0],
        "tenure_days": [70, 66, 0],
        "amount_sum": [8, 10, None],
        "amount_mean": [4, 5, None],
        "channel_share_shop": [pytest.approx(1 / 3), 0.5, 0],
        "age": [30, 41, 52],
    }


def test_inspect_shows_the_rolled_up_table_and_its_day():
    found, columns = look(SMALL, group_by=BY)
    assert found.rows == 3
    assert "2024-03-11" in columns["recency_days"].reason


def test_many_blocks_give_what_pandas_does(monkeypatch):
    monkeypatch.setattr(rollup, "_MERGE_FROM", 1)
    frame = lines(400_000, 5000)
    found, by_key = values(frame, group_by=BY), frame.groupby("customer", sort=False)
    assert found["count"] == by_key.size().tolist()
    assert found["amount_sum"] == pytest.approx(by_key.amount.sum().tolist())
    assert found["recency_days"] == (frame.day.max() - by_key.day.max()).dt.days.tolist()


def test_labels_have_a_line_for_each_key_whatever_the_order_of_lines(fitted):
    own = dict(zip(fitted.keys_, fitted.labels_, strict=True))
    assert list(own) == lines().customer.unique().tolist()
    assert len({(int(key[1:]) % 2, label) for key, label in own.items()}) == 2
    again = fit(lines()[::-1], group_by=BY, outcome="left", params=QUICK)
    assert dict(zip(again.keys_, again.labels_, strict=True)) == own
    assert fitted.clusters_.outcome.rates["yes"].count == 75


def test_some_customers_lines_are_rolled_up_as_in_the_fit(fitted):
    frame = lines().drop(columns="left")
    whole = fitted.model_.label(frame).to_pandas().set_index("customer")
    early = frame[frame.customer.isin(["C2", "C4"])]
    part = fitted.model_.label(early).to_pandas().set_index("customer")
    assert whole.cluster.tolist() == fitted.labels_.tolist()
    assert part.distance.tolist() == pytest.approx(whole.distance[part.index].tolist(), abs=1e-4)


def test_a_year_later_recency_counts_from_the_new_files_last_day(fitted):
    later = lines().assign(day=lambda frame: frame.day + pd.Timedelta(days=365))
    assert (fitted.predict(later) == fitted.labels_).all()
    assert fit(later, start_from=fitted.model_).clusters_.comparison.kept == 1


def test_an_unreadable_line_spoils_only_its_key(fitted):
    frame = lines().astype({"amount": str})
    frame.loc[0, "amount"] = "12O"
    with pytest.warns(match="1"):
        labels = fitted.model_.label(frame).to_pandas()
    assert labels.customer[labels.cluster.isna()].tolist() == [frame.customer[0]]


def test_lines_with_no_key_are_named():
    frame = lines()
    frame.loc[4, "customer"] = ""
    assert "lines_without_key" in codes(look(frame, group_by=BY)[0].warnings)


def test_options_name_a_figure_or_a_column_of_the_lines():
    assert set(values(lines(), group_by=BY, use=["count", "amount"])) == {
        "count",
        "amount_sum",
        "amount_mean",
    }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"group_by": {"key": "custmer"}}, "customer"),
        ({"group_by": {"key": "customer", "date": "channel"}}, "channel"),
        ({"group_by": BY, "outcome": "channel"}, "channel_share_web"),
    ],
)
def test_what_cannot_be_rolled_up_is_refused(options, words):
    with pytest.raises(PeakmixError, match=words):
        fit(lines(), **options)
