"""What Apprise sends to Slack, Telegram and Discord. Their addresses are fixed, so its HTTP layer is replaced."""

import io
import json

import pytest
import requests

from reviewhub.outreach.notifications.messages import MOST_LISTED
from tests.support import trouble

SITE = "https://review.example.com"
MARKUP = "@everyone <!channel> <@1> <b>xyzzy</b> [xyzzy](https://xyzzy.example) *xyzzy*"
HOOK = "https://hooks.slack.com/services/T000/B000/secret"
DISCORD = "https://discord.com/api/webhooks/1234/secret"
# For each URL: where it leads, and the way to the message in what is sent there.
SERVICES = {
    HOOK: (HOOK, lambda sent: sent["attachments"][0]["text"]),
    "slack://xoxb-1-2-secret/#room": (
        "https://slack.com/api/chat.postMessage",
        lambda sent: sent["attachments"][0]["text"],
    ),
    "tgram://123:secret/45": ("https://api.telegram.org/bot123:secret/sendMessage", lambda sent: sent["text"]),
    "discord://1234/secret": (DISCORD, lambda sent: sent["content"]),
    DISCORD: (DISCORD, lambda sent: sent["content"]),
}


class Chat:
    def __init__(self):
        self.requests, self.status = [], 200

    def send(self, request, **options):
        self.requests.append(request)
        response = requests.Response()
        too_long = len(json.loads(request.body).get("content", "")) > 2000  # Discord's limit.
        response.status_code = 400 if too_long else self.status
        response.raw = io.BytesIO(b"ok" if request.url == HOOK else b'{"ok": true, "channel": "C1"}')
        return response


@pytest.fixture
def chat(hub, monkeypatch):
    chat = Chat()
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", chat.send)
    trouble.two_domains(hub)
    return chat


def connect(hub, monkeypatch, url, **keys):
    monkeypatch.setenv("REVIEWHUB_KEY_CHAT", url)
    hub.apply({"notifications": [{"id": "team", "url_env": "REVIEWHUB_KEY_CHAT", **keys}]})


@pytest.mark.parametrize("url", SERVICES)
def test_a_service_gets_the_link_and_no_mention_or_markup_of_the_sender(hub, chat, monkeypatch, url):
    connect(hub, monkeypatch, url)
    case_id = trouble.refund(hub, MARKUP, statement=MARKUP, evidence=[{"text": MARKUP}], source=MARKUP)
    (request,), (address, text_in) = chat.requests, SERVICES[url]
    assert request.url == address
    assert text_in(json.loads(request.body)).endswith(f"\n{SITE}/cases/{case_id}/")
    assert not [word for word in ("xyzzy", "@", "<!") if word in request.body]
    assert hub.operator.get("notifications/team").data["sent_at"]


@pytest.mark.parametrize("url", SERVICES)
def test_a_refusal_is_shown_by_its_status_without_the_token(hub, chat, monkeypatch, caplog, url):
    connect(hub, monkeypatch, url)
    chat.status = 403
    trouble.refund(hub)
    shown = json.dumps(hub.operator.get("notifications/team").data)
    assert "answered 403" in shown
    assert "secret" not in shown + caplog.text


def test_a_digest_that_is_too_long_for_a_service_comes_in_parts_with_every_link_whole(hub, chat, monkeypatch, settings):
    settings.BASE_URL = f"https://{'.'.join(['review' * 9] * 3)}.example.com"
    connect(hub, monkeypatch, DISCORD, every="1h", about=["case_needs_you"])
    cases = [trouble.refund(hub, f"order {number}") for number in range(MOST_LISTED)]
    hub.wait(hours=1)
    parts = [json.loads(request.body)["content"] for request in chat.requests]
    links = [word for part in parts for word in part.split() if word.startswith("https://")]
    assert (len(parts), sorted(links)) == (2, sorted(f"{settings.BASE_URL}/cases/{case_id}/" for case_id in cases))
