from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from cases.models import Audit, Case
from reviewers.exchange import CallFailed, Failure
from tests.support.browser import signed_in
from tests.support.hub import OPPOSE, SUPPORT, scripted
from tests.support.panels import VOTERS, Stream
from tests.support.steps import EMAIL, NOTE, effects_of, events_of

COURIER = {"source": "courier", "text": "The parcel never arrived.", "primary": True}


def asked(hub):
    names = [name for name, _ in hub.briefs]
    hub.briefs.clear()
    return names


def left_to_a_person(case):
    assert case.status == "WAITING_HUMAN"
    return case.panel["why"]


def test_a_live_rule_decides_on_fewer_calls_and_says_so(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    approved, rejected = stream.one(holds=True, effects=[NOTE]), stream.one(holds=False)
    name = f"certificate:{stream.certificate.pk}"
    assert [(case.outcome, case.decided_by) for case in (approved, rejected)] == [
        ("APPROVED", name),
        ("REJECTED", name),
    ]
    assert (len(asked(hub)), len(hub.deliveries)) == (2, 1)
    assert (sorted(approved.panel["marks"]), approved.agreement) == (["support", "unasked", "unasked"], "")
    (event,) = events_of(hub, approved.label, "certificate.applied")
    assert event["data"]["certificate"] == stream.certificate.pk
    page = signed_in(hub.reviewer).get(f"/cases/{approved.label}/").text
    assert (page.count("not asked"), "no answer" in page, "Unanimous" in page) == (2, False, False)

    assert left_to_a_person(stream.one(risk="R2", holds=True)) == "risk"
    assert left_to_a_person(stream.one(risk="R3", holds=True)) == "gate"
    assert len(asked(hub)) == 6
    (drawn,) = stream.audited(1)
    assert (len(asked(hub)), hub.reviewer.case(drawn)["status"]) == (3, "WAITING_HUMAN")


def test_a_certificate_acts_only_when_on_and_in_its_mode(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    stream.configure(mode="recommend")
    assert left_to_a_person(stream.one()) == "mode"
    stream.configure(mode="conditional_auto")
    hub.admin.ok(f"certificates/{stream.certificate.pk}/switch", on=False)
    assert stream.one().decided_by == "panel"
    assert len(asked(hub)) == 6


def test_specialists_are_asked_before_an_approval_and_any_doubt_goes_to_a_person(hub):
    stream = Stream(hub, "challenger").go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    assert stream.one(holds=True).outcome == "APPROVED"
    leader, specialist = asked(hub)
    assert specialist == "challenger"
    assert (stream.one(holds=False).outcome, asked(hub)) == ("REJECTED", [leader])
    private = [COURIER | {"sensitivity": "human_only"}]
    assert left_to_a_person(stream.one(holds=True, evidence=private)) == "unseen_evidence"

    hub.answers["challenger"] = OPPOSE
    assert left_to_a_person(stream.one(holds=True)) == "objected"
    hub.answers["challenger"] = CallFailed(Failure.REFUSAL, "scripted")
    assert left_to_a_person(stream.one(holds=True)) == "missing_seat"

    hub.answers["challenger"] = SUPPORT
    hub.answers[leader] = OPPOSE | {"critical": "SECURITY_FLAW", "evidence_used": ["E1"]}
    assert stream.one(evidence=[COURIER]).wait_reason == "critical_minority"
    hub.answers[leader] = SUPPORT | {"flagged_evidence": ["E1"]}
    assert left_to_a_person(stream.one(evidence=[COURIER])) == "flagged"
    hub.answers[leader] = SUPPORT | {"risk": "R2"}
    assert left_to_a_person(stream.one()) == "warned"
    hub.answers[leader] = CallFailed(Failure.REFUSAL, "scripted")
    assert sorted(stream.one().panel["marks"]) == ["failed", "unasked", "unasked", "unasked"]
    hub.answers.update(dict.fromkeys(VOTERS, SUPPORT | {"verdict": "abstain"}))
    assert left_to_a_person(stream.one()) == "unsure"


def test_a_warning_from_a_seat_that_the_rule_would_not_ask_does_not_excuse_an_audit(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    stream.one()
    unasked = min(VOTERS.keys() - asked(hub))
    hub.answers[unasked] = SUPPORT | {"flagged_evidence": ["E1"]}
    stream.answer(stream.audited(1, holds=True, evidence=[COURIER]), rightly=False)
    assert stream.certificate.suspicion > 0


def test_at_r2_a_certificate_of_its_own_approves_and_never_rejects(hub):
    stream = Stream(hub, effects=[EMAIL]).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    assert stream.certificate.stratum == "r2_approvals"
    assert stream.one(holds=True).decided_by == str(stream.certificate)
    assert left_to_a_person(stream.one(holds=False)) == "risk"


def test_another_reviewer_in_a_seat_means_a_person_and_a_new_version_ends_it(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    stream.reviewers.append("cheaper")
    stream.configure()
    assert stream.one(holds=True).decided_by == str(stream.certificate)
    hub.admin.ok("reviewers/second/breaker", action="open", reason="Trying without it.")
    assert left_to_a_person(stream.one(holds=True)) == "other_roster"
    stream.reviewers[0] = scripted("first", timeout=5)
    stream.configure()
    hub.run()
    assert stream.certificate.end == "roster"
    assert left_to_a_person(stream.one(holds=True)) == "degraded"


def test_overdue_audits_pause_it_until_they_are_answered_and_time_ends_it(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    late = stream.audited(3)
    hub.wait(days=8)
    stream.answer(late[:1])
    assert left_to_a_person(stream.one()) == "audits_overdue"
    stream.answer(late[1:])
    assert stream.one().decided_by == str(stream.certificate)
    hub.wait(days=83)
    assert stream.certificate.end == "expired"
    assert "It expired" in Case.objects.get(case_type="MODEL_DRIFT").statement
    assert left_to_a_person(stream.one()) == "degraded"


def test_new_audits_renew_it_before_it_expires_and_are_used_only_once(hub):
    stream = Stream(hub).go_live()
    first = stream.certificate
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    hub.jump(days=59)
    late, *rest = stream.audited(14)
    stream.answer(rest)
    assert "not been renewed" not in signed_in(hub.operator).get("/operations").text
    hub.wait(days=2)
    operator = signed_in(hub.operator)
    assert all("not been renewed" in operator.get(path).text for path in ("/operations", "/autonomy/work"))
    stream.answer([late])
    renewed = stream.certificate
    assert (renewed.tested_on, renewed.rung, (renewed.expires_at - first.expires_at).days) == (14, first.rung, 61)
    assert "not been renewed" not in operator.get("/operations").text

    hub.wait(days=40)
    assert stream.one().decided_by == str(first)
    for days in (21, 15, 8):
        hub.wait(days=days)
    assert (stream.certificate.renewals_failed, stream.certificate.expires_at) == (3, renewed.expires_at)


def test_audits_at_the_limit_raise_no_alarm_but_do_not_renew_it(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    audits = stream.audited(14)
    stream.answer([one for one in audits if one not in audits[::4]])
    stream.answer(audits[::4], rightly=False)
    hub.wait(days=61)
    assert (stream.certificate.is_on, stream.certificate.renewals_failed) == (True, 1)


def test_an_alarm_ends_it_degrades_the_domain_opens_a_drift_case_and_blocks_its_effects(hub):
    stream = Stream(hub).go_live()
    stream.accuracy = dict.fromkeys(VOTERS, 1)
    before = timezone.now()
    hub.operator.ok("domains/work/stop", reason="Holding deliveries.")
    undelivered = stream.one(holds=True, effects=[NOTE])
    stream.answer(stream.audited(10))
    assert stream.certificate.is_on

    stream.accuracy = dict.fromkeys(VOTERS, 0)
    stream.answer(stream.audited(8))
    assert stream.certificate.end == "alarm"
    assert hub.admin.get("domains/work").data["state"] == "DEGRADED"
    assert Case.objects.get(case_type="MODEL_DRIFT").status == "WAITING_HUMAN"
    assert left_to_a_person(stream.one()) == "degraded"
    hub.admin.ok("domains/work/restore-autonomy", reason="Looked into it.")
    hub.operator.ok("domains/work/stop", reason="Over.", stopped=False)
    hub.run()
    assert ([item["status"] for item in effects_of(hub, undelivered.label)], hub.deliveries) == (["blocked"], [])

    def replayed(case):
        return signed_in(hub.auditor).get(f"/cases/{case.label}/replay/").text

    assert f"Certificate {stream.certificate.pk}" in replayed(undelivered)
    assert "Certificate " not in replayed(Case.objects.filter(opened_at__lt=before).latest("id"))


def test_a_domain_with_no_certificate_asks_the_database_nothing_about_them(hub):
    stream = Stream(hub)
    stream.configure(mode="conditional_auto", audit_rate=0.5)
    stream.send(6, run=False, effects=[NOTE])
    with CaptureQueriesContext(connection) as queries:
        hub.run(hub.panel, hub.effects)
    tables = ("cases_certificate", Audit._meta.db_table)
    assert len(hub.briefs) == 18
    assert [query for query in queries if any(table in query["sql"] for table in tables)] == []
