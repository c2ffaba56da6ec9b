import pytest

from tests.reviewers.adapters.briefs import LOST, STATEMENT, ask, items, reviewer

NOW = "2027-01-02T09:00:00+00:00"
REPORT = "The van that carried the parcel was found empty on Tuesday."


def checked(check, **changes):
    spec = reviewer("check", check=check)
    return ask(spec, **{"role": spec.roles[0], "as_of": NOW} | changes).review


def found(check, **changes):
    review = checked(check, **changes)
    return " ".join([review.verdict, *review.reason_codes])


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        ({}, "support NO_DATES"),
        ({"published_at": "2027"}, "support DATES_CONSISTENT"),
        ({"published_at": "0001", "valid_until": "9999-12-31T23:59:59-12:00"}, "support DATES_CONSISTENT"),
        ({"published_at": "2027-02"}, "oppose EVIDENCE_FROM_FUTURE"),
        ({"published_at": "2027-01-03"}, "oppose EVIDENCE_FROM_FUTURE"),
        ({"observed_at": "2027-01-02T20:00"}, "support DATES_CONSISTENT"),
        ({"observed_at": "2027-01-02T20:00+11:00"}, "support DATES_CONSISTENT"),
        ({"observed_at": "2027-01-02T09:01Z"}, "support DATES_CONSISTENT"),
        ({"observed_at": "2027-01-02T20:00Z"}, "oppose EVIDENCE_FROM_FUTURE"),
        ({"valid_from": "2026-06-02", "valid_until": "2026-06-01"}, "oppose INTERVAL_REVERSED"),
        ({"valid_from": "2026-06", "valid_until": "2027-01-02"}, "support DATES_CONSISTENT"),
        ({"valid_until": "2026-12-30"}, "qualify NO_LONGER_VALID"),
        ({"valid_from": "2027-03"}, "qualify NOT_YET_VALID"),
        ({"valid_until": "2027-01"}, "qualify DATE_TOO_COARSE"),
        ({"valid_until": "2027-01-02T12:00"}, "qualify ZONE_UNKNOWN"),
        ({"valid_until": "2027-01-02T12:00Z"}, "support DATES_CONSISTENT"),
    ],
)
def test_dates_are_compared_as_far_as_their_precision_and_zones_allow(dates, expected):
    assert found("dates", evidence=[LOST | dates]) == expected


def test_validity_is_judged_at_the_time_of_the_event():
    evidence = [LOST | {"valid_until": "2026-12-30"}]
    assert found("dates", evidence=evidence, occurred_at="2026-12-01T00:00:00Z") == "support DATES_CONSISTENT"
    assert found("dates", occurred_at="2027-06-01T00:00:00Z") == "qualify EVENT_IN_FUTURE"


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({}, "qualify TEMPORAL_ORDER_ONLY"),
        ({"cause_at": 2025, "effect_at": "2026-05-02"}, "qualify TEMPORAL_ORDER_ONLY"),
        ({"cause_at": "2026-05", "effect_at": "2026-05-02"}, "qualify ORDER_UNKNOWN"),
        ({"cause_at": "2026-05-03", "effect_at": "2026-05-02"}, "oppose EFFECT_BEFORE_CAUSE"),
        ({"cause_at": "last week"}, "qualify DATE_UNREADABLE"),
    ],
)
def test_order_in_time_never_supports_a_cause(attributes, expected):
    assert found("dates", case_type="CAUSAL_PROMOTION_REVIEW", attributes=attributes) == expected


def page(host, text="Reported."):
    return {"source": host, "url": f"https://{host}.example/story", "text": text}


ARCHIVED = {"source": "archive", "url": "https://web.archive.org/web/2026/https://www.a.example/other"}
DEPENDENT = "qualify NO_PRIMARY_SOURCE SOURCES_NOT_INDEPENDENT"
CIRCLE = [page("a", "See https://b.example/story."), page("b", "See https://a.example/story/")]


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ([], "oppose NO_EVIDENCE"),
        ([LOST], "support SOURCES_SOUND"),
        ([LOST | {"text": STATEMENT}], "support SOURCES_SOUND"),
        ([LOST, {"text": "Heard so."}], "qualify SOURCE_MISSING"),
        ([{"text": "Heard so."}], "oppose SOURCE_MISSING NO_PRIMARY_SOURCE"),
        ([page("a"), page("b"), {"url": "http://[broken"}], "qualify NO_PRIMARY_SOURCE"),
        ([page("a"), ARCHIVED], DEPENDENT),
        ([page("a", REPORT), page("b", REPORT.upper())], DEPENDENT),
        ([page("a"), page("b", "As https://a.example/story says.")], DEPENDENT),
        ([page("a", STATEMENT)], "oppose CIRCULAR_SOURCES NO_PRIMARY_SOURCE"),
        (CIRCLE, "oppose CIRCULAR_SOURCES NO_PRIMARY_SOURCE SOURCES_NOT_INDEPENDENT"),
        ([LOST, *CIRCLE], "qualify CIRCULAR_SOURCES"),
    ],
)
def test_sources_must_be_named_independent_and_lead_to_a_primary_one(evidence, expected):
    assert found("sources", evidence=items(*evidence)) == expected


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({}, "abstain NO_POLICY"),
        ({"risk": "R2", "hazards": [], "reasons": ["RULE_MATCHED"]}, "support WITHIN_POLICY"),
        ({"risk": "R3", "hazards": ["financial"]}, "qualify HAZARD HIGH_RISK"),
        ({"undeclared_actions": ["wire"]}, "qualify UNDECLARED_ACTION"),
        ({"risk": "R4", "forbidden_actions": ["drop_table"]}, "oppose FORBIDDEN_ACTION HIGH_RISK"),
    ],
)
def test_the_policy_check_reports_the_worst_that_policy_found(policy, expected):
    assert found("policy", policy=policy) == expected


def test_a_finding_cites_its_item_and_quotes_its_dates():
    (argument,) = checked("dates", evidence=items(page("a"), page("b") | {"published_at": "2031"})).arguments
    assert (argument.evidence_ids, argument.type) == (["e2"], "TEMPORAL")
    assert "2031" in argument.claim


def test_a_finding_in_every_item_of_a_full_case_still_makes_a_review():
    review = checked("dates", evidence=items(*[{"published_at": "2031"}] * 200))
    assert (review.verdict, len(review.evidence_used)) == ("oppose", 200)


def test_a_check_in_a_voting_seat_never_votes_for_the_statement():
    assert checked("sources", role="primary").verdict == "abstain"
    assert checked("sources", role="primary", evidence=[page("a") | {"id": "e1"}]).verdict == "abstain"
