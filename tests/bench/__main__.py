"""`make bench`, or `make bench ONLY="flow intake"`. Each benchmark starts its own servers."""

import os
import platform
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.support import programs
from tests.support.servers import Postgres, Redis

BENCHMARKS = (
    *(
        "flow",
        "intake",
        "listing",
        "pages",
        "routes",
        "scale",
        "panel",
        "storm",
        "waiting",
        "importing",
        "embedded",
        "backup",
        "faults",
    ),
    *("autonomy", "autonomy_live", "standing", "records", "outreach"),
)


def main(names):
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. There are {', '.join(BENCHMARKS)}.")
    os.environ["PATH"] = programs.search_path()
    if missing := [reason for name in ("postgres", "redis-server") if (reason := programs.why_missing(name))]:
        sys.exit("\n".join(missing))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}", flush=True)
    for name in names or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder, Postgres() as postgres, Redis() as redis:
            import_module(f"tests.bench.{name}").run(Path(folder), postgres, redis)


main(" ".join(sys.argv[1:]).replace(",", " ").split())
