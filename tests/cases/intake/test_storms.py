from functools import partial

import pytest

from cases.intake.receiving import receive_signals
from cases.intake.storms import Storms, storm_key
from cases.models import Case
from policies.models import Domain
from reviewhub.core.accounts import mark_account
from tests.support.steps import EMAIL, NOTE, REFUND, act, at_once, refusal, state, waiting


def flood(count, **signal):
    return [{"domain": "work", "source": "feed", "statement": f"Item {n} is odd.", **signal} for n in range(count)]


def incidents(hub):
    return [case["id"] for case in hub.reviewer.get("review-cases?case_type=INCIDENT").data["results"]]


@pytest.fixture
def storm(hub):
    """An incident, and the five cases that it holds."""
    hub.configure(["first"], storm={"cases": 3})
    children = [reply["case_id"] for reply in hub.submitter.ok("signals", flood(5))]
    hub.run()
    (incident,) = incidents(hub)
    return incident, children


def test_a_storm_takes_unstarted_and_later_cases_and_leaves_started_ones(hub):
    hub.configure(["first"], storm={"cases": 3})
    started = waiting(hub, source="feed")
    unstarted = [hub.submitter.send(**signal) for signal in flood(2)]
    assert incidents(hub) == []
    later = [hub.submitter.send(**signal) for signal in flood(2)]
    hub.wait(days=30)
    (incident,) = incidents(hub)
    held = {state(hub, case_id, "status", "incident_id", "due_at", "escalations") for case_id in unstarted + later}
    assert held == {("DEFERRED", incident, None, 0)}
    assert (state(hub, started, "incident_id"), {brief.case_id for _, brief in hub.briefs}) == (None, {started})
    assert Domain.objects.get(id="work").state == "DEGRADED"


def test_urgent_gated_and_awaited_cases_and_other_sources_are_exempt(hub, storm):
    exempt = [{"priority": "P1"}, {"effects": [REFUND]}, {"effects": [EMAIL]}, {"source": "other"}]
    for signal in exempt:
        case = hub.review(**{"source": "feed", **signal})
        assert (case["status"], case["incident_id"]) == ("WAITING_HUMAN", None)
    assert hub.review(source="feed", effects=[NOTE])["incident_id"] == storm[0]


def test_a_held_case_leaves_the_storm_when_a_signal_makes_it_urgent(hub, storm):
    case_id = waiting(hub, source="feed", subject="disk")
    waiting(hub, source="feed", subject="disk", evidence=[{"text": "More."}])
    assert state(hub, case_id) == "DEFERRED"
    waiting(hub, source="feed", subject="disk", priority="P0")
    assert state(hub, case_id) == "WAITING_HUMAN"


def test_a_slow_source_an_import_and_a_bulk_sender_are_no_storm(hub):
    hub.configure(storm={"cases": 3, "within": "1m"})
    for _ in range(2):
        hub.submitter.ok("signals", flood(3))
        hub.jump(seconds=61)
    receive_signals(hub.submitter.access, flood(9), is_import=True)
    mark_account("test", hub.submitter.account, is_bulk_sender=True)
    hub.submitter.ok("signals", flood(9))
    assert (incidents(hub), Case.objects.count()) == ([], 24)


def test_a_person_samples_the_held_cases_and_then_releases_the_rest(hub, storm):
    incident, children = storm
    act(hub.operator, incident, "incident", action="sample", size=2)
    hub.run()
    assert sorted(state(hub, child) for child in children) == ["DEFERRED"] * 3 + ["WAITING_HUMAN"] * 2
    assert act(hub.operator, incident, "incident", action="release", reason="They are real.").status_code == 200
    hub.run()
    assert ({state(hub, child) for child in children}, len(hub.briefs)) == ({"WAITING_HUMAN"}, 5)
    assert Domain.objects.get(id="work").state == "NORMAL"


def test_dismissed_cases_end_with_no_verdict_and_stay_readable(hub, storm):
    incident, children = storm
    assert refusal(act(hub.reviewer, incident, "incident", action="dismiss")) == (400, "reason_required")
    act(hub.reviewer, incident, "incident", action="dismiss", reason="The feed was broken.")
    hub.run()
    listed = hub.reviewer.get(f"review-cases?incident={incident}").data["results"]
    assert [(case["id"], case["outcome"], case["end_reason"]) for case in listed[::-1]] == [
        (child, None, "dismissed") for child in children
    ]


def test_an_incident_takes_no_effects_and_no_program_settles_it(hub, storm):
    incident, _ = storm
    program = hub.account("bot", "submitter")
    hub.grant(program, "operator")
    assert refusal(hub.reviewer.decide(incident, "EDIT", effects=[NOTE])) == (409, "notice")
    assert act(program, incident, "incident", action="dismiss", reason="Noise.").status_code == 403


def test_concurrent_batches_of_one_storm_make_one_incident(hub):
    hub.configure(storm={"cases": 3})
    replies = at_once(*[partial(hub.submitter.ok, "signals", flood(10))] * 5)
    assert len({item["case_id"] for reply in replies for item in reply}) == 50
    assert (len(incidents(hub)), Case.objects.filter(status="DEFERRED").count()) == (1, 50)
    assert Domain.objects.get(id="work").storms == 1


def test_a_batch_that_meets_an_incident_half_way_hands_over_its_first_cases_too(hub, monkeypatch):
    hub.configure(storm={"cases": 3})
    hub.submitter.ok("signals", flood(4))
    # As if this batch had counted before the one above was committed.
    monkeypatch.setattr(
        Storms, "load", lambda self, sources: [self._recent.setdefault(storm_key(*one), 0) for one in sources]
    )
    hub.submitter.ok("signals", flood(10))
    assert (len(incidents(hub)), Case.objects.filter(status="DEFERRED").count()) == (1, 14)
