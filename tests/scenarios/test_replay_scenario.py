from django.utils import timezone

from tests.support import labelling
from tests.support.hub import OPPOSE, effect, scripted


def replayed(hub, case_id, moment):
    response = hub.auditor.get(f"review-cases/{case_id}/replay?at={moment:%Y-%m-%dT%H:%M:%S.%fZ}")
    assert response.status_code == 200, response.data
    return response.data


def test_13_yesterdays_case_is_replayed_without_todays_evidence_policy_reviewers_or_calibration(hub):
    hub.configure(["first"], guidance="Be brief.")
    case = hub.review(effects=[effect("refund", amount=5)], evidence=[{"text": "The courier lost it."}])
    yesterday = timezone.now()
    hub.jump(days=1)
    labelling.judge(hub, ["oppose"] * 5)
    assert hub.review()["reviews"][0]["calibration"] == "first@1/1"
    hub.configure([scripted("first", timeout=9), "second"], guidance="Be thorough.")
    hub.answers["first"] = OPPOSE
    hub.reviewer.ok(f"review-cases/{case['id']}/evidence", text="The parcel turned up.")
    hub.run()
    hub.admin.ok("reviewers/first/breaker", action="open", reason="Erratic.")
    assert hub.reviewer.decide(case["id"]).status_code == 201
    hub.run()
    calls = len(hub.briefs)

    then = replayed(hub, case["id"], yesterday)
    assert (then["status"], then["revision"], then["decisions"]) == ("WAITING_HUMAN", 1, [])
    assert [item["text"] for item in then["evidence"]] == ["The courier lost it."]
    assert (then["policy_revision"], then["policy"]["guidance"]) == ("work@1", "Be brief.")
    assert [(seat["version"], seat["health"]) for seat in then["roster"]] == [("first@1", "healthy")]
    assert [review["verdict"] for review in then["reviews"]] == ["support"]
    assert then["reviews"] == case["reviews"]
    assert then["reviews"][0]["calibration"] is None
    assert then["effects"][0]["status"] == "proposed"

    now = replayed(hub, case["id"], timezone.now())
    assert (now["status"], now["revision"], now["effects"][0]["status"]) == ("RESOLVED", 2, "committed")
    assert len(hub.briefs) == calls
