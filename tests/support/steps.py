"""Short ways to say what many tests of the `hub` do."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from cases.models.trail import TrailStep, events_in
from tests.support.hub import effect

NOTE, EMAIL = effect("add_note", text="Called back."), effect("send_email", to="buyer@example.com")
REFUND, PURGE = effect("refund", amount=48), effect("purge")
INSTANT = {"yes": {"strategy": "rule", "decision": "approve"}, "no": {"strategy": "rule", "decision": "reject"}}


def rule(action, when="true", **keys):
    return {"id": keys.pop("id", action.lower()), "when": when, "action": action, **keys}


def approving_by_rule(hub, *more_rules, **pack):
    return hub.configure(reviews=INSTANT, rules=[rule("OPEN_CASE", review="yes"), *more_rules], **pack)


def refusal(response):
    return response.status_code, response.data.get("code")


def fields(document, *names):
    return tuple(document[name] for name in names)


def act(caller, case_id, action, /, **body):
    return caller.post(f"review-cases/{case_id}/{action}", body)


def waiting(hub, *effects, **signal):
    """The id of a new case that the machines have finished with."""
    case_id = hub.submitter.send(**{"statement": "The parcel was lost.", "effects": list(effects), **signal})
    hub.run()
    return case_id


def decided(hub, *effects, decision="APPROVE", **signal):
    """The id of a case that the reviewer has just decided. The gate has not looked at it yet."""
    case_id = waiting(hub, *effects, **signal)
    response = hub.reviewer.decide(case_id, decision)
    assert response.status_code == 201, response.data
    return case_id


def state(hub, case_id, *names):
    """Fields of a case, as an auditor sees it; by default its status."""
    found = fields(hub.auditor.case(case_id), *(names or ["status"]))
    return found if len(found) > 1 else found[0]


def effects_of(hub, case_id):
    """The effects of all of a case's decisions, oldest first."""
    listed = [item for item in hub.auditor.get("effects?limit=1000").data["results"] if item["case_id"] == case_id]
    return sorted(listed, key=lambda item: (item["decision_version"], item["position"]))


def events_of(hub, case_id, kind=None):
    events = hub.auditor.get(f"review-cases/{case_id}/events?limit=1000").data["results"][::-1]
    return [event for event in events if kind in (None, event["kind"])]


def at_once(*calls):
    """Run each call on a thread and a connection of its own, all starting together."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        try:
            return call()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def events(**wanted):
    """Every stored event that has these values, in the order that they were written."""
    found = events_in(TrailStep.objects.order_by("id"))
    return [event for event in found if all(getattr(event, name) == value for name, value in wanted.items())]
