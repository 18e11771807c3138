"""A real browser at a phone's width. `pytest tests/page --browser firefox` uses the other one."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import program

PHONE = 375
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(pytestconfig, tmp_path_factory):
    name, downloads = pytestconfig.getoption("browser"), tmp_path_factory.mktemp("downloads")
    with sync_playwright() as playwright:
        browser = playwright[name].launch(
            channel="moz-firefox" if name == "firefox" else None,
            executable_path=program(name),
            downloads_path=downloads,
            firefox_user_prefs={"browser.download.alwaysOpenPanel": False},  # it takes the keys
        )
        browser.downloads = downloads
        yield browser


@pytest.fixture
def page(browser):
    """It must end with no fault of a script's, no call to another host, and nothing too wide."""
    page = browser.new_page(viewport={"width": PHONE, "height": 800})
    page.set_default_timeout(60_000)
    faults = []
    page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: dialog.accept())
    page.on(
        "request",
        lambda r: "127.0.0.1" in r.url or r.url.startswith("file:") or faults.append(r.url),
    )
    yield page
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert [each for each in faults if "favicon.ico" not in each] == []  # Firefox asks by itself
    assert width <= PHONE
