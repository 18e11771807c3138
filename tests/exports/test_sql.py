"""A model's query, on real databases."""

import re

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from peakmix import PeakMix, PeakmixError
from tests.support.data import QUICK, ROOT, fit, records
from tests.support.planted import blobs, planted, purchases, structureless, with_remote
from tests.test_inputs import quietly

ODD_NAME = 'it\'s "odd" `%s` \\ -- */ ;'
ODD_LEVELS = ["O'Brien's", 'the "best" \\', "ÉTÉ à  Köln", "%_'); DROP TABLE people; --"]


def every_type(rows=400, seed=0):
    """Each column leans to one of four groups, and none settles it alone."""
    random = np.random.default_rng(seed)
    group = random.integers(4, size=rows)

    def lean():
        return np.where(random.random(rows) < 0.7, group, random.integers(4, size=rows))

    days = pd.to_timedelta(lean() * 300 + random.integers(200, size=rows), "D")
    frame = pd.DataFrame(
        {
            "income": (np.exp(10 + group / 2 + random.normal(size=rows) / 3)).round(2),
            ODD_NAME: np.array(ODD_LEVELS)[lean()],
            "age": np.where(random.random(rows) < 0.05, -999, 20 + 9 * lean() + group),
            "mood": np.array(["disagree", "neutral", "agree", "strongly agree"])[lean()],
            "joined": (pd.Timestamp("2019-01-01 08:30") + days).strftime("%Y-%m-%d %H:%M:%S"),
            "travel": np.array(["Bus, Tram", "Tram", "Car, Bus", "Tram, Car, Vélo"])[lean()],
            "member": lean() > 1,
            "zone": np.array([10, 20, 30, 40])[lean()],
        }
    )
    frame.loc[::9, ["income", ODD_NAME]] = None
    frame.loc[::13, ["mood", "joined", "travel"]] = None
    return frame


TYPES = {
    "joined": {"type": "datetime"},
    "travel": {"type": "choices"},
    "zone": {"type": "categorical"},
}


@pytest.fixture(scope="module")
def fitted():
    return fit(every_type(), k=5, columns=TYPES, params=QUICK)


@pytest.fixture(scope="module")
def simple(fitted):
    return fitted.simplify(every_type())


def assigned(model, frame):
    return [each.get("cluster", -1) for each in model.assign(records(frame))]


def clusters(found):
    return found.cluster.fillna(-1).astype(int).tolist()


def stated(query):
    return float(re.search(r"([\d.]+)%", query)[1]) / 100


def test_the_query_gives_every_column_and_agrees_on_new_rows_as_it_says(fitted, run):
    later = every_type(1500, seed=1)
    found = run(fitted, later)
    assert list(found) == [*later, "cluster"]
    assert found.age.tolist() == later.age.tolist()
    agreed = np.mean(found.cluster == fitted.predict(later))
    assert agreed > 0.95
    assert stated(fitted.sql("sqlite", "people")) == pytest.approx(agreed, abs=0.05)


def test_a_simplified_model_and_its_query_agree_on_every_row_of_any_type(simple, run):
    later = every_type(1500, seed=2)
    wanted = assigned(simple, later)
    assert len(set(wanted)) == 5
    typed = later.assign(joined=pd.to_datetime(later.joined), zone=later.zone * 1.0)
    for frame in (later, typed, later.astype(str).fillna("")):
        assert clusters(run(simple, frame, ODD_NAME)) == wanted


CELLS = {
    "income": [None, "", " n/a ", "NaN", " 1e5", "-3", "99999999999999999999", "abc", "12x", "inf"],
    ODD_NAME: [None, "?", "new", "o'brien's ", "ÉTÉ À KÖLN", "été\tà   köln", "%", "None"],
    "age": ["-999", "-999.0", "NA", "900"],
    "mood": ["AGREE", "strongly disagree", "don't know", "whatever"],
    "joined": ["2020-06-01", "2020-06-01T10:00", "2020-06-01T23:00:00-05:00",
               "2021-01-01T00:00:00Z", "soon"],
    "travel": ["bus,tram", "Car , VÉLO", "['Bus', 'Car']", "Boat", "Buses", ""],
    "member": ["TRUE", "maybe"],
    "zone": ["20.0", "25"],
}  # fmt: skip


def test_blanks_unseen_levels_and_bad_cells_fare_as_in_assign(simple, run):
    some = every_type(60, seed=3).astype(str)
    odd = [some.assign(**{name: cell}) for name, cells in CELLS.items() for cell in cells]
    frame = pd.concat([*odd, pd.DataFrame([dict.fromkeys(some)])], ignore_index=True)
    wanted = assigned(simple, frame)
    assert wanted.count(-1) == 5 * 60 + 1
    assert clusters(run(simple, frame)) == wanted


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_the_other_dialects_parse_with_the_users_text_intact(fitted, dialect):
    (query,) = sqlglot.parse(fitted.sql(dialect, f"{ODD_NAME}x"), dialect)
    assert {ODD_NAME, f"{ODD_NAME}x"} <= {each.name for each in query.find_all(exp.Identifier)}
    assert {ODD_LEVELS[1], ODD_LEVELS[3].lower()} <= {e.name for e in query.find_all(exp.Literal)}
    assert query.named_selects[-1] == "cluster"


def test_a_table_may_have_a_schema_and_a_column_called_cluster(run):
    frame = planted(rows=100)[0].assign(cluster=1)
    model = fit(frame, params=QUICK)
    assert 'FROM "crm"."people" AS t' in model.sql("postgres", "crm.people")
    assert '"CRM"."People"' in model.sql("snowflake", "crm.People")
    assert run(model, frame).peakmix_cluster.tolist() == model.labels_.tolist()


def test_a_column_that_the_table_lacks_is_an_error_and_not_a_text(fitted, run):
    with pytest.raises(Exception, match="mood"):
        run(fitted, every_type(9).drop(columns="mood"))


def spirals():
    turn = np.tile(np.linspace(2, 9, 300), 2)
    sign = np.repeat([1, -1], 300)
    return pd.DataFrame({"x": sign * turn * np.cos(turn), "y": sign * turn * np.sin(turn)}).round(3)


SHAPES = {
    "one cluster": (structureless("blob", 200), {"k": 1}),
    "spirals": (spirals(), {}),
    "a remote group": (with_remote(3000, 40, size=20)[0], {}),
    "sixty clusters": (blobs(60, 900, 4)[0], {"k": 60}),
    "700 columns": (planted(3, 150, numbers=696)[0], {}),
    "categories alone": (planted(4, 300, numbers=0, categories=5)[0], {"k": 6}),
    "a paper's method": (planted(rows=200)[0], {"method": "dpc-sdae", "params": {"epochs": 20}}),
    "a continuum in tiny units": (purchases(500) * 1e-9, {"k": 5}),
}  # fmt: skip


@pytest.fixture(scope="module", params=SHAPES)
def shape(request):
    frame, options = SHAPES[request.param]
    found = fit(frame, **{"params": QUICK} | options)
    return frame, found, found.simplify(frame)


def test_models_of_any_shape(shape, run):
    frame, found, simple = shape
    labels = simple.predict(frame)
    assert np.mean(labels == found.labels_) >= 0.97
    assert simple.clusters.k == found.n_clusters_
    assert run(simple, frame).cluster.tolist() == labels.tolist()


def test_lines_are_rolled_up_by_the_query_as_by_a_batch(run):
    def lines(month):
        frame = pd.read_csv(ROOT / "examples" / f"purchases-{month}.csv")
        key = frame.customer.str[-1].astype(int)
        return frame.assign(region=np.where(key > 3, "Nord", "Süd's"), age=20 + 3 * key)

    first, later = lines("march"), lines("june")
    key, date = "customer", "day"
    model = (
        PeakMix(k=5, group_by={"key": key, "date": date}, params=QUICK).fit(first).simplify(first)
    )
    later.loc[3, key], later.loc[5, date] = None, "soon"
    for frame in (later, first[:300]):
        wanted = quietly(model.label, frame).to_pandas().set_index(key).sort_index()
        found = run(model, frame).set_index(key).sort_index()
        assert clusters(found) == clusters(wanted)
        assert {"count", "recency_days", "tenure_days", "region"} < set(found)


def test_what_a_query_cannot_do_is_refused_with_the_reason(fitted):
    phrases = [f"{'red apple' if n % 2 else 'fast train'} {n}" for n in range(60)]
    texts = PeakMix(features="raw", params=QUICK).fit(phrases)
    for attempt, words in [
        (lambda: texts.sql("sqlite", "t"), r"'column_1' \(text\)"),
        (lambda: texts.simplify(phrases), "text, media or vectors"),
        (lambda: fitted.sql("oracle", "t"), "sqlite, postgres"),
        (lambda: fitted.sql("sqlite", "a\0b"), "on one line"),
    ]:
        with pytest.raises(PeakmixError, match=words):
            attempt()
