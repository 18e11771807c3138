"""SQL, simplified jobs, rules, reports and joined labels, over HTTP."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import peakmix
from peakmix import PeakmixError
from tests.support.data import APPLICANTS, QUICK, ROOT, clusters_of, codes, records
from tests.support.engines import run_query
from tests.support.planted import planted

FORMULA = '=HYPERLINK("http://x","<b>y</b>")'
FRAME = pd.read_csv(APPLICANTS).rename(columns={"income": FORMULA}).replace("rent", "@SUM(1)")


@pytest.fixture(scope="module")
def job(client):
    found = client.fit(FRAME, k=9, outcome="defaulted", params=QUICK)["id"]
    client.rename(found, 0, "=1+1")
    return found


@pytest.fixture(scope="module")
def simple(client, job):
    return client.simplify(job)


def test_a_simplified_job_agrees_with_itself_everywhere_and_says_what_moved(client, job, simple):
    before, after = (np.array(client.labels(each)["cluster"]) for each in (job, simple["id"]))
    for each in (job, simple["id"]):
        query = client.sql(each, "sqlite", "people")
        assert run_query("sqlite", query, FRAME).cluster.tolist() == after.tolist()
    assert (
        clusters_of(client.assign(records(FRAME), job_id=simple["id"])).tolist() == after.tolist()
    )
    old, new = client.clusters(job), client.clusters(simple["id"])
    moved = np.count_nonzero(before != after)
    assert 0 < moved == new["comparison"]["moved"] < 0.05 * len(FRAME)
    assert f"moved {moved} of 1,200 rows" in simple["warnings"][-1]["message"]
    assert (simple["simplified_from"], codes(simple["warnings"])[-1]) == (job, "rows_moved")
    assert [each["name"] for each in new["clusters"]] == [e["name"] for e in old["clusters"]]
    assert [each["size"] for each in new["clusters"]] == np.bincount(after).tolist()
    assert new["quality"]["silhouette"] == pytest.approx(old["quality"]["silhouette"], abs=0.03)
    sure = [np.mean(client.labels(each)["probability"]) for each in (job, simple["id"])]
    assert sure[0] == pytest.approx(sure[1], abs=0.05)


def test_a_simplified_job_can_be_recut_refitted_and_simplified_again(client, job, simple):
    assert (
        client.labels(client.recut(simple["id"], 9)["id"])["cluster"]
        == client.labels(job)["cluster"]
    )
    again = client.clusters(client.fit(FRAME[::2], start_from=simple["id"])["id"])
    assert (again["clusters"][0]["name"], again["comparison"]["kept"] > 0.9) == ("=1+1", True)
    assert client.clusters(client.simplify(simple["id"])["id"])["comparison"]["moved"] == 0


def test_a_simplified_guided_job_still_shows_no_lift_for_a_random_outcome(client):
    frame = planted(rows=300, numbers=60)[0].assign(lost=np.random.default_rng(1).random(300) < 0.4)
    guided = client.fit(frame, outcome="lost", guide=True, k=4, params=QUICK)["id"]
    assert "no_lift" in codes(client.simplify(guided)["warnings"])


def test_a_downloaded_model_gives_what_the_service_gives(client, job, simple, tmp_path):
    for each in (job, simple["id"]):
        client.download_model(each, tmp_path / "model")
        model = peakmix.load(tmp_path / "model")
        assert model.sql("postgres", "a.b") == client.sql(each, "postgres", "a.b")
        assert model.rules().model_dump() == client.rules(each)
        assert model.rules().clusters[0].name == "=1+1"


def test_the_workbook_has_numbers_as_numbers_and_no_formula(client, job, tmp_path):
    client.report(job, tmp_path / "report.xlsx")
    book, found = openpyxl.load_workbook(tmp_path / "report.xlsx"), client.clusters(job)
    assert book.sheetnames == [
        "Summary",
        "Clusters",
        "Heat table",
        "Profile",
        "Outcomes",
        "Rules",
        "Columns",
    ]
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if not cell.hyperlink} == {"s", "n"}
    assert {FORMULA, "=1+1"} < {cell.value for cell in cells}
    shares = [row[3] for row in book["Clusters"].iter_rows(min_row=2)]
    assert [c.value for c in shares] == pytest.approx([each["share"] for each in found["clusters"]])
    assert all(cell.number_format.endswith("%") for cell in shares)


def test_labels_with_all_columns_of_a_job_and_of_a_batch(client, job):
    plain, batch = client.labels(job), client.batch(FRAME[::-1], job_id=job)["id"]
    whole = client.labels(job, include="all")
    assert whole.schema.names == ["row", *FRAME, *plain.schema.names[2:]]
    assert whole.select(plain.schema.names) == plain
    assert whole["age"].to_pylist() == FRAME.age.tolist()
    assert client.batch_labels(batch, include="all")["age"].to_pylist() == FRAME.age.tolist()[::-1]
    text = pd.read_csv(io.BytesIO(client.http.get(f"/jobs/{job}/labels?include=all").content))
    assert (f"'{FORMULA}" in text, "'@SUM(1)" in set(text.housing)) == (True, True)


def test_labels_with_all_columns_pass_over_notes_and_run_across_blocks(client):
    frame = planted(rows=130_000, numbers=2, categories=1)[0]
    lines = ["Export of 3 May", "", *frame.to_csv(index=False, sep=";", decimal=",").splitlines()]
    lines[70_003] += ";surplus"
    found = client.fit("\n".join(lines).encode("utf-16"), params=QUICK)["id"]
    whole = client.labels(found, include="all")
    assert whole["x0"].to_pylist() == frame.x0.drop(70_000).tolist()
    assert whole["cluster"] == client.labels(found)["cluster"]


def test_with_group_by_each_line_gets_the_label_of_its_key(client):
    lines = pd.read_csv(ROOT / "examples" / "purchases-march.csv")
    found = client.fit(lines, group_by={"key": (key := "customer")}, params=QUICK)["id"]
    by_key = client.labels(found).to_pandas().set_index(key).cluster
    assert client.labels(found, include="all")["cluster"].to_pylist() == by_key[lines[key]].tolist()


def test_refusals_name_their_cause(client, job):
    phrases = [f"{'red apple' if n % 2 else 'fast train'} {n}" for n in range(60)]
    texts = client.fit(phrases, features="raw", params=QUICK)["id"]
    source = client.fit(FRAME[:99], params=QUICK)["id"]
    orphan = client.recut(source, 2)["id"]
    client.delete(source)
    for attempt, code in [
        (lambda: client.sql(texts, "sqlite", "t"), "needs_encoder"),
        (lambda: client.simplify(texts), "needs_encoder"),
        (lambda: client.sql(job, "oracle", "t"), "invalid_request"),
        (lambda: client.sql(job, "sqlite", ""), "invalid_request"),
        (lambda: client.labels(orphan, include="all"), "upload_expired"),
    ]:
        with pytest.raises(PeakmixError) as caught:
            attempt()
        assert caught.value.code == code
    assert "apple" in client.http.get(f"/jobs/{texts}/report").text
    assert client.rules(orphan)["fidelity"] > 0.9
