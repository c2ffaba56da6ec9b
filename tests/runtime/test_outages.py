import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
import redis as redis_client

from reviewhub.tasks.app import MOST_WAITING, QUEUE
from tests.support.deployment import Deployment
from tests.support.main_job import Refunds
from tests.support.servers import Postgres, eventually


@pytest.mark.needs("postgres")
def test_work_goes_on_after_redis_and_postgresql_restart(tmp_path, redis, endpoint):
    with Postgres(durable=False) as postgres, Deployment(tmp_path, postgres=postgres, redis=redis, workers=2) as hub:
        refunds = Refunds(hub, endpoint)
        hub.start()
        refunds.run(order=1)

        redis.kill()
        sent_without_redis = refunds.open_case(2)
        redis.start()
        assert len(refunds.reviewed(sent_without_redis)["reviews"]) == 2

        postgres.stop()
        assert hub.client().get(f"{hub.url}/healthz").status_code == 503
        refused = refunds.send(3)
        assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
        postgres.start()
        refunds.run(order=3)

        assert all(process.running for process in hub.processes)


def test_wake_ups_do_not_pile_up_while_no_worker_runs(production, endpoint):
    refunds = Refunds(production, endpoint)
    production.server.start()
    broker = redis_client.Redis.from_url(production.redis.url)
    cases = []

    def send_and_count_waiting():
        cases.append(refunds.open_case(len(cases)))
        return broker.llen(QUEUE)

    eventually(lambda: send_and_count_waiting() >= MOST_WAITING, interval=0.1)
    full_at = len(cases)
    eventually(lambda: send_and_count_waiting() and len(cases) > full_at + 5, interval=0.1)
    assert broker.llen(QUEUE) == MOST_WAITING

    broker.flushdb()
    production.worker.start()
    assert {len(refunds.reviewed(case_id)["reviews"]) for case_id in cases} == {2}


def test_with_the_broker_emptied_and_workers_down_across_deadlines_the_next_sweep_escalates_once(production, endpoint):
    refunds = Refunds(production, endpoint)
    production.start()
    case_id = refunds.reviewed(refunds.open_case(1))["id"]
    production.worker.kill()
    with psycopg.connect(production.env["REVIEWHUB_DATABASE_URL"]) as database:
        overdue = ", ".join(f"{column} = now() - interval '3 days'" for column in ("due_at", "escalate_at", "timer_at"))
        database.execute(f"UPDATE cases_case SET {overdue}")
    redis_client.Redis.from_url(production.redis.url).flushdb()
    assert refunds.case(case_id)["escalations"] == 0

    production.worker.start()
    refunds.case_when(case_id, lambda case: case["escalations"])
    refunds.run(order=2)  # Many more sweeps pass meanwhile.
    events = refunds.authority.get(f"/review-cases/{case_id}/events").json()["results"]
    assert [event["kind"] for event in events].count("review_case.escalated") == 1
    assert refunds.case(case_id)["status"] == "WAITING_HUMAN"


def test_long_polls_hold_no_thread_and_no_connection(production, endpoint):
    refunds = Refunds(production, endpoint)
    production.start()
    case = refunds.reviewed(refunds.open_case(1))

    with ThreadPoolExecutor(61) as threads:
        # The first to arrive leaves early, and the rest must still hear.
        path = f"/review-cases/{case['id']}"
        threads.submit(refunds.submitter.get, f"{path}?wait=1")
        time.sleep(0.3)
        polls = [threads.submit(refunds.submitter.get, f"{path}?wait=50") for _ in range(60)]
        time.sleep(1)
        refunds.run(order=2)
        assert not any(poll.done() for poll in polls)
        assert psutil.Process(production.server.pid).num_threads() < 40

        refunds.decide(case, "REJECT").raise_for_status()
        assert {poll.result(timeout=30).json()["outcome"] for poll in polls} == {"REJECTED"}


def test_a_request_just_after_the_server_closed_every_connection_gets_a_new_one(production):
    client = production.client_for("reviewer")
    production.server.start()
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with psycopg.connect(production.env["REVIEWHUB_DATABASE_URL"], autocommit=True) as database:
        for _ in range(3):
            assert [client.get("/review-cases").status_code for _ in range(3)] == [200] * 3
            assert database.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM {others}").fetchall()
