import pytest

from effects.webhooks import Result, Sent
from tests.support.hub import effect
from tests.support.steps import EMAIL, NOTE, act, decided, effects_of, events_of, refusal, state


def approve_again(hub, case_id, decision="APPROVE", **fields):
    assert act(hub.reviewer, case_id, "evidence", text="One more thing.").status_code == 201
    if state(hub, case_id) == "RESOLVED":
        act(hub.reviewer, case_id, "reopen", reason="Look again.")
    assert hub.reviewer.decide(case_id, decision, **fields).status_code == 201
    hub.run()


def test_a_later_version_runs_only_what_has_not_run(hub):
    hub.configure()
    case_id, other = decided(hub, NOTE), effect("add_note", text="Another.")
    hub.run()
    approve_again(hub, case_id, "EDIT", effects=[other, NOTE])
    assert [(sent["decision_version"], sent["params"]) for sent in hub.deliveries] == [
        (1, NOTE["params"]),
        (2, other["params"]),
    ]
    assert state(hub, case_id) == "RESOLVED"


@pytest.mark.parametrize("first_result", [Result.NO_ANSWER, Result.REFUSED])
@pytest.mark.parametrize(("finding", "sent_again"), [("committed", 0), ("failed", 1)])
def test_a_later_version_waits_until_an_earlier_attempt_is_reconciled(hub, first_result, finding, sent_again):
    hub.configure()
    case_id = decided(hub, NOTE)
    hub.destination = lambda payload: Sent(first_result if payload["decision_version"] == 1 else Result.DELIVERED)
    hub.run()
    approve_again(hub, case_id)
    hub.wait(hours=3)
    earlier, later = effects_of(hub, case_id)
    assert (later["is_held"], len(hub.deliveries)) == (True, 1)
    assert [event["data"]["owner"] for event in events_of(hub, case_id, "review_case.escalated")] == ["operator"]
    hub.operator.ok(f"effects/{earlier['key']}/reconcile", result=finding, reason="I looked.")
    hub.run()
    assert (len(hub.deliveries), state(hub, case_id)) == (1 + sent_again, "RESOLVED")


def test_an_operators_retry_never_revives_the_effect_of_a_superseded_version(hub):
    hub.configure()
    case_id = decided(hub, NOTE)
    hub.destination = lambda payload: Sent(Result.REFUSED)
    hub.run()
    approve_again(hub, case_id, "REJECT")
    retried = hub.operator.ok(f"effects/{effects_of(hub, case_id)[0]['key']}/retry", reason="Mended.")
    hub.run()
    assert (retried["status"], len(hub.deliveries)) == ("blocked", 1)


def test_a_later_version_gives_no_second_grant_for_one_that_is_in_use_or_was_used(hub):
    hub.configure()
    case_id = decided(hub, EMAIL)
    act(hub.submitter, case_id, "redeem", **EMAIL, attempt="one")
    approve_again(hub, case_id)
    assert refusal(act(hub.submitter, case_id, "redeem", **EMAIL, attempt="two")) == (409, "grant_held")
    assert act(hub.submitter, case_id, "result", status="committed").data["status"] == "RESOLVED"
    assert refusal(act(hub.submitter, case_id, "redeem", **EMAIL, attempt="two")) == (409, "already_redeemed")
