"""What is done with a finished job."""

import sqlite3

import pandas as pd
import pytest
from playwright.sync_api import expect

from peakmix.wording import percent
from tests.page.steps import (
    MARKUP,
    choose,
    downloaded,
    field,
    go_home,
    open_job,
    press,
    select,
    shown_job,
    type_in,
)
from tests.support.data import APPLICANTS, as_bytes
from tests.support.planted import two_groupings

FRAME = (
    pd.read_csv(APPLICANTS, nrows=400)
    .rename(columns={"income": MARKUP})
    .replace("yes", "</svg><b>yes</b>")
)
NAME = "</title><script>alert(1)</script>"


@pytest.fixture(scope="module")
def job(service):
    files = {"file": ("Prêts <b>2025.csv", as_bytes(FRAME))}
    answer = service.http.post("/jobs", files=files, data={"options": '{"outcome": "defaulted"}'})
    return service.client.wait(answer.json()["id"])["id"]


def test_a_record_is_scored_as_it_was_typed_or_not_at_all(page, service, job):
    open_job(page, service, job, "score")
    answer = page.locator(".answer")
    press(page, "Score")
    expect(answer).to_have_text("Fill in at least one field.")
    for typed in ("7O000", "1,5"):
        field(page, MARKUP).fill(typed)
        page.keyboard.press("Enter")
        expect(answer).to_contain_text(f"holds '{typed}', which is not a number")
    record = {"age": "47", MARKUP: "75,000", "years_employed": "15", "housing": "own"}
    for name, value in record.items():
        field(page, name).fill(value)
    page.keyboard.press("Enter")
    (expected,) = service.client.assign([record | {MARKUP: 75000}], job_id=job)
    expect(answer.locator("h3")).to_have_text(f"{expected['cluster']} · {expected['name']}")
    expect(answer).to_contain_text(f"{percent(expected['probability'])} sure")
    assert "margin" not in answer.inner_text()

    press(page, "Overview", "link")
    press(page, f"Rename cluster {expected['runner_up']}")
    page.keyboard.type("Runner-up\n")
    press(page, "Score", "link")
    expect(answer.locator("ol li").first).to_contain_text("Runner-up")
    field(page, "age").fill("20")
    expect(answer).to_be_empty()


def test_a_name_shows_everywhere_and_outlasts_a_recut(page, service, job):
    open_job(page, service, job)
    expect(page.locator(".map .dots path")).to_have_count(400)
    expect(page.locator(".card .rule").first).to_contain_text("of the cluster")
    assert "ilhouette" not in page.locator("main").inner_text()
    page.get_by_text("Details: quality").press("Enter")
    expect(page.get_by_text("Silhouette")).to_be_visible()
    expect(page.locator("details .chart")).to_have_count(2)
    press(page, "Rename cluster 3")
    page.keyboard.type(f"{NAME}\n")
    for part in (".heat", ".map", ".bars", ".cards"):
        expect(page.locator(part)).to_contain_text(NAME)
    expect(page.get_by_label("Rename cluster 3")).to_be_focused()
    assert page.locator("main img, main b, main script").count() == 0
    color = page.locator(".card").nth(3).evaluate("card => card.style.borderTopColor")
    select(page, "Value of defaulted to show").select_option("no")
    expect(page.locator(".card .outcome").first).to_contain_text("defaulted is no for")
    expect(page.locator(".outcome-column")).to_contain_text("defaulted: no")

    press(page, "Take away", "link")
    field(page, "With all the file's columns").check()
    labels = downloaded(page, "Download labels")
    assert labels.name == f"Prêts-b-2025-{job[-6:]}-labels.csv"
    assert NAME in set((labelled := pd.read_csv(labels))["name"])
    select(page, "Database").select_option("sqlite")
    type_in(page, "Table", "loans")
    query = downloaded(page, "Download SQL")
    FRAME.to_sql("loans", database := sqlite3.connect(":memory:"))
    by_query = pd.read_sql(query.read_text(), database)
    assert (by_query["cluster"] == labelled["cluster"]).mean() > 0.95
    book = downloaded(page, "Download workbook")
    assert book.name.endswith(f"{job[-6:]}-report.xlsx")

    press(page, "Adjust", "link")
    type_in(page, "Number of clusters", "5")
    press(page, "Re-cut")
    expect(page.locator(".card")).to_have_count(5)
    expect(page.locator(".card").filter(has_text=NAME)).to_have_css("border-top-color", color)


def test_the_report_loads_nothing_keeps_markup_as_text_and_words_it_as_the_page_does(
    page, service, job
):
    service.client.rename(job, 3, NAME)
    open_job(page, service, job)
    expect(page.locator(".card")).to_have_count(4)
    said = page.locator(".card :is(h3, li, .outcome)").all_inner_texts()
    shares = [0, 1, 0.5, 0.125, 0.254, 0.0999, 0.0123, 0.99961, 0.00002]
    in_page = "async all => all.map((await import('/static/base/format.js')).percent)"
    assert page.evaluate(in_page, shares) == list(map(percent, shares))
    press(page, "Take away", "link")
    saved = downloaded(page, "Download report")
    for url in (f"{service.url}/jobs/{job}/report", saved.as_uri()):
        page.goto(url)
        assert page.locator(".card :is(h3, li, .outcome)").all_inner_texts() == said
        assert page.locator("img, b, script, link, a").count() == 0
        assert page.locator("svg").count() == 2
        expect(page.locator(".card").first).to_have_css("border-top-width", "4px")
        assert page.evaluate("performance.getEntriesByType('resource').length") == 0


def test_a_file_is_scored_with_its_drift_and_outcomes(page, service, job):
    open_job(page, service, job, "score")
    later = FRAME.assign(age=FRAME["age"] + 30).drop(columns="region")
    choose(page, "later.csv", later, "File to score")
    press(page, "Score the file")
    press(page, "“Columns that may be absent”")
    page.get_by_role("checkbox", name="region").check()
    press(page, "Score the file")
    expect(page.get_by_text("have drifted")).to_contain_text("age")
    expect(page.get_by_role("columnheader", name="yes</b>, now")).to_be_visible()
    page.get_by_role("listitem").filter(has_text="400 rows, drifted").get_by_role("link").click()
    expect(page.get_by_role("heading", name="later.csv")).to_be_visible()
    labels = downloaded(page, "Download labels")
    assert labels.name.startswith("later-")
    assert len(pd.read_csv(labels)) == 400


def test_a_model_is_named_moved_and_rolled_back(page, service, job):
    forty = service.client.recut(job, 40)["id"]
    for each in (job, forty):
        open_job(page, service, each, "export")
        expect(page.get_by_text(each[-6:])).to_be_visible()
        field(page, "Model name").fill("crédit 1")
        page.keyboard.press("Enter")
        expect(page.get_by_text("stands for this job")).to_be_visible()
    press(page, "Overview", "link")
    expect(page.locator(".heat tbody tr")).to_have_count(40)
    press(page, "age")
    column = page.locator(".heat [aria-sort]").evaluate("head => head.cellIndex") + 1
    ages = page.locator(f".heat tbody td:nth-child({column})").all_inner_texts()
    assert ages == sorted(ages, key=float, reverse=True)
    press(page, "Models", "link")
    assert service.http.get("/models/crédit 1").json()["job_id"] == forty
    press(page, f"Roll back to {job[-6:]}")
    expect(page.get_by_label(f"Roll back to {forty[-6:]}")).to_be_visible()
    assert service.http.get("/models/crédit 1").json()["job_id"] == job


def test_the_list_refreshes_and_is_searched_and_views_lie_side_by_side(page, service, job):
    page.goto(service.url)
    field(page, "Search by file name").fill("ÉTÉ")
    expect(page.get_by_text("No job matches")).to_be_visible()
    service.http.post("/jobs", files={"file": ("été.csv", as_bytes(two_groupings()[0]))})
    expect(page.locator(".listing li")).to_have_count(1)
    press(page, "été.csv", "link")
    page.get_by_role("link", name="to group these rows").press("Enter")
    expect(page.locator(".view").first.locator("li")).to_have_count(3)
    expect(page.locator(".view").nth(1).locator("li")).to_contain_text(["habit", "habit"])
    page.get_by_role("button", name="Use 2 clusters by habit").press("Enter")
    expect(page.locator(".card")).to_have_count(2)
    recut = shown_job(page)
    go_home(page)
    page.get_by_role("button", name=recut[-6:]).press("Enter")
    expect(page.get_by_text(recut[-6:])).to_have_count(0)
    assert service.http.get(f"/jobs/{recut}").status_code == 404


def test_a_slow_answer_does_not_land_on_another_screen(page, service, job):
    held = []
    page.route("**/recut", lambda route: held.append(route))
    page.route("**/map", lambda route: held.append(route))
    open_job(page, service, job)
    press(page, "Adjust", "link")
    type_in(page, "Number of clusters", "2")
    with page.expect_request("**/recut"):
        press(page, "Re-cut")
    press(page, "Models", "link")
    expect(page.get_by_role("heading", name="Models")).to_be_visible()
    for route in held:
        route.fulfill(json={"id": job, "points": []})
    page.wait_for_timeout(300)
    assert len(held) == 2
    assert page.url.endswith("#/models")
    expect(page.get_by_role("alert")).to_have_count(0)
