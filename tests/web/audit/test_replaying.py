import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.models import Decision
from reviewhub.web.audit import replaying
from tests.support import trouble
from tests.support.hub import OPPOSE


@pytest.fixture
def auditor(hub, pages_of):
    trouble.two_domains(hub)
    return pages_of(hub.auditor)


@pytest.fixture
def case_id(hub, auditor):
    case_id = trouble.refund(hub, evidence=[{"text": "The courier lost it."}])
    hub.jump(hours=1)
    hub.reviewer.ok(f"review-cases/{case_id}/evidence", text="It turned up damaged.")
    hub.run()
    hub.reviewer.decide(case_id)
    hub.run()
    return case_id


def test_a_moment_shows_nothing_that_came_later(auditor, case_id):
    page = auditor.read(f"/cases/{case_id}/replay/", at="2030-01-02T12:30")
    assert ("The courier lost it." in page, "turned up" in page, "Needs a person" in page) == (True, False, True)
    assert page.count("supports, ") == 2
    assert "turned up" in auditor.read(f"/cases/{case_id}/replay/")


def test_stepping_passes_through_every_state_in_order(hub, auditor):
    case_id = trouble.approved_refund(hub)
    context = auditor.get(f"/cases/{case_id}/replay/", at="2020-01-01").context
    assert (context["is_early"], context["previous"]) == (True, None)
    statuses = [context["then"].status]
    while context["next"]:
        context = auditor.get(f"/cases/{case_id}/replay/", at=context["next"].at.isoformat()).context
        statuses += [context["then"].status] * (context["then"].status != statuses[-1])
    assert statuses == ["OPEN", "REVIEWING", "WAITING_HUMAN", "DECIDED", "EFFECT_PENDING", "RESOLVED"]


@pytest.mark.parametrize(("at", "status"), [("noon", 400), ("9999-12-31T23:59:59-12:00", 200), ("0001-01-01", 200)])
def test_an_odd_moment_is_refused_or_brought_within_the_cases_life(auditor, case_id, at, status):
    assert auditor.get(f"/cases/{case_id}/replay/", at=at).status_code == status


def test_only_those_who_read_a_case_replay_it_and_reviewers_cannot_recompute(hub, case_id, reviewer, pages_of):
    path = f"/cases/{case_id}/replay/"
    assert "Recompute" not in reviewer.read(path)
    assert reviewer.post(f"/cases/{case_id}/recompute/").status_code == 403
    assert pages_of(hub.submitter).get(path).status_code == 403
    assert pages_of(hub.account("far", "auditor", domains=["other"])).get(path).status_code == 404


@pytest.mark.tampers
def test_an_altered_decision_is_pointed_out_and_a_long_trail_is_checked_on_request(auditor, case_id, monkeypatch):
    path = f"/cases/{case_id}/replay/"
    assert "Its trail verifies" in auditor.read(path)
    Decision.objects.update(reason="I never said this.")
    assert "A decision was altered" in auditor.read(path)

    monkeypatch.setattr(replaying, "CHECKED_UNASKED", 5)
    assert "Verify it" in auditor.read(path)
    assert "does not verify" in auditor.read(path, verify=1)


def test_a_recompute_shows_what_would_differ_and_has_no_effect(hub, auditor, case_id):
    hub.answers["first"] = hub.answers["second"] = OPPOSE
    auditor.post(f"/cases/{case_id}/recompute/")
    assert "Running" in auditor.read(f"/cases/{case_id}/replay/")
    hub.run()
    ((_, lines),) = auditor.get(f"/cases/{case_id}/replay/").context["recomputes"]
    assert [line[:3] for line in lines if line[3]] == [("leaning", "support", "oppose")]
    assert len(hub.deliveries) == 1


def test_the_drift_report_counts_the_cases_judged_differently(hub, auditor, pages_of):
    assert "Only a decided case" in auditor.post("/operations/drift", domain="work", count=5).text
    turned, *_ = (trouble.note(hub, statement=f"Note {number}.") for number in range(4))
    usual = hub.answers["first"]
    hub.answers["first"] = hub.answers["second"] = lambda brief: OPPOSE if "Note 0" in brief.statement else usual
    auditor.post("/operations/drift", domain="work", count=5)
    hub.run()
    context = auditor.get("/operations/drift").context
    assert (context["finished"], context["share"], context["listed"][0].case.label) == (4, 0.25, turned)
    assert pages_of(hub.account("far", "auditor", domains=["other"])).get("/operations/drift").context["listed"] == []


def test_a_replay_makes_a_fixed_number_of_queries(auditor, case_id):
    with CaptureQueriesContext(connection) as queries:
        auditor.read(f"/cases/{case_id}/replay/")
    assert len(queries) == 37
