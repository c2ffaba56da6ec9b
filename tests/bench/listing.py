"""The first 50 of the queue, among 100,000 cases of which one in ten waits, beside as many alerts in Alerta."""

import time
from functools import partial
from statistics import median

import psycopg

from tests.bench import pages, workload
from tests.bench.meter import Client, compare, metered, query, report
from tests.bench.peers import alerta
from tests.support.deployment import Deployment
from tests.support.servers import Postgres

SIZE, PAGE, ROUNDS, TURNS = 100_000, 50, 3, 40
COPY = {
    "id": "id || '/' || copy",
    "resource": "resource || '/' || copy",
    "last_receive_time": f"last_receive_time {pages.EARLIER}",
}


def fill_alerta(client, url):
    """As for ReviewHub, a thousand arrive the real way and are then copied."""
    for number in range(pages.REAL):
        status = "closed" if number % 10 else "open"
        client.call("POST", "/alert", alerta.alert(workload.request(number)) | {"status": status})
    with psycopg.connect(url, autocommit=True) as database:
        columns = [column.name for column in database.execute("SELECT * FROM alerts LIMIT 0").description]
        cells = ", ".join(COPY.get(name, f'"{name}"') for name in columns)
        copies = f"generate_series(1, {SIZE // pages.REAL - 1}) copy"
        database.execute(f"INSERT INTO alerts SELECT {cells} FROM alerts, {copies} ORDER BY copy")
        database.execute("VACUUM ANALYZE")
    assert query(url, "SELECT count(*) FROM alerts WHERE status = 'open'") == SIZE // 10


def list_page(client, path, field):
    assert len(client.call("GET", path)[field]) == PAGE


def read_page(client, path):
    assert client.fetch("GET", path).decode().count("<tr data-row>") == PAGE


def run(folder, postgres, redis):
    with Deployment(folder, postgres=postgres, redis=redis) as hub, Postgres() as theirs:
        site, url = pages.Site(hub, SIZE), theirs.create_database()
        assert query(hub.env["REVIEWHUB_DATABASE_URL"], "SELECT count(*) FROM cases_case") == SIZE
        token = hub.account("reader", "reviewer", workload.DOMAIN)
        with (
            alerta.serving(folder / "alerta.log", url) as (server, client),
            Client(hub.port, token) as api,
            Client(hub.port) as browser,
        ):
            browser.headers = {"Cookie": "; ".join(f"{name}={value}" for name, value in site.browser.cookies.items())}
            fill_alerta(client, url)
            our_parts = {"server": hub.server, "postgres": postgres, "redis": redis}
            waiting = f"/api/v1/review-cases?status=WAITING_HUMAN&limit={PAGE}"
            sides = {
                "alerta": (
                    partial(list_page, client, "/alerts?status=open", "alerts"),
                    {"server": server, "postgres": theirs},
                ),
                "API list": (partial(list_page, api, waiting, "results"), our_parts),
                "queue page": (partial(read_page, browser, "/queue/"), our_parts),
                "queue page, filtered": (partial(read_page, browser, "/queue/?risk=R3"), our_parts),
            }
            costs, waits = {name: [] for name in sides}, {name: [] for name in sides}
            for _ in range(ROUNDS):
                for name, (step, parts) in sides.items():
                    step()
                    with metered(**parts) as reading:
                        for _ in range(TURNS):
                            began = time.perf_counter()
                            step()
                            waits[name].append(time.perf_counter() - began)
                    costs[name].append(report(name, reading, TURNS, "listing"))
    print("median wait: " + ", ".join(f"{name} {median(taken) * 1000:.1f} ms" for name, taken in waits.items()))
    print("Alerta's reply also counts the matching alerts by severity and by status, which cannot be turned off.")
    for name in ("API list", "queue page", "queue page, filtered"):
        compare(f"{name} vs alerta, CPU", costs["alerta"], costs[name], must=10, goal=25)
        compare(f"{name} vs alerta, wait", waits["alerta"], waits[name], must=10, goal=25)
