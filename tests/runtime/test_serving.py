import http.client
import json

import httpx
import pytest

from tests.support.deployment import Deployment
from tests.support.servers import free_port

BASE_URL = "https://review.example.com"
PUBLIC = {"Host": "review.example.com", "X-Forwarded-Proto": "https"}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    env = {"REVIEWHUB_BASE_URL": BASE_URL, "REVIEWHUB_ALLOWED_HOSTS": "reviewhub, inside"}
    with Deployment(tmp_path_factory.mktemp("hub"), env=env) as deployment:
        yield deployment.start()


@pytest.fixture(scope="module")
def submitter(hub):
    return hub.client_for("submitter")


def get(hub, path, **headers):
    return httpx.get(hub.url + path, headers=headers, trust_env=False)


def test_only_known_host_names_are_answered_but_health_answers_any(hub):
    assert get(hub, "/accounts/login/", Host="inside:8000").headers["Location"] == f"{BASE_URL}/accounts/login/"
    assert get(hub, "/accounts/login/", Host="elsewhere").json()["code"] == "unknown_host"
    assert get(hub, "/healthz", Host="elsewhere").json() == {"status": "ok"}


def test_pages_behind_a_tls_proxy_carry_the_strict_headers(hub):
    headers = get(hub, "/accounts/login/", **PUBLIC).headers

    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert "max-age" in headers["Strict-Transport-Security"]
    assert "Secure" in headers["Set-Cookie"]


def test_djangos_deployment_check_finds_nothing_behind_a_tls_proxy_and_objects_without_one(hub):
    check = ("check", "--deploy", "--fail-level", "WARNING")

    assert "no issues" in hub.run(*check).stdout
    assert "SESSION_COOKIE_SECURE" in hub.run(*check, env={"REVIEWHUB_BASE_URL": ""}, check=False).stderr


def test_static_files_are_served_with_no_collection_step(hub):
    reply = get(hub, "/static/admin/css/base.css", **PUBLIC)

    assert reply.headers["Content-Type"].startswith("text/css")
    assert len(reply.content) == int(reply.headers["Content-Length"]) > 0


def test_nobody_can_sign_up_and_the_admin_site_has_no_sign_in_of_its_own(hub):
    assert "Accounts are made by an admin" in get(hub, "/accounts/signup/", **PUBLIC).text
    assert get(hub, "/admin/login/", **PUBLIC).headers["Location"].startswith("/accounts/login/")


def test_failed_sign_ins_are_counted_across_processes(hub):
    other_port = free_port()
    hub.process("serve", "--port", other_port, ready="is serving").start()
    csrf = "a" * 32

    def sign_in(port):
        form = {"login": "reviewer", "password": "a wrong guess", "csrfmiddlewaretoken": csrf}
        url = f"http://127.0.0.1:{port}/accounts/login/"
        headers = PUBLIC | {"Cookie": f"reviewhub_csrf={csrf}", "Origin": BASE_URL, "X-Forwarded-For": "192.0.2.1"}
        return httpx.post(url, data=form, headers=headers, timeout=60, trust_env=False)

    assert not any("Too many" in sign_in(hub.port).text for _ in range(5))
    assert "Too many" in sign_in(other_port).text


def test_a_body_past_the_limit_is_refused_before_it_is_sent(hub):
    connection = http.client.HTTPConnection("127.0.0.1", hub.port, timeout=30)
    connection.request("POST", "/api/v1/signals", headers={"Content-Length": str(10 * 2**20 + 1)})
    reply = connection.getresponse()

    assert (reply.status, reply.headers["Content-Type"]) == (413, "application/problem+json")
    assert json.load(reply)["code"] == "too_large"
    connection.close()


def test_a_chunked_body_is_read_up_to_the_same_limit(submitter):
    def post(*chunks):
        return submitter.post("/signals", content=iter(chunks), headers={"Content-Type": "application/json"})

    assert post(b'{"statement":', b'"It rained."}').status_code == 201
    assert post(*[b" " * 2**20] * 10, b"{}").status_code == 413
