from cases.people.queue import waiting_for
from tests.support.steps import EMAIL, NOTE, act, events_of, fields, refusal, state, waiting


def steps_of(hub, case_id):
    return [event["data"]["step"] for event in events_of(hub, case_id, "review_case.escalated")]


def due(hub, priority):
    return state(hub, hub.submitter.send(statement="Due.", priority=priority), "due_at")[5:16]


def test_each_priority_has_its_default_sla(hub):
    hub.configure()
    expected = ["01-02T12:05", "01-02T12:15", "01-02T14:00", "01-03T12:00", "01-09T12:00"]
    assert [due(hub, f"P{level}") for level in range(5)] == expected


def test_policy_may_change_an_sla_and_count_working_hours_which_a_p0_ignores(hub):
    hub.configure(sla={"P2": "3h"}, working_hours={"start": "13:00", "end": "15:00"})
    assert (due(hub, "P2"), due(hub, "P0")) == ("01-03T14:00", "01-02T12:05")


def test_each_miss_climbs_one_step_and_never_closes_the_case(hub):
    hub.configure(["first", "second", "third"], reviews={"default": {"strategy": "single"}})
    case_id = waiting(hub, NOTE)
    hub.wait(hours=23)
    assert steps_of(hub, case_id) == []
    for _ in range(5):
        hub.wait(hours=25)
    assert steps_of(hub, case_id) == ["wider_panel", "reviewer", "authority", "reminder", "reminder"]
    case = hub.reviewer.case(case_id)
    assert fields(case, "status", "outcome", "priority", "decision_owner") == ("WAITING_HUMAN", None, "P1", "authority")
    assert (len(case["reviews"]) > 1, hub.deliveries) == (True, [])


def test_after_an_outage_across_many_deadlines_the_next_sweep_escalates_once(hub):
    hub.configure()
    with_people, unseen = waiting(hub, priority="P0"), hub.submitter.send(statement="Never seated.", priority="P0")
    hub.jump(days=30)
    hub.restart_worker()
    assert hub.timers.is_due()
    hub.run(hub.timers)
    hub.run()
    assert steps_of(hub, with_people) == steps_of(hub, unseen) == ["reviewer"]


def test_a_late_approval_is_refused_before_any_timer_and_the_case_then_ends_with_no_outcome(hub):
    hub.configure()
    case_id = waiting(hub, NOTE, expires_at="2030-01-02T12:30:00Z")
    hub.jump(minutes=31)
    assert refusal(hub.reviewer.decide(case_id)) == (409, "expired")
    hub.run()
    case = hub.submitter.case(case_id)
    assert (*fields(case, "status", "outcome", "decisions"), case["effects"][0]["status"]) == (
        "CANCELLED",
        None,
        [],
        "expired",
    )
    assert (refusal(hub.reviewer.decide(case_id)), hub.deliveries) == ((409, "expired"), [])


def test_people_draw_by_priority_with_awaited_grants_first_and_old_cases_overtaking_all_but_p0(hub):
    hub.configure(sla={"P4": "300d"})
    old = waiting(hub, priority="P4")
    hub.jump(days=8)
    plain, awaited = waiting(hub, NOTE, priority="P2"), waiting(hub, EMAIL, priority="P2")
    high, top = waiting(hub, priority="P1"), waiting(hub, priority="P0")
    assert [case.label for case in waiting_for(hub.reviewer.access)] == [top, old, high, awaited, plain]


def test_past_the_daily_capacity_cases_that_can_wait_are_deferred_until_there_is_room(hub):
    hub.configure(daily_capacity=1)
    _, low, usual = waiting(hub), waiting(hub, priority="P4"), waiting(hub)
    assert {state(hub, case_id, "status", "due_at") for case_id in (low, usual)} == {("DEFERRED", None)}
    cannot_wait = [waiting(hub, priority="P2"), waiting(hub, EMAIL, priority="P4")]
    assert {state(hub, case_id) for case_id in cannot_wait} == {"WAITING_HUMAN"}
    hub.wait(hours=13)
    assert [state(hub, case_id) for case_id in (usual, low)] == ["WAITING_HUMAN", "DEFERRED"]


def test_a_case_deferred_for_capacity_comes_back_when_it_turns_urgent_or_a_person_asks(hub):
    hub.configure(daily_capacity=0)
    urgent, asked_for = waiting(hub, subject="disk"), waiting(hub)
    waiting(hub, subject="disk", priority="P1")
    act(hub.reviewer, asked_for, "resume")
    assert {state(hub, case_id) for case_id in (urgent, asked_for)} == {"WAITING_HUMAN"}
