import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import httpx
import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.main_job import SIGNING_SECRET, Refunds
from tests.support.programs import CHECKOUT

# One process makes them all, since twenty runs of `user` would take most of a minute.
TWENTY_REVIEWERS = """
import django
django.setup()
from django.test import Client
from policies.access import set_role
from policies.roles import Role
from reviewhub.core.accounts import create_account
for number in range(20):
    account, client = create_account("test", f"reviewer-{number}", program=False), Client()
    set_role("test", account, Role.REVIEWER)
    client.force_login(account)
    print(client.session.session_key)
"""


@pytest.fixture
def refunds(deployment, endpoint):
    job = Refunds(deployment, endpoint)
    deployment.start()
    return job


def test_a_case_decided_in_chromium_sends_its_signed_effect_once(refunds, deployment, endpoint, browser):
    case_id = refunds.reviewed(refunds.open_case(7))["id"]
    page = browser.as_new_account(deployment, "reviewer", "reviewer")

    page.get_by_role("button", name="Start reviewing").click()
    expect(page.get_by_role("heading", name="Order 7 qualifies for a refund.")).to_be_visible()
    page.get_by_role("radio", name="Approve", exact=True).check()
    page.get_by_role("button", name="I checked the primary source.").click()
    assert endpoint.received("/ledger") == []
    page.get_by_role("button", name="Submit").dblclick()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    page.goto(f"/cases/{case_id}/")
    expect(page.get_by_text("Delivered to ledger")).to_be_visible()

    (delivery,) = endpoint.received("/ledger")
    data = Webhook(SIGNING_SECRET).verify(delivery.body, dict(delivery.headers))["data"]
    assert (data["case_id"], data["params"]) == (case_id, {"amount": 48})


def test_twenty_reviewers_asking_at_once_get_twenty_different_cases(refunds, deployment):
    cases = [refunds.open_case(order) for order in range(20)]
    environment = deployment.env | {"DJANGO_SETTINGS_MODULE": "reviewhub.settings"}
    script = [sys.executable, "-c", TWENTY_REVIEWERS]
    sessions = subprocess.check_output(script, env=environment, cwd=CHECKOUT, text=True).split()
    for case_id in cases:
        refunds.reviewed(case_id)
    cue = Barrier(20, timeout=60)

    def ask(session):
        with httpx.Client(
            base_url=deployment.url, cookies={"reviewhub_session": session}, timeout=60, trust_env=False
        ) as client:
            token = client.get("/queue/").cookies["reviewhub_csrf"]
            cue.wait()
            return client.post("/queue/next/", data={"csrfmiddlewaretoken": token}).headers["location"]

    with ThreadPoolExecutor(20) as threads:
        assert sorted(threads.map(ask, sessions)) == sorted(f"/cases/{case_id}/" for case_id in cases)
