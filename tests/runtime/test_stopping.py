"""SIGTERM, as a container engine or systemd sends it. Reviews in flight and long polls are in test_main_job.py."""

import signal
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import psycopg

from tests.support.endpoints import Reply
from tests.support.main_job import Refunds
from tests.support.servers import eventually


@contextmanager
def writes_held_up(deployment):
    if deployment.postgres:
        with psycopg.connect(deployment.env["REVIEWHUB_DATABASE_URL"]) as database:
            database.execute("LOCK TABLE cases_case IN EXCLUSIVE MODE")
            yield
    else:
        with closing(sqlite3.connect(deployment.data / "reviewhub.sqlite3", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield


def health_of(deployment):
    return httpx.get(f"{deployment.url}/healthz", trust_env=False, timeout=60).status_code


def test_a_request_in_flight_is_answered_and_kept_while_new_ones_are_turned_away(refunds, deployment):
    with ThreadPoolExecutor(1) as thread:
        with writes_held_up(deployment):
            sent = threading.Event()
            refunds.submitter.event_hooks["request"] = [lambda request: sent.set()]
            request = thread.submit(refunds.send, 1)
            sent.wait(60)
            time.sleep(1)  # Nothing outside the server shows that the request has reached the lock.
            deployment.server.child.send_signal(signal.SIGTERM)
            eventually(lambda: health_of(deployment) == 503)
            assert not request.done()
        assert request.result().status_code == 201
    assert deployment.server.child.wait(40) == 0

    deployment.server.start()
    assert refunds.reviewed(request.result().json()["case_id"])


def test_a_delivery_in_flight_is_finished_and_not_sent_again(refunds, deployment, endpoint):
    endpoint.on("/ledger", Reply(delay=3))
    case = refunds.reviewed(refunds.open_case(1))
    eventually(lambda: "is running" in deployment.run("health", check=False).stdout)
    refunds.decide(case)
    endpoint.wait_for("/ledger")

    assert deployment.worker.stop(signal.SIGTERM) == 0

    assert "without waiting" not in deployment.worker.output()
    deployment.worker.start()
    refunds.delivered(case["id"])
    assert len(endpoint.received("/ledger")) == 1


def test_a_second_signal_does_not_wait_and_the_call_is_made_again(embedded, endpoint):
    embedded.env["REVIEWHUB_LEASE_SECONDS"] = "3"
    refunds = Refunds(embedded, endpoint)
    assert "No worker" in embedded.run("health", check=False).stderr
    endpoint.on("/ledger", Reply(hang=True), Reply())
    embedded.start()
    case = refunds.reviewed(refunds.open_case(1))
    refunds.decide(case)
    endpoint.wait_for("/ledger")

    eventually(lambda: embedded.server.child.terminate() or not embedded.server.running, interval=0.2)

    assert "without waiting" in embedded.server.output()
    embedded.start()
    refunds.delivered(case["id"])
    assert len({delivery.headers["webhook-id"] for delivery in endpoint.received("/ledger")}) == 1
