"""The proxy of docs/deployment.md, with a real nginx and real TLS on loopback."""

import re
import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.certificates import Certificate
from tests.support.programs import CHECKOUT, find
from tests.support.servers import Process, free_port

SERVER = re.search(r"```nginx\n(.+?)```", (CHECKOUT / "docs" / "deployment.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def public(embedded, tmp_path):
    port = free_port()
    Certificate(tmp_path, "DNS:localhost")
    server = SERVER.replace("443", f"127.0.0.1:{port}").replace(":8000", f":{embedded.port}").replace("/etc/ssl/", "")
    spools = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; error_log stderr notice; events {{}} "
        f"http {{ access_log off; {spools} {server} }}"
    )
    nginx = Process(
        [find("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], tmp_path / "log", "event method"
    )
    embedded.env["REVIEWHUB_BASE_URL"] = f"https://localhost:{port}"
    embedded.start()
    nginx.start()
    yield embedded.env["REVIEWHUB_BASE_URL"]
    nginx.stop()


@pytest.mark.needs("nginx", "openssl")
def test_signing_in_forms_and_long_polls_work_through_the_proxy(embedded, public, browser, tmp_path):
    embedded.run("user", "ada", "--role=reviewer", "--password", input=PASSWORD)
    trusting = {"verify": ssl.create_default_context(cafile=tmp_path / "review.crt"), "trust_env": False}
    token = {"Authorization": f"Bearer {embedded.account('agent', 'submitter')}"}
    with httpx.Client(base_url=public, timeout=90, **trusting) as client, ThreadPoolExecutor(1) as thread:
        case_id = client.post("/api/v1/signals", json={"statement": "It rained."}, headers=token).json()["case_id"]
        poll = thread.submit(client.get, f"/api/v1/review-cases/{case_id}?wait=60", headers=token)

        page = browser.page(public, ignore_https_errors=True)
        page.goto(f"/cases/{case_id}")
        page.get_by_label("Account").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="It rained.")).to_be_visible()
        cookies = {cookie["name"]: cookie for cookie in page.context.cookies()}
        assert cookies["reviewhub_session"]["secure"]

        sent = {"Cookie": "; ".join(f"{name}={cookie['value']}" for name, cookie in cookies.items())}
        form = {"csrfmiddlewaretoken": cookies["reviewhub_csrf"]["value"]}
        from_elsewhere = client.post("/accounts/logout/", data=form, headers=sent | {"Origin": "https://localhost"})
        assert from_elsewhere.status_code == 403

        assert not poll.done()
        page.get_by_role("radio", name="Approve", exact=True).check()
        page.get_by_role("button", name="Submit").click()
        assert poll.result().json()["outcome"] == "APPROVED"
        largest = b'{"statement": "It snowed."}'.ljust(10 * 2**20)
        headers = token | {"Content-Type": "application/json"}
        replies = [client.post("/api/v1/signals", content=body, headers=headers) for body in (largest, largest + b" ")]
        assert [reply.status_code for reply in replies] == [201, 413]
