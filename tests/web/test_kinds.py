"""Goals, records and appeals share the queue with ordinary cases."""

from cases.models import Case
from tests.goals.scripts import JUDGES, stuck
from tests.support.agents import Commons


def line_of(person, case_id):
    (line,) = [line for line in person.get("/queue/").context["lines"] if line.case.label == case_id]
    return line


def test_a_goal_is_named_in_the_queue_and_is_not_marked_done_in_bulk(hub, reviewer):
    hub.configure(JUDGES)
    goal = stuck(hub)
    assert "<strong>Goal</strong>" in reviewer.read("/queue/")
    assert line_of(reviewer, goal.case_id).case.risk == "R1"
    assert not line_of(reviewer, goal.case_id).suits_bulk


def test_a_change_to_a_record_is_named_in_the_queue(hub, reviewer):
    record = hub.submitter.ok("records", statement="The bridge opened in 1932.")
    claim = hub.review(domain="default", statement="The bridge is closed.")
    assert [line_of(reviewer, case_id).kind for case_id in (record["case_id"], claim["id"])] == ["Record", ""]


def test_an_appeal_says_that_approving_lifts_the_sanction_and_is_not_decided_in_bulk(hub, pages_of):
    hub.configure()
    commons, authority = Commons(hub), pages_of(hub.second_authority)
    (agent,) = commons.agents("mallory")
    case_id = agent.ok(f"sanctions/{commons.sanction(agent)['id']}/appeal", reason="It was true.")["appeal_case_id"]
    line = line_of(authority, case_id)
    assert (line.why, line.suits_bulk) == ("An agent appeals against a sanction", False)
    page = authority.read(f"/cases/{case_id}/")
    assert "The sanction is lifted." in page
    assert "Nothing runs" not in page
    assert 'href="/agents/work/mallory"' in page
    assert "/agents/" not in pages_of(hub.reviewer).read(f"/cases/{case_id}/")


def test_a_conflict_between_records_leads_to_both(hub, reviewer):
    records = [
        hub.submitter.ok("records", statement=f"The {one} came first.", subject=one, predicate="before", object=other)
        for one, other in (("storm", "outage"), ("outage", "storm"))
    ]
    hub.run()
    for record in records:
        assert hub.reviewer.decide(record["case_id"]).status_code == 201
    hub.run()
    page = reviewer.read(f"/cases/{Case.objects.get(case_type='RELATION_CONFLICT').label}/")
    assert "changes no record" in page
    assert all(f'href="/records/{record["id"]}/"' in page for record in records)
