"""The page on PostgreSQL and Redis, with keys, while parts come and go."""

import pytest
from playwright.sync_api import expect

from tests.page.steps import choose, field, go_home, press, select
from tests.support.data import APPLICANTS
from tests.support.servers import Redis
from tests.support.service import Service, start_worker, until


@pytest.fixture(scope="module")
def api(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("page")
    with Redis(folder) as redis:
        settings = {
            "PEAKMIX_DATABASE_URL": postgres.new_database(),
            "PEAKMIX_BROKER_URL": redis.url,
        }
        with start_worker(folder, settings) as worker, Service(folder, settings, "api") as api:
            api.worker, api.redis = worker, redis
            yield api.warm()


def sign_in(page, api, key=None):
    field(page, "API key").fill(key or api.http.headers["Authorization"].split()[1])
    page.keyboard.press("Enter")


def test_a_running_job_is_cancelled_and_started_again_through_a_restart(page, api, postgres):
    slow = api.client.submit(APPLICANTS, params={"steps": 100_000}, ignore=["region"])["id"]
    page.goto(f"{api.url}/#/jobs/{slow}")
    sign_in(page, api)
    expect(page.get_by_text("Working: training")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("was cancelled")).to_be_visible()
    assert api.client.job(slow)["status"] == "cancelled"

    press(page, "Back to the settings")
    choose(page, "applicants.csv", APPLICANTS.read_bytes())
    expect(select(page, "Use of region")).to_have_value("unused")
    go_home(page)
    choose(page, "applicants.csv", APPLICANTS.read_bytes())
    with api.worker.frozen():
        press(page, "Find clusters")
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        api.kill()
        expect(page.get_by_text("cannot be reached")).to_be_visible()
        for server in (postgres, api.redis):
            server.stop()
            server.start()
        api.start()
    expect(page.locator(".card")).to_have_count(4)
    expect(page.get_by_text("cannot be reached")).to_have_count(0)


def test_nothing_stays_on_screen_without_a_key(page, api):
    before = set(api.keys("list").splitlines())
    key = api.keys("create")
    (line,) = set(api.keys("list").splitlines()) - before
    page.goto(api.url)
    expect(page.get_by_text("keys create")).to_be_visible()
    sign_in(page, api, "wrong")
    expect(page.get_by_text("not accepted")).to_be_visible()
    for leave in (lambda: press(page, "Sign out"), lambda: api.keys("revoke", line.split()[0])):
        until(lambda: api.http.get("/jobs", headers={"Authorization": f"Bearer {key}"}).is_success)
        sign_in(page, api, key)
        choose(page, "secret.csv", APPLICANTS.read_bytes())
        expect(page.locator(".first-rows")).to_contain_text("A00001")
        leave()
        expect(field(page, "API key")).to_be_focused()
        assert not any(word in page.content() for word in ("A00001", "secret"))
        assert page.evaluate("sessionStorage.length") == 0
    sign_in(page, api)
    expect(page.get_by_role("heading", name="New job")).to_be_visible()
