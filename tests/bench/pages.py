"""Pages and a decision at 10,000 cases and at 1,000,000, timed in turns over HTTP, on PostgreSQL."""

import os
from contextlib import ExitStack, contextmanager

import httpx
import psycopg

from tests.bench import workload
from tests.bench.flow import prepare_instant
from tests.bench.meter import compare_sizes, driver, driving, query
from tests.support.deployment import Deployment
from tests.support.servers import eventually

SIZES = (10_000, int(os.environ.get("CASES", 1_000_000)))
DECIDED, WAITING, SIGNALS, TURNS = 899, 100, 10_000, 25
REAL = DECIDED + WAITING + 1
PASSWORD = "a benchmark's own password"
EARLIER = "- copy * interval '8 hours'"
# Copies of cases that went through the real flow, spread back in time. One in ten waits for a person.
COPIES = {
    "cases_case": {
        "id": "id + copy * %(stride)s",
        "subject": "subject || '/' || copy",
        "statement": "statement || ' Batch ' || copy || '.'",
        "rank": "rank + copy",
        **dict.fromkeys(("merge_key", "storm_key", "timer_at", "escalate_at"), "NULL"),
        **{column: f"{column} {EARLIER}" for column in ("opened_at", "updated_at", "closed_at")},
    },
    "cases_decision": {"id": None, "case_id": "case_id + copy * %(stride)s"},
    "cases_trailstep": {"id": None, "case_id": "case_id + copy * %(stride)s"},
    "effects_effect": {
        "key": "key || copy",
        "case_id": "case_id + copy * %(stride)s",
        "target": "target || '/' || copy",
        "created_at": f"created_at {EARLIER}",
    },
    "metrics_casefigures": {
        "case_id": "case_id + copy * %(stride)s",
        **{column: f"{column} {EARLIER}" for column in ("opened_at", "closed_at", "open_since")},
    },
}


def multiply(url, size):
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("SET session_replication_role = replica")
        (stride,) = database.execute("SELECT max(id) FROM cases_case").fetchone()
        for table, changes in COPIES.items():
            columns = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
            cells = {name: changes.get(name, f'"{name}"') for name in columns if changes.get(name, name)}
            first_only = "WHERE number = 1" if table == "cases_trailstep" else ""
            names = ", ".join(f'"{name}"' for name in cells)
            source = f"{table}, generate_series(1, {size // REAL - 1}) copy {first_only} ORDER BY copy"
            values = ", ".join(cells.values()) % {"stride": stride}
            database.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {source}")
        database.execute("SELECT setval('cases_case_id_seq', max(id)) FROM cases_case")
        database.execute("VACUUM ANALYZE")


class Site:
    def __init__(self, hub, size):
        self.hub, url = hub, hub.env["REVIEWHUB_DATABASE_URL"]
        prepare_instant(hub)
        sender, self.api = (hub.client_for(role, workload.DOMAIN) for role in ("submitter", "reviewer"))
        hub.run("user", "reviewer", "--role=operator", "--password", input=PASSWORD)
        hub.start()
        with driving(driver("flow"), hub.env) as flow:
            flow.do(DECIDED)
        sender.post("/signals", json=[workload.request(-n) for n in range(1, WAITING + 1)]).raise_for_status()
        repeat = workload.request(0, id=None, effects=[], source="monitor")
        for _ in range(SIGNALS // 1000 if size == SIZES[-1] else 1):
            replies = sender.post("/signals", json=[repeat] * (1000 if size == SIZES[-1] else 1)).json()
        self.crowded = replies[0]["case_id"]
        assert query(url, "SELECT count(*) FROM cases_case") == REAL
        eventually(lambda: query(url, "SELECT count(*) FROM metrics_casefigures WHERE state = 'people'") == WAITING + 1)
        hub.worker.stop()
        self.waiting = iter(
            query(url, "SELECT array_agg(id) FROM cases_case WHERE status = 'WAITING_HUMAN' AND risk = 'R3'")
        )
        multiply(url, size)
        self.browser = httpx.Client(base_url=hub.url, trust_env=False)
        self.browser.get("/accounts/login/")
        self.post("/accounts/login/", login="reviewer", password=PASSWORD)

    def post(self, path, **fields):
        response = self.browser.post(
            path, data={"csrfmiddlewaretoken": self.browser.cookies["reviewhub_csrf"], **fields}
        )
        assert response.status_code in (302, 303), response.text

    def read(self, path, expected):
        assert expected in self.browser.get(path).raise_for_status().text

    def decide(self):
        self.post(f"/cases/RC-{next(self.waiting)}/", decision="APPROVE", revision=1, reason="The courier confirms it.")


STEPS = {
    "queue": lambda site: site.read("/queue/", "never arrived"),
    "case": lambda site: site.read(f"/cases/{site.crowded}/", "never arrived"),
    "all cases": lambda site: site.read("/cases/", "never arrived"),
    "search, common words": lambda site: site.read("/cases/?q=never+arrived", "never arrived"),
    "search, rare words": lambda site: site.read("/cases/?q=Order+77+never", "Order 77 never"),
    "search in the queue, rare words": lambda site: site.read("/queue/?q=Order+-77+never", "Order -77 never"),
    "operations": lambda site: site.read("/operations", "Waiting for a person"),
    "metrics": lambda site: site.api.get("/metrics").raise_for_status(),
    "a decision": Site.decide,
    "API list": lambda site: site.api.get("/review-cases?status=WAITING_HUMAN").raise_for_status(),
    "API case": lambda site: site.api.get(f"/review-cases/{site.crowded}").raise_for_status(),
}


@contextmanager
def sites_of(sizes, folder, postgres, redis):
    with ExitStack() as stack:
        hubs = (stack.enter_context(Deployment(folder / str(size), postgres=postgres, redis=redis)) for size in sizes)
        yield [Site(hub, size) for hub, size in zip(hubs, sizes, strict=True)]


def run(folder, postgres, redis):
    with sites_of(SIZES, folder, postgres, redis) as sites:
        compare_sizes("median ms", SIZES, sites, STEPS, TURNS)
