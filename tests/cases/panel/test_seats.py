import sys

import pytest

from cases.panel.rounds import advance
from cases.panel.sitting import load_sittings
from cases.vocabulary import id_of
from cases.work import writing
from tests.cases.panel.scripts import AUTO, COURIER, briefs_to, ending_of, reviewed_by, row_of, says
from tests.support.hub import OPPOSE, effect, scripted

FOUR = ["first", "fourth", "second", "third"]
UNFILLED = ("WAITING_HUMAN", "HUMAN_REQUIRED", "no_quorum")
SECRET = {"source": "hr", "text": "The salary is 90,000.", "sensitivity": "local_only"}


def seated(case):
    return [review["reviewer"] for review in case["reviews"] if review["round"] == 1]


@pytest.mark.parametrize(
    ("plan", "votes", "outcome", "people"),
    [
        ({"strategy": "rule", "decision": "reject"}, 0, "REJECTED", 0),
        ({"strategy": "single"}, 1, "APPROVED", 0),
        ({"strategy": "dual"}, 2, "APPROVED", 0),
        ({"strategy": "panel"}, 3, "APPROVED", 0),
        ({"strategy": "human_panel", "people": 3}, 3, None, 3),
        ({"strategy": "human_authority"}, 3, None, 1),
    ],
)
def test_each_strategy_has_its_own_seats_and_its_own_decider(hub, plan, votes, outcome, people):
    hub.configure(FOUR, mode=AUTO, **reviewed_by(**plan))
    case = hub.review()
    assert (len(set(seated(case))), case["outcome"], case["approvals_needed"]) == (votes, outcome, people)


def test_a_review_that_names_no_strategy_grows_with_risk_doubt_and_missing_evidence(hub):
    hub.configure(FOUR, **reviewed_by())
    signals = [
        {"evidence": [COURIER]},
        {},
        {"evidence": [COURIER], "priority_vector": {"uncertainty": 0.8}},
        {"evidence": [COURIER], "risk": "R3"},
    ]
    assert [len(seated(hub.review(**signal))) for signal in signals] == [1, 2, 2, 3]


@pytest.mark.parametrize("reviews", [{}, {"default": {"budget": {"max_rounds": 2}}}])
def test_the_default_review_seats_up_to_three_of_the_domains_primaries_and_no_check(hub, reviews):
    others = [scripted("abroad", domains=["default"]), {"id": "dates", "kind": "check", "check": "dates"}]
    hub.configure([*FOUR, *others], reviews=reviews)
    assert seated(hub.review(evidence=[COURIER])) == FOUR[:3]


@pytest.mark.parametrize(
    ("pack", "signal"),
    [
        (reviewed_by(strategy="panel"), {}),
        (reviewed_by(seats=["primary", "challenger"]), {}),
        (reviewed_by(strategy="dual", diversity={"providers": 2}), {}),
        (reviewed_by(strategy="dual", reviewers=["first"]), {}),
        ({}, {"case_type": "CAUSAL_PROMOTION_REVIEW"}),
    ],
)
def test_seats_that_cannot_be_filled_send_the_case_to_a_person_and_never_shrink_the_panel(hub, pack, signal):
    hub.configure(["first", "second"], mode=AUTO, **pack)
    assert (ending_of(hub.review(**signal)), hub.briefs) == (UNFILLED, [])


def test_global_limits_add_their_roles_and_enough_seats_for_their_quorum(hub):
    hub.apply({"global": {"seats": ["challenger"], "quorum": 3}})
    hub.configure([*FOUR, scripted("critic", "challenger")], **reviewed_by(strategy="single"))
    case = hub.review()
    assert (seated(case), case["stop_reason"]) == (["first", "critic", "fourth"], "CONSENSUS_STABLE")


def test_only_allowed_providers_are_called(hub):
    hub.configure([scripted("first", provider="abroad"), scripted("second", provider="home")], providers=["home"])
    assert seated(hub.review()) == ["second"]


def test_a_seat_whose_reviewer_was_cut_off_before_its_call_goes_to_another(hub):
    hub.configure(["first", "second"], **reviewed_by(strategy="single"))
    case_id = hub.submitter.send(statement="It is so.")
    with writing() as work:  # As a worker with no free slot does, which leaves the call for later.
        cases = work.lock([id_of(case_id)])
        load_sittings(work, cases)
        advance(work, cases)
    hub.operator.ok("reviewers/first/breaker", action="open", reason="Under repair.")
    hub.run()
    case = hub.reviewer.case(case_id)
    assert (seated(case), case["budget"]["spent"]["calls"]) == (["second"], 1)


def test_restricted_evidence_gets_a_cleared_reviewer_who_may_then_decide(hub):
    hub.configure(["first", scripted("inside", clearance="local_only")], mode=AUTO, **reviewed_by(strategy="single"))
    case = hub.review(evidence=[SECRET])
    assert (seated(case), case["outcome"]) == (["inside"], "APPROVED")


@pytest.mark.parametrize("sensitivity", ["local_only", "human_only"])
def test_a_panel_that_could_not_see_all_the_evidence_decides_nothing(hub, sensitivity):
    hub.configure(["first", scripted("inside", clearance="local_only")], mode=AUTO)
    case = row_of(hub.review(evidence=[COURIER, SECRET | {"sensitivity": sensitivity}]))
    assert (case.status, case.agreement, case.panel["why"]) == ("WAITING_HUMAN", "UNANIMOUS", "unseen_evidence")
    assert [item.id for item in briefs_to(hub, "first")[0].evidence] == ["E1"]


def test_patterns_are_redacted_from_all_that_a_reviewer_is_sent_and_not_from_the_case(hub):
    hub.configure(["first", "second"], redact=[r"\d{4}-\d{4}"])
    card = "4111-1111"
    found = [{"source": "bank", "text": f"Charged to {card}"}]
    hub.answers["second"] = says("oppose", f"{card} is stolen.", unknowns=[f"Whose is {card}?"], new_evidence=found)
    case = hub.review(
        statement=f"Card {card} was charged.",
        subject=card,
        attributes={"card": card},
        evidence=[{"source": card, "text": card, "url": f"https://example.com/{card}"}],
        effects=[effect("add_note", card, cards=[card])],
    )
    sent = [brief.model_dump_json() for brief in briefs_to(hub, "first")]
    assert ([text.count("[redacted]") for text in sent], card in "".join(sent)) == ([8, 11], False)
    assert case["effects"][0]["params"] == {"cards": [card]}


def test_each_role_gets_what_it_needs_and_every_voter_sees_the_effects_that_its_vote_would_release(hub):
    roles = ["resolver", "temporal_checker", "policy_reviewer"]
    hub.configure([scripted(role, role) for role in roles], **reviewed_by(seats=roles))
    hub.review(effects=[effect("add_note")], attributes={"truth": "support"})
    shown = {name: (len(brief.effects), bool(brief.policy), brief.attributes) for name, brief in hub.briefs}
    assert shown == {"resolver": (1, False, {}), "temporal_checker": (0, False, {}), "policy_reviewer": (1, True, {})}


def test_a_seated_check_keeps_a_unanimous_panel_from_approving(hub):
    dates = {"id": "dates", "kind": "check", "check": "dates"}
    hub.configure(["first", dates], mode=AUTO, **reviewed_by(seats=["primary", "temporal_checker"]))
    assert hub.review(evidence=[COURIER | {"published_at": "2029-12-30"}])["outcome"] == "APPROVED"
    case = hub.review(evidence=[COURIER | {"published_at": "2031-01-01"}])
    assert (case["status"], case["disagreement"]["types"]) == ("WAITING_HUMAN", ["TEMPORAL"])


def test_a_panel_of_code_alone_is_not_asked_twice_about_the_same_evidence(hub):
    sources = {"id": "sources", "kind": "check", "check": "sources"}
    hub.configure([sources], **reviewed_by(seats=["evidence_auditor"]))
    assert (hub.review()["stop_reason"], len(hub.briefs)) == ("NO_NEW_EVIDENCE", 1)


def test_a_command_votes_in_a_panel_but_its_words_are_not_evidence(hub):
    review = OPPOSE | {"evidence_used": ["E1"], "new_evidence": [{"text": "I made this up."}]}
    program = [sys.executable, "-I", "-c", f"import json, sys; json.load(sys.stdin); print(json.dumps({review!r}))"]
    hub.configure(["first", {"id": "script", "kind": "command", "command": program}], mode=AUTO)
    hub.answers["first"] = OPPOSE
    case = hub.review(evidence=[COURIER])
    assert (seated(case), case["outcome"], len(case["evidence"])) == (["first", "script"], "REJECTED", 1)
