"""The page, in a real browser."""

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import media
from tests.support.data import APPLICANTS, as_bytes
from tests.support.planted import two_groupings
from tests.support.servers import program
from tests.support.service import Service

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 375, "height": 800})
    page.set_default_timeout(60_000)
    page.faults = []
    page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on(
        "request", lambda request: "127.0.0.1" in request.url or page.faults.append(request.url)
    )
    yield page
    page.close()


def choose(page, label, name, content):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def test_from_a_table_to_a_scored_record_with_markup_kept_as_text(page, service):
    frame = (
        pd.read_csv(APPLICANTS, nrows=400)
        .rename(columns={"income": MARKUP})
        .replace("rent", "<b>rent</b>")
    )
    assert "default-src 'none'" in page.goto(service.url).headers["content-security-policy"]
    choose(page, "File to cluster", f"{MARKUP}.csv", as_bytes(frame))
    page.get_by_label("Type of late_payments").select_option("ordinal")
    expect(page.get_by_text("set in the options")).to_be_visible()
    page.get_by_label("Use of region").select_option("unused")
    page.get_by_label("Use of defaulted").select_option("outcome")
    page.get_by_role("button", name="Find clusters").press("Enter")
    expect(page.get_by_role("heading", name=f"4 clusters in {MARKUP}.csv")).to_be_visible()
    expect(page.locator(".card .outcome").first).to_contain_text("defaulted is yes for")
    expect(page.locator(".map path")).to_have_count(400)

    page.get_by_label("Rename cluster 0").press("Enter")
    page.keyboard.type("<script>prime</script>\n")
    expect(page.locator(".sizes")).to_contain_text("<script>prime</script>")
    for name, value in {
        "age": "47",
        MARKUP: "75000",
        "years_employed": "15",
        "housing": "own",
    }.items():
        page.get_by_label(name, exact=True).fill(value)
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("Cluster 0 · <script>prime</script>")
    expect(page.locator(".answer")).to_contain_text("margin")
    assert page.locator(".answer ol li").count() > 0
    assert page.locator("main img, main b, main script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    with page.expect_download() as download:
        page.get_by_role("button", name="Download labels").click()
    assert len(pd.read_csv(download.value.path())) == 400
    page.get_by_label("Number of clusters", exact=True).fill("2")
    page.get_by_role("button", name="Re-cut").click()
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_role("link", name="New job").click()
    expect(page.get_by_role("link", name=f"{MARKUP}.csv (re-cut)")).to_be_visible()
    assert page.faults == []


def test_another_view_is_one_click_away(page, service):
    page.goto(f"{service.url}/#/jobs/{service.client.fit(two_groupings()[0])['id']}")
    expect(page.locator(".card")).to_have_count(3)
    page.get_by_role("button", name="2 clusters by habit").click()
    expect(page.locator(".card")).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.faults == []


def test_from_a_zip_of_images_to_a_scored_image(page, service):
    files, _, _ = media.collection(["image"])
    page.goto(service.url)
    choose(page, "File to cluster", "pictures.zip", media.zipped(files))
    page.get_by_text("More settings").click()
    page.get_by_label("Text and images").select_option("raw")
    page.get_by_role("button", name="Find clusters").click()
    expect(page.locator(".card")).to_have_count(3)
    expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 72)
    choose(page, "image", "new.png", files["image/000.png"])
    page.get_by_role("button", name="Score").click()
    expect(page.locator(".answer")).to_contain_text("image sets it apart")
    assert page.faults == []


def test_it_asks_for_a_key_says_what_went_wrong_and_cancels(page, tmp_path):
    with Service(tmp_path, command="api") as service:
        key = service.keys("create")
        page.goto(service.url)
        for attempt, words in (("wrong", "keys create"), (key, "not accepted")):
            expect(page.get_by_role("dialog")).to_contain_text(words)
            page.get_by_label("API key", exact=True).fill(attempt)
            page.keyboard.press("Enter")
        choose(page, "File to cluster", "noise.bin", bytes(range(256)))
        expect(page.get_by_role("alert")).to_contain_text("binary")
        choose(page, "File to cluster", "applicants.csv", APPLICANTS.read_bytes())
        page.get_by_role("button", name="Find clusters").click()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("was cancelled")).to_be_visible()


def test_the_report_loads_nothing_keeps_markup_as_text_and_words_it_as_the_page_does(
    page, service, tmp_path
):
    frame = pd.read_csv(APPLICANTS, nrows=300).rename(columns={"income": MARKUP})
    job = service.client.fit(frame.replace("yes", "</svg><b>yes</b>"), outcome="defaulted")["id"]
    service.client.rename(job, 0, "</title><script>alert(1)</script>")
    page.goto(f"{service.url}/#/jobs/{job}")
    expect(page.locator(".map path").first).to_be_attached()
    said = page.locator(".card :is(h3, li, .outcome)").all_inner_texts()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    download.value.save_as(tmp_path / "report.html")
    for url in (f"{service.url}/jobs/{job}/report", (tmp_path / "report.html").as_uri()):
        page.goto(url)
        assert page.locator(".card :is(h3, li, .outcome)").all_inner_texts() == said
        assert page.locator("img, b, script, link, a").count() == 0
        assert page.locator("svg").count() == 2
        expect(page.locator(".card").first).to_have_css("border-top-width", "4px")
        assert page.evaluate("performance.getEntriesByType('resource').length") == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.faults == [url]
