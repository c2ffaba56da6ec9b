"""Signals over HTTP, singly and in batches, beside Alerta, which takes one a request. One client sends to all."""

import threading
from collections import defaultdict
from contextlib import ExitStack, suppress
from itertools import count, islice

from redis import Redis, RedisError

from tests.bench import workload
from tests.bench.meter import Client, compare, metered, query, report
from tests.bench.peers import alerta
from tests.support.deployment import Deployment
from tests.support.programs import why_missing
from tests.support.servers import Postgres

ROUNDS, WARM_UP, SINGLES, BATCHES, BATCH = 3, 50, 400, 6, 500
PASSAGE = "The courier's depot scanned the parcel twice on Tuesday, and it was not seen again. " * 12
LARGE = {"evidence": [{"source": f"scan-{number}", "text": f"{number}. {PASSAGE}"} for number in range(20)]}


class Side:
    """`send` takes the signals of one request. `stored` counts the rows that they became."""

    def __init__(self, name, send, stored, **parts):
        self.name, self.send, self.stored, self.parts = name, send, stored, parts
        self.numbers, self.costs = count(), defaultdict(list)
        for number in islice(self.numbers, WARM_UP):
            send([workload.request(number)])

    def measure(self, label, requests, size=1, **changes):
        with metered(**self.parts) as reading:
            for _ in range(requests):
                self.send([workload.request(number, **changes) for number in islice(self.numbers, size)])
        self.costs[label].append(report(f"{self.name}, {label}", reading, requests * size, "signal"))

    def check(self):
        assert self.stored() == next(self.numbers), f"{self.name} did not store every signal"


def reviewhub(name, stack, folder, pack, **servers):
    hub = stack.enter_context(Deployment(folder, **servers))
    hub.apply(workload.configuration(**pack))
    client = stack.enter_context(Client(hub.port, hub.account("sender", "submitter", workload.DOMAIN)))
    hub.server.start()
    cases = set()

    def send(signals):
        replies = client.call("POST", "/api/v1/signals", signals if len(signals) > 1 else signals[0])
        cases.update(reply["case_id"] for reply in (replies if len(signals) > 1 else [replies]))

    return Side(name, send, lambda: len(cases - {None}), server=hub.server, **servers)


def peer(name, stack, folder, url, **servers):
    server, client = stack.enter_context(alerta.serving(folder / f"{name}.log", url))

    def send(signals):
        client.call("POST", "/alert", alerta.alert(*signals))

    return Side(name, send, lambda: query(url, "SELECT count(*) FROM alerts"), server=server, **servers)


def take_wake_ups(url):
    """In place of a worker, whose cost is in `flow`. If nobody took them, the server would stop sending them."""
    with suppress(RedisError), Redis.from_url(url) as broker:
        while True:
            broker.blpop(["reviewhub"], timeout=1)


def run(folder, postgres, redis):
    threading.Thread(target=take_wake_ups, args=[redis.url], daemon=True).start()
    with ExitStack() as stack:
        ours = reviewhub("reviewhub", stack, folder / "production", {}, postgres=postgres, redis=redis)
        theirs = stack.enter_context(Postgres())
        alertas = [peer("alerta", stack, folder, theirs.create_database(), postgres=theirs)]
        if no_pool := why_missing("pgbouncer"):
            print(f"Skipping Alerta behind pgbouncer: {no_pool}.")
        else:
            pool = stack.enter_context(alerta.PgBouncer(theirs))
            url = pool.create_database()
            alertas.append(peer("alerta with pgbouncer", stack, folder, url, postgres=theirs, pgbouncer=pool))
        for _ in range(ROUNDS):
            for side in (*alertas, ours):
                side.measure("single", SINGLES)
            ours.measure("batched", BATCHES, BATCH)
        ours.measure("single, 20 KB", SINGLES // 4, **LARGE)
        for side in (*alertas, ours):
            side.check()
    with ExitStack() as stack:
        # Its worker cannot be left out. With no reviewer, the worker's share is handing each case to a person.
        embedded = reviewhub("embedded", stack, folder / "embedded", {"reviews": {"standard": {"seats": []}}})
        embedded.measure("single", SINGLES)
        embedded.measure("batched", BATCHES, BATCH)
        embedded.check()
    compare("single signals vs alerta", alertas[0].costs["single"], ours.costs["single"], must=2, goal=3)
    for pooled in alertas[1:]:
        compare(f"batched signals vs {pooled.name}", pooled.costs["single"], ours.costs["batched"], must=10, goal=20)
