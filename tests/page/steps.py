"""What an analyst does on the page."""

from playwright.sync_api import expect

from tests.support.data import as_bytes
from tests.support.service import until

MARKUP = "<img src=x onerror=alert(1)>"


def field(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def select(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def press(page, name, role="button"):
    """By keyboard."""
    page.get_by_role(role, name=name, exact=True).press("Enter")


def type_in(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.select_text()
    box.press("Backspace")
    box.press_sequentially(text)
    box.press("Tab")


def choose(page, name, content, label="File to cluster"):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": as_bytes(content)}
    )


def go_home(page):
    """The screen before may have a place for a file too."""
    press(page, "Jobs", "link")
    expect(field(page, "Search by file name")).to_be_visible()


def open_job(page, service, job, tab="overview"):
    page.goto(f"{service.url}/#/jobs/{job}/{tab}")


def shown_job(page):
    """The id of the job whose overview comes up."""
    expect(page.locator(".heat")).to_be_visible()
    return page.url.split("/jobs/")[1].split("/")[0]


def downloaded(page, name):
    """The file that a button saves. Playwright does not hear of those that a stock Firefox does."""
    folder = page.context.browser.downloads
    before = set(folder.iterdir())
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            press(page, name)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path
    press(page, name)

    def saved():
        page.wait_for_timeout(50)
        new = set(folder.iterdir()) - before
        return not list(folder.glob("*.part")) and next((p for p in new if p.stat().st_size), None)

    return until(saved)
