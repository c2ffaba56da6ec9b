import pytest
from playwright.sync_api import expect

from tests.support.agents import Commons
from tests.support.browser import PHONE, serious_findings


@pytest.mark.needs("chromium")
def test_an_admin_bans_an_agent_on_a_phone(hub, browser, live_server):
    hub.configure()
    commons = Commons(hub)
    (mallory,) = commons.agents("mallory")
    (record,) = commons.earn(mallory, 1, "REJECT")
    page = browser.as_caller(live_server, hub.admin, viewport=PHONE, color_scheme="dark")
    page.goto("/agents")
    findings = serious_findings(page)
    page.get_by_role("link", name="mallory").click()
    page.get_by_role("link", name="Confirm misconduct").click()
    page.get_by_label("Made up evidence or sources").check()
    page.get_by_label("The case that shows it").fill(record["case_id"])
    page.get_by_label("Ban it instead").check()
    page.get_by_label("Reason").fill("The source does not exist.")
    findings += serious_findings(page)
    page.get_by_role("button", name="Confirm misconduct").click()
    expect(page.get_by_text("takes no seat there")).to_be_visible()
    assert findings + serious_findings(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert commons.post(by=mallory).data["code"] == "banned"
