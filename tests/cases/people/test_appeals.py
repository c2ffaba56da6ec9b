import pytest

from cases.quarantine import quarantine_in_domain
from policies.vocabulary import QuarantineScope
from tests.support.steps import NOTE, act, decided, events_of, fields, refusal, state, waiting


def test_someone_other_than_its_decider_takes_an_appeal_and_adds_a_version(hub):
    hub.configure()
    case_id = decided(hub, NOTE, decision="REJECT")
    appealed = act(hub.submitter, case_id, "appeal", reason="The receipt was there.").data
    assert fields(appealed, "status", "outcome", "reason_codes") == ("WAITING_HUMAN", None, ["HUMAN_APPEAL"])
    assert {refusal(hub.reviewer.decide(case_id, one)) for one in ("APPROVE", "REJECT")} == {(403, "own_decision")}
    hub.second_reviewer.decide(case_id)
    hub.run()
    versions = [fields(decision, "version", "outcome", "decided_by") for decision in state(hub, case_id, "decisions")]
    assert versions == [(1, "REJECTED", "reviewer"), (2, "APPROVED", "second-reviewer")]
    assert [sent["decision_version"] for sent in hub.deliveries] == [2]
    assert refusal(act(hub.submitter, case_id, "appeal", reason="Again.")) == (409, "already_appealed")


def test_only_an_ended_unexpired_unheld_case_can_be_appealed_and_only_by_its_sender_or_a_reviewer(hub):
    hub.configure()
    ended, expired = decided(hub, source="feed"), decided(hub, expires_at="2030-01-02T13:00:00Z")
    hub.jump(hours=2)
    assert refusal(act(hub.submitter, waiting(hub), "appeal", reason="No.")) == (409, "not_resolved")
    assert refusal(act(hub.submitter, expired, "appeal", reason="No.")) == (409, "expired")
    assert [act(one, ended, "appeal", reason="No.").status_code for one in (hub.second_submitter, hub.auditor)] == [
        404,
        403,
    ]
    quarantine_in_domain(hub.authority.access, "work", QuarantineScope.SOURCE, "feed", "It looks forged.")
    assert refusal(act(hub.submitter, ended, "appeal", reason="No.")) == (409, "quarantined")


def test_evidence_on_an_ended_case_only_proposes_reopening_until_a_person_accepts(hub):
    hub.configure(["first", "second"], mode="auto_low_risk")
    case_id = waiting(hub)
    assert refusal(act(hub.reviewer, case_id, "reopen", reason="Why not.")) == (409, "no_proposal")
    for text, accept, status in [("Hearsay.", False, "RESOLVED"), ("The ledger.", True, "OPEN")]:
        proposed = act(hub.submitter, case_id, "evidence", text=text).data
        assert fields(proposed, "status", "outcome", "revision") == ("RESOLVED", "APPROVED", 1)
        assert act(hub.submitter, case_id, "reopen", reason="Please.").status_code == 403
        assert act(hub.reviewer, case_id, "reopen", reason="Read it.", accept=accept).data["status"] == status
    hub.run()
    assert state(hub, case_id, "status", "outcome", "revision") == ("WAITING_HUMAN", None, 2)
    assert (len(hub.briefs[-1][1].evidence), len(events_of(hub, case_id, "review_case.reopened"))) == (2, 1)


@pytest.mark.parametrize(("reopen_on", "after_hearsay"), [("primary_evidence", "RESOLVED"), ("any_evidence", "OPEN")])
def test_policy_may_accept_a_proposal_to_reopen(hub, reopen_on, after_hearsay):
    hub.configure(reopen_on=reopen_on)
    case_id = decided(hub)
    assert act(hub.submitter, case_id, "evidence", text="Hearsay.").data["status"] == after_hearsay
    assert act(hub.submitter, case_id, "evidence", text="The ledger.", primary=True).data["status"] == "OPEN"
