import pytest

from cases.domain_state import begin_incident, end_incident, set_emergency_stop
from policies.models import Domain
from reviewhub.core.errors import Conflict, Forbidden, Invalid
from reviewhub.core.models import Change
from tests.support.steps import (
    EMAIL,
    NOTE,
    PURGE,
    REFUND,
    act,
    approving_by_rule,
    decided,
    effects_of,
    fields,
    refusal,
    rule,
    state,
    waiting,
)


def test_an_emergency_stop_holds_every_effect_of_its_domain_while_intake_goes_on(hub):
    hub.configure()
    grant = decided(hub, EMAIL)
    delivery = decided(hub, NOTE)
    set_emergency_stop(hub.operator.access, "work", "The ledger is wrong.", stopped=True)
    elsewhere = decided(hub, EMAIL, domain="default")
    hub.wait(hours=1)
    assert (hub.deliveries, "emergency stop" in effects_of(hub, delivery)[0]["reason"]) == ([], True)
    assert refusal(act(hub.submitter, grant, "redeem", **EMAIL, attempt="a")) == (409, "grant_held")
    assert act(hub.submitter, elsewhere, "redeem", **EMAIL, attempt="a").status_code == 200
    assert state(hub, waiting(hub)) == "WAITING_HUMAN"

    set_emergency_stop(hub.operator.access, "work", "It is mended.", stopped=False)
    hub.run()
    assert len(hub.deliveries) == 1
    assert act(hub.submitter, grant, "redeem", **EMAIL, attempt="a").status_code == 200


def test_a_rule_can_stop_the_domain_and_only_an_operator_with_a_reason_lifts_the_stop(hub):
    approving_by_rule(hub, rule("EMERGENCY_STOP", "signal.type == 'breach'"))
    alarm = hub.submitter.ok("signals", domain="work", type="breach")
    waiting(hub, NOTE)
    assert (alarm["action"], state(hub, alarm["case_id"]), hub.deliveries) == ("EMERGENCY_STOP", "WAITING_HUMAN", [])
    for other in (hub.authority, hub.admin):
        with pytest.raises(Forbidden):
            set_emergency_stop(other.access, "work", "Over.", stopped=False)
    with pytest.raises(Invalid):
        set_emergency_stop(hub.operator.access, "work", " ", stopped=False)
    set_emergency_stop(hub.operator.access, "work", "Over.", stopped=False)
    hub.run()
    assert len(hub.deliveries) == 1


def test_a_held_effect_is_looked_at_again_even_if_nothing_wakes_the_gate(hub):
    approving_by_rule(hub)
    Domain.objects.filter(id="work").update(stop_reason="Stopped.")
    waiting(hub, NOTE)
    Domain.objects.filter(id="work").update(stop_reason="")
    hub.wait(minutes=16)
    assert len(hub.deliveries) == 1


def test_an_incident_holds_automatic_and_listed_effects_and_recovery_releases_them_with_a_report(hub):
    approving_by_rule(hub, hold_in_incident=["purge"])
    begin_incident(hub.operator.access, "work", "The feed is corrupt.")
    automatic, listed, allowed = waiting(hub, NOTE), decided(hub, PURGE), decided(hub, REFUND)
    hub.authority.decide(listed)
    stale = waiting(hub, NOTE, expires_at="2030-01-02T13:00:00Z")
    hub.wait(hours=2)
    assert [sent["case_id"] for sent in hub.deliveries] == [allowed]

    assert end_incident(hub.operator.access, "work", "It is mended.").state == "RECOVERY"
    hub.run()
    assert sorted(sent["case_id"] for sent in hub.deliveries) == sorted([allowed, automatic, listed])
    assert (state(hub, stale), Domain.objects.get(id="work").state) == ("CANCELLED", "NORMAL")
    report = Change.objects.get(kind="incident.report").detail
    assert fields(report, "cause", "cases_opened", "effects_blocked") == ("The feed is corrupt.", 4, 0)
    with pytest.raises(Conflict):
        end_incident(hub.operator.access, "work", "Again.")


@pytest.mark.parametrize("action", ["LOG_ONLY", "OPEN_CASE"])
def test_a_rule_can_declare_an_incident_which_time_never_ends(hub, action):
    hub.configure(rules=[rule(action, incident=True)])
    hub.submitter.send(type="outage")
    hub.wait(days=30)
    assert Domain.objects.get(id="work").state == "INCIDENT"
