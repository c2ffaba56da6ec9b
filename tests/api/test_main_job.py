from tests.support.hub import OPPOSE, effect


def test_an_empty_installation_is_an_approval_queue(hub):
    asked = effect("deploy", "site", version=7)
    case_id = hub.submitter.send(domain="default", effects=[asked])
    hub.run()
    case = hub.reviewer.case(case_id)
    assert (case["status"], case["risk"], case["effects"][0]["via"]) == ("WAITING_HUMAN", "R3", "grant")

    assert hub.reviewer.decide(case_id).status_code == 201
    hub.submitter.ok(f"review-cases/{case_id}/redeem", **asked, attempt="one")
    case = hub.submitter.ok(f"review-cases/{case_id}/result", status="committed")
    assert (case["status"], case["outcome"], case["effects"][0]["status"]) == ("RESOLVED", "APPROVED", "committed")


def test_a_refund_is_reviewed_then_approved_by_a_person_then_delivered_once(hub):
    hub.configure(["first", "second", "third"], mode="auto_low_risk")
    case = hub.review(effects=[effect("refund", amount=48)], evidence=[{"source": "courier", "text": "Lost."}])
    assert (case["status"], case["agreement"], case["wait_reason"]) == ("WAITING_HUMAN", "UNANIMOUS", "hard_gate")
    assert hub.deliveries == []

    assert hub.reviewer.decide(case["id"]).status_code == 201
    hub.run()
    assert [(sent["action"], sent["params"]) for sent in hub.deliveries] == [("refund", {"amount": 48})]
    assert hub.submitter.case(case["id"])["status"] == "RESOLVED"


def test_a_unanimous_blind_panel_decides_a_low_risk_case_where_the_mode_allows(hub):
    hub.configure(["first", "second"], mode="auto_low_risk")
    case = hub.review(effects=[effect("add_note")])
    assert (case["status"], case["outcome"], case["decisions"][0]["decided_by"]) == ("RESOLVED", "APPROVED", "panel")
    assert len(hub.deliveries) == 1


def test_dissent_is_kept_and_goes_to_a_person(hub):
    hub.configure(["first", "second", "third"], mode="auto_low_risk")
    hub.answers["third"] = OPPOSE
    case = hub.review(effects=[effect("add_note")])
    assert (case["status"], case["agreement"], case["stop_reason"]) == ("WAITING_HUMAN", "MAJORITY", "NO_NEW_EVIDENCE")
    assert [position["final"] for position in case["disagreement"]["positions"]] == ["support", "support", "oppose"]
    assert hub.deliveries == []


def test_the_openapi_document_describes_every_route(hub):
    document = hub.submitter.get("openapi.json").data
    assert {"/api/v1/signals", "/api/v1/review-cases/{id}", "/api/v1/review-cases/{id}/redeem"} <= set(
        document["paths"]
    )
