import pytest

from tests.support.hub import OPPOSE, effect

EVIDENCE = [{"text": "It was seen."}]


@pytest.mark.parametrize(
    ("trigger", "signal", "finding"),
    [
        ("missing_provenance", {}, "came with no evidence"),
        ("source_anomaly", {"case_type": "SOURCE_ANOMALY", "evidence": EVIDENCE}, "came from a suspect source"),
        ("disagreement", {"statement": "It is disputed.", "evidence": EVIDENCE}, "Reviewers disagreed on 100%"),
    ],
)
def test_a_trigger_that_policy_turns_on_degrades_the_domain_from_its_thirtieth_case(hub, trigger, signal, finding):
    hub.configure(["first", "second"], mode="auto_low_risk", degrade={trigger: 0.5})
    hub.answers["second"] = lambda brief: OPPOSE if "disputed" in brief.statement else hub.answers["first"]
    reasons = []
    for count in (29, 1):
        hub.submitter.ok("signals", [{"domain": "work", "statement": "It is so.", **signal}] * count)
        hub.run()
        hub.run()
        reasons.append(hub.operator.get("domains/work").data["degrade_reason"])
    assert reasons[0] == ""
    assert finding in reasons[1]


@pytest.mark.parametrize(("mode", "health"), [("auto_low_risk", "healthy"), ("recommend", "degraded")])
def test_a_voter_is_not_degraded_on_cases_that_people_saw_only_because_the_vote_was_split(hub, mode, health):
    hub.configure(["first", "second"], mode=mode)
    hub.answers["second"] = OPPOSE
    case_ids = [hub.submitter.send(effects=[effect("add_note", f"order:{number}")]) for number in range(10)]
    hub.run()
    for case_id in case_ids:
        hub.reviewer.decide(case_id, revision=1)
    hub.run()
    assert hub.admin.get("reviewers").data["results"][1]["health"] == health
