from functools import partial

import pytest

from cases.quarantine import lift_quarantine
from tests.support.steps import NOTE, act, at_once, events_of, fields, refusal, state, waiting


@pytest.fixture
def pair(hub):
    """A case, and one that depends on it."""
    hub.configure()
    first = waiting(hub)
    return first, waiting(hub, NOTE, depends_on=[{"case_id": first}])


def set_dependencies(caller, case_id, *others):
    body = {"depends_on": [{"case_id": other} for other in others], "reason": "Reordered."}
    return caller.request("PUT", f"review-cases/{case_id}/dependencies", body)


def test_an_approved_effect_waits_until_what_it_depends_on_is_approved(hub, pair):
    first, second = pair
    assert hub.submitter.case(second)["depends_on"] == [{"case_id": first, "revision": 1}]
    hub.reviewer.decide(second)
    hub.run()
    assert (state(hub, second, "status", "disposition"), hub.deliveries) == (
        ("EFFECT_PENDING", "waiting_dependency"),
        [],
    )
    hub.reviewer.decide(first)
    hub.run()
    assert (state(hub, second, "status", "disposition"), len(hub.deliveries)) == (("RESOLVED", "neutral"), 1)


@pytest.mark.parametrize("decision", ["REJECT", "EDIT"])
def test_a_dependency_that_ends_badly_or_changes_has_an_owner_a_cause_a_deadline_and_reminders(hub, pair, decision):
    first, second = pair
    hub.reviewer.decide(first, decision, **({"effects": []} if decision == "EDIT" else {}))
    hub.run()
    hub.reviewer.decide(second)
    hub.wait(hours=3)
    case = hub.submitter.case(second)
    assert fields(case, "disposition", "decision_owner") == ("unknown_reconcile", "authority")
    assert (first in case["attention"]["cause"], case["attention"]["deadline"][:16]) == (True, "2030-01-02T14:00")
    assert (len(events_of(hub, second, "review_case.escalated")), hub.deliveries) == (1, [])

    assert [set_dependencies(other, second).status_code for other in (hub.submitter, hub.reviewer)] == [403, 403]
    assert set_dependencies(hub.authority, second).data["disposition"] == "neutral"
    hub.run()
    assert len(hub.deliveries) == 1


def test_no_model_is_called_for_a_case_whose_dependency_has_ended_badly(hub, pair):
    hub.reviewer.decide(pair[0], "REJECT")
    hub.configure(["first"])
    case = hub.review(depends_on=[{"case_id": pair[0]}])
    assert (fields(case, "status", "disposition"), hub.briefs) == (("WAITING_HUMAN", "unknown_reconcile"), [])


def test_the_deadline_of_a_broken_dependency_never_takes_a_case_out_of_quarantine(hub, pair):
    first, second = pair
    act(hub.reviewer, second, "quarantine", reason="It looks forged.")
    hub.reviewer.decide(first, "REJECT")
    hub.run()
    hub.wait(hours=3)
    assert state(hub, second) == "QUARANTINED"
    lift_quarantine(hub.authority.access, state(hub, second, "quarantine_id"), "It is sound.")
    hub.run()
    assert state(hub, second, "status", "disposition") == ("WAITING_HUMAN", "unknown_reconcile")


def test_cycles_are_refused(hub, pair):
    first, second = pair
    third = waiting(hub, depends_on=[{"case_id": second}])
    for other in (first, second, third):
        assert refusal(set_dependencies(hub.authority, first, other)) == (409, "dependency_cycle")


def test_two_changes_that_would_close_a_cycle_together_do_not_both_succeed(hub):
    hub.configure()
    one, other = waiting(hub), waiting(hub)
    replies = at_once(*(partial(set_dependencies, hub.authority, *ends) for ends in ((one, other), (other, one))))
    assert sorted(reply.status_code for reply in replies) == [200, 409]


def test_a_sender_can_neither_depend_on_anothers_case_nor_make_it_wait(hub):
    hub.configure()
    theirs, own = waiting(hub, NOTE, subject="order:1"), hub.second_submitter.send(statement="Mine.")
    unseen = hub.second_submitter.post("signals", domain="work", type="x", depends_on=[{"case_id": theirs}])
    assert refusal(unseen) == (400, "unknown_dependency")
    assert hub.second_submitter.send(type="scan", subject="order:1", depends_on=[{"case_id": own}]) != theirs
    assert state(hub, theirs, "depends_on") == []
