import pytest
from django.utils import timezone

from policies.domains import policy_at
from policies.fixtures import simulate
from reviewhub.commands.apply import STARTER_PACKS
from tests.support.hub import effect


def load(hub, name):
    return hub.apply((STARTER_PACKS / f"{name}.yaml").read_text())


def outcome(hub, domain, **signal):
    case = hub.review(domain=domain, **{"statement": "", **signal})
    return case["outcome"] or case["status"]


@pytest.mark.parametrize("name", ["agent-tools", "knowledge", "alerts"])
def test_a_starter_loads_on_an_empty_installation_and_its_fixtures_reach_every_rule(hub, name):
    applied = load(hub, name)
    assert (applied.changed, applied.warnings) == ([f"policy {name}@1"], [])
    policy = policy_at(f"{name}@1")
    rulings = [simulate(policy, fixture.signal, timezone.now()) for fixture in policy.pack.fixtures]
    assert {rule.id for ruling in rulings for rule in ruling.matched} == {rule.id for rule in policy.rules}
    assert [error for ruling in rulings for error in ruling.errors] == []


def test_with_agreeing_reviewers_only_a_search_runs_without_a_person(hub):
    hub.configure(["first", "second", "third"])
    load(hub, "agent-tools")
    params = {"to": "someone@example.com", "command": "ls", "amount": 5}
    actions = policy_at("agent-tools@1").actions
    outcomes = {name: outcome(hub, "agent-tools", effects=[effect(name, **params)]) for name in actions}
    alone = {name: result for name, result in outcomes.items() if result != "WAITING_HUMAN"}
    assert alone == {"search_documents": "APPROVED", "disable_audit_log": "POLICY_BLOCKED"}


def test_a_doi_repairs_a_missing_source(hub):
    load(hub, "knowledge")
    case = hub.review(domain="knowledge", type="missing_source", subject="record:1", attributes={"doi": "10.1000/182"})
    (repair,) = case["effects"]
    assert (case["outcome"], repair["target"]) == ("AUTO_RESOLVED", "record:1")
    assert repair["params"] == {"url": "https://doi.org/10.1000/182"}


def test_records_that_cite_one_dead_address_share_a_case(hub):
    load(hub, "knowledge")
    cases = [
        hub.submitter.send(domain="knowledge", type="broken_link", subject=f"record:{n}", attributes={"url": url})
        for n, url in enumerate(["https://example.com/a", "https://example.com/a", "https://example.com/b"])
    ]
    assert cases[0] == cases[1] != cases[2]


def test_an_alert_that_fires_again_joins_its_case_and_its_end_opens_none(hub):
    load(hub, "alerts")
    cases = [
        hub.submitter.send(
            domain="alerts", type="alert", subject="service:a", attributes={"severity": "critical", "status": status}
        )
        for status in ("firing", "firing", "resolved")
    ]
    assert cases == [cases[0]] * 3
    assert hub.reviewer.case(cases[0])["priority"] == "P0"
