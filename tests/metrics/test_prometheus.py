import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families
from ruamel.yaml import YAML

from tests.support import trouble
from tests.support.programs import CHECKOUT

PAGE = (CHECKOUT / "docs" / "monitoring.md").read_text()
SCRAPING, ALERTS = (YAML(typ="safe").load(text) for text in re.findall(r"```yaml\n(.+?)```", PAGE, re.DOTALL))


@pytest.fixture(autouse=True)
def domains(hub):
    trouble.two_domains(hub)


def fetch(token):
    path = SCRAPING["scrape_configs"][0]["metrics_path"]
    return Client(SERVER_NAME="localhost").get(path, headers={"Authorization": f"Bearer {token}"})


def scrape(caller):
    """By the name, with its labels' values in the order of their names."""
    samples = (one for family in text_string_to_metric_families(fetch(caller.token).text) for one in family.samples)
    return {
        " ".join([one.name.removeprefix("reviewhub_"), *(one.labels[key] for key in sorted(one.labels))]): one.value
        for one in samples
    }


def test_the_figures_are_those_of_the_cases(hub):
    trouble.note(hub)
    slow, _ = trouble.refund(hub, "order:slow"), trouble.refund(hub, "order:late")
    hub.jump(minutes=10)
    hub.reviewer.decide(slow)
    hub.run()
    trouble.undelivered(hub)
    hub.operator.ok("reviewers/first/breaker", action="open", reason="Odd.")
    hub.wait(days=2)
    trouble.settle(hub)
    expected = {
        "cases_opened_total work": 4,
        "cases_opened_total other": 0,
        "cases_open work person": 1,
        "cases_closed_total work automatic": 1,
        "cases_closed_total work person": 2,
        "cases_overdue work": 1,
        "sla_missed_total work": 1,
        "reviewer_calls_total work": 8,
        "reviewer_cost_dollars_total work": 0.08,
        "decision_seconds_bucket work 409.6": 2,
        "decision_seconds_bucket work 1638.4": 3,
        "decision_seconds_count work": 3,
        "effects_unsettled work": 1,
        "breaker_open first": 1,
        "breaker_open second": 0,
        "workers": 0,
    }
    found = scrape(hub.auditor)
    assert {name: found[name] for name in expected} == expected
    assert found["decision_seconds_sum work"] == pytest.approx(600, abs=100)
    assert found["oldest_waiting_seconds"] == pytest.approx(2 * 86400, rel=0.01)


def test_a_counter_never_falls_and_a_quarantined_case_is_in_no_gauge(hub):
    case_id = trouble.approved_refund(hub)
    seen = [scrape(hub.auditor)]
    hub.submitter.ok(f"review-cases/{case_id}/appeal", reason="Look again.")
    trouble.settle(hub)
    seen.append(scrape(hub.auditor))
    trouble.quarantined(hub, case_id)
    seen.append(scrape(hub.auditor))
    hub.authority.ok(f"quarantines/{hub.authority.get('quarantines').data['results'][0]['id']}/lift", reason="Sound.")
    trouble.settle(hub)
    seen.append(scrape(hub.auditor))
    for name in seen[0]:
        if re.search("_total|decision_seconds", name):
            assert [one[name] for one in seen] == sorted(one[name] for one in seen), name
    assert [one["cases_open work person"] for one in seen] == [0, 1, 0, 1]
    assert seen[-1]["cases_opened_total work"] == 1


def test_a_token_gets_only_its_own_domains(hub):
    trouble.refund(hub, domain="other")
    hub.apply({"notifications": [{"id": "theirs", "url_env": "REVIEWHUB_KEY_CHAT", "domains": ["other"]}]})
    local = hub.account("local", "operator", domains=["work"])
    assert not re.search("other|theirs", fetch(local.token).text)
    assert scrape(local)["oldest_waiting_seconds"] == 0
    assert [fetch(token).status_code for token in ("", hub.reviewer.token, hub.submitter.token)] == [401, 403, 403]


def test_a_scrape_asks_as_much_of_the_database_however_many_cases_there_are(hub):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            fetch(token)
        return len(captured)

    token = hub.auditor.token
    trouble.refund(hub)
    few = queries()
    for number in range(3):
        trouble.approved_refund(hub, f"order:{number}0", domain="other")
    assert queries() == few <= 20


def test_the_manual_lists_every_metric_and_its_alerts_use_only_those(hub):
    families = text_string_to_metric_families(fetch(hub.auditor.token).text)
    served = {family.name + "_total" * (family.type == "counter") for family in families}
    assert set(re.findall(r"`(reviewhub_\w+)`", PAGE)) == served
    assert {rule["expr"].split()[0] for rule in ALERTS["groups"][0]["rules"]} <= served
