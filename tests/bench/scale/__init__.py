"""Every write, command and timer at 10,000 cases and at 100,000, then every input at ten times the size."""

import json
import sys
from subprocess import check_output
from unittest.mock import patch

from tests.bench import pages
from tests.bench.scale.client import costs_of_client
from tests.support.programs import CHECKOUT

SIZES = (10_000, 100_000)
OF_A_COPY = {"case_id": "case_id + copy * %(stride)s"}
RENAMED = {"id": "md5(id || copy)", **OF_A_COPY}
# Tables that no page lists, but that a write or a timer might read through.
ALSO_COPIED = {
    "cases_call": {"id": None, **OF_A_COPY},
    "cases_signal": RENAMED,
    "policies_policydecision": {**RENAMED, "retry_key": "NULL", "at": f"at {pages.EARLIER}"},
    "reviewers_label": {"id": None, **OF_A_COPY, "at": f"at {pages.EARLIER}", "uncounted_since": "NULL"},
}
COLUMNS = {"ms": "CPU ms", "queries": "queries", "rows": "rows read", "kilobytes": "peak KB"}
# Below these, a ratio is noise.
FLOORS = {"ms": 25, "queries": 20, "rows": 2000, "kilobytes": 1000}
FLAT, LINEAR = 2, 15


def measure(env, *what):
    command = [sys.executable, "-m", "tests.bench.scale.driver", *what]
    return json.loads(check_output(command, cwd=CHECKOUT, env=env | {"DJANGO_SETTINGS_MODULE": "reviewhub.settings"}))


def show(title, pairs):
    print(f"\n{title:<62}" + "".join(f"{name:>18}" for name in COLUMNS.values()))
    shapes = []
    for name, (small, large) in pairs.items():
        growth = max(large[column] / max(small[column], floor) for column, floor in FLOORS.items())
        shapes.append("flat" if growth <= FLAT else "grows" if growth <= LINEAR else "WORSE THAN LINEAR")
        cells = "".join(f"{small[column]:>9,.0f}{large[column]:>9,.0f}" for column in COLUMNS)
        print(f"{name[:61]:<62}{cells}  {shapes[-1]}")
    print(", ".join(f"{shape}: {shapes.count(shape)}" for shape in sorted(set(shapes))), flush=True)


def run(folder, postgres, redis):
    with patch.dict(pages.COPIES, ALSO_COPIED), pages.sites_of(SIZES, folder, postgres, redis) as sites:
        small, large = (measure(site.hub.env, "steps") for site in sites)
        show(f"At {SIZES[0]:,} and {SIZES[1]:,} cases", {name: (small[name], large[name]) for name in small})
        show("With an input ten times as large", measure(sites[0].hub.env, "inputs"))
        show("In the Python client", costs_of_client(sites[0].hub))
