"""The one-process set-up: start-up, memory and cases a second. Also the delay of an idle system, in both set-ups.

Reviewers and the destination answer over real HTTP, from this process, whose CPU is not counted.
"""

import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median

import httpx
import psutil

from tests.bench import workload
from tests.bench.meter import metered
from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint
from tests.support.main_job import SIGNING_SECRET
from tests.support.servers import eventually

CASES, BATCH, PEOPLE = 5000, 250, 4
STARTS, IDLE_CASES = 3, 9
MUST_MB, GOAL_MB = 300, 200
PASSWORD = "only-the-benchmark-knows-this"
PAGES = ("/queue", "/cases", "/cases/RC-1", "/operations", "/policies", "/reviewers", "/people", "/admin/")


class Shop:
    """Configures a deployment that has not started yet."""

    def __init__(self, hub, outside):
        self.hub, self.outside = hub, outside
        for name in workload.REVIEWERS:
            outside.on(f"/{name}", workload.REVIEW)
        configuration = workload.configuration(outside.url(), audit_rate=0)
        configuration["destinations"][0]["url"] = outside.on("/ledger")
        hub.env["REVIEWHUB_KEY_LEDGER"] = SIGNING_SECRET
        hub.apply(configuration)
        self.sender, self.person = (hub.client_for(role, workload.DOMAIN) for role in ("submitter", "reviewer"))
        hub.run("user", "submitter", "--bulk-sender")

    def count(self, status):
        with closing(sqlite3.connect(self.hub.data / "reviewhub.sqlite3", timeout=60)) as database:
            return database.execute("SELECT count(*) FROM cases_case WHERE status = ?", [status]).fetchone()[0]

    def approve(self, case_id):
        decision = {"decision": "APPROVE", "revision": 1, "reason": "Checked."}
        self.person.post(f"/review-cases/{case_id}/human-decisions", json=decision).raise_for_status()

    def put_through(self, cases):
        """From signal to delivered effect, on SQLite."""
        case_ids, before = [], len(self.outside.received("/ledger"))
        waiting = self.count("WAITING_HUMAN") + cases
        for start in range(0, cases, BATCH):
            batch = [workload.request(number) for number in range(start, min(start + BATCH, cases))]
            case_ids += [reply["case_id"] for reply in self.sender.post("/signals", json=batch).json()]
        eventually(lambda: self.count("WAITING_HUMAN") == waiting, timeout=cases + 60, interval=0.2)
        with ThreadPoolExecutor(PEOPLE) as people:
            list(people.map(self.approve, case_ids))
        eventually(lambda: self.count("RESOLVED") == cases, timeout=cases + 60, interval=0.2)
        assert len(self.outside.received("/ledger")) - before == cases

    def delay_when_idle(self):
        delays = []
        for number in range(IDLE_CASES + 1):
            time.sleep(1.3)
            began = time.monotonic()
            case_id = self.sender.post("/signals", json=workload.request(-1 - number)).json()["case_id"]
            case = self.person.get(f"/review-cases/{case_id}?wait=60").json()
            delays.append(1000 * (time.monotonic() - began))
            assert (case["status"], len(case["reviews"])) == ("WAITING_HUMAN", 3)
        return f"median {median(delays[1:]):.0f} ms, slowest {max(delays[1:]):.0f} ms, the first {delays[0]:.0f} ms"

    def open_pages(self):
        self.hub.run("user", "ada", "--role=admin", "--role=auditor", "--role=reviewer", "--password", input=PASSWORD)
        with httpx.Client(base_url=self.hub.url, trust_env=False, timeout=90) as browser:
            form = {"csrfmiddlewaretoken": browser.get("/accounts/login/").cookies["reviewhub_csrf"]}
            browser.post("/accounts/login/", data=form | {"login": "ada", "password": PASSWORD})
            for path in (*PAGES, "/api/v1/openapi.json"):
                browser.get(path, follow_redirects=True).raise_for_status()


def seconds_to_start(hub):
    began = time.monotonic()
    hub.server.launch()
    eventually(hub.server.ready, timeout=300, interval=0.01)
    return time.monotonic() - began


def megabytes(process):
    return psutil.Process(process.pid).memory_info().rss / 1e6


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


def run(folder, postgres, redis):
    with Endpoint() as outside, Deployment(folder / "embedded") as hub:
        first, later = seconds_to_start(hub), []
        shop = Shop(hub, outside)
        for _ in range(STARTS):
            hub.server.stop()
            later.append(seconds_to_start(hub))
        print(f"start-up: {median(later):.2f} s, and {first:.2f} s on an empty folder")
        with metered(server=hub.server) as idle:
            time.sleep(5)
        print(f"idle: {megabytes(hub.server):.0f} MB, {idle.cpu['server'] / idle.seconds:.1%} of a core")
        print(f"signal to queue, one process: {shop.delay_when_idle()}")

        with metered(server=hub.server) as reading:
            shop.put_through(CASES)
        print(f"{CASES / reading.seconds:.0f} cases a second on SQLite, {reading.cpu_ms_each(CASES):.1f} CPU ms each")
        after_cases = megabytes(hub.server)
        shop.open_pages()
        peak = peak_megabytes(hub.server)
        verdict = "goal met" if peak <= GOAL_MB else "goal missed" if peak <= MUST_MB else "MISSED"
        print(f"after {CASES:,} cases: {after_cases:.0f} MB, and {megabytes(hub.server):.0f} MB after the main pages")
        print(f"peak memory: {peak:.0f} MB (must {MUST_MB}, goal {GOAL_MB}): {verdict}")

    with Endpoint() as outside, Deployment(folder / "production", postgres=postgres, redis=redis) as hub:
        shop = Shop(hub, outside)
        hub.start()
        print(f"signal to queue, PostgreSQL and Redis: {shop.delay_when_idle()}")
