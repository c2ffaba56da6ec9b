import pytest

from cases.locks import unlock_subject
from cases.models import SubjectLock
from reviewhub.core.errors import Forbidden, Invalid
from tests.support.hub import effect
from tests.support.steps import NOTE, act, approving_by_rule, effects_of, fields, refusal, rule, state, waiting


def test_a_case_deferred_to_a_date_has_no_sla_and_comes_back_then(hub):
    hub.configure()
    case_id = waiting(hub, NOTE)
    assert hub.reviewer.decide(case_id, "DEFER", until="2030-01-01T00:00:00Z").data["field"] == "until"
    for _ in range(2):
        case = hub.reviewer.decide(case_id, "DEFER", until="2030-01-09T00:00:00Z").data
        assert (*fields(case, "status", "outcome", "due_at"), len(case["decisions"])) == (
            "DEFERRED",
            "DEFERRED",
            None,
            1,
        )
    act(hub.submitter, case_id, "evidence", text="Meanwhile.")
    hub.wait(days=6)
    assert state(hub, case_id, "status", "escalations") == ("DEFERRED", 0)
    hub.wait(days=1)
    assert state(hub, case_id, "status", "outcome") == ("WAITING_HUMAN", None)
    assert [decision["version"] for decision in hub.reviewer.decide(case_id).data["decisions"]] == [1, 2]


@pytest.mark.parametrize(("wake_on", "after_hearsay"), [("evidence", "OPEN"), ("primary_source", "DEFERRED")])
def test_a_deferred_case_wakes_on_the_evidence_that_it_waits_for(hub, wake_on, after_hearsay):
    hub.configure()
    case_id = waiting(hub)
    hub.reviewer.decide(case_id, "DEFER", wake_on=wake_on)
    assert act(hub.submitter, case_id, "evidence", text="Hearsay.").data["status"] == after_hearsay
    assert act(hub.submitter, case_id, "evidence", text="The ledger.", primary=True).data["status"] == "OPEN"


def test_a_request_for_evidence_tells_the_sender_what_is_missing_and_comes_back_to_a_person(hub):
    hub.configure(["first", "second"], mode="auto_low_risk")
    case_id = hub.submitter.send(effects=[NOTE])
    hub.reviewer.decide(case_id, "REQUEST_EVIDENCE", reason="Send the receipt.")
    hub.run()
    case = hub.submitter.case(case_id)
    assert fields(case, "status", "decision_owner") == ("WAITING_EVIDENCE", "submitter")
    assert case["human_decisions"][0]["reason"] == "Send the receipt."
    act(hub.submitter, case_id, "evidence", text="The receipt.")
    hub.run()
    assert state(hub, case_id, "status", "revision", "agreement") == ("WAITING_HUMAN", 2, "UNANIMOUS")


def test_a_decision_that_another_has_since_replaced_is_made_anew(hub):
    hub.configure()
    case_id = waiting(hub)
    statuses = [hub.reviewer.decide(case_id, one).data["status"] for one in ("DEFER", "REQUEST_EVIDENCE", "DEFER")]
    assert statuses == ["DEFERRED", "WAITING_EVIDENCE", "DEFERRED"]


def test_the_quarantine_decision_holds_the_case(hub):
    hub.configure()
    case_id = waiting(hub, NOTE)
    assert hub.reviewer.decide(case_id, "QUARANTINE").data["status"] == "QUARANTINED"
    assert fields(state(hub, case_id, "decisions")[0], "outcome", "decided_by") == ("QUARANTINED", "reviewer")


def test_a_lock_keeps_everything_automatic_off_its_subject_until_an_authority_lifts_it(hub):
    approving_by_rule(hub, rule("HUMAN_GATE", "signal.type == 'doubt'"))
    doubted = waiting(hub, type="doubt", subject="order:1")
    approved_before = hub.submitter.send(effects=[NOTE])
    hub.reviewer.decide(doubted, "LOCK")
    later, elsewhere = waiting(hub, NOTE), waiting(hub, effect("add_note", "order:2"))
    assert (state(hub, later), effects_of(hub, approved_before)[0]["is_held"]) == ("WAITING_HUMAN", True)
    hub.reviewer.decide(later)
    hub.run()
    assert [sent["case_id"] for sent in hub.deliveries] == [elsewhere, later]

    lock_id = SubjectLock.objects.get().id
    with pytest.raises(Forbidden):
        unlock_subject(hub.reviewer.access, lock_id, "Settled.")
    with pytest.raises(Invalid, match="reason"):
        unlock_subject(hub.authority.access, lock_id, "")
    unlock_subject(hub.authority.access, lock_id, "Settled.")
    hub.run()
    assert (hub.deliveries[-1]["case_id"], state(hub, waiting(hub, NOTE))) == (approved_before, "RESOLVED")


def test_a_case_with_no_subject_cannot_be_locked(hub):
    hub.configure()
    assert refusal(hub.reviewer.decide(waiting(hub), "LOCK")) == (400, "invalid")
