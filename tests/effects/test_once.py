from functools import partial

from effects.webhooks import Result, Sent
from tests.support.hub import ACTIONS, effect
from tests.support.steps import (
    NOTE,
    REFUND,
    act,
    approving_by_rule,
    at_once,
    decided,
    effects_of,
    refusal,
    state,
    waiting,
)

ONCE = ACTIONS | {"add_note": ACTIONS["add_note"] | {"once_per": "effect.target"}}
UNCONFIRMED = (409, "repeat_unconfirmed")


def test_a_second_effect_with_one_business_key_needs_a_person_to_confirm_the_repeat(hub):
    hub.configure()
    decided(hub, REFUND)
    decided(hub, effect("refund", "order:2", amount=48))
    second = waiting(hub, effect("refund", amount=5))
    assert refusal(hub.reviewer.decide(second)) == UNCONFIRMED
    assert hub.reviewer.decide(second, confirm_repeat=True).status_code == 201
    hub.run()
    assert len(hub.deliveries) == 3


def test_one_case_cannot_use_a_key_twice_or_be_edited_into_a_used_one(hub):
    hub.configure()
    case_id = waiting(hub, REFUND, REFUND)
    assert refusal(hub.reviewer.decide(case_id)) == UNCONFIRMED
    decided(hub, REFUND)
    assert refusal(hub.reviewer.decide(case_id, "EDIT", effects=[REFUND])) == UNCONFIRMED
    assert state(hub, case_id, "revision") == 1


def test_of_racing_approvals_with_one_key_one_goes_through(hub):
    hub.configure()
    cases = [waiting(hub, REFUND) for _ in range(6)]
    replies = at_once(*(partial(hub.reviewer.decide, case_id, revision=1) for case_id in cases))
    hub.run()
    assert sorted(map(refusal, replies)) == [(201, None), *[UNCONFIRMED] * 5]
    assert len(hub.deliveries) == 1


def test_racing_signals_that_a_rule_approves_run_one_and_leave_the_rest_to_people(hub):
    approving_by_rule(hub, actions=ONCE)
    replies = at_once(*[partial(hub.submitter.ok, "signals", [{"domain": "work", "effects": [NOTE]}] * 2)] * 4)
    hub.run()
    assert sorted(state(hub, item["case_id"]) for reply in replies for item in reply) == [
        "RESOLVED",
        *["WAITING_HUMAN"] * 7,
    ]
    assert len(hub.deliveries) == 1


def test_a_panel_never_approves_a_repeat(hub):
    hub.configure(["first", "second"], mode="auto_low_risk", actions=ONCE)
    hub.submitter.ok("signals", [{"domain": "work", "effects": [NOTE]}] * 3)
    hub.run()
    assert len(hub.deliveries) == 1


def test_a_key_declared_while_cases_wait_binds_them_too(hub):
    hub.configure()
    first, second = waiting(hub, NOTE), waiting(hub, NOTE)
    hub.configure(actions=ONCE)
    assert [refusal(hub.reviewer.decide(case_id)) for case_id in (first, second)] == [(201, None), UNCONFIRMED]
    hub.run()
    assert len(hub.deliveries) == 1


def test_a_key_is_free_again_only_when_its_effect_surely_did_not_run(hub):
    hub.configure()
    act(hub.submitter, decided(hub, REFUND), "cancel")
    hub.destination = lambda payload: Sent(Result.REFUSED)
    failed, last = decided(hub, REFUND), waiting(hub, REFUND)
    assert refusal(hub.reviewer.decide(last)) == UNCONFIRMED
    hub.operator.ok(f"effects/{effects_of(hub, failed)[0]['key']}/reconcile", result="failed", reason="Not there.")
    assert hub.reviewer.decide(last).status_code == 201
