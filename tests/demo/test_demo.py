"""One sample is made for the whole file. Tests that change it, or start it another way, take a copy."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from tests.demo.driving import Demo, signed_in_as, switch
from tests.support.browser import browser, serious_findings
from tests.support.servers import eventually

__all__ = ["browser"]

CLAIM = {
    "domain": "payments",
    "statement": "The parcel was lost.",
    "evidence": [{"source": "courier", "text": "The courier confirms that the parcel was lost."}],
    "effects": [{"action": "add_note", "target": "order:1", "params": {"text": "Lost <b>again</b>"}}],
}


def offline(folder):
    return {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "no-models")}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("sample")) as made:
        made.env |= offline(made.folder)
        made.launch().server.stop()
        yield made


def copy_of(sample, folder, env):
    demo = Demo(folder, env=env)
    shutil.copytree(sample.data, demo.data)
    return demo


@pytest.fixture(scope="module")
def untouched(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("untouched")
    with copy_of(sample, folder, offline(folder)) as demo:
        yield demo.launch()


@pytest.fixture(scope="module")
def cases(untouched):
    return {number: untouched.case(label) for number, label in untouched.scenarios().items()}


@pytest.fixture
def demo(sample, tmp_path):
    """Not yet started."""
    with copy_of(sample, tmp_path, offline(tmp_path)) as demo:
        yield demo


def query(demo, statement, *values):
    with closing(sqlite3.connect(demo.data / "demo" / "reviewhub.sqlite3")) as database:
        return database.execute(statement, values).fetchall()


def number_of(case):
    return int(case["id"].removeprefix("RC-"))


def test_only_the_printed_link_signs_in_and_only_sample_people_can_be_switched_to(untouched, sample):
    browser = untouched.browser(signed_in=False)
    assert "Open the link" in browser.get("/").text
    assert browser.get(f"/demo/enter/{sample.link.rpartition('/')[2]}").status_code == 403
    browser.get("/accounts/login/")
    switch(browser, "admin")
    assert signed_in_as(browser) is None

    assert "answered by scripted reviewers" in browser.get(untouched.link).text
    assert signed_in_as(browser) == "reviewer"
    assert switch(browser, "support-agent").status_code == 400
    assert browser.post("/demo/switch", data={"account": "admin"}).status_code == 403
    assert switch(browser, "admin", next=f"//localhost:{untouched.port}/healthz").url.host == "127.0.0.1"
    assert signed_in_as(browser) == "admin"


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (1, {"outcome": "AUTO_RESOLVED", "reviews": [], "effects": ["committed"]}),
        (2, {"status": "WAITING_HUMAN", "agreement": "SPLIT", "types": ["IDENTITY"], "effects": ["proposed"]}),
        (3, {"status": "WAITING_HUMAN", "evidence_auditor": "oppose", "temporal_checker": "qualify"}),
        (4, {"agreement": "MINORITY_CRITICAL", "reviews": ["support"] * 4 + ["oppose"], "effects": ["proposed"]}),
        (5, {"status": "WAITING_HUMAN", "stop_reason": "NO_NEW_EVIDENCE", "calls": 6}),
        (6, {"status": "WAITING_HUMAN", "stop_reason": "BUDGET_EXHAUSTED", "calls": 6}),
        (7, {"status": "WAITING_HUMAN", "risk": "R4", "agreement": "UNANIMOUS", "effects": ["proposed"]}),
        (8, {"status": "WAITING_HUMAN", "flagged": True, "reviews": ["support"] * 3, "effects": ["proposed"]}),
        (9, {"status": "RESOLVED", "revision": 2, "effects": ["committed"], "attempts": [2]}),
        (10, {"status": "WAITING_HUMAN", "fails_closed": True, "effects": ["proposed"]}),
        (11, {"status": "WAITING_HUMAN", "risk": "R2", "wait_reason": "no_quorum", "reviews": []}),
        (12, {"status": "WAITING_HUMAN", "case_type": "INCIDENT"}),
        (13, {"outcome": "APPROVED", "policy_revision": "newsroom@1", "evidence_items": 2}),
        (14, {"status": "RESOLVED", "outcome": "NO_CONSENSUS_BUT_ACTIONABLE", "effects": ["blocked"]}),
        (15, {"status": "QUARANTINED", "reviews": [], "evidence_items": 1, "effects": ["proposed"]}),
    ],
)
def test_each_scenario_shows_what_its_page_says(cases, number, expected):
    case = cases[number]
    seen = case | {review["role"]: review["verdict"] for review in case["reviews"]}
    seen |= {
        "reviews": [review["verdict"] for review in case["reviews"]],
        "calls": len(case["reviews"]),
        "effects": [effect["status"] for effect in case["effects"]],
        "attempts": [effect.get("attempts") for effect in case["effects"]],
        "types": (case["disagreement"] or {}).get("types"),
        "evidence_items": len(case["evidence"]),
        "fails_closed": "FAIL_CLOSED" in json.dumps(case),
    }
    assert {key: seen[key] for key in expected} == expected


def test_the_storm_is_a_thousand_signals_under_one_incident_with_no_call(untouched, cases):
    incident = number_of(cases[12])
    assert query(untouched, "SELECT count(*), sum(signal_count) FROM cases_case WHERE incident_id = ?", incident) == [
        (40, 1000)
    ]
    calls = "SELECT count(*) FROM cases_call JOIN cases_case c ON c.id = case_id WHERE incident_id = ?"
    assert query(untouched, calls, incident) == [(0,)]


def test_the_sample_gives_every_page_something_to_show_and_its_trails_verify(untouched):
    def one(statement):
        return query(untouched, statement)[0][0]

    assert one("SELECT count(DISTINCT date(opened_at)) FROM cases_case") >= 21
    assert one("SELECT count(*) FROM cases_case WHERE status = 'WAITING_HUMAN'") >= 20
    assert one("SELECT count(*) FROM cases_case WHERE status = 'WAITING_HUMAN' AND escalations > 0") >= 2
    assert one("SELECT count(*) FROM cases_subjectlock") == 1
    assert one("SELECT count(*) FROM policies_policydraft WHERE closed_at IS NULL") == 1
    assert one("SELECT count(*) FROM core_user_groups") == 2
    assert one("SELECT count(*) FROM core_change WHERE kind = 'incident.report'") == 1
    assert one("SELECT count(*) FROM cases_case WHERE replica_of_id AND status = 'CANCELLED'") == 8
    assert dict(query(untouched, "SELECT id, health FROM reviewers_reviewer WHERE health != 'healthy'")) == {
        "scripted-hasty-auditor": "degraded",
        "scripted-e": "open",
    }
    assert {status for (status,) in query(untouched, "SELECT status FROM effects_effect")} == {
        "committed",
        "failed",
        "unknown",
    }
    assert "intact" in untouched.inside("audit", "verify").stdout


def test_one_domain_has_earned_a_certificate_that_has_decided_cases_alone(untouched):
    (certificate,) = untouched.api("admin").get("domains/helpdesk/autonomy").json()["certificates"]
    assert certificate["state"] == "live"
    assert query(untouched, "SELECT count(*) FROM cases_case WHERE decided_by LIKE 'certificate:%'")[0][0] >= 10


def test_a_second_demo_cannot_reset_one_that_is_running(untouched):
    refused = untouched.run("demo", "--port", 0, "--reset", check=False)
    assert "already running" in refused.stderr
    assert len(untouched.scenarios()) == 15


def test_every_scenario_opens_from_its_page(untouched, cases, browser):
    page = browser.page(untouched.url)
    page.goto(untouched.link)
    for number, case in cases.items():
        page.get_by_role("link", name="Scenarios").click()
        page.locator(f"#scenario-{number} button").click()
        expect(page.locator("h1")).to_contain_text(case["statement"])
        expect(page.locator("#demo-notice")).to_contain_text("scripted reviewers")
    page.goto("/demo/scenarios")
    assert serious_findings(page) == []


def test_one_person_opens_a_case_switches_account_decides_it_and_sees_its_effect(demo, browser):
    page = browser.page(demo.launch().url)
    page.goto(demo.link)
    page.get_by_role("link", name="New case").click()
    page.get_by_label("Statement").fill("The customer agreed to wait.")
    page.get_by_label("Domain").select_option("payments")
    page.get_by_label("Action").fill("add_note")
    page.get_by_label("Target").fill("order:5")
    page.get_by_role("button", name="Open the case").click()
    approve = page.locator("input[value=APPROVE]")
    expect(approve).to_be_disabled()

    page.get_by_text("Switch account").click()
    page.get_by_role("button", name="second-reviewer").click()
    approve.check()
    page.get_by_role("button", name="Submit and go to next").click()
    page.get_by_role("link", name="Effects received").click()
    expect(page.locator("#received")).to_contain_text("add_note order:5", timeout=30_000)
    assert serious_findings(page) == []


def test_with_no_network_a_new_case_goes_to_a_person_and_its_effect_arrives_signed(demo):
    browser = demo.launch().browser()
    eventually(lambda: "New cases go straight to a person" in browser.get("/demo/received").text)
    case = demo.submit(**CLAIM)
    assert case["reviews"] == []
    assert demo.approve("reviewer", case["id"]).status_code == 403
    assert demo.approve("second-reviewer", case["id"]).status_code == 201
    eventually(lambda: demo.case(case["id"])["status"] == "RESOLVED")
    assert "Lost &lt;b&gt;again" in browser.get("/demo/received").text

    headers = {"webhook-id": "a", "webhook-timestamp": "1", "webhook-signature": "v1,AAAA"}
    assert browser.post("/demo/receiver", json={"data": {"key": "a"}}, headers=headers).status_code == 401
    assert browser.post("/demo/receiver", json={"data": {"key": "a"}}).status_code == 401

    gravest = demo.scenarios()[7]
    assert demo.approve("reviewer", gravest).status_code == 201
    assert demo.case(gravest)["status"] == "WAITING_HUMAN"
    assert demo.approve("authority", gravest).status_code == 201
    eventually(lambda: "delete_invoices" in browser.get("/demo/received").text)
    assert browser.get("/demo/received").text.count("<strong>add_note") == 1
    assert "intact" in demo.inside("audit", "verify").stdout


def test_a_named_model_reviews_new_cases_and_no_scripted_reviewer_is_asked_again(demo, endpoint):
    message = {"role": "assistant", "content": json.dumps({"verdict": "oppose", "confidence": 0.7})}
    choices = [{"index": 0, "finish_reason": "stop", "message": message}]
    endpoint.on(
        "/v1/chat/completions", {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}
    )
    demo.launch("--model", "openai:small", "--base-url", endpoint.url("/v1"))
    scripted_calls = "SELECT count(*) FROM cases_call WHERE queue LIKE 'scripted-%'"
    before = query(demo, scripted_calls)
    assert [(review["reviewer"], review["verdict"]) for review in demo.submit(**CLAIM)["reviews"]] == [
        ("llm", "oppose")
    ]

    old = demo.scenarios()[2]
    demo.api("reviewer").post(
        f"review-cases/{old}/evidence", json={"text": "One union called both."}
    ).raise_for_status()
    eventually(lambda: (case := demo.case(old))["revision"] == 2 and case["status"] == "WAITING_HUMAN")
    assert query(demo, scripted_calls) == before


@pytest.mark.needs("model-hub")
@pytest.mark.timeout(600)
def test_the_local_model_reviews_a_new_case(sample, tmp_path):
    with copy_of(sample, tmp_path, {}) as demo:
        browser = demo.launch().browser()
        eventually(lambda: "by a real model" in browser.get("/demo/received").text, timeout=500, interval=0.5)
        reviews = demo.submit(**CLAIM)["reviews"]
    assert [(review["reviewer"], review["verdict"]) for review in reviews] == [("local-model", "support")]


def test_reset_discards_the_demos_changes_and_never_opens_the_real_database(demo):
    real = demo.folder / "real.sqlite3"
    demo.inside("user", "visitor", "--role", "reviewer")
    demo.env["REVIEWHUB_DATABASE_URL"] = f"sqlite:///{real}"
    demo.launch("--reset")
    assert query(demo, "SELECT count(*) FROM core_user WHERE username = 'visitor'") == [(0,)]
    assert not real.exists()


def test_a_folder_that_the_demo_did_not_make_is_left_alone(embedded):
    (embedded.data / "demo").mkdir(parents=True)
    (notes := embedded.data / "demo" / "notes.txt").write_text("Mine.")
    assert "did not make" in embedded.run("demo", "--port", 0, "--reset", check=False).stderr
    assert notes.read_text() == "Mine."


def test_serve_has_none_of_the_demos_routes_even_on_its_data(demo, sample):
    demo.env |= {"REVIEWHUB_DATA": str(demo.data / "demo"), "REVIEWHUB_DEMO": "1"}
    demo.start()
    paths = ("enter", f"enter/{sample.link.rpartition('/')[2]}", "switch", "scenarios", "received", "receiver")
    assert [httpx.get(f"{demo.url}/demo/{path}", trust_env=False).status_code for path in paths] == [404] * len(paths)


def rows_by_table(backup):
    tables = {}
    for part in map(json.loads, gzip.decompress(backup.read_bytes()).splitlines()[1:-1]):
        if isinstance(part, dict):
            rows = tables[part["table"]] = set()
        else:
            rows.update(map(repr, part))
    return tables


def test_the_sample_moves_to_postgresql_and_back_with_every_row(demo, production, tmp_path):
    there, back = tmp_path / "there.backup", tmp_path / "back.backup"
    demo.inside("backup", there)

    production.run("restore", there, "--moved")
    production.run("backup", back)

    before, after = rows_by_table(there), rows_by_table(back)
    assert all(before[table] for table in ("cases_quarantine", "goals_goal", "records_record", "standing_standing"))
    stopped_or_doubted = {"policies_domain", "cases_case", "effects_effect"}
    assert {table for table in before if before[table] - after[table]} <= stopped_or_doubted
    with Demo(tmp_path / "again") as again:
        again.run("restore", back)
        assert f"all {len(before['cases_case'])} cases are intact" in again.run("audit", "verify").stdout
