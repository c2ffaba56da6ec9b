"""500 callers wait on their cases: what that costs the pages, and how soon each hears of its decision."""

import asyncio
import os
import time
from statistics import median, quantiles

import aiohttp
import httpx

from tests.bench.meter import Client, cpu_seconds
from tests.support.deployment import Deployment
from tests.support.servers import eventually

CALLERS = int(os.environ.get("CALLERS", 500))
ROUNDS, TURNS = 3, 30
POLL_SECONDS = 50  # As the Python client's.
DECISIONS_A_SECOND = 10
LIMIT_MS = 250
PASSWORD = "a benchmark's own password"
CONFIGURATION = {"domains": [{"id": "payments", "actions": {"refund": {"risk": "R3"}}}]}


class Site:
    def __init__(self, hub):
        self.hub = hub
        hub.apply(CONFIGURATION)
        self.sender, self.reviewer = (hub.account(role, role) for role in ("submitter", "reviewer"))
        hub.run("user", "reviewer", "--password", input=PASSWORD)
        hub.start()
        api = hub.client(self.sender)
        requests = [
            {"domain": "payments", "source": f"agent-{n}", "effects": [{"action": "refund", "params": {"order": n}}]}
            for n in range(CALLERS)
        ]
        self.cases = [reply["case_id"] for reply in api.post("/signals", json=requests).json()]
        waiting = "/review-cases?status=WAITING_HUMAN&limit=1000"
        eventually(lambda: len(api.get(waiting).json()["results"]) == CALLERS, interval=0.5)
        self.browser = httpx.Client(base_url=hub.url, trust_env=False, timeout=60)
        self.browser.get("/accounts/login/")
        form = {"csrfmiddlewaretoken": self.browser.cookies["reviewhub_csrf"], "login": "reviewer"}
        assert self.browser.post("/accounts/login/", data=form | {"password": PASSWORD}).is_redirect
        self.pages = {"queue": "/queue/", "case": f"/cases/{self.cases[0]}/"}

    def time_pages(self, taken):
        for _ in range(TURNS):
            for name, path in self.pages.items():
                began = time.perf_counter()
                assert "refund" in self.browser.get(path).raise_for_status().text
                taken.setdefault(name, []).append((time.perf_counter() - began) * 1000)

    def share_of_a_core(self, seconds=3):
        before = cpu_seconds(self.hub.server.pid)
        time.sleep(seconds)
        return (cpu_seconds(self.hub.server.pid) - before) / seconds

    def decide_all(self):
        """When each decision was sent. One in five is a rejection."""
        sent = {}
        with Client(self.hub.port, self.reviewer) as client:
            for number, case in enumerate(self.cases):
                decision = {"decision": "APPROVE" if number % 5 else "REJECT", "revision": 1, "reason": "Checked."}
                sent[case] = time.perf_counter()
                client.call("POST", f"/api/v1/review-cases/{case}/human-decisions", decision)
                time.sleep(max(0, sent[case] + 1 / DECISIONS_A_SECOND - time.perf_counter()))
        return sent

    async def hear(self, session, number, case):
        """When the caller could act. First polls end at different times, as those of real callers would."""
        wait = POLL_SECONDS * (number + 1) / CALLERS
        while True:
            async with session.get(f"/api/v1/review-cases/{case}", params={"wait": f"{wait:.2f}"}) as response:
                seen = await response.json()
            if seen["effects"][0]["status"] in ("released", "blocked"):
                return time.perf_counter()
            wait = POLL_SECONDS

    async def while_they_wait(self, work):
        options = {"headers": {"Authorization": f"Bearer {self.sender}"}, "connector": aiohttp.TCPConnector(limit=0)}
        async with aiohttp.ClientSession(self.hub.url, raise_for_status=True, **options) as session:
            callers = {case: asyncio.create_task(self.hear(session, n, case)) for n, case in enumerate(self.cases)}
            await asyncio.sleep(5)  # For them all to arrive.
            assert not any(caller.done() for caller in callers.values())
            try:
                return await work(callers)
            finally:
                for caller in callers.values():
                    caller.cancel()


def measure(name, hub):
    site, idle, busy, cores = Site(hub), {}, {}, []

    async def read_pages(callers):
        await asyncio.to_thread(site.time_pages, busy)
        cores.append(await asyncio.to_thread(site.share_of_a_core))

    async def decide(callers):
        sent = await asyncio.to_thread(site.decide_all)
        return [(await caller - sent[case]) * 1000 for case, caller in callers.items()]

    site.time_pages({})
    for _ in range(ROUNDS):
        site.time_pages(idle)
        asyncio.run(site.while_they_wait(read_pages))
    print(f"{name}, {CALLERS} callers, whose waiting takes {median(cores):.1%} of a core")
    for page in site.pages:
        alone, beside = median(idle[page]), median(busy[page])
        print(f"  {page} page, median ms: {alone:.1f} idle, {beside:.1f} with them waiting, {beside / alone:.2f}x")
    heard = asyncio.run(site.while_they_wait(decide))
    spread = f"median {median(heard):.0f}, 99th {quantiles(heard, n=100, method='inclusive')[-1]:.0f}"
    late = sum(delay > LIMIT_MS for delay in heard)
    verdict = f"MISSED by {late}" if late else "met"
    print(
        f"  ms from sending a decision to its caller hearing: {spread}, most {max(heard):.0f} ({LIMIT_MS}: {verdict})"
    )


def run(folder, postgres, redis):
    for name, servers in {"embedded": {}, "production": {"postgres": postgres, "redis": redis}}.items():
        with Deployment(folder / name, **servers) as hub:
            measure(name, hub)
