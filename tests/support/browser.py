"""The system's Chromium, driven by Playwright. A console error, a script error or a policy violation fails the test."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.db import connections
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.support import programs

DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}
PASSWORD = "only-the-tests-know-this"
expect.set_options(timeout=20_000)
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# Chromium also logs every refusal that a page shows on purpose. A missing file is caught by its response instead.
REFUSED = "Failed to load resource: the server responded with a status of 4"


def signed_in(caller):
    """Django's test client, for pages, as one of the hub's accounts."""
    client = Client(SERVER_NAME="localhost")
    client.force_login(caller.account, settings.AUTHENTICATION_BACKENDS[0])
    return client


class Browser:
    def __init__(self, chromium):
        self._chromium = chromium
        self.faults = []

    def page(self, url, **options):
        """A window with cookies of its own. Its paths start at `url`; `options` are Playwright's for a context."""
        context = self._chromium.new_context(base_url=url, **{"viewport": DESKTOP, "timezone_id": "UTC", **options})
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("response", self._note_response)
        return page

    def _note_message(self, message):
        if message.type == "error" and not message.text.startswith(REFUSED):
            self.faults.append(message.text)

    def _note_response(self, response):
        if response.status >= 400 and settings.STATIC_URL in response.url:
            self.faults.append(f"{response.status} for {response.url}")

    def as_caller(self, live_server, caller, **options):
        """Signed in as one of the hub's accounts, on the in-process server."""
        page = self.page(live_server.url, **options)
        session = signed_in(caller).cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
        return page

    def as_new_account(self, deployment, name, *roles, **options):
        """Makes the account with the real command, and signs in through the real form."""
        deployment.run("user", name, *(f"--role={role}" for role in roles), "--password", input=PASSWORD)
        page = self.page(deployment.url, **options)
        page.goto("/")
        page.get_by_label("Account").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("main").and_(page.locator("#main")).wait_for()
        return page


def serious_findings(page):
    """What axe finds against WCAG 2.2 AA on the page as it stands."""
    results = Axe().run(page, options={"runOnly": WCAG, "resultTypes": ["violations"]}).response
    return [
        f"{page.url}: {violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
        for violation in results["violations"]
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


@contextmanager
def open_browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=programs.find("chromium"))
        try:
            yield Browser(chromium)
        finally:
            chromium.close()


def _on_another_thread(call):
    def call_and_close(*arguments):
        try:
            return call(*arguments)
        finally:
            connections.close_all()

    def hand_over(*arguments):
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(call_and_close, *arguments).result()

    return hand_over


@pytest.fixture
def browser(monkeypatch):
    from tests.support.hub import Caller  # Conftests import this module before Django is set up.

    if reason := programs.why_missing("chromium"):
        pytest.skip(reason)
    # Playwright keeps an event loop on this thread, where Django would then refuse queries and async views.
    monkeypatch.setattr(Caller, "request", _on_another_thread(Caller.request))
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with open_browser() as opened:
        yield opened
        connections.close_all()  # Under that loop this thread has connections of its own, which nothing else closes.
    assert opened.faults == []
