"""A file, a frame and a list of records are one table, whichever way they come in."""

import io
import json
import warnings
from copy import copy
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from peakmix import PeakMix, PeakmixError, PeakmixWarning
from tests.support.data import QUICK, codes, fit, on_file, records
from tests.support.planted import blobs, planted

FRAME, TRUTH = planted(rows=180, numbers=2, categories=1)
TOWNS = np.array(["Москва", "Казань", "Пермь"])[TRUTH]
MIXED = FRAME.assign(
    size=np.array(["small", "medium", "large"])[TRUTH],
    joined=(pd.Timestamp("2020-01-01") + pd.to_timedelta(TRUTH * 400, "D")).strftime("%Y-%m-%d"),
    customer=[f"C{n:03}" for n in range(180)],
)
TYPES = {"size": {"levels": ["small", "medium", "large"]}, "joined": {"type": "datetime"}}


@pytest.fixture(scope="module")
def mixed():
    return fit(MIXED, params=QUICK, columns=TYPES)


def quietly(action, *arguments):
    with warnings.catch_warnings(action="ignore", category=PeakmixWarning):
        return action(*arguments)


NUMBER = st.sampled_from([None, np.nan, np.inf, -np.inf, 1e200, "n/a", "word", "1.5", True, 7])
NUMBER |= st.floats(-30, 30)
RECORDS = st.fixed_dictionaries(
    {
        "x0": NUMBER,
        "x1": st.floats(-30, 30) | st.sampled_from([None, np.inf]),
        "c0": st.sampled_from([None, "level a", " LEVEL  b", "level c", "new", 3, "?"]),
        "size": st.sampled_from([None, "small", "Large", "huge"]),
        "joined": st.sampled_from([None, "2020-06-01", "3 Feb 2021", "2020-02-31", "99:99"]),
        "customer": st.just("C1"),
    }
)


@given(st.lists(RECORDS, min_size=2, max_size=12))
def test_every_way_in_gives_the_same_answers(mixed, some):
    some = some + records(MIXED.head(len(some)))  # a table that is mostly refused would fail
    model, frame = mixed.model_, pd.DataFrame(some, dtype=object)
    lines = "\n".join(map(json.dumps, some))
    tables = [
        quietly(model.label, some),
        quietly(model.label, frame),
        quietly(model.label, frame.infer_objects()),
        quietly(on_file, lines, model.label),
        quietly(on_file, frame, lambda path: model.label(path, table={"header_row": 1})),
    ]
    alone = [model.assign([record])[0] for record in some]
    for answers in (model.assign(some), model.assign(frame), *(t.to_pylist() for t in tables)):
        for name in ("cluster", "outlier", "distance"):
            found, wanted = ([each.get(name) for each in side] for side in (answers, alone))
            assert found == pytest.approx(wanted, abs=1e-3)


def test_a_fit_is_the_same_from_a_file_a_frame_and_records():
    table = MIXED.assign(x0=MIXED.x0.mask(MIXED.index % 40 == 0, np.inf), nothing=np.nan)
    table.iloc[7, 1:-2] = None
    first, *others = [
        fit(table, params=QUICK),
        PeakMix(params=QUICK).fit(table),
        PeakMix(params=QUICK).fit(table.to_dict("records")),
    ]
    assert "stray_words" in codes(first.warnings_)
    for found in others:
        assert found.labels_.tolist() == first.labels_.tolist() == found.predict(table).tolist()
        assert found.model_.table.columns == first.model_.table.columns
        assert found.warnings_ == first.warnings_


def test_a_frame_gets_a_label_for_a_row_with_nothing_in_it():
    frame = FRAME.copy()
    frame.iloc[[0, 90, 179]] = None
    found = PeakMix(params=QUICK).fit(frame)
    assert found.model_.label(frame)["cluster"].to_pylist() == found.labels_.tolist()
    with pytest.warns(PeakmixWarning, match="Row 1, 91, 180"):
        assert len(PeakMix(params=QUICK).fit(FRAME).predict(frame)) == len(found.labels_) == 180


def test_a_vector_reads_alike_as_a_list_and_beside_a_bad_cell():
    frame, _ = blobs(rows=90, width=4)
    some = [{"v": row} for row in frame.to_numpy().tolist()]
    found = PeakMix(params=QUICK).fit(some)
    some[1:4] = {"v": [1, 2]}, {"v": "abc"}, {"v": None}
    clusters = [each.get("cluster") for each in found.model_.assign(some)]
    assert clusters == quietly(found.model_.label, some)["cluster"].to_pylist()
    assert (clusters[1:3], clusters[4:]) == ([None, None], found.labels_[4:].tolist())


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r", "utf-16-le", "shift_jis"])
def test_scoring_remembers_the_encoding_and_still_reads_utf_8(encoding):
    text = FRAME.assign(c0=TOWNS).to_csv(index=False)
    found = fit(text.encode(encoding), params=QUICK, table={"encoding": encoding})
    with warnings.catch_warnings(action="error"):
        for data in (text.encode(encoding), text.encode(), text.encode("utf-16")):
            assert on_file(data, found.predict).tolist() == found.labels_.tolist()


def test_scoring_remembers_the_delimiter_and_the_header_line():
    text = "1#2#3\n4#5#6\n" + FRAME.to_csv(index=False, sep="#")
    found = fit(text, params=QUICK, table={"delimiter": "#", "header_row": 3})
    for data in (text, FRAME):
        assert on_file(data, found.predict).tolist() == found.labels_.tolist()


def workbook(**sheets):
    with pd.ExcelWriter(out := io.BytesIO(), engine="xlsxwriter") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return out.getvalue()


def test_scoring_remembers_the_sheet_where_it_holds_the_columns():
    book = workbook(Spring=FRAME[:100], Archive=FRAME)
    found = fit(book, params=QUICK, table={"sheet": "Spring"})
    with pytest.warns(PeakmixWarning, match="'Spring'"):
        assert on_file(book, found.predict).tolist() == found.labels_.tolist()
    assert len(on_file(workbook(Summer=FRAME), found.predict)) == 180
    with pytest.warns(PeakmixWarning, match="'Summer'"):
        assert len(on_file(workbook(Spring=MIXED[["size"]], Summer=FRAME), found.predict)) == 180


def test_predict_and_label_pass_their_warnings_on(mixed):
    lenient = copy(mixed).set_params(optional=["x1"])
    for action in (
        lenient.predict,
        lenient.transform,
        partial(mixed.model_.label, optional=["x1"]),
    ):
        with pytest.warns(PeakmixWarning) as caught:
            action(MIXED.drop(columns="x1").assign(c0="new"))
        assert [each.message.code for each in caught] == ["missing_column", "unseen_category"]


NUMBERS = blobs(rows=180)[0].abs()
PHRASES = [f"{'red apple' if n % 2 else 'fast train'} {n}" for n in range(60)]
INPUTS = {
    "a series": FRAME.x0,
    "a series with no name": FRAME.x0.rename(None),
    "a polars series": pl.from_pandas(FRAME.x0),
    "a list of texts": PHRASES,
    "a sparse matrix": sparse.csr_array(NUMBERS.to_numpy()),
    "sparse columns": NUMBERS.astype(pd.SparseDtype(float, 0)),
    "intervals": FRAME.assign(band=pd.cut(FRAME.x0, 3)),
    "periods and durations": FRAME.assign(
        month=pd.period_range("2020-01", periods=180, freq="M"), wait=pd.to_timedelta(TRUTH, "h")
    ),
    "mixed objects": FRAME.assign(grade=[1, "x", 2.5, pd.NA, np.int64(1), True] * 30),
    "a named index": MIXED.set_index("customer"),
    "repeated names": FRAME.set_axis(["a", "a", 1], axis=1),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_the_estimator_and_the_client_take_the_same_inputs(client, kind):
    data, options = INPUTS[kind], {"features": "raw", "k": 2, "params": QUICK}
    found, job = PeakMix(**options).fit(data), client.fit(data, **options)
    assert job["table"]["columns"] == found.model_.table.model_dump()["columns"]
    labels = found.labels_.tolist()
    assert client.labels(job["id"])["cluster"].to_pylist() == labels == found.predict(data).tolist()
    if not isinstance(data, list):
        for answers in (found.model_.assign(data), client.assign(data, job_id=job["id"])):
            assert [(each["cluster"], each["warnings"]) for each in answers] == [
                (label, []) for label in labels
            ]


def test_an_index_names_rows_and_never_enters_the_fit(client):
    frame = FRAME.set_index(pd.Index(TRUTH * 1.5, name="account"))
    for data in (frame, frame.to_parquet()):
        job = client.fit(data, params=QUICK)
        assert [each["name"] for each in job["table"]["columns"] if each["used"]] == list(FRAME)
        assert client.labels(job["id"])["account"].to_pylist()[:2] == [
            f"{value:g}" for value in frame.index[:2]
        ]
    found = PeakMix(params=QUICK).fit(frame)
    assert found.predict(frame.to_numpy()).tolist() == found.labels_.tolist()


def test_infinity_is_refused_through_the_client_as_it_is_in_a_file(client):
    job = client.fit(FRAME, params=QUICK)["id"]
    (answer,) = client.assign(FRAME.head(1).assign(x0=np.inf), job_id=job)
    assert answer["error"]["code"] == "invalid_value"


@pytest.mark.parametrize(
    "data", [5, [1.5, 2.5], {"a": 1}, {"a": [1], "b": [1, 2]}, [{"a": 1}, 2], [], np.ones((2,) * 3)]
)
def test_what_is_no_table_is_refused_in_words(data):
    with pytest.raises(PeakmixError):
        PeakMix().fit(data)
