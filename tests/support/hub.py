"""An installation inside the test process: the real API, database and lanes, with scripted reviewers and destination.

Nothing runs in the background. `hub.run()` does all the machine work that is due, so a test says when time passes.
"""

import inspect
import time
from collections import defaultdict
from datetime import timedelta

import orjson
import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from cases.models import Case
from cases.panel.lane import PanelLane
from effects import history
from effects.lane import EffectLane
from effects.webhooks import Result, Sent
from policies.access import Access, set_role
from policies.domains import ensure_default_domain, policy_at
from policies.roles import PROGRAM_ROLES, Role
from reviewers import registry
from reviewers.exchange import Answer, Review
from reviewers.probes import ProbeLane
from reviewers.spec import Kind
from reviewhub.configuration.applying import apply_files
from reviewhub.configuration.reading import Source, as_yaml
from reviewhub.core.accounts import create_account, issue_token
from reviewhub.tasks.lanes import TimerLane

SUPPORT = {"verdict": "support", "confidence": 0.9}
OPPOSE = {"verdict": "oppose", "confidence": 0.9}
LEDGER = {"id": "ledger", "url": "http://127.0.0.1:9/effects", "secret_env": "REVIEWHUB_KEY_LEDGER"}
ACTIONS = {
    "add_note": {"risk": "R1", "via": "ledger", "undo": "remove_note"},
    "remove_note": {"risk": "R1", "via": "ledger"},
    "send_email": {"risk": "R2", "via": "grant"},
    "refund": {
        "risk": "R3",
        "via": "ledger",
        "hazards": ["financial"],
        "once_per": "effect.target",
        "params": {
            "type": "object",
            "required": ["amount"],
            "properties": {"amount": {"type": "number", "minimum": 1}},
        },
    },
    "purge": {"risk": "R4", "via": "ledger", "hazards": ["irreversible"]},
}


def scripted(name, *roles, **keys):
    """A reviewer's configuration. The hub answers for it, so its address is never called."""
    return {
        "id": name,
        "kind": "http",
        "url": "http://127.0.0.1:9/",
        "family": name,
        "roles": list(roles or ["primary"]),
        **keys,
    }


def effect(action, target="order:1", **params):
    return {"action": action, "target": target, "params": params}


class Caller:
    """An account's view of the API. Each call returns the response, with `.data` as its JSON."""

    def __init__(self, account):
        self.account, self.name = account, account.username
        self.token = issue_token("test", account)
        self._client = Client(headers={"Authorization": f"Bearer {self.token}"}, SERVER_NAME="localhost")

    @property
    def access(self):
        return Access.of(self.account)

    def request(self, method, path, body=None):
        content = body if isinstance(body, bytes | str) else b"" if body is None else orjson.dumps(body)
        address = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        response = self._client.generic(method, address, content, content_type="application/json")
        response.data = orjson.loads(response.content) if response.get("Content-Type", "").endswith("json") else None
        return response

    def get(self, path):
        return self.request("GET", path)

    def post(self, path, body=None, **fields):
        return self.request("POST", path, fields if body is None else body)

    def ok(self, path, body=None, **fields):
        response = self.post(path, body, **fields)
        assert response.status_code in (200, 201), response.data
        return response.data

    def send(self, **signal):
        """Returns the id of the case that the signal opened or joined."""
        return self.ok("signals", {"domain": "work", **signal})["case_id"]

    def case(self, case_id):
        response = self.get(f"review-cases/{case_id}")
        assert response.status_code == 200, response.data
        return response.data

    def decide(self, case_id, decision="APPROVE", **fields):
        if "revision" not in fields:
            fields["revision"] = self.case(case_id)["revision"]
        return self.post(
            f"review-cases/{case_id}/human-decisions", {"decision": decision, "reason": "Checked.", **fields}
        )


class Hub:
    """Has the domain `work` once `configure` is called, and one account for each role: `hub.reviewer`, and so on."""

    def __init__(self, clock):
        self._clock = clock
        self._callers = {}
        # A review as a dict, an exception to raise, or a function of the brief that returns either.
        self.answers = defaultdict(lambda: SUPPORT)
        self.briefs = []  # (reviewer, brief)
        self.destination = lambda payload: Sent(Result.DELIVERED, http_status=200)
        self.deliveries = []  # The `data` of every attempt.
        self.restart_worker()

    def restart_worker(self):
        self.panel, self.effects = PanelLane(self._ask), EffectLane(self._send)
        self.timers, self.probes = TimerLane(), ProbeLane(self._ask)

    async def _ask(self, version, spec, brief):
        name = spec.id
        self.briefs.append((name, brief))
        if spec.kind != Kind.HTTP:
            return await registry.ask_reviewer(version, spec, brief)
        answer = self.answers[name]
        answer = answer(brief) if callable(answer) else answer
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, Answer) else Answer(Review.model_validate(answer))

    async def _send(self, destination, key, body):
        self.deliveries.append(orjson.loads(body)["data"])
        return self.destination(self.deliveries[-1])

    def apply(self, document, **options):
        text = document if isinstance(document, str | bytes) else as_yaml(orjson.loads(orjson.dumps(document)))
        return apply_files([Source.read("test.yaml", text)], **options)

    def configure(self, reviewers=(), **pack):
        """`reviewers` are names of scripted primaries, or whole entries."""
        entries = [scripted(entry) if isinstance(entry, str) else entry for entry in reviewers]
        domain = {"id": "work", "audit_rate": 0, "actions": ACTIONS, **pack}
        return self.apply({"reviewers": entries, "destinations": [LEDGER], "domains": [domain]})

    def account(self, name, *roles, domains=()):
        account = create_account("test", name, program=bool(roles) and PROGRAM_ROLES.issuperset(roles))
        for role in roles:
            set_role("test", account, Role(role), domains)
        return Caller(account)

    def grant(self, caller, role, domains=(), *, held=True):
        set_role("test", caller.account, Role(role), domains, held=held)

    def __getattr__(self, name):
        role = name.removeprefix("second_")
        if role not in list(Role):
            raise AttributeError(name)
        if name not in self._callers:
            self._callers[name] = self.account(name.replace("_", "-"), role)
        return self._callers[name]

    def run(self, *lanes):
        """Unlike a worker, this lets a lane's exception fail the test."""
        lanes = lanes or (self.panel, self.effects, self.timers, self.probes)
        for chore in self.timers.chores:
            chore.next_at = 0
        deadline, quiet = time.monotonic() + 60, 0
        while quiet < 2:
            assert time.monotonic() < deadline, "the lanes never came to rest"
            busy = [lane.tend() | lane.work() | lane.in_flight for lane in lanes]
            quiet = 0 if any(busy) else quiet + 1
            if any(lane.in_flight for lane in lanes):
                time.sleep(0.001)

    def jump(self, **span):
        """Move the clock on, and do nothing else."""
        self._clock.move_to(timezone.now() + timedelta(**span))

    def wait(self, **span):
        self.jump(**span)
        self.run()

    def review(self, **signal):
        """Send a signal, let the machines work, and return its case as a reviewer sees it."""
        case_id = self.submitter.send(**{"statement": "The parcel was lost.", **signal})
        self.run()
        return self.reviewer.case(case_id)

    def altered(self):
        return list(history.verify(list(Case.objects.values_list("id", flat=True))))


def forget_cached_versions():
    """Ids such as work@1 come again in every test."""
    for cached in (policy_at, registry.spec_at):
        cached.cache_clear()


@pytest.fixture
def hub(transactional_db, request, caplog):
    """After each test, every trail must verify and no step may have failed, unless it is marked `tampers`."""
    forget_cached_versions()
    # Midday on a Wednesday, so that no test crosses midnight or a weekend by chance.
    with time_machine.travel("2030-01-02T12:00:00+00:00") as clock:
        ensure_default_domain()
        installation = Hub(clock)
        yield installation
        if not request.node.get_closest_marker("tampers"):
            assert installation.altered() == []
            assert [record.getMessage() for record in caplog.get_records("call") if record.levelname == "ERROR"] == []


def pytest_configure(config):
    config.addinivalue_line("markers", "tampers: alters stored rows or breaks a step on purpose")
