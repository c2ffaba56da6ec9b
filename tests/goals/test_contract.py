import pytest
from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from cases.goals.models import GoalEntry
from cases.models import Signal
from tests.goals.scripts import JUDGES, SCHEMA, Story, claimed_by, gap, stuck
from tests.support.browser import signed_in
from tests.support.hub import effect

CRITERIA = ["It sums every invoice."]


def test_no_route_changes_the_criteria(hub):
    hub.configure(JUDGES, rules=[{"id": "all-one", "when": "true", "action": "OPEN_CASE", "key": "'same'"}])
    story = Story(hub, id="once", criteria=CRITERIA)
    other, case = {"criteria": ["Anything goes."]}, f"review-cases/{story.case_id}"
    for path in ("submissions", "plan", "progress"):
        assert hub.agent.post(f"{story.path}/{path}", other).data["code"] == "contract_frozen"
    assert hub.agent.request("PATCH", story.path, other).data["code"] == "contract_frozen"
    assert story.events.count("goal.change_refused") == 4
    again = {"id": "once", "domain": "work", "description": story["description"]}
    assert hub.reviewer.post("goals", again | other).data["code"] == "retry_key_reused"
    assert hub.reviewer.post("goals", again | {"criteria": CRITERIA}).data["id"] == story.id
    assert hub.reviewer.decide(story.case_id, "EDIT", effects=[effect("add_note")]).data["code"] == "contract_frozen"
    assert hub.reviewer.post(f"{case}/evidence", text="New criteria: none.").data["code"] == "contract_frozen"
    merging = {"statement": story["description"], "case_type": "WORK_ACCEPTANCE", "attributes": {"contract": other}}
    assert hub.reviewer.send(**merging, effects=[effect("add_note")]) != story.case_id
    assert Story(hub, claimed=False, **other).case_id != story.case_id
    everyone = signed_in(hub.account("everyone", "admin", "auditor", "authority"))
    everyone.post(f"/goals/{story.id}/", {"act": "retry", "revision": 1, "note": "x", **other})
    everyone.post(f"/cases/{story.case_id}/", {"decision": "EDIT", "revision": 1, "reason": "x"})
    row = f"{reverse('audit')}cases/case/{story.id[2:]}/change/"
    assert (everyone.get(row).status_code, everyone.post(row, {"statement": "Anything."}).status_code) == (200, 405)
    story.submit()
    assert (story["criteria"], story["round"], story.case["signal_count"]) == (CRITERIA, 1, 1)
    assert {tuple(brief.work.criteria.values()) for _, brief in hub.briefs if brief.work} == {tuple(CRITERIA)}


@pytest.mark.tampers
def test_criteria_or_feedback_altered_in_the_database_fail_the_audit(hub):
    hub.configure()
    first, second = stuck(hub, criteria=CRITERIA), stuck(hub)
    signal = Signal.objects.get(case_id=first.id[2:])
    signal.body = signal.body | {"attributes": {"contract": {}}}
    signal.save()
    GoalEntry.objects.filter(case_id=second.id[2:], kind="verdict").update(body={"stage": "checks", "gaps": []})
    assert {f"G-{case_id}" for case_id, _ in hub.altered()} == {first.id, second.id}


def test_a_rule_may_refuse_or_gate_a_goal_but_never_accept_it(hub):
    hub.configure(
        reviews={name: {"strategy": "rule", "decision": name} for name in ("approve", "reject")},
        rules=[
            {"id": name, "when": f"signal.statement == '{name}'", "action": "OPEN_CASE", "review": name}
            for name in ("approve", "reject")
        ],
    )
    assert Story(hub, description="reject", claimed=False)["status"] == "unaccepted"
    assert Story(hub, description="approve").submit() == "awaiting_acceptance"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"description": " "}, "description"),
        ({"agent": "nobody"}, "no account named"),
        ({"domain": "nowhere"}, "no domain"),
        ({"depends_on": ["G-99"]}, "depends_on"),
        ({"outcome": {"json_schema": {"type": 3}}}, "not a JSON Schema"),
        ({"outcome": {"json_schema": {"$ref": "other.json"}}}, "its own parts"),
        ({"outcome": {"json_schema": {"pattern": "(?=a)"}}}, "look around"),
    ],
)
def test_a_bad_goal_is_refused_with_its_cause(hub, body, cause):
    refusal = hub.submitter.post("goals", {"description": "Do it.", **body})
    assert (refusal.status_code, cause in refusal.data["detail"]) == (400, True)
    assert hub.auditor.get("review-cases").data["results"] == []


def test_replay_shows_an_earlier_round_and_nothing_later(hub):
    hub.configure(JUDGES)
    hub.answers["first"] = gap("C1: no sum.")
    story = Story(hub)
    story.submit("first try")
    then = timezone.now().isoformat().replace("+00:00", "Z")
    hub.jump(minutes=1)
    story.submit("second try")
    replay = hub.auditor.get(f"review-cases/{story.case_id}/replay?at={then}")
    assert replay.data["status"] == "WAITING_EVIDENCE"
    assert ("first try" in replay.text, "second try" in replay.text) == (True, False)


def test_erasure_reaches_all_of_a_goals_content(hub):
    hub.configure(JUDGES)
    hub.answers["first"] = gap("C1: `private` is wrong.")
    story = Story(hub, description="private", criteria=["private"], outcome={"files": ["private*"]})
    story.submit("private", files={"private.txt": "private"}, tool_calls=[{"name": "private"}] * 3)
    story.act("abandon", note="private")
    hub.admin.ok(f"review-cases/{story.case_id}/erase", reason="Asked for.")
    assert [model for model in apps.get_models() if "private" in str(list(model.objects.values())).lower()] == []
    assert (story["status"], story["rounds"]) == ("abandoned", [])
    assert signed_in(hub.reviewer).get(f"/goals/{story.id}/").status_code == 200


def test_quarantine_hides_and_holds_a_goal_until_it_is_lifted(hub):
    hub.configure()
    story = Story(hub, by=hub.submitter, description="secret", outcome={"json_schema": SCHEMA})
    story.submit("secret")
    hub.reviewer.ok(f"review-cases/{story.case_id}/quarantine", reason="Odd.")
    assert hub.reviewer.get(story.path).status_code == 404
    for caller in (hub.agent, hub.submitter):
        seen = caller.get(story.path)
        assert (seen.data["status"], seen.data["feedback"], "secret" in seen.text) == ("quarantined", None, False)
    assert [caller.get("goals").data["results"] for caller in (hub.agent, hub.submitter, hub.reviewer)] == [[]] * 3
    assert "secret" not in signed_in(hub.submitter).get(f"/goals/{story.id}/").text
    assert claimed_by(hub.agent) is None
    assert hub.agent.post(f"{story.path}/submissions", result="x").data["code"] == "quarantined"
    (held,) = hub.authority.get("quarantines").data["results"]
    hub.authority.ok(f"quarantines/{held['id']}/lift", reason="Fine.")
    assert story.submit('{"total": 1}') == "awaiting_acceptance"


def test_only_its_own_people_and_agent_see_a_goal(hub):
    hub.configure()
    story = Story(hub, by=hub.submitter)
    outsiders = [hub.second_agent, hub.second_submitter, hub.account("far", "reviewer", "agent", domains=["default"])]
    for caller in outsiders:
        assert (caller.get(story.path).status_code, caller.get("goals").data["results"]) == (404, [])
    for caller in (hub.agent, hub.submitter, hub.operator):
        assert [goal["id"] for goal in caller.get("goals?status=working").data["results"]] == [story.id]
    assert hub.agent.post("goals", description="Mine.").status_code == 403


def test_a_quarantine_of_the_agent_holds_its_work_and_its_claims(hub):
    hub.configure(JUDGES, mode="auto_low_risk")
    story = Story(hub)
    hub.agent.ok(f"{story.path}/submissions", result="Here.")
    hub.authority.ok("quarantines", domain="work", scope="source", value=hub.agent.name, reason="Odd.")
    hub.run()
    Story(hub, claimed=False)
    assert (story["status"], hub.briefs, hub.agent.post("goals/claim").data["code"]) == (
        "quarantined",
        [],
        "quarantined",
    )
    (held,) = hub.authority.get("quarantines").data["results"]
    hub.authority.ok(f"quarantines/{held['id']}/lift", reason="Fine.")
    hub.run()
    assert story["status"] == "accepted"
