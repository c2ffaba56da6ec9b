"""The examples in docs/notifications.md, on real processes."""

import json
import re

from tests.support.outreach import ROOM_TOKEN, SECRET
from tests.support.programs import CHECKOUT
from tests.support.servers import eventually

PAGE = (CHECKOUT / "docs" / "notifications.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.+?)```", PAGE, re.DOTALL)


def test_the_manuals_channels_and_subscription_work(deployment, room, mail, endpoint, monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_EVENTS", SECRET)
    secrets = {"REVIEWHUB_KEY_CHAT": room.url, "REVIEWHUB_KEY_MAIL": mail.url, "REVIEWHUB_KEY_EVENTS": SECRET}
    deployment.env.update(secrets, REVIEWHUB_BASE_URL=deployment.url)
    deployment.run(*re.search(r"^reviewhub (.+)$", PAGE, re.MULTILINE)[1].split())
    deployment.apply("".join(blocks("yaml")).replace("https://warehouse.example.com/events", endpoint.on("/events")))
    ann, sender = deployment.client_for("reviewer", name="ann"), deployment.client_for("submitter")
    deployment.start()
    ann.post("me/notifications", json={"address": "ann@example.com"}).raise_for_status()

    case_id = sender.post("signals", json={"effects": [{"action": "refund", "target": "order:1"}]}).json()["case_id"]
    eventually(lambda: room.texts and mail.letters)
    assert (f"{deployment.url}/cases/{case_id}/" in room.texts[0], mail.take_names()) == (True, ["ann"])
    decision = {"decision": "APPROVE", "revision": 1, "reason": "Checked."}
    ann.post(f"review-cases/{case_id}/human-decisions", json=decision).raise_for_status()

    eventually(lambda: any(one.json["type"] == "review_case.decided" for one in endpoint.received("/events")))
    request = next(one for one in endpoint.received("/events") if one.json["type"] == "review_case.decided")
    exec(blocks("python")[0], example := {})
    event, repeat = (example["receive"](request.body, dict(request.headers)) for _ in range(2))
    shown = json.loads(blocks("json")[0])
    assert (event.keys(), event["data"].keys(), repeat) == (shown.keys(), shown["data"].keys(), None)
    assert event["data"]["facts"] == shown["data"]["facts"]
    assert ROOM_TOKEN not in deployment.worker.log.read_text()
