import pytest

from tests.support.hub import ACTIONS, effect
from tests.support.steps import NOTE, REFUND, act, decided, effects_of, fields, refusal, state, waiting

GRAVE_UNDO = ACTIONS | {"remove_note": {"risk": "R4", "via": "ledger"}}


def committed(hub, asked=NOTE):
    case_id = decided(hub, asked)
    hub.run()
    return case_id, effects_of(hub, case_id)[0]["key"]


def statuses(hub, case_id):
    return [fields(item, "action", "status") for item in effects_of(hub, case_id)]


@pytest.mark.parametrize("make", [waiting, decided])
def test_a_sender_can_withdraw_until_its_effect_is_attempted(hub, make):
    hub.configure()
    case_id = make(hub, NOTE)
    for _ in range(2):
        case = act(hub.submitter, case_id, "cancel").data
        assert (*fields(case, "status", "outcome"), case["effects"][0]["status"]) == ("CANCELLED", None, "blocked")
    assert refusal(hub.reviewer.decide(case_id)) == (409, "case_ended")
    hub.run()
    assert hub.deliveries == []


def test_one_sender_cannot_withdraw_a_question_that_another_also_asks(hub):
    hub.configure()
    case_id = waiting(hub, subject="order:1", statement="Lost.")
    hub.second_submitter.send(subject="order:1", statement="Lost.")
    assert refusal(act(hub.submitter, case_id, "cancel")) == (409, "shared_case")


def test_undoing_is_a_new_decision_and_a_new_effect_and_happens_once(hub):
    hub.configure()
    case_id, key = committed(hub)
    assert act(hub.submitter, case_id, "undo", key=key, reason="Oops.").status_code == 403
    assert act(hub.reviewer, case_id, "undo", key=key, reason="Wrong order.").status_code == 201
    hub.run()
    assert statuses(hub, case_id) == [("add_note", "undone"), ("remove_note", "committed")]
    assert fields(hub.deliveries[1], "decision_version", "params", "undoes") == (2, NOTE["params"], key)
    assert refusal(act(hub.reviewer, case_id, "undo", key=key, reason="Again.")) == (409, "not_committed")


def test_an_action_that_names_no_undo_cannot_be_undone(hub):
    hub.configure()
    case_id, key = committed(hub, REFUND)
    assert refusal(act(hub.reviewer, case_id, "undo", key=key, reason="Too much.")) == (409, "no_undo")


def test_an_undo_passes_its_own_gates_survives_an_edit_and_is_not_the_senders_to_withdraw(hub):
    hub.configure(actions=GRAVE_UNDO)
    case_id, key = committed(hub)
    act(hub.reviewer, case_id, "undo", key=key, reason="Wrong order.")
    hub.run()
    assert (state(hub, case_id, "status", "risk"), len(hub.deliveries)) == (("WAITING_HUMAN", "R4"), 1)
    assert refusal(act(hub.submitter, case_id, "cancel")) == (409, "already_attempted")
    hub.authority.decide(case_id, "EDIT", effects=[effect("remove_note", quietly=True)])
    hub.reviewer.decide(case_id)
    hub.run()
    assert statuses(hub, case_id) == [("add_note", "undone"), ("remove_note", "committed")]
