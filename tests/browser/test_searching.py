from playwright.sync_api import expect

from reviewhub.core import stretches
from reviewhub.web.audit import site
from reviewhub.web.review import lists
from tests.support.browser import serious_findings


def test_a_search_that_has_found_nothing_goes_on_by_itself(hub, live_server, browser, monkeypatch):
    monkeypatch.setattr(stretches, "SEARCHED_AT_ONCE", 2)
    monkeypatch.setattr(site, "SEARCHED_AT_ONCE", 2)
    hub.configure()
    hub.reviewer.decide(hub.review(statement="A needle")["id"])
    for number in range(6):
        hub.review(statement=f"Hay {number}")
    page = browser.as_caller(live_server, hub.auditor)

    page.goto("/cases/?q=needle")
    expect(page.get_by_role("link", name="A needle")).to_be_visible()
    page.goto("/cases/?q=thimble")
    expect(page.get_by_role("heading", name="No case matches")).to_be_visible()
    page.goto("/admin/cases/case/?person=reviewer")
    expect(page.get_by_role("link", name="A needle")).to_be_visible()
    expect(page.locator("#result_count")).to_contain_text("1 case in this part of the log")
    page.goto("/cases/?q=hay")
    expect(page.get_by_role("link", name="Search older cases")).to_be_visible()
    assert serious_findings(page) == []

    monkeypatch.setattr(lists, "WORDS_SEARCHED_AT_ONCE", 2)
    hub.review(statement="A thimble")
    page = browser.as_caller(live_server, hub.reviewer)
    page.goto("/queue/?q=thimble")
    expect(page.get_by_role("link", name="A thimble")).to_be_visible()
    page.goto("/queue/?q=needle")
    expect(page.get_by_role("heading", name="Nothing in the rest of the queue matches")).to_be_visible()
