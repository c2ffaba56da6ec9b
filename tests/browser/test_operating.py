import pytest
from playwright.sync_api import expect

from cases.models import Quarantine
from reviewhub.core.models import Change
from reviewhub.tasks.lanes import beat_heart
from reviewhub.web.audit.logs import site
from tests.support import trouble
from tests.support.browser import PHONE, serious_findings
from tests.support.hub import OPPOSE
from tests.support.servers import eventually

LISTS = [
    *("/operations", "/operations/sla-misses", "/operations/set-aside", "/operations/drift"),
    *("/operations/cases/opened", "/effects", "/effects/all", "/incidents", "/quarantines", "/quarantines/locks"),
    *("/admin/", "/admin/cases/case/"),
]


def link(page, name):
    return page.get_by_role("link", name=name).first


def test_an_operator_finds_a_miss_reconciles_an_effect_and_ends_an_incident(hub, live_server, browser):
    trouble.two_domains(hub)
    trouble.refund(hub, statement="Refund the late parcel.")
    hub.wait(days=2)
    trouble.undelivered(hub)
    hub.operator.ok("domains/work/incident", reason="The ledger is flapping.")
    page = browser.as_caller(live_server, hub.operator)
    page.goto("/operations")

    link(page, "Past their SLA 1").click()
    link(page, "Refund the late parcel.").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Refund the late parcel.")

    link(page, "Operations").click()
    page.get_by_label("Period").select_option(label="Last 7 days")
    page.get_by_text("Figures for each 6 hours: In and out").click()
    expect(page.locator("#flow-figures tbody tr")).to_have_count(28)
    link(page, "refund order:lost").click()
    expect(page.locator("#attempts")).to_contain_text("No answer")
    page.get_by_label("Record that it ran").check()
    page.get_by_label("Reason").fill("The ledger has it under this key.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#attempts")).to_contain_text("The ledger has it under this key.")

    link(page, "End the incident").click()
    page.get_by_label("Reason").fill("It is steady again.")
    page.get_by_role("button", name="End the incident").click()
    expect(page.locator("#incidents")).to_contain_text("Recovering")
    hub.run()
    link(page, "Recovery report").click()  # It arrives with the page's own refresh.
    expect(page.get_by_role("main")).to_contain_text("It is steady again.")
    assert len(hub.deliveries) == 1


def test_the_overview_refreshes_itself_and_leaves_an_opened_table_open(hub, live_server, browser):
    trouble.two_domains(hub)
    trouble.refund(hub)
    page = browser.as_caller(live_server, hub.operator)
    page.clock.install()
    page.goto("/operations")
    page.get_by_text("Figures for each hour: Open cases").click()
    trouble.refund(hub, "order:2")
    beat_heart()

    page.clock.run_for(16_000)
    expect(page.locator("#stat-waiting strong")).to_have_text("2")
    expect(page.locator("#verdict")).to_have_text("Workers and timers healthy")
    expect(page.locator("#depth-figures table")).to_be_visible()


def test_real_workers_fill_the_figures_and_show_as_healthy(deployment, browser):
    deployment.start()
    assert deployment.client_for("submitter").post("/signals", json={"statement": "Lost."}).is_success
    page = browser.as_new_account(deployment, "operator", "operator")

    def waiting():
        page.goto("/operations")
        return page.locator("#stat-waiting strong").inner_text() == "1"

    eventually(waiting, interval=0.5)
    expect(page.locator("#verdict")).to_have_text("Workers and timers healthy")


def test_an_auditor_finds_a_decision_in_django_admin_and_replays_it(hub, live_server, browser):
    trouble.two_domains(hub)
    trouble.note(hub)
    case_id = trouble.approved_refund(hub, subject="order:88102")
    page = browser.as_caller(live_server, hub.auditor)
    page.goto("/")

    link(page, "Audit").click()
    page.get_by_label("Case, decision id, subject or target").fill("order:88102")
    page.get_by_label("Person").fill("reviewer")
    page.get_by_role("button", name="Find").click()
    link(page, "Review decisions").click()
    page.locator("#result_list tbody tr").get_by_text("Approved").click()
    link(page, "Replay at this moment").click()
    expect(page.locator("#status-then")).to_have_text("Decided")
    expect(page.locator("#verification")).to_contain_text("Its trail verifies")

    page.keyboard.press("[")
    expect(page.locator("#status-then")).to_have_text("Needs a person")
    expect(page.locator("#decisions")).to_contain_text("None yet")

    hub.answers["first"] = hub.answers["second"] = OPPOSE
    page.get_by_role("button", name="Recompute").click()
    expect(page.locator("#recompute")).to_contain_text("Running")
    hub.run()
    expect(page.locator("#recompute .differs")).to_contain_text("Against", timeout=30_000)
    expect(page.get_by_role("heading", level=1)).to_contain_text(case_id)


def pages_full_of_trouble(hub):
    trouble.two_domains(hub, storm={"cases": 5, "within": 60}, daily={"calls": 12})
    hub.operator.ok("domains/other/incident", reason="The feed was corrupt.")
    hub.operator.ok("domains/other/incident", reason="It is mended.", declared=False)
    trouble.locked(hub)
    hub.wait(days=2)
    decided = trouble.approved_refund(hub, evidence=[{"source": "courier", "text": "Lost.", "primary": True}])
    effect = trouble.undelivered(hub)
    trouble.quarantined(hub, trouble.refund(hub, "order:forged"))
    hub.answers["first"] = OPPOSE
    hub.auditor.post(f"review-cases/{decided}/recompute")
    storm = trouble.storm(hub, 7, "other")
    hub.operator.ok("domains/work/incident", reason="The ledger is flapping.")
    hub.operator.ok("domains/other/stop", reason="Wrong amounts.")
    return [
        *LISTS,
        *("/operations/stop", "/quarantines/new", "/admin/?person=reviewer", "/admin/cases/trailstep/"),
        *(f"/effects/{effect.key}", f"/incidents/storms/{storm}", f"/cases/{decided}/replay/?at=2030-01-04T12:00"),
        f"/incidents/reports/{Change.objects.get(kind='incident.report').id}",
        f"/quarantines/{Quarantine.objects.get().id}",
        *(log.address(log.model.objects.first()) for log in site.logs[:2]),
    ]


@pytest.mark.parametrize(
    ("is_full", "options"),
    [(False, {}), (True, {}), (True, {"color_scheme": "dark", "viewport": PHONE})],
    ids=["empty", "full", "full, dark and narrow"],
)
def test_no_page_has_a_serious_finding_or_spills_sideways(hub, live_server, browser, is_full, options):
    paths = pages_full_of_trouble(hub) if is_full else LISTS
    page = browser.as_caller(live_server, hub.account("on-duty", "operator", "auditor", "authority"), **options)
    findings = []
    for path in paths:
        assert page.goto(path).ok, path
        page.evaluate("document.querySelectorAll('main details').forEach((fold) => (fold.open = true))")
        findings += serious_findings(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert findings == []
