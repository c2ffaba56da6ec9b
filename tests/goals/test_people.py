import pytest

from tests.goals.scripts import JUDGES, SCHEMA, Story, claimed_by, stuck
from tests.support import steps
from tests.support.hub import ACTIONS

SCOPED = {"scoped_tools": ["deploy", "purge"]}


@pytest.mark.parametrize(
    ("act", "status", "of_case"),
    [
        ("retry", "queued", "WAITING_EVIDENCE"),
        ("done", "accepted", "RESOLVED"),
        ("abandon", "abandoned", "RESOLVED"),
        ("take-over", "taken_over", "WAITING_HUMAN"),
    ],
)
def test_each_act_is_safe_to_press_twice(hub, act, status, of_case):
    hub.configure()
    story = stuck(hub)
    seen = story["revision"]
    assert story.act(act).data["status"] == status
    events = story.events
    again = story.act(act, revision=seen)
    assert (again.status_code, again.data["status"], story.case["status"]) == (200, status, of_case)
    other = "done" if act == "abandon" else "abandon"
    assert story.act(other, hub.second_reviewer, revision=seen).status_code == 409
    assert story.events == events


def test_a_retry_gives_the_note_and_fresh_rounds_and_a_late_second_press_does_nothing(hub):
    hub.configure()
    story = stuck(hub)
    seen = story["revision"]
    assert story.act("retry", note=" ").data["field"] == "note"
    story.act("retry", note="Send JSON.")
    assert hub.agent.ok("goals/claim")["feedback"].endswith("reviewer: Send JSON.")
    assert (story["last_round"], story.submit("a"), story.submit("b")) == (7, "sent_back", "stuck")
    assert story.act("retry", revision=seen).data["status"] == "stuck"


@pytest.mark.parametrize(
    ("decision", "status"),
    [("APPROVE", "accepted"), ("REJECT", "abandoned"), ("REQUEST_EVIDENCE", "queued"), ("DEFER", "stuck")],
)
def test_the_cases_own_decisions_move_its_goal(hub, decision, status):
    hub.configure()
    story = stuck(hub)
    seen = story["revision"]
    assert [hub.reviewer.decide(story.case_id, decision, revision=seen).status_code for _ in "12"] == [201, 201]
    assert story["status"] == status


def test_withdrawing_escalating_and_appealing_move_the_goal_too(hub):
    hub.configure()
    withdrawn, escalated, appealed = stuck(hub, by=hub.submitter), Story(hub), stuck(hub, by=hub.submitter)
    hub.submitter.ok(f"review-cases/{withdrawn.case_id}/cancel")
    hub.operator.ok(f"review-cases/{escalated.case_id}/escalate", reason="Look.")
    appealed.act("abandon")
    hub.submitter.ok(f"review-cases/{appealed.case_id}/appeal", reason="Look again.")
    assert [one["status"] for one in (withdrawn, escalated, appealed)] == ["abandoned", "stuck", "awaiting_acceptance"]
    assert appealed.act("done").data["code"] == "own_decision"
    assert appealed.act("retry", hub.second_reviewer).data["status"] == "queued"


def test_marking_done_keeps_to_the_hard_gates(hub):
    hub.configure()
    story = stuck(hub, risk="R4")
    assert story.act("done", hub.agent).status_code == 403
    assert [story.act("done").data["status"] for _ in "12"] == ["stuck"] * 2
    assert story.act("done", hub.authority).data["status"] == "accepted"


def test_a_goal_with_no_work_is_not_accepted_by_a_stray_approval(hub):
    hub.configure()
    story = Story(hub)
    assert hub.reviewer.decide(story.case_id).data["code"] == "no_work"
    story.act("take-over")
    assert story.act("done").data["status"] == "accepted"


@pytest.mark.parametrize("autonomy", ["collaborator", "consultant"])
def test_a_person_approves_the_start_and_a_goal_cannot_waive_that(hub, autonomy):
    hub.configure(JUDGES, mode="auto_low_risk", goals={"agents": {"agent": autonomy}})
    story = Story(hub, autonomy="observer", claimed=False)
    assert (claimed_by(hub.agent), story["status"], story.case["status"]) == (None, "awaiting_start", "WAITING_HUMAN")
    assert hub.reviewer.decide(story.case_id).status_code == 201
    assert story.act("done", revision=1).data["code"] == "stale_revision"
    assert (story.case["outcome"], claimed_by(hub.agent), story.submit()) == (None, story.id, "accepted")


def test_an_operator_moves_each_step(hub):
    hub.configure(JUDGES, mode="auto_low_risk")
    story = Story(hub, autonomy="operator", outcome={"json_schema": SCHEMA}, claimed=False)
    story.act("approve")
    assert (claimed_by(hub.agent), story.submit("no"), claimed_by(hub.agent)) == (story.id, "awaiting_step", None)
    story.act("retry")
    assert story.submit('{"total": 1}') == "awaiting_acceptance"


def test_an_observers_stuck_goal_ends_unaccepted_and_the_observer_is_told(hub):
    hub.configure()
    story = Story(hub, autonomy="observer", outcome={"json_schema": SCHEMA})
    assert [story.submit("a"), story.submit("b"), story["stop_reason"]] == ["sent_back", "unaccepted", "same_gap"]
    assert "human_gate.requested" not in story.events
    assert [event.data["tell"] for event in steps.events(kind="goal.unaccepted")] == [["reviewer"]]


def granted(hub, **body):
    story = Story(hub, **body)
    asked = story.tool()
    assert (asked["status"], story.tool()) == ("pending", asked)
    hub.run()
    assert hub.reviewer.case(asked["case_id"])["case_type"] == "ACTION_APPROVAL"
    hub.reviewer.decide(asked["case_id"])
    assert story.tool()["status"] == "active"
    return story


@pytest.mark.parametrize("end", ["accepted", "abandon", "take-over", "stuck", "lease"])
def test_a_scoped_grant_ends_with_its_goal(hub, end):
    hub.configure(JUDGES, mode="auto_low_risk", goals=SCOPED)
    story = granted(hub, outcome={"json_schema": SCHEMA})
    assert Story(hub).tool()["status"] == "pending"
    assert story.submit("no", tool_calls=[{"name": "deploy"}]) == "sent_back"
    assert ("scoped tool" in story["feedback"], story.tool()["status"]) == (False, "active")
    if end == "lease":
        hub.wait(minutes=31)
    elif end in ("accepted", "stuck"):
        assert story.submit('{"total": 1}' if end == "accepted" else "no") == end
    else:
        story.act(end)
    assert [tool["status"] for tool in story["tools"]] == ["ended"]
    assert story.tool()["status"] != "active"


def test_a_grant_lasts_an_hour_and_an_emergency_stop_holds_it(hub):
    hub.configure(goals=SCOPED | {"lease": "3h"})
    story = Story(hub, tools=["deploy"])
    hub.wait(minutes=59)
    assert story.tool()["status"] == "active"
    hub.operator.ok("domains/work/stop", reason="Halt.")
    assert story.tool()["status"] == "held"
    hub.wait(minutes=2)
    assert story.tool()["status"] == "pending"


def test_an_unused_approval_ends_with_the_goal_and_a_refusal_stands(hub):
    hub.configure(goals=SCOPED)
    ended, refused = Story(hub), Story(hub)
    case_id = ended.tool()["case_id"]
    hub.reviewer.decide(case_id)
    hub.run()
    ended.act("abandon")
    asked = {"action": "deploy", "target": ended.id, "attempt": "1"}
    assert hub.agent.post(f"review-cases/{case_id}/redeem", asked).status_code == 409
    hub.reviewer.decide(refused.tool()["case_id"], "REJECT")
    assert refused.tool()["status"] == "refused"
    assert refused.submit(tool_calls=[{"name": "deploy"}]) == "sent_back"
    assert "`deploy` is a scoped tool" in refused["feedback"]


def test_a_grant_at_the_start_lifts_no_gate(hub):
    hub.configure(goals=SCOPED, actions=ACTIONS)
    goal = {"domain": "work", "description": "Ship."}
    assert hub.submitter.post("goals", goal | {"tools": ["deploy"]}).status_code == 403
    assert hub.reviewer.post("goals", goal | {"tools": ["purge"]}).status_code == 409
