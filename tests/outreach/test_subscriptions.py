import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.models import TrailStep
from cases.models.trail import events_in
from cases.vocabulary import label_of
from reviewhub.outreach.models import Delivery, Outlet
from reviewhub.outreach.subscriptions import lane
from tests.support import trouble
from tests.support.endpoints import Reply
from tests.support.hub import OPPOSE, effect
from tests.support.outreach import verified
from tests.support.servers import eventually


@pytest.fixture
def subscribe(hub, endpoint):
    trouble.two_domains(hub)

    def subscribe(name="events", account="operator", **keys):
        entry = {"id": name, "url": endpoint.url(f"/{name}"), "secret_env": "REVIEWHUB_KEY_EVENTS"}
        return hub.apply({"subscriptions": [entry | {"account": account, **keys}]})

    endpoint.on("/events")
    assert hub.operator
    return subscribe


def got(endpoint, path="/events"):
    return sorted((one.json["data"]["case_id"], one.json["data"]["number"]) for one in endpoint.received(path))


def kinds(endpoint):
    return {one.json["type"] for one in endpoint.received("/events")}


def happened(**where):
    steps = TrailStep.objects.filter(**where)
    return sorted((label_of(event.case_id), event.number) for event in events_in(steps))


def status(hub):
    return hub.operator.get("subscriptions/events").data


def test_each_event_since_subscribing_arrives_once_and_verifies(hub, endpoint, subscribe):
    earlier = trouble.note(hub)
    subscribe()
    case_id = trouble.approved_refund(hub, "order:2")
    assert got(endpoint) == [event for event in happened() if event[0] != earlier]
    (decided,) = (one for one in verified(endpoint) if one["type"] == "review_case.decided")
    about = {name: decided["data"][name] for name in ("case_id", "domain", "actor", "facts")}
    facts = {"version": 1, "outcome": "APPROVED"}
    assert about == {"case_id": case_id, "domain": "work", "actor": "reviewer", "facts": facts}
    assert all(one.headers["webhook-id"] == one.json["data"]["key"] for one in endpoint.requests)
    assert not Delivery.objects.exists()


def test_it_gets_only_its_kinds_its_domains_and_what_its_account_may_read(hub, endpoint, subscribe):
    hub.account("local", "operator", domains=["other"])
    endpoint.on("/local")
    subscribe(domains=["work"], events=["effect.*", "review_case.opened"])
    subscribe("local", "local")
    ours, theirs = trouble.note(hub), trouble.note(hub, domain="other")
    assert hub.auditor.post(f"review-cases/{theirs}/recompute").status_code == 202
    hub.run()
    assert {case for case, _ in got(endpoint)} == {ours}
    assert {"review_case.opened", "effect.committed"} <= kinds(endpoint)
    assert all(kind == "review_case.opened" or kind.startswith("effect.") for kind in kinds(endpoint))
    assert got(endpoint, "/local") == happened(case__domain_id="other", case__replica_of=None)


def test_no_event_carries_what_anyone_wrote(hub, endpoint, subscribe):
    subscribe()
    word = "xyzzy"
    hub.answers["second"] = OPPOSE | {"unknowns": [word], "arguments": [{"position": "oppose", "claim": word}]}
    said = {"statement": word, "subject": word, "source": word, "evidence": [{"source": word, "text": word}]}
    case_id = hub.review(**said, effects=[effect("add_note", word, note=word)])["id"]
    hub.reviewer.ok(f"review-cases/{case_id}/comments", text=word)
    assert hub.reviewer.decide(case_id, reason=word).status_code == 201
    hub.run()
    assert {"disagreement.detected", "effect.committed"} <= kinds(endpoint)
    assert not [one.json for one in endpoint.requests if word.encode() in one.body or b"seals" in one.body]


def test_the_events_of_a_quarantined_case_wait_until_it_is_lifted(hub, endpoint, subscribe):
    subscribe()
    trouble.quarantined(hub, hub.submitter.send(statement="Forged."))
    hub.wait(hours=2)
    assert endpoint.requests == []
    hub.authority.ok(f"quarantines/{hub.authority.get('quarantines').data['results'][0]['id']}/lift", reason="Sound.")
    hub.run()
    assert got(endpoint) == happened()


def test_what_a_panel_said_waits_until_the_person_has_answered_blind(hub, endpoint, subscribe):
    trouble.two_domains(hub, audit_rate=1)
    hub.answers["second"] = OPPOSE
    subscribe(account=hub.auditor.name)
    case_id = trouble.note(hub)
    assert "human_gate.requested" in kinds(endpoint)
    assert not kinds(endpoint) & {"round.closed", "disagreement.detected"}
    assert b"disagree" not in b"".join(one.body for one in endpoint.requests)
    hub.reviewer.decide(case_id)
    hub.run()
    assert got(endpoint) == happened()


def test_the_answers_of_a_human_panel_wait_until_all_are_in(hub, endpoint, subscribe):
    hub.configure(reviews={"default": {"strategy": "human_panel", "people": 2}})
    subscribe()
    case_id = trouble.refund(hub)
    assert hub.reviewer.decide(case_id).status_code == 201
    hub.run()
    assert "human_decision.recorded" not in kinds(endpoint)
    assert hub.second_reviewer.decide(case_id).status_code == 201
    hub.run()
    assert got(endpoint) == happened()


def test_a_receiver_that_is_down_for_a_day_loses_nothing_and_holds_up_no_other(hub, endpoint, subscribe, monkeypatch):
    monkeypatch.setattr(lane, "WINDOW", 5)
    monkeypatch.setattr(lane, "READ_AT_ONCE", 5)
    endpoint.on("/events", Reply(status=503))
    endpoint.on("/well")
    subscribe()
    subscribe("well")
    for number in range(4):
        trouble.note(hub, subject=f"order:{number}")
        hub.wait(hours=6)
    assert got(endpoint, "/well") == happened()
    assert Delivery.objects.count() < 10 < len(happened())
    assert status(hub)["fault"] == "events answered 503."

    refused = {one.headers["webhook-id"]: one.body for one in endpoint.received("/events")}
    endpoint.requests.clear()
    endpoint.on("/events")
    hub.wait(hours=1)
    assert got(endpoint) == happened()
    assert refused.items() <= {one.headers["webhook-id"]: one.body for one in endpoint.requests}.items()
    assert (status(hub)["fault"], status(hub)["failing_since"]) == ("", None)


def test_a_receiver_is_left_alone_for_as_long_as_it_asks(hub, endpoint, subscribe):
    endpoint.on("/events", Reply(status=429, headers={"Retry-After": "600"}), Reply())
    subscribe(concurrency=1)
    trouble.note(hub)
    hub.wait(minutes=5)
    assert len(endpoint.requests) == 1
    hub.wait(minutes=6)
    assert sorted(set(got(endpoint))) == happened()


def test_an_event_that_is_always_refused_holds_up_no_other_and_only_an_admin_skips_it(hub, endpoint, subscribe):
    endpoint.on("/events", lambda request: Reply(status=400 if request.json["data"]["number"] == 1 else 200))
    subscribe()
    trouble.note(hub)
    hub.wait(hours=2)
    assert sorted(set(got(endpoint))) == happened()
    assert (Delivery.objects.count(), status(hub)["fault"]) == (1, "events answered 400.")
    assert hub.operator.post("subscriptions/events/skip-failed").status_code == 403
    assert hub.admin.ok("subscriptions/events/skip-failed") == {"skipped": 1}
    assert status(hub)["fault"] == ""


def test_an_event_that_commits_after_a_later_one_is_delivered_once(hub, endpoint, subscribe):
    subscribe()
    slow, quick = (hub.submitter.send(statement=text) for text in ("Slow.", "Quick."))
    uncommitted = list(TrailStep.objects.filter(case_id=slow.removeprefix("RC-")))
    TrailStep.objects.filter(id__in=[event.id for event in uncommitted]).delete()
    hub.run(hub.subscriptions)
    assert {case for case, _ in got(endpoint)} == {quick}
    TrailStep.objects.bulk_create(uncommitted)
    hub.run(hub.subscriptions)
    assert got(endpoint) == happened()


def test_events_wait_while_it_is_turned_off_or_its_account_cannot_read(hub, endpoint, subscribe):
    assert "no account named later" in subscribe(account="later").warnings[0].cause
    trouble.note(hub)
    assert (endpoint.requests, "no account named later" in status(hub)["fault"]) == ([], True)
    subscribe(account="later", enabled=False)
    hub.account("later", "auditor")
    trouble.refund(hub)
    assert endpoint.requests == []
    subscribe(account="later")
    hub.run()
    assert (got(endpoint), status(hub)["fault"]) == (happened(), "")


def test_another_worker_sends_what_a_dead_one_had_taken(hub, endpoint, subscribe):
    subscribe(events=["review_case.opened"])
    hub.submitter.send(statement="It is so.")
    hub.subscriptions.work()
    eventually(hub.subscriptions.airspace.landed)
    survivor = lane.SubscriptionLane()
    assert not survivor.work()
    hub.jump(seconds=31)
    hub.run(survivor)
    hub.run(hub.subscriptions)
    first, second = endpoint.requests
    assert (first.headers["webhook-id"], Outlet.objects.get().sent) == (second.headers["webhook-id"], 1)


def test_a_case_costs_the_same_with_a_subscription_and_with_none_the_lanes_only_look(hub, subscribe):
    def queries(action):
        with CaptureQueriesContext(connection) as captured:
            action()
        return len(captured)

    hub.submitter.send(statement="First.")
    without = queries(lambda: hub.submitter.send(statement="Second."))
    assert [queries(one.is_due) for one in (hub.subscriptions, hub.notifications)] == [1, 1]
    subscribe()
    assert queries(lambda: hub.submitter.send(statement="Third.")) == without


@pytest.mark.tampers
def test_a_fault_in_one_subscription_is_shown_and_stops_no_other(hub, endpoint, subscribe):
    endpoint.on("/well")
    subscribe()
    subscribe("well")
    Outlet.objects.filter(id="events").update(document={"id": "events"})
    trouble.note(hub)
    assert got(endpoint, "/well") == happened()
    assert "A fault in ReviewHub" in status(hub)["fault"]
