"""Signal, three reviews, a person's approval and one effect, beside LangGraph and DBOS. CPU counts every process."""

import time
from contextlib import ExitStack
from statistics import median

import psycopg

from tests.bench import peers, workload
from tests.bench.meter import compare, driver, driving, metered, query, report, stored_bytes
from tests.support.deployment import Deployment
from tests.support.programs import CHECKOUT
from tests.support.servers import Postgres

ROUNDS = 3
OURS, THEIRS, WARM_UP, SINGLY = 2000, 400, 100, 30
DESTINATION = "CREATE TABLE delivered (key text PRIMARY KEY, action text)"
BEHIND = """
SELECT (SELECT max(id) FROM cases_trailstep) > (SELECT coalesce(max(step_id), 0) FROM metrics_bookmark)
    OR EXISTS (SELECT FROM reviewers_label WHERE uncounted_since IS NOT NULL) OR EXISTS (SELECT FROM standing_unscored)
"""


def prepare_instant(hub, **pack):
    """A deployment whose worker has instant reviewers. It is not yet started."""
    hub.apply(workload.configuration(**pack))
    hub.worker.command = [str(part) for part in (*driver("instant_worker"), "worker")]
    query(hub.env["REVIEWHUB_DATABASE_URL"], DESTINATION)


class Peer:
    """Each has a PostgreSQL of its own, so that nobody pays for another's polling or vacuuming."""

    def __init__(self, name, stack):
        self.name, self.costs = name, []
        self.postgres = stack.enter_context(Postgres())
        self.url = self.postgres.create_database()
        query(self.url, DESTINATION)
        command = (peers.python_of(name), CHECKOUT / "tests" / "bench" / "peers" / f"{name}_flow.py", self.url)
        self.process = stack.enter_context(driving(command, peers.environment()))
        self.process.do(0)
        self.empty = stored_bytes(self.url)
        self.process.do(WARM_UP)

    def measure(self):
        with metered(flow=self.process, postgres=self.postgres) as reading:
            self.process.do(THEIRS)
        self.costs.append(report(self.name, reading, THEIRS, "case"))


def settle(url):
    """Figures and scores follow a case by up to five seconds, and are part of its cost."""
    with psycopg.connect(url, autocommit=True) as database:
        while database.execute(BEHIND).fetchone()[0]:
            time.sleep(0.25)


def kilobytes_a_case(url, cases, empty):
    """What the tables and indexes have grown by: as written, and then with no old row version or free space left."""
    assert query(url, "SELECT count(*) FROM delivered") == cases
    written = stored_bytes(url)
    query(url, "VACUUM FULL")
    return [(size - empty) / cases / 1000 for size in (written, stored_bytes(url))]


def run(folder, postgres, redis):
    with ExitStack() as stack:
        langgraph, dbos = Peer("langgraph", stack), Peer("dbos", stack)
        hub = stack.enter_context(Deployment(folder, postgres=postgres, redis=redis))
        url, costs = hub.env["REVIEWHUB_DATABASE_URL"], []
        prepare_instant(hub)
        for role in ("submitter", "reviewer"):
            hub.account(role, role, workload.DOMAIN)
        ours = stack.enter_context(driving(driver("flow"), hub.env))
        parts = {"people": ours, "worker": hub.worker, "postgres": postgres, "redis": redis}
        empty = stored_bytes(url)
        hub.worker.start()
        ours.do(WARM_UP)
        settle(url)
        for _ in range(ROUNDS):
            langgraph.measure()
            dbos.measure()
            with metered(**parts) as reading:
                ours.do(OURS)
                settle(url)
            costs.append(report("reviewhub", reading, OURS, "case"))
        with metered(**parts) as reading:
            for _ in range(SINGLY):
                ours.do(1)
            settle(url)
        singly = report("reviewhub, one case at a time", reading, SINGLY, "case")

        total = ROUNDS * OURS + WARM_UP + SINGLY
        assert query(url, "SELECT count(*) FROM cases_call WHERE state = 'answered'") == 3 * total
        hub.run("audit", "verify")
        size = kilobytes_a_case(url, total, empty)
        sizes = [kilobytes_a_case(peer.url, ROUNDS * THEIRS + WARM_UP, peer.empty) for peer in (langgraph, dbos)]
    print(f"left out: the empty tables, {empty / 1e6:.1f} MB, and langgraph's, {langgraph.empty / 1e6:.1f} MB")
    for state, kept, in_langgraph, in_dbos in zip(("as written", "vacuumed"), size, *sizes, strict=True):
        print(f"storage a case, {state}: {kept:.1f} KB, langgraph {in_langgraph:.1f} KB, dbos {in_dbos:.1f} KB")
        compare(f"storage {state} vs langgraph", [in_langgraph], [kept], must=2, goal=4)
    print(f"one case at a time vs langgraph: {median(langgraph.costs) / singly:.2f}x (goal 1x)")
    for peer in (langgraph, dbos):
        compare(f"flow vs {peer.name}", peer.costs, costs, must=2, goal=4)
