"""Things that go wrong, made through the API, for the operator's and the auditor's pages to show."""

from cases.models import Case
from effects.models import Effect
from effects.webhooks import Result, Sent
from tests.support.hub import ACTIONS, LEDGER, effect, scripted


def two_domains(hub, **pack):
    """`work` and `other`, where a panel of two decides notes alone and people decide refunds."""
    packs = [
        {"id": name, "mode": "auto_low_risk", "audit_rate": 0, "actions": ACTIONS, **pack} for name in ("work", "other")
    ]
    reviewers = [scripted(name, price={"per_call": 0.01}) for name in ("first", "second")]
    hub.apply({"reviewers": reviewers, "destinations": [LEDGER | {"max_attempts": 1}], "domains": packs})


def settle(hub):
    """The figures are counted once in a run, so they need another to catch up with the first."""
    hub.run()
    hub.run(hub.timers)


def _reviewed(hub, **signal):
    case_id = hub.submitter.send(**{"statement": "The parcel was lost.", **signal})
    settle(hub)
    return case_id


def note(hub, **signal):
    return _reviewed(hub, effects=[effect("add_note")], **signal)


def refund(hub, target="order:1", **signal):
    return _reviewed(hub, effects=[effect("refund", target, amount=5)], **signal)


def approved_refund(hub, target="order:1", **signal):
    case_id = refund(hub, target, **signal)
    assert hub.reviewer.decide(case_id).status_code == 201
    settle(hub)
    return case_id


def undelivered(hub, result=Result.NO_ANSWER, target="order:lost", **signal):
    usual, hub.destination = hub.destination, lambda payload: Sent(result, "The ledger said nothing useful.")
    approved_refund(hub, target, **signal)
    hub.destination = usual
    return Effect.objects.get(target=target)


def storm(hub, cases=6, domain="work"):
    """Needs a pack whose storms begin below this many cases."""
    for number in range(cases):
        hub.submitter.send(domain=domain, statement=f"Link {number} is broken.", source="crawler")
    hub.run()
    return Case.objects.filter(case_type="INCIDENT", domain_id=domain).latest("id").label


def quarantined(hub, case_id):
    hub.operator.ok(f"review-cases/{case_id}/quarantine", reason="It looks forged.")
    hub.run()
    return case_id


def locked(hub, target="order:locked"):
    assert hub.reviewer.decide(refund(hub, target), "LOCK").status_code == 201
