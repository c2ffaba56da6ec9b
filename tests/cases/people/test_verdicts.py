from functools import partial

import pytest

from tests.support.hub import ACTIONS, effect
from tests.support.steps import (
    INSTANT,
    NOTE,
    PURGE,
    REFUND,
    act,
    at_once,
    decided,
    events_of,
    fields,
    refusal,
    rule,
    state,
    waiting,
)


@pytest.fixture(autouse=True)
def _configured(hub):
    hub.configure()


def test_an_approval_may_carry_qualifications_and_is_recorded_with_its_policy(hub):
    case_id = waiting(hub, NOTE)
    hub.reviewer.decide(case_id, qualifications=["Only this once."])
    hub.run()
    (decision,) = hub.submitter.case(case_id)["decisions"]
    assert fields(decision, "version", "outcome", "decided_by") == (1, "APPROVED_WITH_QUALIFICATION", "reviewer")
    assert fields(decision, "qualifications", "policy_revision") == (["Only this once."], "work@1")
    assert [event["kind"] for event in events_of(hub, case_id)] == [
        *("signal.detected", "review_case.opened", "human_gate.requested", "human_decision.recorded"),
        *("review_case.decided", "proposed_effect.created", "effect.committed", "review_case.resolved"),
    ]


def test_a_reason_is_needed_for_all_but_an_approval_below_r3(hub):
    low, high = waiting(hub, NOTE), waiting(hub, REFUND)
    others = ("REJECT", "DEFER", "REQUEST_EVIDENCE", "QUARANTINE", "LOCK")
    for case_id, decision in [(high, "APPROVE"), *((low, other) for other in others)]:
        assert refusal(hub.reviewer.decide(case_id, decision, reason=" ")) == (400, "reason_required")
    assert refusal(hub.reviewer.decide(low, "EDIT", reason="", effects=[])) == (400, "reason_required")
    assert act(hub.reviewer, low, "human-decisions", decision="APPROVE").data["field"] == "revision"
    assert act(hub.reviewer, low, "human-decisions", decision="APPROVE", revision=1).status_code == 201


def test_a_rejection_runs_nothing_and_its_reason_goes_back_to_the_sender(hub):
    case_id = waiting(hub, NOTE)
    hub.reviewer.decide(case_id, "REJECT", reason="No receipt.", reason_code="INSUFFICIENT_EVIDENCE")
    hub.run()
    case = hub.submitter.case(case_id)
    assert (*fields(case, "status", "outcome"), case["effects"][0]["status"]) == ("RESOLVED", "REJECTED", "blocked")
    assert fields(case["decisions"][0], "reason", "reason_codes") == ("No receipt.", ["INSUFFICIENT_EVIDENCE"])
    assert hub.deliveries == []


def test_a_decision_on_a_revision_that_has_passed_is_refused(hub):
    case_id = waiting(hub, NOTE)
    act(hub.submitter, case_id, "evidence", text="It arrived after all.")
    response = hub.reviewer.decide(case_id, revision=1)
    assert (*refusal(response), response.data["revision"]) == (409, "stale_revision", 2)


def test_an_edit_runs_what_was_edited_without_asking_the_panel_again(hub):
    hub.configure(["first"])
    case_id = waiting(hub, REFUND)
    (shown,) = hub.reviewer.case(case_id)["effects"]
    assert refusal(hub.reviewer.decide(case_id, "EDIT", effects=[shown | {"params": {}}])) == (400, "invalid_params")
    edited = hub.reviewer.decide(case_id, "EDIT", effects=[shown | {"params": {"amount": 20}}])
    hub.run()
    assert (edited.status_code, *fields(edited.data, "revision", "outcome")) == (201, 2, "APPROVED")
    assert ([sent["params"] for sent in hub.deliveries], len(hub.briefs)) == ([{"amount": 20}], 1)


def test_an_edit_that_policy_forbids_changes_and_releases_nothing(hub):
    hub.configure(reviews=INSTANT, rules=[rule("OPEN_CASE", "signal.effects[0].params.amount > 100", review="no")])
    case_id = waiting(hub, REFUND)
    assert refusal(hub.reviewer.decide(case_id, "EDIT", effects=[effect("refund", amount=500)])) == (
        409,
        "policy_forbids",
    )
    hub.run()
    assert (state(hub, case_id, "status", "revision"), hub.deliveries) == (("WAITING_HUMAN", 1), [])


def test_an_edit_that_needs_more_authority_waits_for_someone_else(hub):
    hub.configure(rules=[rule("HUMAN_GATE", "signal.effects[0].params.amount > 100", authority=True)])
    case_id = waiting(hub, REFUND)
    edited = hub.authority.decide(case_id, "EDIT", effects=[effect("refund", amount=500)]).data
    assert fields(edited, "status", "approvals_needed") == ("WAITING_HUMAN", 2)
    assert hub.reviewer.decide(case_id).data["decisions"][0]["decided_by"] == "authority, reviewer"


def test_an_edit_is_held_to_the_policy_that_the_case_opened_under_as_well_as_todays(hub):
    case_id = waiting(hub, NOTE)
    hub.configure(actions=ACTIONS | {"purge": {"risk": "R1", "via": "ledger"}})
    assert fields(hub.reviewer.decide(case_id, "EDIT", effects=[PURGE]).data, "status", "risk") == (
        "WAITING_HUMAN",
        "R4",
    )


def test_r4_takes_two_people_of_whom_one_is_an_authority(hub):
    case_id = waiting(hub, PURGE)
    for person in (hub.reviewer, hub.reviewer, hub.second_reviewer):
        assert fields(person.decide(case_id).data, "status", "decision_owner") == ("WAITING_HUMAN", "authority")
    alone = waiting(hub, PURGE)
    assert fields(hub.authority.decide(alone).data, "status", "decision_owner") == ("WAITING_HUMAN", "reviewer")
    hub.authority.decide(case_id)
    hub.run()
    assert [sent["case_id"] for sent in hub.deliveries] == [case_id]
    assert len(state(hub, case_id, "human_decisions")) == 3


def test_an_edit_carries_only_the_editors_approval(hub):
    case_id = waiting(hub, PURGE)
    hub.authority.decide(case_id)
    assert hub.reviewer.decide(case_id, "EDIT", effects=[effect("purge", "order:2")]).data["status"] == "WAITING_HUMAN"
    assert hub.authority.decide(case_id).data["outcome"] == "APPROVED"


def test_nobody_approves_what_they_submitted_and_only_people_with_the_role_decide(hub):
    case_id = hub.reviewer.send(effects=[NOTE])
    assert refusal(hub.reviewer.decide(case_id)) == (403, "own_case")
    assert refusal(hub.reviewer.decide(case_id, "EDIT", effects=[NOTE])) == (403, "own_case")
    hub.grant(hub.submitter, "authority")
    for decision in ("APPROVE", "REJECT", "DEFER", "QUARANTINE"):
        assert refusal(hub.submitter.decide(case_id, decision)) == (403, "program_account")
    assert act(hub.submitter, case_id, "quarantine", reason="Odd.").status_code == 403
    assert [other.decide(case_id).status_code for other in (hub.operator, hub.auditor, hub.admin)] == [403] * 3


def test_once_decided_a_retry_succeeds_and_any_other_decision_is_told_who_decided(hub):
    case_id = decided(hub, NOTE)
    hub.run()
    assert hub.reviewer.decide(case_id).status_code == 201
    for other in (
        hub.second_reviewer.decide(case_id),
        hub.reviewer.decide(case_id, "REJECT"),
        hub.reviewer.decide(case_id, qualifications=["On second thoughts."]),
    ):
        assert (*refusal(other), other.data["decided_by"]) == (409, "already_decided", "reviewer")
    hub.run()
    assert (len(state(hub, case_id, "decisions")), len(hub.deliveries)) == (1, 1)


def test_a_retried_edit_makes_no_second_revision(hub):
    case_id = waiting(hub, REFUND)
    for amount in (20, 20.0):
        response = hub.reviewer.decide(case_id, "EDIT", revision=1, effects=[effect("refund", amount=amount)])
        assert (response.status_code, response.data["revision"]) == (201, 2)


@pytest.mark.parametrize("rejecter", ["reviewer", "second_reviewer"])
def test_an_approval_that_a_rejection_overtook_does_not_succeed_on_a_retry(hub, rejecter):
    case_id = decided(hub, PURGE)
    assert getattr(hub, rejecter).decide(case_id, "REJECT").data["outcome"] == "REJECTED"
    assert refusal(hub.reviewer.decide(case_id)) == (409, "already_decided")


def test_of_concurrent_decisions_one_wins(hub):
    case_id = waiting(hub, NOTE)
    people = [hub.account(f"reviewer-{n}", "reviewer") for n in range(6)]
    choices = zip(people, ["APPROVE", "REJECT"] * 3, strict=True)
    replies = at_once(*(partial(person.decide, case_id, choice, revision=1) for person, choice in choices))
    hub.run()
    (decision,) = state(hub, case_id, "decisions")
    assert [reply.status_code for reply in replies] == [
        201 if p.name == decision["decided_by"] else 409 for p in people
    ]
    assert len(hub.deliveries) == (decision["outcome"] == "APPROVED")


def test_two_concurrent_approvals_at_r4_both_count(hub):
    case_id = waiting(hub, PURGE)
    at_once(*(partial(person.decide, case_id, revision=1) for person in (hub.reviewer, hub.authority)))
    hub.run()
    assert (state(hub, case_id, "outcome"), len(hub.deliveries)) == ("APPROVED", 1)


def before_a_human_panel(hub):
    hub.configure(reviews={"default": {"strategy": "human_panel", "people": 2}})
    return waiting(hub, NOTE)


def test_a_human_panel_answers_blind_and_decides_when_it_agrees(hub):
    case_id = before_a_human_panel(hub)
    assert hub.reviewer.decide(case_id, "REJECT", reason="It is forged.").data["status"] == "WAITING_HUMAN"
    for path in ("", "/events"):
        seen = hub.second_reviewer.get(f"review-cases/{case_id}{path}").content
        assert b"REJECT" not in seen
        assert b"forged" not in seen
    assert refusal(hub.reviewer.decide(case_id)) == (409, "already_answered")
    assert hub.second_reviewer.decide(case_id, "REJECT").data["outcome"] == "REJECTED"


def test_a_split_human_panel_goes_to_an_authority_with_its_dissent_kept(hub):
    case_id = before_a_human_panel(hub)
    hub.reviewer.decide(case_id)
    split = hub.second_reviewer.decide(case_id, "REJECT").data
    assert fields(split, "status", "decision_owner") == ("WAITING_HUMAN", "authority")
    assert refusal(hub.account("third-reviewer", "reviewer").decide(case_id)) == (403, "authority_needed")
    case = hub.authority.decide(case_id).data
    assert case["outcome"] == "APPROVED"
    assert [answer["decision"] for answer in case["human_decisions"]] == ["APPROVE", "REJECT", "APPROVE"]
