"""Import and export at two sizes, by the real commands. Memory should stay flat, and time grow with the rows."""

import csv
import os
import subprocess
import time

from tests.bench.meter import query
from tests.support.deployment import Deployment

SIZES = (10_000, 100_000)


def write_rows(path, count):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["subject", "statement", "occurred_at", "amount", "evidence"])
        for number in range(count):
            moment = f"{13 + number % 15}/01/2027 {number % 24}:{number // 24 % 60:02}:{number // 1440 % 60:02}"
            evidence = f"The courier's log has no delivery of parcel {number}."
            writer.writerow([f"order:{number}", f"Order {number} was lost.", moment, number % 900 + 0.5, evidence])


def measure(hub, *arguments):
    """Seconds, CPU seconds and peak megabytes of one command, start-up included."""
    began = time.perf_counter()
    command = [str(part) for part in (*hub.program, *arguments)]
    child = subprocess.Popen(command, env=hub.env, cwd=hub.folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, arguments
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(folder, postgres, redis, sizes=SIZES):
    steps = {
        "import": ("import", "rows.csv"),
        "import again": ("import", "rows.csv"),
        "export as CSV": ("export", "cases", "out.csv"),
        "export as JSON Lines": ("export", "cases", "out.jsonl"),
    }
    for database, server in (("SQLite", None), ("PostgreSQL", postgres)):
        readings = {}
        for size in sizes:
            with Deployment(folder / f"{database}-{size}", postgres=server) as hub:
                write_rows(hub.folder / "rows.csv", size)
                hub.run("export", "cases")  # Makes the tables, which is not what is measured.
                for step, arguments in steps.items():
                    readings[step, size] = measure(hub, *arguments)
                with (hub.folder / "out.jsonl").open() as exported:
                    assert sum(1 for _ in exported) == size
                if server:
                    assert query(hub.env["REVIEWHUB_DATABASE_URL"], "SELECT count(*) FROM cases_case") == size
        for step in steps:
            figures = (
                "{:,} rows in {:.1f} s ({:.1f} s of CPU), {:.0f} MB".format(size, *readings[step, size])
                for size in sizes
            )
            print(f"{database}, {step}: {'; '.join(figures)}", flush=True)
