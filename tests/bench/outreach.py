"""A flood of cases that need a person: how fast a subscriber gets their events, and how few messages a room gets."""

import os
import time

from tests.bench.meter import query
from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint
from tests.support.outreach import SECRET, Room
from tests.support.servers import eventually

CASES, BATCH = int(os.environ.get("FLOOD", 5000)), 500


def run(folder, postgres, redis):
    with Endpoint() as endpoint, Deployment(folder, postgres=postgres, redis=redis) as hub:
        room, url = Room(endpoint), hub.env["REVIEWHUB_DATABASE_URL"]
        hub.env.update(REVIEWHUB_KEY_CHAT=room.url, REVIEWHUB_KEY_EVENTS=SECRET)
        sender, admin = hub.client_for("submitter"), hub.client_for("admin")
        feed = {"id": "feed", "url": endpoint.on("/events"), "secret_env": "REVIEWHUB_KEY_EVENTS", "account": "admin"}
        hub.start()
        admin.post("/notifications", json={"id": "team", "url_env": "REVIEWHUB_KEY_CHAT"}).raise_for_status()
        admin.post("/subscriptions", json=feed | {"enabled": False}).raise_for_status()
        for start in range(0, CASES, BATCH):
            batch = [{"effects": [{"action": "refund", "target": f"order:{n}"}]} for n in range(start, start + BATCH)]
            sender.post("/signals", json=batch).raise_for_status()
        eventually(lambda: query(url, "SELECT count(*) FROM cases_case WHERE status = 'WAITING_HUMAN'") == CASES, 600)
        events, began = query(url, "SELECT sum(trail_length) FROM cases_case"), time.monotonic()
        admin.post("/subscriptions", json=feed).raise_for_status()
        eventually(lambda: len(endpoint.requests) >= events and len(endpoint.received("/events")) >= events, 1800)
        seconds, keys = time.monotonic() - began, [one.headers["webhook-id"] for one in endpoint.received("/events")]
    print(f"a backlog of {events:,} events delivered at {events / seconds:,.0f} a second, {len(keys) - events} twice")
    print(f"{CASES:,} cases that need a person made {len(room.texts)} messages")
    assert len(set(keys)) == events
