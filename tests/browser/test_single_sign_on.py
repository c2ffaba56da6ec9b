"""The example of docs/signing-in.md, against an OpenID provider on loopback."""

import re
import shlex

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from tests.support.authenticator import code_for
from tests.support.browser import PASSWORD, serious_findings
from tests.support.deployment import Deployment
from tests.support.programs import CHECKOUT
from tests.support.servers import free_port

HOW_TO = (CHECKOUT / "docs" / "signing-in.md").read_text()
EXAMPLE = dict(shlex.split(line)[0].split("=", 1) for line in re.findall(r"^export (.+)$", HOW_TO, re.MULTILINE))
CALLBACK = re.search(r"https://review.example.com(/\S+)", HOW_TO)[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with run_server_in_thread() as provider, Deployment(tmp_path_factory.mktemp("sso"), env=EXAMPLE) as deployment:
        deployment.issuer = deployment.env["REVIEWHUB_OIDC_ISSUER"] = f"http://localhost:{provider.server_port}"
        yield deployment.start()


def through_provider(site, page, subject, button="Continue with Example ID", answer="Authorize", **claims):
    httpx.put(f"{site.issuer}/users/{subject}", json=claims, trust_env=False).raise_for_status()
    # The provider's page names a stylesheet on the internet.
    page.route(re.compile("^https:"), lambda route: route.fulfill(content_type="text/css", body=""))
    page.get_by_role("button", name=button, exact=True).click()
    page.get_by_placeholder("sub").fill(subject)
    assert "code_challenge=" in page.url
    assert httpx.URL(page.url).params["redirect_uri"].endswith(CALLBACK)
    page.get_by_role("button", name=answer).click()
    page.wait_for_url(re.compile(r"^http://127\.0\.0\.1"))
    return page


def sign_in(site, browser, subject, url=None, at="/", **claims):
    page = browser.page(url or site.url)
    page.goto(at)
    return through_provider(site, page, subject, **claims)


def test_a_new_account_has_no_rights_until_a_group_gives_it_some_and_loses_them_with_it(site, browser):
    admin = browser.as_new_account(site, "admin", "admin")
    admin.goto("/people/groups")
    admin.get_by_label("New group").fill("reviewers")
    admin.get_by_label("New group").press("Enter")
    admin.wait_for_url(re.compile(r"/groups/\d+"))
    admin.goto("/people/grant")
    admin.get_by_label("Account or group").fill("reviewers")
    admin.get_by_label("Account or group").press("Enter")
    expect(admin.get_by_text("reviewers is now")).to_be_visible()
    grace = {"preferred_username": "grace", "email": "grace@example.com"}

    page = sign_in(site, browser, "g", **grace, groups=["reviewers", "admin"])
    expect(page.get_by_role("heading", name="This account has no role yet")).to_be_visible()
    assert page.goto("/accounts/password/change/").url.endswith("/accounts/security/")

    page = sign_in(site, browser, "g", at="/queue/?x=1", **grace, groups=["Review Team"])
    expect(page.get_by_role("heading", name="Queue", exact=True)).to_be_visible()
    assert page.url.endswith("/queue/?x=1")

    sign_in(site, browser, "g", **grace, groups=[])
    assert page.reload().status == 403
    site.run("user", "grace", "--deactivate")
    expect(sign_in(site, browser, "g", **grace).get_by_text("This account is switched off")).to_be_visible()


def test_no_account_is_taken_over_by_name_or_email_and_its_owner_can_connect_it(site, browser):
    owner = browser.as_new_account(site, "ada", "auditor")
    site.run("user", "ada", "--email", "ada@example.com")
    address = {"email": "ada@example.com", "email_verified": True}

    page = sign_in(site, browser, "a", preferred_username="Ada", **address)
    expect(page.get_by_text("is already in use here")).to_be_visible()
    assert serious_findings(page) == []
    page = sign_in(site, browser, "m", preferred_username="mallory", **address)
    expect(page.locator(".account summary")).to_contain_text("malloryno role")

    owner.goto("/accounts/security/")
    through_provider(site, owner, "a", button="Connect")
    expect(owner.get_by_text("Single sign-on is connected.")).to_be_visible()
    expect(sign_in(site, browser, "a").locator(".account summary")).to_contain_text("adaauditor")


def test_an_app_that_was_added_is_asked_for_after_the_provider_too(site, browser):
    page = sign_in(site, browser, "t", preferred_username="tim")
    page.goto("/accounts/security/")
    assert serious_findings(page) == []
    page.get_by_role("link", name="Add an app").click()
    key = page.locator("#key").inner_text()
    assert serious_findings(page) == []
    page.get_by_label("Code", exact=True).fill(code_for(key))
    page.get_by_role("button", name="Add the app").click()
    assert len(page.locator("#codes").inner_text().split()) == 10
    assert serious_findings(page) == []

    page = sign_in(site, browser, "t")
    expect(page.get_by_role("heading", name="Enter your code")).to_be_visible()
    assert serious_findings(page) == []
    page.get_by_label("Code").fill(code_for(key, seconds_ahead=30))
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".account summary")).to_contain_text("tim")


def test_the_same_subject_at_another_issuer_is_another_person(site, browser):
    sign_in(site, browser, "same", preferred_username="first")
    with run_server_in_thread() as provider, Deployment(site.folder / "other", env=site.env) as other:
        other.issuer = other.env["REVIEWHUB_OIDC_ISSUER"] = f"http://localhost:{provider.server_port}"
        page = sign_in(other.start(), browser, "same", preferred_username="second")
        expect(page.locator(".account summary")).to_contain_text("second")


def test_a_refusal_and_a_stale_return_are_explained(site, browser):
    page = browser.page(site.url)
    page.goto("/")
    assert serious_findings(page) == []
    through_provider(site, page, "nobody", answer="Deny")
    expect(page.get_by_text("did not let you in")).to_be_visible()
    page.goto(f"{CALLBACK}?code=old&state=old")
    expect(page.get_by_text("took too long")).to_be_visible()


def test_a_provider_that_is_down_is_named_and_passwords_still_work(embedded):
    embedded.env |= EXAMPLE | {"REVIEWHUB_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}"}
    embedded.run("user", "ada", "--role=admin", "--password", input=PASSWORD)
    with httpx.Client(base_url=embedded.start().url, trust_env=False, timeout=60) as client:
        form = {"csrfmiddlewaretoken": client.get("/accounts/login/").cookies["reviewhub_csrf"]}

        assert "not answering" in client.post("/accounts/sso/", data=form).text
        assert client.post("/accounts/login/", data=form | {"login": "ada", "password": PASSWORD}).is_redirect
    assert "REVIEWHUB_OIDC_ISSUER" in embedded.server.output()
