import pytest

from cases.domain_state import restore_autonomy
from cases.models import Case, Decision
from cases.quarantine import lift_quarantine, quarantine_in_domain
from effects.models import Effect
from effects.webhooks import Result, Sent
from policies.models import Domain
from policies.vocabulary import QuarantineScope
from tests.support.hub import ACTIONS, LEDGER, effect
from tests.support.steps import (
    EMAIL,
    INSTANT,
    NOTE,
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

OTHER_NOTE = [effect("add_note", text="Something else.") | {"via": "ledger", "risk": "R1"}]


def redeclare(**changes):
    return lambda hub, _: hub.configure(actions=ACTIONS | {"add_note": ACTIONS["add_note"] | changes})


def alter_decision(hub, case_id):
    (approved,) = Decision.objects.get().effects
    Decision.objects.update(effects=[approved | {"params": {"text": "Something else."}}])


def tampering(change):
    return pytest.param(change, "does not match what was approved", marks=pytest.mark.tampers)


CHANGES = {
    "risk raised": (redeclare(risk="R4"), "now needs the approval of 2 people"),
    "action forbidden": (redeclare(forbidden=True), "forbids"),
    "schema narrowed": (redeclare(params={"required": ["author"]}), "no longer accepts these parameters"),
    "other channel": (redeclare(via="grant"), "somewhere other"),
    "rule rejects": (lambda hub, _: hub.configure(reviews=INSTANT, rules=[rule("OPEN_CASE", review="no")]), "forbids"),
    "rule quarantines": (lambda hub, _: hub.configure(rules=[rule("QUARANTINE")]), "forbids"),
    "destination moved": (
        lambda hub, _: hub.apply({"destinations": [LEDGER | {"url": "http://127.0.0.1:9/other"}]}),
        "somewhere other",
    ),
    "source quarantined": (
        lambda hub, _: quarantine_in_domain(hub.authority.access, "work", QuarantineScope.SOURCE, "submitter", "Odd."),
        "quarantined",
    ),
    "new evidence": (lambda hub, case_id: act(hub.submitter, case_id, "evidence", text="Wait."), "changed after"),
    "decision altered": tampering(alter_decision),
    "case altered": tampering(lambda hub, _: Case.objects.update(effects=OTHER_NOTE)),
}


@pytest.mark.parametrize("stage", ["before release", "before a further try"])
@pytest.mark.parametrize(("change", "why"), CHANGES.values(), ids=CHANGES)
def test_a_change_between_approval_and_delivery_blocks_the_effect_and_says_why(hub, stage, change, why):
    hub.configure()
    case_id = decided(hub, NOTE)
    hub.destination = lambda payload: Sent(Result.NOT_TAKEN)
    if stage != "before release":
        hub.run()
    hub.deliveries.clear()
    change(hub, case_id)
    hub.wait(seconds=5)
    (blocked,) = effects_of(hub, case_id)
    assert (blocked["status"], hub.deliveries) == ("blocked", [])
    assert why in blocked["reason"]


@pytest.mark.tampers
@pytest.mark.parametrize(
    "alter",
    [lambda: Effect.objects.update(target="order:2"), lambda: Decision.objects.update(decider="rule")],
    ids=["target", "decider"],
)
def test_the_gate_runs_again_at_redemption(hub, alter):
    hub.configure()
    case_id = decided(hub, EMAIL)
    hub.run()
    alter()
    target = Effect.objects.get().target
    assert refusal(act(hub.submitter, case_id, "redeem", **EMAIL | {"target": target}, attempt="a")) == (
        409,
        "grant_blocked",
    )
    assert state(hub, case_id, "status", "disposition") == ("RESOLVED", "negative_list_denied")


def test_a_change_of_policy_that_is_no_stricter_blocks_nothing(hub):
    hub.configure(rules=[rule("QUARANTINE")])
    case_id = waiting(hub, NOTE)
    lift_quarantine(hub.authority.access, state(hub, case_id, "quarantine_id"), "It is sound.")
    hub.reviewer.decide(case_id)
    hub.configure(rules=[rule("QUARANTINE")], description="Reworded.")
    hub.run()
    assert len(hub.deliveries) == 1


def test_an_automatic_approval_does_not_outlive_the_rule_or_the_mode_that_allowed_it(hub):
    approving_by_rule(hub)
    by_rule = hub.submitter.send(effects=[NOTE])
    hub.configure(["first", "second"], mode="auto_low_risk")
    by_panel = hub.submitter.send(effects=[NOTE])
    hub.run(hub.panel)
    hub.configure(["first", "second"], mode="recommend")
    hub.run()
    for case_id in (by_rule, by_panel):
        assert "no longer lets this be decided without a person" in effects_of(hub, case_id)[0]["reason"]
    assert hub.deliveries == []


def test_an_automatic_approval_is_held_while_its_domain_is_degraded(hub):
    approving_by_rule(hub)
    case_id = hub.submitter.send(effects=[NOTE])
    Domain.objects.filter(id="work").update(degrade_reason="People overturn its panels.")
    hub.run()
    assert (effects_of(hub, case_id)[0]["is_held"], hub.deliveries) == (True, [])
    restore_autonomy(hub.admin.access, "work", "The prompt is mended.")
    hub.run()
    assert len(hub.deliveries) == 1


def test_a_forbidden_action_that_arrived_under_quarantine_does_not_run_once_that_is_lifted(hub):
    actions = {"wipe": {"risk": "R1", "via": "ledger", "forbidden": True}}
    hub.configure(["first", "second"], mode="auto_low_risk", actions=actions)
    quarantine = quarantine_in_domain(hub.authority.access, "work", QuarantineScope.SOURCE, "submitter", "Odd.")
    case_id = waiting(hub, effect("wipe"))
    lift_quarantine(hub.authority.access, quarantine.id, "The source is sound.")
    hub.run()
    assert fields(effects_of(hub, case_id)[0], "status", "reason") == ("blocked", "Policy forbids this action.")
    assert hub.deliveries == []


def test_an_approval_that_expires_before_delivery_cancels_its_case(hub):
    hub.configure()
    case_id = decided(hub, NOTE, expires_at="2030-01-02T12:30:00Z")
    hub.wait(hours=1)
    case = hub.submitter.case(case_id)
    assert (*fields(case, "status", "outcome"), case["effects"][0]["status"]) == ("CANCELLED", None, "expired")
    assert hub.deliveries == []
