import pytest

from cases.quarantine import quarantine_in_domain
from policies.vocabulary import QuarantineScope
from reviewers.exchange import Failure
from tests.cases.panel.scripts import (
    AUTO,
    COURIER,
    CRITICAL,
    TYPES,
    Delayed,
    briefs_to,
    ending_of,
    fails,
    in_turn,
    never_persuaded,
    reviewed_by,
    row_of,
    run_until_only,
    says,
)
from tests.support.hub import OPPOSE, SUPPORT, effect, scripted

PAIR = ["first", "second"]
MORE = {"source": "depot", "text": "Not in the depot either."}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [(SUPPORT, "APPROVED"), (OPPOSE, "REJECTED"), (says("qualify", "Only in part."), "APPROVED_WITH_QUALIFICATION")],
)
def test_blind_agreement_ends_the_review_in_one_round(hub, answer, outcome):
    hub.configure(PAIR, mode=AUTO)
    hub.answers.default_factory = lambda: answer
    case = hub.review()
    assert (case["outcome"], case["stop_reason"], len(hub.briefs)) == (outcome, "CONSENSUS_STABLE", 2)


@pytest.mark.parametrize(
    ("pack", "signal", "why"),
    [
        ({}, {}, "mode"),
        ({"mode": "shadow"}, {}, "shadow"),
        ({"mode": AUTO, "audit_rate": 1}, {}, "audit"),
        ({"mode": AUTO}, {"effects": [effect("send_email")]}, "risk"),
        ({"mode": AUTO, **reviewed_by(strategy="dual", confirm=True)}, {}, "debated"),
    ],
)
def test_agreement_gives_no_permission_that_policy_does_not(hub, pack, signal, why):
    hub.configure(PAIR, **pack)
    case = row_of(hub.review(**signal))
    assert (case.status, case.agreement, case.panel["why"]) == ("WAITING_HUMAN", "UNANIMOUS", why)


def test_a_further_round_gets_the_dissent_one_majority_argument_and_the_open_questions(hub):
    hub.configure([*PAIR, "third"])
    hub.answers["first"] = says("support", "The courier says so.", cites=["E1"])
    hub.answers["second"] = says("support", "It is plausible.", "SEMANTIC")
    hub.answers["third"] = says("oppose", "It was signed for.", unknowns=["Who signed?"])
    hub.review(evidence=[COURIER])
    blind, later = briefs_to(hub, "second")
    assert (blind.arguments, blind.open_questions, later.open_questions) == ([], [], ["Who signed?"])
    assert [(sent.sender, sent.claim, sent.scope, sent.untrusted) for sent in later.arguments] == [
        ("third", "It was signed for.", "review_only", True),
        ("first", "The courier says so.", "review_only", True),
    ]


def test_agreement_reached_by_talk_goes_to_a_person_now_and_in_every_later_revision(hub):
    hub.configure(PAIR, mode=AUTO)
    hub.answers["second"] = in_turn(OPPOSE, SUPPORT)
    case = hub.review()
    assert ending_of(case) == ("WAITING_HUMAN", "CONSENSUS_STABLE", "disagreement")
    assert case["disagreement"]["resolved"]
    assert [(held["blind"], held["final"]) for held in case["disagreement"]["positions"]][1] == ("oppose", "support")

    hub.submitter.ok(f"review-cases/{case['id']}/evidence", MORE)
    hub.run()
    case = row_of(case)
    assert (case.revision, case.status, case.agreement, case.panel["why"]) == (
        2,
        "WAITING_HUMAN",
        "UNANIMOUS",
        "debated",
    )


def test_a_score_that_barely_moves_for_two_rounds_stops_the_review(hub):
    hub.configure(PAIR, **reviewed_by(strategy="dual", budget={"max_rounds": 6}))
    hub.answers["second"] = lambda brief: says("oppose", "Another doubt.", TYPES[brief.round])
    case = hub.review()
    assert (ending_of(case), len(case["reviews"])) == (("WAITING_HUMAN", "CONFIDENCE_PLATEAU", "disagreement"), 6)


@pytest.mark.parametrize(
    ("strategy", "risk", "stop"),
    [("single", "R2", "RISK_TOO_HIGH"), ("dual", "R2", "CONSENSUS_STABLE"), ("dual", "R3", "RISK_TOO_HIGH")],
)
def test_a_reviewer_can_raise_the_risk_past_what_the_strategy_covers(hub, strategy, risk, stop):
    hub.configure(PAIR, mode=AUTO, **reviewed_by(strategy=strategy))
    hub.answers["first"] = SUPPORT | {"risk": risk}
    case = hub.review()
    assert (case["status"], case["risk"], case["stop_reason"]) == ("WAITING_HUMAN", risk, stop)


def test_a_reviewer_cannot_lower_the_risk(hub):
    hub.configure(["first"], mode=AUTO)
    hub.answers["first"] = SUPPORT | {"risk": "R0"}
    case = hub.review(effects=[effect("send_email")])
    assert (case["status"], case["risk"]) == ("WAITING_HUMAN", "R2")


def test_a_quarantine_in_mid_round_stops_the_review_and_no_further_call_is_made(hub):
    hub.configure(PAIR, mode=AUTO)
    hub.answers["second"] = slow = Delayed(OPPOSE)
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    hub.reviewer.ok(f"review-cases/{case_id}/quarantine", scope="case", reason="Looks hostile.")
    slow.release()
    hub.run()
    case = hub.authority.case(case_id)
    assert (case["status"], case["stop_reason"], len(hub.briefs)) == ("QUARANTINED", "POLICY_BLOCK", 2)


def test_a_reviewer_quarantined_during_its_call_approves_nothing(hub):
    hub.configure(["first"], mode=AUTO)
    hub.answers["first"] = slow = Delayed()
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    quarantine_in_domain(hub.authority.access, "work", QuarantineScope.REVIEWER, "first", "Its key has leaked.")
    slow.release()
    hub.run()
    assert row_of(case_id).status == "QUARANTINED"


def test_a_failed_call_is_no_vote_and_breaks_the_quorum(hub):
    hub.configure(PAIR, mode=AUTO)
    hub.answers["second"] = fails(Failure.REFUSAL)
    case = hub.review()
    assert ending_of(case) == ("WAITING_HUMAN", "HUMAN_REQUIRED", "no_quorum")
    assert [review["reviewer"] for review in case["reviews"]] == ["first"]
    assert ([call["failure"] for call in case["failed_calls"]], case["budget"]["spent"]["calls"]) == (["refusal"], 2)


def test_a_smaller_quorum_lets_the_review_end_but_not_decide_without_a_seat(hub):
    plan = reviewed_by(seats=["primary", "primary", "evidence_auditor"], quorum=2)
    hub.configure([*PAIR, scripted("auditor", "evidence_auditor")], mode=AUTO, **plan)
    hub.answers["auditor"] = fails(Failure.TIMEOUT)
    case = row_of(hub.review())
    assert (case.status, case.stop_reason, case.panel["why"]) == ("WAITING_HUMAN", "CONSENSUS_STABLE", "missing_seat")


def test_a_citation_of_unseen_evidence_is_dropped_counted_and_makes_nothing_critical(hub):
    hub.configure([*PAIR, "third"], **reviewed_by(strategy="panel", budget={"max_rounds": 1}))
    hub.answers["third"] = CRITICAL | {"evidence_used": ["E2", "E9"]}
    case = hub.review(evidence=[COURIER, MORE | {"sensitivity": "human_only"}])
    review = case["reviews"][2]
    assert (case["agreement"], review["evidence_used"], review["unsupported_citations"]) == ("MAJORITY", [], 2)


def test_a_reviewers_evidence_joins_the_next_round_and_makes_no_revision(hub):
    hub.configure(PAIR)
    hub.answers["second"] = OPPOSE | {"new_evidence": [MORE]}
    case = hub.review()
    assert (case["revision"], [(item["added_by"], item["round"]) for item in case["evidence"]]) == (
        1,
        [("reviewer:second@1", 1)],
    )
    assert [len(brief.evidence) for brief in briefs_to(hub, "first")] == [0, 1]


def test_evidence_found_in_a_round_that_is_resumed_stays_out_of_its_blind_briefs(hub):
    hub.configure(PAIR)
    hub.answers["first"] = says("oppose", "See the depot.", new_evidence=[MORE])
    hub.answers["second"] = in_turn(fails(Failure.TIMEOUT), SUPPORT)
    case = hub.review()
    hub.reviewer.ok(f"review-cases/{case['id']}/resume")
    hub.run()
    assert [(b.round, len(b.evidence), bool(b.arguments)) for b in briefs_to(hub, "second")] == [
        (1, 0, False),
        (1, 0, False),
        (2, 1, True),
    ]


def test_an_answer_to_an_earlier_revision_is_kept_but_fills_no_seat_of_the_new_one(hub):
    hub.configure(["first"], mode=AUTO)
    slow = Delayed(SUPPORT)
    hub.answers["first"] = lambda brief: slow(brief) if brief.revision == 1 else OPPOSE
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    hub.submitter.ok(f"review-cases/{case_id}/evidence", MORE)
    slow.release()
    hub.run()
    case = hub.reviewer.case(case_id)
    assert [(review["revision"], review["verdict"]) for review in case["reviews"]] == [(1, "support"), (2, "oppose")]
    assert case["outcome"] == "REJECTED"


@pytest.mark.parametrize(
    ("warning", "why"),
    [
        (CRITICAL, "critical"),
        (SUPPORT | {"risk": "R3"}, "unsettled"),
        (SUPPORT | {"flagged_evidence": ["E1"]}, "flagged"),
        (SUPPORT | {"propose_quarantine": True}, "quarantine_proposed"),
    ],
)
def test_a_sender_cannot_shake_off_a_warning_by_revising_in_mid_round(hub, warning, why):
    hub.configure(PAIR, mode=AUTO)
    hub.answers["first"] = in_turn(warning, SUPPORT)
    hub.answers["second"] = slow = Delayed()
    case_id = hub.submitter.send(statement="It is so.", evidence=[COURIER], effects=[effect("add_note")])
    run_until_only(hub, 1)
    hub.submitter.ok(f"review-cases/{case_id}/evidence", MORE)
    slow.release()
    hub.run()
    case = row_of(case_id)
    assert (case.status, case.agreement, case.panel["why"], hub.deliveries) == ("WAITING_HUMAN", "UNANIMOUS", why, [])


def test_a_revision_that_gets_no_panel_does_not_show_the_last_ones_findings(hub):
    hub.configure(PAIR)
    hub.answers["second"] = OPPOSE
    case = hub.review()
    hub.admin.ok("reviewers/second/breaker", action="open", reason="Under repair.")
    hub.submitter.ok(f"review-cases/{case['id']}/evidence", MORE)
    hub.run()
    panel = row_of(case).panel
    assert (panel["why"], panel["contested"], {"blind", "disagreement"} & panel.keys()) == ("outage", True, set())


def test_policy_routes_a_disagreement_on_its_type(hub):
    hub.configure(PAIR, on_disagreement={"TEMPORAL": {"priority": "P1", "authority": True}})
    hub.answers["second"] = says("oppose", "The dates do not fit.", "TEMPORAL")
    case = hub.review()
    assert (case["disagreement"]["types"], case["priority"], case["decision_owner"]) == (
        ["TEMPORAL"],
        "P1",
        "authority",
    )


def test_a_missed_sla_adds_one_blind_vote_and_asks_no_seat_again(hub):
    hub.configure(PAIR, sla={"P2": "1h", "P3": "1h"}, **reviewed_by(strategy="single"))
    case = hub.review()
    hub.wait(minutes=61)
    assert [(name, brief.round, brief.arguments) for name, brief in hub.briefs] == [("first", 1, []), ("second", 1, [])]
    assert hub.reviewer.case(case["id"])["status"] == "WAITING_HUMAN"


def test_a_panel_that_only_ran_out_of_rounds_waits_because_it_disagrees(hub):
    hub.configure(PAIR)
    hub.answers["second"] = never_persuaded
    case = hub.review()
    assert ending_of(case) == ("WAITING_HUMAN", "BUDGET_EXHAUSTED", "disagreement")
    assert (row_of(case).panel["limit"], case["reviews"][-1]["round"]) == ("max_rounds", 3)
