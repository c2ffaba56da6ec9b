from tests.support.hub import effect
from tests.support.steps import INSTANT, act, fields, rule, state

PANEL = ["first", "second"]
ACTIONS = {
    "set_source_url": {"risk": "R1", "via": "ledger"},
    "correct_record": {"risk": "R2", "via": "ledger"},
    "assert_fact": {"risk": "R1", "via": "ledger"},
    "delete_history": {"risk": "R3", "via": "ledger"},
}


def test_1_a_missing_source_url_that_a_rule_can_derive_is_repaired_with_no_model_call(hub):
    repair = {"action": "set_source_url", "params": {"url": "'https://doi.org/' + signal.attributes.doi"}}
    derive = rule("AUTO_REPAIR", "signal.type == 'missing_source' && has(signal.attributes.doi)", effect=repair)
    hub.configure(PANEL, actions=ACTIONS, rules=[derive])

    reply = hub.submitter.ok(
        "signals", domain="work", type="missing_source", subject="record:7", attributes={"doi": "10.1/x"}
    )
    hub.run()

    assert reply["action"] == "AUTO_REPAIR"
    assert state(hub, reply["case_id"], "status", "outcome") == ("RESOLVED", "AUTO_RESOLVED")
    assert [fields(sent, "target", "params") for sent in hub.deliveries] == [
        ("record:7", {"url": "https://doi.org/10.1/x"})
    ]
    assert hub.briefs == []


def test_9_an_edited_correction_keeps_before_and_after_and_runs_once_across_a_restart(hub):
    hub.configure(PANEL, actions=ACTIONS)
    case_id = hub.review(effects=[effect("correct_record", "record:7", year=1998)])["id"]

    hub.reviewer.decide(case_id, "EDIT", effects=[effect("correct_record", "record:7", year=1989)])
    for _ in range(2):
        hub.restart_worker()
        hub.wait(minutes=1)

    after, before = hub.reviewer.get(f"review-cases/{case_id}/revisions").data["results"]
    assert [revision["effects"][0]["params"] for revision in (before, after)] == [{"year": 1998}, {"year": 1989}]
    assert fields(after, "cause", "actor") == ("edit", "reviewer")
    assert [sent["params"] for sent in hub.deliveries] == [{"year": 1989}]


def test_10_a_high_risk_case_on_which_policy_cannot_be_evaluated_fails_closed(hub):
    small = rule("OPEN_CASE", "signal.attributes.rows < 10", review="yes")
    hub.configure(PANEL, mode="auto_low_risk", actions=ACTIONS, reviews=INSTANT, rules=[small])

    reply = hub.submitter.ok("signals", domain="work", effects=[effect("delete_history")], attributes={"rows": "many"})
    hub.run()

    assert fields(reply, "action", "reason_codes") == ("HUMAN_GATE", ["FAIL_CLOSED"])
    assert state(hub, reply["case_id"], "status", "risk", "outcome") == ("WAITING_HUMAN", "R3", None)
    assert hub.deliveries == []


def test_12_a_thousand_signals_from_one_source_make_one_incident_and_no_panels(hub):
    hub.configure(PANEL)
    signals = [{"domain": "work", "source": "crawler", "statement": f"Page {n} changed."} for n in range(1000)]

    replies = hub.submitter.ok("signals", signals)
    hub.run()

    (incident,) = hub.reviewer.get("review-cases?status=WAITING_HUMAN").data["results"]
    children = hub.reviewer.get(f"review-cases?incident={incident['id']}&limit=1000").data["results"]
    assert (incident["case_type"], len(children), hub.briefs) == ("INCIDENT", 1000, [])
    assert {child["id"] for child in children} == {reply["case_id"] for reply in replies}


def test_15_a_source_that_looks_malicious_is_quarantined_with_nothing_asserted_and_its_evidence_kept(hub):
    hub.configure(PANEL, mode="auto_low_risk", actions=ACTIONS)
    claim = {"source": "new-feed", "effects": [effect("assert_fact")], "evidence": [{"text": "A forged bulletin."}]}
    first, second = hub.submitter.send(**claim), hub.submitter.send(**claim)

    act(hub.reviewer, first, "quarantine", scope="source", reason="Its bulletins are forged.")
    later = hub.submitter.send(**claim)
    hub.run()

    for case_id in (first, second, later):
        case = hub.authority.case(case_id)
        assert (case["status"], case["evidence"][0]["text"]) == ("QUARANTINED", "A forged bulletin.")
    assert hub.briefs == hub.deliveries == []
