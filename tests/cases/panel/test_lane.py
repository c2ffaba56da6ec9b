"""Crashes, faults, backlogs and batches."""

import threading

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.models import Call, Case, DailyLoad
from cases.panel import lane
from reviewers.models import Reviewer
from tests.cases.panel.scripts import (
    AUTO,
    COURIER,
    Delayed,
    briefs_to,
    calls_of,
    crash,
    ending_of,
    reviewed_by,
    row_of,
    run_until_only,
)
from tests.support.hub import OPPOSE, SUPPORT, effect, scripted
from tests.support.servers import eventually

PAIR = ["first", "second"]


def send_many(hub, count, domain="work", **signal):
    signals = [{"domain": domain, "statement": f"Claim {number}.", **signal} for number in range(count)]
    return [reply["case_id"] for reply in hub.submitter.ok("signals", signals)]


def test_after_a_crash_only_the_lost_call_is_made_again_at_the_budgets_cost_and_not_the_breakers(hub):
    hub.configure(PAIR, mode=AUTO)
    hub.answers["second"] = slow = Delayed(OPPOSE)
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    stalled_worker = hub.panel
    crash(hub)
    hub.answers["second"] = SUPPORT
    hub.run()
    case = hub.reviewer.case(case_id)
    assert (case["outcome"], case["budget"]["spent"]["calls"], len(briefs_to(hub, "first"))) == ("APPROVED", 3, 1)
    assert Reviewer.objects.get(id="second").recent_calls == ""

    slow.release()
    hub.run(stalled_worker)
    assert hub.reviewer.case(case_id) == case


def test_a_crash_cannot_overspend_the_budget(hub):
    hub.configure(PAIR, **reviewed_by(strategy="dual", budget={"max_agent_calls": 2}))
    hub.answers["second"] = slow = Delayed()
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    crash(hub)
    slow.release()
    hub.run()
    assert (ending_of(hub.reviewer.case(case_id)), len(hub.briefs)) == (
        ("WAITING_HUMAN", "HUMAN_REQUIRED", "restart"),
        2,
    )


def crash_again_and_again(hub, calls_out):
    for count in calls_out:
        run_until_only(hub, count)
        crash(hub)
        hub.panel.work()
        hub.jump(seconds=0 if hub.panel.in_flight else 61)


def test_a_panel_caught_in_four_crashes_still_finishes_within_the_usual_budget(hub):
    seats = ["first", "second", "third"]
    hub.configure(seats, mode=AUTO, **reviewed_by(strategy="panel", seats=["primary"] * 3))
    slow = Delayed()
    hub.answers.update(dict.fromkeys(seats, slow))
    case_id = hub.submitter.send(statement="It is so.")
    crash_again_and_again(hub, [3, 3, 1, 1])
    slow.release()
    hub.run()
    case = hub.reviewer.case(case_id)
    assert (case["outcome"], case["budget"]["spent"]["calls"]) == ("APPROVED", 11)


def test_a_case_that_keeps_killing_its_worker_is_set_aside_until_an_operator_resumes_it(hub):
    hub.configure(["first"], mode=AUTO)
    hub.answers["first"] = slow = Delayed()
    case_id = hub.submitter.send(statement="It is so.")
    crash_again_and_again(hub, [1] * 5)
    slow.release()
    hub.run()
    assert ending_of(hub.reviewer.case(case_id)) == ("WAITING_HUMAN", "HUMAN_REQUIRED", "system_fault")
    assert [call.failure for call in calls_of(case_id)] == ["lost"] * 5

    hub.operator.ok(f"review-cases/{case_id}/resume")
    hub.run()
    assert row_of(case_id).outcome == "APPROVED"


@pytest.mark.tampers
@pytest.mark.parametrize("broken", ["seating", "closing"])
def test_a_case_that_makes_a_step_fail_is_set_aside_and_blocks_no_other(hub, broken):
    hub.configure(PAIR, mode=AUTO)
    case_ids = send_many(hub, 3)
    if broken == "closing":
        hub.answers["first"] = hub.answers["second"] = slow = Delayed()
        run_until_only(hub, 6)
        slow.release()
    Case.objects.filter(id=row_of(case_ids[1]).id).update(terms_document={"unreadable": True})
    hub.run()
    assert [row_of(case_id).outcome for case_id in case_ids] == ["APPROVED", "", "APPROVED"]
    for _ in range(6):
        hub.wait(seconds=31)
    assert (row_of(case_ids[1]).status, row_of(case_ids[1]).wait_reason) == ("WAITING_HUMAN", "system_fault")
    assert DailyLoad.objects.get().calls == len(hub.briefs)


def test_a_call_under_way_stays_charged_when_its_case_is_set_aside(hub):
    hub.configure(["first"], mode=AUTO)
    hub.answers["first"] = slow = Delayed()
    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 1)
    lane.set_aside(row_of(case_id).id)
    slow.release()
    hub.run()
    case = hub.reviewer.case(case_id)
    assert (case["status"], case["reviews"], case["budget"]["spent"]["calls"]) == ("WAITING_HUMAN", [], 1)


def test_workers_side_by_side_ask_each_seat_once_and_share_the_daily_cap(hub):
    hub.configure(PAIR, mode=AUTO, daily={"calls": 60})
    send_many(hub, 40)

    def unfinished():
        return Case.objects.filter(status__in=["OPEN", "REVIEWING"]).exists()

    def work(own):
        try:
            eventually(lambda: (own.pump(), not unfinished())[1], 60)
        finally:
            connection.close()

    workers = []
    for _ in range(3):
        hub.restart_worker()
        workers.append(threading.Thread(target=work, args=[hub.panel]))
    with pytest.MonkeyPatch.context() as small:
        small.setattr(lane, "BATCH", 4)
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    asked = [(name, brief.case_id) for name, brief in hub.briefs]
    assert (len(asked), len(set(asked)), Case.objects.filter(outcome="APPROVED").count()) == (60, 60, 30)


def test_domains_take_turns_under_a_backlog(hub):
    hub.configure([scripted("first", concurrency=2)])
    hub.apply({"domains": [{"id": "small"}]})
    send_many(hub, 12)
    (late,) = send_many(hub, 1, "small")
    hub.run()
    assert [brief.case_id for _, brief in hub.briefs].index(late) < 4


def test_a_case_left_out_of_the_sample_waits_no_longer_than_its_sla_or_until_a_person_sends_for_it(hub):
    hub.configure(["first"], backlog={"sample_above": 1, "sample_rate": 0})
    case_ids = send_many(hub, 3, priority="P3")

    def reviewed():
        return [row_of(case_id).status != "DEFERRED" for case_id in case_ids]

    hub.run()
    hub.wait(hours=23)
    assert reviewed() == [True, False, False]
    hub.reviewer.ok(f"review-cases/{case_ids[1]}/resume")
    hub.run()
    assert reviewed() == [True, True, False]
    hub.wait(hours=1, minutes=1)
    assert (reviewed(), len(hub.briefs)) == ([True] * 3, 3)


@pytest.mark.parametrize("disputed", [False, True])
def test_the_statements_of_a_batch_do_not_grow_with_it(hub, endpoint, disputed):
    search = [{"id": "archive", "url": endpoint.on("/search", {"results": [COURIER]})}]
    actions = {"add_note": {"risk": "R1", "via": "ledger", "once_per": "signal.statement + effect.target"}}
    if disputed:
        hub.answers["second"] = OPPOSE | {"queries": ["who signed"]}

    def statements(count):
        pack = {"mode": AUTO, "search": search, "actions": actions}
        hub.configure(PAIR, **pack)
        send_many(hub, count, effects=[effect("add_note", f"order:{count}")])
        hub.configure(PAIR, **pack, description="Policy has moved since the cases opened.")
        airspace = hub.panel.airspace
        with CaptureQueriesContext(connection) as made:
            while hub.panel.work():
                eventually(lambda: len(airspace.landed()) == len(airspace.held))
                hub.panel.tend()
        return len(made)

    statements(1)  # Fills the caches of versions.
    few, many = statements(2), statements(20)
    assert few == many
    assert Case.objects.filter(status="WAITING_HUMAN" if disputed else "DECIDED").count() == 23
    assert Call.objects.count() == 23 * (5 if disputed else 2)
