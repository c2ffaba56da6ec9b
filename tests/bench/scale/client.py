"""The Python client's own share of a large request or reply."""

import time
import tracemalloc

from reviewhub_client import ReviewHub
from tests.bench import workload


def send_many(client, count):
    return lambda: client.signals.send_many(workload.request(number, id=None) for number in range(count))


def list_cases(client, count):
    return lambda: client.cases.list(limit=count)


def open_case(client, count):
    return lambda: client.cases.open(statement="It is so.", evidence=[{"text": f"Seen {n}."} for n in range(count)])


def cost_of(work):
    work()
    began = time.process_time()
    work()
    taken = time.process_time() - began
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"ms": taken * 1000, "queries": 0, "rows": 0, "kilobytes": peak / 1000}


def costs_of_client(hub):
    calls = {"signals sent": (1000, send_many), "cases listed": (1000, list_cases), "evidence items": (200, open_case)}
    with ReviewHub(hub.url, hub.account("client", "submitter")) as client:
        return {
            f"{name}: {most // 10:,} and {most:,}": [cost_of(prepare(client, size)) for size in (most // 10, most)]
            for name, (most, prepare) in calls.items()
        }
