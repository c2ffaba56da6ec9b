"""Every URL, with every role. A new route fails here until it states who may use it."""

import re

import pytest
from django.test import Client

from cases.models import Decision, Quarantine, SubjectLock, TrailStep
from effects.models import Effect
from effects.webhooks import Result, Sent
from policies.models import PolicyDecision
from policies.roles import Ability, Role
from reviewhub.core.models import Change
from tests.support.browser import signed_in
from tests.support.hub import ACTIONS, LEDGER, effect
from tests.support.routes import routes

OPEN_TO_ALL = re.compile(r"healthz|api/v1/openapi\.json|api/v1/|accounts/.*")
HELD, FOREIGN = "held-secret", "foreign-secret"
SEES_HELD = (Role.AUTHORITY, Role.AUDITOR)
WHY = {"reason": "Because."}
SIGNAL = {"domain": "work", "statement": "It is so."}
TEXT = {"text": "Seen."}
NOTHING = {}
PACK = {"policy": "id: work"}
# A valid body for each write, so that a refusal is about the caller and not about the body.
BODIES = {
    **dict.fromkeys(("signals", "review-cases"), SIGNAL),
    **dict.fromkeys(("escalate", "quarantine", "cancel", "appeal", "reopen", "erase", "retry", "lift"), WHY),
    **dict.fromkeys(("stop", "restore-autonomy"), WHY),
    **dict.fromkeys(("assign", "resume", "recompute", "drift"), NOTHING),
    **dict.fromkeys(("backtest", "drafts"), PACK),
    **dict.fromkeys(("evidence", "comments"), TEXT),
    "human-decisions": {"decision": "APPROVE", "revision": 1, **WHY},
    **{f"goals/{act}": {"revision": 1} for act in ("approve", "retry", "done", "abandon", "take-over")},
    **{f"goals/{act}": {"domain": None} for act in ("claim", "<str:id>", "submissions", "progress")},
    "records/records": SIGNAL,
    **{f"records/{act}": {"version": 1, "statement": "It is so."} for act in ("resubmit", "supersede")},
    **{f"records/{act}": {"version": 1, "evidence": [TEXT], **WHY} for act in ("dispute", "retract")},
    "records/qualify": {"version": 1, "qualification": "Mostly."},
    "records/merge": {"version": 1, "into": "REC-9", "into_version": 1},
    "records/split": {"version": 1, "parts": [{"statement": "One."}, {"statement": "Two."}]},
    "goals/goals": {"domain": "work", "description": "Do it."},
    "goals/plan": {"plan": "So."},
    "goals/tools": {"tool": "deploy"},
    "labels": {"truth": "support"},
    "dependencies": {"depends_on": [], **WHY},
    "review-cases/incident": {"action": "release", **WHY},
    "domains/incident": WHY,
    "undo": {"key": "fx", **WHY},
    "redeem": {**effect("send_email"), "attempt": "one"},
    "result": {"status": "committed"},
    "reconcile": {"result": "committed", **WHY},
    "breaker": {"action": "open", **WHY},
    "reviews": {"verdict": "support", "confidence": 0.9},
    "simulate": {"signal": {"type": "note"}},
    "roll-back": {"number": 1},
    "close": {"activate": False},
    "configuration": {"configuration": "domains: [{id: work}]", "take_over": True},
    "quarantines": {"domain": "work", "scope": "source", "value": "feed", **WHY},
    "enrolment": NOTHING,
    "sanctions": {"misconduct": "flooding", "case": "RC-1", **WHY},
    "share": {"to": "sender"},
    "autonomy": {"max_error": 0.05},
    "switch": {"on": True},
    "notifications": {"id": "team", "url_env": "REVIEWHUB_KEY_CHAT"},
    "subscriptions": LEDGER | {"account": "boss"},
    **dict.fromkeys(("test", "remove", "skip-failed"), NOTHING),
    "me/notifications": {"about": []},
    "alertmanager": {
        "alerts": [{"status": "firing", "labels": {"alertname": "Down"}, "startsAt": "2030-01-02T11:00:00Z"}]
    },
    "cloudevents": {"specversion": "1.0", "id": "1", "source": "shop", "type": "order.placed"},
}


def stated_by(view):
    """For each method, the abilities of which a caller needs one."""
    if who := getattr(getattr(view, "cls", None), "who", None):
        return who
    return dict.fromkeys(("GET", "POST"), view.who) if hasattr(view, "who") else None


def test_every_route_states_who_may_use_it():
    assert [route for route, view in routes() if not stated_by(view) and not OPEN_TO_ALL.fullmatch(route)] == []


class Workspace:
    """One case of each kind: open to the domain's people, quarantined, and in a domain where they have no role."""

    def __init__(self, hub):
        hub.configure(["first"])
        hub.apply({"domains": [{"id": "other", "audit_rate": 0, "actions": ACTIONS}]})
        hub.destination = lambda payload: Sent(Result.REFUSED)
        sender, boss = hub.account("sender", "submitter"), hub.account("boss", "authority")
        self.cases, self.goals, self.records = [], [], []
        for domain, word in (("work", "ordinary"), ("work", HELD), ("other", FOREIGN)):
            words = {"subject": word, "statement": word, "source": word, "evidence": [{"source": word, "text": word}]}
            hub.answers["first"] = {"verdict": "support", "confidence": 0.9, "unknowns": [word]}
            case_id, _ = (
                sender.send(domain=domain, **words, effects=[effect("add_note", word, note=word)]) for _ in "12"
            )
            hub.run()
            assert boss.decide(case_id, reason=word).status_code == 201
            hub.run()
            self.cases.append(case_id)
            found = {"source": "archive", "text": f"A record: {word}"}
            self.goals.append(sender.ok("goals", domain=domain, description=f"A goal: {word}"))
            self.records.append(sender.ok("records", domain=domain, statement=f"A record: {word}", evidence=[found]))
            hub.run()
            assert boss.decide(self.records[-1]["case_id"], reason=word).status_code == 201
            hub.run()
        boss.decide(sender.send(subject="locked", statement="To be locked."), "LOCK")
        boss.ok(f"review-cases/{self.cases[1]}/quarantine", scope="subject", reason=HELD)
        for held in (self.goals[1], self.records[1]):
            boss.ok(f"review-cases/{held['case_id']}/quarantine", scope="case", reason=HELD)
        hub.reviewer.ok("domains/work/drafts", PACK)
        hub.run()

    def addresses(self, route):
        """The route, filled in once for each of the three cases."""
        filled = set()
        domains = ("work", "work", "other")
        for label, goal, record, domain in zip(self.cases, self.goals, self.records, domains, strict=True):
            case_id = int(label[3:])
            key, logged = Effect.objects.get(case=case_id).key, PolicyDecision.objects.get(case_id=case_id).id
            by_collection = {
                **dict.fromkeys(("review-cases", "cases", "storms"), label),
                **dict.fromkeys(("domains", "policies", "stop", "declared", "autonomy"), domain),
                **dict.fromkeys(("signals", "policy-decisions", "policydecision"), logged),
                **dict.fromkeys(("effects", "effect"), key),
                "goals": goal["id"],
                "records": record["id"],
                "reviewers": "first",
                "breakers": "first",
                "destinations": "ledger",
                "record": "signals",
                "exports": "cases",
                "do": "escalate",
                "new": "http",
                "case": case_id,
                "quarantines": Quarantine.objects.earliest("id").id,
                "locks": SubjectLock.objects.get().id,
                "decision": Decision.objects.filter(case=case_id).first().id,
                "trailstep": TrailStep.objects.filter(case=case_id).first().id,
            }
            by_collection["cases"] = "open" if route.startswith("operations") else label
            named = route.replace("<str:domain>/<str:account>", f"{domain}/sender")
            place = r"([\w-]+)/<[\w:]+>"
            filled.add("/" + re.sub(place, lambda found: f"{found[1]}/{by_collection.get(found[1], 1)}", named))  # noqa: B023
        return sorted(path for path in filled if "<" not in path)


def body_for(route):
    parts = route.removeprefix("api/v1/").split("/")
    return BODIES.get(f"{parts[0]}/{parts[-1]}") or BODIES[parts[-1]]


@pytest.mark.parametrize("role", [*Role, None])
def test_a_role_gets_only_what_each_route_states_and_never_a_held_or_foreign_case(hub, role):
    workspace = Workspace(hub)
    caller = hub.account("walker", *filter(None, [role]), domains=["work"])
    browser, secrets = signed_in(caller), [FOREIGN] if role in SEES_HELD else [FOREIGN, HELD]
    written, seen = (TrailStep.objects.count(), Change.objects.count()), ""
    for route, view in routes():
        is_api = route.startswith("api/")
        for method, who in (stated_by(view) or {}).items():
            allowed = any(role in ability.roles for ability in who)
            for path in workspace.addresses(route):
                if method == "GET":
                    queries = ["", "?q=secret"] if "<" not in route and not is_api else [""]
                    for query in ["?at=2031-01-01"] if path.endswith("replay") else queries:
                        response = caller.get(path + query) if is_api else browser.get(path + query)
                        assert response.status_code < 500, path
                        text = response.getvalue().decode()
                        assert not any(secret in text for secret in secrets), path + query
                        assert allowed or "ordinary" not in text, path
                        seen += text
                elif not allowed and len(who) < len(Ability):
                    response = caller.request(method, path, body_for(route)) if is_api else browser.post(path, WHY)
                    assert response.status_code in (403, 404, 405), (method, path, response.text[:300])
    assert (TrailStep.objects.count(), Change.objects.count()) == written
    assert ("A record: ordinary" in seen) == (role is not None)
    assert ("A goal: ordinary" in seen) == (role not in (Role.SUBMITTER, None))
    assert ("ordinary" in re.sub("A (record|goal): ordinary", "", seen)) == (
        role not in (Role.SUBMITTER, Role.AGENT, None)
    )
    assert (HELD in seen) == (role in SEES_HELD)


def test_nothing_but_signing_in_is_open_without_an_account(hub):
    workspace, stranger = Workspace(hub), Client(SERVER_NAME="localhost")
    for route, view in routes():
        for method in stated_by(view) or ():
            for path in workspace.addresses(route):
                response = stranger.generic(method, path)
                sent_to_sign_in = response.status_code == 302 and response.url.startswith("/accounts/login/")
                assert response.status_code == 401 or sent_to_sign_in, (method, path, response.status_code)
