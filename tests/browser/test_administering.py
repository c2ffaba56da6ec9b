from playwright.sync_api import expect

from tests.support.browser import PASSWORD, PHONE, serious_findings
from tests.support.hub import SUPPORT, effect
from tests.support.servers import eventually

RULE = "rules:\n  - {id: refunds, when: \"signal.statement.contains('refund')\", action: %s}\n"


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name).click()


def test_an_admin_goes_from_an_empty_installation_to_a_decided_case_and_works_a_breaker(embedded, browser, endpoint):
    stranger = browser.page(embedded.start().url)
    stranger.goto("/")
    expect(stranger.get_by_text("reviewhub user admin --role admin --password")).to_be_visible()
    page = browser.as_new_account(embedded, "admin", "admin")
    expect(page.get_by_text("0 of 5 done")).to_be_visible()

    follow(page, "Add reviewer")
    follow(page, "Your own service")
    page.get_by_label("Name", exact=True).fill("service")
    page.get_by_label("Address").fill(endpoint.on("/review", SUPPORT))
    press(page, "Add reviewer")
    press(page, "Send the sample")
    expect(page.get_by_text("service supports, 90% sure")).to_be_visible()

    follow(page, "Go on with getting started")
    follow(page, "New domain")
    page.get_by_label("Name", exact=True).fill("payments")
    press(page, "Create domain")

    follow(page, "Go on with getting started")
    follow(page, "Add program")
    page.get_by_label("Name", exact=True).fill("support-agent")
    press(page, "Add program")
    press(page, "Issue token")
    token = page.locator("#new-token").inner_text()
    page.evaluate("delete Navigator.prototype.clipboard")  # As over plain HTTP.
    press(page, "Copy")
    agent = embedded.client(token)
    case_id = agent.post("/review-cases", json={"domain": "payments", "statement": "A refund is due."}).json()["id"]

    page.goto("/policies/payments/edit")
    text = page.get_by_label("Policy", exact=True)
    text.fill("")
    text.press("ControlOrMeta+V")
    expect(text).to_have_value(token)
    text.fill("id: payments\n" + RULE % "IGNORED")
    expect(page.locator("#findings")).to_contain_text("Line 3")
    expect(page.locator("#line-3")).to_contain_text("Input should be")
    expect(text).to_have_value("id: payments\n" + RULE % "IGNORED")
    text.fill("id: payments\n" + RULE % "HUMAN_GATE, priority: P1")
    press(page, "Review changes")
    expect(page.locator("#backtest")).to_contain_text(f"{case_id} A refund is due.")
    press(page, "Activate as revision 2")
    expect(page.get_by_text("Now in force: policy payments@2.")).to_be_visible()

    follow(page, "Go on with getting started")
    press(page, "Make me a reviewer")
    eventually(lambda: agent.get(f"/review-cases/{case_id}").json()["status"] == "WAITING_HUMAN")
    follow(page, f"Open {case_id}")
    page.get_by_role("radio", name="Approve").first.check()
    page.keyboard.press("Control+Enter")
    assert agent.get(f"/review-cases/{case_id}", params={"wait": 30}).json()["outcome"] == "APPROVED"
    page.wait_for_url("**/queue/**")
    page.goto("/setup")
    expect(page.get_by_text("5 of 5 done")).to_be_visible()

    page.goto("/reviewers/service")
    for button, health in (("Open the breaker", "breaker open"), ("Reset", "healthy")):
        page.get_by_label("Reason").fill(f"Now {health}.")
        press(page, button)
        expect(page.locator(".page-head .badge")).to_have_text(health)
        expect(page.locator("#breaker li").first).to_contain_text(f"Now {health}.")


def test_with_no_script_an_admin_activates_a_policy_and_invites_a_colleague(hub, live_server, browser):
    page = browser.as_caller(live_server, hub.admin, java_script_enabled=False)
    page.goto("/policies/default/edit")
    page.get_by_label("Policy", exact=True).fill("id: default\n" + RULE % "HUMAN_GATE")
    press(page, "Review changes")
    press(page, "Activate as revision 2")
    expect(page.get_by_text("Ask a person")).to_be_visible()

    page.goto("/people/new/person")
    page.get_by_label("Name", exact=True).fill("colleague")
    press(page, "Add person")
    press(page, "Make a password link")
    colleague = browser.page(live_server.url, java_script_enabled=False)
    colleague.goto(page.locator("#password-link").inner_text())
    colleague.get_by_label("Password", exact=True).fill(PASSWORD)
    colleague.get_by_label("The same again").fill(PASSWORD)
    press(colleague, "Set password and sign in")
    expect(colleague.get_by_role("heading", name="Queue")).to_be_visible()


def empty_pages(page):
    lists = ["/setup", "/reviewers", "/reviewers/-/errors", "/policies", "/policies/default", "/destinations"]
    forms = ["/reviewers/-/new", "/reviewers/-/new/llm", "/reviewers/-/new/check", "/destinations/-/new"]
    forms += ["/policies/-/new", "/policies/-/limits", "/policies/-/load", "/people/new/person", "/people/grant"]
    for address in (*lists, "/people?kind=programs", "/people/groups", *forms):
        page.goto(address)
        yield


def full_pages(page, hub):
    hub.configure(["first", "second"], rules=[{"id": "refunds", "when": "signal.type == 'x'", "action": "HUMAN_GATE"}])
    for number in range(10):
        hub.answers["first"] = hub.answers["second"] = SUPPORT | {"verdict": "oppose" if number < 3 else "support"}
        hub.reviewer.decide(hub.review(statement=f"Refund {number}.", effects=[effect("add_note")])["id"])
    hub.admin.ok("reviewers/first/breaker", action="open", reason="It invents sources.")
    hub.configure(mode="auto_low_risk")
    hub.run()
    draft = hub.reviewer.ok("domains/work/drafts", policy="id: work\n", note="Start again")["id"]
    addresses = ["/reviewers", "/reviewers/-/errors", "/reviewers/first", "/reviewers/first/versions/1", "/policies"]
    addresses += ["/policies/work", "/policies/work/revisions", "/policies/work/compare?from=2&to=1"]
    for address in (*addresses, f"/policies/-/drafts/{draft}", "/destinations", "/destinations/ledger", "/people"):
        page.goto(address)
        yield

    page.goto("/policies/work/edit")
    for text, result in (("id: work\nmode: wrong\n", "#line-2"), ("id: work\n" + RULE % "IGNORE", "#backtest")):
        page.get_by_label("Policy", exact=True).fill(text)
        press(page, "Review changes")
        page.locator(result).wait_for()
        yield
    page.get_by_text("Try a signal").click()
    press(page, "Try it on this text")
    page.locator("#ruling").wait_for()
    yield

    page.goto("/people/groups")
    page.get_by_label("New group").fill("legal")
    press(page, "Create group")
    page.get_by_label("Account to add").fill("reviewer")
    press(page, "Add member")
    page.get_by_text("has joined").wait_for()
    yield
    page.goto("/tokens")
    press(page, "Issue token")
    page.locator("#new-token").wait_for()
    yield
    page.goto(f"/people/{hub.reviewer.account.pk}")
    press(page, "Make a password link")
    link = page.locator("#password-link").inner_text()
    yield
    page.goto(link)
    yield


def test_every_page_passes_axe_in_light_and_dark_and_fits_a_phone(hub, live_server, browser):
    page, findings = browser.as_caller(live_server, hub.admin), []
    desktop = page.viewport_size
    for pages in (empty_pages(page), full_pages(page, hub)):
        for _ in pages:
            findings += serious_findings(page)
            page.emulate_media(color_scheme="dark")
            page.set_viewport_size(PHONE)
            findings += serious_findings(page)
            if page.evaluate("document.documentElement.scrollWidth") > PHONE["width"]:
                findings.append(f"{page.url} is wider than a phone")
            page.emulate_media(color_scheme="light")
            page.set_viewport_size(desktop)
    assert findings == []
