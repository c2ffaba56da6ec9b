"""A large input costs no query for each of its parts, and work that is split in parts loses none of them."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases import batches, evidence, recompute
from cases.dependencies import follow_dependencies
from cases.models import Case, Evidence
from cases.quarantine import lift_quarantine
from effects import retention
from policies.bearers import access_for_token
from policies.models import Domain, PolicyDecision
from policies.roles import Ability
from reviewhub.configuration import reading
from reviewhub.core.errors import Forbidden
from tests.support.hub import LEDGER, effect, scripted
from tests.support.steps import approving_by_rule, decided, rule, state, waiting


def statements(action, *words):
    """Those that have all of the words."""
    with CaptureQueriesContext(connection) as captured:
        action()
    return sum(all(word in query["sql"] for word in words) for query in captured)


def send(hub, signals, by=None):
    replies = (by or hub.submitter).ok("signals", [{"domain": "work", "statement": "So."} | one for one in signals])
    return [reply["case_id"] for reply in replies]


@pytest.mark.parametrize("scope", ["subject", "source"])
def test_a_batch_that_imposes_many_quarantines_searches_the_open_cases_once(hub, scope):
    hub.configure(rules=[rule("QUARANTINE", "signal.type == 'forged'", quarantine=scope)])

    def searches(names):
        earlier = send(hub, [{"source": name, "effects": [effect("add_note", name)]} for name in (*names, "sound")])
        forged = [{"type": "forged", scope: name} for name in names]
        count = statements(lambda: send(hub, forged), "SELECT", '"quarantine_id" IS NULL')
        held = [state(hub, case_id, "quarantine_id") for case_id in earlier]
        assert held[:-1] == sorted(set(held) - {None})
        assert held[-1] is None
        return count

    assert searches(['a "quoted" \\ é']) == searches([f"thing:{number}" for number in range(8)]) > 0


def test_a_quarantine_holds_and_frees_in_parts_but_all_or_nothing(hub, monkeypatch):
    monkeypatch.setattr(batches, "PART", 2)
    hub.configure()
    involved = hub.account("involved", "submitter", "authority")
    cases = send(hub, [{}] * 4) + send(hub, [{}], involved)
    number = hub.authority.ok("quarantines", domain="work", scope="domain", reason="Unsure.")["id"]
    with pytest.raises(Forbidden):
        lift_quarantine(involved.access, number, "Sound.")
    assert [state(hub, case_id) for case_id in cases] == ["QUARANTINED"] * 5
    assert Domain.objects.get(id="work").holds == 1
    lift_quarantine(hub.authority.access, number, "Sound.")
    assert [state(hub, case_id) for case_id in cases] == ["OPEN"] * 5


def test_signals_that_join_one_case_do_not_each_go_through_its_evidence(hub, monkeypatch):
    hub.configure()
    looked_at, identity = [], evidence._identity
    monkeypatch.setattr(evidence, "_identity", lambda item: looked_at.append(item) or identity(item))
    pages = [{"url": f"https://example.com/{number % 2}", "text": f"Version {number}."} for number in range(50)]
    send(hub, [{"subject": "one", "evidence": [page]} for page in pages])
    assert len(looked_at) <= 6 * len(pages)
    changes = Evidence.objects.order_by("number").values_list("changed_in", flat=True)
    assert list(changes) == [*range(3, 51), None, None]


def test_dependants_follow_a_decision_with_no_query_for_each(hub):
    hub.configure()

    def following(count):
        needed = waiting(hub)
        dependants = send(hub, [{"depends_on": [{"case_id": needed}]}] * count)
        hub.run()
        hub.reviewer.decide(needed)
        queries = statements(follow_dependencies)
        assert {state(hub, case_id, "disposition") for case_id in dependants} == {"neutral"}
        return queries

    assert following(2) == following(12)


def test_signals_that_depend_on_one_case_read_it_once(hub):
    hub.configure()
    signal = {"depends_on": [{"case_id": waiting(hub)}]}
    assert statements(lambda: send(hub, [signal] * 2)) == statements(lambda: send(hub, [signal] * 12))


def test_retention_costs_no_query_for_each_case(hub):
    approving_by_rule(hub, retention={"R0": "1d", "R1": "1d"})

    def erasing(count):
        send(hub, [{}] * count)
        hub.jump(days=2)
        queries = statements(retention.apply_retention)
        assert not Case.objects.filter(erased_at=None).exists()
        return queries

    assert erasing(2) == erasing(12)


def test_retention_gets_past_a_whole_batch_that_it_cannot_erase(hub, monkeypatch):
    monkeypatch.setattr(retention, "AT_ONCE", 2)
    approving_by_rule(hub, retention={"R0": "1d", "R1": "1d"})
    cases = send(hub, [{}] * 7)
    hub.configure(rules=[rule("LOG_ONLY")], retention={"R0": "1d", "R1": "1d"})
    send(hub, [{}] * 5)
    hub.jump(days=2)
    Case.objects.filter(id__in=[case_id[3:] for case_id in cases[:2]]).update(outbox_at="2030-01-02T12:00Z")
    hub.run(hub.timers)
    assert [bool(state(hub, case_id, "statement")) for case_id in cases] == [True] * 2 + [False] * 5
    assert list(PolicyDecision.objects.filter(case_id=None).values_list("erased", flat=True)) == [True] * 5


def test_the_sample_for_drift_is_found_behind_any_number_of_cases_that_no_panel_saw(hub, monkeypatch):
    monkeypatch.setattr(recompute, "MOST_AT_ONCE", 2)
    hub.configure(["first"])
    reviewed = [decided(hub) for _ in range(3)]
    approving_by_rule(hub)
    send(hub, [{}] * 5)
    assert recompute.recompute_recent(hub.operator.access, "work", 2) == 2
    assert {replica.replica_of.label for replica in Case.objects.exclude(replica_of=None)} == set(reviewed[1:])


def test_a_change_revises_only_the_domains_that_it_touches(hub):
    def adding_a_reviewer(domains):
        hub.apply({"domains": [{"id": f"domain-{number}"} for number in range(domains)]})
        return statements(lambda: hub.apply({"reviewers": [scripted(f"after-{domains}")]}), "policyrevision", "DESC")

    hub.configure()
    assert adding_a_reviewer(1) == adding_a_reviewer(9) == 0
    assert hub.apply({"destinations": [LEDGER | {"timeout": 3}]}).changed == ["destination ledger", "policy work@2"]
    assert len(hub.apply({"global": {"autonomy": "A3"}}).changed) == 1 + Domain.objects.count()


def test_a_sound_file_is_parsed_once(monkeypatch):
    parsers, parser = [], reading.YAML
    monkeypatch.setattr(reading, "YAML", lambda **options: parsers.append(options) or parser(**options))
    source = reading.Source.read("one.yaml", "\ndomains:\n  - id: work\n")
    assert len(parsers) == 1
    assert [source.fault(("domains", 0, "id"), "").line for _ in range(2)] == [3, 3]
    assert len(parsers) == 2


def test_a_token_its_account_and_its_roles_are_one_statement(hub):
    hub.configure()
    caller = hub.account("mixed", "reviewer", "operator", domains=["work"])
    assert statements(lambda: access_for_token(caller.token).can(Ability.DECIDE, "work")) == 1
    assert access_for_token(caller.token) == caller.access
    assert access_for_token(hub.account("idle").token).grants == frozenset()
