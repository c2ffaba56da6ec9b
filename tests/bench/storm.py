"""One source sends 50,000 signals, while another's P0 cases must still reach a person at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import median

from tests.bench import workload
from tests.bench.flow import prepare_instant
from tests.bench.meter import query
from tests.support.deployment import Deployment

SIGNALS, BATCH = 50_000, 500


def flood(client):
    began = time.monotonic()
    for start in range(0, SIGNALS, BATCH):
        batch = [workload.request(number, source="crawler", effects=[]) for number in range(start, start + BATCH)]
        assert all(reply.get("case_id") for reply in client.post("/signals", json=batch).raise_for_status().json())
    return time.monotonic() - began


def run(folder, postgres, redis):
    with Deployment(folder, postgres=postgres, redis=redis) as hub:
        prepare_instant(hub, audit_rate=0)  # An audit would hide its reviews from the person.
        crawler = hub.client_for("submitter", workload.DOMAIN, name="crawler")
        sender, person = (hub.client_for(role, workload.DOMAIN) for role in ("submitter", "reviewer"))
        hub.start()
        numbers = count(-1, -1)

        def urgent_case():
            time.sleep(0.5)
            began = time.monotonic()
            case_id = sender.post("/signals", json=workload.request(next(numbers), priority="P0")).json()["case_id"]
            case = person.get(f"/review-cases/{case_id}?wait=60").json()
            assert (case["status"], case["priority"], len(case["reviews"])) == ("WAITING_HUMAN", "P0", 3), case
            return time.monotonic() - began

        calm, during = [urgent_case() for _ in range(8)], []
        with ThreadPoolExecutor(1) as pool:
            storm = pool.submit(flood, crawler)
            while not storm.done():
                during.append(urgent_case())

        url = hub.env["REVIEWHUB_DATABASE_URL"]
        stored = query(url, "SELECT count(*) FROM cases_signal WHERE source = 'crawler'")
        incidents = query(url, "SELECT count(*) FROM cases_case WHERE case_type = 'INCIDENT'")
        held = query(url, "SELECT count(*) FROM cases_case WHERE incident_id IS NOT NULL")
    print(f"{SIGNALS:,} signals in {storm.result():.0f} s: {stored:,} stored, {incidents} incident, {held:,} held")
    print(f"a P0 case from another source reaches the queue in {median(calm):.2f} s when calm,", end=" ")
    print(f"and in {median(during):.2f} s during the storm (slowest of {len(during)}: {max(during):.2f} s)")
    assert (stored, incidents) == (SIGNALS, 1)
