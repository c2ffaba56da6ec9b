"""The reviewers and the destination of a drill. The destination fails, hangs and drops its replies."""

import random
import time

from standardwebhooks import Webhook

from tests.support.drill.record import CALLS_A_CASE, SEATS, Delivery
from tests.support.endpoints import Reply
from tests.support.main_job import SIGNING_SECRET, SUPPORT

# Whether the destination acts, and what it then answers.
MISHAPS = {
    "failed": (False, Reply(status=500)),
    "failed after acting": (True, Reply(status=500)),
    "hung": (True, Reply(hang=True)),
    "dropped its reply": (True, Reply(drop=True)),
}
MISHAP_SHARE, MOST_MISHAPS = 0.2, 2


def whole_only(answer):
    """A process may be killed half-way through its request."""
    return lambda request: (
        answer(request) if len(request.body) == int(request.headers["Content-Length"]) else Reply(drop=True)
    )


def reviewer(record, seed, seat):
    @whole_only
    def answer(request):
        brief = request.json
        order = record.orders[int(brief["statement"].split()[1])]
        record.calls.append(order.number)
        record.note_day()
        review = SUPPORT
        if order.kind == "contested":
            finding = {"source": f"archive-{seat}", "text": f"Entry {brief['round']} of archive {seat}."}
            verdict = ("support", "oppose", "abstain")[seat]
            review = {"verdict": verdict, "confidence": 0.5 + brief["round"] % 2 * 0.4, "new_evidence": [finding]}
        return Reply(review, delay=random.Random(f"{seed}/{order.number}/{seat}").uniform(0, 0.3))

    return answer


def destination(record, seed):
    @whole_only
    def answer(request):
        data = Webhook(SIGNING_SECRET).verify(request.body, dict(request.headers))["data"]
        number = int(data["target"].removeprefix("order:"))
        earlier = record.deliveries[number]
        earlier.append(Delivery(time.monotonic(), request.headers["webhook-id"], data))
        dice = random.Random(f"{seed}/{number}/{len(earlier)}")
        acts, reply = True, Reply(delay=dice.uniform(0, 0.2))
        if len(earlier) <= MOST_MISHAPS and dice.random() < MISHAP_SHARE:
            mishap = dice.choice(list(MISHAPS))
            record.counts[f"destination {mishap}"] += 1
            acts, reply = MISHAPS[mishap]
        if acts:
            record.ran.add(number)
        return reply

    return answer


def configure(hub, endpoint, record, seed):
    urls = {f"r{seat}": endpoint.on(f"/{seat}", reviewer(record, seed, seat)) for seat in range(SEATS)}
    budget = {"max_agent_calls": CALLS_A_CASE, "max_rounds": 20}
    pack = {
        "audit_rate": 0,
        "storm": {"cases": 10**6},
        "actions": {"refund": {"risk": "R3", "via": "ledger"}, "export": {"risk": "R3"}},
        "reviews": {"panel": {"strategy": "panel", "seats": ["primary"] * SEATS, "budget": budget}},
        "rules": [{"id": "all", "when": "true", "action": "OPEN_CASE", "review": "panel"}],
    }
    ledger = {"url": endpoint.on("/ledger", destination(record, seed)), "secret_env": "REVIEWHUB_KEY_LEDGER"}
    hub.env["REVIEWHUB_KEY_LEDGER"] = SIGNING_SECRET
    hub.apply(
        {
            "reviewers": [{"id": name, "kind": "http", "family": name, "url": url} for name, url in urls.items()],
            "destinations": [{"id": "ledger", "timeout": 2, **ledger}],
            "domains": [
                {"id": "shop", "daily": {"calls": 10**9}, **pack},
                {"id": "capped", "daily": {"calls": record.daily_cap}, **pack},
            ],
        }
    )
