"""Reviewers that take two seconds, over real HTTP: how many calls one worker keeps in flight, and on what."""

import time

import psycopg

from tests.bench import workload
from tests.bench.meter import metered
from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint, Reply

CASES, SECONDS = 500, 2.0
WAITING = "SELECT count(*) FROM cases_case WHERE status = 'WAITING_HUMAN'"
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'worker'"


def most_at_once(starts):
    return max(sum(start <= moment < start + SECONDS for start in starts) for moment in starts)


def run(folder, postgres, redis):
    starts = []

    def review(request):
        starts.append(time.monotonic())
        return Reply(workload.REVIEW, delay=SECONDS)

    with Endpoint() as reviewers, Deployment(folder, postgres=postgres, redis=redis) as hub:
        for name in workload.REVIEWERS:
            reviewers.on(f"/{name}", review)
        hub.apply(workload.configuration(reviewers.url(), audit_rate=0))
        sender, person = (hub.client_for(role, workload.DOMAIN) for role in ("submitter", "reviewer"))
        hub.server.start()
        hub.env["PGAPPNAME"] = "worker"
        hub.worker.start()

        rounds = []
        for number in range(4):
            began = time.monotonic()
            case_id = sender.post("/signals", json=workload.request(-1 - number)).json()["case_id"]
            assert len(person.get(f"/review-cases/{case_id}?wait=30").json()["reviews"]) == 3
            rounds.append(time.monotonic() - began)
        print(f"one case, from its signal to the queue: {sorted(rounds[1:])[1]:.2f} s with seats of {SECONDS:.0f} s")

        connections = 0
        with psycopg.connect(hub.env["REVIEWHUB_DATABASE_URL"], autocommit=True) as database:
            with metered(worker=hub.worker) as reading:
                sender.post("/signals", json=[workload.request(number) for number in range(CASES)]).raise_for_status()
                while database.execute(WAITING).fetchone()[0] < CASES + len(rounds):
                    connections = max(connections, database.execute(CONNECTIONS).fetchone()[0])
                    time.sleep(0.1)
            assert database.execute("SELECT count(*) FROM cases_call WHERE state <> 'answered'").fetchone()[0] == 0
    print(f"{CASES} cases in {reading.seconds:.1f} s, at {reading.cpu_ms_each(CASES):.1f} CPU ms of the worker a case")
    print(f"calls in flight from one worker: {most_at_once(starts)}, on {connections} database connections")
