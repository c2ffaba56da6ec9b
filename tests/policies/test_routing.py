from tests.support.hub import LEDGER
from tests.support.steps import INSTANT, NOTE, fields, rule, state, waiting


def connect(hub, front_rule, **front):
    back = {"id": "back", "accepts_from": ["work"], "audit_rate": 0, "reviews": INSTANT}
    back |= {"actions": {"add_note": {"risk": "R1", "via": "ledger"}}, "rules": [rule("OPEN_CASE", review="yes")]}
    hub.apply({"destinations": [LEDGER], "domains": [back, {"id": "work", "rules": [front_rule], **front}]})


def test_a_routed_signal_is_ruled_on_by_the_domain_that_accepts_it_and_its_sender_can_follow_it(hub):
    connect(hub, rule("OPEN_CASE", route="back"))
    sender, outsider = (
        hub.account("bot", "submitter", domains=["work"]),
        hub.account("local", "reviewer", domains=["work"]),
    )
    case_id = sender.send(effects=[NOTE])
    hub.run()
    assert fields(sender.case(case_id), "domain", "policy_revision", "outcome") == ("back", "back@1", "APPROVED")
    assert [case["id"] for case in sender.get("review-cases").data["results"]] == [case_id]
    assert outsider.get(f"review-cases/{case_id}").status_code == 404


def test_routing_loosens_nothing_that_the_first_domain_demanded(hub):
    for front_rule, actions, risk in [
        (rule("HUMAN_GATE", route="back"), {}, "R1"),
        (rule("OPEN_CASE", route="back", hazards=["legal"]), {}, "R1"),
        (rule("OPEN_CASE", route="back", risk="R3"), {}, "R3"),
        (rule("OPEN_CASE", route="back"), {"add_note": {"risk": "R4"}}, "R4"),
    ]:
        connect(hub, front_rule, actions=actions)
        assert state(hub, waiting(hub, NOTE), "domain", "status", "risk") == ("back", "WAITING_HUMAN", risk)


def test_a_route_that_is_no_longer_accepted_fails_closed(hub):
    connect(hub, rule("OPEN_CASE", route="back"))
    hub.apply({"domains": [{"id": "back"}]})
    assert state(hub, waiting(hub), "domain", "status", "reason_codes") == ("work", "WAITING_HUMAN", ["FAIL_CLOSED"])
