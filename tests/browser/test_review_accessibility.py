import pytest

from tests.support.browser import DESKTOP, PHONE, serious_findings
from tests.web.workspace import fill


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)], ids=["light", "dark phone"])
def test_no_reviewers_page_has_a_serious_finding_or_scrolls_sideways(hub, live_server, browser, scheme, viewport):
    page = browser.as_caller(live_server, hub.authority, color_scheme=scheme, viewport=viewport)

    def faults_at(path, key=None):
        assert page.goto(path).status == 200
        if key:
            page.keyboard.press(key)
        is_too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
        return serious_findings(page) + [f"{path} scrolls sideways"] * is_too_wide

    faults = faults_at("/queue/", "?") + faults_at("/cases/new/")
    cases = fill(hub)
    disputed = f"/cases/{cases['disputed']}/"
    paths = ["/queue/", "/queue/reopen/", "/cases/", f"/queue/bulk/?case={cases['short']}", f"{disputed}do/evidence/"]
    paths += [f"{disputed}record/{part}/" for part in ("reviews", "revisions", "trail")]
    paths += [f"/cases/{cases[name]}/" for name in ("flagged", "reopening", "storm")]
    for path in paths:
        faults += faults_at(path)
    for name, key in (("disputed", "r"), ("repeat", "e"), ("grave", "a")):
        faults += faults_at(f"/cases/{cases[name]}/", key)

    assert faults == []
