"""Signals over HTTP, singly and in batches, small and large, on both set-ups. No worker runs in production here."""

from itertools import count

from tests.bench import workload
from tests.bench.meter import metered
from tests.support.deployment import Deployment

PASSAGE = "The courier's depot scanned the parcel twice on Tuesday, and it was not seen again. " * 12
LARGE = {"evidence": [{"source": f"scan-{number}", "text": f"{number}. {PASSAGE}"} for number in range(20)]}
RUNS = (("single", 1, 400, {}), ("batch of 500", 500, 6, {}), ("single, 20 KB", 1, 100, LARGE))


def measure(name, hub, **servers):
    # With no reviewer, the embedded worker's share is only handing each case to a person.
    hub.apply(workload.configuration(reviews={"standard": {"seats": []}}))
    client, numbers = hub.client_for("submitter", workload.DOMAIN), count()
    hub.server.start()

    def send(size, changes):
        signals = [workload.request(next(numbers), **changes) for _ in range(size)]
        replies = client.post("/signals", json=signals if size > 1 else signals[0]).raise_for_status().json()
        assert all(reply["case_id"] for reply in (replies if size > 1 else [replies]))

    for _ in range(20):
        send(1, {})
    for label, size, requests, changes in RUNS:
        with metered(server=hub.server, **servers) as reading:
            for _ in range(requests):
                send(size, changes)
        signals = size * requests
        cost = f"{reading.cpu_ms_each(signals):.2f} CPU ms a signal ({reading.shares(signals)})"
        print(f"{name}, {label}: {cost}, {signals / reading.seconds:.0f} signals/s", flush=True)


def run(folder, postgres, redis):
    with Deployment(folder / "production", postgres=postgres, redis=redis) as hub:
        measure("postgresql", hub, postgres=postgres, redis=redis)
    with Deployment(folder / "embedded") as hub:
        measure("sqlite", hub)
