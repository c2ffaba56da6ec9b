import logging

import pytest

from cases.models import Case, Evidence, Signal
from reviewhub.feeds import receiving
from tests.support.programs import CHECKOUT
from tests.support.steps import refusal

ADDRESS = "signals/alertmanager"


def alert(status="firing", starts="2030-01-02T11:00:00.123456789Z", summary="Slow.", **labels):
    return {
        "status": status,
        "labels": {"alertname": "HighLatency", **labels},
        "annotations": {"summary": summary},
        "startsAt": starts,
        "endsAt": "0001-01-01T00:00:00Z" if status == "firing" else "2030-01-02T11:30:00Z",
        "generatorURL": "http://prometheus.example/graph",
        "fingerprint": "-".join(["f", *labels.values()])[:40],
    }


def group(*alerts, **more):
    return {"version": "4", "status": "firing", "receiver": "hub", "groupKey": "{}", "alerts": list(alerts), **more}


def send(hub, *alerts, domain="default", **more):
    return hub.submitter.ok(f"{ADDRESS}?domain={domain}", group(*alerts, **more))["results"]


@pytest.fixture(params=["default", "alerts"])
def domain(request, hub):
    if request.param == "alerts":
        hub.apply((CHECKOUT / "policies" / "starters" / "alerts.yaml").read_text())
    return request.param


def test_a_firing_alert_is_a_case_that_never_expires_and_shows_its_annotations(hub):
    (reply,) = send(hub, alert(service="checkout"))
    case = hub.reviewer.case(reply["case_id"])
    assert (case["subject"], case["expires_at"]) == ('HighLatency{service="checkout"}', None)
    assert [item["text"] for item in case["evidence"]] == ["Slow.\nFiring since 2030-01-02 11:00:00 UTC."]
    assert "ends_at" not in Signal.objects.get().body["attributes"]


def test_a_repeat_gets_the_first_answer_though_its_figures_and_zone_have_changed(hub, domain):
    first = send(hub, alert(summary="It takes 2 s."), domain=domain)
    assert send(hub, alert(summary="It takes 9 s.", starts="2030-01-02T12:00:00.123456+01:00"), domain=domain) == first
    assert Signal.objects.count() == 1


def test_an_alert_that_flaps_stays_one_case_whose_evidence_tells_the_story(hub, domain):
    for one in (alert(), alert("resolved"), alert(starts="2030-01-02T11:45:00Z", summary="Slower.")):
        send(hub, one, domain=domain)
    assert Case.objects.get().signal_count == 3
    assert [item.text.split()[0] for item in Evidence.objects.order_by("number")] == ["Slow.", "Resolved", "Slower."]


def test_each_alert_has_its_own_status_and_an_end_opens_no_case(hub, domain):
    (decided,) = send(hub, alert(pod="a"), domain=domain)
    hub.run()
    assert hub.reviewer.decide(decided["case_id"]).status_code == 201
    replies = send(hub, alert("resolved", pod="a"), alert(pod="b"), alert("resolved", pod="c"), domain=domain)
    assert [(reply["action"], bool(reply["case_id"])) for reply in replies] == [
        ("LOG_ONLY", False),
        ("OPEN_CASE", True),
        ("LOG_ONLY", False),
    ]


def test_a_label_named_status_cannot_pass_for_the_alerts_own(hub, domain):
    firing = alert()
    firing["labels"]["status"] = "resolved"
    assert send(hub, firing, domain=domain)[0]["case_id"]
    attributes = Signal.objects.get().body["attributes"]
    assert (attributes["status"], attributes["label_status"]) == ("firing", "resolved")


def test_alerts_that_were_left_out_are_shown_even_when_all_that_came_are_repeats(hub, domain):
    (first,) = send(hub, alert(), domain=domain)
    for _ in range(2):
        reply = hub.submitter.ok(f"{ADDRESS}?domain={domain}", group(alert(), truncatedAlerts=1200))
    assert reply == {"results": [first], "truncated_alerts": 1200}
    _, note = hub.reviewer.case(first["case_id"])["evidence"]
    assert "left 1,200 more" in note["text"]
    assert Case.objects.count() == 1


def test_a_full_backlog_is_a_503_that_is_no_error_and_the_retry_adds_only_the_rest(hub, caplog):
    hub.configure(backlog={"refuse_above": 1})
    message = group(alert(pod="a"), alert(pod="b"))
    with caplog.at_level(logging.WARNING, "django.request"):
        response = hub.submitter.post(f"{ADDRESS}?domain=work", message)
    assert (refusal(response), response["Retry-After"]) == ((503, "overloaded"), "30")
    assert [record.levelname for record in caplog.records if record.name == "django.request"] == ["WARNING"]
    hub.configure()
    assert len(hub.submitter.ok(f"{ADDRESS}?domain=work", message)["results"]) == Case.objects.count() == 2


def test_long_labels_and_large_groups_are_not_refused(hub, monkeypatch):
    monkeypatch.setattr(receiving, "MAX_BATCH", 2)
    alerts = [alert(summary="x" * 2_000_000, query="q" * 600) | {"fingerprint": name} for name in "abc"]
    assert len({reply["case_id"] for reply in send(hub, *alerts)}) == 3


@pytest.mark.parametrize(
    ("bad", "status"), [(alert(huge="x" * 1_100_000), 413), (alert(summary="\x00"), 400), (alert("pending"), 400)]
)
def test_a_refused_alert_is_named_in_the_reply_and_loses_no_other(hub, bad, status):
    response = hub.submitter.post(ADDRESS, group(alert(pod="a"), bad, alert(pod="b")))
    assert (response.status_code, response.data["detail"][:9]) == (status, "alerts[1]")
    assert Case.objects.count() == 2


def test_a_wrong_domain_or_version_is_refused(hub):
    assert refusal(hub.submitter.post(f"{ADDRESS}?domain=absent", group(alert()))) == (400, "unknown_domain")
    assert hub.submitter.post(ADDRESS, group(alert(), version="5")).data["field"] == "version"
