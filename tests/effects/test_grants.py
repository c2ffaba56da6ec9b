from functools import partial

import pytest

from tests.support.hub import ACTIONS, effect
from tests.support.steps import EMAIL, NOTE, act, at_once, decided, effects_of, fields, refusal, state, waiting


@pytest.fixture(autouse=True)
def _configured(hub):
    hub.configure()


def redeem(hub, case_id, grant=EMAIL, attempt="one"):
    return act(hub.submitter, case_id, "redeem", **grant, attempt=attempt)


def test_only_an_approved_grant_can_be_redeemed_and_only_by_the_account_that_asked(hub):
    for case_id in (waiting(hub, EMAIL), decided(hub, EMAIL, decision="REJECT")):
        assert refusal(redeem(hub, case_id)) == (409, "not_approved")
    assert refusal(redeem(hub, decided(hub, NOTE), NOTE)) == (409, "grant_mismatch")
    case_id = decided(hub, EMAIL)
    assert refusal(act(hub.reviewer, case_id, "redeem", **EMAIL, attempt="one")) == (403, "not_the_sender")
    assert redeem(hub, case_id).status_code == 200


def test_other_parameters_are_refused_but_key_order_and_a_trailing_zero_are_no_difference(hub):
    grant = effect("send_email", copies=48, options={"a": 1, "b": [2]})
    case_id = decided(hub, grant)
    changed = [{"copies": 49}, {"copies": "48"}, {"cc": None}, {"options": {"a": True, "b": [2]}}]
    others = [{"target": "order:2"}, {"action": "send"}, *({"params": grant["params"] | one} for one in changed)]
    assert {refusal(redeem(hub, case_id, grant | other)) for other in others} == {(409, "grant_mismatch")}
    assert redeem(hub, case_id, effect("send_email", options={"b": [2.0], "a": 1}, copies=48.0)).status_code == 200


def test_after_an_edit_only_the_edited_parameters_are_granted(hub):
    case_id, edited = waiting(hub, EMAIL), effect("send_email", to="support@example.com")
    hub.reviewer.decide(case_id, "EDIT", effects=[edited])
    assert [redeem(hub, case_id, grant).status_code for grant in (EMAIL, edited)] == [409, 200]


def test_one_attempt_wins_and_only_that_one_is_answered_again(hub):
    case_id = decided(hub, EMAIL)
    replies = at_once(*(partial(redeem, hub, case_id, attempt=str(n)) for n in range(8)))
    assert sorted(map(refusal, replies)) == [(200, None), *[(409, "already_redeemed")] * 7]
    again = [redeem(hub, case_id, attempt=str(n)) for n in range(8)]
    assert [reply.data for reply in again] == [reply.data for reply in replies]


def test_of_a_withdrawal_and_a_redemption_only_one_succeeds(hub):
    for _ in range(3):
        case_id = decided(hub, EMAIL)
        replies = at_once(partial(redeem, hub, case_id), partial(act, hub.submitter, case_id, "cancel"))
        assert sorted(reply.status_code for reply in replies) == [200, 409]


def test_a_grant_lasts_24_hours_unless_policy_says_otherwise_and_no_timer_is_needed(hub):
    hub.configure(actions=ACTIONS | {"page": {"risk": "R1", "grant_expires_after": "10m"}})
    short, in_time, late = decided(hub, effect("page")), decided(hub, EMAIL), decided(hub, EMAIL)
    untouched = decided(hub, EMAIL)
    hub.jump(hours=23)
    assert refusal(redeem(hub, short, effect("page"))) == (409, "grant_expired")
    assert redeem(hub, in_time).status_code == 200
    hub.jump(hours=1, seconds=1)
    assert refusal(redeem(hub, late)) == (409, "grant_expired")
    hub.run()
    assert (effects_of(hub, untouched)[0]["status"], state(hub, untouched)) == ("expired", "CANCELLED")


def test_new_evidence_voids_a_grant_that_was_not_redeemed(hub):
    case_id = decided(hub, EMAIL)
    act(hub.reviewer, case_id, "evidence", text="The address is wrong.")
    assert refusal(redeem(hub, case_id)) == (409, "grant_blocked")


def test_a_result_is_reported_once_and_only_for_a_redeemed_grant(hub):
    case_id = decided(hub, EMAIL)
    assert refusal(act(hub.submitter, case_id, "result", status="committed")) == (409, "not_redeemed")
    redeem(hub, case_id)
    for _ in range(2):
        case = act(hub.submitter, case_id, "result", status="failed", detail="It bounced.").data
        assert (case["status"], case["effects"][0]["status"]) == ("RESOLVED", "failed")
    assert refusal(act(hub.submitter, case_id, "result", status="committed")) == (409, "already_reported")


def test_each_of_several_grants_is_reported_by_its_attempt(hub):
    case_id = decided(hub, EMAIL, EMAIL)
    assert [redeem(hub, case_id, attempt=name).status_code for name in ("one", "two", "three")] == [200, 200, 409]
    assert refusal(act(hub.submitter, case_id, "result", status="committed")) == (409, "ambiguous")
    case = act(hub.submitter, case_id, "result", status="committed", attempt="two").data
    assert [grant["status"] for grant in case["effects"]] == ["released", "committed"]


def test_a_redeemed_grant_with_no_result_becomes_unknown_until_its_sender_or_an_operator_says(hub):
    reported, reconciled = decided(hub, EMAIL), decided(hub, EMAIL)
    for case_id in (reported, reconciled):
        redeem(hub, case_id)
    hub.wait(hours=2)
    assert state(hub, reported, "disposition", "decision_owner") == ("unknown_reconcile", "operator")
    late = act(hub.submitter, reported, "result", status="committed").data
    assert fields(late, "status", "disposition") == ("RESOLVED", "neutral")

    (unknown,) = hub.operator.get("effects?status=unknown").data["results"]
    assert refusal(hub.operator.post(f"effects/{unknown['key']}/retry", reason="Again.")) == (409, "not_retryable")
    hub.operator.ok(f"effects/{unknown['key']}/reconcile", result="failed", reason="Nothing was sent.")
    assert refusal(redeem(hub, reconciled)) == (409, "grant_failed")
