"""Records as callers really send them, and what is said of each."""

import numpy as np
import pandas as pd
import pytest

from peakmix import PeakmixWarning, load
from peakmix.options import Options
from peakmix.runtime import stored
from peakmix.runtime.context import Context
from peakmix.scoring.batch import open_batch
from tests.support.data import clusters_of, codes, fit, on_file, records
from tests.support.planted import blobs, planted

FRAME, TRUTH = planted(rows=5000, seed=2)
RECORD = records(FRAME.head(1))[0]


@pytest.fixture(scope="module")
def model():
    frame = FRAME.head(2000).assign(customer=[f"C{n:05}" for n in range(2000)])
    return fit(
        frame.astype({"x5": object}).assign(x5=lambda f: f.x5.where(f.index != 7, "refused"))
    ).model_


def test_an_unseen_category_is_scored_with_a_warning(model):
    (answer,) = model.assign([RECORD | {"c1": "brand new"}])
    assert answer["cluster"] == model.assign([RECORD])[0]["cluster"]
    assert "'c1' holds 'brand new'" in answer["warnings"][0]["message"]


@pytest.mark.parametrize("bad", ["abc", [1], {"a": 1}, True, float("inf"), 10**400])
def test_a_bad_value_fails_its_own_record_alone(model, bad):
    before, answer, after = model.assign([RECORD, RECORD | {"x2": bad, "customer": "007"}, RECORD])
    assert (answer["error"]["code"], answer["identifiers"]) == (
        "invalid_value",
        {"customer": "007"},
    )
    assert "'x2'" in answer["error"]["message"]
    assert before["cluster"] == after["cluster"]
    assert model.assign([RECORD | {"x2": bad}])[0]["error"] == answer["error"]


def test_a_stray_word_of_the_training_file_is_missing_in_its_own_column(model):
    word, blank, elsewhere = model.assign(
        [RECORD | {"x5": "Refused"}, RECORD | {"x5": None}, RECORD | {"x4": "refused"}]
    )
    assert (word == blank, "error" in elsewhere) == (True, True)


def test_columns_are_matched_by_name(model):
    short = {name: value for name, value in RECORD.items() if name != "x3"}
    plain, mixed, lacking, foreign, odd = model.assign(
        [RECORD, dict(reversed(RECORD.items()), more=1), short, {"z": 1}, 5]
    )
    assert mixed == plain
    assert (codes(lacking["warnings"]), "'x3'" in lacking["warnings"][0]["message"]) == (
        ["missing_column"],
        True,
    )
    assert (foreign["error"]["code"], odd["error"]["code"]) == (
        "no_known_columns",
        "invalid_record",
    )


def test_strings_are_read_as_the_training_file_spelt_them():
    model = fit(FRAME.head(300).to_csv(index=False, sep=";", decimal=",")).model_
    spelt = {name: str(value).replace(".", ",").upper() for name, value in RECORD.items()}
    as_text, as_numbers = model.assign([spelt, RECORD])
    assert as_text == as_numbers


def test_an_absurd_record_is_scored_and_flagged(model):
    (answer,) = model.assign([RECORD | {"x0": 900, "x1": 1e12}])
    assert (answer["outlier"], codes(answer["warnings"])) == (True, ["beyond_range"] * 2)
    assert np.isfinite(answer["distance"])


def test_about_one_fresh_row_in_a_hundred_is_an_outlier(model):
    answers = model.assign(records(FRAME.tail(3000)))
    assert 0.003 < np.mean([answer["outlier"] for answer in answers]) < 0.025
    assert np.mean([answer["percentile"] for answer in answers]) == pytest.approx(50, abs=5)


def test_changing_the_top_reason_moves_the_margin_most(model):
    fresh = records(FRAME.tail(40))
    for record, answer in zip(fresh, model.assign(fresh, explain=True), strict=True):
        typical, top = (
            model.clusters.clusters[answer["runner_up"]].center,
            answer["reasons"][0]["column"],
        )
        changed = model.assign([record | {name: typical[name]} for name in record])
        margins = dict(
            zip(
                record,
                [
                    each["margin"] * (1 if each["cluster"] == answer["cluster"] else -1)
                    for each in changed
                ],
                strict=True,
            )
        )
        if all(each["runner_up"] == answer["runner_up"] for each in changed):
            assert min(margins, key=margins.get) == top
        assert margins[top] < answer["margin"]
        assert margins[top] < np.median(list(margins.values()))


def test_files_and_records_get_the_same_clusters(model):
    fresh = FRAME.tail(500)
    assert (
        model.label(fresh)["cluster"].to_pylist()
        == clusters_of(model.assign(records(fresh))).tolist()
    )


def test_each_cluster_judges_distances_by_its_own_members():
    frame, truth = planted(k=4, rows=2000, categories=0, shares=[1, 4, 2, 3], seed=1)
    centers = frame.groupby(truth).transform("mean")
    frame = centers + (frame - centers).mul(np.array([0.2, 0.6, 1, 0.35])[truth], axis=0)
    answers = pd.DataFrame(fit(frame, k=4).model_.assign(frame)).groupby("cluster")
    assert answers.percentile.mean().tolist() == pytest.approx([49.5] * 4, abs=2)
    assert answers.outlier.mean().max() < 0.02


def test_a_wild_value_in_a_column_that_the_fit_passes_over_is_still_an_outlier():
    frame = blobs(width=1)[0].assign(age=np.arange(600) % 61)
    usual, wild = fit(frame).model_.assign([records(frame)[0] | {"age": age} for age in (30, 999)])
    assert (usual["outlier"], wild["outlier"], wild["distance"]) == (False, True, usual["distance"])


def test_a_code_for_missing_holds_for_a_single_record():
    model = fit(FRAME.head(300), columns={"x0": {"missing": [-200]}}).model_
    assert model.assign([RECORD | {"x0": -200}]) == model.assign([RECORD | {"x0": None}])


def test_a_batch_may_write_numbers_otherwise_than_the_training_file(model):
    fresh = FRAME.tail(50)
    german = on_file(fresh.to_csv(index=False, sep=";", decimal=","), model.label)
    assert german["distance"] == model.label(fresh)["distance"]


def test_a_date_that_reads_two_ways_is_refused_where_the_fit_settled_no_order():
    days = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")
    model = fit(FRAME.head(300).assign(day=days), columns={"day": {"type": "datetime"}}).model_
    answers = model.assign([RECORD | {"day": day} for day in ("03/04/2020", "25/04/2020")])
    assert ["error" in answer for answer in answers] == [True, False]


def test_a_malformed_row_gets_one_line_in_a_file_of_many_blocks(model):
    lines = pd.concat([FRAME] * 21).to_csv(index=False).splitlines()
    for at in (5, 100_003):
        lines[at] += ",surplus"
    with pytest.warns(PeakmixWarning):
        labels = on_file("\n".join(lines), model.label).to_pandas()
    assert labels.row.tolist() == list(range(1, 105_001))
    assert labels.row[labels.error.notna()].tolist() == [5, 100_003]


def drift_of(model, frame):
    with open_batch(model.stored, frame, Options(), Context()) as batch:
        list(batch.labels())
    return batch.report().drift


def test_a_small_batch_does_not_drift_by_chance(model):
    assert not any(drift_of(model, FRAME[at : at + 40]).drifted for at in range(3000, 3200, 40))


def test_a_column_can_drift_while_the_clusters_keep_their_shares(model):
    drift = drift_of(model, FRAME.tail(2000).assign(x0=lambda frame: frame.x0 + 1))
    assert (drift.drifted, drift.psi < 0.01, drift.columns[0].column) == (True, True, "x0")


def test_a_model_of_a_later_format_is_refused(model, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(stored, "FORMAT_VERSION", stored.FORMAT_VERSION + 1)
        model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="later release"):
        load(tmp_path / "model")


@pytest.mark.parametrize("blank", [None, "", " n/a ", float("nan")])
def test_a_record_with_no_value_is_an_error(model, blank):
    empty = dict.fromkeys(RECORD, blank) | {"customer": "C1"}
    assert model.assign([empty])[0]["error"]["code"] == "no_values"
    with pytest.warns(PeakmixWarning, match="1 of the 3 rows"):
        assert model.label([RECORD, empty, RECORD])["cluster"].null_count == 1


def test_names_match_whatever_their_case_and_spacing(model):
    fresh = FRAME.tail(20).assign(customer="C1")
    shouted = fresh.rename(columns=lambda name: f" {name[0].upper()} {name[1:]}")
    assert model.assign(shouted) == model.assign(fresh)
    assert on_file(shouted, model.label) == model.label(fresh)


def test_a_table_that_lacks_a_column_is_refused_unless_it_is_optional(model):
    renamed = FRAME.tail(20).rename(columns={"x3": "x3b"})
    for action in (model.label, lambda data: on_file(data, model.label)):
        with pytest.raises(ValueError, match=r"lacks 'x3'.*Did you mean 'x3b'.*`optional`"):
            action(renamed)
    with pytest.warns(PeakmixWarning, match="'x3'"):
        assert len(model.label(renamed, optional=["x3"])) == 20


def test_a_table_most_of_whose_rows_are_refused_fails(model):
    with pytest.raises(ValueError, match=r"11 of the 20 rows.*Row 10: Column 'x0'"):
        model.label(FRAME.tail(20).assign(x0=["1"] * 9 + ["one"] * 11))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x * 1000, "outliers"),
        (lambda x: None, "blanks in x0"),
        (lambda x: "x", "refusals"),
    ],
)
def test_a_fault_in_one_row_of_twenty_is_drift(model, change, cause):
    fresh = FRAME.tail(2000)
    assert not drift_of(model, fresh).drifted
    cells = [change(x) if at % 20 == 0 else x for at, x in enumerate(fresh.x0)]
    assert drift_of(model, fresh.assign(x0=cells)).causes == [cause]


def test_reasons_and_labels_name_the_clusters(model):
    (answer,), names = model.assign([RECORD], explain=True), model.stored.cluster_names
    assert answer["runner_up_name"] == names[answer["runner_up"]]
    assert answer["runner_up_name"] in answer["reasons"][0]["text"]
    labels = model.label([RECORD])
    assert (labels.column_names[-2], labels["name"].to_pylist()) == ("name", [answer["name"]])
