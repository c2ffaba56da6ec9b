from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connections
from django.utils import timezone

from cases.goals.outage import meet_outage
from reviewhub.tasks.lanes import beat_heart
from tests.goals.scripts import SCHEMA, Story, claimed_by, stuck

PLAN = {
    "plan": "In two parts.",
    "goals": [{"key": "b", "description": "Second.", "depends_on": ["a"]}, {"key": "a", "description": "First."}],
}


def together(callers):
    start = Barrier(len(callers))

    def claim(caller):
        start.wait()
        try:
            return caller.request("POST", "goals/claim").data.get("id")
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(callers)) as pool:
        return list(pool.map(claim, callers))


def test_concurrent_claims_get_different_goals_and_keep_to_the_cap(hub):
    hub.configure(goals={"max_in_flight": 6})
    for _ in range(12):
        Story(hub, claimed=False)
    taken = [goal for goal in together([hub.account(f"a{n}", "agent") for n in range(8)]) if goal]
    assert len(taken) == len(set(taken)) == 6


def test_a_named_goal_goes_only_to_its_agent_and_the_rest_go_in_turn(hub):
    hub.configure()
    eager, patient = hub.agent, hub.second_agent
    named = Story(hub, agent=eager.name, claimed=False)
    assert (claimed_by(patient), claimed_by(eager)) == (None, named.id)
    anyones = Story(hub, claimed=False)
    assert (claimed_by(eager), claimed_by(patient), claimed_by(patient)) == (None, anyones.id, None)
    anyones = Story(hub, claimed=False)
    assert (claimed_by(patient), claimed_by(eager)) == (None, anyones.id)
    left = Story(hub, claimed=False)
    hub.jump(seconds=11)
    assert claimed_by(eager) == left.id


def test_a_lease_is_renewed_by_progress_and_otherwise_passes_the_goal_on(hub):
    hub.configure()
    story = Story(hub)
    hub.wait(minutes=20)
    assert "no_progress" in [hint["code"] for hint in story["hints"]]
    told = hub.agent.ok(f"{story.path}/progress", tool_calls=[{"name": "look", "input": 1}] * 5)
    assert [hint["code"] for hint in told["hints"]] == ["no_criteria", "repeated_5"]
    hub.wait(minutes=20)
    assert claimed_by(hub.second_agent) is None
    hub.wait(minutes=11)
    assert hub.second_agent.post(f"{story.path}/submissions", result="x").data["code"] == "not_claimed"
    assert claimed_by(hub.second_agent) == story.id
    assert hub.agent.post(f"{story.path}/submissions", result="x").status_code == 404


def test_late_work_is_taken_if_nobody_else_has_the_goal(hub):
    hub.configure()
    story = Story(hub)
    hub.wait(hours=1)
    assert (story["status"], story.submit()) == ("queued", "awaiting_acceptance")


def test_a_submission_sent_twice_is_one_round_and_a_sent_back_goal_can_be_claimed(hub):
    hub.configure()
    story = Story(hub, outcome={"json_schema": SCHEMA})
    assert [story.submit("no", id="a") for _ in "12"] == ["sent_back"] * 2
    assert hub.agent.post(f"{story.path}/submissions", result="other", id="a").status_code == 409
    assert (claimed_by(hub.second_agent), claimed_by(hub.agent)) == (None, story.id)
    assert ([story.submit('{"total": 1}') for _ in "12"], story["round"]) == (["awaiting_acceptance"] * 2, 2)


@pytest.mark.parametrize(("claimed", "reason"), [(True, "time"), (False, "unclaimed")])
def test_a_goal_reaches_a_person_after_a_day(hub, claimed, reason):
    hub.configure()
    story = Story(hub, claimed=claimed)
    hub.wait(hours=23)
    assert story["status"] == "queued"
    hub.wait(hours=1, seconds=1)
    assert (story["stop_reason"], story.case["status"]) == (reason, "WAITING_HUMAN")


def test_each_cap_refuses_clearly(hub):
    hub.configure(goals={"max_queued": 2, "dispatches_per_minute": 2, "max_depth": 1})
    top = Story(hub)
    part = Story(hub, by=hub.agent, parent=top.id)
    assert hub.agent.post("goals", description="Deeper.", parent=part.id).data["code"] == "delegation_depth"
    waiting = [Story(hub, claimed=False) for _ in "12"]
    assert hub.reviewer.post("goals", domain="work", description="More.").data["code"] == "queue_full"
    refusal = hub.agent.post("goals/claim")
    assert (refusal.status_code, refusal.data["code"], "Retry-After" in refusal) == (503, "dispatch_rate", True)
    hub.jump(seconds=61)
    assert claimed_by(hub.agent) == waiting[0].id


def test_a_delegated_part_keeps_its_parents_gates_and_ends_with_it(hub):
    hub.configure()
    top = Story(hub, risk="R3")
    part = Story(hub, by=hub.agent, parent=top.id, domain="default", claimed=False)
    assert (part["domain"], part.case["risk"], part["parent"]) == ("work", "R3", top.id)
    top.act("abandon")
    assert (part["status"], part.case["status"]) == ("abandoned", "CANCELLED")


def test_a_stuck_goal_takes_its_dependants_to_a_person_and_frees_them_when_done(hub):
    hub.configure()
    first = Story(hub, outcome={"json_schema": SCHEMA})
    second = Story(hub, depends_on=[first.id], claimed=False)
    third = Story(hub, depends_on=[second.id], claimed=False)
    first.submit("no")
    assert (second["status"], second.case["disposition"]) == ("waiting", "waiting_dependency")
    first.submit("no")
    assert [(one["stop_reason"], one.case["status"]) for one in (second, third)] == [
        ("dependency", "WAITING_HUMAN")
    ] * 2
    assert second.act("retry").data["code"] == "dependency_stuck"
    first.act("done")
    hub.run()
    assert (second["status"], third["status"], claimed_by(hub.agent)) == ("queued", "waiting", second.id)


def test_an_effect_may_wait_for_a_goal_through_its_rounds(hub):
    hub.configure()
    story = Story(hub)
    note = {"action": "add_note", "target": "x"}
    case_id = hub.second_reviewer.send(effects=[note], depends_on=[{"case_id": story.id}])
    hub.reviewer.decide(case_id)
    story.submit()
    assert hub.deliveries == []
    story.act("done")
    hub.run()
    assert len(hub.deliveries) == 1


def test_a_dependency_cycle_is_refused(hub):
    hub.configure()
    first = Story(hub, plan_first=True)
    second = Story(hub, depends_on=[first.id], claimed=False)
    back = {"depends_on": [{"case_id": second.id}], "reason": "So."}
    refusal = hub.authority.request("PUT", f"review-cases/{first.case_id}/dependencies", back)
    assert refusal.data["code"] == "dependency_cycle"
    circle = [PLAN["goals"][0], PLAN["goals"][1] | {"depends_on": ["b"]}]
    assert hub.agent.post(f"{first.path}/plan", PLAN | {"goals": circle}).data["code"] == "dependency_cycle"


def test_a_plan_comes_first_is_handed_back_once_and_splits_the_goal(hub):
    hub.configure(["first"], mode="auto_low_risk", goals={"plan_first": True})
    story = Story(hub, by=hub.submitter)
    assert hub.agent.post(f"{story.path}/submissions", result="x").data["code"] == "plan_first"
    assert hub.agent.ok(f"{story.path}/plan", plan="Guess.")["status"] == "awaiting_plan_approval"
    assert story.act("done").status_code == 409
    story.act("retry", note="Split it.")
    assert hub.agent.ok("goals/claim")["feedback"] == "reviewer: Split it."
    hub.agent.ok(f"{story.path}/plan", PLAN)
    assert story.act("retry").data["code"] == "plan_handed_back"
    seen = story["revision"]
    assert [story.act("approve", revision=seen).data["status"] for _ in "12"] == ["waiting"] * 2
    done = []
    while claimed_by(hub.agent):
        (goal,) = hub.submitter.get("goals?status=working").data["results"]
        done.append(goal["description"])
        hub.agent.ok(f"goals/{goal['id']}/submissions", result="Done.")
        hub.run()
    assert (done, story["status"]) == (["First.", "Second.", "Add up the invoices."], "accepted")


@pytest.mark.parametrize(("resume", "status"), [(False, "stuck"), (True, "working")])
def test_after_an_outage_started_goals_wait_for_a_person_unless_the_domain_resumes(hub, resume, status):
    hub.configure(goals={"resume_after_outage": resume})
    started, unstarted, alive = Story(hub), Story(hub, claimed=False), timezone.now()
    meet_outage(alive - timedelta(seconds=30))
    assert started["status"] == "working"
    hub.jump(hours=1)
    meet_outage(alive)
    hub.run()
    assert (started["status"], unstarted["status"]) == (status, "queued")


def test_the_sweep_notices_an_outage(hub):
    hub.configure()
    story = Story(hub)
    beat_heart()
    hub.jump(minutes=5)
    beat_heart()
    assert story["stop_reason"] == "outage"


def test_a_stuck_goal_cannot_be_claimed_or_submitted_to(hub):
    hub.configure()
    story = stuck(hub)
    assert claimed_by(hub.agent) is None
    assert hub.agent.post(f"{story.path}/submissions", result="x").data["code"] == "not_your_turn"
