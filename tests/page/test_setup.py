"""From a file to a job."""

import io

import pandas as pd
from playwright.sync_api import expect

from tests.page.steps import (
    MARKUP,
    choose,
    field,
    go_home,
    open_job,
    press,
    select,
    shown_job,
    type_in,
)
from tests.support import media
from tests.support.data import APPLICANTS, ROOT


def first_row(page):
    return page.locator(".first-rows tbody tr").first.locator("td")


def test_a_misread_file_is_mended_and_the_fit_uses_what_the_preview_shows(page, service):
    bands = ["65+", "9-17", "65+", "under 9"]
    lines = [
        f"{n % 7 or 77};1,{100 + n};{bands[n % 4]};2021-03-{n % 28 + 1:02};x" for n in range(60)
    ]
    text = "\n".join([f"a;b;c;d;e\nvisits;spend;Größe;day;{MARKUP}", *lines])
    assert "default-src 'none'" in page.goto(service.url).headers["content-security-policy"]
    choose(page, "shop.csv", text.encode("cp1252"))
    select(page, "Use of a").select_option("outcome")
    type_in(page, "Header line", "2")
    expect(select(page, "Use of visits")).to_have_value("feature")
    expect(select(page, "Use of a")).to_have_count(0)
    select(page, "Encoding").select_option("cp1251")
    expect(select(page, "Use of GrцЯe")).to_be_visible()
    select(page, "Encoding").select_option("cp1252")

    expect(alert := page.get_by_role("alert")).to_contain_text("thousands or decimals")
    expect(alert).not_to_contain_text("table.")
    press(page, "Find clusters")
    press(page, "“Decimal mark”")
    expect(select(page, "Decimal mark")).to_be_focused()
    select(page, "Decimal mark").select_option(",")
    expect(first_row(page)).to_have_text(["77", "1.1", "65+", "2021-03-01", "x"])
    press(page, "More for visits")
    type_in(page, "Codes for missing", "77, 88")
    expect(page.locator(".holds").first).to_have_text("1 to 69 missing")
    type_in(page, "Importance", "2,5")

    select(page, "Type of Größe").select_option("ordinal")
    expect(page.locator(".holds").nth(2)).to_have_text("under 9 < 9-17 < 65+")
    press(page, "Move under 9 down")
    expect(page.locator(".holds").nth(2)).to_have_text("9-17 < under 9 < 65+")
    page.keyboard.press("Enter")
    expect(page.locator(".holds").nth(2)).to_have_text("9-17 < 65+ < under 9")

    for name in ("day", MARKUP):
        expect(select(page, f"Use of {name}")).to_have_value("unused")
        select(page, f"Use of {name}").select_option("feature")
    expect(select(page, f"Use of {MARKUP}")).to_have_value("unused")  # a constant cannot be used
    uses = page.locator("select[aria-label^=Use]").evaluate_all("all => all.map(s => s.value)")
    press(page, "Find clusters")
    columns = service.client.job(shown_job(page))["table"]["columns"]
    assert uses == [each["role"] for each in columns] == ["feature"] * 4 + ["unused"]
    assert (columns[0]["weight"], columns[2]["levels"]) == (2.5, ["9-17", "65+", "under 9"])


def test_another_sheet_another_delimiter_and_the_same_file_again(page, service, tmp_path):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        pd.DataFrame({"big": range(30)}).to_excel(writer, sheet_name="Notes", index=False)
        pd.DataFrame({"small": [1.5] * 9}).to_excel(writer, sheet_name="2", index=False)
    page.goto(service.url)
    choose(page, "book.xlsx", book.getvalue())
    select(page, "Sheet").select_option("2")
    expect(select(page, "Use of small")).to_be_visible()

    go_home(page)
    (path := tmp_path / "mine.csv").write_text("age,income\n")
    field(page, "File to cluster").set_input_files(path)
    expect(page.get_by_role("alert")).to_contain_text("a header, but no rows")
    path.write_text("x|y,z\n" + "".join(f"{n}|a,{n % 3}\n" for n in range(9)))
    page.get_by_text("Use another file").press("Enter")
    field(page, "File to cluster").set_input_files(path)
    expect(first_row(page)).to_have_count(2)
    select(page, "Between cells").select_option("|")
    expect(first_row(page)).to_have_text(["0", "a,0"])
    assert field(page, "File to cluster").input_value() == ""  # or no change would be reported


def test_impossible_choices_are_refused_and_a_failure_keeps_the_settings(page, service):
    frame = pd.DataFrame({"kind": ["a"] * 37 + ["b", "c", "d"], "note": ["x", "y"] * 20})
    page.goto(service.url)
    choose(page, "few.csv", frame)
    select(page, "Use of note").select_option("describe")
    select(page, "Type of kind").select_option("numeric")
    expect(alert := page.get_by_role("alert")).to_contain_text("'kind'")
    select(page, "Type of kind").select_option("categorical")
    for k, share, words in [
        ("2O", "", 'is "2O", but must be a whole number'),
        ("5", "", "only 4 distinct rows"),
        ("3", "1O", "a percentage under 100"),
        ("3", "40%", "Lower “Number of clusters” to 2"),
    ]:
        type_in(page, "Number of clusters", k)
        type_in(page, "Smallest cluster", share)
        press(page, "Find clusters")
        expect(alert).to_contain_text(words)
    assert page.url.endswith("#/new")
    type_in(page, "Smallest cluster", "20")
    press(page, "Find clusters")
    expect(alert).to_contain_text("No 3 clusters were found")
    page.reload()
    press(page, "“Smallest cluster”")
    expect(field(page, "Smallest cluster")).to_have_value("20")
    choose(page, "few.csv", frame)
    expect(select(page, "Use of note")).to_have_value("describe")
    type_in(page, "Smallest cluster", "")
    press(page, "Find clusters")
    expect(page.locator(".card")).to_have_count(3)


def test_lines_are_rolled_up_and_next_quarter_continues_them(page, service):
    page.goto(service.url)
    choose(page, "march.csv", (ROOT / "examples/purchases-march.csv").read_bytes())
    expect(first_row(page)).to_have_count(4)
    select(page, "Roll up by").select_option("customer")
    select(page, "Date of each line").select_option("day")
    select(page, "Use of tenure_days").select_option("describe")
    type_in(page, "Number of clusters", "3 to 5")
    type_in(page, "Smallest cluster", "7")
    press(page, "Find clusters")
    asked = service.client.job(march := shown_job(page))["asked"]
    assert asked == {
        "k": [3, 5],
        "min_share": 0.07,
        "describe": ["tenure_days"],
        "group_by": {"key": "customer", "date": "day"},
    }
    service.client.rename(march, 0, "Regulars")

    open_job(page, service, march, "adjust")
    press(page, "Refit from this job")
    june = pd.read_csv(ROOT / "examples/purchases-june.csv")
    choose(page, "june.csv", june.drop(columns="channel"))
    expect(page.get_by_text('This file lacks "channel"')).to_be_visible()
    expect(select(page, "Use of tenure_days")).to_have_value("describe")
    expect(field(page, "Number of clusters")).to_have_value("3 to 5")
    press(page, "Find clusters")
    expect(page.locator(".card").first).to_contain_text("0 · Regulars")
    press(page, "Adjust", "link")
    press(page, "Compare")
    expect(page.get_by_text("keep their cluster")).to_be_visible()
    expect(page.locator(".moves tbody tr").first.locator(".move").first).to_contain_text("Regulars")


def test_weights_guiding_and_a_refit_that_drops_them(page, service):
    frame = pd.read_csv(APPLICANTS, nrows=300).assign(w=[1, 2, 3] * 100)
    page.goto(service.url)
    choose(page, "weighted.csv", frame)
    expect(field(page, "Guide by the outcome")).to_be_disabled()
    for name, use in {"region": "outcome", "defaulted": "outcome", "w": "weight"}.items():
        select(page, f"Use of {name}").select_option(use)
    expect(select(page, "Use of region")).to_have_value("feature")
    field(page, "Guide by the outcome").check()
    press(page, "Find clusters")
    asked = service.client.job(first := shown_job(page))["asked"]
    assert asked == {"outcome": "defaulted", "guide": True, "row_weight": "w"}

    go_home(page)
    choose(page, "later.csv", frame)
    select(page, "Continue from").select_option(first)
    expect(select(page, "Use of w")).to_have_value("weight")
    select(page, "Use of w").select_option("feature")
    select(page, "Use of defaulted").select_option("unused")
    press(page, "Find clusters")
    job = service.client.job(shown_job(page))
    roles = {each["name"]: each["role"] for each in job["table"]["columns"]}
    assert [roles[name] for name in ("age", "w", "defaulted")] == ["feature", "feature", "unused"]
    assert (job["options"]["start_from"], job["options"]["guide"]) == (first, False)


def test_from_a_zip_of_images_to_a_scored_image(page, service):
    files, _, _ = media.collection(["image"])
    page.goto(service.url)
    choose(page, "pictures.zip", media.zipped(files))
    page.get_by_text("Details").click()
    select(page, "Text and media").select_option("raw")
    press(page, "Find clusters")
    expect(page.locator(".card")).to_have_count(3)
    expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 72)
    press(page, "Score", "link")
    choose(page, "new.png", files["image/000.png"], "image")
    press(page, "Score")
    expect(page.locator(".answer")).to_contain_text("image sets it apart")
