"""Breakers and probes, against real http reviewers on loopback."""

import pytest

from cases.models import Case
from cases.panel.lane import PanelLane
from cases.people.queue import claim_case
from reviewers.models import Reviewer
from reviewers.probes import ProbeLane
from reviewhub.core.models import Change
from tests.cases.panel.scripts import AUTO, row_of, run_until
from tests.support.endpoints import Reply
from tests.support.hub import SUPPORT, scripted


@pytest.fixture
def provider(hub, endpoint):
    """Sets how `shaky`, the only reviewer of the domain `work`, answers. `steady` serves the domain `other`."""

    def answer_with(*answers, **keys):
        shaky = scripted("shaky", url=endpoint.on("/shaky", *answers), domains=["work"], **keys)
        steady = scripted("steady", url=endpoint.on("/steady", SUPPORT), domains=["other"])
        hub.configure([shaky, steady], mode=AUTO)
        hub.apply({"domains": [{"id": "other", "mode": AUTO, "audit_rate": 0}]})

    hub.panel, hub.probes = PanelLane(), ProbeLane()
    return answer_with


def send(hub, count):
    replies = hub.submitter.ok("signals", [{"domain": "work", "statement": f"Claim {n}."} for n in range(count)])
    return [reply["case_id"] for reply in replies]


def health(hub):
    return hub.operator.get("reviewers").data["results"][0]["health"]


def probes(endpoint):
    return sum(request.json["case_id"] == "probe" for request in endpoint.received("/shaky"))


def trip(hub):
    send(hub, 10)
    hub.run()
    hub.wait(seconds=2)


@pytest.mark.parametrize(
    ("fault", "keys"),
    [
        (Reply(hang=True), {"timeout": 0.5}),
        (Reply(status=429, headers={"Retry-After": "1"}), {}),
        (Reply(body="<html>Service is fine</html>"), {}),
    ],
    ids=["hangs", "rate-limits", "returns rubbish"],
)
def test_a_failing_provider_is_cut_off_and_after_a_probe_its_unclaimed_cases_resume(
    hub, endpoint, provider, fault, keys
):
    provider(fault, **keys)
    trip(hub)
    late = hub.review()
    assert (health(hub), late["wait_reason"]) == ("open", "no_quorum")
    assert late["id"] not in {request.json["case_id"] for request in endpoint.requests}
    assert set(Case.objects.values_list("status", flat=True)) == {"WAITING_HUMAN"}
    assert claim_case(hub.reviewer.access, late["id"])

    hub.wait(seconds=15)
    assert (health(hub), probes(endpoint)) == ("open", 1)
    endpoint.on("/shaky", SUPPORT)
    hub.wait(seconds=31)
    assert (Case.objects.filter(outcome="APPROVED").count(), row_of(late).status) == (10, "WAITING_HUMAN")
    changes = Change.objects.filter(kind="breaker.changed").order_by("id")
    assert [change.detail["after"] for change in changes] == ["open", "recovered", "healthy"]


def test_a_provider_that_hangs_with_every_slot_taken_delays_no_other_reviewers_cases(hub, endpoint, provider):
    provider(Reply(hang=True), concurrency=3, timeout=120)
    send(hub, 8)
    run_until(hub, lambda: len(endpoint.received("/shaky")) == 3)
    other = hub.submitter.send(domain="other", statement="It is so.")
    run_until(hub, lambda: row_of(other).outcome == "APPROVED")
    assert (len(endpoint.received("/shaky")), Case.objects.filter(status="REVIEWING").count()) == (3, 8)


def test_a_retry_waits_as_long_as_retry_after_says_and_the_wait_is_free(hub, endpoint, provider):
    provider(Reply(status=429, headers={"Retry-After": "290"}), SUPPORT)
    case = hub.review()
    hub.wait(seconds=270)
    assert (row_of(case).status, len(endpoint.requests)) == ("REVIEWING", 1)
    hub.wait(seconds=21)
    case = hub.reviewer.case(case["id"])
    assert (case["outcome"], case["budget"]["spent"]["calls"]) == ("APPROVED", 2)
    assert case["budget"]["spent"]["seconds"] < 270


def test_a_probe_heeds_retry_after_too(hub, endpoint, provider):
    provider(Reply(status=429, headers={"Retry-After": "3600"}))
    trip(hub)
    hub.wait(seconds=15)
    hub.wait(minutes=59)
    assert probes(endpoint) == 1
    hub.wait(minutes=2)
    assert probes(endpoint) == 2


def test_a_reviewer_that_makes_up_citations_stays_degraded_until_a_probe_is_answered_without(hub, endpoint, provider):
    provider(SUPPORT | {"evidence_used": ["E7"]})
    trip(hub)
    hub.wait(seconds=15)
    assert (health(hub), probes(endpoint)) == ("degraded", 1)
    endpoint.on("/shaky", SUPPORT | {"evidence_used": ["E1"]})
    hub.wait(seconds=31)
    assert health(hub) == "recovered"


def test_a_disabled_reviewer_is_not_probed_until_it_is_enabled_again(hub, endpoint, provider):
    provider(Reply(status=500))
    trip(hub)
    provider(SUPPORT, enabled=False)
    hub.wait(minutes=20)
    assert (health(hub), probes(endpoint)) == ("open", 0)
    provider(SUPPORT)
    hub.run()
    assert Case.objects.filter(outcome="APPROVED").count() == 10


@pytest.mark.parametrize(("action", "after"), [("probe", "recovered"), ("reset", "healthy")])
def test_a_breaker_opened_by_hand_stays_open_until_an_admin_closes_it(hub, endpoint, provider, action, after):
    provider(SUPPORT)
    path = "reviewers/shaky/breaker"
    assert hub.operator.post(path, action="open", reason=" ").status_code == 400
    assert hub.reviewer.post(path, action="open", reason="Mine.").status_code == 403
    hub.operator.ok(path, action="open", reason="Its answers look wrong.")
    case = hub.review()
    hub.wait(minutes=30)
    assert (Reviewer.objects.get(id="shaky").health_reason, endpoint.requests) == ("Its answers look wrong.", [])

    assert hub.operator.post(path, action=action, reason="Mended.").status_code == 403
    hub.admin.ok(path, action=action, reason="Mended.")
    hub.run()
    assert (health(hub), row_of(case).outcome) == (after, "APPROVED")
