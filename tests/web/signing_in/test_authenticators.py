import re

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from reviewhub.cli import load_command
from reviewhub.core.accounts import set_password
from reviewhub.core.models import Change
from reviewhub.people.passwords import make_password_link
from tests.support.authenticator import code_for
from tests.support.browser import PASSWORD, signed_in

ADD, CODE, SECURITY = "/accounts/authenticator/add/", "/accounts/code/", "/accounts/security/"
AUDIT = "/admin/"


class Person:
    def __init__(self, hub):
        self.account = hub.account("ada", "auditor").account
        set_password("test", self.account, PASSWORD)

    def with_password(self):
        browser = Client(SERVER_NAME="localhost")
        browser.post("/accounts/login/", {"login": "ada", "password": PASSWORD})
        return browser

    def add_app(self):
        browser = self.with_password()
        self.key = re.search(r'id="key">(.+?)<', browser.get(ADD).text)[1]
        self.codes = browser.post(ADD, {"code": code_for(self.key)}, follow=True).context["unused_codes"]
        return browser


def is_in(browser):
    return browser.get(AUDIT).status_code == 200


@pytest.fixture
def ada(hub):
    yield Person(hub)
    cache.clear()


def test_a_password_alone_opens_nothing_and_a_code_works_once(ada):
    earlier = ada.with_password()
    assert is_in(earlier)
    assert is_in(ada.add_app())
    first, second, code = ada.with_password(), ada.with_password(), code_for(ada.key)

    assert not is_in(earlier)
    assert not is_in(first)
    assert first.post("/admin/login/", {"username": "ada", "password": PASSWORD}).url.startswith("/accounts/login/")
    assert first.post(CODE, {}).status_code < 500
    assert not is_in(first)
    first.post(CODE, {"code": code})
    assert is_in(first)
    assert "already used" in second.post(CODE, {"code": code}).text
    assert not is_in(second)


def test_wrong_codes_are_limited(ada):
    ada.add_app()
    browser = ada.with_password()
    for _ in range(5):
        browser.post(CODE, {"code": "1"})

    assert "Too many" in browser.post(CODE, {"code": code_for(ada.key)}).text
    assert not is_in(browser)


def test_recovery_codes_are_shown_once_and_work_once(ada):
    assert ada.add_app().get("/accounts/recovery/").text.count(ada.codes[0]) == 0
    first, second = ada.with_password(), ada.with_password()
    for browser in (first, second):
        browser.post(CODE, {"code": ada.codes[0]})

    assert (is_in(first), is_in(second)) == (True, False)
    assert "9 left" in first.get(SECURITY).text
    assert Change.objects.filter(kind="account.recovery_code_used", subject="ada").count() == 1


def test_the_database_holds_neither_the_secret_nor_what_makes_the_codes(ada):
    ada.add_app()
    stored = str([*Authenticator.objects.values(), *(session.get_decoded() for session in Session.objects.all())])

    assert ada.key.replace(" ", "") not in stored
    assert not re.search(r"[0-9a-f]{80}", stored)


def test_a_password_link_still_asks_for_the_code(hub, ada):
    ada.add_app()
    ada.account.refresh_from_db()
    link = f"/accounts/welcome/{ada.account.pk}/{make_password_link(hub.admin.access, ada.account)}"
    browser = Client(SERVER_NAME="localhost")

    assert browser.post(link, {"password": f"new-{PASSWORD}", "again": f"new-{PASSWORD}"}).url == CODE
    assert not is_in(browser)
    browser.post(CODE, {"code": code_for(ada.key)})
    assert is_in(browser)


def test_an_old_session_must_prove_itself_before_it_removes_the_app(hub, ada):
    browser = ada.add_app()
    hub.jump(minutes=6)

    asked = browser.post("/accounts/authenticator/remove/").url
    assert asked.startswith("/accounts/reauthenticate/")
    assert Authenticator.objects.exists()
    browser.post(asked, {"password": PASSWORD})
    assert not Authenticator.objects.exists()


@pytest.mark.parametrize("by", ["page", "command"])
def test_a_reset_ends_the_app_its_codes_and_the_sessions(hub, ada, by):
    on_lost_phone = ada.add_app()

    if by == "page":
        signed_in(hub.admin).post(f"/people/{ada.account.pk}", {"do": "reset"})
    else:
        call_command(load_command("user"), "ada", "--reset-totp")

    assert not is_in(on_lost_phone)
    assert not Authenticator.objects.exists()
    assert is_in(ada.with_password())
    assert "Authenticator app removed" in signed_in(hub.admin).get(f"/people/{ada.account.pk}").text


def test_an_admin_of_one_domain_cannot_reset_someone_who_acts_in_others(hub, ada):
    hub.configure()
    ada.add_app()
    limited = signed_in(hub.account("limited", "admin", domains=["work"]))

    assert limited.post(f"/people/{ada.account.pk}", {"do": "reset"}).status_code in (403, 404)
    assert Authenticator.objects.exists()


@pytest.mark.parametrize(("required", "without_password"), [("passwords", True), ("everyone", False)])
def test_where_an_app_is_required_no_page_opens_before_it_is_added(hub, ada, settings, required, without_password):
    settings.REQUIRE_TOTP = required
    browser = ada.with_password()

    for path in ("/", AUDIT, "/tokens", SECURITY, "/accounts/password/change/", "/no/such/page"):
        assert browser.get(path).url == browser.post(path).url == ADD
    assert browser.get("/", headers={"HX-Request": "true"})["HX-Redirect"] == ADD
    assert is_in(ada.add_app())
    assert not is_in(browser)
    assert is_in(signed_in(hub.auditor)) == without_password
    assert hub.auditor.get("review-cases").status_code == 200


def test_an_admin_sets_an_email_address_and_it_signs_nobody_in(hub, ada):
    admin, page = signed_in(hub.admin), f"/people/{ada.account.pk}"
    assert admin.post(page, {"do": "email", "email": "nowhere"}).status_code == 400
    admin.post(page, {"do": "email", "email": "ada@example.com"})
    browser = Client(SERVER_NAME="localhost")
    browser.post("/accounts/login/", {"login": "ada@example.com", "password": PASSWORD})

    assert "ada@example.com" in admin.get(page).text
    assert not is_in(browser)
