"""The pure rules, by example and for any set of reviews."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cases.panel import stopping
from cases.panel.agreement import tally
from cases.panel.briefs import Dossier, Exhibit, brief_for, redact
from cases.panel.budget import Room, Spent
from cases.panel.disagreement import disagreement_in
from cases.panel.ledger import build_ledger, digest_for, novel_in
from cases.panel.opinions import Opinion
from cases.vocabulary import Agreement, StopReason
from policies.pack import Budget, Pack
from policies.policy import Policy
from policies.terms import Terms
from policies.vocabulary import VOTING_ROLES, SeatRole, Sensitivity
from reviewers.exchange import Review, ShownEvidence, Verdict
from tests.cases.panel.scripts import CRITICAL, TYPES, says

PRIMARY, AUDITOR = SeatRole.PRIMARY, SeatRole.EVIDENCE_AUDITOR
CLEARANCES = list(Sensitivity)[:3]
MANY = settings(max_examples=150)


def opinion(review, seat=0, number=1, role=PRIMARY, saw=Sensitivity.PUBLIC):
    review = says(review) if isinstance(review, str) else review
    return Opinion(number, seat, role, f"reviewer-{seat}", Review.model_validate(review), saw)


@st.composite
def panels(draw):
    """The seats, and up to three rounds of their reviews. A seat whose call failed has none."""
    chance = draw(st.randoms(use_true_random=True))
    roles = [chance.choice([PRIMARY, PRIMARY, *SeatRole]) for _ in range(chance.randint(1, 5))]
    opinions = []
    for number in range(1, chance.randint(1, 3) + 1):
        for seat, role in enumerate(roles):
            saw = chance.choice(CLEARANCES)
            review = says(
                chance.choice([Verdict.SUPPORT, *Verdict]),
                chance.choice(["", f"quoting-{saw} {number} {seat}"]),
                chance.choice(TYPES[:3]),
                chance.sample(["E1", "E2"], chance.randint(0, 2)),
                chance.random(),
                unknowns=[f"quoting-{saw}?"],
                critical=chance.choice([None] * 5 + ["SECURITY_FLAW"]),
            )
            if chance.random() < 0.85:
                opinions.append(opinion(review, seat, number, role, saw))
    return roles, opinions


def dossier_of(roles, opinions):
    exhibits = [
        Exhibit(ShownEvidence(id=f"E{level.rank + 1}", text=f"quoting-{level}"), level, 1) for level in Sensitivity
    ]
    policy = Policy("work@1", Pack(id="work"))
    return Dossier("RC-1", 1, "", "", "It is so.", [], {}, "", Terms(), policy, [], roles, exhibits, opinions)


@pytest.mark.parametrize(
    ("verdicts", "agreement"),
    [
        (["support", "qualify"], Agreement.UNANIMOUS),
        (["oppose", "oppose"], Agreement.UNANIMOUS),
        (["support", "support", "oppose"], Agreement.MAJORITY),
        (["support", "support", "abstain"], Agreement.MAJORITY),
        (["support", "support", None], Agreement.MAJORITY),
        (["support", "oppose", "abstain"], Agreement.SPLIT),
        (["support", "abstain"], Agreement.NO_CONSENSUS),
        (["abstain", None], Agreement.NOT_APPLICABLE),
        (["support", "support", CRITICAL], Agreement.MINORITY_CRITICAL),
        (["support", "support", CRITICAL | {"evidence_used": []}], Agreement.MAJORITY),
        ([CRITICAL, "oppose"], Agreement.UNANIMOUS),
    ],
)
def test_agreement_is_counted_over_the_voting_seats(verdicts, agreement):
    opinions = [opinion(verdict, seat) for seat, verdict in enumerate(verdicts) if verdict]
    assert tally([PRIMARY] * len(verdicts), opinions).agreement == agreement


@pytest.mark.parametrize(
    ("verdict", "settled"), [("support", True), ("abstain", True), ("qualify", False), ("oppose", False)]
)
def test_a_specialist_casts_no_vote_but_its_objection_unsettles_support(verdict, settled):
    counted = tally([PRIMARY, AUDITOR], [opinion("support"), opinion(verdict, 1, role=AUDITOR)])
    assert (counted.agreement, counted.is_settled) == (Agreement.UNANIMOUS, settled)


def test_an_argument_is_new_by_its_position_type_and_evidence_and_never_by_its_words():
    first = opinion(says("oppose", "The date is wrong.", "TEMPORAL", ["E1", "E2"]))

    def is_new(*argument):
        return bool(novel_in(build_ledger([first, opinion(says(*argument), number=2)]), 2))

    assert not is_new("oppose", "Nothing alike in wording.", "TEMPORAL", ["E2", "E1"])
    assert is_new("support", "The date is wrong.", "TEMPORAL", ["E1", "E2"])
    assert is_new("oppose", "The date is wrong.", "FACTUAL", ["E1", "E2"])
    assert is_new("oppose", "The date is wrong.", "TEMPORAL", ["E1"])


def test_the_ledger_marks_what_was_answered_withdrawn_or_left_unresolved():
    reply = says("support", "The zone explains it.", "TEMPORAL")
    reply["arguments"][0]["answers"] = ["A1"]
    opinions = [
        opinion(says("oppose", "The date is wrong.", "TEMPORAL"), 0),
        opinion(says("oppose", "No source.", "EVIDENTIAL"), 1),
        opinion(says("oppose", "The date is wrong.", "TEMPORAL"), 0, 2),
        opinion(reply, 1, 2),
    ]
    assert [entry.status for entry in build_ledger(opinions)] == ["answered", "withdrawn", "active"]
    assert build_ledger(opinions, unsettled_end=True)[2].status == "unresolved"


def test_dissent_reaches_the_digest_even_if_its_only_argument_concedes():
    concedes = says("support", "The source is sound.") | {"verdict": "oppose"}
    ledger = build_ledger([opinion("support", 0), opinion("support", 1), opinion(concedes, 2)])
    assert "oppose" in [entry.position for entry, _ in digest_for(ledger, Verdict.SUPPORT, Sensitivity.INTERNAL)]


def test_redaction_reaches_keys_numbers_and_nested_values():
    value = {"4111": [4111, {"note": "card 4111.", "ok": True, "count": 7}]}
    redacted = {"[redacted]": ["[redacted]", {"note": "card [redacted].", "ok": True, "count": 7}]}
    assert redact(value, [re.compile(r"\d{4}|x*")]) == redacted


@MANY
@given(panels(), st.randoms(use_true_random=True))
def test_the_order_of_answers_changes_neither_agreement_ledger_disagreement_nor_the_next_brief(panel, chance):
    roles, opinions = panel

    def result(ordered):
        counted, ledger = tally(roles, [o for o in ordered if o.round == 1]), build_ledger(ordered)
        brief = brief_for(dossier_of(roles, ordered), PRIMARY, 2, Sensitivity.LOCAL_ONLY)
        summary = counted.agreement, counted.leaning, counted.score, counted.is_settled
        return summary, ledger, disagreement_in(ordered, ledger, ""), brief.arguments, set(brief.open_questions)

    assert result(chance.sample(opinions, len(opinions))) == result(opinions)


@MANY
@given(panels())
def test_support_is_settled_only_if_every_voting_seat_gave_it_and_no_specialist_objects(panel):
    roles, opinions = panel
    blind = [o for o in opinions if o.round == 1]
    verdicts, counted = {o.seat: o.review.verdict for o in blind}, tally(roles, blind)
    allowed = {True: ("support", "qualify"), False: ("support", "abstain", None)}
    clear = all(verdicts.get(seat) in allowed[role in VOTING_ROLES] for seat, role in enumerate(roles))
    expected = clear and not VOTING_ROLES.isdisjoint(roles) and not counted.critical
    assert (counted.is_settled and counted.leaning == Verdict.SUPPORT) == expected


@MANY
@given(panels(), st.sampled_from(SeatRole), st.sampled_from(CLEARANCES))
def test_a_blind_brief_is_the_same_whatever_others_have_said(panel, role, cleared):
    roles, opinions = panel
    assert brief_for(dossier_of(roles, opinions), role, 1, cleared) == brief_for(
        dossier_of(roles, []), role, 1, cleared
    )


@MANY
@given(panels(), st.integers(1, 4), st.sampled_from(CLEARANCES))
def test_no_brief_holds_or_quotes_evidence_above_its_readers_clearance(panel, number, cleared):
    sent = brief_for(dossier_of(*panel), PRIMARY, number, cleared).model_dump_json()
    assert [level for level in Sensitivity if f"quoting-{level}" in sent] == list(Sensitivity)[: cleared.rank + 1]


@MANY
@given(panels())
def test_a_digest_has_every_standing_dissent_and_at_most_one_majority_argument(panel):
    roles, opinions = panel
    blind = [o for o in opinions if o.round == 1]
    leaning = tally(roles, blind).leaning
    envelopes = brief_for(dossier_of(roles, opinions), PRIMARY, 2, Sensitivity.LOCAL_ONLY).arguments
    dissent = {o.review.verdict for o in blind if o.side and o.review.verdict != leaning}
    assert dissent <= {envelope.position for envelope in envelopes}
    assert sum(envelope.position == leaning for envelope in envelopes) <= 1


@MANY
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 4), st.integers(0, 900), st.floats(0, 0.5)), max_size=40))
def test_whatever_is_granted_stays_within_the_reviews_the_cases_and_the_days_budget(requests):
    budget, review, lifetime = Budget(max_agent_calls=6, max_tokens=2000, max_cost=1), Spent(), Spent()

    def plus(one, other):
        return Spent(one.calls + other.calls, one.tokens + other.tokens, one.cost + other.cost)

    for revised, *amounts in requests:
        review, asked = Spent() if revised else review, Spent(*amounts)
        if Room(budget, review, lifetime, 17 - lifetime.calls, 2.9 - lifetime.cost).limit_against(asked) is None:
            review, lifetime = plus(review, asked), plus(lifetime, asked)
        assert (review.calls <= 6, review.tokens <= 2000, review.cost <= 1 + 1e-6) == (True,) * 3
        assert (lifetime.calls <= 17, lifetime.tokens <= 6000, lifetime.cost <= 2.9 + 1e-6) == (True,) * 3


def test_the_first_stop_reason_that_holds_is_the_one_given():
    split = tally([PRIMARY] * 2, [opinion("support"), opinion("oppose", 1)])
    agreed = tally([PRIMARY], [opinion("support")])

    def stop(counted, *, quorum=True, risky=False, evidence=0):
        closed = stopping.Closed(2, counted, quorum, evidence, 0, "hold")
        return stopping.on_its_result(closed, risk_too_high=risky, confirm=False)

    assert stop(agreed, quorum=False, risky=True) == StopReason.RISK_TOO_HIGH
    assert stop(agreed, quorum=False) == StopReason.HUMAN_REQUIRED
    assert stop(agreed) == StopReason.CONSENSUS_STABLE
    assert stop(agreed, evidence=1) is None
    assert stop(split) == StopReason.ACTIONABLE_DISAGREEMENT
