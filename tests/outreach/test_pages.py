import pytest
from playwright.sync_api import expect

from tests.support import trouble
from tests.support.browser import DESKTOP, PHONE, serious_findings
from tests.support.endpoints import Reply

PAGES = ("", "/team", "/mail", "/feed", "/team/edit", "/-/new-subscription", "/team/remove")


@pytest.mark.needs("chromium")
def test_an_admin_adds_and_tests_a_channel_and_every_page_is_accessible(
    hub, browser, live_server, room, mail, endpoint
):
    trouble.two_domains(hub)
    page = browser.as_caller(live_server, hub.admin)
    page.goto("/notifications")
    page.get_by_role("link", name="Add channel").click()
    page.get_by_label("Name", exact=True).fill("team")
    page.get_by_label("Variable that holds").fill("REVIEWHUB_KEY_CHAT")
    page.get_by_role("button", name="Add channel").click()
    page.get_by_role("button", name="Send a test").click()
    expect(page.get_by_text("The test was sent")).to_be_visible()
    assert len(room.texts) == 1

    room.answer(Reply(status=404))
    feed = {"id": "feed", "url": endpoint.url("/gone"), "secret_env": "REVIEWHUB_KEY_EVENTS", "account": "admin"}
    people = {"id": "mail", "url_env": "REVIEWHUB_KEY_MAIL", "to": "people", "every": "1d", "at": "09:00"}
    hub.apply({"notifications": [people], "subscriptions": [feed]})
    hub.reviewer.ok("me/notifications", address="ann@example.com")
    assert hub.authority
    trouble.refund(hub)
    findings = []
    for size, scheme in ((DESKTOP, "light"), (PHONE, "dark")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        for path in (*(f"/notifications{rest}" for rest in PAGES), "/your-notifications"):
            assert page.goto(path).ok
            findings += serious_findings(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], path
    assert findings == []
