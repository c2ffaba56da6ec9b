"""The manual's examples, with a real Alertmanager and the CloudEvents SDK, against a real server."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.support.deployment import Deployment
from tests.support.examples import examples_in, in_shell
from tests.support.servers import Process, eventually, free_port, listening

QUICKLY = "  group_wait: 0s\n  group_interval: 200ms\n  repeat_interval: 200ms\nreceivers:"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("hub")) as deployment:
        deployment.token = deployment.account("person", "reviewer")
        yield deployment.start()


class Alertmanager(Process):
    def __init__(self, folder, configuration):
        self.port = free_port()
        (folder / "alertmanager.yml").write_text(configuration)
        options = ["--config.file=alertmanager.yml", f"--storage.path={folder / str(self.port)}"]
        options += [f"--web.listen-address=127.0.0.1:{self.port}", "--cluster.listen-address="]
        super().__init__(["prometheus-alertmanager", *options], folder / "alertmanager.log", cwd=folder)

    def ready(self):
        return listening(self.port)

    def request(self, method, path, **options):
        return httpx.request(method, f"http://127.0.0.1:{self.port}/{path}", trust_env=False, timeout=60, **options)

    def count(self, metric):
        start = f'alertmanager_{metric}{{integration="webhook"'
        lines = self.request("GET", "metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(start))


@pytest.mark.needs("prometheus-alertmanager")
@pytest.mark.parametrize(("domain", "priority"), [("default", "P3"), ("alerts", "P0")])
def test_a_real_alertmanager_fires_repeats_and_resolves_an_alert_and_one_case_results(server, domain, priority):
    (commands,), (configuration,) = examples_in("alerts.md", "sh"), examples_in("alerts.md", "yaml")
    if domain == "alerts":
        in_shell(server, commands)
    else:
        (server.folder / "reviewhub.token").write_text(server.token)
        configuration = configuration.replace("?domain=alerts", "")
    configuration = configuration.replace("http://127.0.0.1:8000", server.url).replace("receivers:", QUICKLY)
    person, began = server.client(server.token), datetime.now(UTC) - timedelta(minutes=1)
    labels = {"alertname": "HighLatency", "severity": "critical"}
    manager = Alertmanager(server.folder, configuration).start()

    def post(seconds, **more):
        alert = {"labels": labels, "annotations": {"summary": f"It takes {seconds} s."}, "startsAt": began.isoformat()}
        manager.request("POST", "api/v2/alerts", json=[alert | more]).raise_for_status()

    def cases():
        return person.get("/review-cases", params={"domain": domain, "subject": 'HighLatency{severity="critical"}'})

    try:
        post(2)
        eventually(lambda: cases().json()["results"])
        post(9)
        sent = manager.count("notification_requests_total")
        eventually(lambda: manager.count("notification_requests_total") >= sent + 3)
        post(9, endsAt=datetime.now(UTC).isoformat())
        eventually(lambda: cases().json()["results"][0]["signal_count"] > 1)
        assert manager.count("notifications_failed_total") == 0, manager.output()
    finally:
        manager.stop()
    (listed,) = person.get("/review-cases", params={"domain": domain}).json()["results"]
    case = person.get(f"/review-cases/{listed['id']}").json()
    assert (case["signal_count"], case["priority"]) == (2, priority)
    assert [item["text"][:11] for item in case["evidence"]] == ["It takes 2 ", "Resolved at"]


def test_the_manuals_cloudevent_opens_a_case(server):
    (example,) = examples_in("alerts.md", "python")
    server.apply({"domains": [{"id": "shop"}]})
    example = example.replace('/cloudevents"', '/cloudevents?domain=shop"')
    env = os.environ | {"REVIEWHUB_URL": server.url, "REVIEWHUB_TOKEN": server.token, "NO_PROXY": "127.0.0.1"}
    case_id = subprocess.run(
        [sys.executable, "-c", example], env=env, capture_output=True, text=True, check=True
    ).stdout
    case = server.client(server.token).get(f"/review-cases/{case_id.strip()}").json()
    assert (case["statement"], case["subject"], case["source"]) == ("Order 7 was never delivered.", "order:7", "/shop")
