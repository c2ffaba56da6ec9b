"""A process that stands still, or cannot reach the database, must cost the others and its reviewers nothing."""

import signal
import threading
import time

import psycopg
import pytest

from tests.support.deployment import Deployment
from tests.support.endpoints import Reply
from tests.support.main_job import SUPPORT, Refunds
from tests.support.servers import Postgres, eventually

LEASE = 12


def hold_back(endpoint, path):
    """The reviewer answers once the event is set."""
    answer = threading.Event()
    endpoint.on(path, lambda request: answer.wait(120) and SUPPORT)
    return answer


def test_an_answer_that_came_while_the_process_was_paused_is_no_time_out(embedded, endpoint):
    refunds = Refunds(embedded, endpoint)
    refunds.configuration["reviewers"][0]["timeout"] = 3
    embedded.apply(refunds.configuration)
    embedded.start()
    refunds.run(order=1)

    def answer_during_a_pause(request):
        embedded.server.child.send_signal(signal.SIGSTOP)
        threading.Timer(5, embedded.server.child.send_signal, [signal.SIGCONT]).start()
        return Reply(SUPPORT, delay=1)

    endpoint.on("/first", answer_during_a_pause, SUPPORT)
    case = refunds.reviewed(refunds.open_case(2))
    assert (len(case["reviews"]), case["failed_calls"]) == (2, [])


@pytest.mark.needs("postgres")
def test_after_an_outage_longer_than_a_lease_no_worker_takes_the_calls_of_one_that_lived(tmp_path, redis, endpoint):
    env = {"REVIEWHUB_LEASE_SECONDS": str(LEASE)}
    with Postgres(durable=False) as db, Deployment(tmp_path, postgres=db, redis=redis, workers=2, env=env) as hub:
        refunds, (holder, other) = Refunds(hub, endpoint), hub.workers
        answer = hold_back(endpoint, "/first")
        hub.server.start()
        holder.start()
        case_id = refunds.open_case(1)
        endpoint.wait_for("/first")
        other.start()

        db.stop()
        time.sleep(LEASE)
        # The holder is the slower of the two to come back.
        holder.child.send_signal(signal.SIGSTOP)
        db.start()
        eventually(lambda: "Looking for due work works again" in other.output())
        time.sleep(2)
        holder.child.send_signal(signal.SIGCONT)
        answer.set()
        case = refunds.reviewed(case_id)
        assert (len(case["reviews"]), case["failed_calls"], len(endpoint.received("/first"))) == (2, [], 1)


def test_a_worker_that_stands_still_inside_a_transaction_loses_its_locks(production, endpoint):
    production.env["REVIEWHUB_LEASE_SECONDS"] = "3"
    refunds, frozen = Refunds(production, endpoint), production.worker
    other = production.process("worker", ready="is working")
    production.server.start()
    frozen.start()
    refunds.run(order=1)

    # Every panel of the domain needs this row. The worker is stopped while it waits, and is then given the lock.
    with psycopg.connect(production.env["REVIEWHUB_DATABASE_URL"]) as database:
        database.execute("SELECT * FROM cases_dailyload FOR UPDATE")
        case_id = refunds.open_case(2)
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        eventually(lambda: database.execute(waiting).fetchone()[0])
        frozen.child.send_signal(signal.SIGSTOP)
    other.start()
    assert len(refunds.reviewed(case_id)["reviews"]) == 2

    frozen.child.send_signal(signal.SIGCONT)
    other.kill()
    refunds.run(order=3)
    assert len(endpoint.received("/first")) == 3
