"""The list of records at 1,000 and at 100,000, timed in turns over HTTP, on SQLite and on PostgreSQL."""

import os
import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import httpx
import psycopg

from tests.bench.meter import compare_sizes
from tests.support.deployment import Deployment

SIZES = (1000, int(os.environ.get("RECORDS", 100_000)))
REAL, TURNS = 100, 25
PASSWORD = "a benchmark's own password"
PACK = """
domains:
  - id: store
    reviews: {"yes": {strategy: rule, decision: approve}, "no": {strategy: rule, decision: reject}}
    rules:
      - {id: accept, when: signal.statement.contains("stands"), action: OPEN_CASE, review: "yes"}
      - {id: refuse, when: signal.statement.contains("fell"), action: OPEN_CASE, review: "no"}
"""
# Copies of records that went through the real flow. One in ten is rejected, and one in ten is a candidate.
COPIES = {
    "records_record": {"id": f"id + n * {REAL}", "subject": "subject || '/' || n", "case_id": "NULL", "due_at": "NULL"},
    "records_recordversion": {"id": None, "record_id": f"record_id + n * {REAL}"},
}


def multiply(database, size):
    for table, changes in COPIES.items():
        columns = [column[0] for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
        cells = {f'"{name}"': changes.get(name, f'"{name}"') for name in columns if changes.get(name, name)}
        copies = (
            f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {size // REAL - 1})"
        )
        source = f"SELECT {', '.join(cells.values())} FROM copies, {table} ORDER BY n"
        database.execute(f"{copies} INSERT INTO {table} ({', '.join(cells)}) {source}")
    assert database.execute("SELECT count(*) FROM records_record").fetchone()[0] == size
    database.execute("ANALYZE")
    database.commit()


class Site:
    def __init__(self, hub, size):
        hub.apply(PACK)
        self.sender, self.api = (hub.client_for(role, "store") for role in ("submitter", "reviewer"))
        hub.run("user", "reviewer", "--role=reviewer", "--domain=store", "--password", input=PASSWORD)
        hub.start()
        for number in range(REAL):
            verb = {0: "fell", 1: "leans"}.get(number % 10, "stands")
            body = {"domain": "store", "statement": f"Tower {number} {verb}.", "subject": f"tower:{number}"}
            self.sender.post("/records", json=body).raise_for_status()
        self.seeded = datetime.now(UTC).isoformat()
        url = hub.env.get("REVIEWHUB_DATABASE_URL")
        with closing(psycopg.connect(url) if url else sqlite3.connect(next(hub.folder.rglob("*.sqlite3")), 60)) as raw:
            multiply(raw, size)
        self.browser = httpx.Client(base_url=hub.url, trust_env=False)
        self.browser.get("/accounts/login/")
        login = {"csrfmiddlewaretoken": self.browser.cookies["reviewhub_csrf"], "login": "reviewer"}
        assert self.browser.post("/accounts/login/", data=login | {"password": PASSWORD}).status_code == 302

    def read(self, path):
        assert "Tower" in self.browser.get(path).raise_for_status().text

    def list(self, count, client=None, **query):
        assert len((client or self.api).get("/records", params=query).raise_for_status().json()["results"]) == count


STEPS = {
    "list page": lambda site: site.read("/records/"),
    "record page": lambda site: site.read("/records/REC-50/"),
    "API list": lambda site: site.list(50),
    "API list, as a submitter": lambda site: site.list(50, site.sender),
    "API list, oldest page": lambda site: site.list(50, cursor=REAL),
    "a status that none has": lambda site: site.list(0, status="disputed"),
    "one subject": lambda site: site.list(1, subject="tower:5"),
    "as of a time": lambda site: site.list(50, as_of=site.seeded),
    "search, common word": lambda site: site.list(50, q="tower"),
    "search, absent word": lambda site: site.list(0, q="steeple"),
}


def run(folder, postgres, redis):
    for name, servers in (("SQLite", {}), ("PostgreSQL", {"postgres": postgres, "redis": redis})):
        with ExitStack() as stack:
            hubs = [stack.enter_context(Deployment(folder / f"{name}-{size}", quiet=True, **servers)) for size in SIZES]
            sites = [Site(hub, size) for hub, size in zip(hubs, SIZES, strict=True)]
            compare_sizes(f"{name}, median ms", SIZES, sites, STEPS, TURNS)
