"""Inputs that can grow. Each function sets one up at a size, and returns the work to be timed."""

import json
from functools import partial

from django.contrib.auth.models import Group
from django.utils import timezone

from cases import dependencies
from cases.models import Case
from cases.recompute import recompute_recent
from effects import history
from effects.retention import apply_retention
from policies.access import set_role
from policies.roles import Role
from reviewhub.core.models import User
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.notifications.lane import NotificationLane
from reviewhub.outreach.subscriptions.lane import SubscriptionLane
from tests.bench.scale.scene import CHANNEL, SUBSCRIPTION, WHY, pack
from tests.bench.workload import CONDITIONS, DOMAIN
from tests.support.hub import effect, scripted
from tests.support.records import Store

INPUTS = {}


def up_to(most, name):
    def register(prepare):
        INPUTS[name] = most, prepare
        return prepare

    return register


def evidence(count, mark=""):
    return [
        {"source": f"desk {n}", "url": f"https://example.com/{mark}/{n}", "text": f"Seen {mark}."} for n in range(count)
    ]


def rules(count):
    conditions = (CONDITIONS[n % len(CONDITIONS)].format(n=n + 1) for n in range(count))
    return [{"id": f"gate-{n}", "when": when, "action": "HUMAN_GATE"} for n, when in enumerate(conditions)]


def people(count, role):
    accounts = User.objects.bulk_create(User(username=f"{role}{n}", email=f"p{n}@example.com") for n in range(count))
    group = Group.objects.create(name="everyone")
    group.user_set.set(accounts)
    set_role("test", group, Role(role), [DOMAIN])


def until_done(chore):
    while chore():
        pass


def through(hub, **fields):
    return lambda: hub.decided_case(**fields)


def batch(hub, signals):
    return partial(hub.send_all, list(signals))


@up_to(1000, "signals in a batch")
def signals(hub, count):
    return batch(hub, (hub.signal() for _ in range(count)))


@up_to(1000, "signals that join one case, with evidence")
def joining(hub, count):
    signal = hub.signal()
    return batch(hub, (signal | {"evidence": evidence(1, n)} for n in range(count)))


@up_to(1000, "signals that each depend on a case")
def depending(hub, count):
    needed = [{"case_id": hub.waiting_case()}]
    return batch(hub, (hub.signal(depends_on=needed) for _ in range(count)))


@up_to(300, "signals that each quarantine a subject")
def quarantining(hub, count):
    hub.repack(rules=[{"id": "hold", "when": "true", "action": "QUARANTINE", "quarantine": "subject"}])
    return batch(hub, (hub.signal() for _ in range(count)))


@up_to(1000, "alerts in a notification")
def alerts(hub, count):
    firing = {"status": "firing", "startsAt": "2030-01-02T11:00:00Z"}
    sent = [firing | {"labels": {"alertname": "Down", "host": str(n)}} for n in range(count)]
    return partial(hub.sender.ok, "signals/alertmanager", alerts=sent)


@up_to(200, "evidence items, signal to decision")
def evidence_items(hub, count):
    return through(hub, evidence=evidence(count))


@up_to(50, "effects, signal to delivery")
def effects(hub, count):
    return through(hub, effects=[effect("refund", f"thing:{n}", amount=5) for n in range(count)])


@up_to(2000, "signals in a case, to decide and erase it")
def crowded(hub, count):
    label = hub.send_all([hub.signal()] * count)[0]
    hub.run()
    return lambda: (hub.boss.decide(label), hub.boss.ok(f"review-cases/{label}/erase", WHY))


@up_to(500, "rules, to apply")
def rules_applied(hub, count):
    return partial(hub.apply, json.dumps({"domains": [pack(rules=rules(count))]}))


@up_to(500, "rules, for 100 signals")
def rules_run(hub, count):
    hub.repack(rules=rules(count))
    return batch(hub, (hub.signal() for _ in range(100)))


@up_to(200, "reviewers, to apply")
def reviewers_applied(hub, count):
    return partial(hub.apply, json.dumps({"reviewers": [scripted(f"r{n}") for n in range(count)]}))


@up_to(200, "reviewers, signal to decision")
def reviewers_seated(hub, count):
    reviewers_applied(hub, count)()
    return through(hub)


@up_to(100, "domains, to apply")
def domains_applied(hub, count):
    return partial(hub.apply, json.dumps({"domains": [pack(id=f"d{n}", mode="auto_low_risk") for n in range(count)]}))


@up_to(100, "domains, to change one reviewer")
def domains_beside(hub, count):
    domains_applied(hub, count)()
    return partial(hub.apply, {"reviewers": [scripted("another")]})


@up_to(100, "domains, for every idle timer")
def domains_idle(hub, count):
    domains_applied(hub, count)()
    return lambda: [chore.run() for chore in hub.every_chore]


@up_to(1000, "people in a group, to assign to it")
def assigning(hub, count):
    people(count, "auditor")
    Group.objects.get(name="everyone").user_set.add(hub.account("last", "reviewer").account)
    return partial(hub.boss.ok, f"review-cases/{hub.waiting_case()}/assign", to="everyone")


@up_to(1000, "people, to grant and withdraw a role")
def granting(hub, count):
    people(count, "reviewer")
    path, role = f"/people/groups/{Group.objects.get(name='everyone').pk}", {"role": "operator", "place": DOMAIN}
    return lambda: [hub.press(path, role | {"do": act}) for act in ("grant", "withdraw")]


def serve(lane, name):
    """The flights are not launched, so nothing is sent."""
    outlet = Outlet.objects.get(id=name)
    before = None
    while before != (before := outlet.events_read["after"]):
        lane.serve(outlet, timezone.now())


def notified(hub, persons, cases):
    people(persons, "reviewer")
    hub.apply({"notifications": [CHANNEL | {"id": "mail", "to": "people", "enabled": True, "priority": "P4"}]})
    hub.send_all(hub.signal() for _ in range(cases))
    hub.run()
    return partial(serve, NotificationLane(), "mail")


up_to(300, "people, to tell of 100 cases")(lambda hub, count: notified(hub, count, 100))
up_to(1000, "cases, to tell 30 people of")(lambda hub, count: notified(hub, 30, count))


@up_to(50, "subscriptions, to 20 cases")
def subscribed(hub, count):
    hub.apply({"subscriptions": [SUBSCRIPTION | {"id": f"s{n}", "enabled": True} for n in range(count)]})
    hub.send_all(hub.signal() for _ in range(20))
    return lambda: [serve(SubscriptionLane(), f"s{n}") for n in range(count)]


@up_to(2000, "an incident's cases, to release")
def storm(hub, count):
    hub.repack(storm={"cases": 2})
    child = hub.send_all(hub.signal() for _ in range(count))[-1]
    path = f"review-cases/{Case.objects.get(id=child[3:]).incident.label}/incident"
    return lambda: (hub.boss.ok(path, action="release", **WHY), hub.run(hub.timers))


@up_to(1000, "dependants, to follow a decision")
def dependants(hub, count):
    needed = hub.waiting_case()
    hub.send_all(hub.signal(depends_on=[{"case_id": needed}]) for _ in range(count))
    return lambda: (hub.boss.decide(needed), until_done(dependencies.follow_dependencies))


@up_to(2000, "a quarantine's cases, to hold and lift")
def quarantine(hub, count):
    hub.send_all(hub.signal(source="feed") for _ in range(count))
    impose = partial(hub.boss.ok, "quarantines", domain=DOMAIN, scope="source", value="feed", **WHY)
    return lambda: hub.boss.ok(f"quarantines/{impose()['id']}/lift", WHY)


@up_to(50, "cases decided in bulk")
def bulk(hub, count):
    labels = hub.send_all(hub.signal(effects=[effect("add_note")]) for _ in range(count))
    hub.run()
    seen = {f"revision-{label}": 1 for label in labels}
    return partial(hub.press, "/queue/bulk/", {"decision": "APPROVE", "case": labels, **seen})


@up_to(500, "cases to recompute")
def drift(hub, count):
    return partial(recompute_recent, hub.boss.access, DOMAIN, count)


@up_to(1000, "trails to verify")
def verifying(hub, count):
    def verify():
        assert not list(history.verify(range(1, count + 1)))

    return verify


@up_to(2000, "cases past their retention")
def retention(hub, count):
    rejecting = {"reviews": {"default": {"strategy": "rule", "decision": "reject"}}}
    hub.apply({"domains": [{"id": "brief", **rejecting, "retention": {"R0": 0.001, "R1": 0.001}}]})
    hub.send_all(hub.signal(domain="brief") for _ in range(count))

    def erase():
        until_done(apply_retention)
        assert not Case.objects.filter(domain="brief", erased_at=None).exists()

    return erase


@up_to(2000, "tool calls in a goal's submission")
def tool_calls(hub, count):
    calls = [
        {"name": "read", "input": {"page": n}, "output": f"Invoice {n} is for {n * 7} euros."} for n in range(count)
    ]
    path = f"goals/{hub.goal()}/submissions"
    return lambda: (hub.worker.ok(path, result="Invoice 3 is for 21 euros.", tool_calls=calls), hub.run())


@up_to(20, "parts of a record, to split it")
def splitting(hub, count):
    store = Store(hub, DOMAIN)
    record, parts = store.asserted(), [{"statement": f"Part {n}."} for n in range(count)]
    return lambda: store.decide(store.propose(record, "split", parts=parts), by=[hub.boss])
