import pytest
from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, serious_findings
from tests.support.hub import effect
from tests.support.panels import Stream
from tests.web.workspace import fill

LAPTOP = {"width": 1360, "height": 880}
in_both_looks = pytest.mark.parametrize(
    ("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)], ids=["light", "dark phone"]
)


def faults_on(page, path, key=None):
    assert page.goto(path).status == 200
    if key:
        page.keyboard.press(key)
    is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return serious_findings(page) + [f"{path} scrolls sideways"] * is_too_wide


def test_the_whole_sidebar_fits_a_small_laptop_and_the_account_menu_any_window(hub, live_server, browser):
    hub.configure()
    everything = hub.account("lead", "admin", "reviewer", "auditor")
    page = browser.as_caller(live_server, everything, viewport={"width": 1280, "height": 620})
    page.goto("/queue/")
    links, account = page.get_by_role("navigation", name="Main").get_by_role("link"), page.locator(".account summary")
    expect(links.last).to_have_text("Audit")
    expect(links.last).to_be_in_viewport(ratio=1)
    expect(account).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 1280, "height": 400})
    expect(account).to_be_in_viewport(ratio=1)


@in_both_looks
def test_no_reviewers_page_has_a_serious_finding_or_scrolls_sideways(hub, live_server, browser, scheme, viewport):
    page = browser.as_caller(live_server, hub.authority, color_scheme=scheme, viewport=viewport)

    faults = faults_on(page, "/queue/", "?") + faults_on(page, "/cases/new/")
    cases = fill(hub)
    disputed = f"/cases/{cases['disputed']}/"
    paths = ["/queue/", "/queue/reopen/", "/cases/", f"/queue/bulk/?case={cases['short']}", f"{disputed}do/evidence/"]
    paths += [f"{disputed}record/{part}/" for part in ("reviews", "revisions", "trail")]
    paths += [f"/cases/{cases[name]}/" for name in ("flagged", "reopening", "storm")]
    for path in paths:
        faults += faults_on(page, path)
    for name, key in (("disputed", "r"), ("repeat", "e"), ("grave", "a")):
        faults += faults_on(page, f"/cases/{cases[name]}/", key)

    assert faults == []


@in_both_looks
def test_the_pages_that_measure_reviewing_pass_empty_and_with_a_certificate(
    hub, live_server, browser, scheme, viewport
):
    stream, account = Stream(hub), hub.account("in-charge", "admin", "operator")
    page = browser.as_caller(live_server, account, color_scheme=scheme, viewport=viewport)
    paths = ("/autonomy", "/operations/quality", "/people/habits", "/autonomy/work")

    faults = [fault for path in paths for fault in faults_on(page, path)]
    stream.certify()
    faults += [fault for path in paths for fault in faults_on(page, path)]

    expect(page.get_by_role("main")).to_contain_text("Turn it on?")
    assert faults == []


def test_adding_an_effect_on_a_laptop_hides_no_field_and_keeps_submit_in_view(hub, live_server, browser):
    cases = fill(hub)
    refund = effect("refund", "order:5", amount=48, currency="EUR", notify=True)
    cases["wordy"] = hub.review(statement="The parcel never reached the depot. " * 4, effects=[refund])["id"]
    page = browser.as_caller(live_server, hub.authority, viewport=LAPTOP)
    faults = []

    for name in ("disputed", "repeat", "wordy"):
        page.goto(f"/cases/{cases[name]}/")
        page.keyboard.press("e")
        page.get_by_text("Add an effect").click()
        expect(page.get_by_role("button", name="Submit and go to next")).to_be_in_viewport(ratio=1)
        faults += serious_findings(page)

    assert faults == []
