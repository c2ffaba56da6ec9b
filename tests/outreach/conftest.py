import pytest

from tests.support import outreach
from tests.support.browser import browser

__all__ = ["browser"]


@pytest.fixture
def hub(hub, monkeypatch, settings):
    settings.BASE_URL = "https://review.example.com"
    monkeypatch.setenv("REVIEWHUB_KEY_EVENTS", outreach.SECRET)
    outreach.connect(hub)
    return hub


@pytest.fixture
def mail(monkeypatch):
    with outreach.MailServer() as server:
        monkeypatch.setenv("REVIEWHUB_KEY_MAIL", server.url)
        yield server


@pytest.fixture
def room(endpoint, monkeypatch):
    room = outreach.Room(endpoint)
    monkeypatch.setenv("REVIEWHUB_KEY_CHAT", room.url)
    return room
