from tests.support.hub import OPPOSE, effect


def decided(hub, count=1):
    signals = [
        {"domain": "work", "statement": f"Note {n}.", "effects": [effect("add_note", f"order:{n}")]}
        for n in range(count)
    ]
    case_ids = [reply["case_id"] for reply in hub.submitter.ok("signals", signals)]
    hub.run()
    return case_ids


def test_a_recompute_shows_the_difference_and_has_no_effect(hub):
    hub.configure(["first"], mode="auto_low_risk")
    (case_id,) = decided(hub)
    before = hub.auditor.case(case_id)
    hub.answers["first"] = OPPOSE
    assert hub.auditor.post(f"review-cases/{case_id}/recompute").status_code == 202
    hub.run()

    (comparison,) = hub.auditor.get(f"review-cases/{case_id}/recompute").data["results"]
    assert (comparison["then"]["result"], comparison["now"]["result"]) == ("APPROVED", "REJECTED")
    assert comparison["changes"] == ["leaning"]
    assert hub.auditor.case(case_id) == before
    assert [case["id"] for case in hub.auditor.get("review-cases").data["results"]] == [case_id]
    assert hub.auditor.get(f"review-cases/RC-{int(case_id[3:]) + 1}").status_code == 404


def test_a_recompute_that_would_approve_delivers_nothing(hub):
    hub.configure(["first"], mode="auto_low_risk")
    (case_id,) = decided(hub)
    hub.auditor.post(f"review-cases/{case_id}/recompute")
    hub.run()
    report = hub.auditor.get(f"review-cases/{case_id}/recompute").data
    assert (report["finished"], report["changed"], report["results"][0]["now"]["result"]) == (1, 0, "APPROVED")
    assert len(hub.deliveries) == 1


def test_drift_degrades_the_domain_and_opens_a_case(hub):
    hub.configure(["first"], mode="auto_low_risk")
    decided(hub, 30)
    hub.answers["first"] = OPPOSE
    assert hub.operator.post("domains/work/drift", count=30).data == {"started": 30}
    hub.run()
    hub.run()

    assert hub.operator.get("domains/work/drift").data["changed"] == 30
    domain = hub.operator.get("domains/work").data
    assert (domain["state"], domain["autonomy"]) == ("DEGRADED", "A3")
    assert "differ on 100% of 30 recomputed cases" in domain["degrade_reason"]
    assert len(hub.reviewer.get("review-cases?case_type=MODEL_DRIFT").data["results"]) == 1


def test_a_spike_in_corrections_stops_automatic_decisions_until_an_admin_restores_them(hub):
    hub.configure(["first"], mode="auto_low_risk")
    signals = [{"domain": "work", "effects": [effect("send_email", f"list:{n}")]} for n in range(30)]
    case_ids = [reply["case_id"] for reply in hub.submitter.ok("signals", signals)]
    hub.run()
    for number, case_id in enumerate(case_ids):
        assert hub.operator.get("domains/work").data["state"] == "NORMAL"
        hub.reviewer.decide(case_id, "REJECT" if number % 5 < 2 else "APPROVE", revision=1)
        if number >= 28:
            hub.run()

    assert "overturned 40% of the last 30" in hub.operator.get("domains/work").data["degrade_reason"]
    assert hub.review(effects=[effect("add_note")])["status"] == "WAITING_HUMAN"
    hub.admin.ok("domains/work/restore-autonomy", reason="The prompt is fixed.")
    assert hub.review(effects=[effect("add_note")])["outcome"] == "APPROVED"


def test_what_an_auditor_recomputes_degrades_nothing(hub):
    hub.configure(["first"], mode="auto_low_risk")
    decided(hub, 30)
    hub.answers["first"] = OPPOSE
    hub.auditor.post("domains/work/drift", count=30)
    hub.run()
    hub.run()
    assert hub.auditor.get("domains/work/drift").data["changed"] == 30
    assert hub.auditor.get("domains/work").data["state"] == "NORMAL"
