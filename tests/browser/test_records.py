import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, serious_findings
from tests.support.records import CLAIM, Store

REVISED = "The bridge opened in 1933."


def test_a_record_is_asserted_disputed_retracted_and_resubmitted_and_shows_each_day(hub, live_server, browser):
    def window(caller):
        return browser.as_caller(live_server, caller)

    def approve(page, address):
        hub.run()
        page.goto(address)
        page.locator("#open-cases").get_by_role("link").click()
        page.locator("[name=decision][value=APPROVE]").check()
        page.locator("textarea[name=reason]").fill("The gazette of the time is the better source.")
        page.keyboard.press("Control+Enter")
        page.wait_for_url(lambda url: "/cases/" not in url)
        hub.run()

    def send(page):
        page.get_by_role("button", name="Send for review").click()

    author, first = window(hub.account("author", "reviewer")), window(hub.reviewer)
    author.goto("/records/")
    author.get_by_role("link", name="Submit a record").first.click()
    author.get_by_label("Statement").fill(CLAIM)
    author.get_by_label("What it says").fill("The plaque says 1932.")
    send(author)
    expect(author.locator("#status")).to_have_text("Candidate")
    address = author.url

    hub.jump(days=1)
    approve(first, address)
    first.goto(address)
    expect(first.locator("#status")).to_have_text("Asserted")

    hub.jump(days=1)
    first.get_by_role("link", name="Dispute", exact=True).click()
    first.get_by_label("What is wrong with it").fill("It was a year later.")
    send(first)
    expect(first.get_by_role("alert")).to_have_text("A dispute needs evidence.")
    first.get_by_label("What it says").fill("The gazette reports the opening in 1933.")
    send(first)
    expect(first.locator("#held")).to_contain_text("Disputed. It was a year later.")

    hub.jump(days=1)
    for person in (hub.second_reviewer, hub.authority):
        approve(window(person), address)
    author.goto(address)
    expect(author.locator("#status")).to_have_text("Retracted")
    expect(author.get_by_role("main")).to_contain_text("cools down until")

    hub.jump(days=1, minutes=5)
    author.reload()
    author.get_by_role("link", name="Resubmit").click()
    author.get_by_label("Statement").fill(REVISED)
    send(author)
    expect(author.locator("#held")).to_contain_text(REVISED)

    days = {2: "Candidate", 3: "Asserted", 4: "Disputed", 5: "Retracted"}
    for day, status in days.items():
        author.get_by_label("As of").fill(f"2030-01-0{day}")
        author.get_by_role("button", name="Show").click()
        expect(author.locator("#status")).to_have_text(status)
        expect(author.locator("#held")).to_contain_text(CLAIM)
        expect(author.locator("#history > ol > li")).to_have_count(day - 1)
    latest = author.locator("#history > ol > li").first
    expect(latest).to_contain_text("The gazette of the time is the better source.")
    latest.get_by_role("link", name="RC-").click()
    expect(author.get_by_role("main")).to_contain_text("This is false")


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE, "color_scheme": "dark"}])
def test_the_pages_of_records_are_accessible_and_fit_the_window(hub, live_server, browser, options):
    hub.configure()
    store = Store(hub)
    held = store.asserted("W" * 300, subject="storm", predicate="before", object="outage")
    held = store.decide(store.propose(held, "qualify", qualification="Roughly."))
    disputed = store.dispute(store.asserted()).data
    page = browser.as_caller(live_server, hub.reviewer, **options)
    for path in ("", "new/", f"{held['id']}/", f"{held['id']}/supersede/", f"{disputed['id']}/?as_of=2031-01-01"):
        page.goto(f"/records/{path}")
        assert serious_findings(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
