from playwright.sync_api import expect

from tests.support.browser import serious_findings


def test_a_person_signs_out_from_the_sidebar(hub, live_server, browser):
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto("/accounts/password/change/")
    assert serious_findings(page) == []

    page.locator(".account summary").click()
    page.get_by_role("button", name="Sign out").click()

    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert serious_findings(page) == []
