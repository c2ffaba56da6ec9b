"""Every page and route that can be read, at 10,000 cases and at 100,000, on PostgreSQL."""

import re
import sys
from subprocess import check_output

import psutil

from tests.bench import workload
from tests.bench.meter import compare_sizes, query
from tests.bench.pages import sites_of
from tests.support.programs import CHECKOUT

SIZES, TURNS = (10_000, 100_000), 7
ROLES = ("--role=authority", "--role=auditor", "--role=admin")
LIST_ROUTES = "import django; django.setup(); from tests.support.routes import routes; print(*dict(routes()))"


def names_in(site):
    url = site.hub.env["REVIEWHUB_DATABASE_URL"]
    signal = query(url, "SELECT signal_id FROM cases_case WHERE id = 1")
    return {
        **dict.fromkeys(("review-cases", "cases"), "RC-1"),
        **dict.fromkeys(("domains", "policies", "stop", "autonomy"), workload.DOMAIN),
        **dict.fromkeys(("signals", "policy-decisions", "policydecision"), signal),
        **dict.fromkeys(("effects", "effect"), query(url, "SELECT key FROM effects_effect WHERE case_id = 1")),
        "reviewers": workload.REVIEWERS[0],
        "destinations": "ledger",
        "record": "trail",
        "do": "reopen",
    }


def reading(route):
    def read(site):
        path = "/" + re.sub(r"([\w-]+)/<[\w:]+>", lambda found: f"{found[1]}/{site.names.get(found[1], 1)}", route)
        response = (site.api if route.startswith("api/") else site.browser).get(site.hub.url + path)
        assert response.status_code < 500, path
        return response.status_code == 200

    return read


def run(folder, postgres, redis):
    with sites_of(SIZES, folder, postgres, redis) as sites:
        for site in sites:
            site.hub.run("user", "reviewer", *ROLES)
            site.names = names_in(site)
        env = sites[0].hub.env | {"DJANGO_SETTINGS_MODULE": "reviewhub.settings"}
        routes = check_output([sys.executable, "-c", LIST_ROUTES], cwd=CHECKOUT, env=env, text=True).split()
        steps = {route: reading(route) for route in routes if all(map(reading(route), sites))}
        print(f"{len(steps)} of {len(routes)} routes answer a GET on this data")
        compare_sizes("median ms", SIZES, sites, steps, TURNS)
        memory = [psutil.Process(site.hub.server.pid).memory_info().rss / 1e6 for site in sites]
    print(f"the server's memory: {memory[0]:.0f} and {memory[1]:.0f} MB")
